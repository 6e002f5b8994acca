"""Knows indices again, so that a graph is grouped once for all layers and all calls.

An index is known by its contents, so the self-loops that a layer adds anew in each call are known
too. On the CPU they are compared in each call, and no write goes unnoticed. On a GPU they have a
fingerprint of 128 bits, which takes a wait; it is trusted until the tensor's version changes.
"""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Hashable

import numpy as np
import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from edgewise import _native
from edgewise._accelerate.nodes import get_version
from edgewise._accelerate.storages import is_private
from edgewise._edges import Facts, StaticIndices
from edgewise._elements import get_element
from edgewise._frameworks.torch import TORCH

# What is remembered is at most so many indices, of so many elements in all. A large graph is
# allowed a few indices however large it is.
_MAX_INDICES = 128
_MAX_ELEMENTS = 1 << 21
_MAX_OF_LARGEST = 12
_NUM_SAMPLES = 8
_MAX_RECENT = 32


class Index(StaticIndices):
    """A copy of a vector of indices."""

    def __init__(self, tensor: Tensor, facts: Facts, narrow: _native.Array | None = None) -> None:
        """On a GPU, `narrow` has the low 32 bits of `tensor`."""
        self.size, self.facts, gpu = len(tensor), [facts], TORCH.get_gpu(tensor)
        is_narrow = max(map(abs, facts[:2])) <= torch.iinfo(torch.int32).max
        with torch.inference_mode(False):
            if narrow is None:
                self.tensor = tensor.new_empty(self.size, dtype=torch.int32 if is_narrow else None)
                array = self.tensor.copy_(tensor).numpy()
            else:
                array = narrow if is_narrow else TORCH.copy(tensor, gpu, _native.Form.ARRAY)
                self.tensor = TORCH.adopt(array.to_dlpack())
        self.element = get_element(self.tensor.dtype)
        super().__init__([array], gpu)

    def is_within(self, rows: int) -> bool:
        ((lowest, highest, _),) = self.facts
        return lowest >= 0 and highest < rows


def _locate(tensor: Tensor) -> Hashable:
    first = tensor.untyped_storage()._cdata, tensor.storage_offset()
    return first, tensor.stride(), len(tensor), tensor.dtype, get_version(tensor)


_lock = threading.Lock()
_known: OrderedDict[Hashable, Index] = OrderedDict()
# For a storage on a GPU, the keys of the indices at its locations.
_surveyed = WeakIdKeyDictionary()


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


def _recognize_on_host(tensor: Tensor) -> tuple[Hashable, Index]:
    key = len(tensor), *tensor[:: len(tensor) // _NUM_SAMPLES + 1].tolist()
    index = _known.get(key)
    if index is None or not np.array_equal(index.tensor.numpy(), np.from_dlpack(tensor)):
        lowest, highest = map(int, tensor.aminmax())
        index = Index(tensor, (lowest, highest, False))
    return key, index


def _recognize_on_device(tensor: Tensor, location: Hashable) -> tuple[Hashable, Index]:
    keys = _surveyed.setdefault(tensor.untyped_storage(), {})
    if (key := keys.get(location)) and (index := _known.get(key)):
        return key, index
    (facts, fingerprint, narrow), *_ = TORCH.survey(tensor, tensor, copies=True)
    key = tensor.device, len(tensor), fingerprint
    # A tensor made in inference mode does not count its versions.
    if not tensor.is_inference():
        if len(keys) >= _MAX_RECENT:
            keys.clear()
        keys[location] = key
    return key, _known.get(key) or Index(tensor, facts, narrow)


def _intern(tensor: Tensor, location: Hashable) -> Index:
    key, index = (
        _recognize_on_host(tensor) if tensor.is_cpu else _recognize_on_device(tensor, location)
    )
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
