"""One trace of a function, and the calls that it holds for."""

import enum
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise import _to_static
from edgewise._derivations import Callee
from edgewise._edges import HasEdges, bind_callee
from edgewise._frameworks import Framework, choose_framework, find_framework, load_framework
from edgewise._places import HOST, name_place
from edgewise._routine import Options, get_routine
from edgewise._tracing.arguments import is_leaf, rebuild
from edgewise._tracing.graph import TracedGraph
from edgewise._tracing.numbers import Getter, Leaves, Number
from edgewise._tracing.segments import Schedule
from edgewise._tracing.shards import Exchange, ReversedShard, TracedHalo, TracedShard
from edgewise._tracing.tensor import Traced
from edgewise._tracing.trace import Trace, Value, active, check_tensor

# Between the functions of a trace that exchanges cut, as `--split-input-file` takes it.
_SEPARATOR = "\n// -----\n"


class Numbers(enum.Enum):
    """How a trace treats Python's numbers."""

    # Arguments are symbolic, and any other number is a constant of the program.
    FIXED = enum.auto()
    # Those others are passed at run time, so that a later trace gives the same program.
    LIFTED = enum.auto()
    # For a trace that serves one call. Arguments are the numbers themselves, and are lifted too.
    CONCRETE = enum.auto()


@dataclass
class _Result:
    position: int


def _choose_home(leaves: Leaves) -> tuple[Framework, int]:
    """Returns the framework and place of the results: the tensors', or else the graphs'."""
    homes = [(own, own.get_gpu(leaf)) for leaf in leaves if (own := find_framework(type(leaf)))]
    homes = homes or [
        (load_framework(leaf._framework), leaf._gpu)
        for leaf in leaves
        if isinstance(leaf, HasEdges)
    ]
    gpus = {gpu for _, gpu in homes} - {HOST}
    if len(gpus) > 1:
        places = " and ".join(map(name_place, sorted(gpus)))
        raise ValueError(f"the tensors are on {places}, but must be on one GPU or on the CPU")
    return choose_framework(own for own, _ in homes), gpus.pop() if gpus else HOST


class _StandIns:
    """Makes what stands for each leaf while the function is traced."""

    def __init__(self, trace: Trace, numbers: Numbers) -> None:
        self._trace, self._numbers = trace, numbers
        self._halos: dict[object, TracedHalo] = {}
        self.exchanges: list[Exchange] = []

    def make(self, position: int, leaf: Any) -> Any:
        trace, get = self._trace, operator.itemgetter(position)
        if framework := find_framework(type(leaf)):
            element, gpu = framework.get_element(leaf), framework.get_gpu(leaf)
            return trace.add_tensor(get, leaf.shape, element, gpu)
        if isinstance(leaf, HasEdges):
            return self._make_graph(f"graph{position}", get, leaf)
        if self._numbers is Numbers.CONCRETE:
            return leaf
        return Number(trace.facts, f"number{position}", get)

    def _make_graph(self, name: str, get: Getter, leaf: HasEdges) -> TracedGraph:
        if leaf._halo is None:
            return TracedGraph(self._trace, name, lambda leaves: get(leaves)._edges)
        halo = TracedHalo(self._trace, name, lambda leaves: get(leaves)._halo, self.exchanges)
        halo = self._halos.setdefault(leaf._halo, halo)
        kind = ReversedShard if leaf._is_reversed else TracedShard
        return kind(self._trace, name, lambda leaves: get(leaves)._edges, halo)


class Variant:
    @_to_static.unwatched
    def __init__(
        self,
        function: Callable[..., Any],
        args: Any,
        kwargs: Any,
        leaves: Leaves,
        numbers: Numbers,
        location: str | None,
        options: Options,
    ) -> None:
        self.framework, self.gpu = _choose_home(leaves)
        trace = Trace(list(leaves), self.framework, self.gpu, Traced, location)
        trace.facts.lifts_constants = numbers is not Numbers.FIXED
        maker = _StandIns(trace, numbers)
        stand_ins = iter([maker.make(*each) for each in enumerate(leaves)])

        def replace(value: Any) -> Any:
            if is_leaf(value):
                return next(stand_ins)
            return value.item() if isinstance(value, np.generic) else value

        results: list[Value] = []

        def record(value: Any) -> Any:
            if value is None or isinstance(value, (int, float, str, np.generic)):
                return value
            results.append(check_tensor("a result", value))
            return _Result(len(results) - 1)

        with active.enter(trace):
            self._returned = rebuild(
                function(*rebuild(args, replace), **rebuild(kwargs, replace)), record
            )
            has_exchanges = maker.exchanges and results
            self._schedule = Schedule(trace, maker.exchanges, results) if has_exchanges else None
            # The guards without which the program is wrong. Those that follow only make it fast.
            self.conditions: list[Getter] = list(trace.facts.guards.values())
            trace.find_sparse_indices()
        name = getattr(function, "__name__", "the function")
        if not results:
            raise TypeError(f"{name} returns no tensor, so there is nothing to compile")

        if self._schedule:
            self._schedule.compile(name, options)
            self.source = _SEPARATOR.join(each.source for each in self._schedule.functions)
        else:
            self.source = trace.finish(results)
            self.routine = get_routine(self.source, name, self.gpu, options)
        self.guards: list[Getter] = list(trace.facts.guards.values())
        self.num_tensors = len(trace._tensors)
        self.result_types = [(result.shape, result.element) for result in results]
        self.captured = trace.captured
        self._operands = trace.operands
        self._graphs = trace.graphs

    def prepare(self, leaves: Leaves) -> tuple[Callee, list[Any]]:
        """Returns what to call, and its operands, of which the tensors come first."""
        operands = [get(leaves) for get in self._operands]
        if not self._graphs:
            return self.routine, operands
        # The ends of their edges are the static arguments, which come last.
        graphs = [get(leaves) for get in self._graphs]
        statics = range(len(operands), len(operands) + 2 * len(graphs))
        return bind_callee(self.routine, statics, graphs, self.framework, self.gpu), operands

    def emit(self, stage: str) -> str:
        functions: Any = self._schedule.functions if self._schedule else [self]
        return _SEPARATOR.join(each.routine.parse().emit(stage) for each in functions)

    def explain(self, leaves: Leaves) -> str:
        if self._schedule:
            return self._schedule.explain(leaves)
        operands = [get(leaves) for get in self._operands]
        ends = [np.broadcast_to(0, get(leaves).num_edges) for get in self._graphs for _ in range(2)]
        return self.routine.explain([*operands, *ends])

    def run(self, leaves: Leaves) -> Any:
        if self._schedule:
            return self.assemble(self._schedule.run(leaves), leaves)
        callee, operands = self.prepare(leaves)
        return self.assemble(self.framework.apply(callee, operands, self.gpu), leaves)

    def assemble(self, results: Sequence[Any], leaves: Leaves) -> Any:
        """Returns what the function does, given the results of its program."""
        if type(self._returned) is _Result:
            return results[0]

        def fill(value: Any) -> Any:
            if isinstance(value, _Result):
                return results[value.position]
            return value.get(leaves) if isinstance(value, Number) else value

        return rebuild(self._returned, fill)
