"""The part of a backward pass that is the same in every framework."""

from collections.abc import Callable, Sequence
from typing import Any

from edgewise._frameworks.base import Framework, Tensor
from edgewise._frameworks.numpy import NUMPY
from edgewise._routine import Callee, Gradient, Saving

SECOND_DERIVATIVE = "Edgewise has no second derivatives: a gradient was differentiated again"

# Runs a function on its operands, as one node of the framework's autograd.
Runner = Callable[[Any, int, list[Any]], Sequence[Tensor]]


class Tape:
    """What one call leaves for its backward pass, apart from the tensors that it reads.

    The framework saves those, so that it notices a write to them. Of any other operand only the
    shape is kept, so the caller may overwrite it or free it.

    The call's own results may be followed by intermediates, which only the backward pass reads.
    To the framework they are results too, so that a gradient is seen to depend on the operands.
    """

    def __init__(
        self, framework: Framework, callee: Callee, operands: Sequence[Any], gpu: int
    ) -> None:
        self.callee, self.gpu = callee, gpu
        wanted = tuple(at for at, each in enumerate(operands) if framework.needs_gradient(each))
        self._reached, read, reads_saved = callee.find_needs(wanted)
        self.saving = Saving(wanted) if reads_saved else None
        self.num_results = len(self._reached)
        self._saved_positions = []
        self._operands: list[Any] = []
        for position, operand in enumerate(operands):
            if position not in read:
                self._operands.append(tuple(operand.shape))
            elif framework.owns(operand):
                self._saved_positions.append(position)
                self._operands.append(None)
            else:
                self._operands.append(NUMPY.keep(operand))

    def select_saved(self, operands: Sequence[Any], results: Sequence[Tensor]) -> list[Tensor]:
        return [*(operands[at] for at in self._saved_positions), *results[self.num_results :]]

    def select_constant(self, results: Sequence[Tensor]) -> list[Tensor]:
        """Returns the results that depend on no operand that needs a gradient."""
        return [each for each, reached in zip(results, self._reached, strict=False) if not reached]

    def run_backward(
        self, saved: Sequence[Tensor], cotangents: Sequence[Tensor | None], run: Runner
    ) -> list[Tensor | None]:
        """Returns each operand's gradient: None, unless a result with a cotangent reaches it."""
        used = [at for at, own in enumerate(self._reached) if own and cotangents[at] is not None]
        arguments = sorted({argument for at in used for argument in self._reached[at]})
        gradients: list[Tensor | None] = [None] * len(self._operands)
        if not arguments:
            return gradients

        operands = [*self._operands, *(cotangents[at] for at in used)]
        operands += saved[len(self._saved_positions) :]
        for position, tensor in zip(self._saved_positions, saved, strict=False):
            operands[position] = tensor
        function = self.callee.get(Gradient(tuple(arguments), tuple(used), self.saving))
        for position, gradient in zip(arguments, run(function, self.gpu, operands), strict=True):
            gradients[position] = gradient
        return gradients
