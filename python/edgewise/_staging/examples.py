"""Traces a function for symbolic arguments, by way of examples with plain sizes."""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.fx.experimental import symbolic_shapes
from torch.utils._python_dispatch import _disable_current_modes

from edgewise._edges import HasEdges
from edgewise._frameworks import call_eagerly
from edgewise._jit import Jitted
from edgewise._staging.edges import Extents, StagedEdges
from edgewise._tracing.arguments import flatten
from edgewise._tracing.variant import Variant

SYMBOLS = (torch.SymInt, torch.SymFloat)
# Stands for a size that depends on data.
_UNKNOWN = 8191


class GraphLeaf(HasEdges):
    """A staged graph among the leaves of a call."""

    _framework = "torch"

    def __init__(self, staged: StagedEdges, count: Callable[[StagedEdges], Any]) -> None:
        self._edges: Any = Extents(staged, count)
        self._gpu = staged.src.get_device()


def map_arguments(arguments: Any, replace: Callable[[Any], Any]) -> Any:
    """Like `rebuild`, but does not look inside staged edges."""
    if isinstance(arguments, dict):
        return {name: map_arguments(each, replace) for name, each in arguments.items()}
    if isinstance(arguments, StagedEdges) or not isinstance(arguments, (list, tuple)):
        return replace(arguments)
    return map_items(arguments, lambda each: map_arguments(each, replace))


def map_items(sequence: Any, replace: Callable[[Any], Any]) -> Any:
    items = [replace(each) for each in sequence]
    if hasattr(sequence, "_fields"):
        return type(sequence)(*items)
    return items if isinstance(sequence, list) else tuple(items)


def _peek(number: Any) -> Any:
    """Returns the value of a symbol in the present call, without a guard."""
    if isinstance(number, torch.SymInt):
        node = number.node
        unknowns = dict.fromkeys(symbolic_shapes.free_unbacked_symbols(number), _UNKNOWN)
        return int(node.expr.subs(unknowns).xreplace(node.shape_env.backed_var_to_val))
    return number.node.hint if isinstance(number, torch.SymFloat) else number


def _make_example(value: Any, nodes: int, edges: int) -> Any:
    if isinstance(value, StagedEdges):
        src = _make_example(value.src, nodes, edges)
        counts = [
            nodes if symbolic_shapes.free_unbacked_symbols(count) else _peek(count)
            for count in value.counts
        ]
        return GraphLeaf(StagedEdges(src, src, (*counts,), value.path), lambda staged: edges)
    if not isinstance(value, Tensor):
        return _peek(value)
    # Code is compiled for the extents of the features, so reading them rightly leaves a guard.
    shape = [*map(_peek, value.shape[:1]), *map(int, value.shape[1:])]
    with _disable_current_modes():
        return torch.empty((), dtype=value.dtype, device=value.device).expand(shape)


def select(jitted: Jitted[...], examples: Any) -> tuple[Variant, list[Any]]:
    with _disable_current_modes():
        selected: tuple[Variant, list[Any]] = call_eagerly(jitted._select, *examples)
    return selected


def find_examples(jitted: Jitted[...], arguments: Any) -> Any:
    """Returns `(args, kwargs)` for which the function can be traced.

    A graph's count may depend on data, as that of its edges with loops does. If the function
    needs it to match some tensor's rows, those are taken for it, and checked in each run.
    """

    def try_guess(nodes: int, edges: int) -> Any:
        examples = map_arguments(arguments, lambda value: _make_example(value, nodes, edges))
        select(jitted, examples)
        return examples

    try:
        return try_guess(_UNKNOWN, _UNKNOWN)
    except ValueError:
        values = flatten(arguments)
        rows = [_peek(each.shape[0]) for each in values if torch.is_tensor(each) and each.ndim]
        for guess in itertools.product([_UNKNOWN, *sorted(set(rows), reverse=True)], repeat=2):
            with contextlib.suppress(ValueError):
                return try_guess(*guess)
        raise
