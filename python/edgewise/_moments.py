"""Norms, variances and normalisation along axes."""

import math
from typing import Any

from edgewise._frameworks import Tensor
from edgewise._functions import rsqrt, sqrt, where, widen_float
from edgewise._jit import method
from edgewise._tracing import elementwise, reductions
from edgewise._tracing.numbers import fix, peek
from edgewise._tracing.trace import Value, check_tensor


def _take_root(x: Tensor, degree: Any = 2) -> Tensor:
    """As in PyTorch's norms, the gradient at 0 is 0."""
    positive = where(x == 0, 1, x)
    return where(x == 0, 0, sqrt(positive) if degree == 2 else positive ** (1 / degree))


@method
def norm(
    x: Tensor,
    p: Any = 2,
    axis: Any = None,
    keepdims: bool = False,
    *,
    dim: Any = None,
    keepdim: bool = False,
    ord: Any = None,
) -> Tensor:
    """The p-norm of the elements along `axis`, or of all."""
    x, element = widen_float(x)
    p = fix(p if ord is None else ord)
    p = 2 if p is None or p == "fro" else p
    if not isinstance(p, (int, float)) or not (p > 0 or p == -math.inf):
        raise ValueError(f"p is {p!r}, but must be a positive number, -inf or 'fro'")

    def reduce(kind: str, terms: Tensor) -> Tensor:
        return reductions.reduce(kind, terms, dim if axis is None else axis, keepdims or keepdim)

    if math.isinf(p):
        result = reduce("max" if p > 0 else "min", abs(x))
    elif p == 1:
        result = reduce("sum", abs(x))
    else:
        result = _take_root(reduce("sum", x * x if p == 2 else abs(x) ** p), p)
    return elementwise.cast(result, element)


def _compute_variance(x: Tensor, axis: Any, keep: bool, options: dict[str, Any]) -> Tensor:
    given = [value for value in options.values() if value is not None]
    if len(given) > 1 or options.keys() - {"correction", "ddof", "unbiased"}:
        raise TypeError(
            f"a variance takes one of correction, ddof and unbiased, but not {', '.join(options)}"
        )
    correction = given[0] if given else x.trace.framework.name != "numpy"
    axes = reductions.list_axes(x, axis)
    centred = x - x.mean(axes, keepdims=True)
    freedom = math.prod(x.shape[each] for each in axes) - correction
    return (centred * centred).sum(axes, keepdims=keep) / ((freedom + abs(freedom)) / 2)


@method
def var(
    x: Tensor,
    axis: Any = None,
    *,
    dim: Any = None,
    keepdims: bool = False,
    keepdim: bool = False,
    **options: Any,
) -> Tensor:
    """Divides by n for NumPy's arrays, and otherwise by n - 1, as those frameworks do.

    `correction`, `ddof` or `unbiased` says otherwise.
    """
    x, element = widen_float(x)
    variance = _compute_variance(x, dim if axis is None else axis, keepdims or keepdim, options)
    return elementwise.cast(variance, element)


@method
def std(x: Tensor, axis: Any = None, **options: Any) -> Tensor:
    """Takes the arguments of `var`."""
    x, element = widen_float(x)
    return elementwise.cast(_take_root(var(x, axis, **options)), element)


@method
def layer_norm(
    x: Tensor,
    normalized_shape: Any = None,
    weight: Tensor = None,
    bias: Tensor = None,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises the last axes, which have `normalized_shape`; by default, the last alone."""
    x, element = widen_float(x)
    if isinstance(normalized_shape, Value):
        raise TypeError("layer_norm takes a shape first; write layer_norm(x, weight=w, bias=b)")
    if normalized_shape is None:
        normalized_shape = x.shape[-1:] if weight is None else check_tensor("weight", weight).shape
    shape = normalized_shape if isinstance(normalized_shape, (list, tuple)) else [normalized_shape]
    shape = tuple(map(fix, shape))
    if not shape or tuple(map(peek, x.shape[-len(shape) :])) != shape:
        raise ValueError(f"x has the shape {x.shape}, but must end in normalized_shape, {shape}")
    for name, tensor in (("weight", weight), ("bias", bias)):
        if tensor is not None and tuple(map(fix, check_tensor(name, tensor).shape)) != shape:
            raise ValueError(f"{name} has the shape {tensor.shape}, but must have {shape}")

    axes = list(range(x.ndim - len(shape), x.ndim))
    centred = x - x.mean(axes, keepdims=True)
    result = centred * rsqrt((centred * centred).mean(axes, keepdims=True) + eps)
    result = result if weight is None else result * weight
    return elementwise.cast(result if bias is None else result + bias, element)
