"""The graphs that a traced function is given."""

from __future__ import annotations

from typing import Any

from edgewise._checks import MissingOpError
from edgewise._elements import get_element
from edgewise._tracing import elementwise, messages, shapes
from edgewise._tracing.messages import check_rows
from edgewise._tracing.numbers import Getter, Number
from edgewise._tracing.trace import Trace, Value, get_trace


class TracedGraph:
    """Has the methods of `Graph`, which documents them."""

    def __init__(self, trace: Trace, name: str, get_edges: Getter) -> None:
        self._trace = trace
        self._name = name
        self._get = get_edges
        self._indices: tuple[Value, Value] | None = None
        self._derived: dict[str, TracedGraph] = {}
        facts = trace.facts
        self.num_src = Number(facts, f"{name}.num_src", lambda at: get_edges(at).num_src, True)
        self.num_dst = Number(facts, f"{name}.num_dst", lambda at: get_edges(at).num_dst, True)
        self.num_edges = Number(
            facts, f"{name}.num_edges", lambda at: get_edges(at).num_edges, True
        )

    @property
    def num_nodes(self) -> Number:
        if self.num_src != self.num_dst:
            raise ValueError("the graph is bipartite, so it has num_src and num_dst instead")
        return self.num_dst

    @property
    def _ends(self) -> tuple[Value, Value]:
        if self._trace is not get_trace():
            raise TypeError("the graph is from another call of an @ew.jit function")
        if self._indices is None:
            element = self._get(self._trace.facts.leaves).element
            src, dst = self._trace.add_indices(self._get, ("src", "dst"), self.num_edges, element)
            self._indices = src, dst
        return self._indices

    @property
    def src(self) -> Value:
        return self._ends[0]

    @property
    def dst(self) -> Value:
        return self._ends[1]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise MissingOpError(
            f"inside @ew.jit a graph has no '{name}'; take it outside, and pass it as an argument"
        )

    def _derive(self, relation: str) -> TracedGraph:
        """`relation` is a property of `Edges`."""
        get = self._get
        derived = TracedGraph(
            self._trace, f"{self._name}.{relation}", lambda at: getattr(get(at), relation)
        )
        return self._derived.setdefault(relation, derived)

    def reverse(self) -> TracedGraph:
        return self._derive("reversed")

    def with_self_loops(self) -> TracedGraph:
        return self._derive("looped")

    def without_self_loops(self) -> TracedGraph:
        return self._derive("unlooped")

    def line_graph(self) -> TracedGraph:
        return self._derive("line_graph")

    def _check_sources(self, name: str, tensor: object) -> Value:
        return check_rows(name, tensor, self.num_src, "source nodes")

    def _check_destinations(self, name: str, tensor: object) -> Value:
        return check_rows(name, tensor, self.num_dst, "destination nodes")

    def _check_edges(self, name: str, tensor: object) -> Value:
        return check_rows(name, tensor, self.num_edges, "edges")

    def _prepare_sources(self, x: Value) -> Value:
        # To the op, an out_size of 0 means as many rows as x has.
        return x if self.num_dst else shapes.index(x, slice(0))

    def at_src(self, x: Any) -> Value:
        return messages.gather(self._check_sources("x", x), self._ends[0])

    def at_dst(self, x: Any) -> Value:
        return messages.gather(self._check_destinations("x", x), self._ends[1])

    def reduce(self, data: Any, reduce_op: str = "sum", *, ties: str = "split") -> Value:
        data = self._check_edges("data", data)
        return messages.segment_reduce(data, self._ends[1], reduce_op, self.num_dst, ties)

    def edge_softmax(self, logits: Any) -> Value:
        logits = self._check_edges("logits", logits)
        return messages.edge_softmax(logits, self._ends[1], self.num_dst)

    def in_degree(self, dtype: object = "int64") -> Value:
        ones = self._trace.emit_filled(1, self.dst.shape, "i64")
        return elementwise.cast(self.reduce(ones), get_element(dtype))

    def send_u_recv(self, x: Any, reduce_op: str = "sum", *, ties: str = "split") -> Value:
        x = self._prepare_sources(self._check_sources("x", x))
        return messages.send_u_recv(x, *self._ends, reduce_op, self.num_dst, ties)

    def send_ue_recv(
        self,
        x: Any,
        y: Any,
        message_op: str = "add",
        reduce_op: str = "sum",
        *,
        ties: str = "split",
    ) -> Value:
        x, y = self._check_sources("x", x), self._check_edges("y", y)
        check_alignment(x, y)
        x = self._prepare_sources(x)
        return messages.send_ue_recv(x, y, *self._ends, message_op, reduce_op, self.num_dst, ties)

    def send_uv(self, x: Any, y: Any, message_op: str = "add") -> Value:
        x, y = self._check_sources("x", x), self._check_destinations("y", y)
        check_alignment(x, y)
        return messages.send_uv(x, y, *self._ends, message_op)


def check_alignment(x: Value, y: Value) -> None:
    """Refuses features that could be meant for the other operand's first axes or for its last."""
    name, lower = ("y", y) if y.ndim < x.ndim else ("x", x)
    if x.ndim != y.ndim and any(extent != 1 for extent in lower.shape[1:]):
        added = ", ".join(["None"] * abs(x.ndim - y.ndim))
        raise ValueError(
            f"the shapes of x {x.shape} and y {y.shape} are ambiguous: write {name}[..., {added}] "
            f"to align the first axes of the features, or {name}[:, {added}] to align the last"
        )
