"""Knows the tensors that were just filled with a constant, which a scatter starts from."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from edgewise._accelerate.nodes import get_version
from edgewise._accelerate.storages import get_storage, is_private

_MAX_CONSTANTS = 16
ZEROS = frozenset([torch.zeros, torch.zeros_like, Tensor.new_zeros])
# Each with the position of its `fill_value`.
FULLS = {torch.full: 1, torch.full_like: 1, Tensor.new_full: 2}
FACTORIES = ZEROS | FULLS.keys()


class Constants:
    def __init__(self) -> None:
        self._recent: deque[tuple[weakref.ref[Tensor], float]] = deque(maxlen=_MAX_CONSTANTS)

    def add(self, tensor: Tensor, function: Any, args: Any, kwargs: dict[str, Any]) -> None:
        value = 0
        if function in FULLS:
            value = kwargs["fill_value"] if "fill_value" in kwargs else args[FULLS[function]]
        if type(tensor) is Tensor and type(value) in (int, float) and kwargs.get("out") is None:
            self._recent.append((weakref.ref(tensor), float(value)))

    def forget(self, written: Sequence[Tensor]) -> None:
        """A write may come through a view, or through `data`."""
        with torch._C.DisableTorchFunction():
            storages = list(map(get_storage, written))
            kept = [
                (known, value)
                for known, value in self._recent
                if type(known()) is Tensor and get_storage(known()) not in storages
            ]
        self._recent = deque(kept, _MAX_CONSTANTS)

    def find(self, tensor: Tensor) -> float | None:
        """Returns the constant, if nothing has been written and no gradient is asked for."""
        for known, value in self._recent:
            if id(known()) == id(tensor) and type(tensor) is Tensor:
                is_fresh = get_version(tensor) <= 1 and is_private(tensor)
                return value if is_fresh and not tensor.requires_grad else None
        return None


def is_sole_owner(tensor: Tensor) -> bool:
    """Returns whether a tensor can be replaced, as no view of it and no node of autograd exists."""
    # One use of the storage is the tensor's, and the other is its own Python object's.
    uses = torch._C._storage_Use_Count(tensor.untyped_storage()._cdata)
    return bool(tensor._use_count() == 1 and uses == 2 and tensor.is_contiguous())
