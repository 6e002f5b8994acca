"""Paddle's tensors and autograd."""

import itertools
from collections.abc import Hashable, Sequence
from typing import Any, NoReturn

import paddle
from paddle.utils import dlpack

from edgewise._elements import get_element
from edgewise._frameworks.autograd import SECOND_DERIVATIVE, Tape
from edgewise._frameworks.base import Framework, Stream, Tensor
from edgewise._frameworks.numpy import NUMPY
from edgewise._places import HOST, parse_place
from edgewise._routine import Callee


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


def _run_gradient(function: Any, gpu: int, operands: list[Any]) -> tuple[Tensor, ...]:
    return _as_tuple(_Gradient.apply(function, gpu, *operands))


class _Call(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context: Any, tape: Tape, *operands: Any) -> tuple[Tensor, ...]:
        results = PADDLE.execute(tape.callee.get(tape.saving), operands, tape.gpu)
        saved = tape.select_saved(operands, results)
        context.tape, context.versions = tape, [tensor.inplace_version for tensor in saved]
        context.are_tensors = list(map(paddle.is_tensor, operands))
        context.intermediates = {
            position: (operand.shape, operand.dtype, operand.place)
            for position, operand in enumerate(operands)
            if PADDLE.needs_gradient(operand) and not operand.is_leaf
        }
        context.save_for_backward(*saved)
        context.mark_non_differentiable(*tape.select_constant(results))
        context.set_materialize_grads(False)
        return tuple(results)

    @staticmethod
    def backward(context: Any, *cotangents: Tensor | None) -> tuple[Tensor | None, ...]:
        saved = context.saved_tensor()
        if [tensor.inplace_version for tensor in saved] != context.versions:
            raise RuntimeError("a tensor that the gradient needs was modified in place")
        gradients = context.tape.run_backward(saved, cotangents, _run_gradient)
        # Paddle has already scheduled the node that made such an operand, and crashes on None.
        for position, (shape, dtype, place) in context.intermediates.items():
            if gradients[position] is None:
                gradients[position] = paddle.zeros(shape, dtype, device=place)
        return tuple(itertools.compress(gradients, context.are_tensors))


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
        if not operand._is_initialized() and operand.size:
            raise TypeError("a tensor has no storage, so it cannot be read")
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

    def owns(self, operand: Any) -> bool:
        return isinstance(operand, paddle.Tensor)

    def needs_gradient(self, operand: Any) -> bool:
        return (
            isinstance(operand, paddle.Tensor)
            and not operand.stop_gradient
            and operand.is_floating_point()
        )

    def apply(self, callee: Callee, operands: Sequence[Any], gpu: int) -> Sequence[Tensor]:
        if paddle.is_grad_enabled() and any(map(self.needs_gradient, operands)):
            tape = Tape(self, callee, operands, gpu)
            return _as_tuple(_Call.apply(tape, *operands))[: tape.num_results]
        return self.execute(callee.get(None), operands, gpu)


PADDLE = Paddle()
