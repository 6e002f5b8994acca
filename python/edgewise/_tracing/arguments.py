"""Splits a call's arguments into leaves, which may vary, and a key, which selects compiled code.

Tensors, graphs and numbers are leaves. They may stand in lists, tuples and dicts.
"""

import enum
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from edgewise._edges import HasEdges
from edgewise._frameworks import find_framework, import_tensor, is_dtype, is_foreign
from edgewise._to_static import get_value_types, untranslated
from edgewise._tracing.numbers import Leaves
from edgewise._tracing.trace import Value, get_trace

# Adds a value's leaves to a list, and returns its key.
_Splitter = Callable[[Any, Leaves], Hashable]


@untranslated("AST")
class Traceable:
    """A function that a trace may be given as an argument."""

    __wrapped__: Callable[..., Any]


def _split_constant(value: Any, leaves: Leaves) -> Hashable:
    key: Hashable = value
    return key


def _split_number(value: Any, leaves: Leaves) -> Hashable:
    leaves.append(value)
    return "number", isinstance(value, int)


def _split_numpy_scalar(value: Any, leaves: Leaves) -> Hashable:
    plain = value.item()
    return SPLITTERS[type(plain)](plain, leaves)


def _split_foreign(value: Any, leaves: Leaves) -> Hashable:
    tensor = import_tensor(value)
    return SPLITTERS[type(tensor)](tensor, leaves)


def _split_graph(graph: HasEdges, leaves: Leaves) -> Hashable:
    leaves.append(graph)
    key = graph._edges.element, graph._framework, graph._gpu
    if (halo := graph._halo) is None:
        return key
    # Two shards of one halo share their exchanges.
    first = next(at for at, leaf in enumerate(leaves) if getattr(leaf, "_halo", None) is halo)
    return *key, graph._is_reversed, first, halo.world.size > 1, 1 in halo.counts


def split(values: Any, leaves: Leaves) -> Hashable:
    key: list[Hashable] = [type(values)]
    for value in values:
        key.append(SPLITTERS[type(value)](value, leaves))
    return tuple(key)


def split_dict(values: Any, leaves: Leaves) -> Hashable:
    return tuple(values), split(values.values(), leaves)


def _is_constant(kind: type) -> bool:
    return issubclass(kind, (bool, str, type(None), type, enum.Enum, Traceable)) or is_dtype(kind)


def _choose_splitter(kind: type) -> _Splitter:
    if framework := find_framework(kind):
        describe = framework.describe

        def split_tensor(tensor: Any, leaves: Leaves) -> Hashable:
            leaves.append(tensor)
            return describe(tensor)

        return split_tensor
    if _is_constant(kind):
        return _split_constant
    if issubclass(kind, (np.integer, np.bool_, np.float16, np.float32, np.float64)):
        return _split_numpy_scalar
    if issubclass(kind, Value):
        get_trace()
    if issubclass(kind, get_value_types()):
        raise TypeError(
            "a static program of Paddle's can hold only the functions of paddle.geometric and "
            "edge_softmax; for all else, use to_static without full_graph=True"
        )
    if is_foreign(kind):
        return _split_foreign
    for kinds, splitter in (
        ((int, float), _split_number),
        (HasEdges, _split_graph),
        ((list, tuple), split),
        (dict, split_dict),
    ):
        if issubclass(kind, kinds):
            return splitter
    raise TypeError(
        f"an argument is a {kind.__name__}, but must be a tensor of NumPy, PyTorch or Paddle, a "
        "Graph, a number, a string, a dtype, None, an @ew.jit function, or a list or dict of those"
    )


class _Splitters(dict[type, _Splitter]):
    def __missing__(self, kind: type) -> _Splitter:
        return self.setdefault(kind, _choose_splitter(kind))


SPLITTERS = _Splitters()


def is_leaf(value: object) -> bool:
    leaves: Leaves = []
    SPLITTERS[type(value)](value, leaves)
    return bool(leaves)


def find_constants(arguments: Any) -> list[Any]:
    """Returns the arguments, also in lists, tuples and dicts, that are no leaves."""
    items = flatten(arguments)
    return [each for each in items if not is_leaf(each) and not isinstance(each, np.generic)]


def flatten(value: Any) -> list[Any]:
    """Returns all that `rebuild` would replace."""
    items: list[Any] = []
    rebuild(value, items.append)
    return items


def rebuild(value: Any, replace: Callable[[Any], Any]) -> Any:
    """Copies lists, tuples and dicts, and replaces all else in the order of `split`."""
    if isinstance(value, dict):
        return {name: rebuild(item, replace) for name, item in value.items()}
    if not isinstance(value, (list, tuple)):
        return replace(value)
    items = [rebuild(item, replace) for item in value]
    return getattr(value, "_make", list if isinstance(value, list) else tuple)(items)
