"""The callables that run a function, or a module's `forward`, in a scope."""

from __future__ import annotations

import functools
import inspect
import itertools
import os
from collections.abc import Callable, Hashable
from types import MethodType
from typing import Any

import torch

from edgewise._accelerate.scope import Scope, find_scope, is_observed

# Below this, grouping a new graph and recording the calls cost more than fusion gains.
DEFAULT_MIN_EDGES = 8192
_MAX_INSPECTED = 128
_MANY_CALLS = 256
_MAX_IDLE = 256


def is_enabled() -> bool:
    text = os.environ.get("EDGEWISE_ACCELERATE") or "1"
    if text not in ("0", "1"):
        raise ValueError(f"EDGEWISE_ACCELERATE is {text!r}, but must be 0 or 1")
    return text == "1"


def _find_tensors(arguments: list[Any]) -> list[torch.Tensor] | None:
    """Looks into containers, and into objects such as a batch. Gives up if there are many."""
    tensors = []
    for count, value in enumerate(arguments):
        if isinstance(value, torch.Tensor):
            tensors.append(value)
        elif count > _MAX_INSPECTED:
            return None
        elif isinstance(value, (list, tuple)):
            arguments += value[: _MAX_INSPECTED + 1]
        elif isinstance(value, dict):
            arguments += itertools.islice(value.values(), _MAX_INSPECTED + 1)
        elif not callable(value) or hasattr(type(value), "__getitem__"):
            arguments += getattr(value, "__dict__", {}).values()
    return tensors


def _is_small(tensors: list[torch.Tensor], min_edges: int) -> bool:
    """Returns whether a call is given edges, and no index that is long enough to be deferred."""
    has_edges = False
    for tensor in tensors:
        if tensor.layout is not torch.strided:
            return False
        if tensor.dtype in (torch.int64, torch.int32):
            if max(tensor.shape, default=0) >= min_edges:
                return False
            has_edges |= tensor.ndim == 2 and len(tensor) == 2
    return has_edges


class _Runner:
    """Runs calls in a scope, unless its microseconds for each op are known to buy nothing."""

    def __init__(self, min_edges: int | None) -> None:
        self.min_edges = min_edges

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_idle"}

    @functools.cached_property
    def _idle(self) -> set[Hashable]:
        """The kinds of call that have run many ops, and met no rows to defer."""
        return set()

    def _run(self, function: Callable[..., Any], args: Any, kwargs: Any, state: Any = None) -> Any:
        if torch.compiler.is_compiling() or not is_enabled():
            return function(*args, **kwargs)
        outer = find_scope()
        if outer is not None and outer.is_current():
            return function(*args, **kwargs)
        min_edges = DEFAULT_MIN_EDGES if self.min_edges is None else self.min_edges
        kind = None
        with torch._C.DisableTorchFunction():
            tensors = _find_tensors([*args, *kwargs.values()])
            is_small = tensors is not None and _is_small(tensors, min_edges)
            if tensors and not is_small and min_edges and not is_observed():
                kind = state, *((own.dtype, own.ndim, own.numel().bit_length()) for own in tensors)
        if is_small or kind in self._idle:
            return function(*args, **kwargs)
        with Scope(min_edges) as scope:
            results = function(*args, **kwargs)
        if kind and scope.num_calls > _MANY_CALLS and not scope.program.has_met_rows:
            if len(self._idle) >= _MAX_IDLE:
                self._idle.clear()
            self._idle.add(kind)
        return results


class Accelerated(_Runner):
    """A function. Pickles name this class."""

    def __init__(self, function: Callable[..., Any], min_edges: int | None) -> None:
        super().__init__(min_edges)
        functools.update_wrapper(self, function, updated=())
        self.function = function

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        """As a decorator it has taken the name of its function, and is found by that."""
        name = getattr(self.function, "__qualname__", "")
        found: Any = inspect.getmodule(self.function)
        for part in name.split("."):
            found = getattr(found, part, None)
        return name if found is self else (Accelerated, (self.function, self.min_edges))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._run(self.function, args, kwargs)


class Forward(_Runner):
    """A module's `forward`, as an attribute of the instance. Pickles name this class."""

    def __init__(self, module: torch.nn.Module, min_edges: int | None) -> None:
        super().__init__(min_edges)
        self.module = module
        # The instance may have had a `forward` of its own.
        self.own = vars(module).get("forward")

    @property
    def __wrapped__(self) -> Any:
        return self.own or functools.partial(type(self.module).forward, self.module)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._run(self.__wrapped__, args, kwargs, self.module.training)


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
