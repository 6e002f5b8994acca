"""A call of a PyTorch function, without what may change from one call to the next."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

from edgewise._aten.layouts import ROWS, Layout, Size
from edgewise._aten.table import UnsupportedError

# Returns an operand's layout, or None for what is no tensor. The second argument takes an extent
# to `ROWS` or to itself.
Describer = Callable[[Any, Callable[[int], Size]], Layout | None]

_TENSOR, _FLOAT = object(), object()
# These are nearly always literals, and worth folding. So is a tiny guard against a division by 0.
_LITERALS = frozenset([0.5, 1.0, 2.0, 3.0, math.inf])
_TINY = 1e-10
_CONSTANTS = (bool, str, type(None), type(...), torch.dtype, torch.device, torch.memory_format)
# To these, an integer is a number like any other, and so must not select compiled code.
_ARITHMETIC = frozenset(
    pattern.format(name)
    for name in ("add", "sub", "mul", "div", "truediv")
    for pattern in ("{}", "{}_", "__{}__", "__r{}__", "__i{}__")
)


class Template(NamedTuple):
    function: Callable[..., Any]
    # Nested tuples, each with its own type in front.
    args: Any
    kwargs: tuple[tuple[str, Any], ...]
    layouts: tuple[Layout, ...]
    # The dtype that autocast computes in.
    autocast: torch.dtype | None

    def fill(self, operands: Sequence[Any], floats: Sequence[float], rows: int) -> tuple[Any, Any]:
        """Returns the positional arguments, and those with names."""
        sources = {_TENSOR: iter(operands), _FLOAT: iter(floats), ROWS: itertools.repeat(rows)}
        args = _thaw(self.args, sources)
        return args, {name: _thaw(value, sources) for name, value in self.kwargs}


def _thaw(value: Any, sources: dict[Any, Iterator[Any]]) -> Any:
    if type(value) is not tuple:
        return next(sources[value]) if value in sources else value
    kind, *items = value
    if kind is float:
        return float.fromhex(items[0])
    items = [_thaw(item, sources) for item in items]
    return kind(*items) if kind in (slice, bool) else kind(items)


class Reading:
    """One way to tell which extents and integers of a call are its number of rows.

    A feature extent may happen to equal that number. Any reading gives the same call when it is
    filled with the same rows, so a wrong one can only fail to compile.
    """

    def __init__(
        self, rows: int, describe: Describer, exempt: int = 0, lifts_floats: bool = True
    ) -> None:
        """`exempt` has a bit for each of the candidates, which is set if that is not the rows."""
        self._rows, self._describe = rows, describe
        self._exempt, self._lifts_floats = exempt, lifts_floats
        self._lifts_integers = False
        self._layouts: list[Layout] = []
        self.num_candidates = 0
        self.operands: list[Any] = []
        self.floats: list[Any] = []

    def read(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Template:
        if getattr(function, "__name__", None) in _ARITHMETIC:
            first = self._describe(args[0], int) if args else None
            self._lifts_integers = first is not None and first.dtype.is_floating_point
        frozen = self._freeze(tuple(args))
        named = tuple((name, self._freeze(value)) for name, value in kwargs.items())
        device = self._layouts[0].device.type
        autocast = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else None
        return Template(function, frozen, named, tuple(self._layouts), autocast)

    def _read_size(self, size: int) -> Size:
        if size != self._rows:
            return size
        self.num_candidates += 1
        return size if self._exempt >> (self.num_candidates - 1) & 1 else ROWS

    def _freeze(self, value: Any) -> Any:
        kind = type(value)
        if kind is int and (value == self._rows or not self._lifts_integers):
            return self._read_size(value)
        if kind in (tuple, list, torch.Size):
            return (list if kind is list else tuple, *map(self._freeze, value))
        if kind is slice:
            bounds = value.start, value.stop, value.step
            if not all(each is None or type(each) is int for each in bounds):
                raise UnsupportedError("a bound of its slice is no plain integer")
            return slice, *bounds
        if kind in _CONSTANTS:
            # Otherwise True would be the same key as 1.
            return (bool, value) if kind is bool else value
        if (layout := self._describe(value, self._read_size)) is not None:
            self._layouts.append(layout)
            self.operands.append(value)
            return _TENSOR
        if not isinstance(value, (int, float)):
            raise UnsupportedError(f"it is given a {kind.__name__}")
        value = float(value)
        if not (self._lifts_floats and abs(value) > _TINY) or abs(value) in _LITERALS:
            return float, value.hex()
        self.floats.append(value)
        return _FLOAT
