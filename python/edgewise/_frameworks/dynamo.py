"""Keeps torch.compile out of Edgewise's own code."""

from collections.abc import Callable
from typing import Any

import torch


@torch.compiler.disable
def call_eagerly(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)
