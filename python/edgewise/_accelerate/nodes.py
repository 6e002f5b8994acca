"""The deferred program."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import torch
from torch import Tensor

from edgewise._aten.layouts import Layout

if TYPE_CHECKING:
    from edgewise._accelerate.links import Replay, Watch
    from edgewise._accelerate.report import Line
    from edgewise._ranks.halo import Arrival


class Operation(Protocol):
    """Says nothing of numbers of rows, so that it can select compiled code."""

    @property
    def name(self) -> str: ...

    def lower(self, inputs: Sequence[Any]) -> Any:
        """Traces the operation."""

    def replay(self, inputs: Sequence[Any]) -> Tensor:
        """Runs the operation in PyTorch."""


class GradMode(NamedTuple):
    is_enabled: bool
    is_inference: bool

    @staticmethod
    def get() -> GradMode:
        return GradMode(torch.is_grad_enabled(), torch.is_inference_mode_enabled())

    @contextlib.contextmanager
    def restore(self) -> Iterator[None]:
        if self == GradMode.get():
            yield
            return
        with torch.inference_mode(self.is_inference), torch.set_grad_enabled(self.is_enabled):
            yield


def get_version(tensor: Tensor) -> int:
    return -1 if tensor.is_inference() else int(tensor._version)


class Node:
    """A tensor of the deferred program. It is pending until it has a value."""

    operation: Operation
    # Other nodes, an `Index`, and numbers.
    inputs: Sequence[Any] = ()
    value: Tensor | None = None
    version = -1
    # If set, the value lacks rows until this is complete.
    arrival: Arrival | None = None
    # Shows that the value's storage is in use, so that no scatter turns that tensor into a handle.
    alias: Tensor | None = None
    mode: GradMode
    requires_grad = False
    # Whether its rows descend from a gather, with no reduction on the way.
    is_on_edges = False
    # How many of a row's elements are not sums of gathered ones. A matmul of the others runs on
    # the nodes.
    own_width: int
    # Whether it depends on gathered positions that require a gradient.
    may_give_forces = False
    # Whether it is a matmul on edges, which is better stored than computed twice.
    is_costly = False
    is_view = False
    depth = 0
    line: Line | None = None
    # See links.py.
    anchor: Tensor | None = None
    replay: Replay | None = None
    watch: Watch | None = None
    replayed: Tensor | None = None

    def __init__(self, layout: Layout, rows: int) -> None:
        self.layout, self.rows, self.own_width = layout, rows, layout.width

    @staticmethod
    def of(tensor: Tensor, layout: Layout, rows: int) -> Node:
        node = Node(layout, rows)
        node.set_value(tensor)
        node.requires_grad, node.alias = tensor.requires_grad, tensor.detach()
        return node

    @staticmethod
    def defer(operation: Operation, inputs: Sequence[Any], layout: Layout, rows: int) -> Node:
        node = Node(layout, rows)
        node.operation, node.inputs, node.mode = operation, inputs, GradMode.get()
        for operand in node.operands:
            node.requires_grad |= operand.requires_grad
            if operand.value is None:
                node.may_give_forces |= operand.may_give_forces
                node.depth = max(node.depth, operand.depth + 1)
        node.requires_grad &= node.mode.is_enabled and layout.dtype.is_floating_point
        return node

    @property
    def operands(self) -> list[Node]:
        return [each for each in self.inputs if type(each) is Node]

    def set_value(self, value: Tensor) -> None:
        self.value, self.version, self.inputs = value, get_version(value), ()
        self.own_width = self.layout.width

    def read(self) -> Tensor:
        """Returns the value, which no one may have written to since."""
        if self.arrival is not None:
            self.arrival.complete()
        return self.read_early()

    def read_early(self) -> Tensor:
        """Like that, for a reader that knows of `arrival`."""
        if self.value is None or get_version(self.value) != self.version:
            raise RuntimeError(
                "a tensor that a deferred computation reads was written to where ew.accelerate "
                "cannot see it, such as in another thread or in a C++ extension; clone it first"
            )
        return self.value


def _visit(inputs: Sequence[Any], order: dict[Node, None]) -> None:
    for node in inputs:
        if type(node) is Node and node.value is None and node not in order:
            _visit(node.inputs, order)
            order[node] = None


def walk(*roots: Node) -> list[Node]:
    """Returns the pending nodes that `roots` need, each after its operands."""
    order: dict[Node, None] = {}
    _visit(roots, order)
    return list(order)
