"""The three kinds of deferred operation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from edgewise._aten.recipes import Recipe
from edgewise._aten.table import spread_nan
from edgewise._functions import maximum, minimum, where
from edgewise._tracing import messages, shapes
from edgewise._tracing.trace import Value


def move_axis(x: Value, source: int, destination: int) -> Value:
    order = [axis for axis in range(x.ndim) if axis != source]
    order.insert(destination, source)
    return shapes.transpose(x, order)


@dataclass(frozen=True, slots=True)
class Gather:
    """Takes a tensor and an index."""

    axis: int
    name = "gather"

    def lower(self, inputs: Sequence[Any]) -> Value:
        source, index = inputs
        return move_axis(messages.gather(move_axis(source, self.axis, 0), index), 0, self.axis)

    def replay(self, inputs: Sequence[Any]) -> Tensor:
        source, index = inputs
        return source.index_select(self.axis, index.tensor)


@dataclass(frozen=True, slots=True)
class Scatter:
    """`scatter_reduce` into a constant tensor. Takes a tensor, an index and a number of rows."""

    axis: int
    # One of "sum", "mean", "amax" and "amin".
    name: str
    # This is 0, or the identity of an extremum.
    initial: float = 0.0
    include_self: bool = False

    def lower(self, inputs: Sequence[Any]) -> Value:
        data, index, rows = inputs
        data = move_axis(data, self.axis, 0)
        kind, ties = self.name.removeprefix("a"), "split" if self.initial else "split_with_zero"
        result: Any = messages.segment_reduce(data, index, kind, rows, ties)
        if self.initial:
            ones = data.trace.emit_filled(1, [*index.shape, *[1] * (data.ndim - 1)], "i32")
            degree: Any = messages.segment_reduce(ones, index, "sum", rows, "all")
            result = where(degree == 0, self.initial, result)
            result = spread_nan(result, messages.segment_reduce(data, index, "sum", rows, "all"))
        elif self.include_self and kind != "sum":
            # At 0, the reduction has already given the initial value its share of the gradient.
            result = where(result == 0, result, (maximum if kind == "max" else minimum)(result, 0))
        return move_axis(result, 0, self.axis)

    def replay(self, inputs: Sequence[Any]) -> Tensor:
        data, index, rows = inputs
        shape = [rows if axis == self.axis else extent for axis, extent in enumerate(data.shape)]
        result = data.new_full(shape, self.initial)
        if self.name == "sum":
            return result.index_add_(self.axis, index.tensor, data)
        spread = index.tensor.long().view(-1, *[1] * (data.ndim - self.axis - 1)).expand_as(data)
        return result.scatter_reduce_(
            self.axis, spread, data, self.name, include_self=self.include_self
        )


@dataclass(frozen=True, slots=True)
class Function:
    """One result of a PyTorch function. Takes its tensors, its floats and its number of rows."""

    recipe: Recipe
    result: int

    @property
    def name(self) -> str:
        return get_name(self.recipe.template.function)

    def _split(self, inputs: Sequence[Any]) -> tuple[list[Any], Sequence[Any], Any]:
        count = len(self.recipe.template.layouts)
        return list(inputs[:count]), inputs[count:-1], inputs[-1]

    def lower(self, inputs: Sequence[Any]) -> Value:
        operands, floats, _ = self._split(inputs)
        return self.recipe.lower(operands, floats, find_rows(self.recipe, operands))[self.result]

    def replay(self, inputs: Sequence[Any]) -> Tensor:
        operands, floats, rows = self._split(inputs)
        template = self.recipe.template
        if self.recipe.writes:
            operands[0] = operands[0].clone()
        args, kwargs = template.fill(operands, floats, rows)
        device = template.layouts[0].device.type
        with torch.autocast(device, template.autocast, enabled=template.autocast is not None):
            results = template.function(*args, **kwargs)
        return results[self.result] if self.recipe.container else results


def find_rows(recipe: Recipe, operands: Sequence[Value]) -> Any:
    pairs = zip(operands, recipe.template.layouts, strict=True)
    return next(value.shape[layout.axis] for value, layout in pairs if layout.axis is not None)


def get_name(function: Any) -> str:
    name = getattr(function, "__name__", type(function).__name__)
    if name in ("__get__", "__set__"):
        return str(getattr(function.__self__, "__name__", name))
    return name.strip("_") if name.startswith("__") else name
