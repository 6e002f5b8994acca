"""An entry of a program, compiled when first needed, and likewise its gradients."""

import functools
import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from edgewise import _cache, _native
from edgewise._derivations import Batch, Callee, Gradient, Needs, Positions, Steps
from edgewise._places import HOST, name_place, parse_place


class Options(NamedTuple):
    """Those of `jit`."""

    fuse: bool = True
    memory: str = "balanced"


def choose_device(gpu: int, default: str = "cpu") -> str:
    """Returns where to run a call whose tensors are on `gpu`."""
    if gpu != HOST:
        return name_place(gpu)
    text = os.environ.get("EDGEWISE_TEST_DEVICE")
    try:
        return name_place(parse_place(text)) if text else default
    except ValueError as error:
        raise ValueError(f"EDGEWISE_TEST_DEVICE: {error}") from None


def _refers_to_saved(steps: Steps, num_results: int) -> bool:
    """Returns whether the steps after a `Saving` may count its tensors."""
    return len(steps) > 1 or any(
        isinstance(step, Gradient) and max(step.results) >= num_results for step in steps
    )


class Routine(Callee):
    def __init__(
        self,
        source: bytes,
        name: str,
        entry: str,
        device: str,
        shapes: Sequence[Sequence[int]] | None = None,
        options: Options | None = None,
    ) -> None:
        """The code is specialised on the feature extents of `shapes`, one for each argument."""
        self._program = (source, name, entry, device)
        self._shapes = None if shapes is None else [list(shape) for shape in shapes]
        self._options = options or Options()
        features = [shape[1:] for shape in self._shapes or ()]
        rows = [shape[0] for shape in self._shapes or () if shape]
        # Whether there are more nodes than edges decides where a matmul runs.
        order = [sorted(set(rows)).index(own) for own in rows]
        self._recipe = (*self._program, features, order, *self._options)
        # A choice between devices rests on the machine and on the first call's sizes.
        self._persists = device != "auto"
        self._functions: dict[Steps, _native.Function] = {}
        self._needs: dict[tuple[Steps, Positions, bool], Needs] = {}

    @property
    def name(self) -> str:
        _, name, entry, _ = self._program
        return name if entry == "main" else entry

    def parse(self, steps: Steps = ()) -> _native.Program:
        program = _native.Program(*self._program, self._shapes, *self._options)
        for position, step in enumerate(steps):
            if isinstance(step, Batch):
                program.batch(*step)
            elif isinstance(step, Gradient):
                program.differentiate(*step)
            else:
                program.save_for_gradient(step.arguments)
                if _refers_to_saved(steps[position + 1 :], len(program.get_signature()[1])):
                    program.resolve()
        return program

    def explain(self, operands: Sequence[Any]) -> str:
        """Takes every argument, so that the table has their sizes."""
        examples = [
            each if isinstance(each, int) else list(getattr(each, "shape", ())) for each in operands
        ]
        return _native.Program(*self._program, examples, *self._options).explain("table")

    def count_kernels(self, operands: Sequence[Any]) -> int:
        """Counts the kernels of a call, without the runtime's checks of indices."""
        _, *rows = self.explain(operands).partition("\n\n")[0].splitlines()
        return sum("check indices" not in row for row in rows)

    def get(self, steps: Steps = ()) -> _native.Function:
        function = self._functions.get(steps)
        if function is None:
            function = self._functions[steps] = _cache.get_function(
                (self._recipe, steps), lambda: self.parse(steps).compile(), self._persists
            )
        return function

    def find_needs(self, steps: Steps, arguments: Positions, may_save: bool) -> Needs:
        key = (steps, arguments, may_save and self._options.memory != "least")
        needs = self._needs.get(key)
        if needs is None:
            text = _cache.get_text(
                (self._recipe, "needs", key), lambda: json.dumps(self._analyze(*key))
            )
            needs = self._needs[key] = Needs(*json.loads(text))
        return needs

    def _analyze(self, steps: Steps, arguments: Positions, may_save: bool) -> Needs:
        def find_reached(first: int) -> list[list[int]]:
            return [
                [each for each in program.find_reached_arguments(result) if each in arguments]
                for result in range(first, len(program.get_signature()[1]))
            ]

        program = self.parse(steps)
        if steps:
            program.resolve()
        count, reached = len(program.get_signature()[0]), find_reached(0)
        if not any(reached):
            return Needs(reached, [])
        try:
            saved = []
            if may_save:
                program.save_for_gradient(arguments)
                program.resolve()
                saved = find_reached(len(reached))
            # A second derivative sends cotangents to the saved tensors too.
            program.differentiate(arguments, [at for at, own in enumerate(reached + saved) if own])
            read = [at for at in program.find_read_arguments() if at < count]
            return Needs(reached + saved, read, len(saved))
        except ValueError:
            # That there is no gradient is an error only once it is asked for.
            return Needs(reached, list(range(count)))


@functools.lru_cache(maxsize=256)
def get_routine(source: str, name: str, gpu: int, options: Options) -> Routine:
    """Traces that give the same program share its code."""
    return Routine(source.encode(), name, "main", choose_device(gpu), options=options)
