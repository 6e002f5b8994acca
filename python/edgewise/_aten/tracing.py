"""PyTorch's functions inside `@ew.jit`."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from edgewise._aten.calls import Call, Recipes
from edgewise._aten.layouts import Layout, Size, get_layout
from edgewise._aten.table import UnsupportedError
from edgewise._checks import MissingOpError
from edgewise._elements import DTYPE_NAMES
from edgewise._functions import dropout
from edgewise._places import HOST
from edgewise._tracing.arguments import flatten, rebuild
from edgewise._tracing.numbers import Number, fix, peek, settle, unify
from edgewise._tracing.tensor import get_advice
from edgewise._tracing.trace import Value, check_tensor, get_trace

# Stands for the dynamic number of rows. No literal of the user's is taken for that.
_ROWS = (1 << 61) + 1
# These join or look up the rows of several tensors, which need not be fixed for that.
_ROW_OPS = frozenset(["cat", "index_select", "index_add", "embedding"])

_recipes = Recipes()


def _get_device() -> torch.device:
    gpu = get_trace().gpu
    return torch.device("cpu") if gpu == HOST else torch.device("cuda", gpu)


def _find_call(function: Any, arguments: Any, is_rows: Callable[[Number], bool]) -> Call:
    device = _get_device()

    def replace(value: Any) -> Any:
        if not (isinstance(value, Number) and type(value.value) is int):
            return value
        return _ROWS if value.counts_rows and is_rows(value) else peek(value)

    def describe(value: Any, read_size: Callable[[int], Size]) -> Layout | None:
        if not isinstance(value, Value):
            return None
        shape = tuple(read_size(replace(extent)) for extent in value.shape)
        return get_layout(shape, getattr(torch, DTYPE_NAMES[value.element]), device)

    args, kwargs = rebuild(arguments, replace)
    return _recipes.find(function, args, kwargs, _ROWS, describe)


def _lower(function: Any, arguments: Any) -> Any:
    """Takes the dynamic extent of the operand with most axes for the rows, and fixes the others."""
    values = flatten(arguments)
    values.sort(key=lambda value: -value.ndim if isinstance(value, Value) else 0)
    extents = [
        each for value in values for each in (value.shape if isinstance(value, Value) else [value])
    ]
    numbers = [each for each in extents if isinstance(each, Number) and type(each.value) is int]
    rows = next((each for each in numbers if each.counts_rows), None)
    # A weight's first extent is dynamic too, and may happen to equal the rows, or be the first.
    readings: list[Callable[[Number], bool]] = [
        lambda own: own.value == peek(rows),
        lambda own: rows is not None and own.text == rows.text,
        lambda own: False,
    ]
    for is_rows in readings:
        try:
            recipe, operands, floats = _find_call(function, arguments, is_rows)
            for number in numbers:
                if number.counts_rows and is_rows(number):
                    unify(number, rows)
                elif not (number.counts_rows and _ROW_OPS.issuperset(recipe.names)):
                    fix(number)
            results = recipe.lower(operands, floats, settle(rows))
            break
        except UnsupportedError:
            if is_rows is readings[-1]:
                raise
    if recipe.writes:
        operands[0].overwritten_by = function.__name__
    return recipe.container(results) if recipe.container else results[0]


def _enter(value: Any) -> Any:
    if not isinstance(value, (Value, torch.Tensor)):
        return settle(value)
    traced = check_tensor("an operand", value)
    if isinstance(value, torch.nn.Parameter) and traced.ndim:
        fix(traced.shape[0])
    return traced


def trace_call(function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    name = function.__name__
    if not any(isinstance(value, (Value, torch.Tensor)) for value in flatten((args, kwargs))):
        args, kwargs = rebuild(
            (args, kwargs), lambda own: own.read() if isinstance(own, Number) else own
        )
        return function(*args, **kwargs)
    if function is functional.dropout:
        return dropout(args[0], kwargs["p"], kwargs["training"])
    if name.endswith("_") and not name.endswith("__") and not isinstance(args[0], Value):
        raise MissingOpError(
            f"inside @ew.jit nothing is written in place, as {name} would; {get_advice(name)}"
        )
    # The recipe will have autocast's conversions, so the trace must depend on its state.
    get_trace().get_autocast()
    try:
        return _lower(function, rebuild((args, kwargs), _enter))
    except UnsupportedError as error:
        raise MissingOpError(
            f"inside @ew.jit, PyTorch's {name} does not compile: {error}; {get_advice(name)}"
        ) from None


def find_attribute(tensor: Value, name: str) -> Any:
    """Returns None for what a traced tensor cannot have."""
    if name == "device":
        return _get_device()
    method = getattr(torch.Tensor, name, None)
    if not callable(method):
        return None
    return lambda *args, **kwargs: trace_call(method, (tensor, *args), kwargs)
