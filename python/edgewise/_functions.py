"""Dense functions. Inside `jit` they fuse with their neighbours; outside, each is one kernel."""

import math
from collections.abc import Sequence
from typing import Any

from edgewise._checks import check_choice
from edgewise._elements import get_element, widen
from edgewise._frameworks import Tensor
from edgewise._jit import builtin
from edgewise._tracing import elementwise, messages, shapes
from edgewise._tracing.numbers import peek
from edgewise._tracing.trace import check_tensor


def _widen(x: Tensor) -> tuple[Tensor, str]:
    """Returns `x` in the float that a formula is computed in, and the type to round to, once."""
    element = elementwise.as_float(check_tensor("x", x).element)
    return elementwise.cast(x, widen(element)), element


@builtin
def cast(x: Tensor, dtype: object) -> Tensor:
    return elementwise.cast(check_tensor("x", x), get_element(dtype))


@builtin
def concat(tensors: Sequence[Tensor], axis: int = 0, *, dim: int | None = None) -> Tensor:
    return shapes.concat(tensors, axis if dim is None else dim)


@builtin
def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return elementwise.select(condition, x, y)


@builtin
def maximum(x: Tensor, y: Tensor) -> Tensor:
    return elementwise.arithmetic("maximum", x, y)


@builtin
def minimum(x: Tensor, y: Tensor) -> Tensor:
    return elementwise.arithmetic("minimum", x, y)


@builtin
def abs(x: Tensor) -> Tensor:
    return elementwise.absolute(check_tensor("x", x))


@builtin
def exp(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.exp", x)


@builtin
def log(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.log", x)


@builtin
def log1p(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.log1p", x)


@builtin
def sqrt(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.sqrt", x)


@builtin
def rsqrt(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.rsqrt", x)


@builtin
def sin(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.sin", x)


@builtin
def cos(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.cos", x)


@builtin
def tanh(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.tanh", x)


@builtin
def erf(x: Tensor) -> Tensor:
    return elementwise.apply_float("math.erf", x)


@builtin
def relu(x: Tensor) -> Tensor:
    # Unlike a maximum, this has PyTorch's gradient of 0 at 0.
    check_tensor("x", x)
    return where(x <= 0, 0, x)


@builtin
def leaky_relu(x: Tensor, negative_slope: float = 0.01) -> Tensor:
    x, element = _widen(x)
    return elementwise.cast(where(x > 0, x, x * negative_slope), element)


@builtin
def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    # An overflow in the branch not taken would make the gradient NaN.
    x, element = _widen(x)
    return elementwise.cast(where(x > 0, x, (exp(where(x > 0, 0, x)) - 1) * alpha), element)


def _decay(x: Tensor) -> Tensor:
    """Returns exp(-|x|), with a gradient at 0 that suits the branch for x <= 0."""
    return exp(where(x > 0, -x, x))


@builtin
def sigmoid(x: Tensor) -> Tensor:
    x, element = _widen(x)
    decay = _decay(x)
    return elementwise.cast(where(x > 0, 1, decay) / (1 + decay), element)


@builtin
def softplus(x: Tensor) -> Tensor:
    x, element = _widen(x)
    return elementwise.cast(relu(x) + log1p(_decay(x)), element)


@builtin
def silu(x: Tensor) -> Tensor:
    x, element = _widen(x)
    return elementwise.cast(x * sigmoid(x), element)


@builtin
def gelu(x: Tensor, approximate: str = "none") -> Tensor:
    x, element = _widen(x)
    if check_choice("approximate", approximate, ("none", "tanh")) == "tanh":
        step = tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
    else:
        step = erf(x * math.sqrt(0.5))
    return elementwise.cast(0.5 * x * (1 + step), element)


@builtin
def softmax(x: Tensor, axis: int = -1, *, dim: int | None = None) -> Tensor:
    """Along an axis of one tensor. For the edges into each node, see `edge_softmax`."""
    x, element = _widen(x)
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
