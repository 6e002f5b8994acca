"""The graph of a layer's call. An `edge_index` is grouped once, until it is changed or freed."""

from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from edgewise._graph import Graph

Features: TypeAlias = Tensor | tuple[Tensor, Tensor | None]
Size: TypeAlias = tuple[int | None, int | None] | None

_graphs = WeakIdKeyDictionary()


def split_features(x: Features) -> tuple[Tensor, Tensor | None]:
    """Returns the features of the sources, and of the destinations."""
    x_src, x_dst = x if isinstance(x, (list, tuple)) else (x, x)
    if not isinstance(x_src, Tensor):
        raise TypeError(f"x is a {type(x_src).__name__}, but must be a tensor or a pair of them")
    if x_src.ndim != 2:
        raise ValueError(f"x has the shape {tuple(x_src.shape)}, but must be [nodes, features]")
    return x_src, x_dst


def get_graph(edge_index: Any, x_src: Tensor, x_dst: Tensor | None, size: Size = None) -> Graph:
    if isinstance(edge_index, Graph):
        return edge_index
    if not isinstance(edge_index, Tensor) or edge_index.layout is not torch.strided:
        raise TypeError(
            "edge_index must be a dense [2, E] tensor or a Graph; adj_t is not supported"
        )
    defaults = (len(x_src), len(x_src if x_dst is None else x_dst))
    num_src, num_dst = (
        own if given is None else given
        for given, own in zip(size or (None, None), defaults, strict=True)
    )
    # A tensor made in inference mode does not count its versions.
    if edge_index.is_inference():
        return Graph(edge_index, num_nodes=(num_src, num_dst))

    stamp = (edge_index._version, edge_index.data_ptr(), edge_index.shape, num_src, num_dst)
    known: tuple[object, Graph] | None = _graphs.get(edge_index)
    if known is None or known[0] != stamp:
        known = _graphs[edge_index] = (stamp, Graph(edge_index, num_nodes=(num_src, num_dst)))
    return known[1]


def check_edge_values(name: str, values: Tensor, graph: Graph) -> None:
    if len(values) != graph.num_edges:
        raise ValueError(f"{name} has {len(values)} rows, but there are {graph.num_edges} edges")


def get_loop_origins(graph: Graph, like: Tensor) -> Tensor:
    """For each edge of `graph.with_self_loops()`, returns its position in `graph`, or -1."""
    return torch.as_tensor(graph._edges.loop_origins, device=like.device)
