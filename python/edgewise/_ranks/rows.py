"""Arrays that cross between ranks: PyTorch's tensors as they are, and all others as NumPy's."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

Rows: TypeAlias = Any


def is_numpy(rows: Rows) -> bool:
    return isinstance(rows, np.ndarray)


def is_on_host(rows: Rows) -> bool:
    return is_numpy(rows) or bool(rows.is_cpu)


def make_empty(like: Rows, count: int) -> Rows:
    shape = (count, *like.shape[1:])
    return np.empty(shape, like.dtype) if is_numpy(like) else like.new_empty(shape)


def make_contiguous(rows: Rows) -> Rows:
    return np.ascontiguousarray(rows) if is_numpy(rows) else rows.resolve_neg().contiguous()


def copy(rows: Rows) -> Rows:
    return rows.copy() if is_numpy(rows) else rows.clone()


def take(rows: Rows, positions: Any) -> Rows:
    return rows.take(positions, 0) if is_numpy(rows) else rows.index_select(0, positions)


def combine(kind: str, rows: Rows, positions: Any, parts: Rows) -> None:
    """Reduces `parts` into the rows at `positions`, which are distinct."""
    if is_numpy(rows):
        function = {"sum": np.add, "max": np.maximum, "min": np.minimum}[kind]
        rows[positions] = function(rows[positions], parts)
    elif kind == "sum":
        rows.index_add_(0, positions, parts)
    else:
        rows[positions] = getattr(rows[positions], f"{kind}imum")(parts)


def get_address(rows: Rows) -> int:
    return int(rows.ctypes.data if is_numpy(rows) else rows.data_ptr())


def count_row_bytes(rows: Rows) -> int:
    return int(math.prod(rows.shape[1:]) * rows.itemsize)


def describe(rows: Rows) -> str:
    """Returns what ranks must agree on."""
    return f"{str(rows.dtype).removeprefix('torch.')} {['rows', *rows.shape[1:]]}".replace("'", "")


def cut_bytes(rows: Rows, counts: Sequence[int]) -> list[Any]:
    """Returns views of contiguous rows as bytes, with so many rows in each."""
    if is_numpy(rows):
        flat = rows.reshape(-1).view(np.uint8)
    else:
        import torch

        flat = rows.data.as_strided([rows.numel()], [1]).view(torch.uint8)
    blocks, begin, size = [], 0, count_row_bytes(rows)
    for count in counts:
        blocks.append(flat[begin : (begin := begin + count * size)])
    return blocks
