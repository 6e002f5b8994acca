"""`jit`: a Python function as one fused, differentiable module."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from types import MethodType
from typing import Any, Generic, ParamSpec, TypeVar, cast

from edgewise._frameworks import call_eagerly, is_compiling
from edgewise._tracing import captures
from edgewise._tracing.arguments import Traceable, split, split_dict
from edgewise._tracing.numbers import Leaves
from edgewise._tracing.trace import active
from edgewise._tracing.variant import Variant

_Parameters = ParamSpec("_Parameters")
_Function = TypeVar("_Function", bound=Callable[..., Any])

_MAX_KEYS = 1024
_MAX_VARIANTS_OF_KEY = 32


class Jitted(Traceable, Generic[_Parameters]):
    """A function that is traced and compiled for each kind of arguments that it is called with."""

    def __init__(self, function: Callable[_Parameters, Any], location: str | None = None) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._location = location
        self._variants: dict[Hashable, list[Variant]] = {}

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str:
        return self._function.__qualname__

    def __call__(self, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> Any:
        return self._call(args, kwargs)

    def ir(self, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> str:
        """Returns the program for these arguments as it was traced, which the tools can read."""
        return self._select(args, kwargs)[0].source

    def emit(self, stage: str, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> str:
        """Returns a later stage, such as "fused", "loops", "llvm", "asm" or "ptx"."""
        return self._select(args, kwargs)[0].routine.parse().emit(stage)

    def explain(self, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> str:
        """Returns a table of the kernels and transforms for these arguments, with the reasons."""
        return self._select(args, kwargs)[0].routine.parse().explain("table")

    def _call(self, args: Any, kwargs: Any) -> Any:
        if is_compiling():
            return call_eagerly(self._call, args, kwargs)
        if active.trace is not None:
            return self._function(*args, **kwargs)
        variant, leaves = self._select(args, kwargs)
        return variant.run(leaves)

    def _select(self, args: Any, kwargs: Any) -> tuple[Variant, Leaves]:
        leaves: Leaves = []
        key = split(args, leaves)
        if kwargs:
            key = key, split_dict(kwargs, leaves)
        variants = self._variants.get(key, [])
        for variant in variants:
            for guard in variant.guards:
                if not guard(leaves):
                    break
            else:
                return variant, leaves

        variant = Variant(self._function, args, kwargs, leaves, self._location)
        if self._location is None:
            is_unchanged = captures.watch(self._function, (args, kwargs))
            variant.guards.append(lambda leaves: is_unchanged())
        if len(self._variants) >= _MAX_KEYS:
            self._variants.clear()
        self._variants[key] = [variant, *variants][:_MAX_VARIANTS_OF_KEY]
        return variant, leaves


def jit(function: Callable[_Parameters, Any]) -> Jitted[_Parameters]:
    """Traces a message function into one fused module, with its gradients.

    Row counts and numbers may change from call to call. Booleans, strings, dtypes and feature
    extents select a compiled variant. Tensors and graphs must be arguments, not captured.
    """
    if not callable(function):
        raise TypeError(f"jit takes a function, but is given a {type(function).__name__}")
    return Jitted(function)


def builtin(function: _Function) -> _Function:
    """Like `jit`, for the package's own functions. Their errors give their name, not a line."""
    jitted = Jitted(function, function.__name__.lstrip("_"))

    # Python calls and binds a plain function faster than an object.
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return jitted._call(args, kwargs)

    wrapper.__dict__["_select"] = jitted._select
    return cast(_Function, wrapper)
