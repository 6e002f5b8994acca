"""`compile`: programs in MLIR, as Python functions."""

from __future__ import annotations

import copy
import os
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgewise import _native
from edgewise._derivations import Bound
from edgewise._elements import DTYPE_NAMES, FLOATS
from edgewise._frameworks import (
    NUMPY,
    Tensor,
    choose_framework,
    get_framework,
    import_tensor,
    opaque,
)
from edgewise._places import HOST, name_place, parse_place
from edgewise._ranks.world import follow_process_group
from edgewise._routine import Routine, choose_device

_MAX_ROUTINES = 256


class _Parameter(NamedTuple):
    element: str
    shape: list[int]
    gpu: int
    is_static: bool


def _convert_literal(name: str, value: Any, element: str) -> Tensor:
    given = np.asarray(value)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"{name} is {value!r}, but must be a tensor or hold numbers")
    with np.errstate(invalid="ignore"):
        converted = given.astype(DTYPE_NAMES[element])
    if element not in FLOATS and not np.array_equal(converted, given):
        raise ValueError(f"{name} is {value!r}, which does not fit {DTYPE_NAMES[element]}")
    return converted


class Entry:
    """A function of a module. It is compiled for each set of feature extents that it meets."""

    def __init__(self, source: bytes, file: str, name: str, device: str) -> None:
        self._program = (source, file, name, device)
        self._name = name
        arguments, results = Routine(*self._program).parse().get_signature()
        self._parameters = [_Parameter(*each) for each in arguments]
        self._gpu = max((gpu for _, _, gpu, _ in [*arguments, *results]), default=HOST)
        self._routines: dict[Hashable, Routine] = {}
        self._statics: dict[int, Any] = {}
        self._bindings: dict[_native.Function, _native.Function] = {}

    def _check(self, positions: Sequence[int], arguments: Sequence[Any]) -> dict[int, Tensor]:
        if len(arguments) != len(positions):
            raise TypeError(
                f"{self._name} takes {len(positions)} arguments, but is given {len(arguments)}"
            )
        tensors = {}
        for position, value in zip(positions, arguments, strict=True):
            name, parameter = f"argument {position} of {self._name}", self._parameters[position]
            if isinstance(value, (int, float, list, tuple, np.generic)):
                value = _convert_literal(name, value, parameter.element)
            framework = get_framework(name, value := import_tensor(value))
            if (element := framework.get_element(value)) != parameter.element:
                expected = DTYPE_NAMES[parameter.element]
                raise TypeError(f"{name} is {DTYPE_NAMES[element]}, but must be {expected}")
            if framework is NUMPY and parameter.gpu != HOST:
                value = NUMPY.adopt(NUMPY.copy(value, parameter.gpu, NUMPY.form))
            tensors[position] = value
        return tensors

    def _get_routine(self, arguments: Sequence[Any]) -> tuple[Routine, dict[int, Tensor]]:
        free = [at for at in range(len(self._parameters)) if at not in self._statics]
        tensors = self._check(free, arguments)
        shapes = [tuple(each.shape) for _, each in sorted({**self._statics, **tensors}.items())]
        key = tuple((len(shape), shape[1:]) for shape in shapes)
        if len(self._routines) >= _MAX_ROUTINES:
            self._routines.clear()
        routine = self._routines.get(key) or self._routines.setdefault(
            key, Routine(*self._program, shapes)
        )
        return routine, tensors

    def _bind(self, function: _native.Function) -> _native.Function:
        if function not in self._bindings:
            self._bindings[function] = function.bind(list(self._statics.values()), [])
        return self._bindings[function]

    @opaque
    def __call__(self, *arguments: Any) -> Any:
        """Returns the one result, or a tuple of several."""
        follow_process_group()
        routine, tensors = self._get_routine(arguments)
        callee = Bound(routine, list(self._statics), self._bind) if self._statics else routine
        operands = list(tensors.values())
        framework = choose_framework(get_framework("", operand) for operand in operands)
        results = framework.apply(callee, operands, self._gpu)
        return results[0] if len(results) == 1 else tuple(results)

    def bind(self, *statics: Any) -> Entry:
        """Copies the `{ew.static}` arguments, and returns a function of the others.

        What depends on those alone, such as the grouping of edges, is then done once.
        """
        positions = [at for at, parameter in enumerate(self._parameters) if parameter.is_static]
        bound = copy.copy(self)
        bound._statics, bound._bindings = {}, {}
        for position, tensor in self._check(positions, statics).items():
            framework = get_framework("", tensor)
            if framework.needs_gradient(tensor):
                raise ValueError(f"argument {position} needs a gradient, so it cannot be bound")
            place = self._parameters[position].gpu
            bound._statics[position] = framework.copy(tensor, place, _native.Form.ARRAY)
        return bound

    def emit(self, stage: str, /, *arguments: Any) -> str:
        """Returns a stage for these arguments, such as "fused", "loops", "llvm", "asm" or "ptx"."""
        return self._get_routine(arguments)[0].parse().emit(stage)

    def explain(self, *arguments: Any) -> str:
        """Returns a table of the kernels and transforms for these arguments, with the reasons."""
        return self._get_routine(arguments)[0].parse().explain("table")


class Module:
    """Has each public function of a program as an attribute, and as an item."""

    def __init__(self, source: bytes, file: str, device: str) -> None:
        self._program = (source, file, device)
        self._entries: dict[str, Entry | None] = dict.fromkeys(_native.list_entries(source, file))

    def __getitem__(self, name: str) -> Entry:
        if name not in self._entries:
            raise KeyError(f"the module has no function {name!r}, only {', '.join(self._entries)}")
        source, file, device = self._program
        entry = self._entries[name] = self._entries[name] or Entry(source, file, name, device)
        return entry

    def __getattr__(self, name: str) -> Entry:
        if name == "_entries":
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __dir__(self) -> list[str]:
        return list(self._entries)


def compile(program: str | bytes | os.PathLike[str], device: Any = "auto") -> Module:
    """Takes a program's text, its bytecode, or the `Path` of either."""
    file = "program"
    if isinstance(program, os.PathLike):
        file, program = os.fspath(program), Path(program).read_bytes()
    if not isinstance(program, (str, bytes)):
        raise TypeError(
            f"the program is a {type(program).__name__}, but must be text, bytes or a Path"
        )
    if isinstance(program, str) and "\n" not in program and program.endswith((".mlir", ".mlirbc")):
        raise ValueError(f"{program!r} is taken for a program's text; pass a file as a Path")
    if str(device).lower() != "auto":
        device = name_place(parse_place(device))
    else:
        device = choose_device(HOST, "auto" if _native.may_have_gpus() else "cpu")
    return Module(program.encode() if isinstance(program, str) else program, file, device)
