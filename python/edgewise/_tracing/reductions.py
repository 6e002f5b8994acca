"""Reductions along axes."""

import math
from typing import Any

import numpy as np

from edgewise._elements import DTYPE_NAMES, FLOATS, widen
from edgewise._tracing import elementwise, shapes
from edgewise._tracing.elementwise import cast, list_operands
from edgewise._tracing.trace import Value

_COMBINERS = {"sum": ("addf", "addi"), "max": ("maximumf", "maxsi"), "min": ("minimumf", "minsi")}


def get_identity(kind: str, element: str) -> float:
    if kind == "sum":
        return 0
    if element in FLOATS:
        return -math.inf if kind == "max" else math.inf
    limits = np.iinfo(DTYPE_NAMES[element])
    return limits.min if kind == "max" else limits.max


def list_axes(x: Value, axis: Any) -> list[int]:
    """Takes one axis, several, or None for all."""
    listed = range(x.ndim) if axis is None else axis if isinstance(axis, (list, tuple)) else [axis]
    return sorted({shapes.check_axis(each, x.ndim) for each in listed})


def reduce(kind: str, x: Value, axis: Any, keep: bool) -> Value:
    axes = list_axes(x, axis)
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
    start = x.trace.emit_filled(get_identity(kind, wide), shape, wide)
    result = x.trace.emit_tensor(
        f"linalg.reduce {{ arith.{_COMBINERS[kind][wide not in FLOATS]} }} "
        f"ins({list_operands([cast(x, wide)])}) outs({list_operands([start])}) dimensions = {axes}",
        shape,
        wide,
    )
    result.made_by(lambda own: reduce(kind, cast(own, wide), axes, False), [x] * (0 not in axes))
    if keep:
        result = shapes.view(result, [1 if at in axes else own for at, own in enumerate(x.shape)])
    return cast(result, element)
