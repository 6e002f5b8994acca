"""One trace of a function, and the calls that it holds for."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgewise import _native
from edgewise._edges import HasEdges, bind
from edgewise._frameworks import Framework, choose_framework, find_framework, load_framework
from edgewise._frameworks.base import Resolver
from edgewise._places import HOST, name_place
from edgewise._routine import Routine, Wanted
from edgewise._tracing.arguments import is_leaf, rebuild
from edgewise._tracing.graph import TracedGraph
from edgewise._tracing.numbers import Getter, Leaves, Number
from edgewise._tracing.tensor import Traced
from edgewise._tracing.trace import Trace, Value, active, check_tensor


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


def _enter(trace: Trace, position: int, leaf: Any) -> Any:
    """Returns what stands for a leaf while the function is traced."""
    get = operator.itemgetter(position)
    if framework := find_framework(type(leaf)):
        return trace.add_tensor(
            get, leaf.shape, framework.get_element(leaf), framework.get_gpu(leaf)
        )
    if isinstance(leaf, HasEdges):
        return TracedGraph(trace, f"graph{position}", lambda leaves: leaves[position]._edges)
    return Number(trace.facts, f"number{position}", get)


class Variant:
    def __init__(
        self,
        function: Callable[..., Any],
        args: Any,
        kwargs: Any,
        leaves: Leaves,
        location: str | None,
    ) -> None:
        self.framework, self.gpu = _choose_home(leaves)
        trace = Trace(list(leaves), self.framework, self.gpu, Traced, location)
        stand_ins = iter([_enter(trace, *each) for each in enumerate(leaves)])

        def replace(value: Any) -> Any:
            if is_leaf(value):
                return next(stand_ins)
            return value.item() if isinstance(value, np.generic) else value

        results: list[Value] = []

        def record(value: Any) -> Any:
            if value is None or isinstance(value, (int, float, str, Number)):
                return value
            results.append(check_tensor("a result", value))
            return _Result(len(results) - 1)

        active.trace = trace
        try:
            self._returned = rebuild(
                function(*rebuild(args, replace), **rebuild(kwargs, replace)), record
            )
        finally:
            active.trace = None
            # The trace lives on in guards, and must not keep the first call's tensors.
            trace.facts.leaves.clear()
        name = getattr(function, "__name__", "the function")
        if not results:
            raise TypeError(f"{name} returns no tensor, so there is nothing to compile")

        self.source = trace.finish(results)
        self.routine = Routine(self.source.encode(), name, "main", name_place(self.gpu))
        self.guards: list[Getter] = list(trace.facts.guards.values())
        self._operands = trace.operands
        self._graphs = trace.graphs

    def prepare(self, leaves: Leaves) -> tuple[Resolver, list[Any]]:
        """Returns the functions of a call, and its operands, of which the tensors come first."""
        operands = [get(leaves) for get in self._operands]
        if not self._graphs:
            return self.routine.get, operands
        graphs = [get(leaves) for get in self._graphs]

        def resolve(wanted: Wanted) -> _native.Function:
            return bind(self.routine.get(wanted), graphs, self.gpu)

        return resolve, operands

    def run(self, leaves: Leaves) -> Any:
        resolve, operands = self.prepare(leaves)
        results = self.framework.apply(resolve, operands, self.gpu)
        if type(self._returned) is _Result:
            return results[0]

        def fill(value: Any) -> Any:
            if isinstance(value, _Result):
                return results[value.position]
            return value.get(leaves) if isinstance(value, Number) else value

        return rebuild(self._returned, fill)
