"""The tensors that a traced function is given."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NoReturn

from edgewise._elements import DTYPE_NAMES, FLOATS, get_element
from edgewise._tracing import elementwise, reductions, shapes
from edgewise._tracing.trace import Value, check_tensor


def _refuse(what: str) -> NoReturn:
    raise TypeError(
        f"inside @ew.jit a tensor has no elements yet, so {what}; "
        "use its methods and the functions of edgewise, such as ew.where"
    )


def _operator(function: Callable[..., Value], *first: str) -> tuple[Any, Any]:
    """Returns a method and its reflection."""
    bound = functools.partial(function, *first)
    return (lambda self, other: bound(self, other)), (lambda self, other: bound(other, self))


def _reduction(kind: str, is_ambiguous: bool = False) -> Any:
    def method(
        self: Traced,
        axis: Any = None,
        keepdims: bool = False,
        *,
        dim: Any = None,
        keepdim: bool = False,
    ) -> Value:
        # There x.max(dim=1)[0] means the values, and here it would be the first row.
        if dim is not None and is_ambiguous:
            raise TypeError(f"PyTorch's {kind}(dim=…) has indices too; use a{kind}(dim=…)")
        return reductions.reduce(kind, self, dim if axis is None else axis, keepdims or keepdim)

    return method


def _unpack(values: tuple[Any, ...]) -> Any:
    """Lets a method take a tuple, or its items."""
    return values[0] if len(values) == 1 and isinstance(values[0], (list, tuple)) else values


class _DType(str):
    """A dtype's name, which also equals that dtype of any framework."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return get_element(self) == get_element(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class Traced(Value):
    """Takes the spellings of NumPy and of PyTorch, with NumPy's meaning where they differ."""

    @property
    def dtype(self) -> str:
        return _DType(DTYPE_NAMES[self.element])

    @property
    def T(self) -> Value:
        return shapes.transpose(self, range(self.ndim)[::-1])

    def astype(self, dtype: object) -> Value:
        return elementwise.cast(check_tensor("x", self), get_element(dtype))

    def reshape(self, *shape: Any) -> Value:
        return shapes.reshape(self, _unpack(shape))

    def permute(self, *axes: Any) -> Value:
        return shapes.transpose(self, _unpack(axes))

    def flatten(self, start_dim: int = 0) -> Value:
        return self.reshape(*self.shape[: shapes.check_axis(start_dim, self.ndim)], -1)

    def unsqueeze(self, axis: int) -> Value:
        position = shapes.check_axis(axis, self.ndim + 1)
        return shapes.view(self, [*self.shape[:position], 1, *self.shape[position:]])

    def squeeze(self, axis: int | None = None) -> Value:
        if axis is None:
            raise TypeError("inside @ew.jit, squeeze needs its axis, as the rows could be just one")
        position = shapes.check_axis(axis, self.ndim)
        return self.reshape(*self.shape[:position], *self.shape[position + 1 :])

    def __neg__(self) -> Value:
        if self.element in FLOATS:
            return elementwise.apply_float("arith.negf", self)
        return elementwise.arithmetic("sub", 0, self)

    def __invert__(self) -> Value:
        return elementwise.arithmetic("xor", self, True if self.element == "i1" else -1)

    to, view = astype, reshape
    sum, mean, amax, amin = map(_reduction, ("sum", "mean", "max", "min"))
    max, min = _reduction("max", is_ambiguous=True), _reduction("min", is_ambiguous=True)
    __abs__ = elementwise.absolute
    __getitem__ = shapes.index
    __add__, __radd__ = _operator(elementwise.arithmetic, "add")
    __sub__, __rsub__ = _operator(elementwise.arithmetic, "sub")
    __mul__, __rmul__ = _operator(elementwise.arithmetic, "mul")
    __and__, __rand__ = _operator(elementwise.arithmetic, "and")
    __or__, __ror__ = _operator(elementwise.arithmetic, "or")
    __xor__, __rxor__ = _operator(elementwise.arithmetic, "xor")
    __truediv__, __rtruediv__ = _operator(elementwise.apply_float, "arith.divf")
    __pow__, __rpow__ = _operator(elementwise.power)
    __matmul__, __rmatmul__ = _operator(reductions.matmul)
    __lt__, __gt__ = _operator(elementwise.compare, "lt")
    __le__, __ge__ = _operator(elementwise.compare, "le")
    __eq__ = _operator(elementwise.compare, "eq")[0]
    __ne__ = _operator(elementwise.compare, "ne")[0]

    # Whatever else met a traced tensor would compute once, and be frozen into the program.
    __array_ufunc__ = None

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        _refuse("NumPy cannot take it")

    def __array_function__(self, function: Any, *args: Any) -> NoReturn:
        _refuse(f"NumPy's {function.__name__} cannot take it")

    @classmethod
    def __torch_function__(cls, function: Any, *args: Any, **kwargs: Any) -> NoReturn:
        _refuse(f"PyTorch's {function.__name__} cannot take it")

    def __bool__(self) -> NoReturn:
        _refuse("Python cannot branch on it")

    def __float__(self) -> NoReturn:
        _refuse("it is not a number")

    def __len__(self) -> NoReturn:
        raise TypeError(
            "inside @ew.jit the number of rows stays dynamic; for len(x), use x.shape[0]"
        )

    def __iter__(self) -> NoReturn:
        _refuse("Python cannot loop over it")

    def __repr__(self) -> str:
        return f"Traced(shape={self.shape}, dtype={self.dtype})"
