"""Paddle's tensors and autograd."""

import itertools
from collections.abc import Hashable, Sequence
from typing import Any, NoReturn

import paddle
from paddle.utils import dlpack

from edgewise._elements import get_element
from edgewise._frameworks.base import SECOND_DERIVATIVE, Framework, Resolver, Stream, Tensor
from edgewise._frameworks.numpy import NUMPY
from edgewise._places import HOST, parse_place


class _Gradient(paddle.autograd.PyLayer):
    """A node of its own, so that differentiating through it fails rather than gives zero."""

    @staticmethod
    def forward(context: Any, function: Any, gpu: int, *operands: Any) -> tuple[Tensor, ...]:
        return tuple(PADDLE.execute(function, operands, gpu))

    @staticmethod
    def backward(context: Any, *cotangents: Tensor) -> NoReturn:
        raise NotImplementedError(SECOND_DERIVATIVE)


def _as_tuple(results: Any) -> tuple[Tensor, ...]:
    return (results,) if paddle.is_tensor(results) else tuple(results)


class _Call(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context: Any, resolve: Resolver, gpu: int, *operands: Any) -> tuple[Tensor, ...]:
        results = PADDLE.execute(resolve(()), operands, gpu)
        tensors = [each for each in operands if paddle.is_tensor(each)]
        context.save_for_backward(*tensors)
        context.versions = [tensor.inplace_version for tensor in tensors]
        context.others = [None if paddle.is_tensor(each) else NUMPY.keep(each) for each in operands]
        context.needed = [PADDLE.needs_gradient(each) for each in operands]
        context.resolve, context.gpu = resolve, gpu
        context.are_floats = [result.is_floating_point() for result in results]
        context.mark_non_differentiable(*(each for each in results if not each.is_floating_point()))
        return tuple(results)

    @staticmethod
    def backward(context: Any, *cotangents: Tensor) -> tuple[Tensor, ...]:
        tensors = context.saved_tensor()
        if [tensor.inplace_version for tensor in tensors] != context.versions:
            raise RuntimeError("a tensor that the gradient needs was modified in place")
        saved = iter(tensors)
        operands = [next(saved) if other is None else other for other in context.others]
        operands += itertools.compress(cotangents, context.are_floats)
        wanted = tuple(index for index, need in enumerate(context.needed) if need)
        results = _Gradient.apply(context.resolve(wanted), context.gpu, *operands)
        gradients = dict(zip(wanted, _as_tuple(results), strict=True))
        return tuple(gradients.get(at) for at, other in enumerate(context.others) if other is None)


class Paddle(Framework):
    name = "paddle"

    def describe(self, tensor: Tensor) -> Hashable:
        return tensor.dtype, tensor.ndim, tuple(tensor.shape)[1:], self.get_gpu(tensor)

    def get_gpu(self, tensor: Tensor) -> int:
        place = tensor.place
        return HOST if place.is_cpu_place() or place.is_cuda_pinned_place() else parse_place(place)

    def export(self, operand: Any) -> Any:
        if not isinstance(operand, paddle.Tensor):
            return NUMPY.export(operand)
        if not operand.is_dense():
            raise TypeError("a tensor is sparse, but must be dense")
        return dlpack.to_dlpack(
            operand if operand.is_contiguous() else operand.detach().contiguous()
        )

    def adopt(self, result: Any) -> Tensor:
        return dlpack.from_dlpack(result)

    def draw_seed(self) -> int:
        high, low = paddle.randint(0, 2**31 - 1, [2]).tolist()
        return int(high << 31 | low)

    def get_stream(self, gpu: int) -> Stream:
        return gpu, paddle.device.current_stream(f"gpu:{gpu}").stream_base.cuda_stream

    def get_autocast(self, gpu: int) -> str | None:
        return get_element(paddle.get_autocast_dtype()) if paddle.is_autocast_enabled() else None

    def needs_gradient(self, operand: Any) -> bool:
        return (
            isinstance(operand, paddle.Tensor)
            and not operand.stop_gradient
            and operand.is_floating_point()
        )

    def apply(self, resolve: Resolver, operands: Sequence[Any], gpu: int) -> Sequence[Tensor]:
        if paddle.is_grad_enabled() and any(map(self.needs_gradient, operands)):
            return _as_tuple(_Call.apply(resolve, gpu, *operands))
        return self.execute(resolve(()), operands, gpu)


PADDLE = Paddle()
