"""As much of Runtime.h as it takes to call a module on NumPy arrays."""

import ctypes as c
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import edgewise
import numpy as np
from numpy.typing import NDArray

DTYPES = ("f2", None, "f4", "f8", "i4", "i8", "?", "i1", "u1", "i2")
HOST, GPU = 0, 1
Shape = c.c_int64 * 16

library = c.CDLL(str(Path(edgewise.__file__).parent / "lib" / "libEdgewiseRuntime.so"))
library.ewGetLastError.restype = c.c_char_p


class EdgewiseError(Exception):
    pass


def call(name: str, *arguments: object) -> None:
    if getattr(library, name)(*arguments):
        raise EdgewiseError(library.ewGetLastError().decode())


class Place(c.Structure):
    _fields_ = (("kind", c.c_int), ("index", c.c_int))


class Properties(c.Structure):
    _fields_ = (("numbers", c.c_int64 * 8), ("name", c.c_char * 256))


class Tensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("dtype", c.c_int),
        ("rank", c.c_int),
        ("shape", Shape),
        ("place", Place),
    )


class Parameter(c.Structure):
    _fields_ = (
        ("dtype", c.c_int),
        ("rank", c.c_int),
        ("shape", Shape),
        ("is_static", c.c_bool),
        ("place", Place),
        ("split", c.c_int32),
        ("role", c.c_int),
    )


class Signature(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("num_arguments", c.c_size_t),
        ("arguments", c.POINTER(Parameter)),
        ("num_results", c.c_size_t),
    )


def get_device_name() -> str:
    properties = Properties()
    call("ewGetDeviceProperties", Place(GPU, 0), c.byref(properties))
    return str(properties.name.decode())


def view(array: NDArray[Any], dtype: int, place: int = HOST) -> Tensor:
    return Tensor(array.ctypes.data, dtype, array.ndim, Shape(*array.shape), Place(place, 0))


def upload(values: NDArray[Any], parameter: Parameter) -> Tensor:
    array = np.asarray(values, DTYPES[parameter.dtype], order="C")
    tensor = view(array, parameter.dtype, parameter.place.kind)
    call("ewTensorAllocate", c.byref(tensor))
    call("ewTensorCopy", c.byref(view(array, parameter.dtype)), c.byref(tensor))
    return tensor


def download(tensor: Tensor) -> NDArray[Any]:
    array = np.empty(tensor.shape[: tensor.rank], DTYPES[tensor.dtype])
    call("ewTensorCopy", c.byref(tensor), c.byref(view(array, tensor.dtype)))
    return array


class Bound:
    """A module's function, with its arguments at their places."""

    def __init__(self, path: Path, inputs: Sequence[NDArray[Any]]) -> None:
        self.module, self.binding, function = c.c_void_p(), c.c_void_p(), c.POINTER(Signature)()
        call("ewModuleLoad", bytes(path), c.byref(self.module))
        call("ewModuleGetFunction", self.module, None, c.byref(function))
        parameters = function[0].arguments[: function[0].num_arguments]
        self.arguments = [upload(*pair) for pair in zip(inputs, parameters, strict=True)]

        def pack(is_static: bool) -> tuple[object, c.c_size_t]:
            pairs = zip(self.arguments, parameters, strict=True)
            chosen = [tensor for tensor, own in pairs if own.is_static == is_static]
            return (Tensor * len(chosen))(*chosen), c.c_size_t(len(chosen))

        call("ewBindingCreate", function, *pack(True), c.byref(self.binding))
        self.results = (Tensor * function[0].num_results)()
        self.operands = (
            self.binding,
            *pack(False),
            self.results,
            c.c_size_t(len(self.results)),
            None,
        )

    def __call__(self) -> None:
        """Returns when the GPU is done. The last results are freed first."""
        for result in self.results:
            library.ewTensorFree(c.byref(result))
        call("ewBindingCall", *self.operands)

    def compute(self) -> list[NDArray[Any]]:
        self()
        return [download(result) for result in self.results]

    def close(self) -> None:
        library.ewBindingDestroy(self.binding)
        for tensor in [*self.arguments, *self.results]:
            library.ewTensorFree(c.byref(tensor))
        library.ewModuleDestroy(self.module)
