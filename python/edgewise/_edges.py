"""The storage behind a graph, and the compiled functions that are bound to it."""

from __future__ import annotations

import contextlib
import itertools
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from edgewise import _native
from edgewise._derivations import Bound, Callee
from edgewise._frameworks import Framework
from edgewise._places import HOST

if TYPE_CHECKING:
    from edgewise._ranks.halo import Halo

Indices = NDArray[np.signedinteger[Any]]
# No index is below the first or above the second, and whether they ascend.
Facts = tuple[int, int, bool]
_Value = TypeVar("_Value")

_MAX_BINDINGS = 256
_MAX_EDGES = 2**32 - 1
_serials = itertools.count()
# Reading an address takes long, so edges are listed by theirs only when someone looks for one.
_unlisted: weakref.WeakSet[Edges] = weakref.WeakSet()
_living: weakref.WeakValueDictionary[tuple[int, ...], Edges] = weakref.WeakValueDictionary()


class Cached(Generic[_Value]):
    """Like `functools.cached_property`, without the lock that a forked child could find held."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute

    def __get__(self, edges: Edges | None, owner: type | None = None) -> _Value:
        if edges is None:
            raise AttributeError(self._compute.__name__)
        value: _Value = vars(edges).setdefault(self._compute.__name__, self._compute(edges))
        return value


class StaticIndices:
    """Arrays of indices that never change, and the functions that are bound to them."""

    # For each array. They spare a GPU its check, which the host would have to wait for.
    facts: Sequence[Facts]

    def __init__(self, arrays: list[Any], gpu: int = HOST) -> None:
        self._serial = next(_serials)
        self._placed = {gpu: arrays}
        self._bindings: dict[Hashable, _native.Function] = {}
        # The bindings whose memory a CUDA graph may read.
        self._captured: set[_native.Function] = set()

    def _place(self, gpu: int, framework: Framework) -> list[Any]:
        if gpu not in self._placed:
            caller = None if gpu == HOST else framework.get_caller(gpu)
            originals = next(iter(self._placed.values()))
            copies = [_native.copy(end, gpu, _native.Form.ARRAY, caller) for end in originals]
            self._placed.setdefault(gpu, copies)
        return self._placed[gpu]


class Edges(StaticIndices):
    """Valid indices that nothing else holds, and that therefore never change."""

    # Views of the indices for torch.compile, if PyTorch has them on a GPU.
    tensors: list[Any] | None = None

    def __init__(self, src: Indices, dst: Indices, num_src: int, num_dst: int) -> None:
        is_narrow = max(num_src, num_dst) <= np.iinfo(np.int32).max
        self.element = "i32" if is_narrow else "i64"
        dtype = np.int32 if is_narrow else np.int64
        # torch.compile makes tensors of these, which it cannot do of read-only arrays.
        self.ends: list[Indices] = [
            end.astype(dtype, "C", copy=not end.flags.writeable) for end in (src, dst)
        ]
        self.src, self.dst = self.ends[0].view(), self.ends[1].view()
        self.src.flags.writeable = self.dst.flags.writeable = False
        self.num_src, self.num_dst, self.num_edges = num_src, num_dst, len(src)
        super().__init__([self.src, self.dst])
        self._register()

    def _register(self) -> None:
        _unlisted.add(self)

    def _get_addresses(self) -> list[int]:
        return [self.src.ctypes.data, self.dst.ctypes.data]

    def __reduce__(self) -> tuple[Any, ...]:
        return Edges, (self.src, self.dst, self.num_src, self.num_dst)

    def read(self, array: str, framework: Framework) -> Any:
        """Returns a copy of `src`, `dst` or some origins: the framework's, if they are on a GPU."""
        return getattr(self, array).copy()

    @Cached
    def facts(self) -> Sequence[Facts]:
        pairs = zip(self.ends, (self.num_src, self.num_dst), strict=True)
        return [(0, count - 1, bool(np.all(end[1:] >= end[:-1]))) for end, count in pairs]

    @Cached
    def reversed(self) -> Edges:
        return Edges(self.ends[1], self.ends[0], self.num_dst, self.num_src)

    @Cached
    def unlooped(self) -> Edges:
        kept = self.src != self.dst
        return Edges(self.src[kept], self.dst[kept], self.num_src, self.num_dst)

    @Cached
    def looped(self) -> Edges:
        kept = self.src != self.dst
        loops = np.arange(min(self.num_src, self.num_dst), dtype=self.src.dtype)
        src, dst = (np.concatenate([end[kept], loops]) for end in (self.src, self.dst))
        return Edges(src, dst, self.num_src, self.num_dst)

    @Cached
    def unlooped_origins(self) -> Indices:
        """For each edge of `unlooped`, its position here."""
        return np.flatnonzero(self.src != self.dst)

    @Cached
    def loop_origins(self) -> Indices:
        """For each edge of `looped`, its position here, or -1. A node keeps its last loop."""
        is_loop = self.src == self.dst
        loops = np.full(min(self.num_src, self.num_dst), -1)
        np.maximum.at(loops, self.src[is_loop], np.flatnonzero(is_loop))
        return np.concatenate([np.flatnonzero(~is_loop), loops])

    @Cached
    def line_graph(self) -> Edges:
        """Joins each edge k → j to each edge j → i with i ≠ k, in the order of the latter."""
        if self.num_src != self.num_dst:
            raise ValueError(
                f"a line graph needs one set of nodes, but there are {self.num_src} sources and "
                f"{self.num_dst} destinations"
            )
        incoming = np.argsort(self.dst, kind="stable")
        sorted_dst = self.dst[incoming]
        firsts = np.searchsorted(sorted_dst, self.src, "left")
        counts = np.searchsorted(sorted_dst, self.src, "right") - firsts
        if (total := int(counts.sum())) > _MAX_EDGES:
            raise ValueError(f"the graph has {total} paths of two edges; the limit is {_MAX_EDGES}")
        second = np.repeat(np.arange(self.num_edges), counts)
        first = incoming[np.arange(total) + (firsts - (np.cumsum(counts) - counts))[second]]
        kept = self.src[first] != self.dst[second]
        return Edges(first[kept], second[kept], self.num_edges, self.num_edges)


def find_living(src: int, dst: int, num_edges: int, num_src: int, num_dst: int) -> Edges | None:
    """Returns the edges whose own indices are at the addresses `src` and `dst`."""
    with contextlib.suppress(KeyError):
        while own := _unlisted.pop():
            _living[*own._get_addresses(), own.num_edges, own.num_src, own.num_dst] = own
    return _living.get((src, dst, num_edges, num_src, num_dst))


def bind(
    function: _native.Function, graphs: Sequence[StaticIndices], framework: Framework, gpu: int
) -> _native.Function:
    """Returns `function` with the graphs' edges as its static arguments."""
    # The youngest graph holds the binding, so that one of long life keeps no batch alive.
    owner = graphs[0]
    key: Hashable = function
    if len(graphs) > 1:
        owner = max(graphs, key=lambda graph: graph._serial)
        key = (function, *(graph._serial for graph in graphs))
    bound = owner._bindings.get(key)
    if bound is None:
        if len(owner._bindings) >= _MAX_BINDINGS:
            owner._bindings.clear()
        bound = function.bind(
            [end for graph in graphs for end in graph._place(gpu, framework)],
            [] if gpu == HOST else [each for graph in graphs for each in graph.facts],
        )
        owner._bindings[key] = bound
    if gpu != HOST and framework.is_capturing():
        owner._captured.add(bound)
    return bound


def bind_callee(
    callee: Callee,
    statics: range,
    graphs: Sequence[StaticIndices],
    framework: Framework,
    gpu: int,
) -> Callee:
    """Returns `callee` without its arguments at `statics`, which are the graphs' edges."""
    return Bound(callee, statics, lambda function: bind(function, graphs, framework, gpu))


class HasEdges:
    """What tracing needs of a graph. The framework and place are those of its indices as given."""

    _edges: Edges
    _framework: str
    _gpu: int
    # Those of a shard, whose sources may be other ranks' or, if it is reversed, whose destinations.
    _halo: Halo | None = None
    _is_reversed = False
