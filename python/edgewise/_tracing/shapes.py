"""Reshapes, transposes, slices and concatenation."""

import math
import operator
from collections.abc import Sequence
from typing import Any

from edgewise._elements import DTYPE_NAMES, FLOATS, promote, widen
from edgewise._frameworks import find_framework, is_foreign
from edgewise._tracing import messages
from edgewise._tracing.elementwise import cast, list_operands
from edgewise._tracing.numbers import Extent, Number, fix, peek, settle, unify
from edgewise._tracing.trace import Value, check_tensor


def check_axis(axis: Any, rank: int) -> int:
    if isinstance(axis, bool):
        raise TypeError(f"the axis is {axis}, but must be an integer; name what else is meant")
    position = operator.index(axis)
    if not -rank <= position < rank:
        raise IndexError(f"the axis is {position}, but must be from {-rank} to {rank - 1}")
    return position % rank


def view(x: Value, shape: Sequence[Extent]) -> Value:
    """Reshapes `x` to a shape that is known to fit."""
    trace = x.trace
    shape_type = f"tensor<{len(shape)}xindex>"
    extents = trace.emit(
        f"tensor.from_elements {', '.join(map(trace.emit_scalar, shape))} : {shape_type}"
    )
    op = f"tensor.reshape {x.name}({extents}) : ({x.type}, {shape_type}) -> $type"
    keeps_rows = bool(shape and x.ndim) and _is_same(shape[0], x.shape[0])
    return trace.emit_tensor(op, shape, x.element).made_by(
        lambda own: view(own, [own.shape[0], *shape[1:]]), [x] * keeps_rows
    )


def _split(shape: Sequence[Extent]) -> tuple[list[Number], int]:
    """Returns the dynamic extents, and the product of the others."""
    dynamic = [extent for extent in shape if isinstance(extent, Number)]
    return dynamic, math.prod(extent for extent in shape if type(extent) is int)


def reshape(x: Value, extents: Sequence[Any]) -> Value:
    shape = [
        settle(each) if isinstance(each, Number) and each.counts_rows else operator.index(each)
        for each in extents
    ]
    unknown = [axis for axis, extent in enumerate(shape) if peek(extent) < 0]
    known = [extent for extent in shape if peek(extent) >= 0]
    problem = ValueError(
        f"cannot reshape {tuple(map(peek, x.shape))} into {tuple(map(peek, shape))}"
    )
    if len(unknown) > 1 or any(peek(shape[axis]) != -1 for axis in unknown):
        raise problem

    # Row counts that stand on both sides cancel, so that features stay static.
    (have, have_static), (want, want_static) = _split(x.shape), _split(known)
    for rows in list(want):
        match = next((at for at, own in enumerate(have) if unify(own, rows) is not None), None)
        if match is not None:
            del have[match]
            want = [each for each in want if each is not rows]
    if not unknown and not want:
        have_static *= math.prod(map(fix, have))
        have = []
    rest: Extent
    if len(have) == 1 and not want and have_static == want_static != 0:
        rest = have[0]
    else:
        total, part = math.prod(have, start=have_static), math.prod(want, start=want_static)
        if (part == 0 or total % part != 0) if unknown else total != part:
            raise problem
        rest = total // part if unknown else None
    for axis in unknown:
        shape[axis] = rest
    return view(x, shape)


def transpose(x: Value, axes: Sequence[Any]) -> Value:
    order = [check_axis(axis, x.ndim) for axis in axes]
    if sorted(order) != list(range(x.ndim)):
        raise ValueError(f"the axes {tuple(axes)} are not a permutation of {x.ndim} axes")
    if order == sorted(order):
        return x
    shape = [x.shape[axis] for axis in order]
    start = x.trace.emit_filled(0, shape, x.element)
    op = f"linalg.transpose ins({list_operands([x])}) outs({list_operands([start])})"
    return x.trace.emit_tensor(f"{op} permutation = {order}", shape, x.element)


def _resolve_slice(part: slice, extent: Extent) -> tuple[Extent, Extent, int]:
    """Returns an offset, a size and a stride."""
    step = 1 if part.step is None else operator.index(part.step)
    if step <= 0:
        raise ValueError(f"a slice has the step {step}, but it must be positive")
    if type(extent) is int:
        chosen = range(extent)[part]
        return min(chosen.start, extent), len(chosen), step

    def clamp(bound: Extent, extent: Extent) -> Extent:
        return min(bound, extent) if bound >= 0 else max(bound + extent, 0)

    for bound in (part.start, part.stop):
        if bound is not None:
            operator.index(peek(bound))
    start = extent.combine(clamp, part.start, extent) if part.start is not None else 0
    stop = extent.combine(clamp, part.stop, extent) if part.stop is not None else extent
    if part.start is None and step == 1:
        return 0, stop, 1
    return start, extent.combine(max, (stop - start + step - 1) // step, 0), step


def look_up(table: Value, indices: Value) -> Value:
    """Returns `table[indices]`."""
    if indices.element == "i1" or (indices.element, table.trace.framework.name) == ("ui8", "torch"):
        raise TypeError("a mask would make the number of rows depend on the data; use ew.where")
    if indices.element in FLOATS:
        raise TypeError(f"the indices are {DTYPE_NAMES[indices.element]}, but must be integers")
    flat = cast(indices if indices.ndim == 1 else reshape(indices, [-1]), widen(indices.element))
    rows = messages.gather(messages.check_rows("the table", table), flat)
    return rows if indices.ndim == 1 else view(rows, [*indices.shape, *table.shape[1:]])


def _is_tensor(value: object) -> bool:
    return find_framework(type(value)) is not None or is_foreign(type(value))


def index(x: Value, key: Any) -> Value:
    if (op := x.pair_in_pytorch) and isinstance(key, int):
        raise TypeError(
            f"{op}(axis) gives the values alone here, and PyTorch's has indices too; "
            f"use a{op}(axis), without [0]"
        )
    parts = list(key) if isinstance(key, tuple) else [key]
    if parts and (isinstance(parts[0], Value) or _is_tensor(parts[0])):
        indices = check_tensor("an index", parts[0])
        return index(look_up(x, indices), (*[slice(None)] * indices.ndim, *parts[1:]))
    for part in parts:
        if isinstance(part, bool) or not (
            part is None or part is ... or isinstance(part, (slice, int))
        ):
            raise TypeError(
                "a traced tensor is indexed by integers, slices, None and ..., and its rows by a "
                f"tensor of integers, but not by a {type(part).__name__} there; for single "
                "features, join their slices with ew.concat"
            )
    ellipses = [position for position, part in enumerate(parts) if part is ...]
    unindexed = x.ndim - sum(part is not None and part is not ... for part in parts)
    if unindexed < 0 or len(ellipses) > 1:
        raise IndexError(f"{key} does not index a tensor of shape {x.shape}")
    position = ellipses[0] if ellipses else len(parts)
    parts[position : position + 1] = [slice(None)] * unindexed

    ranges: list[tuple[Extent, Extent, int]] = []
    shape: list[Extent] = []
    for part in parts:
        if part is None:
            shape.append(1)
            continue
        extent = x.shape[len(ranges)]
        if isinstance(part, slice):
            ranges.append(_resolve_slice(part, extent))
            shape.append(ranges[-1][1])
        elif -extent <= part < extent:
            part = x.trace.facts.lift(part) if isinstance(extent, Number) else part
            ranges.append((part + extent if part < 0 else part, 1, 1))
        else:
            raise IndexError(f"the index {part} is out of range on axis {len(ranges)} of {x.shape}")

    sizes = [size for _, size, _ in ranges]
    if not all(map(_is_same, sizes, x.shape)):
        fields = [[_format_mixed(x, each) for each in own] for own in zip(*ranges, strict=True)]
        # This shows the compiler that every row is kept.
        if isinstance(sizes[0], Number) and sizes[0] is x.shape[0]:
            fields[1][0] = x.trace.emit(f"tensor.dim {x.name}, {x.trace.emit_scalar(0)} : {x.type}")
        lists = map(", ".join, fields)
        op = f"tensor.extract_slice {x.name}[{'] ['.join(lists)}] : {x.type} to $type"
        features = tuple(slice(at, at + size * step, step) for at, size, step in ranges[1:])
        x = x.trace.emit_tensor(op, sizes, x.element).made_by(
            lambda own: index(own, (slice(None), *features)), [x] * _is_same(sizes[0], x.shape[0])
        )
    return x if len(shape) == len(sizes) and all(map(_is_same, shape, sizes)) else view(x, shape)


def _is_same(first: Extent, second: Extent) -> bool:
    return first is second or (type(first) is type(second) is int and first == second)


def _format_mixed(x: Value, number: Extent) -> str:
    number = settle(number)
    return x.trace.emit_scalar(number) if isinstance(number, Number) else str(number)


def concat(tensors: Sequence[Any], axis: Any) -> Value:
    if not isinstance(tensors, (list, tuple)) or not tensors:
        raise TypeError("concat takes a list of one or more tensors")
    values = [check_tensor("each part", tensor) for tensor in tensors]
    element = promote(value.element for value in values)
    joined = check_axis(axis, values[0].ndim)
    shape = list(values[0].shape)
    for value in values[1:]:
        pairs = enumerate(zip(shape, value.shape, strict=False))
        shape = [
            left + right if at == joined else unify(left, right) for at, (left, right) in pairs
        ]
        if value.ndim != values[0].ndim or any(extent is None for extent in shape):
            raise ValueError(f"cannot join {values[0].shape} and {value.shape} on axis {joined}")
    values = [cast(value, element) for value in values]
    names, types = list_operands(values).split(" : ")
    op = f"tensor.concat dim({joined}) {names} : ({types}) -> $type"
    return (
        values[0]
        .trace.emit_tensor(op, shape, element)
        .made_by(lambda *own: concat(own, joined), values if joined else [])
    )
