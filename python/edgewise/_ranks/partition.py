"""Dividing a graph's nodes between ranks."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise import _native
from edgewise._checks import check_integer
from edgewise._edges import Edges, Indices
from edgewise._frameworks import opaque
from edgewise._graph import Graph
from edgewise._indices import as_tensor, copy_to_host


def get_whole_edges(graph: Any) -> Edges:
    if not isinstance(graph, Graph) or graph._halo is not None:
        raise TypeError(f"the graph is a {type(graph).__name__}, but must be a Graph")
    if graph.num_src != graph.num_dst:
        raise ValueError(
            f"the graph has {graph.num_src} sources and {graph.num_dst} destinations, but only one "
            "set of nodes can be divided; number both in one"
        )
    if graph._edges.element != "i32":
        raise ValueError(f"the graph has {graph.num_dst} nodes, but the limit is {2**31 - 1}")
    return graph._edges


@opaque
def partition(graph: Graph, num_parts: int) -> NDArray[np.int32]:
    """Returns each node's part, from METIS.

    Few edges join two parts, and all parts have about as many nodes and as many edges into them.
    """
    edges, count = get_whole_edges(graph), check_integer("num_parts", num_parts, 1, 2**31 - 1)
    parts: NDArray[np.int32] = _native.partition(edges.src, edges.dst, edges.num_dst, count)
    return parts


def check_parts(given: Any, num_nodes: int, num_parts: int) -> Indices:
    parts = copy_to_host("parts", as_tensor(given))
    if len(parts) != num_nodes:
        raise ValueError(f"parts has {len(parts)} entries, but the graph has {num_nodes} nodes")
    if (is_wrong := (parts < 0) | (parts >= num_parts)).any():
        node = is_wrong.argmax()
        raise ValueError(f"parts[{node}] is {parts[node]}, but the group has {num_parts} ranks")
    return parts.astype(np.int32)
