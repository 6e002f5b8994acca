"""Which recipes can be deferred. That must be known at the call, before anything is compiled."""

import operator
from typing import NamedTuple

import torch

from edgewise._accelerate.operations import find_rows
from edgewise._accelerate.regions import NAME, add_argument
from edgewise._aten.layouts import ROWS, Layout, Size, evaluate
from edgewise._aten.recipes import Recipe
from edgewise._aten.table import INDEXED, UnsupportedError
from edgewise._frameworks.torch import TORCH
from edgewise._places import HOST
from edgewise._tracing.numbers import Extent, Number
from edgewise._tracing.tensor import Traced
from edgewise._tracing.trace import Trace, Value, active

# So many that no slice takes them all.
_MANY_ROWS = 1 << 40


class _Example(NamedTuple):
    shape: list[int]


def _make_example(layout: Layout) -> _Example:
    return _Example(evaluate(sorted(layout.shape, key=lambda size: size is not ROWS), _MANY_ROWS))


def _agrees(extent: Extent, size: Size, operands: list[Value]) -> bool:
    if size is not ROWS:
        return type(extent) is int and extent == size
    return type(extent) is Number and any(extent is own for each in operands for own in each.shape)


def vet(recipe: Recipe, floats: list[float]) -> None:
    """Raises an error unless a recipe can be traced, and keeps its rows or reduces them all."""
    layouts = recipe.template.layouts
    if not all(layout.has_plain_rows for layout in [*layouts, *recipe.results]):
        raise UnsupportedError("it changes the number of rows")
    if recipe.base is not None and any(layout.axis is None for layout in recipe.results):
        raise UnsupportedError("it takes a part of the rows")
    if len(layouts) > 1 and not INDEXED.isdisjoint(recipe.names):
        raise UnsupportedError("its index is no vector of rows")
    if recipe.container and (len(layouts) > 1 or not recipe.names):
        raise UnsupportedError("its results are its operands, or views of several")

    trace = Trace([*map(_make_example, layouts), *floats], TORCH, HOST, Traced, NAME)
    with active.enter(trace), torch._C._DisableAutocast():
        operands = [add_argument(trace, at, layout) for at, layout in enumerate(layouts)]
        positions = range(len(layouts), len(layouts) + len(floats))
        numbers = [Number(trace.facts, f"number{at}", operator.itemgetter(at)) for at in positions]
        results = recipe.lower(operands, numbers, find_rows(recipe, operands))
        for result, layout in zip(results, recipe.results, strict=True):
            pairs = zip(result.shape, layout.shape, strict=True)
            if not all(_agrees(extent, size, operands) for extent, size in pairs):
                raise UnsupportedError("it changes the number of rows")
