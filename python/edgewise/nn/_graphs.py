"""The graph of a layer's call. An `edge_index` is grouped once, until it is changed or freed."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from edgewise._frameworks import is_compiling
from edgewise._frameworks.torch import TORCH, unwrap
from edgewise._graph import Graph
from edgewise._ranks.index import ShardIndex
from edgewise._ranks.shard import Shard
from edgewise.nn import _sparse

Size: TypeAlias = tuple[int | None, int | None] | None

_graphs = WeakIdKeyDictionary()
# A CUDA graph goes on reading the edges that it captured, after their `edge_index` has changed.
_captured = WeakIdKeyDictionary()


def get_graph(edge_index: Any, x_src: Tensor, x_dst: Tensor | None, size: Size = None) -> Graph:
    """Returns the graph, checked to have a node for each row of the features."""
    if isinstance(edge_index, Graph):
        graph = edge_index
    elif type(edge_index) is ShardIndex:
        graph = edge_index.as_shard
    elif _sparse.is_sparse(edge_index):
        graph = _find_sparse(edge_index)
    else:
        graph = _find(edge_index, x_src, x_dst, size)
    for x, count, end in ((x_src, graph.num_src, "source"), (x_dst, graph.num_dst, "destination")):
        if x is not None and x.shape[0] != count:
            raise ValueError(f"x has {x.shape[0]} rows, but there are {count} {end} nodes")
    return graph


def _find(edge_index: Any, x_src: Tensor, x_dst: Tensor | None, size: Size) -> Graph:
    if not isinstance(edge_index, Tensor):
        raise TypeError(
            f"edge_index is a {type(edge_index).__name__}, but must be a [2, E] tensor, a tensor "
            "of torch.sparse or a Graph"
        )
    defaults = (x_src.shape[0], (x_src if x_dst is None else x_dst).shape[0])
    # As in PyG, the size that an EdgeIndex carries comes before the argument.
    sizes = getattr(edge_index, "_sparse_size", (None, None)), size or (None, None), defaults
    num_src, num_dst = (
        next(count for count in counts if count is not None) for counts in zip(*sizes, strict=True)
    )
    if is_compiling():
        return Graph(edge_index, num_nodes=(num_src, num_dst))
    # A write may go through PyG's EdgeIndex, or through the tensor that it wraps.
    return _remember(
        edge_index,
        [unwrap(edge_index)],
        (num_src, num_dst),
        lambda: Graph(edge_index, num_nodes=(num_src, num_dst)),
    )


def _find_sparse(adj_t: Tensor) -> Graph:
    _sparse.check_matrix(adj_t)
    counts = (adj_t.shape[1], adj_t.shape[0])
    return _remember(
        adj_t, _sparse.get_indices(adj_t), counts, lambda: Graph(*_sparse.find_ends(adj_t), counts)
    )


def _remember(
    owner: Tensor, parts: Sequence[Tensor], counts: tuple[int, int], make: Callable[[], Graph]
) -> Graph:
    """Returns the graph that was last made for `owner`, unless it or its parts have changed."""
    # A tensor made in inference mode does not count its versions.
    if owner.is_inference():
        return make()
    stamp = (owner._version, counts, [(own._version, own.data_ptr(), own.shape) for own in parts])
    known: tuple[object, Graph] | None = _graphs.get(owner)
    if known is None or known[0] != stamp:
        known = _graphs[owner] = (stamp, make())
    if owner.is_cuda and TORCH.is_capturing():
        _captured.setdefault(owner, {})[id(known[1])] = known[1]
    return known[1]


def read_array(graph: Graph, array: str, like: Tensor) -> Tensor:
    """Returns an array of `Edges`, on the device of `like`."""
    if is_compiling():
        return graph._stage().read(array).to(like.device)
    return torch.as_tensor(graph._edges.read(array, TORCH)).to(like.device)


def is_shard(edge_index: Any) -> bool:
    return isinstance(edge_index, (Shard, ShardIndex))


def get_edge_index(graph: Graph, like: Tensor) -> Tensor:
    if isinstance(graph, Shard):
        return graph.edge_index.to(like.device)
    return torch.stack([read_array(graph, end, like) for end in ("src", "dst")]).long()
