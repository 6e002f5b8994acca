"""The graph of a layer's call. An `edge_index` is grouped once, until it is changed or freed."""

from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from edgewise._frameworks.torch import unwrap
from edgewise._graph import Graph

Features: TypeAlias = Tensor | tuple[Tensor, Tensor | None]
Size: TypeAlias = tuple[int | None, int | None] | None

_graphs = WeakIdKeyDictionary()


def split_features(x: Features) -> tuple[Tensor, Tensor | None]:
    """Returns the features of the sources, and of the destinations."""
    if isinstance(x, (list, tuple)) and len(x) != 2:
        raise ValueError(f"x has {len(x)} parts, but must be a tensor or a pair of them")
    x_src, x_dst = x if isinstance(x, (list, tuple)) else (x, x)
    for each in (x_src, x_src if x_dst is None else x_dst):
        if not isinstance(each, Tensor):
            raise TypeError(f"x is a {type(each).__name__}, but must be a tensor or a pair of them")
        if each.ndim != 2:
            raise ValueError(f"x has the shape {tuple(each.shape)}, but must be [nodes, features]")
    return x_src, x_dst


def get_graph(edge_index: Any, x_src: Tensor, x_dst: Tensor | None, size: Size = None) -> Graph:
    """Returns the graph, checked to have a node for each row of the features."""
    graph = edge_index if isinstance(edge_index, Graph) else _find(edge_index, x_src, x_dst, size)
    for x, count, end in ((x_src, graph.num_src, "source"), (x_dst, graph.num_dst, "destination")):
        if x is not None and len(x) != count:
            raise ValueError(f"x has {len(x)} rows, but there are {count} {end} nodes")
    return graph


def _find(edge_index: Any, x_src: Tensor, x_dst: Tensor | None, size: Size) -> Graph:
    if not isinstance(edge_index, Tensor) or edge_index.layout is not torch.strided:
        raise TypeError(
            "edge_index must be a dense [2, E] tensor or a Graph; adj_t is not supported"
        )
    defaults = (len(x_src), len(x_src if x_dst is None else x_dst))
    # As in PyG, the size that an EdgeIndex carries comes before the argument.
    sizes = getattr(edge_index, "_sparse_size", (None, None)), size or (None, None), defaults
    num_src, num_dst = (
        next(count for count in counts if count is not None) for counts in zip(*sizes, strict=True)
    )
    # A tensor made in inference mode does not count its versions.
    if edge_index.is_inference():
        return Graph(edge_index, num_nodes=(num_src, num_dst))

    # A write may go through PyG's EdgeIndex, or through the tensor that it wraps.
    data = unwrap(edge_index)
    stamp = (edge_index._version, data._version, data.data_ptr(), data.shape, num_src, num_dst)
    known: tuple[object, Graph] | None = _graphs.get(edge_index)
    if known is None or known[0] != stamp:
        known = _graphs[edge_index] = (stamp, Graph(edge_index, num_nodes=(num_src, num_dst)))
    return known[1]


def check_edge_values(name: str, values: Tensor, graph: Graph, width: int | None) -> Tensor:
    """Returns `values` with a row for each edge, of `width` columns if that is known.

    As in PyG, a vector stands for one column.
    """
    if not isinstance(values, Tensor):
        raise TypeError(f"{name} is a {type(values).__name__}, but must be a tensor")
    if values.ndim and len(values) != graph.num_edges:
        raise ValueError(f"{name} has {len(values)} rows, but there are {graph.num_edges} edges")
    matrix = values[:, None] if values.ndim == 1 else values
    if matrix.ndim != 2 or width not in (None, matrix.shape[1]):
        allowed = f"[edges, {width or 'features'}]"
        raise ValueError(f"{name} has the shape {tuple(values.shape)}, but must be {allowed}")
    return matrix


def get_loop_origins(graph: Graph, like: Tensor) -> Tensor:
    """For each edge of `graph.with_self_loops()`, returns its position in `graph`, or -1."""
    return torch.as_tensor(graph._edges.loop_origins, device=like.device)
