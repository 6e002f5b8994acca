"""Paddle's tensors and autograd."""

import os
from collections.abc import Hashable, Sequence
from typing import Any

import paddle
from paddle.utils import dlpack

from edgewise._derivations import Callee
from edgewise._elements import get_element
from edgewise._frameworks.autograd import Tape
from edgewise._frameworks.base import Caller, Framework, Tensor
from edgewise._frameworks.linear import Linear
from edgewise._frameworks.numpy import NUMPY
from edgewise._places import HOST, parse_place
from edgewise._tracing.arguments import split

# `to_static` would simulate Edgewise's own code, and fail on it. With these, it breaks its
# program at a call's first look at the arguments, and leaves the rest alone.
paddle.jit.marker.force_dynamic(split)
paddle.base.core.eval_frame_skip_file_prefix((os.path.dirname(os.path.dirname(__file__)) + os.sep,))


def _as_tuple(results: Any) -> tuple[Tensor, ...]:
    return (results,) if paddle.is_tensor(results) else tuple(results)


class _Site:
    """What the nodes of one call share.

    `paddle.grad` demands None from a PyLayer for each input that it does not need, and never says
    which those are. So each node has a single input: an `_Operand` for each operand that needs a
    gradient, and the `_Call`, which hangs on the sum of their tokens.
    """

    def __init__(self, tape: Tape, operands: Sequence[Any]) -> None:
        self.tape, self.operands = tape, operands
        self.gradients: list[Tensor | None] = []


class _Operand(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context: Any, site: _Site, position: int, operand: Tensor) -> Tensor:
        context.site, context.position = site, position
        context.like = None if operand.is_leaf else (operand.shape, operand.dtype, operand.place)
        return paddle.zeros([], "float32")

    @staticmethod
    def backward(context: Any, token: Tensor) -> Tensor | None:
        gradients = context.site.gradients
        gradient, gradients[context.position] = gradients[context.position], None
        # Paddle has already scheduled the node that made such an operand, and crashes on None.
        if gradient is None and context.like:
            shape, dtype, place = context.like
            return paddle.zeros(shape, dtype, device=place)
        return gradient


class _Call(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context: Any, site: _Site, token: Tensor) -> tuple[Tensor, ...]:
        operands, site.operands = site.operands, ()
        results = site.tape.run_forward(operands)
        saved = site.tape.select_saved(operands, results)
        context.site, context.versions = site, [tensor.inplace_version for tensor in saved]
        context.save_for_backward(*saved)
        context.mark_non_differentiable(*site.tape.select_constant(results))
        context.set_materialize_grads(False)
        return tuple(results)

    @staticmethod
    def backward(context: Any, *cotangents: Tensor | None) -> Tensor:
        saved = context.saved_tensor()
        if [tensor.inplace_version for tensor in saved] != context.versions:
            raise RuntimeError("a tensor that the gradient needs was modified in place")
        context.site.gradients = context.site.tape.run_backward(saved, cotangents)
        return paddle.zeros([], "float32")


class _Linear(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context: Any, linear: Linear, tensor: Tensor) -> Tensor:
        context.linear = linear
        return Framework.apply_linear(PADDLE, linear, tensor)

    @staticmethod
    def backward(context: Any, cotangent: Tensor) -> Tensor:
        return PADDLE.apply_linear(context.linear.transpose(), cotangent)


def _allocate(gpu: int, size: int) -> Tensor:
    return paddle.empty([size], "uint8", device=paddle.CUDAPlace(gpu))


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

    def get_caller(self, gpu: int) -> Caller:
        stream = paddle.device.current_stream(f"gpu:{gpu}").stream_base.cuda_stream
        return gpu, stream, False, _allocate

    def get_autocast(self, gpu: int) -> str | None:
        return get_element(paddle.get_autocast_dtype()) if paddle.is_autocast_enabled() else None

    def owns(self, operand: Any) -> bool:
        return isinstance(operand, paddle.Tensor)

    def is_grad_enabled(self) -> bool:
        return bool(paddle.is_grad_enabled())

    def needs_gradient(self, operand: Any) -> bool:
        return (
            isinstance(operand, paddle.Tensor)
            and not operand.stop_gradient
            and operand.is_floating_point()
        )

    def apply(self, callee: Callee, operands: Sequence[Any], gpu: int) -> Sequence[Tensor]:
        if paddle.is_grad_enabled() and any(map(self.needs_gradient, operands)):
            site = _Site(Tape(self, callee, operands, gpu), operands)
            tokens = [
                _Operand.apply(site, position, operand)
                for position, operand in enumerate(operands)
                if self.needs_gradient(operand)
            ]
            return _as_tuple(_Call.apply(site, paddle.add_n(tokens)))[: site.tape.num_results]
        return self.execute(callee.get(), operands, gpu)

    def apply_linear(self, linear: Linear, tensor: Tensor) -> Tensor:
        if paddle.is_grad_enabled() and self.needs_gradient(tensor):
            return _Linear.apply(linear, tensor)
        return super().apply_linear(linear, tensor)


PADDLE = Paddle()
