"""`accelerate`, `accelerated` and `explain`. PyTorch is imported when the first is called."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar, cast

from edgewise._checks import check_integer

if TYPE_CHECKING:
    from edgewise._accelerate.report import Report

_Model = TypeVar("_Model", bound=Callable[..., Any])


def _check(model: object, min_edges: object) -> int | None:
    if not callable(model) or isinstance(model, type):
        kind = (
            f"the class {model.__name__}"
            if isinstance(model, type)
            else f"a {type(model).__name__}"
        )
        raise TypeError(f"the model is {kind}, but must be a torch.nn.Module or a function")
    return _check_min_edges(min_edges)


def _check_min_edges(min_edges: object) -> int | None:
    return None if min_edges is None else check_integer("min_edges", min_edges)


def accelerate(model: _Model, *, min_edges: int | None = None, enabled: bool = True) -> _Model:
    """Makes a PyTorch module or function run its gathers and scatters through the compiler.

    A module is changed in place and returned. Gathers of fewer rows than `min_edges` stay in
    PyTorch. `enabled=False` undoes it.
    """
    import torch

    from edgewise._accelerate import models

    min_edges = _check(model, min_edges)
    if not isinstance(enabled, bool):
        raise TypeError(f"enabled is {enabled!r}, but must be True or False")
    if isinstance(model, torch.nn.Module):
        models.set_acceleration(model, min_edges, enabled)
        return model
    function = model.function if isinstance(model, models.Accelerated) else model
    return cast(_Model, models.Accelerated(function, min_edges) if enabled else function)


@contextlib.contextmanager
def accelerated(*, min_edges: int | None = None) -> Iterator[None]:
    """Like `accelerate`, for whatever this thread runs inside the block."""
    from edgewise._accelerate import models, scope

    min_edges = _check_min_edges(min_edges)
    if not models.is_enabled():
        yield
        return
    with scope.Scope(min_edges):
        yield


def explain(
    model: Callable[..., Any], /, *args: Any, min_edges: int | None = None, **kwargs: Any
) -> Report:
    """Makes one accelerated call, and reports what was compiled, what was not, and why."""
    from edgewise._accelerate import models, report, scope

    min_edges = _check(model, min_edges)
    result = report.Report()
    if not models.is_enabled():
        result.add_left(report.find_line(), ["everything"], "EDGEWISE_ACCELERATE is 0")
        model(*args, **kwargs)
        return result
    with scope.Scope(models.get_min_edges(model) if min_edges is None else min_edges, result):
        # What no one holds when the scope ends is never computed.
        outputs = model(*args, **kwargs)
    del outputs
    return result
