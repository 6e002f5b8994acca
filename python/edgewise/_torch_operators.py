"""The one-shot functions as a PyTorch operator, which torch.compile keeps inside its graph."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from edgewise import _one_shot
from edgewise._derivations import Derived, Gradient
from edgewise._frameworks.torch import TORCH, UNCAPTURED, record


def _execute(
    name: str,
    tensors: list[Tensor],
    options: str,
    rows: Any,
    wanted: list[int],
    cotangents: list[Tensor],
    is_recorded: bool = False,
) -> list[Tensor]:
    arguments = (*tensors, options.split(), _one_shot.count_rows(name, tensors, rows))
    variant, leaves = _one_shot.FUNCTIONS[name]._select(arguments, {})
    callee, operands = variant.prepare(leaves)
    if wanted:
        callee = Derived(callee, Gradient(tuple(wanted), (0,)))
    if is_recorded:
        return list(TORCH.apply(callee, [*operands, *cotangents], variant.gpu))
    with record(callee.name):
        return TORCH.execute(callee.get(), [*operands, *cotangents], variant.gpu)


@torch.library.custom_op("edgewise::one_shot", mutates_args=(), tags=UNCAPTURED)
def _forward(
    name: str,
    features: list[Tensor],
    indices: list[Tensor],
    options: str,
    rows: int | None,
    rows_tensor: Tensor | None,
) -> Tensor:
    count = rows if rows_tensor is None else rows_tensor
    return _execute(name, [*features, *indices], options, count, [], [])[0]


@_forward.register_fake
def _infer_result(
    name: str,
    features: list[Tensor],
    indices: list[Tensor],
    options: str,
    rows: int | None,
    rows_tensor: Tensor | None,
) -> Tensor:
    if name in ("send_uv", "edge_softmax"):
        rows = indices[0].shape[0]
    elif rows_tensor is not None or (name == "segment_reduce" and rows is None):
        rows = torch.library.get_ctx().new_dynamic_size()
    elif name != "segment_reduce" and (rows is None or rows <= 0):
        rows = features[0].shape[0]
    shape = torch.broadcast_shapes(*(each.shape[1:] for each in features))
    dtype = functools.reduce(torch.promote_types, (each.dtype for each in features))
    placed = max([*features, *indices], key=lambda each: each.is_cuda)
    return placed.new_empty((rows, *(shape or [1] * (len(features) - 1))), dtype=dtype)


@torch.library.custom_op("edgewise::one_shot_backward", mutates_args=(), tags=UNCAPTURED)
def _backward(
    name: str, tensors: list[Tensor], options: str, wanted: list[int], cotangent: Tensor
) -> list[Tensor]:
    return _execute(name, tensors, options, cotangent.shape[0], wanted, [cotangent])


@_backward.register_fake
def _infer_gradients(
    name: str, tensors: list[Tensor], options: str, wanted: list[int], cotangent: Tensor
) -> list[Tensor]:
    return [tensors[position].new_empty(tensors[position].shape) for position in wanted]


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.name_, features, indices, ctx.options, *_ = inputs
    ctx.wanted = [position for position, each in enumerate(features) if each.requires_grad]
    ctx.num_features = len(features)
    ctx.save_for_backward(*features, *indices)


def _differentiate(ctx: Any, cotangent: Tensor) -> tuple[Any, ...]:
    tensors = list(ctx.saved_tensors)
    if torch.is_grad_enabled():
        # This gradient will be differentiated, which torch.compile allows only if it runs eagerly.
        results = _execute(
            ctx.name_,
            tensors,
            ctx.options,
            len(cotangent),
            ctx.wanted,
            [cotangent],
            is_recorded=True,
        )
    else:
        results = _backward(ctx.name_, tensors, ctx.options, ctx.wanted, cotangent)
    gradients = [dict(zip(ctx.wanted, results, strict=True)).get(at) for at in range(len(tensors))]
    return None, gradients[: ctx.num_features], gradients[ctx.num_features :], None, None, None


_forward.register_autograd(_differentiate, setup_context=_save)


def is_transformed() -> bool:
    """Returns whether a tangent or a batch may be on its way, which an operator would drop."""
    return bool(torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0)


def call(
    name: str, features: list[Any], indices: list[Any], options: list[str], rows: Any
) -> Tensor:
    features, indices = ([torch.as_tensor(each) for each in own] for own in (features, indices))
    counts = (None, rows) if torch.is_tensor(rows) else (rows, None)
    return _forward(name, features, indices, " ".join(options), *counts)
