"""Edges that are given on a GPU, and stay there."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from edgewise import _native
from edgewise._edges import Cached, Edges, Facts, Indices, StaticIndices
from edgewise._frameworks import Framework
from edgewise._places import HOST


class DeviceEdges(Edges):
    """The host gets a copy only if it asks for `src`, `dst` or the line graph, or pickles them."""

    element = "i32"

    def __init__(
        self,
        arrays: Sequence[_native.Array],
        counts: tuple[int, int],
        facts: Sequence[Facts],
        num_loops: int,
        framework: Framework,
    ) -> None:
        self._arrays, self._gpu, self._framework = arrays, arrays[0].gpu, framework
        (self.num_src, self.num_dst), (self.num_edges,) = counts, arrays[0].shape
        self.facts, self._num_loops = facts, num_loops
        self._origins: dict[str, _native.Array] = {}
        StaticIndices.__init__(self, list(arrays), self._gpu)
        if framework.name == "torch":
            # Training may follow, and could not save tensors of inference mode.
            with sys.modules["torch"].inference_mode(False):
                self.tensors = [framework.adopt(array.to_dlpack()) for array in arrays]
            self._register()

    def _get_addresses(self) -> list[int]:
        return [tensor.data_ptr() for tensor in self.tensors or ()]

    def _download(self, array: _native.Array) -> Indices:
        caller = self._framework.get_caller(self._gpu)
        indices: Indices = _native.copy(array, HOST, _native.Form.NUMPY, caller)
        return indices

    @Cached
    def _on_host(self) -> Edges:
        src, dst = map(self._download, self._arrays)
        return Edges(src, dst, self.num_src, self.num_dst)

    def __getattr__(self, name: str) -> Any:
        if name not in ("src", "dst", "ends"):
            raise AttributeError(name)
        return getattr(self._on_host, name)

    def read(self, array: str, framework: Framework) -> Any:
        if framework is not self._framework:
            return getattr(self._on_host, array).copy()
        if array in ("src", "dst"):
            found = self._arrays[array == "dst"]
        elif (found := self._origins.get(array)) is None:  # type: ignore[assignment]
            found = self._origins[array] = self._replace_loops(array == "loop_origins", True)[2]
        caller = framework.get_caller(self._gpu)
        return framework.adopt(_native.copy(found, self._gpu, framework.form, caller))

    def _count_new_loops(self, adds: bool) -> int:
        return min(self.num_src, self.num_dst) if adds else 0

    def _replace_loops(self, adds: bool, origins: bool) -> tuple[Any, Any, Any]:
        caller = self._framework.get_caller(self._gpu)
        counts = self._num_loops, self._count_new_loops(adds)
        return _native.replace_loops(self._arrays[0], self._arrays[1], *counts, origins, caller)

    def _derive(self, adds: bool) -> Edges:
        counts = self.num_src, self.num_dst
        pairs = zip(counts, self.facts, strict=True)
        facts = [(0, count - 1, ascends and not adds) for count, (_, _, ascends) in pairs]
        arrays = self._replace_loops(adds, origins=False)[:2]
        return DeviceEdges(arrays, counts, facts, self._count_new_loops(adds), self._framework)

    @Cached
    def reversed(self) -> Edges:
        counts = self.num_dst, self.num_src
        return DeviceEdges(
            self._arrays[::-1], counts, self.facts[::-1], self._num_loops, self._framework
        )

    @Cached
    def unlooped(self) -> Edges:
        return self._derive(adds=False)

    @Cached
    def looped(self) -> Edges:
        return self._derive(adds=True)
