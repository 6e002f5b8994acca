"""The callables that run a function, or a module's `forward`, in a scope."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
import os
import sys
import threading
from collections.abc import Callable, Hashable
from types import MethodType
from typing import Any

import torch

from edgewise._accelerate.scope import Scope, find_scope, is_observed, is_ordinary_context

_MODULE_GLOBALS = vars(torch.nn.modules.module)
_MAX_INSPECTED = 128
_MAX_IDLE = 1024
# A call may depend on more than its arguments, so it is looked at again after so many.
_TRUST = 100
# Sizes that differ by less than a fifth are of one kind.
_KINDS_PER_DOUBLING = 4


class _Thread(threading.local):
    # Whether a call is running without a scope, which the calls inside it need not ask again.
    is_idle = False


_thread = _Thread()


def is_enabled() -> bool:
    text = os.environ.get("EDGEWISE_ACCELERATE") or "1"
    if text not in ("0", "1"):
        raise ValueError(f"EDGEWISE_ACCELERATE is {text!r}, but must be 0 or 1")
    return text == "1"


def _classify(arguments: list[Any]) -> list[Hashable] | None:
    """Describes a call roughly. It looks into containers, and into objects such as a batch."""
    kind: list[Hashable] = []
    for count, value in enumerate(arguments):
        if isinstance(value, torch.Tensor):
            kind += value.dtype, value.ndim, int(_KINDS_PER_DOUBLING * math.log2(value.numel() + 1))
        elif count > _MAX_INSPECTED:
            return None
        elif value is None or isinstance(value, (bool, str)):
            kind.append(value)
        elif isinstance(value, (list, tuple)):
            arguments += value[: _MAX_INSPECTED + 1]
        elif isinstance(value, dict):
            arguments += itertools.islice(value.values(), _MAX_INSPECTED + 1)
        elif not callable(value) or hasattr(type(value), "__getitem__"):
            arguments += getattr(value, "__dict__", {}).values()
    return kind if any(type(each) is torch.dtype for each in kind) else None


class _Runner:
    """Runs calls in a scope, unless its microseconds for each op are known to buy nothing."""

    def __init__(self, min_edges: int | None) -> None:
        self.min_edges = min_edges

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_idle"}

    @functools.cached_property
    def _idle(self) -> dict[Hashable, int]:
        """The kinds of call that have deferred nothing, each with how often it is still trusted."""
        return {}

    def _run(self, function: Callable[..., Any], args: Any, kwargs: Any, state: Any = None) -> Any:
        if torch.compiler.is_compiling() or (_thread.is_idle and is_ordinary_context()):
            return function(*args, **kwargs)
        outer = find_scope()
        if (outer is not None and outer.is_current()) or not is_enabled():
            return function(*args, **kwargs)

        # A checkpoint must do the same when it is run again, whatever has been learnt by then.
        kind = (
            _classify([*args, *kwargs.values()])
            if is_ordinary_context() and self.min_edges != 0
            else None
        )
        key = None if kind is None else (state, *kind)
        if trust := self._idle.get(key):
            self._idle[key] = trust - 1
            _thread.is_idle = True
            try:
                return function(*args, **kwargs)
            finally:
                _thread.is_idle = False

        with Scope(self.min_edges) as scope:
            results = function(*args, **kwargs)
        if key is not None and not scope.program.has_deferred and not is_observed():
            if len(self._idle) >= _MAX_IDLE:
                self._idle.clear()
            self._idle[key] = _TRUST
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

    def _bind(self, module: torch.nn.Module) -> Any:
        return self.own or functools.partial(type(module).forward, module)

    @property
    def __wrapped__(self) -> Any:
        return self._bind(self.module)

    def __getattr__(self, name: str) -> Any:
        """Answers as the method does, which tools such as torch.export expect."""
        if name not in ("__code__", "__name__", "__qualname__", "__self__"):
            raise AttributeError(name)
        return getattr(self.own or MethodType(type(self.module).forward, self.module), name)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        module = self.module
        if not torch.compiler.is_dynamo_compiling():
            # A shallow copy, such as a replica of DataParallel, shares this with its original.
            caller = sys._getframe(1)
            if caller.f_globals is _MODULE_GLOBALS:
                module = caller.f_locals.get("self", module)
        return self._run(self._bind(module), args, kwargs, module.training)


def set_acceleration(model: torch.nn.Module, min_edges: int | None, enabled: bool) -> None:
    """Parts get it too, since they may be called alone, or be run again by a checkpoint."""
    for module in model.modules():
        if isinstance(forward := vars(module).get("forward"), Forward):
            del module.forward
            if forward.own is not None:
                module.forward = forward.own
        if enabled and (module is model or not type(module).__module__.startswith("torch.")):
            module.forward = Forward(module, min_edges)


def get_min_edges(model: Any) -> int | None:
    own = model if isinstance(model, Accelerated) else getattr(model, "forward", None)
    return own.min_edges if isinstance(own, _Runner) else None
