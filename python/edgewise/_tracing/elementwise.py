"""Casts, and ops that broadcast their operands by NumPy's rule."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgewise._elements import DTYPE_NAMES, FLOATS, get_category, promote, widen
from edgewise._tracing.numbers import Extent, Number, fix, peek, settle, unify
from edgewise._tracing.trace import Value, check_tensor, get_trace

# Each op for floats, and for integers.
_ARITHMETIC = {
    "add": ("addf", "addi"),
    "sub": ("subf", "subi"),
    "mul": ("mulf", "muli"),
    "maximum": ("maximumf", "maxsi"),
    "minimum": ("minimumf", "minsi"),
    "and": (None, "andi"),
    "or": (None, "ori"),
    "xor": (None, "xori"),
}
_COMPARISONS = {
    "eq": ("oeq", "eq"),
    "ne": ("une", "ne"),
    "lt": ("olt", "slt"),
    "le": ("ole", "sle"),
    "gt": ("ogt", "sgt"),
    "ge": ("oge", "sge"),
}


def cast(x: Value, element: str) -> Value:
    if x.element == element:
        return x
    result = x.trace.emit_tensor(f"ew.cast {x.name} : {x.type} to $type", x._shape, element)
    return result.made_by(lambda own: cast(own, element), [x] * (x.ndim > 0))


def format_map(rank: int, axes: Sequence[int | None]) -> str:
    """None stands for an axis that is read at 0."""
    loops = ", ".join(f"d{loop}" for loop in range(rank))
    results = ", ".join("0" if axis is None else f"d{axis}" for axis in axes)
    return f"affine_map<({loops}) -> ({results})>"


def _is_one(extent: Extent) -> bool:
    return type(extent) is int and extent == 1


def broadcast(shapes: Sequence[Sequence[Extent]]) -> list[Extent]:
    """Returns the common shape. An extent that is stretched is fixed at 1."""
    result: list[Extent] = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, extent in enumerate(shape, len(result) - len(shape)):
            first, second = settle(result[axis]), settle(extent)
            if _is_one(first) or _is_one(second):
                result[axis] = second if _is_one(first) else first
            elif (common := unify(first, second)) is not None:
                result[axis] = common
            elif 1 in (peek(first), peek(second)):
                one, result[axis] = (first, second) if peek(first) == 1 else (second, first)
                fix(one)
            else:
                listed = " and ".join(str(tuple(each)) for each in shapes)
                raise ValueError(f"the shapes {listed} do not broadcast")
    return result


def _check_operand(operand: Any) -> Any:
    if isinstance(operand, np.generic):
        operand = operand.item()
    return operand if isinstance(operand, (int, float)) else check_tensor("an operand", operand)


def get_common_element(operands: Sequence[Any]) -> str:
    """As in PyTorch, tensors of rank 0, and then numbers, count only if of a higher category."""
    tiers: list[list[str]] = [[], [], []]
    for operand in map(_check_operand, operands):
        if isinstance(operand, Value):
            tiers[operand.ndim == 0].append(operand.element)
        else:
            tiers[2].append({bool: "i1", int: "i64"}.get(type(peek(operand)), "f32"))
    return max((promote(tier) for tier in tiers if tier), key=get_category)


def as_float(element: str) -> str:
    return element if element in FLOATS else "f32"


def _map(op: str, operands: Sequence[Any], elements: Sequence[str], result: str) -> Value:
    """Applies a scalar op, a format with a field for each operand, converted to its element."""
    trace = get_trace()
    tensors: list[Value] = []
    names, checked = [], list(map(_check_operand, operands))
    for operand, element in zip(checked, elements, strict=True):
        if isinstance(operand, Value):
            names.append(f"%in{len(tensors)}")
            tensors.append(cast(operand, element))
        else:
            names.append(trace.emit_operand(operand, element))
    if not tensors:
        raise TypeError("at least one operand must be a tensor")

    shape = broadcast([tensor.shape for tensor in tensors])
    rank = len(shape)
    maps = []
    for own in [*(tensor.shape for tensor in tensors), shape]:
        axes = [
            None if _is_one(extent) and not _is_one(shape[axis]) else axis
            for axis, extent in enumerate(own, rank - len(own))
        ]
        maps.append(format_map(rank, axes))
    start = trace.emit_filled(0, shape, result)
    iterators = ", ".join(['"parallel"'] * rank)
    block = "".join(f"%in{index}: {tensor.element}, " for index, tensor in enumerate(tensors))
    mapped = trace.emit_tensor(
        f"linalg.generic {{indexing_maps = [{', '.join(maps)}], iterator_types = [{iterators}]}} "
        f"ins({list_operands(tensors)}) outs({list_operands([start])}) {{\n"
        f"  ^bb0({block}%unused: {result}):\n"
        f"    %out = {op.format(*names)} loc({trace.locate()})\n"
        f"    linalg.yield %out : {result}\n"
        "  } -> $type",
        shape,
        result,
    )
    if rank == 0 or any(isinstance(each, Number) and each.counts_rows for each in operands):
        return mapped
    given = {at: each for at, each in enumerate(checked) if isinstance(each, Value)}
    rows = {at: own for at, own in given.items() if own.ndim == rank and not _is_one(own.shape[0])}

    def build(*new: Value) -> Value:
        replaced = dict(enumerate(checked)) | dict(zip(rows, new, strict=True))
        return _map(op, list(replaced.values()), elements, result)

    return mapped.made_by(build, [*rows.values()], [given[at] for at in given if at not in rows])


def list_operands(values: Sequence[Value]) -> str:
    return f"{', '.join(each.name for each in values)} : {', '.join(each.type for each in values)}"


def arithmetic(name: str, left: Any, right: Any) -> Value:
    element = get_common_element([left, right])
    wide = widen(element)
    op = _ARITHMETIC[name][element not in FLOATS]
    if op is None:
        raise TypeError(f"'{name}' takes booleans or integers, but is given {DTYPE_NAMES[element]}")
    return cast(_map(f"arith.{op} {{}}, {{}} : {wide}", [left, right], [wide] * 2, wide), element)


def compare(name: str, left: Any, right: Any) -> Value:
    element = get_common_element([left, right])
    # A number is compared as a float of the tensor's own precision.
    wide = element if element in FLOATS else "i64"
    op = f"cmpf {_COMPARISONS[name][0]}" if element in FLOATS else f"cmpi {_COMPARISONS[name][1]}"
    return _map(f"arith.{op}, {{}}, {{}} : {wide}", [left, right], [wide] * 2, "i1")


def select(condition: Any, when_true: Any, when_false: Any) -> Value:
    if check_tensor("the condition", condition).element != "i1":
        raise TypeError(f"the condition must be bool, but is {DTYPE_NAMES[condition.element]}")
    element = get_common_element([when_true, when_false])
    wide = widen(element)
    operands = [condition, when_true, when_false]
    chosen = _map(f"arith.select {{}}, {{}}, {{}} : {wide}", operands, ["i1", wide, wide], wide)
    return cast(chosen, element)


def apply_float(op: str, *operands: Any) -> Value:
    """Applies an op such as `math.exp`. Integers become floats."""
    element = as_float(get_common_element(operands))
    wide = widen(element)
    fields = ", ".join(["{}"] * len(operands))
    return cast(_map(f"{op} {fields} : {wide}", operands, [wide] * len(operands), wide), element)


def absolute(x: Value) -> Value:
    if x.element in FLOATS:
        return apply_float("math.absf", x)
    return select(compare("lt", x, 0), arithmetic("sub", 0, x), x)


def power(base: Any, exponent: Any) -> Value:
    if isinstance(exponent, (int, float)) and not isinstance(exponent, Number):
        if exponent in (0.5, -0.5):
            return apply_float("math.sqrt" if exponent > 0 else "math.rsqrt", base)
        if exponent in (2, 3):
            element = get_common_element([base, exponent])
            base = cast(base, widen(element))
            square = arithmetic("mul", base, base)
            return cast(square if exponent == 2 else arithmetic("mul", square, base), element)
    if get_common_element([base, exponent]) not in FLOATS:
        raise TypeError("integers can only be squared or cubed; cast them to a float first")
    return apply_float("math.powf", base, exponent)
