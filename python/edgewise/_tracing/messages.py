"""The message-passing ops of the `ew` dialect."""

from collections.abc import Sequence
from typing import Any

from edgewise._checks import check_choice
from edgewise._elements import DTYPE_NAMES, FLOATS, promote
from edgewise._tracing.elementwise import broadcast, list_operands
from edgewise._tracing.numbers import Extent, unify
from edgewise._tracing.trace import Value, check_tensor


def check_rows(name: str, tensor: object, rows: Extent = None, unit: str = "") -> Value:
    """Checks a tensor of features, and that it has a row for each of `rows` units."""
    value = check_tensor(name, tensor)
    if value.element not in (*FLOATS, "i32", "i64"):
        raise TypeError(
            f"{name} is {DTYPE_NAMES[value.element]}, but must be a float, int32 or int64"
        )
    if value.ndim == 0:
        raise ValueError(f"{name} has no axes, but needs one for its rows")
    if rows is not None and unify(value.shape[0], rows) is None:
        raise ValueError(f"{name} has {value.shape[0]} rows, but there are {rows} {unit}")
    return value


def _broadcast_features(x: Value, y: Value) -> list[Extent]:
    try:
        return broadcast([x.shape[1:], y.shape[1:]])
    except ValueError:
        raise ValueError(f"the features of x {x.shape} and y {y.shape} do not broadcast") from None


def _emit(
    op: str, operands: Sequence[Value], clauses: str, shape: Sequence[Extent], element: str
) -> Value:
    names, types = list_operands(operands).split(" : ")
    return operands[0].trace.emit_tensor(
        f"ew.{op} {names}{clauses} : ({types}) -> $type", shape, element
    )


def _format_out_size(x: Value, rows: Extent | None) -> str:
    return "" if rows is None else f" out_size {x.trace.emit_count(rows)}"


def check_reduce(reduce_op: str) -> str:
    """PyG says "add" for a sum."""
    if isinstance(reduce_op, str) and reduce_op == "add":
        return "sum"
    return check_choice("reduce_op", reduce_op, ("sum", "mean", "max", "min"))


def check_ties(ties: str) -> None:
    check_choice("ties", ties, ("all", "split", "split_with_zero"))


def _format_clauses(x: Value, reduce_op: str, rows: Extent | None, ties: str) -> str:
    check_ties(ties)
    return _format_out_size(x, rows) + (f" ties = {ties}" if reduce_op in ("max", "min") else "")


def check_message(message_op: str) -> None:
    check_choice("message_op", message_op, ("add", "sub", "mul", "div"))


def send_ue_recv(
    x: Value,
    y: Value,
    src: Value,
    dst: Value,
    message_op: str,
    reduce_op: str,
    rows: Extent | None,
    ties: str,
) -> Value:
    """`rows` must be positive, or None for as many as `x` has."""
    check_message(message_op)
    reduce_op = check_reduce(reduce_op)
    clauses = _format_clauses(x, reduce_op, rows, ties)
    shape = [x.shape[0] if rows is None else rows, *_broadcast_features(x, y)]
    element = promote([x.element, y.element])
    x.trace.ends.append((dst, shape[0]))
    return _emit(
        f"send_ue_recv {message_op} {reduce_op}", [x, y, src, dst], clauses, shape, element
    )


def send_u_recv(
    x: Value, src: Value, dst: Value, reduce_op: str, rows: Extent | None, ties: str
) -> Value:
    reduce_op = check_reduce(reduce_op)
    clauses = _format_clauses(x, reduce_op, rows, ties)
    shape = [x.shape[0] if rows is None else rows, *x.shape[1:]]
    return _emit(f"send_u_recv {reduce_op}", [x, src, dst], clauses, shape, x.element)


def send_uv(x: Value, y: Value, src: Value, dst: Value, message_op: str) -> Value:
    check_message(message_op)
    x.trace.ends += [(src, x.shape[0]), (dst, y.shape[0])]
    shape = [src.shape[0], *_broadcast_features(x, y)]
    return _emit(
        f"send_uv {message_op}", [x, y, src, dst], "", shape, promote([x.element, y.element])
    )


def gather(x: Value, index: Value) -> Value:
    x.trace.ends.append((index, x.shape[0]))
    return _emit("gather", [x, index], "", [index.shape[0], *x.shape[1:]], x.element)


def segment_reduce(data: Value, ids: Value, reduce_op: str, rows: Extent, ties: str) -> Value:
    """`rows` may be 0 only if there are no ids."""
    reduce_op = check_reduce(reduce_op)
    clauses = _format_clauses(data, reduce_op, rows, ties)
    shape = [rows, *data.shape[1:]]
    data.trace.ends.append((ids, rows))
    return _emit(f"segment_reduce {reduce_op}", [data, ids], clauses, shape, data.element)


def check_float(name: str, value: Value) -> Value:
    if value.element not in FLOATS:
        raise TypeError(f"{name} is {DTYPE_NAMES[value.element]}, but must be a float")
    return value


def edge_softmax(logits: Value, dst: Value, rows: Extent | None = None) -> Value:
    check_float("logits", logits)
    out_size = _format_out_size(logits, rows)
    return _emit("edge_softmax", [logits, dst], out_size, logits.shape, logits.element)


def dropout(x: Value, p: Any, seed: Any) -> Value:
    """Without a seed, each call draws one."""
    trace, framework = x.trace, x.trace.framework
    if seed is None:
        seed = trace.add_number(lambda leaves: framework.draw_seed(), "i64")
    else:
        seed = trace.emit_operand(seed, "i64")
    p = trace.emit_operand(p, "f64")
    op = f"ew.dropout {x.name}, {p}, {seed} : ({x.type}, f64, i64) -> $type"
    return trace.emit_tensor(op, x.shape, x.element)


def stop_gradient(x: Value) -> Value:
    if x.element not in FLOATS:
        return x
    return x.trace.emit_tensor(f"ew.stop_gradient {x.name} : $type", x.shape, x.element)
