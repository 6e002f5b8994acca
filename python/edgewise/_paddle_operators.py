"""The one-shot functions as operators of Paddle's static programs, which call back into Python."""

import itertools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import paddle
from paddle.jit.dy2static.py_layer import StaticPyLayerContext
from paddle.pir import Value

from edgewise import _one_shot
from edgewise._checks import check_integer
from edgewise._derivations import Derived, Gradient
from edgewise._elements import DTYPE_NAMES, get_element, promote
from edgewise._frameworks import Tensor
from edgewise._frameworks.paddle import PADDLE
from edgewise._indices import as_tensor

# An extent that is known only when the program runs.
_DYNAMIC = -1

# Paddle runs independent operators on several threads, but entering dynamic mode swaps globals.
_lock = threading.Lock()
# Paddle knows an operator's functions by its name, and keeps those with "_grad" for itself.
_serials = itertools.count()


def _append(
    name: str,
    run: Callable[..., Sequence[Tensor]],
    operands: Sequence[Value],
    types: Sequence[tuple[Sequence[int], Any]],
) -> list[Value]:
    """Adds an operator to the program. `types` are the shapes and dtypes of its results."""

    def execute(*tensors: Tensor) -> tuple[Tensor, ...]:
        with _lock, paddle.base.dygraph.guard():
            # Paddle deadlocks if one of its threads frees our memory while another adopts some.
            return tuple(result.clone() for result in run(*tensors))

    def infer(*_: Any) -> tuple[Any, ...]:
        return tuple(paddle.static.MetaTensor(shape=shape, dtype=dtype) for shape, dtype in types)

    # `paddle.static.register_op` would enter dynamic mode outside the lock.
    results = paddle._C_ops._run_python_op(
        *operands,
        name=f"edgewise_{name}_{next(_serials)}",
        input_names=[f"operand{at}" for at in range(len(operands))],
        output_names=[f"result{at}" for at in range(len(types))],
        attrs={"infer_meta_fn_ptr": infer, "fn_ptr": execute},
        inplace_map={},
    )
    return list(results)


def _execute(
    name: str,
    tensors: Sequence[Tensor],
    options: list[str],
    rows: int,
    wanted: tuple[int, ...] = (),
    cotangent: Tensor = None,
) -> Sequence[Tensor]:
    """Returns the result, or the gradients of the tensors at the positions `wanted`."""
    variant, leaves = _one_shot.FUNCTIONS[name]._select((*tensors, options, rows), {})
    callee, operands = variant.prepare(leaves)
    if wanted:
        callee, operands = Derived(callee, Gradient(wanted, (0,))), [*operands, cotangent]
    return PADDLE.execute(callee.get(), operands, variant.gpu)


def _infer_rows(name: str, features: list[Value], indices: list[Value], rows: Any) -> int:
    if name in ("send_uv", "edge_softmax"):
        return int(indices[0].shape[0])
    if isinstance(rows, (Value, paddle.Tensor)):
        return _DYNAMIC
    if name == "segment_reduce":
        return _DYNAMIC if rows is None else check_integer("num_segments", rows, 0)
    return max(int(_one_shot.count_rows(name, [], rows)), 0) or int(features[0].shape[0])


def _infer_row_shape(features: list[Value]) -> list[int]:
    # Extents that do not broadcast are refused when the operator runs.
    axes = itertools.zip_longest(*(each.shape[:0:-1] for each in features), fillvalue=1)
    shape = [max(set(extents) - {1}, default=1) for extents in axes][::-1]
    return shape or [1] * (len(features) - 1)


def _as_value(operand: Any) -> Value:
    return operand if isinstance(operand, Value) else paddle.assign(np.asarray(as_tensor(operand)))


def call(
    name: str, features: list[Any], indices: list[Any], options: list[str], rows: Any
) -> Value:
    features, indices = ([_as_value(each) for each in own] for own in (features, indices))
    count = len(features) + len(indices)
    operands = [*features, *indices, *([rows] if isinstance(rows, Value) else [])]
    element = promote([get_element(each.dtype) for each in features])
    shape = [_infer_rows(name, features, indices, rows), *_infer_row_shape(features)]
    result_type = shape, getattr(paddle, DTYPE_NAMES[element])
    wanted = tuple(
        at
        for at, each in enumerate(features)
        if not each.stop_gradient and paddle.is_floating_point(each)
    )
    # A closure that held a `Value` would outlive its program.
    fixed_rows = None if isinstance(rows, Value) else rows

    def run_forward(*tensors: Tensor) -> Sequence[Tensor]:
        own_rows = tensors[count] if len(tensors) > count else fixed_rows
        tensors = tensors[:count]
        return _execute(name, tensors, options, _one_shot.count_rows(name, tensors, own_rows))

    def run_backward(cotangent: Tensor, *tensors: Tensor) -> Sequence[Tensor]:
        return _execute(name, tensors, options, cotangent.shape[0], wanted, cotangent)

    if not wanted:
        return _append(name, run_forward, operands, [result_type])[0]
    context = StaticPyLayerContext()
    # A PyLayer merges equal operands, and would then expect fewer gradients.
    operands = [
        paddle.assign(each) if any(map(each.is_same, operands[:at])) else each
        for at, each in enumerate(operands)
    ]

    def forward(*values: Value) -> Value:
        (result,) = _append(name, run_forward, values, [result_type])
        context.save_for_backward(*values[:count])
        return result

    def backward(cotangent: Value) -> list[Value | None]:
        saved = context.saved_tensor()
        types = [(saved[at].shape, saved[at].dtype) for at in wanted]
        results = _append(f"{name}_backward", run_backward, [cotangent, *saved], types)
        gradients = dict(zip(wanted, results, strict=True))
        return [gradients.get(at) for at in range(len(operands))]

    return paddle.static.nn.static_pylayer(forward, operands, backward)
