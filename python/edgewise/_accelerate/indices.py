"""Knows indices again, so that a graph is grouped once for all layers and all calls.

On the CPU an index is known by its contents. So no write goes unnoticed, and the self-loops that a
layer adds anew in each call are known too. On a GPU that comparison would wait for the device, so
there an index is known by its storage and version.
"""

from __future__ import annotations

import threading
import weakref
from collections import OrderedDict
from collections.abc import Hashable

import numpy as np
import torch
from torch import Tensor

from edgewise import _native
from edgewise._accelerate.nodes import get_version
from edgewise._accelerate.storages import is_private
from edgewise._edges import StaticIndices
from edgewise._elements import get_element
from edgewise._frameworks.torch import TORCH
from edgewise._places import HOST

# What is remembered is at most so many indices, of so many elements in all. A large graph is
# allowed a few indices however large it is.
_MAX_INDICES = 128
_MAX_ELEMENTS = 1 << 21
_MAX_OF_LARGEST = 12
_NUM_SAMPLES = 8
_MAX_RECENT = 32


class Index(StaticIndices):
    """A copy of a vector of indices."""

    def __init__(self, tensor: Tensor) -> None:
        self.size, gpu = len(tensor), TORCH.get_gpu(tensor)
        # The lowest and highest index. On a GPU, the kernels check the range.
        self._range = tuple(map(int, tensor.aminmax())) if gpu == HOST else (0, 0)
        is_narrow = gpu == HOST and max(map(abs, self._range)) <= torch.iinfo(torch.int32).max
        with torch.inference_mode(False):
            self.tensor = tensor.new_empty(self.size, dtype=torch.int32 if is_narrow else None)
            self.tensor.copy_(tensor)
        self.element = get_element(self.tensor.dtype)
        self._storage = weakref.ref(tensor.untyped_storage())
        array = self.tensor.numpy() if gpu == HOST else TORCH.copy(tensor, gpu, _native.Form.ARRAY)
        super().__init__([array], gpu)

    def is_within(self, rows: int) -> bool:
        return self._range[0] >= 0 and self._range[1] < rows

    def equals(self, tensor: Tensor) -> bool:
        """`tensor` has the key that this is remembered by."""
        if tensor.is_cpu:
            return np.array_equal(self._placed[HOST][0], np.from_dlpack(tensor))
        return self._storage() is tensor.untyped_storage() and not tensor.is_inference()


def _locate(tensor: Tensor) -> Hashable:
    return tensor.const_data_ptr(), tensor.stride(), len(tensor), tensor.dtype, get_version(tensor)


_lock = threading.Lock()
_known: OrderedDict[Hashable, Index] = OrderedDict()


def _remember(key: Hashable, index: Index) -> None:
    is_new = _known.get(key) is not index
    _known[key] = index
    _known.move_to_end(key)
    if not is_new:
        return
    sizes = [each.size for each in _known.values()]
    excess = sum(sizes) - max(_MAX_ELEMENTS, _MAX_OF_LARGEST * max(sizes))
    while excess > 0 or len(_known) > _MAX_INDICES:
        excess -= _known.popitem(last=False)[1].size


def _intern(tensor: Tensor, key: Hashable) -> Index:
    """`key` says where the tensor is, which on the CPU gives way to a sample of its contents."""
    if tensor.is_cpu:
        key = len(tensor), *tensor[:: len(tensor) // _NUM_SAMPLES + 1].tolist()
    index = _known.get(key)
    if index is None or not index.equals(tensor):
        index = Index(tensor)
    # Remembering is optional, so nothing waits for a lock that a fork may have left held.
    if _lock.acquire(blocking=False):
        try:
            _remember(key, index)
        finally:
            _lock.release()
    return index


class RecentIndices:
    """Spares the comparison while a scope can see every write."""

    def __init__(self) -> None:
        # Each tensor is kept, so that no other takes its place.
        self._recent: dict[Hashable, tuple[Tensor, Index]] = {}

    def find(self, tensor: Tensor) -> Index:
        key = _locate(tensor)
        if known := self._recent.get(key):
            return known[1]
        index = _intern(tensor, key)
        if is_private(tensor):
            if len(self._recent) >= _MAX_RECENT:
                self._recent.clear()
            self._recent[key] = tensor, index
        return index

    def forget(self, storage: torch.UntypedStorage) -> None:
        for key, (tensor, _) in list(self._recent.items()):
            if tensor.untyped_storage() is storage:
                del self._recent[key]


def select_edges(edges: Tensor, mask: Tensor) -> Tensor:
    """Returns `edges[..., mask]`, faster. That is how a layer drops self-loops in each call."""
    positions = torch.from_numpy(np.flatnonzero(np.from_dlpack(mask)))
    return edges.gather(-1, positions.expand(*edges.shape[:-1], -1))
