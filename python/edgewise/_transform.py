"""`transform`: a change of element type, layout and place, in one pass over memory."""

import functools
from typing import Any

from edgewise._checks import check_choice
from edgewise._elements import format_type, get_element
from edgewise._frameworks import Tensor, get_framework, import_tensor, opaque
from edgewise._module import Entry
from edgewise._places import parse_place
from edgewise._routine import choose_device


@functools.lru_cache(maxsize=256)
def _get_entry(source: str, target: str, gpu: int) -> Entry:
    program = f"""func.func @transform(%x: {source}) -> {target} {{
      %out = ew.convert %x : {source} to {target} loc("transform")
      return %out : {target}
    }}"""
    return Entry(program.encode(), "transform", "transform", choose_device(gpu))


@opaque
def transform(
    x: Tensor, dtype: object = None, layout: tuple[str, str] | None = None, place: Any = None
) -> Tensor:
    """Converts `x`, or returns it if it already matches. `layout` is a pair: from, and to."""
    framework = get_framework("x", x := import_tensor(x))
    element, gpu = framework.get_element(x), framework.get_gpu(x)
    new_element = element if dtype is None else get_element(dtype)
    new_gpu = gpu if place is None else parse_place(place)
    old_layout = new_layout = None
    if layout is not None:
        if not isinstance(layout, (list, tuple)) or len(layout) != 2:
            raise ValueError(f"layout is {layout!r}, but must be a pair such as ('nchw', 'nhwc')")
        old_layout, new_layout = (
            check_choice("a layout", str(each).lower(), ("nchw", "nhwc")) for each in layout
        )
        if x.ndim != 4:
            raise ValueError(f"x has the shape {tuple(x.shape)}, but a layout needs 4 axes")
    source = format_type([None] * x.ndim, element, gpu, old_layout)
    target = format_type([None] * x.ndim, new_element, new_gpu, new_layout)
    return x if source == target else _get_entry(source, target, max(gpu, new_gpu))(x)
