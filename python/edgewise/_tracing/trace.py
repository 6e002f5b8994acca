"""The program that a running function has built so far."""

from __future__ import annotations

import contextlib
import os
import struct
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from edgewise import _native
from edgewise._elements import FLOATS, format_type
from edgewise._frameworks import NUMPY, Framework, find_framework, get_framework, import_tensor
from edgewise._frameworks.numpy import ARRAYS
from edgewise._places import HOST
from edgewise._tracing.numbers import Extent, Facts, Getter, Leaves, Number, peek, settle

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_VARIANT = os.path.join(os.path.dirname(__file__), "variant.py")
# A matmul on so few nodes more than there are edges is not worth compiling another variant.
_MAX_SPARE_NODES = 1024


class _Active(threading.local):
    trace: Trace | None = None

    @contextlib.contextmanager
    def enter(self, trace: Trace) -> Iterator[None]:
        outer, self.trace = self.trace, trace
        try:
            yield
        finally:
            self.trace = outer
            # The trace lives on in guards, and must not keep the first call's tensors.
            trace.facts.leaves.clear()


active = _Active()


def get_trace() -> Trace:
    if active.trace is None:
        raise TypeError("a traced value cannot be used after its @ew.jit function has returned")
    return active.trace


def _is_library(frame: FrameType) -> bool:
    is_torch = frame.f_globals.get("__name__", "").startswith("torch.")
    return is_torch or frame.f_code.co_filename.startswith(_PACKAGE)


def _quote(text: str) -> str:
    characters = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"
        for byte in text.encode(errors="replace")
    )
    return f'"{"".join(characters)}"'


class Value:
    """A tensor of the program."""

    # The op that made it, if PyTorch's op of that name would have given values and indices.
    pair_in_pytorch: str | None = None
    # The function of PyTorch that would have written to it.
    overwritten_by: str | None = None
    # How it was made, if each of its rows needs only that row of some tensors.
    recipe: Recipe | None = None
    # Given a matrix, makes its product with this value in a way that moves fewer bytes.
    multiply_early: Callable[[Value], Value] | None = None

    def __init__(self, trace: Trace, name: str, shape: Sequence[Extent], element: str) -> None:
        self.trace = trace
        self.element = element
        self._name = name
        self._shape = tuple(shape)
        self._type = self.type
        trace.types[name] = self._type, self._shape

    @property
    def type(self) -> str:
        return self.trace.format_type(self._shape, self.element)

    @property
    def name(self) -> str:
        """The SSA value, whose type shows every extent that has been fixed by now."""
        if self._type != self.type:
            self._name = self.trace.emit(f"tensor.cast {self._name} : {self._type} to {self.type}")
            self._type = self.type
            self.trace.types[self._name] = self._type, self._shape
        return self._name

    @property
    def shape(self) -> tuple[Extent, ...]:
        return tuple(map(settle, self._shape))

    @property
    def ndim(self) -> int:
        return len(self._shape)

    def made_by(
        self, build: Callable[..., Value], rows: Sequence[Value], others: Sequence[Value] = ()
    ) -> Value:
        """Notes that `build` makes it of `rows`, row by row, and that it also reads `others`."""
        self.recipe = Recipe(build, rows, others) if rows else None
        return self


class Recipe(NamedTuple):
    build: Callable[..., Value]
    rows: Sequence[Value]
    others: Sequence[Value]


def check_tensor(name: str, value: object) -> Value:
    if isinstance(value, Value):
        if value.trace is not get_trace():
            raise TypeError(f"{name} is a traced value from another call of an @ew.jit function")
        if value.overwritten_by:
            raise TypeError(
                f"{name} was given to {value.overwritten_by} in place, but inside @ew.jit nothing "
                "is written in place; use that function's result"
            )
        return value
    if find_framework(type(value := import_tensor(value))):
        return get_trace().capture(name, value)
    kind = "number" if isinstance(value, Number) else type(value).__name__
    raise TypeError(f"{name} must be a tensor of NumPy, PyTorch or Paddle, but is a {kind}")


class _Argument(NamedTuple):
    name: str
    type: str
    value: Value
    gpu: int


class Trace:
    """Its function takes the tensors in their order, then numbers, then static edges."""

    def __init__(
        self,
        leaves: Leaves,
        framework: Framework,
        gpu: int,
        value_type: type[Value],
        location: str | None,
    ) -> None:
        """Every op is located at `location` or, without one, at the user's line that made it."""
        self.facts = Facts(leaves)
        self.framework = framework
        self.gpu = gpu
        self._tensor_getters: list[Getter] = []
        self._number_getters: list[Getter] = []
        # The tensors that the function has read without being given them, by their positions.
        self.captured: dict[int, Any] = {}
        self.graphs: list[Getter] = []
        self._value_type = value_type
        self._location = location
        self._tensors: list[_Argument] = []
        self._numbers: list[str] = []
        self._statics: list[_Argument] = []
        # The indices that rows are gathered or reduced by, each with the number of those rows.
        self.ends: list[tuple[Value, Extent]] = []
        # The rows of the first factor of each matmul.
        self.multiplied_rows: list[Extent] = []
        self._sparse_indices: list[Value] = []
        # The arguments that may be passed while their rows are on their way.
        self.arriving: list[Value] = []
        # The type and shape of each tensor, by its name.
        self.types: dict[str, tuple[str, Sequence[Extent]]] = {}
        # Line `n` defines `%n`.
        self._lines: list[str] = []
        self._scalars: dict[tuple[str, str], str] = {}

    @property
    def operands(self) -> list[Getter]:
        return [*self._tensor_getters, *self._number_getters]

    def format_type(self, shape: Sequence[Extent], element: str) -> str:
        return format_type([settle(extent) for extent in shape], element, self.gpu)

    def locate(self) -> str:
        if self._location:
            return _quote(self._location)
        frame = sys._getframe()
        while _is_library(frame) and frame.f_back:
            # The program must not depend on where the traced function is called from.
            if frame.f_code.co_filename == _VARIANT:
                return _quote("ew.jit")
            frame = frame.f_back
        return f"{_quote(frame.f_code.co_filename)}:{frame.f_lineno}:1"

    def get_autocast(self) -> str | None:
        framework, gpu = self.framework, self.gpu
        element = framework.get_autocast(gpu)
        self.facts.guards["autocast"] = lambda leaves: framework.get_autocast(gpu) == element
        return element

    def emit(self, op: str) -> str:
        name = f"%{len(self._lines)}"
        self._lines.append(f"{name} = {op} loc({self.locate()})")
        return name

    def emit_tensor(self, op: str, shape: Sequence[Extent], element: str) -> Value:
        """`$type` in `op` stands for the result's type."""
        if len(shape) > _native.MAX_RANK:
            raise ValueError(f"a tensor has {len(shape)} axes, but the limit is {_native.MAX_RANK}")
        name = self.emit(op.replace("$type", self.format_type(shape, element)))
        return self._value_type(self, name, shape, element)

    def emit_filled(self, number: Any, shape: Sequence[Extent], element: str) -> Value:
        dynamic = [
            self.emit_scalar(each) for each in map(settle, shape) if isinstance(each, Number)
        ]
        extents = f"[{', '.join(dynamic)}]" if dynamic else ""
        scalar = self.emit_scalar(number, element)
        return self.emit_tensor(f"tensor.splat {scalar}{extents} : $type", shape, element)

    def emit_scalar(self, number: Any, element: str = "index") -> str:
        """Returns a constant or a Number as a value of the type `element`."""
        number = settle(number)
        key = (number.text if isinstance(number, Number) else repr(number), element)
        if key not in self._scalars:
            emit = self._emit_number if isinstance(number, Number) else self._emit_constant
            self._scalars[key] = emit(number, element)
        return self._scalars[key]

    def emit_count(self, count: Extent) -> str:
        """Like `emit_scalar`, but shows the compiler that a count is positive, where it is."""
        name = self.emit_scalar(count)
        if not isinstance(settle(count), Number) or count <= 0:
            return name
        if (name, "count") not in self._scalars:
            maximum = self.emit(f"arith.maxsi {name}, {self.emit_scalar(1)} : index")
            self._scalars[name, "count"] = maximum
        return self._scalars[name, "count"]

    def add_count(self, name: str, get: Getter) -> Number:
        """Returns a number of rows that is positive in every call, as the compiler then knows."""
        count = Number(self.facts, name, get, True)
        positive = self._scalars[name, "index"] = self.emit_count(count)
        self._scalars[positive, "count"] = positive
        return count

    def emit_operand(self, number: Any, element: str) -> str:
        """Like `emit_scalar`, for a number that the user's function computes with."""
        if self.facts.lift(number) is number:
            return self.emit_scalar(number, element)
        # Work on a static graph is kept for as long as its index arguments stay the same. So the
        # number's bits are passed as an index, and that work is kept as it is for a constant.
        bits = struct.unpack("q", struct.pack("d", number))[0] if element in FLOATS else number
        index = self.add_number(lambda leaves: bits, "index")
        wide = self.emit(f"arith.index_cast {index} : index to i64")
        if element in FLOATS:
            wide = self.emit(f"arith.bitcast {wide} : i64 to f64")
        return self._emit_narrowing(wide, element)

    def _emit_narrowing(self, wide: str, element: str) -> str:
        """Converts an f64 to a float, or an i64 to an integer."""
        if element in ("f64", "i64"):
            return wide
        op, source = ("truncf", "f64") if element in FLOATS else ("trunci", "i64")
        return self.emit(f"arith.{op} {wide} : {source} to {element}")

    def _emit_constant(self, number: Any, element: str) -> str:
        if element == "f64":
            return self.emit(f"arith.constant 0x{struct.pack('>d', number).hex()} : f64")
        if element in FLOATS:
            return self._emit_narrowing(self.emit_scalar(number, "f64"), element)
        if not np.iinfo(np.int64).min <= number <= np.iinfo(np.int64).max:
            raise ValueError(f"{number} does not fit in 64 bits")
        if element in ("i64", "index"):
            return self.emit(f"arith.constant {int(number)} : {element}")
        return self._emit_narrowing(self.emit_scalar(number, "i64"), element)

    def _emit_number(self, number: Number, element: str) -> str:
        if element in ("f64", "i64", "index"):
            return self.add_number(number.get, element)
        wide = self.emit_scalar(number, "f64" if element in FLOATS else "i64")
        return self._emit_narrowing(wide, element)

    def add_number(self, get: Getter, element: str) -> str:
        name = f"%number{len(self._numbers)}"
        self._numbers.append(f"{name}: {element}")
        self._number_getters.append(get)
        return name

    def add_tensor(self, get: Getter, shape: Sequence[int], element: str, gpu: int) -> Value:
        name = f"%tensor{len(self._tensors)}"
        extents: list[Extent] = list(shape)
        if extents:
            extents[0] = Number(self.facts, name, lambda leaves: get(leaves).shape[0], True)
        value = self._value_type(self, name, extents, element)
        if extents:
            rows = self.emit(f"tensor.dim {name}, {self.emit_scalar(0)} : {value.type}")
            self._scalars[name, "index"] = rows
        self._tensors.append(_Argument(name, value.type, value, gpu))
        self._tensor_getters.append(get)
        return value

    def capture(self, name: str, tensor: Any) -> Value:
        """Makes an argument of a tensor such as a parameter. The trace then serves one call."""
        for position, known in self.captured.items():
            if known is tensor:
                return self._tensors[position].value
        framework = get_framework(name, tensor)
        gpu = framework.get_gpu(tensor)
        if framework not in (self.framework, NUMPY, ARRAYS) or gpu not in (self.gpu, HOST):
            raise TypeError(
                f"{name} is a tensor that @ew.jit was not given, of another framework or GPU than "
                "the arguments; pass it as an argument"
            )
        self.captured[len(self._tensors)] = tensor
        return self.add_tensor(
            lambda leaves: tensor, tensor.shape, framework.get_element(tensor), gpu
        )

    def add_indices(
        self, get: Getter, names: Sequence[str], count: Number, element: str
    ) -> list[Value]:
        """Adds a static argument for each array of the `StaticIndices` that `get` returns."""
        values = [
            self._value_type(self, f"%{name}{len(self.graphs)}", [count], element) for name in names
        ]
        self._statics += [_Argument(each.name, each.type, each, self.gpu) for each in values]
        self.graphs.append(get)
        rows = self.emit(f"tensor.dim {values[0].name}, {self.emit_scalar(0)} : {values[0].type}")
        self._scalars.setdefault((count.text, "index"), rows)
        return values

    def find_sparse_indices(self) -> None:
        """Notes the edges that reach few nodes, if a matmul could move from them to the nodes."""
        multiplied = set(map(peek, self.multiplied_rows))
        for index, num_nodes in self.ends:
            if peek(index.shape[0]) in multiplied and num_nodes > index.shape[0] + _MAX_SPARE_NODES:
                self._sparse_indices.append(index)

    def _format_attributes(self, value: Value, *attributes: str) -> str:
        # To the compiler, one edge stands for any number that is far below that of the nodes.
        if any(value is index for index in self._sparse_indices):
            attributes += ("ew.example = array<i64: 1>",)
        if any(value is each for each in self.arriving):
            attributes += ("ew.arriving",)
        return f" {{{', '.join(attributes)}}}" if attributes else ""

    def list_parameters(self) -> list[Parameter]:
        """Returns one for each of `operands`, and then one for each static array."""
        parameters = []
        for name, traced_type, value, gpu in self._tensors:
            # By now the trace may have fixed the first extent, as it does a weight's.
            source, given = f"{name}_given", format_type(value.shape, value.element, gpu)
            declaration, lines = f"{source}: {given}{self._format_attributes(value)}", []
            if given != value.type:
                lines.append(f"{name}_placed = ew.transfer {source} : {given} to {value.type}")
                source = f"{name}_placed"
            lines.append(f"{name} = tensor.cast {source} : {value.type} to {traced_type}")
            parameters.append(Parameter(name, declaration, lines))
        parameters += [Parameter(each.partition(":")[0], each) for each in self._numbers]
        return parameters + [
            Parameter(name, f"{name}: {own_type}{self._format_attributes(value, 'ew.static')}")
            for name, own_type, value, _ in self._statics
        ]

    def finish(self, results: Sequence[Value]) -> str:
        typed = [(result.name, result.type) for result in results]
        return format_function(self.list_parameters(), self._lines, typed)


class Parameter(NamedTuple):
    name: str
    declaration: str
    # The lines that define `name`, if the declaration does not.
    lines: Sequence[str] = ()


def format_function(
    parameters: Sequence[Parameter], lines: Sequence[str], results: Sequence[tuple[str, str]]
) -> str:
    """`results` has names and types."""
    names, types = map(", ".join, zip(*results, strict=True))
    signature = ", ".join(each.declaration for each in parameters)
    body = [
        *(line for each in parameters for line in each.lines),
        *lines,
        f"return {names} : {types}",
    ]
    return "\n  ".join([f"func.func @main({signature}) -> ({types}) {{", *body]) + "\n}\n"
