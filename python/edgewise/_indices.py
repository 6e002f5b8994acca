"""The forms that indices may be given in."""

import functools
from typing import Any

import numpy as np

from edgewise._edges import Indices
from edgewise._elements import DTYPE_NAMES, get_category
from edgewise._frameworks import Tensor, get_framework, import_tensor
from edgewise._places import HOST


@functools.cache
def _is_wide_unsigned(dtype: object) -> bool:
    return str(dtype).endswith(("uint16", "uint32", "uint64"))


def as_tensor(indices: Any) -> Tensor:
    """Makes an array of a list, or of another library's tensor. Unsigned ones become int64."""
    if isinstance(indices, (list, tuple, range)):
        array = np.asarray(indices)
        indices = array if array.size else array.astype(np.int64)
    indices = import_tensor(indices)
    if not _is_wide_unsigned(getattr(indices, "dtype", None)):
        return indices
    signed = indices.astype("int64") if hasattr(indices, "astype") else indices.long()
    if (signed < 0).any():
        raise IndexError(f"an index is {int(signed.min()) + 2**64}, but must be below 2**63")
    return signed


def check_indices(name: str, shape: tuple[Any, ...], element: str) -> None:
    if get_category(element) != 1:
        raise TypeError(f"{name} is {DTYPE_NAMES[element]}, but must hold integers")
    if not shape or shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} has the shape {shape}, but must be [E] or [E, 1]")


def can_survey(name: str, indices: Tensor) -> bool:
    """Checks the form of indices, and returns whether a GPU can check the rest where they are."""
    framework = get_framework(name, indices)
    check_indices(name, tuple(indices.shape), element := framework.get_element(indices))
    return framework.get_gpu(indices) != HOST and element in ("i32", "i64")


def copy_to_host(name: str, indices: Tensor) -> Indices:
    framework = get_framework(name, indices)
    check_indices(name, tuple(indices.shape), framework.get_element(indices))
    return framework.to_numpy(indices).reshape(-1)


def copy_ends_to_host(src: Tensor, dst: Tensor) -> tuple[Indices, Indices]:
    src, dst = copy_to_host("src", src), copy_to_host("dst", dst)
    if len(src) != len(dst):
        raise ValueError(f"src has {len(src)} indices, but dst has {len(dst)}")
    return src, dst


def check_range(name: str, indices: Indices, begin: int, end: int, meaning: str = "") -> None:
    """`meaning` tells, in the error, what the range stands for."""
    if indices.size and (indices.min() < begin or indices.max() >= end):
        at = np.argmax((indices < begin) | (indices >= end))
        allowed = f"[{begin}, {end})" + (f", {meaning}" if meaning else "")
        raise IndexError(f"{name}[{at}] is {indices[at]}, but must be in {allowed}")
