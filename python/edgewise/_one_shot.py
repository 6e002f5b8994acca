"""Message passing over indices that are used once, with Paddle's result shapes.

Each function takes its features, its indices, its options and a number of rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgewise._checks import check_integer
from edgewise._elements import promote, widen
from edgewise._frameworks import Tensor, find_framework, get_framework, import_tensor
from edgewise._indices import can_survey, check_indices, copy_to_host
from edgewise._jit import builtin
from edgewise._tracing import elementwise, messages, shapes
from edgewise._tracing.messages import check_rows
from edgewise._tracing.numbers import Number, unify
from edgewise._tracing.trace import Value, active, check_tensor


def _flatten(name: str, indices: Any) -> Value:
    value = check_tensor(name, indices)
    check_indices(name, value.shape, value.element)
    value = value if value.ndim == 1 else shapes.view(value, value.shape[:1])
    return elementwise.cast(value, widen(value.element))


def _check_ends(src_index: Any, dst_index: Any) -> tuple[Value, Value]:
    src, dst = _flatten("src_index", src_index), _flatten("dst_index", dst_index)
    if unify(src.shape[0], dst.shape[0]) is None:
        raise ValueError(f"src_index has {src.shape[0]} indices, but dst_index has {dst.shape[0]}")
    element = promote([src.element, dst.element])
    return elementwise.cast(src, element), elementwise.cast(dst, element)


def _as_matrix(result: Value) -> Value:
    return shapes.view(result, [*result.shape, 1]) if result.ndim == 1 else result


@builtin
def send_ue_recv(
    x: Tensor, y: Tensor, src: Tensor, dst: Tensor, options: Sequence[str], rows: Any
) -> Tensor:
    message_op, reduce_op, ties = options
    src, dst = _check_ends(src, dst)
    x, y = check_rows("x", x), check_rows("y", y, src.shape[0], "edges")
    rows = rows if rows > 0 else None
    return _as_matrix(messages.send_ue_recv(x, y, src, dst, message_op, reduce_op, rows, ties))


@builtin
def send_u_recv(x: Tensor, src: Tensor, dst: Tensor, options: Sequence[str], rows: Any) -> Tensor:
    reduce_op, ties = options
    rows = rows if rows > 0 else None
    return messages.send_u_recv(check_rows("x", x), *_check_ends(src, dst), reduce_op, rows, ties)


@builtin
def send_uv(
    x: Tensor, y: Tensor, src: Tensor, dst: Tensor, options: Sequence[str], rows: Any
) -> Tensor:
    x, y = check_rows("x", x), check_rows("y", y)
    return _as_matrix(messages.send_uv(x, y, *_check_ends(src, dst), options[0]))


@builtin
def segment_reduce(data: Tensor, ids: Tensor, options: Sequence[str], rows: Any) -> Tensor:
    reduce_op, ties = options
    ids = _flatten("segment_ids", ids)
    data = check_rows("data", data, ids.shape[0], "segment_ids")
    if not rows and ids.shape[0]:
        raise ValueError(f"num_segments is 0, but there are {ids.shape[0]} segment_ids")
    return messages.segment_reduce(data, ids, reduce_op, rows, ties)


@builtin
def edge_softmax(logits: Tensor, dst: Tensor, options: Sequence[str], rows: Any) -> Tensor:
    dst = _flatten("dst_index", dst)
    return messages.edge_softmax(check_rows("logits", logits, dst.shape[0], "edges"), dst)


FUNCTIONS: dict[str, Any] = {
    function.__name__: function
    for function in (send_ue_recv, send_u_recv, send_uv, segment_reduce, edge_softmax)
}


def _read_count(name: str, count: Any, lowest: int) -> Any:
    if isinstance(count, Number):
        return count
    if isinstance(count, Value):
        raise TypeError(f"inside @ew.jit, {name} must be a number, not a tensor")
    if find_framework(type(count := import_tensor(count))):
        if any(extent != 1 for extent in count.shape):
            raise ValueError(f"{name} has the shape {tuple(count.shape)}, but must be one integer")
        count = count.item()
    count = check_integer(name, count, lowest)
    return count if active.trace is None else active.trace.facts.lift(count)


def _check_ascending(segment_ids: Tensor) -> int:
    """Returns the last of them."""
    if can_survey("segment_ids", segment_ids):
        end, *_ = get_framework("", segment_ids).survey(segment_ids, segment_ids, copies=False)
        _, highest, ascends = end[0]
        if ascends:
            return int(highest)
    ids = copy_to_host("segment_ids", segment_ids)
    if (falls := ids[1:] < ids[:-1]).any():
        at = np.argmax(falls) + 1
        raise ValueError(
            f"segment_ids must ascend, but segment_ids[{at}] is {ids[at]}, after {ids[at - 1]}"
        )
    return int(ids[-1]) if ids.size else -1


def count_rows(name: str, tensors: Sequence[Tensor], rows: Any) -> Any:
    """Returns the number of rows to call a function with, given the one that the user gave."""
    if name != "segment_reduce":
        return 0 if rows is None else _read_count("out_size", rows, -(2**63))
    if active.trace is None:
        last = _check_ascending(tensors[1])
        if rows is None:
            return max(last, 0) + 1 if tensors[1].shape[0] else 0
    elif rows is None:
        raise TypeError("inside @ew.jit, the segment functions need num_segments")
    return _read_count("num_segments", rows, 0)
