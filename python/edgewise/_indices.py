"""The forms that indices may be given in."""

from typing import Any

import numpy as np

from edgewise._edges import Indices
from edgewise._elements import DTYPE_NAMES, get_category
from edgewise._frameworks import Tensor, get_framework, import_tensor
from edgewise._places import HOST


def as_tensor(indices: Any) -> Tensor:
    """Makes an array of a list, or of another library's tensor."""
    if not isinstance(indices, (list, tuple, range)):
        return import_tensor(indices)
    array = np.asarray(indices)
    return array if array.size else array.astype(np.int64)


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
