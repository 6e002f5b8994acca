"""Reductions along axes, and matrix products."""

import math
from typing import Any

import numpy as np

from edgewise._elements import DTYPE_NAMES, FLOATS, promote, widen
from edgewise._tracing import elementwise, shapes
from edgewise._tracing.elementwise import cast, format_map, list_operands
from edgewise._tracing.numbers import fix, unify
from edgewise._tracing.trace import Value, check_tensor

_COMBINERS = {"sum": ("addf", "addi"), "max": ("maximumf", "maxsi"), "min": ("minimumf", "minsi")}


def _get_identity(kind: str, element: str) -> float:
    if kind == "sum":
        return 0
    if element in FLOATS:
        return -math.inf if kind == "max" else math.inf
    limits = np.iinfo(DTYPE_NAMES[element])
    return limits.min if kind == "max" else limits.max


def reduce(kind: str, x: Value, axis: Any, keep: bool) -> Value:
    listed = range(x.ndim) if axis is None else axis if isinstance(axis, (list, tuple)) else [axis]
    axes = sorted({shapes.check_axis(each, x.ndim) for each in listed})
    count = math.prod(x.shape[each] for each in axes)
    element = x.element
    if kind == "mean":
        element = elementwise.as_float(element)
        total = reduce("sum", cast(x, widen(element)), axes, keep)
        return cast(elementwise.apply_float("arith.divf", total, count), element)
    if kind == "sum" and element not in FLOATS:
        element = "i64"
    if kind != "sum" and count == 0:
        raise ValueError(f"there is no {kind} along an empty axis of the shape {x.shape}")
    if not axes:
        return cast(x, element)

    wide = widen(element)
    shape = [extent for each, extent in enumerate(x.shape) if each not in axes]
    start = x.trace.emit_filled(_get_identity(kind, wide), shape, wide)
    result = x.trace.emit_tensor(
        f"linalg.reduce {{ arith.{_COMBINERS[kind][wide not in FLOATS]} }} "
        f"ins({list_operands([cast(x, wide)])}) outs({list_operands([start])}) dimensions = {axes}",
        shape,
        wide,
    )
    if keep:
        result = shapes.view(result, [1 if at in axes else own for at, own in enumerate(x.shape)])
    return cast(result, element)


def matmul(first: Any, second: Any) -> Value:
    """`second` is a vector, a matrix, or a stack of matrices like `first`."""
    left, right = check_tensor("an operand of @", first), check_tensor("an operand of @", second)
    trace = left.trace
    batch = max(right.ndim - 2, 0)
    shared = [*zip(left.shape[:batch], right.shape, strict=False)]
    if (
        0 in (left.ndim, right.ndim)
        or (batch and left.ndim != right.ndim)
        or any(unify(*pair) is None for pair in [*shared, (left.shape[-1], right.shape[batch])])
    ):
        raise ValueError(f"cannot multiply matrices of the shapes {left.shape} and {right.shape}")

    element = promote([left.element, right.element])
    if element in ("f16", "bf16", "f32"):
        element = trace.get_autocast() or element
    wide = element if element in FLOATS else widen(element)
    # The columns become features, even if they were the rows of a transposed weight.
    shape = [*left.shape[:-1], *map(fix, right.shape[batch + 1 :])]
    rank = len(shape)
    axes = (
        [*range(left.ndim - 1), rank],
        [*range(batch), rank, *range(left.ndim - 1, rank)],
        [*range(rank)],
    )
    maps = ", ".join(format_map(rank + 1, each) for each in axes)
    inputs = list_operands([cast(left, wide), cast(right, wide)])
    start = list_operands([trace.emit_filled(0, shape, wide)])
    op = f"linalg.contract indexing_maps = [{maps}] ins({inputs}) outs({start}) -> $type"
    return cast(trace.emit_tensor(op, shape, wide), element)
