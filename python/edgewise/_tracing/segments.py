"""Cuts a trace into the functions that run between its exchanges.

The framework's autograd joins them, and knows an exchange as a linear map. So gradients of any
order need nothing more, and every rank makes the same exchanges, whichever variant it has compiled.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgewise._derivations import Callee
from edgewise._edges import bind_callee
from edgewise._frameworks import Tensor, get_framework
from edgewise._ranks.halo import Arrival, apply_early
from edgewise._routine import Options, get_routine
from edgewise._tracing import lines
from edgewise._tracing.narrowing import narrow
from edgewise._tracing.numbers import Leaves, peek
from edgewise._tracing.shards import Exchange
from edgewise._tracing.trace import Parameter, Trace, Value, format_function

_REDUCTIONS = ("ew.segment_reduce", "ew.send_u_recv", "ew.send_ue_recv", "linalg.reduce")


class _Segment:
    """One function. It has the names of its operands and results."""

    def __init__(self, results: Sequence[str], exchanges: Sequence[Exchange]) -> None:
        self.results = list(dict.fromkeys(results))
        # Those that follow it: the kind, the source, the result, and what finds the halo.
        self.exchanges = [
            (each.kind, _name_source(each), f"%tensor{each.position}", each.halo.get)
            for each in exchanges
        ]
        self.needed: list[str] = []
        self.carried: list[str] = []

    def compile(self, trace: Trace, name: str, options: Options) -> None:
        known = trace.list_parameters()
        count = len(trace.operands)
        free = [each for each in known[:count] if each.name in self.needed]
        free += [Parameter(each, f"{each}: {trace.types[each][0]}") for each in self.carried]
        self.operands, self.graphs, statics = [each.name for each in free], [], []
        for number, get in enumerate(trace.graphs):
            ends = known[count + 2 * number :][:2]
            if any(end.name in self.needed for end in ends):
                self.graphs.append(get)
                statics += ends
        body = [lines.get_line(trace, each) for each in self.needed if each not in self.carried]
        results = [(each, trace.types[each][0]) for each in self.results]
        self.source = format_function([*free, *statics], list(filter(None, body)), results)
        self.routine = get_routine(self.source, name, trace.gpu, options)


def _name_source(exchange: Exchange) -> str:
    """An argument crosses as it is, if it is where the function runs."""
    trace = exchange.source.trace
    for name, _, value, gpu in trace._tensors:
        if value is exchange.source and gpu == trace.gpu:
            return f"={name}"
    return exchange.source.name


def _group_exchanges(trace: Trace, exchanges: Sequence[Exchange], roots: Sequence[str]) -> Any:
    """Returns those that `roots` need, in groups whose sources need only earlier groups."""
    by_name = {f"%tensor{each.position}": each for each in exchanges}
    depths: dict[str, int] = {}

    def find_depth(names: Sequence[str]) -> int:
        found = [name for name in lines.list_needed(trace, names) if name in by_name]
        for name in found:
            if name not in depths:
                depths[name] = find_depth([by_name[name].source.name])
        return max((depths[name] + 1 for name in found), default=0)

    groups: list[list[Exchange]] = [[] for _ in range(find_depth(roots))]
    for name, exchange in by_name.items():
        if name in depths:
            groups[depths[name]].append(exchange)
    return groups


class Schedule:
    def __init__(self, trace: Trace, exchanges: list[Exchange], results: Sequence[Value]) -> None:
        """It must be made while the trace is active."""
        self._results = [result.name for result in results]
        groups = _group_exchanges(trace, exchanges, self._results)
        narrow([each for group in groups for each in group])
        groups = _group_exchanges(trace, exchanges, self._results)
        self._trace = trace
        self._edge_counts = {peek(value.shape[0]) for _, _, value, _ in trace._statics}
        self._homes: dict[str, _Segment] = {}
        self._segments: list[_Segment] = []
        for group in groups:
            names = [name for name in map(_name_source, group) if name[0] != "="]
            self._add(_Segment(names, group))
        self._add(_Segment(self._results, []))

    def _is_worth_carrying(self, name: str) -> bool:
        """What is cheap is computed again, since on edges it need then never be stored."""
        home = self._homes.get(name)
        if home is None or name not in self._trace.types:
            return False
        if name in home.results:
            return True
        ops = lines.list_needed(self._trace, [name], home.carried.__contains__)
        if not self._is_on_edges(name):
            return any(lines.get_op(self._trace, each) in _REDUCTIONS for each in ops) or any(
                map(self._is_product, ops)
            )
        return any(self._is_product(each) and self._is_on_edges(each) for each in ops)

    def _is_product(self, name: str) -> bool:
        return lines.get_op(self._trace, name) == "linalg.contract"

    def _is_on_edges(self, name: str) -> bool:
        shape = self._trace.types[name][1]
        return bool(shape) and peek(shape[0]) in self._edge_counts

    def _add(self, segment: _Segment) -> None:
        def is_carried(name: str) -> bool:
            if self._is_worth_carrying(name):
                segment.carried.append(name)
            return name in segment.carried

        segment.needed = lines.list_needed(self._trace, segment.results, is_carried)
        for name in segment.carried:
            if name not in self._homes[name].results:
                self._homes[name].results.append(name)
        for name in segment.needed:
            if lines.get_line(self._trace, name):
                self._homes.setdefault(name, segment)
        self._segments.append(segment)

    def compile(self, name: str, options: Options) -> None:
        trace = vars(self).pop("_trace")
        self._framework, self._gpu = trace.framework, trace.gpu
        names = [each.name for each in trace.list_parameters()]
        self._operands = dict(zip(names, trace.operands, strict=False))
        self.functions = [segment for segment in self._segments if segment.results]
        for segment in self.functions:
            segment.compile(trace, name, options)
        self._shapes = {
            each: trace.types[each][1] for own in self.functions for each in own.carried
        }

    def explain(self, leaves: Leaves) -> str:
        values = {name: get(leaves) for name, get in self._operands.items()}
        for name, shape in self._shapes.items():
            extents = [each if type(each) is int else each.get(leaves) for each in shape]
            values[name] = np.broadcast_to(0, extents)
        tables = []
        for segment in self._segments:
            if segment.results:
                ends = [np.broadcast_to(0, get(leaves).num_edges) for get in segment.graphs]
                operands = [
                    *map(values.get, segment.operands),
                    *(end for end in ends for _ in "sd"),
                ]
                tables.append(segment.routine.explain(operands))
            for kind, _, result, get in segment.exchanges:
                halo, features = get(leaves), list(values[result].shape[1:])
                verb = "receives" if kind == "share" else "gives back"
                count = halo.num_visible - halo.num_own
                tables.append(f"exchange: this rank {verb} {count} rows of the shape {features}\n")
        return "\n".join(tables)

    def run(self, leaves: Leaves) -> list[Tensor]:
        values = {name: get(leaves) for name, get in self._operands.items()}
        arrivals: dict[str, Arrival] = {}
        for segment in self._segments:
            if segment.results:
                results = self._call(segment, values, arrivals, leaves)
                values.update(zip(segment.results, results, strict=True))
            for kind, source, result, get in segment.exchanges:
                halo, x = get(leaves), values[source.removeprefix("=")]
                if kind != "share":
                    values[result] = halo.give_back(x, kind)
                elif get_framework("x", x) is self._framework and (arrival := halo.start(x)):
                    values[result], arrivals[result] = arrival.visible, arrival
                else:
                    values[result] = halo.share(x)
        return [values[name] for name in self._results]

    def _call(
        self,
        segment: _Segment,
        values: dict[str, Any],
        arrivals: dict[str, Arrival],
        leaves: Leaves,
    ) -> Sequence[Tensor]:
        framework, gpu, count = self._framework, self._gpu, len(segment.operands)
        callee: Callee = segment.routine
        if graphs := [get(leaves) for get in segment.graphs]:
            statics = range(count, count + 2 * len(graphs))
            callee = bind_callee(callee, statics, graphs, framework, gpu)
        arriving = {at: arrivals[own] for at, own in enumerate(segment.operands) if own in arrivals}
        operands = [values[name] for name in segment.operands]
        return apply_early(framework, callee, operands, gpu, arriving)
