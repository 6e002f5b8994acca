"""The tensors that a traced function is given."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any, NoReturn

from edgewise._checks import MissingOpError
from edgewise._elements import DTYPE_NAMES, FLOATS, get_element
from edgewise._tracing import contractions, elementwise, reductions, shapes
from edgewise._tracing.trace import Value, check_tensor

_GENERAL_ADVICE = (
    "write it with the ops that docs/python.md lists, or apply it outside the function and pass "
    "the result as an argument"
)
_ADVICE = {
    name: advice
    for names, advice in {
        "index_add index_add_ scatter scatter_ scatter_add scatter_add_ scatter_reduce": (
            "sum rows with graph.reduce, or with ew.segment_sum"
        ),
        "gather take take_along_dim": "look rows up with table[index]",
        "expand expand_as broadcast_to": "operands broadcast by themselves, after x[:, None]",
        "repeat tile": "join copies with ew.concat",
        "masked_fill masked_fill_": "use ew.where(mask, value, x)",
        "mT swapaxes": "use x.transpose(-2, -1)",
        "cat concatenate hstack": "use ew.concat",
        "matmul mm bmm linear": "use the operator @",
        "zeros_like ones_like full_like": "use ew.where(mask, number, x), or just the number",
        "sign": "use ew.where(x > 0, 1.0, 0.0) - ew.where(x < 0, 1.0, 0.0)",
        "acos arccos": "use ew.atan2(ew.sqrt(1 - x * x), x)",
        "log_softmax logsumexp": "write it out with amax, exp, sum and log",
        "item tolist numpy": "it has no elements yet, so return it and read them outside",
    }.items()
    for name in names.split()
}


def get_advice(name: str) -> str:
    """Returns the way round an op that is missing."""
    return _ADVICE.get(name, _GENERAL_ADVICE)


def _missing(symbol: str) -> Any:
    def method(self: Traced, other: Any) -> NoReturn:
        raise MissingOpError(f"inside @ew.jit a tensor has no '{symbol}'; {_GENERAL_ADVICE}")

    return method


def _refuse(what: str, advice: str | None = None) -> NoReturn:
    advice = advice or "use its methods and the functions of edgewise, such as ew.where"
    raise TypeError(f"inside @ew.jit a tensor has no elements yet, so {what}; {advice}")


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
        if isinstance(axis, Value):
            raise TypeError(
                f"the axis of {kind} is a tensor; for two, use ew.maximum or ew.minimum"
            )
        result = reductions.reduce(kind, self, dim if axis is None else axis, keepdims or keepdim)
        if is_ambiguous and axis is not None and self.trace.framework.name == "torch":
            result = copy.copy(result)
            result.pair_in_pytorch = kind
        return result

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
    """Takes the spellings of NumPy and of PyTorch, with NumPy's meaning where they differ.

    `_jit.method` adds the functions that have a formula, such as `relu` and `var`.
    """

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

    def transpose(self, *axes: Any) -> Value:
        """Takes PyTorch's two axes to swap, or NumPy's and Paddle's permutation."""
        order = list(_unpack(axes) or range(self.ndim)[::-1])
        if len(axes) == 2 and (self.ndim != 2 or self.trace.framework.name == "torch"):
            first, second = (shapes.check_axis(axis, self.ndim) for axis in axes)
            order = list(range(self.ndim))
            order[first], order[second] = second, first
        return shapes.transpose(self, order)

    def t(self) -> Value:
        return self.T

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[shapes.check_axis(dim, self.ndim)]

    def dim(self) -> int:
        return self.ndim

    def contiguous(self) -> Value:
        return self

    def index_select(self, dim: int, index: Any) -> Value:
        if shapes.check_axis(dim, self.ndim) != 0:
            raise TypeError("index_select takes rows alone; permute that axis to the front")
        return shapes.look_up(self, check_tensor("the index", index))

    def square(self) -> Value:
        return elementwise.power(self, 2)

    def flatten(self, start_dim: int = 0, end_dim: int = -1) -> Value:
        first, last = (shapes.check_axis(axis, self.ndim) for axis in (start_dim, end_dim))
        return self.reshape(*self.shape[:first], -1, *self.shape[last + 1 :])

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
    clone = copy = contiguous
    float = functools.partialmethod(astype, "float32")
    double = functools.partialmethod(astype, "float64")
    half = functools.partialmethod(astype, "float16")
    bfloat16 = functools.partialmethod(astype, "bfloat16")
    long = functools.partialmethod(astype, "int64")
    __floordiv__ = __rfloordiv__ = _missing("//")
    __mod__ = __rmod__ = _missing("%")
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
    __matmul__, __rmatmul__ = _operator(contractions.matmul)
    __lt__, __gt__ = _operator(elementwise.compare, "lt")
    __le__, __ge__ = _operator(elementwise.compare, "le")
    __eq__ = _operator(elementwise.compare, "eq")[0]
    __ne__ = _operator(elementwise.compare, "ne")[0]
    add, sub, mul, div, neg = __add__, __sub__, __mul__, __truediv__, __neg__
    matmul = mm = bmm = __matmul__

    def __getattr__(self, name: str) -> Any:
        """The package's functions make themselves methods. Then come those of PyTorch."""
        if name.startswith("_"):
            raise AttributeError(name)
        if self.trace.framework.name == "torch" and not name.endswith("_"):
            from edgewise._aten.tracing import find_attribute

            if (attribute := find_attribute(self, name)) is not None:
                return attribute
        if name.endswith("_") and hasattr(Traced, name[:-1]):
            advice = f"nothing is written in place there, so use the result of .{name[:-1]}()"
        else:
            advice = get_advice(name)
        raise MissingOpError(f"inside @ew.jit a tensor has no '{name}'; {advice}")

    # Whatever else met a traced tensor would compute once, and be frozen into the program.
    __array_ufunc__ = None

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        _refuse("NumPy cannot take it")

    def __array_function__(self, function: Any, *args: Any) -> NoReturn:
        _refuse(f"NumPy's {function.__name__} cannot take it")

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        from edgewise._aten.tracing import trace_call

        return trace_call(function, args, kwargs or {})

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        _refuse("it cannot be written in place")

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
