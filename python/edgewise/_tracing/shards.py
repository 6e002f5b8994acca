"""The shards that a traced function is given.

A shard is a bipartite graph between a rank's visible rows and its own. Wherever rows cross between
ranks, the trace gets a new argument, and `segments.py` later cuts it there.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, NoReturn

from edgewise._elements import FLOATS, get_element
from edgewise._tracing import contractions, elementwise, messages, shapes
from edgewise._tracing.elementwise import arithmetic, cast, compare, select
from edgewise._tracing.graph import TracedGraph, check_alignment
from edgewise._tracing.numbers import Getter, Number, fix
from edgewise._tracing.reductions import get_identity
from edgewise._tracing.trace import Trace, Value


class Exchange(NamedTuple):
    # "share", or the reduction with which rows are given back.
    kind: str
    source: Value
    # The position of the argument that stands for what comes.
    position: int
    # That argument with its rows in view, and the first name of that.
    result: Value
    name: str
    halo: TracedHalo


class TracedHalo:
    def __init__(self, trace: Trace, name: str, get: Getter, exchanges: list[Exchange]) -> None:
        self._trace, self.get, self._exchanges = trace, get, exchanges
        self.num_own = Number(trace.facts, f"{name}.num_own", lambda at: get(at).num_own, True)
        self.num_visible = Number(
            trace.facts, f"{name}.num_visible", lambda at: get(at).num_visible, True
        )
        halo = get(trace.facts.leaves)
        self._is_alone = halo.world.size == 1
        # A rank with one node cannot tell its rows from those that broadcast.
        self.may_recompute = 1 not in halo.counts

    def _exchange(self, kind: str, source: Value, rows: Number) -> Value:
        if self._is_alone:
            return source
        trace, features = self._trace, tuple(map(fix, source.shape[1:]))
        count, position = rows.get, len(trace.operands) - len(trace._numbers)
        argument = trace.add_tensor(
            lambda leaves: SimpleNamespace(shape=(count(leaves), *features)),
            (rows.value, *features),
            source.element,
            trace.gpu,
        )
        # Sweeps merge only if the compiler sees that their extents are the same.
        result = shapes.view(argument, [rows, *features])
        if kind == "share":
            trace.arriving.append(argument)
        self._exchanges.append(Exchange(kind, source, position, result, result.name, self))
        return result

    def share(self, x: Value) -> Value:
        for known in self._exchanges:
            if known.source is x and known.halo is self and known.kind == "share":
                return known.result
        return self._exchange("share", x, self.num_visible)

    def give_back(self, partial: Value, kind: str = "sum") -> Value:
        return self._exchange(kind, partial, self.num_own)


def _widen(x: Value, like: Value) -> Value:
    """Gives `x`, whose features are all 1, as many axes as `like`."""
    return x if x.ndim >= like.ndim else shapes.view(x, [x.shape[0], *[1] * (like.ndim - 1)])


def _divide(x: Value, y: Value) -> Value:
    if x.element not in FLOATS:
        raise TypeError("on a reversed shard, integers cannot be divided; cast them to a float")
    return cast(elementwise.apply_float("arith.divf", x, y), x.element)


def _moving_products(result: Value, x: Value, build: Callable[[Value], Value]) -> Value:
    """`result` is `build(x)`, which is linear, so a matmul that narrows it can come first."""
    if x.ndim == result.ndim == 2 and x.element == result.element and x.element in FLOATS:
        result.multiply_early = lambda matrix: build(contractions.matmul(x, matrix))
    return result


class TracedShard(TracedGraph):
    """Its destinations are the rank's own nodes."""

    def __init__(self, trace: Trace, name: str, get_edges: Getter, halo: TracedHalo) -> None:
        super().__init__(trace, name, get_edges)
        self._local, self._halo = TracedGraph(trace, name, get_edges), halo
        self.num_src = self.num_dst = halo.num_own

    def _refuse_indices(self) -> NoReturn:
        raise TypeError(
            "inside @ew.jit a shard has no src or dst, as they may be nodes of other ranks; use "
            "at_src, at_dst and reduce"
        )

    src = dst = property(_refuse_indices)

    def _derive(self, relation: str) -> TracedGraph:
        if relation == "line_graph":
            raise ValueError("a shard has no line graph; shard the line graph of the whole graph")
        kind, get = type(self), self._get
        if relation == "reversed":
            kind = ReversedShard if kind is TracedShard else TracedShard
        name = f"{self._name}.{relation}"
        derived = kind(self._trace, name, lambda at: getattr(get(at), relation), self._halo)
        return self._derived.setdefault(relation, derived)

    def _see(self, x: Any) -> Value:
        return self._halo.share(self._check_sources("x", x))

    def at_src(self, x: Any) -> Value:
        x = self._check_sources("x", x)
        return _moving_products(self._local.at_src(self._see(x)), x, self.at_src)

    def at_dst(self, x: Any) -> Value:
        return self._local.at_dst(x)

    def reduce(self, data: Any, reduce_op: str = "sum", *, ties: str = "split") -> Value:
        return self._local.reduce(data, reduce_op, ties=ties)

    def edge_softmax(self, logits: Any) -> Value:
        return self._local.edge_softmax(logits)

    def in_degree(self, dtype: object = "int64") -> Value:
        return self._local.in_degree(dtype)

    def send_u_recv(self, x: Any, reduce_op: str = "sum", *, ties: str = "split") -> Value:
        x = self._check_sources("x", x)
        result = self._local.send_u_recv(self._see(x), reduce_op, ties=ties)
        if reduce_op in ("max", "min"):
            return result
        return _moving_products(result, x, lambda own: self.send_u_recv(own, reduce_op))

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
        result = self._local.send_ue_recv(self._see(x), y, message_op, reduce_op, ties=ties)
        if message_op != "mul" or reduce_op in ("max", "min") or math.prod(y.shape[1:]) != 1:
            return result
        return _moving_products(result, x, lambda own: self.send_ue_recv(own, y, "mul", reduce_op))

    def send_uv(self, x: Any, y: Any, message_op: str = "add") -> Value:
        return self._local.send_uv(self._see(x), y, message_op)


class ReversedShard(TracedShard):
    """Its sources are the rank's own nodes, so each rank has a part of any reduction."""

    def at_src(self, x: Any) -> Value:
        return self._local.at_src(x)

    def at_dst(self, x: Any) -> Value:
        return self._local.at_dst(self._see(x))

    def in_degree(self, dtype: object = "int64") -> Value:
        return cast(self._halo.give_back(self._local.in_degree()), get_element(dtype))

    def _find_extremes(self, data: Value, kind: str) -> Value:
        """They have no gradient. A row without edges has the reduction's identity."""
        partial = self._local.reduce(messages.stop_gradient(data), kind)
        has_edges = compare("gt", _widen(self._local.in_degree(), partial), 0)
        partial = select(has_edges, partial, get_identity(kind, data.element))
        return self._halo.give_back(partial, kind)

    def reduce(self, data: Any, reduce_op: str = "sum", *, ties: str = "split") -> Value:
        data, kind = self._check_edges("data", data), messages.check_reduce(reduce_op)
        messages.check_ties(ties)
        if kind == "sum":
            return self._halo.give_back(self._local.reduce(data))
        degree = _widen(self.in_degree(), data)
        if kind == "mean":
            return _divide(self.reduce(data), arithmetic("maximum", degree, 1))
        extremes = select(compare("gt", degree, 0), self._find_extremes(data, kind), 0)
        if data.element not in FLOATS:
            return extremes

        # This sum is 0, and has the gradient of the edges that reach the extreme.
        wins = compare("eq", data, self.at_dst(extremes))
        change = arithmetic("sub", data, messages.stop_gradient(data))
        change = self.reduce(select(arithmetic("and", wins, compare("eq", change, 0)), change, 0))
        if ties != "all":
            count = self.reduce(cast(wins, "i32"))
            if ties == "split_with_zero":
                count = arithmetic("add", count, cast(compare("eq", extremes, 0), "i32"))
            change = _divide(change, arithmetic("maximum", count, 1))
        return arithmetic("add", extremes, change)

    def edge_softmax(self, logits: Any) -> Value:
        logits = messages.check_float("logits", self._check_edges("logits", logits))
        shifted = arithmetic("sub", logits, self.at_dst(self._find_extremes(logits, "max")))
        powers = elementwise.apply_float("math.exp", shifted)
        return _divide(powers, self.at_dst(self.reduce(powers)))

    def send_u_recv(self, x: Any, reduce_op: str = "sum", *, ties: str = "split") -> Value:
        return self.reduce(self.at_src(x), reduce_op, ties=ties)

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
        messages.check_message(message_op)
        x, y = _widen(self.at_src(x), y), _widen(y, x)
        data = _divide(x, y) if message_op == "div" else arithmetic(message_op, x, y)
        return self.reduce(data, reduce_op, ties=ties)

    def send_uv(self, x: Any, y: Any, message_op: str = "add") -> Value:
        return self._local.send_uv(
            x, self._halo.share(self._check_destinations("y", y)), message_op
        )
