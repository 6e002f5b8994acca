"""Turns calls into nodes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from edgewise._accelerate import planning
from edgewise._accelerate.effects import find_effect
from edgewise._accelerate.handles import Handle, find_handles
from edgewise._accelerate.indices import Index
from edgewise._accelerate.nodes import GradMode, Node, walk
from edgewise._accelerate.operations import Function, Gather, Scatter
from edgewise._accelerate.program import Program, get_value
from edgewise._accelerate.storages import is_private
from edgewise._accelerate.vetting import vet
from edgewise._aten.calls import Call, Recipes
from edgewise._aten.layouts import ROWS, Layout, Size, describe, get_layout
from edgewise._aten.recipes import Recipe
from edgewise._aten.table import PRODUCTS, UnsupportedError
from edgewise._tracing.arguments import rebuild

# A longer chain of operations is cut, so that the time to compile it stays bounded.
_MAX_DEPTH = 64
# A matmul with fewer multiplications in each row is as cheap as a few elementwise ops.
_MIN_COSTLY = 256
_LINEAR = PRODUCTS | {"add", "sub", "neg", "cat", "stack", "_to_copy"}
_PLAIN_TYPES = (Tensor, torch.nn.Parameter)

_recipes = Recipes(vet)


def is_plain(tensor: Any) -> bool:
    """Returns whether the runtime can read a tensor, or will be able to."""
    if type(tensor) is Handle:
        return True
    return (
        type(tensor) in _PLAIN_TYPES
        and tensor.layout is torch.strided
        and (tensor.is_cpu or tensor.is_cuda)
        and not (tensor.is_nested or torch._C._functorch.is_functorch_wrapped_tensor(tensor))
        and tensor.numel() > 0
    )


def _describe(value: Any, read_size: Callable[[int], Size]) -> Layout | None:
    if type(value) is Handle:
        return value._edgewise.node.layout
    if not isinstance(value, Tensor):
        return None
    if not is_plain(value):
        raise UnsupportedError(f"an operand is a {type(value).__name__} that is empty or not dense")
    return describe(value, tuple(map(read_size, value.shape)))


def _lay_out_rows(tensor: Tensor, axis: int) -> Layout:
    shape = tuple(ROWS if at == axis else extent for at, extent in enumerate(tensor.shape))
    return get_layout(shape, tensor.dtype, tensor.device)


def _make_leaf(tensor: Tensor, layout: Layout, rows: int) -> Node:
    # No write through NumPy is seen, and autograd cannot save what inference mode has made.
    if not is_private(tensor) or (tensor.is_inference() and torch.is_grad_enabled()):
        tensor = tensor.clone()
    return Node.of(tensor, layout, rows)


def _is_product(recipe: Recipe) -> bool:
    return not PRODUCTS.isdisjoint(recipe.names)


def _count_own_elements(recipe: Recipe, operands: Sequence[Node], result: Layout) -> int:
    count = sum(node.own_width for node in operands)
    if recipe.names == ["cat"]:
        return count
    is_linear = _LINEAR.issuperset(recipe.names) and (len(operands) == 1 or not _is_product(recipe))
    is_view = recipe.base is not None and not recipe.writes
    return 0 if count == 0 and (is_linear or is_view) else result.width


class Builder:
    def __init__(self, program: Program) -> None:
        self.program = program

    def get_pending(self, tensor: Any) -> Node | None:
        """Returns the node of a handle that more work can be deferred on."""
        if type(tensor) is not Handle:
            return None
        state = tensor._edgewise
        node: Node = state.node
        is_usable = state.program is self.program and node.value is None and node.rows > 1
        is_usable &= node.layout.axis is not None and node.depth < _MAX_DEPTH
        return node if is_usable and node.mode == GradMode.get() else None

    @staticmethod
    def force(tensor: Any) -> Any:
        if type(tensor) is Handle:
            tensor._edgewise.program.force([tensor])
        return get_value(tensor)

    def _get_node(self, tensor: Tensor, axis: int, accepts: Callable[[Node], bool]) -> Node:
        node = self.get_pending(tensor)
        if node is not None and node.layout.axis == axis and accepts(node):
            return node
        tensor = self.force(tensor)
        return _make_leaf(tensor, _lay_out_rows(tensor, axis), tensor.shape[axis])

    def gather(self, source: Tensor, axis: int, index: Index) -> Tensor:
        # A reduction by the same index, such as a softmax's sum, fuses with what follows.
        def is_fusable(node: Node) -> bool:
            if node.is_on_edges:
                return False
            nodes = walk(node)
            indices = {own.inputs[1] for own in nodes if type(own.operation) is Scatter}
            is_dense = any(own.is_costly and not own.is_on_edges for own in nodes)
            return indices == {index} and not is_dense

        operand = self._get_node(source, axis, is_fusable)
        node = Node.defer(Gather(axis), [operand, index], _lay_out_rows(source, axis), index.size)
        node.is_on_edges, node.own_width = True, 0
        node.may_give_forces = node.requires_grad and planning.are_positions(source.shape)
        return self.program.add(node)

    def scatter(
        self,
        operation: Scatter,
        data: Tensor,
        index: Index,
        rows: int,
        target: Tensor | None = None,
    ) -> Tensor:
        operand = self._get_node(data, operation.axis, lambda node: node.is_on_edges)
        layout = _lay_out_rows(data, operation.axis)
        return self.program.add(
            Node.defer(operation, [operand, index, rows], layout, rows), target=target
        )

    def apply(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """Defers a function of handles. Returns None if it is left with none that is pending."""
        handles = find_handles(args, kwargs)
        nodes = list(map(self.get_pending, handles))
        rows = next((node.rows for node in nodes if node is not None), None)
        if rows is None:
            return None
        others = [
            own for own, node in zip(handles, nodes, strict=True) if not node or node.rows != rows
        ]
        if others:
            if find_effect(function, args, kwargs)[1]:
                return None
            values = {id(own): self.force(own) for own in others}
            args, kwargs = rebuild((args, kwargs), lambda own: values.get(id(own), own))
            return self.apply(function, args, kwargs)
        return self._add_call(_recipes.find(function, args, kwargs, rows, _describe), rows)

    def start(self, function: Any, args: Any, rows: int) -> Any:
        """Defers a function of stored tensors, if their rows may be those of pending edges."""
        edges = [own for own in self.program.get_alive() if own.is_on_edges and own.rows == rows]
        if not edges or any(own.may_give_forces for own in edges):
            return None
        return self._add_call(_recipes.find(function, args, {}, rows, _describe), rows)

    def _add_call(self, call: Call, rows: int) -> Any:
        recipe, operands = call.recipe, call.operands
        base: Any = None if recipe.base is None else operands[recipe.base]
        if not recipe.names:
            return base
        if base is not None and type(base) is not Handle:
            raise UnsupportedError("it writes to, or is a view of, a tensor that is stored")
        if recipe.writes and self.program.is_shared(base):
            raise UnsupportedError("it writes to a tensor that has a view")
        pending = [own._edgewise.node for own in operands if type(own) is Handle]
        is_on_edges = all(node.is_on_edges for node in pending)
        if not is_on_edges and not self._is_worth_deferring_on_nodes(recipe, pending):
            return None

        inputs = [
            own._edgewise.node if type(own) is Handle else _make_leaf(own, layout, rows)
            for own, layout in zip(operands, recipe.template.layouts, strict=True)
        ]
        with_rows = [node for node in inputs if node.layout.axis is not None]
        is_view, is_product = base is not None and not recipe.writes, _is_product(recipe)
        if is_product and is_on_edges:
            planning.check_matmul(with_rows, recipe.results[0])
        results = []
        for at, layout in enumerate(recipe.results):
            node = Node.defer(Function(recipe, at), [*inputs, *call.floats, rows], layout, rows)
            node.requires_grad &= "detach" not in recipe.names
            node.is_on_edges, node.is_view = is_on_edges and layout.axis is not None, is_view
            node.own_width = _count_own_elements(recipe, with_rows, layout)
            size = layout.width * with_rows[0].layout.width
            node.is_costly = is_product and node.own_width > 0 and size >= _MIN_COSTLY
            target = base if recipe.writes else None
            results.append(self.program.add(node, base if is_view else None, target))
        return recipe.container(results) if recipe.container else results[0]

    def _is_worth_deferring_on_nodes(self, recipe: Recipe, operands: Sequence[Node]) -> bool:
        if not _is_product(recipe):
            # An operand such as a row for each graph may have another size in each call.
            tables = [own.shape for own in recipe.template.layouts if own.axis is None]
            return all(len(shape) < 2 or shape[0] == 1 for shape in tables)
        # A matmul is PyTorch's, unless waiting may spare a costly handle on edges being stored.
        alive = self.program.get_alive()
        nodes = walk(*operands)
        return any(own.is_on_edges and own in alive and planning.is_costly(own) for own in nodes)
