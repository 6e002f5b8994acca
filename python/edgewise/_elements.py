"""Element and tensor types, by their names in the IR."""

import functools
from collections.abc import Iterable, Sequence

import numpy as np

from edgewise._places import HOST, name_place

DTYPE_NAMES = {
    "i1": "bool",
    "ui8": "uint8",
    "i8": "int8",
    "i16": "int16",
    "i32": "int32",
    "i64": "int64",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
}
FLOATS = ("f16", "bf16", "f32", "f64")

_BY_NAME = {name: element for element, name in DTYPE_NAMES.items()}
_ORDER = list(DTYPE_NAMES)


def get_element(dtype: object) -> str:
    """Returns the element type for a dtype of any framework, or for its name."""
    name = np.dtype(dtype).name if isinstance(dtype, (type, np.dtype)) else str(dtype)
    element = _BY_NAME.get(name.rpartition(".")[2].lower())
    if element is None:
        raise TypeError(f"the dtype {name} is not supported; use one of {', '.join(_BY_NAME)}")
    return element


def get_category(element: str) -> int:
    """Orders booleans, integers and floats."""
    return 2 if element in FLOATS else int(element != "i1")


def _promote_pair(first: str, second: str) -> str:
    if {first, second} == {"f16", "bf16"}:
        return "f32"
    if {first, second} == {"ui8", "i8"}:
        return "i16"
    return max(first, second, key=_ORDER.index)


def promote(elements: Iterable[str]) -> str:
    """Returns the type that PyTorch gives to a mix of tensors."""
    return functools.reduce(_promote_pair, elements)


def count_bytes(element: str) -> int:
    return 2 if element == "bf16" else np.dtype(DTYPE_NAMES[element]).itemsize


def widen(element: str) -> str:
    """Returns the type in which arithmetic on `element` is done."""
    if element in ("i64", "f64"):
        return element
    return "f32" if element in FLOATS else "i32"


def format_type(shape: Sequence[object], element: str, gpu: int, layout: str | None = None) -> str:
    """Returns a tensor type of the IR. An extent that is no int is dynamic."""
    extents = "".join(f"{extent}x" if type(extent) is int else "?x" for extent in shape)
    fields = [f"layout = {layout}"] if layout else []
    fields += [] if gpu == HOST else [f'place = "{name_place(gpu)}"']
    encoding = f", #ew.data<{', '.join(fields)}>" if fields else ""
    return f"tensor<{extents}{element}{encoding}>"
