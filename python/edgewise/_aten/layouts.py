"""What a tensor is like, apart from its number of rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

# A function is tried with each of these numbers of rows. What differs depends on the rows.
PROBE_ROWS = (5, 6)


@dataclass(frozen=True, slots=True)
class Affine:
    """An integer that depends on the number of rows."""

    slope: int
    offset: int


ROWS = Affine(1, 0)
Size = int | Affine


def fit(first: int, second: int) -> Size:
    """Returns the size that has these values in the two probes."""
    slope = second - first
    if not slope:
        return first
    size = Affine(slope, first - slope * PROBE_ROWS[0])
    return ROWS if size == ROWS else size


def evaluate(sizes: Sequence[Size], rows: Any) -> list[Any]:
    return [
        size if isinstance(size, int) else rows if size is ROWS else size.slope * rows + size.offset
        for size in sizes
    ]


class Layout:
    """Equal layouts are one object, so that they are quick to compare."""

    def __init__(
        self,
        shape: tuple[Size, ...],
        dtype: torch.dtype,
        device: torch.device,
        strides: tuple[Size, ...] | None,
    ) -> None:
        self.shape, self.dtype, self.device = shape, dtype, device
        # None stands for those of a contiguous tensor.
        self.strides = strides
        self.axis = shape.index(ROWS) if ROWS in shape else None
        self.width = math.prod(size for size in shape if isinstance(size, int))
        self.has_plain_rows = [size for size in shape if isinstance(size, Affine)] in ([], [ROWS])

    def get_strides(self, rows: int) -> list[int] | None:
        return None if self.strides is None else evaluate(self.strides, rows)

    def make_probe(self, rows: int) -> torch.Tensor:
        shape, strides = evaluate(self.shape, rows), self.get_strides(rows)
        if strides is None:
            return torch.zeros(shape, dtype=self.dtype, device=self.device)
        span = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
        return torch.zeros(span, dtype=self.dtype, device=self.device).as_strided(shape, strides)


_MAX_LAYOUTS = 1 << 14
_layouts: dict[tuple[Any, ...], Layout] = {}


def get_layout(
    shape: tuple[Size, ...],
    dtype: torch.dtype,
    device: torch.device,
    strides: tuple[Size, ...] | None = None,
) -> Layout:
    key = shape, dtype, device, strides
    layout = _layouts.get(key)
    if layout is None:
        if len(_layouts) >= _MAX_LAYOUTS:
            _layouts.clear()
        layout = _layouts[key] = Layout(*key)
    return layout


def fit_layout(first: torch.Tensor, second: torch.Tensor) -> Layout:
    """Returns the layout of a tensor, given what it is in the two probes."""
    strides = None if first.is_contiguous() else tuple(map(fit, first.stride(), second.stride()))
    return get_layout(
        tuple(map(fit, first.shape, second.shape)), first.dtype, first.device, strides
    )


def describe(tensor: torch.Tensor, shape: tuple[Size, ...]) -> Layout:
    """Returns the layout of an operand. Only the order of its axes matters to a result's."""
    if tensor.is_contiguous() or 0 in tensor.stride():
        return get_layout(shape, tensor.dtype, tensor.device)
    order = sorted(range(len(shape)), key=tensor.stride)
    inner = [[shape[axis] for axis in order[: order.index(own)]] for own in range(len(shape))]
    strides = [fit(*(math.prod(evaluate(own, rows)) for rows in PROBE_ROWS)) for own in inner]
    return get_layout(shape, tensor.dtype, tensor.device, tuple(strides))
