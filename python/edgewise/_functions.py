"""Elementwise functions. Inside `jit` they fuse with others; outside, each is one kernel."""

import math
from typing import Any

from edgewise._checks import check_choice
from edgewise._elements import get_element, widen
from edgewise._frameworks import Tensor
from edgewise._jit import builtin, method
from edgewise._tracing import elementwise, messages, shapes
from edgewise._tracing.numbers import peek
from edgewise._tracing.trace import Value, check_tensor


def widen_float(x: Tensor) -> tuple[Tensor, str]:
    """Returns `x` in the float that a formula is computed in, and the type to round to, once."""
    element = elementwise.as_float(check_tensor("x", x).element)
    return elementwise.cast(x, widen(element)), element


@builtin
def cast(x: Tensor, dtype: object) -> Tensor:
    return elementwise.cast(check_tensor("x", x), get_element(dtype))


@builtin
def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return elementwise.select(condition, x, y)


@method
def maximum(x: Tensor, y: Tensor) -> Tensor:
    return elementwise.arithmetic("maximum", x, y)


@method
def minimum(x: Tensor, y: Tensor) -> Tensor:
    return elementwise.arithmetic("minimum", x, y)


@method
def clamp(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    """At a bound the gradient is PyTorch's: 0 beside a number, and half beside a tensor."""
    check_tensor("x", x)
    if min is None and max is None:
        raise TypeError("clamp needs a min, a max or both")
    if min is not None:
        x = maximum(x, min) if isinstance(min, Value) else where(x <= min, min, x)
    if max is not None:
        x = minimum(x, max) if isinstance(max, Value) else where(x >= max, max, x)
    return x


@method
def clip(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    return clamp(x, min, max)


@method
def clamp_min(x: Tensor, min: Any) -> Tensor:
    return clamp(x, min=min)


@method
def clamp_max(x: Tensor, max: Any) -> Tensor:
    return clamp(x, max=max)


@builtin
def stop_gradient(x: Tensor) -> Tensor:
    """Returns `x` as a constant: no gradient passes through it."""
    return messages.stop_gradient(check_tensor("x", x))


@method
def detach(x: Tensor) -> Tensor:
    return stop_gradient(x)


@method
def pow(x: Tensor, exponent: Any) -> Tensor:
    return elementwise.power(x, exponent)


@method
def atan2(y: Tensor, x: Tensor) -> Tensor:
    return elementwise.apply_float("math.atan2", y, x)


@method
def abs(x: Tensor) -> Tensor:
    return elementwise.absolute(check_tensor("x", x))


@method
def exp(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.exp", x)


@method
def log(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.log", x)


@method
def log1p(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.log1p", x)


@method
def sqrt(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.sqrt", x)


@method
def rsqrt(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.rsqrt", x)


@method
def sin(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.sin", x)


@method
def cos(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.cos", x)


@method
def tanh(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.tanh", x)


@method
def erf(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.erf", x)


@method
def relu(x: Tensor) -> Tensor:
    # Unlike a maximum, this has PyTorch's gradient of 0 at 0.
    check_tensor("x", x)
    return where(x <= 0, 0, x)


@method
def leaky_relu(x: Tensor, negative_slope: float = 0.01) -> Tensor:
    x, element = widen_float(x)
    return elementwise.cast(where(x > 0, x, x * negative_slope), element)


@method
def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    # An overflow in the branch not taken would make the gradient NaN.
    x, element = widen_float(x)
    return elementwise.cast(where(x > 0, x, (exp(where(x > 0, 0, x)) - 1) * alpha), element)


def _decay(x: Tensor) -> Tensor:
    """Returns exp(-|x|), with a gradient at 0 that suits the branch for x <= 0."""
    return exp(where(x > 0, -x, x))


@method
def sigmoid(x: Tensor) -> Tensor:
    x, element = widen_float(x)
    decay = _decay(x)
    return elementwise.cast(where(x > 0, 1, decay) / (1 + decay), element)


@method
def softplus(x: Tensor, beta: float | None = None) -> Tensor:
    x, element = widen_float(x)
    if beta is not None:
        return elementwise.cast(softplus(x * beta) / beta, element)
    return elementwise.cast(relu(x) + log1p(_decay(x)), element)


@method
def silu(x: Tensor) -> Tensor:
    x, element = widen_float(x)
    return elementwise.cast(x * sigmoid(x), element)


@method
def gelu(x: Tensor, approximate: str = "none") -> Tensor:
    x, element = widen_float(x)
    if check_choice("approximate", approximate, ("none", "tanh")) == "tanh":
        step = tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
    else:
        step = erf(x * math.sqrt(0.5))
    return elementwise.cast(0.5 * x * (1 + step), element)


@method
def softmax(x: Tensor, axis: int = -1, *, dim: int | None = None) -> Tensor:
    """Along an axis of one tensor. For the edges into each node, see `edge_softmax`."""
    x, element = widen_float(x)
    axis = axis if dim is None else dim
    if x.shape[shapes.check_axis(axis, x.ndim)] == 0:
        return elementwise.cast(x, element)
    powers = exp(x - x.max(axis, keepdims=True))
    return elementwise.cast(powers / powers.sum(axis, keepdims=True), element)


@builtin
def dropout(x: Tensor, p: Any = 0.5, training: bool = True, seed: int | None = None) -> Tensor:
    """Without a seed, each call draws one from the generator of the framework of `x`."""
    messages.check_float("x", check_tensor("x", x))
    if not isinstance(peek(p), (int, float)) or not 0 <= p <= 1:
        raise ValueError(f"p is {p!r}, but must be a number from 0 to 1")
    if not isinstance(peek(seed), (int, type(None))):
        raise TypeError(f"seed is {seed!r}, but must be an integer")
    return messages.dropout(x, p, seed) if training and p else x
