"""The part of a backward pass that is the same in every framework."""

from collections.abc import Collection, Sequence
from typing import Any

from edgewise._derivations import Callee, Derived, Gradient, Saving
from edgewise._frameworks.base import Framework, Tensor
from edgewise._frameworks.numpy import NUMPY


class Tape:
    """What one call leaves for its backward pass, apart from the tensors that it reads.

    The framework saves those, so that it notices a write to them. Of any other operand only the
    shape is kept, so the caller may overwrite it or free it.

    The call's own results may be followed by intermediates, which only the backward pass reads.
    To the framework they are results too, so a second derivative flows back through them.
    """

    def __init__(
        self, framework: Framework, callee: Callee, operands: Sequence[Any], gpu: int
    ) -> None:
        self._framework, self._callee, self._gpu = framework, callee, gpu
        wanted = framework.find_wanted(operands)
        self._reached, read, num_saved = callee.find_needs((), wanted, may_save=True)
        self._saving = (Saving(wanted),) if num_saved else ()
        self.num_results = len(self._reached) - num_saved
        self._saved_positions = []
        self._operands: list[Any] = []
        for position, operand in enumerate(operands):
            if position not in read and not isinstance(operand, (int, float)):
                self._operands.append(tuple(getattr(operand, "shape", operand)))
            elif framework.owns(operand):
                self._saved_positions.append(position)
                self._operands.append(None)
            else:
                self._operands.append(NUMPY.keep(operand))

    def run_forward(self, operands: Sequence[Any]) -> list[Tensor]:
        return self._framework.execute(self._callee.get(self._saving), operands, self._gpu)

    def select_saved(self, operands: Sequence[Any], results: Sequence[Tensor]) -> list[Tensor]:
        return [*(operands[at] for at in self._saved_positions), *results[self.num_results :]]

    def select_constant(self, results: Sequence[Tensor]) -> list[Tensor]:
        """Returns the results that depend on no operand that needs a gradient."""
        return [each for each, reached in zip(results, self._reached, strict=True) if not reached]

    def run_backward(
        self,
        saved: Sequence[Tensor],
        cotangents: Sequence[Tensor | None],
        unwanted: Collection[int] = (),
    ) -> list[Tensor | None]:
        """Returns each operand's gradient: None, unless a result with a cotangent reaches it."""
        reached = [
            [] if cotangent is None else [each for each in own if each not in unwanted]
            for own, cotangent in zip(self._reached, cotangents, strict=True)
        ]
        used = [at for at, own in enumerate(reached) if own]
        arguments = sorted({argument for own in reached for argument in own})
        gradients: list[Tensor | None] = [None] * len(self._operands)
        if not arguments:
            return gradients

        operands = [*self._operands, *(cotangents[at] for at in used)]
        operands += saved[len(self._saved_positions) :]
        for position, tensor in zip(self._saved_positions, saved, strict=False):
            operands[position] = tensor
        callee = Derived(self._callee, *self._saving, Gradient(tuple(arguments), tuple(used)))
        results = self._framework.apply(callee, operands, self._gpu)
        for position, gradient in zip(arguments, results, strict=True):
            gradients[position] = gradient
        return gradients
