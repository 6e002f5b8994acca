"""Chooses what a region computes and stores, and whether compiling it pays."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import torch

from edgewise._accelerate.nodes import Node, walk
from edgewise._accelerate.operations import Gather, Scatter
from edgewise._aten.table import UnsupportedError

# A region costs about a millisecond, and a new graph must be grouped. By default that is spent on
# many edges, or on fewer if their rows are long, or are positions that a basis will be made of.
_MANY_EDGES = 1 << 14
_FEW_EDGES = 1 << 12
_MANY_ELEMENTS = 900_000
_POSITION_WIDTHS = (2, 3)
# A GPU does this many times as much in that millisecond.
_GPU_FACTOR = 16
# For each element that it reads or writes, a matmul on edges may make this many multiplications.
# With more, storing it is faster than computing it again in the backward pass. Training on forces
# computes it again several times.
_MAX_INTENSITY = 96
_MAX_INTENSITY_FOR_FORCES = 32


def are_positions(shape: Sequence[Any]) -> bool:
    return len(shape) == 2 and shape[1] in _POSITION_WIDTHS


def check_size(edges: int, features: torch.Tensor, axis: int, min_edges: int | None) -> None:
    """Raises an error if so few rows of `features` are better left to PyTorch."""
    if min_edges is None:
        shape = features.shape
        for_width = -(-_MANY_ELEMENTS * shape[axis] // math.prod(shape))
        least = _FEW_EDGES if are_positions(shape) else max(_FEW_EDGES, min(for_width, _MANY_EDGES))
        least *= _GPU_FACTOR if features.is_cuda else 1
        if edges < least:
            raise UnsupportedError(f"it has fewer than {least} rows, the default at its width")
    elif edges < min_edges:
        raise UnsupportedError(f"it has fewer than {min_edges} rows, which is min_edges")


def check_matmul(factors: Sequence[Node], result: Any) -> None:
    """Raises an error if a matmul of rows on edges is better left to PyTorch."""
    if len(factors) > 1 or not torch.is_grad_enabled():
        return
    (rows,) = factors
    if (nodes := walk(rows)) and not any(type(node.operation) is Gather for node in nodes):
        raise UnsupportedError("it is a network on stored features, and gathers nothing")
    depth, columns = rows.layout.shape[-1], result.shape[-1]
    # What moves to the nodes makes up for computing the rest again.
    if rows.own_width < rows.layout.width * 3 / 4 or not (type(depth) is type(columns) is int):
        return
    limit = _MAX_INTENSITY_FOR_FORCES if rows.may_give_forces else _MAX_INTENSITY
    if depth * columns / (depth + columns) > limit:
        raise UnsupportedError("it is so large that storing it is faster than computing it again")


def is_costly(node: Node) -> bool:
    return any(each.is_costly for each in walk(node))


def choose_outputs(target: Node, alive: Collection[Node], wanted: Collection[Node]) -> list[Node]:
    """Returns the outputs of the next region on the way to `target`.

    The user may yet use whatever has a handle. On edges that is computed again then, unless it is
    costly. All else is stored: before its consumers, so that their gradient passes through it,
    and in one region with whatever shares its work.
    """

    def is_stored(node: Node) -> bool:
        if node in wanted:
            return True
        return node in alive and not node.is_view and (not node.is_on_edges or is_costly(node))

    first = next(filter(is_stored, walk(target)))
    outputs, work = [first], set(walk(first))
    for other in alive:
        if other is first or other.value is not None or not is_stored(other):
            continue
        nodes = walk(other)
        shared = [node for node in nodes if node in work]
        if other.is_on_edges and other not in wanted:
            shared = [node for node in shared if node.is_costly]
        # Results that PyTorch could differentiate one after the other must not share a node.
        if other.requires_grad and any(node.requires_grad for node in outputs):
            shared = [node for node in shared if node.requires_grad]
        if shared and not any(map(is_stored, nodes[:-1])):
            outputs.append(other)
            work.update(nodes)
    return outputs


def find_objection(nodes: Sequence[Node], min_edges: int | None) -> str | None:
    """Returns why a region is no faster when it is compiled."""
    kinds = [type(node.operation) for node in nodes]
    if Scatter in kinds or kinds.count(Gather) > (0 if min_edges == 0 else 1):
        return None
    return "its rows are needed as they are, so there is nothing to fuse" if Gather in kinds else ""


def count_edges(nodes: Sequence[Node]) -> list[int]:
    return [node.inputs[1].size for node in nodes if type(node.operation) in (Gather, Scatter)]
