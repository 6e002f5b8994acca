"""`Graph`: edges that are checked and grouped once."""

from __future__ import annotations

import copy
import functools
import os
import sys
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from edgewise import _graph_files
from edgewise._checks import check_integer
from edgewise._device_edges import DeviceEdges
from edgewise._edges import Edges, HasEdges, Indices
from edgewise._frameworks import Tensor, call_eagerly, get_framework, is_compiling, opaque
from edgewise._indices import as_tensor, can_survey, check_range, copy_ends_to_host
from edgewise._jit import builtin
from edgewise._tracing.graph import TracedGraph

if TYPE_CHECKING:
    from edgewise._ranks.shard import Shard
    from edgewise._staging.edges import StagedEdges


def _count_nodes(num_nodes: Any) -> tuple[int, int]:
    if not isinstance(num_nodes, (list, tuple)):
        num_nodes = (num_nodes, num_nodes)
    if len(num_nodes) != 2:
        raise ValueError(f"num_nodes is {num_nodes}, but must be a count or (num_src, num_dst)")
    return check_integer("num_nodes", num_nodes[0]), check_integer("num_nodes", num_nodes[1])


def _keep_on_host(src: Tensor, dst: Tensor, num_nodes: Any) -> Edges:
    src, dst = copy_ends_to_host(src, dst)
    if num_nodes is None:
        num_nodes = int(max(src.max(), dst.max(), -1)) + 1 if src.size else 0
    num_src, num_dst = _count_nodes(num_nodes)
    check_range("src", src, 0, num_src)
    check_range("dst", dst, 0, num_dst)
    return Edges(src, dst, num_src, num_dst)


def _keep_on_device(src: Tensor, dst: Tensor, num_nodes: Any) -> Edges | None:
    """Returns None unless they are valid, on one GPU, and fit int32. The host then says why."""
    if not (can_survey("src", src) and can_survey("dst", dst)) or src.shape[0] != dst.shape[0]:
        return None
    framework = get_framework("src", src)
    if (
        framework is not get_framework("dst", dst)
        or len(set(map(framework.get_gpu, (src, dst)))) > 1
    ):
        return None
    *ends, num_loops = framework.survey(src, dst, copies=True)
    facts, _, arrays = zip(*ends, strict=True)
    largest = max(-1, *(highest for _, highest, _ in facts))
    counts = _count_nodes(largest + 1 if num_nodes is None else num_nodes)
    for (lowest, highest, _), count in zip(facts, counts, strict=True):
        if lowest < 0 or not highest < count <= np.iinfo(np.int32).max:
            return None
    return DeviceEdges(arrays, counts, facts, num_loops, framework)


def _split_edge_index(edge_index: Tensor, num_nodes: Any) -> tuple[Tensor, Tensor, Any]:
    if edge_index.ndim != 2 or edge_index.shape[0] != 2:
        shape = tuple(edge_index.shape)
        raise ValueError(f"edge_index has the shape {shape}, but must be [2, E]")
    # PyG's EdgeIndex may know its numbers of nodes.
    sizes: Any = getattr(edge_index, "_sparse_size", (None,))
    num_nodes = sizes if num_nodes is None and None not in sizes else num_nodes
    return edge_index[0], edge_index[1], num_nodes


def _traced(graph: object) -> TracedGraph:
    if not isinstance(graph, TracedGraph):
        raise TypeError("the graph is one that @ew.jit was not given; pass it as an argument")
    return graph


class Graph(HasEdges):
    """Edge `e` goes from node `src[e]` to node `dst[e]`. The indices are copied.

    In place of both, it takes PyG's `edge_index`, or a SciPy sparse matrix whose entry (i, j) is
    the edge j → i with its `weight`. `num_nodes` is a count, or `(num_src, num_dst)` for a
    bipartite graph; by default it is the largest index plus one.
    """

    weight: NDArray[Any] | None = None
    # For each node, if the graph is from a file that has names in place of numbers.
    names: list[str] | None = None
    # A graph that is made under torch.compile or torch.export has this in place of `_edges`.
    _staged: StagedEdges | None = None

    def __init__(
        self, src: Any, dst: Any = None, num_nodes: int | tuple[int, int] | None = None
    ) -> None:
        if not is_compiling():
            self._copy(src, dst, num_nodes)
        elif isinstance(src, sys.modules["torch"].Tensor):
            from edgewise._staging.edges import stage_indices

            if dst is None:
                src, dst, num_nodes = _split_edge_index(src, num_nodes)
            self._staged = stage_indices(src, dst, num_nodes)
            self._framework, self._gpu = "torch", src.get_device()
        else:
            call_eagerly(self._copy, src, dst, num_nodes)

    def _copy(self, src: Any, dst: Any, num_nodes: Any) -> None:
        sparse = sys.modules.get("scipy.sparse")
        if dst is None and sparse and sparse.issparse(src):
            matrix = src.tocoo()
            src, dst, self.weight = matrix.col, matrix.row, matrix.data.copy()
            num_nodes = matrix.shape[::-1] if num_nodes is None else num_nodes
        elif dst is None:
            get_framework("edge_index", src := as_tensor(src))
            src, dst, num_nodes = _split_edge_index(src, num_nodes)

        src, dst = as_tensor(src), as_tensor(dst)
        framework = get_framework("src", src)
        self._framework, self._gpu = framework.name, framework.get_gpu(src)
        self._edges = _keep_on_device(src, dst, num_nodes) or _keep_on_host(src, dst, num_nodes)

    @functools.cached_property
    def _edges(self) -> Edges:  # type: ignore[override]
        """Finds the edges of a staged graph that has come out of compiled code."""
        self._edges = edges = self._stage().find()
        self._staged = None
        return edges

    def _stage(self) -> StagedEdges:
        from edgewise._staging.edges import stage_edges

        return stage_edges(self._edges) if self._staged is None else self._staged

    @staticmethod
    def _from_staged(staged: StagedEdges) -> Graph:
        graph = object.__new__(Graph)
        graph._staged, graph._framework, graph._gpu = staged, "torch", staged.src.get_device()
        return graph

    @property
    def _extents(self) -> Edges:
        if self._staged is None or not is_compiling():
            return self._edges
        from edgewise._staging.edges import Extents

        return cast(Edges, Extents(self._staged))

    def _derive(self, relation: str) -> Graph:
        """`relation` is a property of `Edges`. The result has no `weight`."""
        if is_compiling():
            graph = Graph._from_staged(self._stage().derive(relation))
            graph._framework, graph._gpu = self._framework, self._gpu
            return graph
        edges, graph = getattr(self._edges, relation), copy.copy(self)
        graph._edges, graph.weight = edges, None
        graph.names = None if relation == "line_graph" else self.names
        return graph

    @staticmethod
    def read(
        path: str | os.PathLike[str],
        num_nodes: int | tuple[int, int] | None = None,
        *,
        source: str | int | None = None,
        target: str | int | None = None,
        weight: str | int | Literal[False] | None = None,
    ) -> Graph:
        """Reads a graph file with its `weight`, which is ones if it has none, and its `names`.

        An edge list's columns can be named by their headings, or by their positions from 0.
        `weight=False` reads none. A warning says what has been guessed.
        """
        found = _graph_files.read(os.fspath(path), source, target, weight)
        graph = Graph(found.src, found.dst, found.num_nodes if num_nodes is None else num_nodes)
        graph.weight, graph.names = found.weight, found.names
        return graph

    def __repr__(self) -> str:
        return f"Graph(num_src={self.num_src}, num_dst={self.num_dst}, num_edges={self.num_edges})"

    @property
    def src(self) -> Indices:
        """Each edge's source, as a read-only NumPy array."""
        return self._edges.src

    @property
    def dst(self) -> Indices:
        return self._edges.dst

    @property
    def num_src(self) -> int:
        return self._extents.num_src

    @property
    def num_dst(self) -> int:
        return self._extents.num_dst

    @property
    def num_edges(self) -> int:
        return self._extents.num_edges

    @property
    def num_nodes(self) -> int:
        if self.num_src != self.num_dst:
            raise ValueError("the graph is bipartite, so it has num_src and num_dst instead")
        return self.num_dst

    def reverse(self) -> Graph:
        """Returns the graph with each edge turned round, in the same order."""
        graph = self._derive("reversed")
        graph.weight = self.weight
        return graph

    def without_self_loops(self) -> Graph:
        graph = self._derive("unlooped")
        graph.weight = None if self.weight is None else self._select_weights("unlooped_origins")
        return graph

    def with_self_loops(self) -> Graph:
        """Returns the edges that are no loops, and then one loop for each node.

        A new loop's `weight` is 1. In a bipartite graph, the nodes are those of the smaller side.
        """
        graph = self._derive("looped")
        graph.weight = None if self.weight is None else self._select_weights("loop_origins")
        return graph

    @opaque
    def _select_weights(self, origins: str) -> NDArray[Any]:
        weight = np.asarray(self.weight)
        positions: Indices = getattr(self._edges, origins)
        return np.append(weight, weight.dtype.type(1))[positions]

    def line_graph(self) -> Graph:
        """Returns the graph whose nodes are these edges. It joins k → j to j → i, where k ≠ i."""
        return self._derive("line_graph")

    def shard(self, group: Any = None, parts: Any = None) -> Shard:
        """Returns this rank's part. All ranks of `group` must call it, on the same graph.

        `group` is a process group of PyTorch or a list of ranks. `parts` has each node's position
        in that; by default it is `partition`'s.
        """
        from edgewise._ranks.shard import cut

        return cut(self, group, parts)

    @builtin
    def in_degree(self, dtype: object = "int64") -> Tensor:
        """Counts the edges into each destination."""
        return _traced(self).in_degree(dtype)

    @builtin
    def at_src(self, x: Tensor) -> Tensor:
        """Returns, for each edge, the row of `x` at its source."""
        return _traced(self).at_src(x)

    @builtin
    def at_dst(self, x: Tensor) -> Tensor:
        """Returns, for each edge, the row of `x` at its destination."""
        return _traced(self).at_dst(x)

    @builtin
    def reduce(self, data: Tensor, reduce_op: str = "sum", *, ties: str = "split") -> Tensor:
        """Reduces a row for each edge to a row for each destination, which is 0 without edges."""
        return _traced(self).reduce(data, reduce_op, ties=ties)

    @builtin
    def edge_softmax(self, logits: Tensor) -> Tensor:
        """Normalises each feature over the edges that share a destination."""
        return _traced(self).edge_softmax(logits)

    @builtin
    def send_u_recv(self, x: Tensor, reduce_op: str = "sum", *, ties: str = "split") -> Tensor:
        """Reduces `x[src]` to a row for each destination."""
        return _traced(self).send_u_recv(x, reduce_op, ties=ties)

    @builtin
    def send_ue_recv(
        self,
        x: Tensor,
        y: Tensor,
        message_op: str = "add",
        reduce_op: str = "sum",
        *,
        ties: str = "split",
    ) -> Tensor:
        """Combines `x[src]` with `y`, a row for each edge, and reduces that by destination."""
        return _traced(self).send_ue_recv(x, y, message_op, reduce_op, ties=ties)

    @builtin
    def send_uv(self, x: Tensor, y: Tensor, message_op: str = "add") -> Tensor:
        """Combines `x[src]` with `y[dst]`."""
        return _traced(self).send_uv(x, y, message_op)
