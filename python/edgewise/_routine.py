"""An entry of a program, compiled when first needed, and likewise its gradients."""

import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from edgewise import _cache, _native
from edgewise._places import HOST, name_place, parse_place

Positions = tuple[int, ...]


class Gradient(NamedTuple):
    """The gradient of some results by some arguments.

    Its function takes the entry's arguments, and then a cotangent for each of those results.
    """

    arguments: Positions
    results: Positions


class Needs(NamedTuple):
    """What the backward pass for some arguments involves."""

    # For each result, those of the arguments that a gradient reaches from it.
    reached: list[list[int]]
    # The arguments whose elements it reads.
    read: list[int]


class Callee(Protocol):
    """What a framework calls and differentiates. Positions count the operands of a call."""

    def get(self, gradient: Gradient | None) -> _native.Function: ...

    def find_needs(self, arguments: Positions) -> Needs: ...


def choose_device(gpu: int, default: str = "cpu") -> str:
    """Returns where to run a call whose tensors are on `gpu`."""
    if gpu != HOST:
        return name_place(gpu)
    text = os.environ.get("EDGEWISE_TEST_DEVICE")
    try:
        return name_place(parse_place(text)) if text else default
    except ValueError as error:
        raise ValueError(f"EDGEWISE_TEST_DEVICE: {error}") from None


class Routine:
    def __init__(
        self,
        source: bytes,
        name: str,
        entry: str,
        device: str,
        shapes: Sequence[Sequence[int]] | None = None,
        fuse: bool = True,
    ) -> None:
        """The code is specialised on the feature extents of `shapes`, one for each argument."""
        listed = None if shapes is None else [list(shape) for shape in shapes]
        self._program = (source, name, entry, device, listed, fuse)
        self._recipe = (source, name, entry, device, [shape[1:] for shape in listed or ()], fuse)
        # A choice between devices rests on the machine and on the first call's sizes.
        self._persists = device != "auto"
        self._functions: dict[Gradient | None, _native.Function] = {}
        self._needs: dict[Positions, Needs] = {}

    def parse(self, gradient: Gradient | None = None) -> _native.Program:
        program = _native.Program(*self._program)
        if gradient:
            program.differentiate(*gradient)
        return program

    def explain(self, operands: Sequence[Any]) -> str:
        """Takes every argument, so that the table has their sizes."""
        source, name, entry, device, _, fuse = self._program
        examples = [
            each if isinstance(each, int) else list(getattr(each, "shape", ())) for each in operands
        ]
        return _native.Program(source, name, entry, device, examples, fuse).explain("table")

    def get(self, gradient: Gradient | None) -> _native.Function:
        function = self._functions.get(gradient)
        if function is None:
            function = self._functions[gradient] = _cache.get_function(
                (self._recipe, gradient), lambda: self.parse(gradient).compile(), self._persists
            )
        return function

    def find_needs(self, arguments: Positions) -> Needs:
        needs = self._needs.get(arguments)
        if needs is None:
            text = _cache.get_text(
                (self._recipe, "needs", arguments), lambda: json.dumps(self._analyze(arguments))
            )
            needs = self._needs[arguments] = Needs(*json.loads(text))
        return needs

    def _analyze(self, arguments: Positions) -> Needs:
        program = self.parse()
        parameters, results = program.get_signature()
        reached = [
            [each for each in program.find_reached_arguments(result) if each in arguments]
            for result in range(len(results))
        ]
        if not any(reached):
            return Needs(reached, [])
        try:
            program.differentiate(arguments, [at for at, own in enumerate(reached) if own])
            return Needs(reached, program.find_read_arguments())
        except ValueError:
            # That there is no gradient is an error only once it is asked for.
            return Needs(reached, list(range(len(parameters))))
