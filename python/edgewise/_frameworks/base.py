"""What Edgewise needs of a framework."""

import abc
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

from edgewise import _native
from edgewise._derivations import Callee
from edgewise._elements import get_element
from edgewise._frameworks.linear import Linear
from edgewise._places import HOST
from edgewise._threads import follow_torch

Tensor: TypeAlias = Any
Caller: TypeAlias = tuple[int, int, bool, Callable[[int, int], Any] | None] | None


class Framework(abc.ABC):
    name: str
    form = _native.Form.CAPSULE

    @abc.abstractmethod
    def describe(self, tensor: Tensor) -> Hashable:
        """Returns, quickly, what selects a compiled variant: all but the number of rows."""

    def get_element(self, tensor: Tensor) -> str:
        return get_element(tensor.dtype)

    @abc.abstractmethod
    def get_gpu(self, tensor: Tensor) -> int: ...

    @abc.abstractmethod
    def export(self, operand: Any) -> Any:
        """Returns a contiguous tensor for the runtime. Numbers and shapes pass through."""

    @abc.abstractmethod
    def adopt(self, result: Any) -> Tensor:
        """Makes a tensor of a result in this framework's form."""

    @abc.abstractmethod
    def draw_seed(self) -> Any:
        """Draws from the framework's own generator, so that its seed governs dropout."""

    def get_caller(self, gpu: int) -> Caller:
        """Returns this thread's stream and memory on a GPU. With None, calls wait."""
        return None

    def is_capturing(self) -> bool:
        """Returns whether this thread's stream is being recorded as a CUDA graph."""
        return False

    def get_autocast(self, gpu: int) -> str | None:
        """Returns the element type that products are to be formed in, if one is set."""
        return None

    def owns(self, operand: Any) -> bool:
        """Returns whether `operand` is a tensor that this framework's autograd can save."""
        return False

    def needs_gradient(self, operand: Any) -> bool:
        return False

    def is_grad_enabled(self) -> bool:
        return True

    def find_wanted(self, operands: Sequence[Any]) -> tuple[int, ...]:
        """Returns the positions of the operands that a call would have gradients for."""
        if not self.is_grad_enabled():
            return ()
        return tuple(at for at, each in enumerate(operands) if self.needs_gradient(each))

    def execute(
        self, function: _native.Function, operands: Sequence[Any], gpu: int
    ) -> list[Tensor]:
        follow_torch()
        exported = list(map(self.export, operands))
        # A call joins the stream of the last of its GPUs, so the others' must have finished.
        if gpu > 0:
            for other in set(map(self.get_gpu, filter(self.owns, operands))) - {HOST, gpu}:
                _native.synchronize(other, self.get_caller(other))
        results = function.call(exported, self.form, None if gpu == HOST else self.get_caller(gpu))
        return list(map(self.adopt, results))

    def apply(self, callee: Callee, operands: Sequence[Any], gpu: int) -> Sequence[Tensor]:
        """Like `execute`, but as part of the framework's autograd."""
        return self.execute(callee.get(), operands, gpu)

    def apply_linear(self, linear: Linear, tensor: Tensor) -> Tensor:
        """Runs `linear` as part of the framework's autograd."""
        from edgewise._frameworks.numpy import NUMPY

        gpu, rows = self.get_gpu(tensor), linear.run(NUMPY.adopt(self.to_numpy(tensor)))
        caller = None if gpu == HOST else self.get_caller(gpu)
        return self.adopt(_native.copy(NUMPY.export(rows), gpu, self.form, caller))

    def may_overlap(self, tensor: Tensor) -> bool:
        """Returns whether a result of `apply_linear` can be filled after it has been returned."""
        return False

    def copy(self, tensor: Tensor, gpu: int, form: _native.Form) -> Any:
        own = self.get_gpu(tensor)
        return _native.copy(
            self.export(tensor), gpu, form, None if own == HOST else self.get_caller(own)
        )

    def survey(self, src: Tensor, dst: Tensor, copies: bool) -> tuple[Any, Any, int]:
        """Like `_native.survey`, for indices of i32 or i64 on a GPU."""
        caller = self.get_caller(self.get_gpu(src))
        return _native.survey(self.export(src), self.export(dst), copies, caller)

    def to_numpy(self, tensor: Tensor) -> NDArray[Any]:
        """Returns a copy on the host, in which bf16 is uint16."""
        array: NDArray[Any] = self.copy(tensor, HOST, _native.Form.NUMPY)
        return array
