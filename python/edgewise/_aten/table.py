"""The ATen ops that compile. Each takes ATen's arguments, with traced tensors among them.

A composite op that is missing here is decomposed, and so compiles if its parts do.
"""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from edgewise import _functions as functions
from edgewise import _moments as moments
from edgewise import _parts as parts
from edgewise._elements import FLOATS, get_element
from edgewise._frameworks import Tensor
from edgewise._tracing import elementwise, messages, reductions, shapes
from edgewise._tracing.numbers import Extent, Number, fix, peek


class UnsupportedError(Exception):
    """Says why a call does not compile."""


def _scale(x: Any, factor: Any) -> Any:
    return x if not isinstance(factor, Number) and factor == 1 else x * factor


def _divide(x: Tensor, y: Any, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is not None:
        raise UnsupportedError("a division that rounds is not compiled")
    return x / y


def _power(x: Any, exponent: Any) -> Tensor:
    if type(exponent) in (int, float) and exponent in (1, -1, -2):
        return x if exponent == 1 else 1 / (x if exponent == -1 else x * x)
    return functions.pow(x, exponent)


def _clamp(x: Tensor, low: Any = None, high: Any = None) -> Tensor:
    """A NaN passes, but gets no gradient."""
    return functions.where(x != x, x.detach(), functions.clamp(x, low, high))


def spread_nan(extremum: Tensor, total: Tensor) -> Tensor:
    """Gives a gradient of NaN to each term of an extremum that is NaN. `total` is their sum."""
    is_nan = extremum != extremum
    return functions.where(is_nan, total * functions.where(is_nan, extremum.detach(), 0), extremum)


def _elu(x: Tensor, alpha: Any = 1, scale: Any = 1, input_scale: Any = 1) -> Tensor:
    below = functions.elu(_scale(x, input_scale), alpha)
    return _scale(functions.where(x > 0, x, below), scale)


def _softplus(x: Tensor, beta: Any = 1, threshold: Any = 20) -> Tensor:
    scaled = _scale(x, beta)
    return functions.where(scaled > threshold, x, _scale(functions.softplus(scaled), 1 / beta))


def _along_channels(values: Tensor, x: Tensor) -> Tensor:
    return values.reshape(-1, *[1] * (x.ndim - 2))


def _batch_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    training: bool,
    momentum: Any,
    eps: Any,
    uses_cudnn: bool,
) -> Tensor:
    if training:
        raise UnsupportedError("batch_norm writes its running statistics in training")
    wide, element = functions.widen_float(x)
    scale = functions.rsqrt(variance + eps)
    scale = scale if weight is None else scale * weight
    result = (wide - _along_channels(mean, x)) * _along_channels(scale, x)
    return elementwise.cast(result if bias is None else result + _along_channels(bias, x), element)


def _convert(x: Tensor, dtype: Any) -> Tensor:
    return x if dtype is None else elementwise.cast(x, get_element(dtype))


def _reduction(kind: str) -> Callable[..., Tensor]:
    def reduce(x: Tensor, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
        result = reductions.reduce(kind, _convert(x, dtype), dim or None, keepdim)
        if kind in ("max", "min") and x.element in FLOATS:
            return spread_nan(result, x.sum(dim or None, keepdim))
        return result

    return reduce


def _norm(
    x: Tensor, order: Any = 2, dim: Any = None, keepdim: bool = False, dtype: Any = None
) -> Tensor:
    return moments.norm(_convert(x, dtype), order, dim or None, keepdim)


def _cosine_similarity(x: Tensor, y: Tensor, dim: int = 1, eps: Any = 1e-8) -> Tensor:
    def normalize(own: Tensor) -> Tensor:
        own = expand(own, elementwise.broadcast([x.shape, y.shape]))
        norm = moments.norm(own, 2, dim, True)
        # The bound is applied outside autograd.
        return own / (norm + functions.relu(eps - norm).detach())

    return (normalize(x) * normalize(y)).sum(dim)


def _spread(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def spread(
        x: Tensor, dim: Any = None, *, correction: Any = None, keepdim: bool = False
    ) -> Tensor:
        return function(x, dim or None, keepdim=keepdim, correction=correction)

    return spread


def _log_softmax(x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    wide, element = functions.widen_float(_convert(x, dtype))
    shifted = wide - wide.detach().amax(dim, True)
    return elementwise.cast(shifted - shifted.exp().sum(dim, True).log(), element)


def _measure(x: Tensor, dim: int) -> int:
    """A probe's few rows cannot tell what a part of many is."""
    extent = x.shape[dim]
    if isinstance(extent, Number):
        raise UnsupportedError("it takes a part of the rows")
    return int(extent)


def _cut(x: Tensor, dim: int, part: Any) -> Tensor:
    _measure(x, dim)
    return x[(*[slice(None)] * (dim % x.ndim), part)]


def _slice(x: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: int = 1) -> Tensor:
    return _cut(x, dim, slice(start, end, step))


def _split(function: Callable[..., Any]) -> Callable[..., Any]:
    def split(x: Tensor, sections: Any, dim: int = 0) -> Any:
        _measure(x, dim)
        return function(x, sections, dim)

    return split


def _unbind(x: Tensor, dim: int = 0) -> list[Tensor]:
    return [_cut(x, dim, position) for position in range(_measure(x, dim))]


def _linear(x: Tensor, weight: Tensor, bias: Tensor = None) -> Tensor:
    return x @ weight.T if bias is None else x @ weight.T + bias


def _index_add(x: Tensor, dim: int, index: Tensor, rows: Tensor, alpha: Any = 1) -> Tensor:
    if dim % x.ndim:
        raise UnsupportedError("it adds along another axis than the first")
    rows = messages.check_rows("the source", rows, index.shape[0], "indices")
    return x + _scale(messages.segment_reduce(rows, index, "sum", x.shape[0], "all"), alpha)


def _is_true(x: Tensor) -> Tensor:
    return x if x.element == "i1" else x != 0


def expand(x: Tensor, shape: Sequence[Extent]) -> Tensor:
    if x.ndim == len(shape) and list(map(peek, x.shape)) == list(map(peek, shape)):
        return x
    return x * x.trace.emit_filled(1, shape, x.element)


def reshape(x: Tensor, shape: Sequence[Extent]) -> Tensor:
    def count_before_rows(extents: Sequence[Extent]) -> int:
        return math.prod(itertools.takewhile(lambda extent: type(extent) is int, extents))

    if count_before_rows(x.shape) != count_before_rows(shape):
        raise UnsupportedError("it mixes the rows")
    return shapes.view(x, shape)


_SAME_NAMES = "abs atan2 cos erf exp log log1p maximum minimum relu rsqrt sigmoid silu sin sqrt"

OPS: dict[str, Callable[..., Any]] = {
    **{name: getattr(functions, name) for name in _SAME_NAMES.split()},
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge", "neg")},
    "add": lambda x, y, alpha=1: x + _scale(y, alpha),
    "sub": lambda x, y, alpha=1: x - _scale(y, alpha),
    "rsub": lambda x, y, alpha=1: y - _scale(x, alpha),
    "mul": operator.mul,
    "div": _divide,
    "addcmul": lambda x, y, z, value=1: x + _scale(y * z, value),
    "lerp": lambda x, y, weight: x + weight * (y - x),
    "reciprocal": lambda x: 1 / x,
    "pow": _power,
    "acos": lambda x: functions.atan2(functions.sqrt((1 - x) * (1 + x)), x),
    "atan": lambda x: functions.atan2(x, 1),
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_not": operator.invert,
    "logical_and": lambda x, y: _is_true(x) & _is_true(y),
    "logical_or": lambda x, y: _is_true(x) | _is_true(y),
    "logical_not": lambda x: ~_is_true(x),
    "isnan": lambda x: x != x,
    "where.self": functions.where,
    "where.ScalarSelf": functions.where,
    "where.ScalarOther": functions.where,
    "masked_fill": lambda x, mask, value: functions.where(mask, value, x),
    "clamp": _clamp,
    "clamp_min": _clamp,
    "clamp_max": lambda x, high: _clamp(x, None, high),
    # Activations and normalisation.
    "tanh": functions.tanh,
    "gelu": functions.gelu,
    "leaky_relu": functions.leaky_relu,
    "elu": _elu,
    "celu": lambda x, alpha=1.0: _elu(x, alpha, 1, 1 / alpha),
    "softplus": _softplus,
    "log_sigmoid": lambda x: -functions.softplus(-x),
    "mish": lambda x: x * functions.softplus(x).tanh(),
    "hardtanh": lambda x, low=-1, high=1: _clamp(x, low, high),
    "prelu": lambda x, weight: functions.where(x > 0, x, x * _along_channels(weight, x)),
    "softmax": lambda x, dim, dtype=None: functions.softmax(_convert(x, dtype), dim),
    "log_softmax": _log_softmax,
    "layer_norm": lambda x, shape, weight=None, bias=None, eps=1e-5, uses_cudnn=True: (
        moments.layer_norm(x, shape, weight, bias, eps)
    ),
    "batch_norm": _batch_norm,
    # Reductions. A maximum that also gives its index sends its gradient to that index alone.
    "sum": _reduction("sum"),
    "mean": _reduction("mean"),
    "amax": _reduction("max"),
    "amin": _reduction("min"),
    "max.default": _reduction("max"),
    "min.default": _reduction("min"),
    "linalg_vector_norm": _norm,
    "norm": _norm,
    "cosine_similarity": _cosine_similarity,
    "var.correction": _spread(moments.var),
    "std.correction": _spread(moments.std),
    # Products.
    "linear": _linear,
    "matmul": operator.matmul,
    "mm": operator.matmul,
    "bmm": operator.matmul,
    "addmm": lambda bias, x, y: x @ y + bias,
    "einsum": lambda equation, operands, path=None: parts.einsum(equation, operands),
    "linalg_cross": lambda x, y, dim=-1: parts.cross(x, y, dim),
    # Axes and parts.
    "detach": functions.stop_gradient,
    "transpose": lambda x, first, second: x.transpose(first, second),
    "t": lambda x: x.T,
    "permute": shapes.transpose,
    "__getitem__": shapes.index,
    "select": _cut,
    "slice": _slice,
    "split": _split(parts.split),
    "split_with_sizes": _split(parts.split),
    "chunk": _split(parts.chunk),
    "unbind": _unbind,
    "cat": parts.concat,
    "stack": parts.stack,
    "repeat": lambda x, counts: _repeat(x[(None,) * (len(counts) - x.ndim)], counts),
    "index_select": lambda x, dim, index: x.index_select(dim, index),
    "index_add": _index_add,
    "embedding": lambda table, index: table[index],
}


def _repeat(x: Tensor, counts: Sequence[Any]) -> Tensor:
    for axis, count in enumerate(counts):
        if isinstance(count, Number) and x.shape[axis] == 1:
            x = expand(x, [*x.shape[:axis], count, *x.shape[axis + 1 :]])
        elif count != 1:
            x = parts.concat([x] * fix(count), axis)
    return x


# Ops that need only their first operand and the shape of their result. Its type is always applied.
OPS_BY_SHAPE: dict[str, Callable[[Tensor, Sequence[Extent]], Tensor]] = {
    **dict.fromkeys(["view", "_unsafe_view", "reshape", "squeeze", "unsqueeze"], reshape),
    **dict.fromkeys(["alias", "clone", "_to_copy"], lambda x, shape: x),
    "expand": expand,
    "zeros_like": lambda x, shape: x.trace.emit_filled(0, shape, x.element),
    "ones_like": lambda x, shape: x.trace.emit_filled(1, shape, x.element),
}

PRODUCTS = frozenset(["linear", "matmul", "mm", "bmm", "addmm", "einsum"])
# These take a tensor of indices, if they take a tensor of integers.
INDEXED = frozenset(["__getitem__", "index_select", "index_add", "embedding"])
