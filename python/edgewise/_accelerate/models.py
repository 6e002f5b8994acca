"""The callables that run a function, or a module's `forward`, in a scope."""

from __future__ import annotations

import functools
import inspect
import itertools
import os
from collections.abc import Callable
from types import MethodType
from typing import Any

import torch

from edgewise._accelerate.scope import Scope, find_scope

# Below this, grouping a new graph and recording the calls cost more than fusion gains.
DEFAULT_MIN_EDGES = 8192
_MAX_INSPECTED = 128


def is_enabled() -> bool:
    text = os.environ.get("EDGEWISE_ACCELERATE") or "1"
    if text not in ("0", "1"):
        raise ValueError(f"EDGEWISE_ACCELERATE is {text!r}, but must be 0 or 1")
    return text == "1"


def _is_small(arguments: list[Any], min_edges: int) -> bool:
    """Returns whether a call is given edges, and no index that is long enough to be deferred."""
    has_edges = False
    # The list grows on the way, by what containers and objects such as a batch hold.
    for count, value in enumerate(arguments):
        if isinstance(value, torch.Tensor):
            if value.is_floating_point() and value.layout is torch.strided:
                continue
            if value.layout is not torch.strided or max(value.shape, default=0) >= min_edges:
                return False
            has_edges |= value.ndim == 2 and len(value) == 2
        elif count > _MAX_INSPECTED:
            return False
        elif isinstance(value, (list, tuple)):
            arguments += value[:_MAX_INSPECTED]
        elif isinstance(value, dict):
            arguments += itertools.islice(value.values(), _MAX_INSPECTED)
        elif not callable(value) or hasattr(type(value), "__getitem__"):
            arguments += getattr(value, "__dict__", {}).values()
    return has_edges


def run(function: Callable[..., Any], min_edges: int | None, args: Any, kwargs: Any) -> Any:
    if torch.compiler.is_compiling() or not is_enabled():
        return function(*args, **kwargs)
    outer = find_scope()
    if outer is not None and outer.is_current():
        return function(*args, **kwargs)
    min_edges = DEFAULT_MIN_EDGES if min_edges is None else min_edges
    # The mode itself costs some microseconds in each op.
    with torch._C.DisableTorchFunction():
        is_small = _is_small([*args, *kwargs.values()], min_edges)
    if is_small:
        return function(*args, **kwargs)
    with Scope(min_edges, outer and outer.program.report):
        return function(*args, **kwargs)


class Accelerated:
    """A function. Pickles name this class."""

    def __init__(self, function: Callable[..., Any], min_edges: int | None) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function, self.min_edges = function, min_edges

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        """As a decorator it has taken the name of its function, and is found by that."""
        name = getattr(self.function, "__qualname__", "")
        if (
            functools.reduce(
                lambda owner, part: getattr(owner, part, None),
                name.split("."),
                inspect.getmodule(self.function),
            )
            is self
        ):
            return name
        return Accelerated, (self.function, self.min_edges)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return run(self.function, self.min_edges, args, kwargs)


class Forward:
    """A module's `forward`, as an attribute of the instance. Pickles name this class."""

    def __init__(self, module: torch.nn.Module, min_edges: int | None) -> None:
        self.module, self.min_edges = module, min_edges
        # The instance may have had a `forward` of its own.
        self.own = vars(module).get("forward")

    @property
    def __wrapped__(self) -> Any:
        return self.own or MethodType(type(self.module).forward, self.module)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return run(self.__wrapped__, self.min_edges, args, kwargs)


def set_acceleration(model: torch.nn.Module, min_edges: int | None, enabled: bool) -> None:
    """Parts get it too, since they may be called alone, or be run again by a checkpoint."""
    for module in model.modules():
        if isinstance(forward := vars(module).get("forward"), Forward):
            del module.forward
            if forward.own is not None:
                module.forward = forward.own
        if enabled and (module is model or not type(module).__module__.startswith("torch.")):
            module.forward = Forward(module, min_edges)


def get_min_edges(model: Any) -> int:
    own = model if isinstance(model, Accelerated) else getattr(model, "forward", None)
    min_edges = own.min_edges if isinstance(own, (Accelerated, Forward)) else None
    return DEFAULT_MIN_EDGES if min_edges is None else min_edges
