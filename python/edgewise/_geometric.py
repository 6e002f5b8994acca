"""The functions of `paddle.geometric`, for the tensors of any framework.

Indices are `[E]`, `[E, 1]` or lists. `ties` says whether edges that tie for a maximum or minimum
each get "all" of the gradient, or "split" it. `name` is Paddle's, and has no effect. Edges that
are used more than once are faster as a `Graph`.
"""

from typing import Any

from edgewise import _one_shot
from edgewise._frameworks import Tensor, is_compiling, opaque
from edgewise._indices import as_tensor
from edgewise._to_static import get_value_types, untranslated


@untranslated("AST", "SOT")
def _call(
    name: str, features: list[Tensor], indices: list[Any], options: list[str], rows: Any
) -> Tensor:
    if is_compiling():
        from edgewise._torch_operators import call, is_transformed

        if not is_transformed():
            return call(name, features, indices, options, rows)
    return _run(name, features, indices, options, rows)


@opaque
def _run(
    name: str, features: list[Tensor], indices: list[Any], options: list[str], rows: Any
) -> Tensor:
    tensors = [*features, *map(as_tensor, indices)]
    if (kinds := get_value_types()) and any(isinstance(each, kinds) for each in [*tensors, rows]):
        from edgewise._paddle_operators import call

        return call(name, features, indices, options, rows)
    return _one_shot.FUNCTIONS[name](*tensors, options, _one_shot.count_rows(name, tensors, rows))


def send_ue_recv(
    x: Tensor,
    y: Tensor,
    src_index: Any,
    dst_index: Any,
    message_op: str = "add",
    reduce_op: str = "sum",
    out_size: Any = None,
    name: str | None = None,
    *,
    ties: str = "all",
) -> Tensor:
    """Combines `x[src_index]` with `y`, a row for each edge, and reduces that by `dst_index`.

    The result has `out_size` rows or, unless that is positive, as many as `x`. Two operands of
    rank 1 give one column.
    """
    options = [message_op, reduce_op, ties]
    return _call("send_ue_recv", [x, y], [src_index, dst_index], options, out_size)


def send_u_recv(
    x: Tensor,
    src_index: Any,
    dst_index: Any,
    reduce_op: str = "sum",
    out_size: Any = None,
    name: str | None = None,
    *,
    ties: str = "all",
) -> Tensor:
    """Reduces `x[src_index]` by `dst_index`, to `out_size` rows or as many as `x` has."""
    return _call("send_u_recv", [x], [src_index, dst_index], [reduce_op, ties], out_size)


def send_uv(
    x: Tensor,
    y: Tensor,
    src_index: Any,
    dst_index: Any,
    message_op: str = "add",
    name: str | None = None,
) -> Tensor:
    """Combines `x[src_index]` with `y[dst_index]`. Two operands of rank 1 give one column."""
    return _call("send_uv", [x, y], [src_index, dst_index], [message_op], None)


def edge_softmax(logits: Tensor, dst_index: Any) -> Tensor:
    """Normalises each feature over the edges that share a destination."""
    return _call("edge_softmax", [logits], [dst_index], [], None)


def segment_sum(
    data: Tensor, segment_ids: Any, name: str | None = None, *, num_segments: Any = None
) -> Tensor:
    """Sums the rows that share an id. Ids ascend; by default the last sets the number of rows."""
    return _call("segment_reduce", [data], [segment_ids], ["sum", "all"], num_segments)


def segment_mean(
    data: Tensor, segment_ids: Any, name: str | None = None, *, num_segments: Any = None
) -> Tensor:
    """Like `segment_sum`, for the mean."""
    return _call("segment_reduce", [data], [segment_ids], ["mean", "all"], num_segments)


def segment_max(
    data: Tensor,
    segment_ids: Any,
    name: str | None = None,
    *,
    num_segments: Any = None,
    ties: str = "all",
) -> Tensor:
    """Like `segment_sum`, for the maximum."""
    return _call("segment_reduce", [data], [segment_ids], ["max", ties], num_segments)


def segment_min(
    data: Tensor,
    segment_ids: Any,
    name: str | None = None,
    *,
    num_segments: Any = None,
    ties: str = "all",
) -> Tensor:
    """Like `segment_sum`, for the minimum."""
    return _call("segment_reduce", [data], [segment_ids], ["min", ties], num_segments)
