"""`jit`: a Python function as one fused, differentiable module."""

from __future__ import annotations

import functools
import itertools
import weakref
from collections.abc import Callable, Hashable
from types import MethodType
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar, cast, overload

from edgewise._checks import check_choice
from edgewise._frameworks import call_eagerly, is_compiling, is_watched, opaque
from edgewise._routine import Options
from edgewise._to_static import untranslated
from edgewise._tracing.arguments import Traceable, find_constants, split, split_dict
from edgewise._tracing.captures import Captures, find_captures
from edgewise._tracing.numbers import Leaves
from edgewise._tracing.tensor import Traced
from edgewise._tracing.trace import active
from edgewise._tracing.variant import Numbers, Variant

_Parameters = ParamSpec("_Parameters")
_Function = TypeVar("_Function", bound=Callable[..., Any])

_MAX_KEYS = 1024
_MAX_VARIANTS_OF_KEY = 32
_builtins: list[Jitted[...]] = []
_serials = itertools.count()
labelled: weakref.WeakValueDictionary[str, Jitted[...]] = weakref.WeakValueDictionary()


class _Traces(NamedTuple):
    """The traces for one key. They hold while their captures are unchanged."""

    # None if the function must be traced in every call.
    captures: Captures | None
    variants: list[Variant]


class Jitted(Traceable, Generic[_Parameters]):
    """A function that is traced and compiled for each kind of arguments that it is called with."""

    def __init__(
        self,
        function: Callable[_Parameters, Any],
        location: str | None = None,
        fuse: bool = True,
        memory: str = "balanced",
    ) -> None:
        """Only the package's own functions, which capture nothing, have a `location`."""
        functools.update_wrapper(self, function)
        self._function = function
        self._location = location
        self._options = Options(fuse, memory)
        self._traces: dict[Hashable, _Traces] = {}
        # torch.compile can pass on a string as a constant, but not every object.
        self._label = f"<edgewise function {next(_serials)}>"
        labelled[self._label] = self

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str:
        return self._function.__qualname__

    def __call__(self, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> Any:
        return self._call(args, kwargs)

    def ir(self, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> str:
        """Returns the program for these arguments as it was traced, which the tools can read."""
        leaves: Leaves = []
        split(args, leaves)
        split_dict(kwargs, leaves)
        return self._trace(args, kwargs, leaves, Numbers.FIXED).source

    def emit(self, stage: str, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> str:
        """Returns a later stage, such as "fused", "loops", "llvm", "asm" or "ptx"."""
        return self._select(args, kwargs)[0].emit(stage)

    def explain(self, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> str:
        """Returns a table of the kernels and transforms for these arguments, with the reasons."""
        variant, leaves = self._select(args, kwargs)
        return variant.explain(leaves)

    @untranslated("AST")
    def _call(self, args: Any, kwargs: Any) -> Any:
        if is_compiling():
            from edgewise._staging.calls import call

            return call(self, args, kwargs)
        if active.trace is not None:
            return self._function(*args, **kwargs)
        if is_watched():
            return call_eagerly(self._call, args, kwargs)
        variant, leaves = self._select(args, kwargs)
        return variant.run(leaves)

    def _select(self, args: Any, kwargs: Any) -> tuple[Variant, Leaves]:
        leaves: Leaves = []
        key = split(args, leaves)
        if kwargs:
            key = key, split_dict(kwargs, leaves)

        traces = self._traces.get(key)
        if traces is None or (traces.captures and not traces.captures.are_unchanged()):
            if len(self._traces) >= _MAX_KEYS:
                self._traces.clear()
            traces = self._traces[key] = _Traces(self._find_captures(args, kwargs), [])
        captures, variants = traces
        if captures is None:
            return self._trace(args, kwargs, leaves, Numbers.CONCRETE), leaves

        for variant in variants:
            for guard in variant.guards:
                if not guard(leaves):
                    break
            else:
                return variant, leaves
        numbers = Numbers.LIFTED if captures.has_numbers else Numbers.FIXED
        variant = self._trace(args, kwargs, leaves, numbers)
        variants[:] = [variant, *variants][:_MAX_VARIANTS_OF_KEY]
        return variant, leaves

    def _find_captures(self, args: Any, kwargs: Any) -> Captures | None:
        roots = [] if self._location else [self._function, *find_constants((args, kwargs))]
        return find_captures(roots)

    def _trace(self, args: Any, kwargs: Any, leaves: Leaves, numbers: Numbers) -> Variant:
        return Variant(self._function, args, kwargs, leaves, numbers, self._location, self._options)


@overload
def jit(
    function: Callable[_Parameters, Any], *, fuse: bool = True, memory: str = "balanced"
) -> Jitted[_Parameters]: ...


@overload
def jit(
    *, fuse: bool = True, memory: str = "balanced"
) -> Callable[[Callable[_Parameters, Any]], Jitted[_Parameters]]: ...


@opaque
def jit(function: Any = ..., *, fuse: bool = True, memory: str = "balanced") -> Any:
    """Traces a message function into one fused module, with its gradients.

    Row counts and numbers may change from call to call. Booleans, strings, dtypes and feature
    extents select a compiled variant. PyTorch's functions and modules work inside.
    With `fuse=False` each op is a kernel of its own, to compare with. With `memory="least"`
    the gradient recomputes all it can, and the forward call saves nothing for it.
    """
    if not isinstance(fuse, bool):
        raise TypeError(f"fuse is {fuse!r}, but must be True or False")
    check_choice("memory", memory, ("balanced", "least"))
    if function is ...:
        return functools.partial(jit, fuse=fuse, memory=memory)
    if not callable(function):
        raise TypeError(f"jit takes a function, but is given a {type(function).__name__}")
    return Jitted(function, fuse=fuse, memory=memory)


def builtin(function: _Function) -> _Function:
    """Like `jit`, for the package's own functions. Their errors give their name, not a line."""
    jitted = Jitted(function, function.__name__.lstrip("_"))
    # Dynamo can follow a global, but no closure of a method whose object it has made itself.
    position = len(_builtins)
    _builtins.append(jitted)

    # Python calls and binds a plain function faster than an object.
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return _builtins[position]._call(args, kwargs)

    wrapper.__dict__["_select"] = jitted._select
    return cast(_Function, wrapper)


def method(function: _Function) -> _Function:
    """Like `builtin`, and makes the function a method of traced tensors too."""
    wrapper = builtin(function)
    setattr(Traced, function.__name__, wrapper)
    return wrapper
