"""A graph as tensors, from which an operator finds the grouped edges when it runs."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from edgewise._edges import Edges, find_living
from edgewise._frameworks import opaque
from edgewise._frameworks.torch import TORCH, UNCAPTURED
from edgewise._graph import Graph
from edgewise._indices import check_indices

_MAX_GRAPHS_OF_STORAGE = 4
# For the storage of some sources: copies of the indices, their counts, and their edges.
_known = WeakIdKeyDictionary()


class StagedEdges(NamedTuple):
    src: Tensor
    dst: Tensor
    counts: tuple[Any, ...]
    # The properties of `Edges` that lead from those indices to these edges, with spaces between.
    path: str = ""

    def derive(self, relation: str) -> StagedEdges:
        return StagedEdges(self.src, self.dst, self.counts, f"{self.path} {relation}".strip())

    def read(self, array: str) -> Tensor:
        """Returns an array of `Edges`, as int64."""
        return _read(self.src, self.dst, *self.counts, self.path, array)

    def count_edges(self) -> Any:
        return self.read("src").shape[0]

    @opaque
    def find(self) -> Edges:
        edges = _find_root(self.src, self.dst, self.counts)
        return functools.reduce(getattr, self.path.split(), edges)


def stage_indices(src: Tensor, dst: Tensor, num_nodes: Any) -> StagedEdges:
    """Takes what `Graph` does. The indices are checked when they are first used."""
    for name, end in (("src", src), ("dst", dst)):
        check_indices(name, tuple(end.shape), "f32" if end.is_floating_point() else "i64")
    # PyG's Index wraps a tensor.
    src, dst = (end.as_tensor() if hasattr(end, "as_tensor") else end for end in (src, dst))
    src, dst = src.flatten(), dst.flatten()
    if num_nodes is None:
        num_nodes = torch.cat([src, dst, src.new_full((1,), -1)]).max().item() + 1
    num_src, num_dst = num_nodes if isinstance(num_nodes, (list, tuple)) else (num_nodes, num_nodes)
    return StagedEdges(src, dst, (num_src, num_dst))


def _get_constant(edges: Edges, end: int) -> Tensor:
    return torch.from_numpy(edges.ends[end]) if edges.tensors is None else edges.tensors[end]


def _is_exporting() -> bool:
    """Traced by PyTorch 2.11's torch.compile, `is_exporting` itself always says so."""
    return bool(torch.compiler.is_exporting())


# This is what torch.compiler.assume_constant_result does, which takes a second to import.
for _function in (_get_constant, _is_exporting):
    vars(_function)["_dynamo_marked_constant"] = True


def stage_edges(edges: Edges) -> StagedEdges:
    # torch.compile takes the arrays as inputs, but a strict export would lose their contents.
    if _is_exporting():
        src, dst = _get_constant(edges, 0), _get_constant(edges, 1)
    elif edges.tensors is None:
        src, dst = (torch.from_numpy(end) for end in edges.ends)
    else:
        src, dst = edges.tensors
    return StagedEdges(src, dst, (edges.num_src, edges.num_dst))


def _find_root(src: Tensor, dst: Tensor, counts: Any) -> Edges:
    if own := find_living(src.data_ptr(), dst.data_ptr(), len(src), *counts):
        return own
    if src.is_cuda and TORCH.is_capturing():
        raise ValueError(
            "a CUDA graph cannot capture compiled code that takes an edge_index, since each call "
            "waits to see whether that has changed; pass an ew.Graph"
        )
    # Compiled code reuses its buffers without counting versions, so only the contents can tell.
    known: list[tuple[Tensor, Tensor, Any, Edges]] = _known.setdefault(src.untyped_storage(), [])
    for own_src, own_dst, own_counts, edges in known:
        if own_counts == counts and torch.equal(own_src, src) and torch.equal(own_dst, dst):
            return edges
    edges = Graph(src, dst, counts)._edges
    known[:] = [(src.clone(), dst.clone(), counts, edges), *known][:_MAX_GRAPHS_OF_STORAGE]
    return edges


@torch.library.custom_op("edgewise::read_edges", mutates_args=(), tags=UNCAPTURED)
def _read(src: Tensor, dst: Tensor, num_src: int, num_dst: int, path: str, array: str) -> Tensor:
    edges = StagedEdges(src, dst, (num_src, num_dst), path).find()
    return torch.as_tensor(edges.read(array, TORCH)).to(src.device, torch.int64)


@_read.register_fake
def _infer(src: Tensor, dst: Tensor, num_src: int, num_dst: int, path: str, array: str) -> Tensor:
    is_known = array in ("src", "dst") and not set(path.split()) - {"reversed"}
    count = src.shape[0] if is_known else torch.library.get_ctx().new_dynamic_size()
    return src.new_empty(count, dtype=torch.int64)


class Extents:
    """What a trace reads of `Edges`, for staged ones. `count` counts edges that are derived."""

    def __init__(
        self, staged: StagedEdges, count: Callable[[StagedEdges], Any] = StagedEdges.count_edges
    ) -> None:
        self.staged, self._count = staged, count

    def _split(self) -> tuple[Extents, str]:
        path, _, relation = self.staged.path.rpartition(" ")
        return Extents(self.staged._replace(path=path), self._count), relation

    def _count_nodes(self, end: int) -> Any:
        parent, relation = self._split()
        if relation == "line_graph":
            return parent.num_edges
        if not relation:
            return self.staged.counts[end]
        return parent._count_nodes(1 - end if relation == "reversed" else end)

    @property
    def num_src(self) -> Any:
        return self._count_nodes(0)

    @property
    def num_dst(self) -> Any:
        return self._count_nodes(1)

    @property
    def num_edges(self) -> Any:
        parent, relation = self._split()
        if not relation:
            return self.staged.src.shape[0]
        return parent.num_edges if relation == "reversed" else self._count(self.staged)

    @property
    def element(self) -> str:
        return "i32" if max(self.num_src, self.num_dst) < 2**31 else "i64"

    def __getattr__(self, relation: str) -> Extents:
        if relation not in ("reversed", "looped", "unlooped", "line_graph"):
            raise AttributeError(relation)
        return Extents(self.staged.derive(relation), self._count)
