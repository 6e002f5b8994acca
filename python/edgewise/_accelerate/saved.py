"""Keeps what a compiled backward pass reads from being overwritten.

That pass reads the rows that were gathered from, where PyTorch's would have read the gathered
copy. So a later write to them is no mistake of the user's.
"""

from __future__ import annotations

import contextlib
import weakref
from typing import Any

import torch
from torch import Tensor

from edgewise._accelerate.nodes import get_version


def get_hooks() -> Any:
    """Returns the hooks that tensors are saved through, such as those of a checkpoint."""
    return torch._C._autograd._top_saved_tensors_default_hooks(False)


def _is_parameter(tensor: Tensor) -> bool:
    return bool(tensor.requires_grad and tensor.is_leaf)


class _Saved:
    def __init__(self, tensor: Tensor) -> None:
        self.source = weakref.ref(tensor)
        self.tensor, self.version = tensor.detach(), get_version(tensor)

    def copy(self) -> None:
        if get_version(self.tensor) == self.version:
            self.tensor = self.tensor.clone()
            self.version = get_version(self.tensor)

    def unpack(self) -> Tensor:
        if get_version(self.tensor) != self.version:
            raise RuntimeError(
                "one of the variables needed for gradient computation has been modified by an "
                f"inplace operation: a tensor of the shape {list(self.tensor.shape)} that an "
                "accelerated call read; clone it before writing to it"
            )
        return self.tensor


class SavedTensors:
    def __init__(self) -> None:
        self._outer_hooks = get_hooks()
        self._saved: weakref.WeakSet[_Saved] = weakref.WeakSet()

    def _pack(self, tensor: Tensor) -> _Saved:
        saved = _Saved(tensor)
        self._saved.add(saved)
        return saved

    def intercept(self) -> Any:
        """Returns the context in which a compiled function is called."""
        if not torch._C._autograd._saved_tensors_hooks_is_enabled():
            return contextlib.nullcontext()
        if self._outer_hooks is None:
            return torch.autograd.graph.saved_tensors_hooks(self._pack, _Saved.unpack)
        pack, unpack = self._outer_hooks
        return torch.autograd.graph.saved_tensors_hooks(
            lambda tensor: pack(tensor if _is_parameter(tensor) else tensor.clone()), unpack
        )

    def keep_outer_hooks(self) -> Any:
        """Returns the context for PyTorch to run deferred work in, which is no later checkpoint."""
        if get_hooks() == self._outer_hooks:
            return contextlib.nullcontext()
        return self.intercept()

    def before_write(self, storage: torch.UntypedStorage) -> None:
        for saved in self._saved:
            if saved.tensor.untyped_storage() is storage:
                saved.copy()

    def release(self, edge_counts: set[int]) -> None:
        """No write is seen from now on. So copies what may get one, unless it is large."""
        for saved in self._saved:
            source = saved.source()
            if source is not None and edge_counts.isdisjoint(source.shape):
                saved.copy()
