"""A part of the deferred program as one compiled function."""

from __future__ import annotations

import functools
import operator
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from edgewise._accelerate.indices import Index
from edgewise._accelerate.nodes import Node, Operation
from edgewise._accelerate.operations import move_axis
from edgewise._accelerate.storages import set_private
from edgewise._aten import table
from edgewise._aten.layouts import ROWS, Layout, evaluate
from edgewise._edges import bind_callee
from edgewise._elements import get_element
from edgewise._frameworks.torch import TORCH
from edgewise._places import HOST
from edgewise._ranks.halo import Arrival, apply_early
from edgewise._routine import Options, get_routine
from edgewise._tracing import shapes
from edgewise._tracing.numbers import Leaves, Number, fix
from edgewise._tracing.tensor import Traced
from edgewise._tracing.trace import Trace, active

# The location of every op, and the function's name in a profile.
NAME = "accelerate"
_MAX_VARIANTS = 16


class _Tensor(NamedTuple):
    """A tensor argument. Its rows are passed in front, and the `spread` axes with extent 1."""

    layout: Layout
    spread: tuple[int, ...]
    # The position of its number of rows, if it has rows.
    rows: int | None
    is_arriving: bool


class _Index(NamedTuple):
    element: str


class _Step(NamedTuple):
    operation: Operation
    # Positions in the listing.
    inputs: tuple[int, ...]


def add_argument(
    trace: Trace,
    position: int,
    layout: Layout,
    rows: Number | None = None,
    is_arriving: bool = False,
) -> Any:
    """Adds the leaf at `position`, which has the rows of `layout` in front."""
    shape = trace.facts.leaves[position].shape
    gpu = HOST if layout.device.type == "cpu" else layout.device.index
    value = trace.add_tensor(operator.itemgetter(position), shape, get_element(layout.dtype), gpu)
    if is_arriving:
        trace.arriving.append(value)
    if layout.axis is None and value.ndim:
        fix(value.shape[0])
    elif rows is not None:
        # Sweeps merge only if the compiler sees that their extents are the same.
        value = shapes.view(value, [rows, *value.shape[1:]])
    return move_axis(value, 0, layout.axis) if layout.axis else value


class _Variant:
    def __init__(
        self, entries: Sequence[Any], outputs: Sequence[tuple[int, int]], leaves: Leaves, gpu: int
    ) -> None:
        trace = Trace(list(leaves), TORCH, gpu, Traced, NAME)
        with active.enter(trace):
            values: dict[int, Any] = {}
            for at, entry in enumerate(entries):
                values[at] = self._lower(trace, at, entry, values)
            results = [
                move_axis(values[at], axis, 0) if axis else values[at] for at, axis in outputs
            ]
            trace.find_sparse_indices()
        self.routine = get_routine(trace.finish(results), NAME, gpu, Options())
        self.guards = list(trace.facts.guards.values())
        self.operands, self.indices = trace.operands, trace.graphs

    @staticmethod
    def _lower(trace: Trace, at: int, entry: Any, values: dict[int, Any]) -> Any:
        get = operator.itemgetter(at)
        if type(entry) is _Step:
            inputs = [values.get(each) for each in entry.inputs]
            return entry.operation.lower(inputs)
        if type(entry) is _Index:
            count = Number(trace.facts, f"count{at}", lambda leaves: get(leaves).size, True)
            return trace.add_indices(get, ["index"], count, entry.element)[0]
        if entry is float:
            return Number(trace.facts, f"number{at}", get)
        if entry is int:
            return trace.add_count(f"rows{at}", get)
        value = add_argument(trace, at, entry.layout, values.get(entry.rows), entry.is_arriving)
        pairs = zip(entry.layout.shape, value.shape, strict=True)
        return table.expand(value, [own if size is ROWS else size for size, own in pairs])


@functools.lru_cache(maxsize=1024)
def _get_variants(key: Hashable) -> list[_Variant]:
    return []


class Region:
    """Lists pending nodes, and all that they read, in an order in which they can run."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        # What selects compiled code: a _Step, a _Tensor, an _Index, or the type of a number.
        self._entries: list[Any] = []
        # What stands at each position in this call.
        self._sources: list[Any] = []
        self._positions: dict[Hashable, int] = {}
        # By the identity of the tensors that they fill.
        self._arrivals: dict[int, Arrival] = {}
        for node in nodes:
            step = _Step(node.operation, tuple(map(self._add_input, node.inputs)))
            self._positions[node] = self._add(step, None)
        device = nodes[-1].layout.device
        self._gpu = HOST if device.type == "cpu" else device.index

    def _add(self, entry: Any, source: Any) -> int:
        self._entries.append(entry)
        self._sources.append(source)
        return len(self._entries) - 1

    def _add_input(self, source: Any) -> int:
        if type(source) is float:
            return self._add(float, source)
        # Equal numbers of rows are one argument, so that the compiler sees that they are equal.
        is_stored = type(source) is Node and source.value is not None
        key = (id(source.value), source.layout) if is_stored else source
        if key not in self._positions:
            self._positions[key] = self._add(
                self._describe(source), source.read_early() if is_stored else source
            )
            if is_stored and source.arrival is not None:
                self._arrivals[id(source.value)] = source.arrival
        return self._positions[key]

    def _describe(self, source: Node | Index | int) -> Any:
        if not isinstance(source, Node):
            return _Index(source.element) if isinstance(source, Index) else int
        rows = None if source.layout.axis is None else self._add_input(source.rows)
        return _Tensor(source.layout, _find_spread(source), rows, source.arrival is not None)

    def _select(self, outputs: Sequence[Node]) -> tuple[_Variant, Leaves]:
        leaves = [
            _arrange(source, entry) if type(entry) is _Tensor else source
            for entry, source in zip(self._entries, self._sources, strict=True)
        ]
        results = tuple((self._positions[node], node.layout.axis or 0) for node in outputs)
        variants = _get_variants((tuple(self._entries), results, self._gpu))
        for variant in variants:
            if all(guard(leaves) for guard in variant.guards):
                return variant, leaves
        variant = _Variant(self._entries, results, leaves, self._gpu)
        variants[:] = [variant, *variants][:_MAX_VARIANTS]
        return variant, leaves

    def run(self, outputs: Sequence[Node]) -> list[Tensor]:
        """Autocast must be off, as each recipe has its casts."""
        variant, leaves = self._select(outputs)
        operands = [get(leaves) for get in variant.operands]
        indices = [get(leaves) for get in variant.indices]
        # Autograd keeps the callee, so that must not refer to the region, which has the results.
        callee: Any = variant.routine
        if indices:
            statics = range(len(operands), len(operands) + len(indices))
            callee = bind_callee(callee, statics, indices, TORCH, self._gpu)
        found = [self._arrivals.get(id(each)) for each in operands] if self._arrivals else []
        arrivals = {at: arrival for at, arrival in enumerate(found) if arrival}
        results = apply_early(TORCH, callee, operands, self._gpu, arrivals)
        for result in results:
            set_private(result.untyped_storage(), True)
        return list(map(_restore, results, outputs))

    def has_lost_a_rank(self) -> bool:
        return any(arrival.world.has_failed() for arrival in self._arrivals.values())

    def count_kernels(self, outputs: Sequence[Node]) -> int:
        variant, leaves = self._select(outputs)
        indices = [get(leaves).tensor for get in variant.indices]
        return variant.routine.count_kernels([*(get(leaves) for get in variant.operands), *indices])

    def replay(self, outputs: Sequence[Node]) -> list[Tensor]:
        """Runs the nodes in PyTorch, and frees each result after its last use."""
        for arrival in self._arrivals.values():
            arrival.complete()
        values = self._sources.copy()
        steps = [(at, entry) for at, entry in enumerate(self._entries) if type(entry) is _Step]
        last_uses = {each: at for at, step in steps for each in step.inputs}
        kept = [self._positions[node] for node in outputs]
        for at, step in steps:
            values[at] = step.operation.replay([values[each] for each in step.inputs])
            for each in step.inputs:
                if last_uses[each] == at and each not in kept:
                    values[each] = None
        return [values[at] for at in kept]


def _find_spread(node: Node) -> tuple[int, ...]:
    tensor = node.read_early()
    if tensor.requires_grad or 0 not in tensor.stride():
        return ()
    strides = enumerate(tensor.stride())
    return tuple(at for at, stride in strides if not stride and at != node.layout.axis)


def _arrange(tensor: Tensor, entry: _Tensor) -> Tensor:
    for axis in entry.spread:
        tensor = tensor.narrow(axis, 0, 1)
    return tensor.movedim(entry.layout.axis, 0) if entry.layout.axis else tensor


def _restore(result: Tensor, node: Node) -> Tensor:
    """Gives a result the axes and strides that it would have had in PyTorch."""
    layout = node.layout
    if not layout.axis and layout.strides is None:
        return result
    result = result.movedim(0, layout.axis or 0)
    if layout.strides is None:
        return result.clone(memory_format=torch.contiguous_format)
    strides = evaluate(layout.strides, node.rows)
    return result.new_empty_strided(result.shape, strides).copy_(result)
