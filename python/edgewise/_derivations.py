"""The functions that are derived from an entry, and how a framework asks for them."""

import abc
from collections.abc import Callable, Sequence
from typing import NamedTuple

from edgewise import _native

Positions = tuple[int, ...]


class Saving(NamedTuple):
    """Also returns what a gradient by some arguments should not compute again."""

    arguments: Positions


class Gradient(NamedTuple):
    """The gradient of some results by some arguments.

    It takes the function's arguments, then a cotangent for each of those results, and then, if the
    step before is a `Saving`, what that has returned.
    """

    arguments: Positions
    results: Positions


class Batch(NamedTuple):
    """Some arguments and all results get a further axis: axis 1, or the only one."""

    arguments: Positions
    size: int


Step = Saving | Gradient | Batch
# Each applies to what the one before has made. With none, the function is the entry itself.
Steps = tuple[Step, ...]


class Needs(NamedTuple):
    """What the backward pass for some arguments involves."""

    # For each result, and then each saved tensor, the arguments that a gradient reaches from it.
    reached: list[list[int]]
    # The arguments whose elements it reads.
    read: list[int]
    num_saved: int = 0


class Callee(abc.ABC):
    """What a framework calls and differentiates. Positions count the operands of a call."""

    @property
    @abc.abstractmethod
    def name(self) -> str:
        """What a profiler shows."""

    @abc.abstractmethod
    def get(self, steps: Steps = ()) -> _native.Function: ...

    @abc.abstractmethod
    def find_needs(self, steps: Steps, arguments: Positions, may_save: bool) -> Needs: ...


class Derived(Callee):
    """A derived function, which can be called and differentiated like any other."""

    def __init__(self, callee: Callee, *steps: Step) -> None:
        self._callee, self._steps = callee, steps

    @property
    def name(self) -> str:
        order = sum(isinstance(step, Gradient) for step in self._steps)
        return self._callee.name + " backward" * order

    def get(self, steps: Steps = ()) -> _native.Function:
        return self._callee.get(self._steps + steps)

    def find_needs(self, steps: Steps, arguments: Positions, may_save: bool) -> Needs:
        return self._callee.find_needs(self._steps + steps, arguments, may_save)


class Bound(Callee):
    """A function without its static arguments, which are at the ascending positions `statics`."""

    def __init__(
        self,
        callee: Callee,
        statics: Sequence[int],
        bind: Callable[[_native.Function], _native.Function],
    ) -> None:
        self._callee, self._statics, self._bind = callee, statics, bind

    @property
    def name(self) -> str:
        return self._callee.name

    def _to_argument(self, position: int) -> int:
        for static in self._statics:
            position += static <= position
        return position

    def _to_operands(self, arguments: list[int]) -> list[int]:
        free = [at for at in arguments if at not in self._statics]
        return [at - sum(static < at for static in self._statics) for at in free]

    def _is_shifted(self, positions: Sequence[int]) -> bool:
        return bool(positions) and positions[-1] >= self._statics[0]

    def _renumber(self, steps: Steps) -> Steps:
        return tuple(
            step._replace(arguments=tuple(map(self._to_argument, step.arguments)))
            if self._is_shifted(step.arguments)
            else step
            for step in steps
        )

    def get(self, steps: Steps = ()) -> _native.Function:
        return self._bind(self._callee.get(steps and self._renumber(steps)))

    def find_needs(self, steps: Steps, arguments: Positions, may_save: bool) -> Needs:
        if not self._is_shifted(arguments):
            needs = self._callee.find_needs(self._renumber(steps), arguments, may_save)
            return needs._replace(read=self._to_operands(needs.read))
        reached, read, num_saved = self._callee.find_needs(
            self._renumber(steps), tuple(map(self._to_argument, arguments)), may_save
        )
        return Needs(list(map(self._to_operands, reached)), self._to_operands(read), num_saved)
