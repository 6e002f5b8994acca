"""Functions that take tensors apart along an axis, join them, or multiply them along axes."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

from edgewise._frameworks import Tensor
from edgewise._jit import builtin, method
from edgewise._tracing import contractions, shapes
from edgewise._tracing.numbers import fix
from edgewise._tracing.trace import check_tensor


@builtin
def concat(tensors: Sequence[Tensor], axis: int = 0, *, dim: int | None = None) -> Tensor:
    return shapes.concat(tensors, axis if dim is None else dim)


@builtin
def stack(tensors: Sequence[Tensor], axis: int = 0, *, dim: int | None = None) -> Tensor:
    if not isinstance(tensors, (list, tuple)) or not tensors:
        raise TypeError("stack takes a list of one or more tensors")
    axis = axis if dim is None else dim
    parts: list[Tensor] = [check_tensor("each part", tensor) for tensor in tensors]
    return shapes.concat([part.unsqueeze(axis) for part in parts], axis)


def _measure(x: Tensor, axis: Any, dim: Any) -> tuple[int, int]:
    """Returns the axis and its extent. The number of parts depends on that, so it is fixed."""
    position = shapes.check_axis(axis if dim is None else dim, check_tensor("x", x).ndim)
    return position, fix(x.shape[position])


def _cut(x: Tensor, axis: int, bounds: Sequence[int]) -> tuple[Tensor, ...]:
    return tuple(x[(*[slice(None)] * axis, slice(*pair))] for pair in itertools.pairwise(bounds))


def _find_bounds(sections: Any, extent: int, framework: str) -> list[int]:
    if not isinstance(sections, (list, tuple)):
        number = operator.index(sections)
        if number <= 0:
            raise ValueError(f"split is given {number}, but needs a positive number")
        if framework == "torch":
            return [*range(0, max(extent, 1), number), extent]
        if extent % number:
            raise ValueError(f"cannot split an extent of {extent} into {number} equal parts")
        return [extent // number * part for part in range(number + 1)]

    numbers = list(map(operator.index, sections))
    if framework == "numpy":
        return [0, *numbers, extent]
    if framework == "paddle" and numbers.count(-1) == 1:
        numbers[numbers.index(-1)] = extent - sum(numbers) - 1
    if sum(numbers) != extent or min(numbers, default=-1) < 0:
        raise ValueError(f"cannot split an extent of {extent} into the sizes {numbers}")
    return [0, *itertools.accumulate(numbers)]


@method
def split(x: Tensor, sections: Any, axis: int = 0, *, dim: int | None = None) -> Any:
    """`sections` means what it does in the framework of the arguments.

    A number is each part's size in PyTorch, and the number of parts in NumPy and Paddle. A list
    has the sizes in PyTorch and Paddle, and the positions of the cuts in NumPy.
    """
    position, extent = _measure(x, axis, dim)
    return _cut(x, position, _find_bounds(sections, extent, x.trace.framework.name))


@method
def chunk(x: Tensor, chunks: int, axis: int = 0, *, dim: int | None = None) -> Any:
    """As in PyTorch, the last part may be smaller, and there may be fewer than `chunks`."""
    position, extent = _measure(x, axis, dim)
    if operator.index(chunks) <= 0:
        raise ValueError(f"chunks is {chunks}, but must be positive")
    size = max(-(-extent // operator.index(chunks)), 1)
    return _cut(x, position, _find_bounds(size, extent, "torch"))


@method
def unbind(x: Tensor, axis: int = 0, *, dim: int | None = None) -> Any:
    position, extent = _measure(x, axis, dim)
    return tuple(x[(*[slice(None)] * position, at)] for at in range(extent))


@method
def cross(x: Tensor, y: Tensor, axis: int | None = None, *, dim: int | None = None) -> Tensor:
    """By default along the last axis, if no other feature axis has 3 elements too."""
    axis = axis if dim is None else dim
    if axis is None:
        if 3 in check_tensor("x", x).shape[1:-1]:
            raise ValueError(f"x has the shape {x.shape}, so cross needs to be given its axis")
        axis = -1
    for name, tensor in (("x", x), ("y", y)):
        if _measure(check_tensor(name, tensor), axis, None)[1] != 3:
            raise ValueError(f"{name} has the shape {tensor.shape}, but needs 3 on axis {axis}")
    a, b = unbind(x, axis), unbind(y, axis)
    return stack([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)], axis)


@builtin
def einsum(equation: str, *operands: Tensor) -> Tensor:
    """Multiplies the operands from the first to the last, and follows autocast as `@` does."""
    is_listed = len(operands) == 1 and isinstance(operands[0], (list, tuple))
    return contractions.einsum(equation, operands[0] if is_listed else operands)
