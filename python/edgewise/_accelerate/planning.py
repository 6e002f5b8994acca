"""Chooses what a region computes and stores, and whether compiling it pays."""

from collections.abc import Collection, Sequence

from edgewise._accelerate.nodes import Node, walk
from edgewise._accelerate.operations import Gather, Scatter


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


def find_objection(nodes: Sequence[Node], min_edges: int) -> str | None:
    """Returns why a region is no faster when it is compiled."""
    kinds = [type(node.operation) for node in nodes]
    if Scatter in kinds or kinds.count(Gather) > (1 if min_edges else 0):
        return None
    return "its rows are needed as they are, so there is nothing to fuse" if Gather in kinds else ""


def count_edges(nodes: Sequence[Node]) -> list[int]:
    return [node.inputs[1].size for node in nodes if type(node.operation) in (Gather, Scatter)]
