"""Finds the framework of a tensor. None is imported before its first tensor is met."""

import functools
import importlib
import sys
import threading
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar, cast

from edgewise import _native
from edgewise._frameworks.base import Framework, Tensor
from edgewise._frameworks.numpy import ARRAYS, NUMPY, Array

__all__ = [
    "NUMPY",
    "Framework",
    "Tensor",
    "call_eagerly",
    "choose_framework",
    "find_framework",
    "get_framework",
    "import_tensor",
    "is_compiling",
    "is_dtype",
    "is_foreign",
    "is_watched",
    "load_framework",
    "opaque",
]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def load_framework(name: str) -> Framework:
    return cast(Framework, getattr(importlib.import_module(f"{__name__}.{name}"), name.upper()))


def find_framework(kind: type) -> Framework | None:
    """Returns the framework whose tensors have the type `kind`."""
    if issubclass(kind, Array):
        return ARRAYS
    for name, tensor_type in (("numpy", "ndarray"), ("torch", "Tensor"), ("paddle", "Tensor")):
        if issubclass(kind, getattr(sys.modules.get(name), tensor_type, ())):
            return load_framework(name)
    return None


def is_foreign(kind: type) -> bool:
    """Returns whether `kind` is a producer of DLPack from any other library."""
    return hasattr(kind, "__dlpack__") and find_framework(kind) is None


def import_tensor(value: Any) -> Any:
    """Views a foreign tensor as NumPy's or, on a GPU, as an `Array`. All else passes through."""
    if not is_foreign(type(value)):
        return value
    if "torch" in sys.modules and load_framework("torch").is_capturing():
        raise ValueError(
            f"a CUDA graph cannot capture a call on a {type(value).__name__}, since that waits for "
            "the other library's stream; pass torch.from_dlpack of it"
        )
    return NUMPY.adopt(_native.from_dlpack(value))


def is_dtype(kind: type) -> bool:
    return issubclass(
        kind,
        tuple(
            module.dtype
            for name in ("numpy", "torch", "paddle")
            if (module := sys.modules.get(name))
        ),
    )


def get_framework(name: str, tensor: object) -> Framework:
    framework = find_framework(type(tensor))
    if framework is None:
        raise TypeError(
            f"{name} must be a tensor of NumPy, PyTorch or Paddle, but is a {type(tensor).__name__}"
        )
    return framework


def choose_framework(frameworks: Iterable[Framework]) -> Framework:
    """Returns the framework of a call's results. NumPy's arrays may stand beside any other's."""
    others = set(frameworks) - {NUMPY, ARRAYS}
    if len(others) > 1:
        raise TypeError("one call cannot take tensors of both PyTorch and Paddle")
    return others.pop() if others else NUMPY


class _Eager(threading.local):
    """Whether this thread is inside `call_eagerly`, perhaps in the midst of a compilation."""

    is_active = False


eager = _Eager()


def is_compiling() -> bool:
    """Returns whether torch.compile or torch.export is tracing the caller."""
    torch = sys.modules.get("torch")
    return (
        torch is not None
        and torch.compiler.is_compiling()
        and (torch.compiler.is_dynamo_compiling() or not eager.is_active)
    )


def is_watched() -> bool:
    """Returns whether torch.compile has left the caller alone, but would trace what that calls."""
    return "torch._dynamo" in sys.modules and bool(
        sys.modules["torch"]._C._dynamo.eval_frame.get_eval_frame_callback()
    )


def call_eagerly(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    from edgewise._frameworks import dynamo

    return dynamo.call_eagerly(function, *args, **kwargs)


def opaque(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Makes torch.compile call `function` as it is, between two of its graphs."""

    @functools.wraps(function)
    def wrapper(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> Any:
        if is_compiling() or is_watched():
            return call_eagerly(function, *args, **kwargs)
        return function(*args, **kwargs)

    return wrapper
