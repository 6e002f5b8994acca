"""NumPy's arrays, and the GPU's memory for those who use no framework."""

import operator
from collections.abc import Hashable
from typing import Any, NoReturn

import numpy as np

from edgewise import _native
from edgewise._elements import DTYPE_NAMES
from edgewise._frameworks.base import Framework, Tensor
from edgewise._frameworks.linear import Linear
from edgewise._places import HOST, Place

_BITS_OF_BF16 = np.dtype(np.uint16)


class Array:
    """A tensor on a GPU. `transform` makes one of a NumPy array, and brings it back."""

    def __init__(self, native: _native.Array) -> None:
        if type(native) is not _native.Array:
            raise TypeError("to make an Array, use ew.transform(x, place='cuda:0')")
        self._native = native
        self.shape = native.shape
        self.ndim = len(self.shape)
        self.dtype = DTYPE_NAMES[native.element]
        self.place = Place(native.gpu)

    def __getitem__(self, row: int) -> "Array":
        """Views one row, such as an end of an `edge_index`."""
        if not self.shape:
            raise IndexError("an Array without axes has no rows")
        return Array(self._native.get_row(range(self.shape[0])[operator.index(row)]))

    def item(self) -> Any:
        """Waits for the one element, and returns it as a number."""
        return NUMPY.adopt(ARRAYS.to_numpy(self)).item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(f"an Array is on {self.place}; use ew.transform(x, place='cpu')")

    def __dlpack__(self, **options: Any) -> Any:
        return self._native.to_dlpack().__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._native.to_dlpack().__dlpack_device__()

    def __repr__(self) -> str:
        return f"Array(shape={self.shape}, dtype={self.dtype}, place={self.place})"


class NumPy(Framework):
    name = "numpy"
    form = _native.Form.NUMPY

    def describe(self, tensor: Tensor) -> Hashable:
        return tensor.dtype, tensor.ndim, tensor.shape[1:]

    def get_gpu(self, tensor: Tensor) -> int:
        return HOST

    def export(self, operand: Any) -> Any:
        if type(operand) is not np.ndarray:
            if isinstance(operand, Array):
                return operand._native
            if not isinstance(operand, np.ndarray):
                return operand
            if isinstance(operand, np.ma.MaskedArray):
                raise TypeError("a masked array would lose its mask; pass array.filled(…)")
            operand = np.asarray(operand)
        flags, dtype = operand.flags, operand.dtype
        if not (flags.c_contiguous and flags.aligned and dtype.isnative):
            operand = np.array(operand, dtype.newbyteorder("="), order="C")
        # The one supported type that NumPy does not define itself is bf16.
        return operand.view(_BITS_OF_BF16) if dtype.isbuiltin == 2 else operand

    def adopt(self, result: Any) -> Tensor:
        if type(result) is _native.Array:
            return Array(result)
        if result.dtype is not _BITS_OF_BF16:
            return result
        try:
            from ml_dtypes import bfloat16
        except ImportError:
            raise TypeError("NumPy needs the package ml_dtypes for a result in bfloat16") from None
        return result.view(bfloat16)

    def apply_linear(self, linear: Linear, tensor: Tensor) -> Tensor:
        if isinstance(tensor, Array):
            return super().apply_linear(linear, tensor)
        return linear.run(self.adopt(self.export(tensor)))

    def may_overlap(self, tensor: Tensor) -> bool:
        return isinstance(tensor, np.ndarray)

    def keep(self, operand: Any) -> Any:
        """Returns an operand as it is now, for a backward pass: arrays do not report writes."""
        return operand.copy() if isinstance(operand, np.ndarray) else operand

    def draw_seed(self) -> int:
        return int(np.random.randint(2**63 - 1))


class Arrays(NumPy):
    def describe(self, tensor: Tensor) -> Hashable:
        return tensor.dtype, tensor.ndim, tensor.shape[1:], tensor.place

    def get_gpu(self, tensor: Tensor) -> int:
        return int(tensor._native.gpu)


NUMPY = NumPy()
ARRAYS = Arrays()
