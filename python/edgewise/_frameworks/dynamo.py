"""Keeps torch.compile out of Edgewise's own code."""

from collections.abc import Callable
from typing import Any

import torch

from edgewise._frameworks import eager


@torch.compiler.disable
def call_eagerly(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    was_active, eager.is_active = eager.is_active, True
    try:
        return function(*args, **kwargs)
    finally:
        eager.is_active = was_active
