"""PyTorch's tensors."""

import ctypes
import os
import sys
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import torch
from torch.autograd import profiler
from torch.utils import dlpack

from edgewise import _native
from edgewise._derivations import Callee
from edgewise._elements import DTYPE_NAMES, get_element
from edgewise._frameworks import torch_autograd
from edgewise._frameworks.base import Caller, Framework, Tensor
from edgewise._frameworks.linear import Linear
from edgewise._frameworks.numpy import NUMPY
from edgewise._places import HOST
from edgewise._threads import get_num_threads

# Linux's flag for a process that was forked, and has not run a program since.
_PF_FORKNOEXEC = 0x40
# Keeps an operator out of torch.compile's CUDA graphs, which could not see its edges change.
UNCAPTURED = (torch.Tag.cudagraph_unsafe,)


def _is_forked() -> bool:
    try:
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
    except OSError:
        return True
    return bool(int(flags) & _PF_FORKNOEXEC)


def unwrap(tensor: Tensor) -> Tensor:
    """Returns the tensor that holds the elements of indices, which PyG and torch.func wrap."""
    while torch._C._functorch.is_gradtrackingtensor(tensor):
        tensor = torch._C._functorch.get_unwrapped(tensor)
    if torch._C._functorch.is_batchedtensor(tensor):
        raise TypeError(
            "under vmap, a Graph or a layer needs the same edges for the whole batch; join the "
            "graphs into one, or use a function that takes indices, such as ew.send_u_recv"
        )
    if hasattr(type(tensor), "as_shard"):
        raise ValueError(
            "the indices of a shard may be nodes of other ranks; use the shard's methods"
        )
    pyg = sys.modules.get("torch_geometric")
    wrappers = tuple(getattr(pyg, name) for name in ("EdgeIndex", "Index") if hasattr(pyg, name))
    return tensor.as_tensor() if isinstance(tensor, wrappers) else tensor


def record(name: str) -> Any:
    """Returns a context that PyTorch's profiler shows as `name`."""
    return torch._C._profiler._RecordFunctionFast(name)


class _NoStorageError(TypeError, ValueError):
    """Is also a ValueError, like that for a tensor on any other unsupported device."""


def _refuse_storage(tensor: Tensor) -> NoReturn:
    raise _NoStorageError(
        f"a {type(tensor).__name__} on {tensor.device} has no storage, so it cannot be read; "
        "pass an ordinary tensor on the CPU or on CUDA"
    )


def _check_storage(tensor: Tensor) -> Tensor:
    """A subclass may only wrap other tensors, and then its data pointer leads nowhere."""
    try:
        storage = tensor.untyped_storage()
        if storage.device.type != "meta" and (storage.data_ptr() or not tensor.numel()):
            return tensor
    except (RuntimeError, ValueError):
        pass
    _refuse_storage(tensor)


def _allocate(gpu: int, size: int) -> Any:
    return torch.UntypedStorage(size, device=torch.device("cuda", gpu))


class Torch(Framework):
    name = "torch"
    form = _native.Form.STORAGE

    def __init__(self) -> None:
        # PyTorch's OpenMP threads spin for milliseconds after each op, so kernels run on them.
        parallel = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
        # They do not survive a fork, which may have come before Edgewise was imported.
        self._team = 0 if _is_forked() else ctypes.cast(parallel or 0, ctypes.c_void_p).value or 0
        os.register_at_fork(after_in_child=lambda: setattr(self, "_team", 0))

    def describe(self, tensor: Tensor) -> Hashable:
        return tensor.dtype, tensor.ndim, tensor.shape[1:], tensor.device

    def get_gpu(self, tensor: Tensor) -> int:
        if tensor.is_meta:
            _refuse_storage(tensor)
        if not (tensor.is_cpu or tensor.is_cuda):
            raise ValueError(f"a tensor is on {tensor.device}, but must be on the CPU or on CUDA")
        return int(tensor.get_device())

    def export(self, operand: Any) -> Any:
        if not isinstance(operand, torch.Tensor):
            return NUMPY.export(operand)
        if operand.layout is not torch.strided:
            raise TypeError(f"a tensor has the layout {operand.layout}, but must be dense")
        if type(operand) not in (torch.Tensor, torch.nn.Parameter):
            operand = _check_storage(unwrap(operand))
        try:
            return dlpack.to_dlpack(operand.resolve_neg().contiguous())
        except RuntimeError:
            _check_storage(operand)
            raise

    def copy(self, tensor: Tensor, gpu: int, form: _native.Form) -> Any:
        tensor = unwrap(tensor)
        # Under torch.func, each copy would be wrapped again.
        with torch._C._DisableFuncTorch():
            return super().copy(tensor, gpu, form)

    def survey(self, src: Tensor, dst: Tensor, copies: bool) -> tuple[Any, Any, int]:
        src, dst = unwrap(src), unwrap(dst)
        with torch._C._DisableFuncTorch():
            return super().survey(src, dst, copies)

    def adopt(self, result: Any) -> Tensor:
        if type(result) is not tuple:
            return dlpack.from_dlpack(result)
        storage, element, shape = result
        dtype = getattr(torch, DTYPE_NAMES[element])
        with torch._C._DisableTorchDispatch(), torch._C._DisableFuncTorch():
            return torch.empty(0, dtype=dtype, device=storage.device).set_(storage, 0, shape)

    def draw_seed(self) -> Any:
        seed = torch.randint(2**63 - 1, (), device="cpu")
        # Under vmap, each member may have its own. Under torch.compile, each run has.
        if torch._C._are_functorch_transforms_active() or torch._guards.active_fake_mode():
            return seed
        if self.is_capturing():
            raise ValueError(
                "a CUDA graph cannot capture dropout, since each replay would drop the same"
            )
        return int(seed)

    def get_caller(self, gpu: int) -> Caller:
        matmul = torch.backends.cuda.matmul
        # PyTorch has this name since 2.9, and then refuses the older one to those who use it.
        precision = getattr(matmul, "fp32_precision", None)
        allows_tf32 = matmul.allow_tf32 if precision is None else precision == "tf32"
        return gpu, torch._C._cuda_getCurrentRawStream(gpu), allows_tf32, _allocate

    def is_capturing(self) -> bool:
        return bool(torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())

    def get_autocast(self, gpu: int) -> str | None:
        device = "cpu" if gpu == HOST else "cuda"
        if not torch.is_autocast_enabled(device):
            return None
        return get_element(torch.get_autocast_dtype(device))

    def owns(self, operand: Any) -> bool:
        return isinstance(operand, torch.Tensor)

    def needs_gradient(self, operand: Any) -> bool:
        return isinstance(operand, torch.Tensor) and operand.requires_grad

    def is_grad_enabled(self) -> bool:
        return bool(torch.is_grad_enabled())

    def execute(
        self, function: _native.Function, operands: Sequence[Any], gpu: int
    ) -> list[Tensor]:
        # OpenMP would stop and start threads to form a team of another size.
        if torch.get_num_threads() == get_num_threads():
            _native.borrow_threads(self._team)
        try:
            return super().execute(function, operands, gpu)
        finally:
            _native.borrow_threads(0)

    def apply(self, callee: Callee, operands: Sequence[Any], gpu: int) -> Sequence[Tensor]:
        if not profiler._is_profiler_enabled:
            return torch_autograd.apply(self, callee, operands, gpu)
        with record(callee.name):
            return torch_autograd.apply(self, callee, operands, gpu)

    def apply_linear(self, linear: Linear, tensor: Tensor) -> Tensor:
        return torch_autograd.LinearMap.apply(linear, tensor)

    def may_overlap(self, tensor: Tensor) -> bool:
        is_observed = torch._C._len_torch_dispatch_stack() or torch_autograd.is_transformed(
            [tensor]
        )
        return bool(tensor.is_cpu) and not is_observed


TORCH = Torch()
