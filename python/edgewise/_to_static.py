"""Tells `paddle.jit.to_static` how to treat Edgewise, without importing Paddle."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MARKER_NAME = "___jit_transform_options___"


class _Marker(NamedTuple):
    """Answers as the options that `paddle.jit.marker.unified` attaches to a function."""

    modes: tuple[str, ...]

    def need_transform(self, mode: Any) -> bool:
        return mode.name not in self.modes

    def need_capture_control_flow(self) -> bool:
        return False


def untranslated(*modes: str) -> Callable[[_Function], _Function]:
    """Makes `to_static` call a function as it is, with the values of a static program.

    The modes are "AST", which is `full_graph=True`, and "SOT", the default.
    """

    def mark(function: _Function) -> _Function:
        setattr(function, _MARKER_NAME, _Marker(modes))
        return function

    return mark


def unwatched(function: _Function) -> _Function:
    """Keeps the default mode from simulating whatever `function` calls."""

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        core = sys.modules.get("paddle.base.core")
        if core is None or (callback := core.set_eval_frame(None)) is None:
            return function(*args, **kwargs)
        try:
            return function(*args, **kwargs)
        finally:
            core.set_eval_frame(callback)

    return cast(_Function, wrapper)


def get_value_types() -> tuple[type, ...]:
    """Returns the type of a static program's tensors, if Paddle has been imported."""
    pir = sys.modules.get("paddle.pir")
    return (pir.Value,) if pir else ()
