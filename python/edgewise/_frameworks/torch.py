"""PyTorch's tensors and autograd."""

import ctypes
import itertools
import os
from collections.abc import Hashable, Sequence
from typing import Any, NoReturn

import torch
from torch.autograd import forward_ad
from torch.utils import dlpack

from edgewise import _native
from edgewise._elements import get_element
from edgewise._frameworks.base import SECOND_DERIVATIVE, Framework, Resolver, Stream, Tensor
from edgewise._frameworks.numpy import NUMPY
from edgewise._places import HOST


class _Gradient(torch.autograd.Function):
    """A node of its own, so that differentiating through it fails rather than gives zero."""

    @staticmethod
    def forward(context: Any, function: Any, gpu: int, *operands: Any) -> tuple[Tensor, ...]:
        return tuple(TORCH.execute(function, operands, gpu))

    @staticmethod
    def backward(context: Any, *cotangents: Tensor) -> NoReturn:
        raise NotImplementedError(SECOND_DERIVATIVE)


class _Call(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, resolve: Resolver, gpu: int, *operands: Any) -> tuple[Tensor, ...]:
        results = TORCH.execute(resolve(()), operands, gpu)
        context.save_for_backward(*(each if torch.is_tensor(each) else None for each in operands))
        context.others = [None if torch.is_tensor(each) else NUMPY.keep(each) for each in operands]
        context.resolve, context.gpu = resolve, gpu
        context.are_floats = [result.is_floating_point() for result in results]
        return tuple(results)

    @staticmethod
    def backward(context: Any, *cotangents: Tensor) -> tuple[Tensor, ...]:
        needed = context.needs_input_grad[2:]
        saved = zip(context.saved_tensors, context.others, strict=True)
        operands = [other if tensor is None else tensor for tensor, other in saved]
        operands += itertools.compress(cotangents, context.are_floats)
        function = context.resolve(tuple(index for index, need in enumerate(needed) if need))
        if torch.is_grad_enabled():
            gradients = iter(_Gradient.apply(function, context.gpu, *operands))
        else:
            gradients = iter(TORCH.execute(function, operands, context.gpu))
        return None, None, *(next(gradients) if need else None for need in needed)


class Torch(Framework):
    name = "torch"

    def __init__(self) -> None:
        # PyTorch's OpenMP threads spin for milliseconds after each op, so kernels run on them.
        parallel = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
        self._team = ctypes.cast(parallel or 0, ctypes.c_void_p).value or 0
        # They do not survive a fork.
        os.register_at_fork(after_in_child=lambda: setattr(self, "_team", 0))

    def describe(self, tensor: Tensor) -> Hashable:
        return tensor.dtype, tensor.ndim, tensor.shape[1:], tensor.device

    def get_gpu(self, tensor: Tensor) -> int:
        if not (tensor.is_cpu or tensor.is_cuda):
            raise ValueError(f"a tensor is on {tensor.device}, but must be on the CPU or on CUDA")
        return int(tensor.get_device())

    def export(self, operand: Any) -> Any:
        if not isinstance(operand, torch.Tensor):
            return NUMPY.export(operand)
        if operand.layout is not torch.strided:
            raise TypeError(f"a tensor has the layout {operand.layout}, but must be dense")
        return dlpack.to_dlpack(operand.resolve_neg().contiguous())

    def adopt(self, result: Any) -> Tensor:
        return dlpack.from_dlpack(result)

    def draw_seed(self) -> int:
        return int(torch.randint(2**63 - 1, (), device="cpu"))

    def get_stream(self, gpu: int) -> Stream:
        return gpu, torch.cuda.current_stream(gpu).cuda_stream

    def get_autocast(self, gpu: int) -> str | None:
        device = "cpu" if gpu == HOST else "cuda"
        if not torch.is_autocast_enabled(device):
            return None
        return get_element(torch.get_autocast_dtype(device))

    def needs_gradient(self, operand: Any) -> bool:
        return isinstance(operand, torch.Tensor) and operand.requires_grad

    def execute(
        self, function: _native.Function, operands: Sequence[Any], gpu: int
    ) -> list[Tensor]:
        # OpenMP would stop and start threads to form a team of another size.
        if torch.get_num_threads() == _native.get_num_threads():
            _native.borrow_threads(self._team)
        try:
            return super().execute(function, operands, gpu)
        finally:
            _native.borrow_threads(0)

    def apply(self, resolve: Resolver, operands: Sequence[Any], gpu: int) -> Sequence[Tensor]:
        tensors = [each for each in operands if isinstance(each, torch.Tensor)]
        if any(forward_ad.unpack_dual(tensor).tangent is not None for tensor in tensors):
            raise NotImplementedError("Edgewise has no forward-mode derivatives")
        if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
            results: Sequence[Tensor] = _Call.apply(resolve, gpu, *operands)
            return results
        return self.execute(resolve(()), operands, gpu)


TORCH = Torch()
