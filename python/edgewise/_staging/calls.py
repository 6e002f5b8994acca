"""The call of an `@ew.jit` function, while torch.compile or torch.export traces its caller."""

import collections
import contextlib
import functools
import itertools
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.fx.experimental import symbolic_shapes

from edgewise._frameworks import call_eagerly
from edgewise._graph import Graph
from edgewise._jit import Jitted, labelled
from edgewise._ranks.shard import Shard
from edgewise._staging import operators
from edgewise._staging.edges import StagedEdges
from edgewise._staging.examples import (
    SYMBOLS,
    GraphLeaf,
    find_examples,
    map_arguments,
    map_items,
    select,
)
from edgewise._staging.guards import guard_captures, is_in_dynamo
from edgewise._torch_operators import is_transformed
from edgewise._tracing.arguments import is_leaf
from edgewise._tracing.numbers import Leaves, Number
from edgewise._tracing.variant import Variant

_PLAIN = (Tensor, int, float, str, torch.dtype, type(None), *SYMBOLS)
# PyTorch's graphs cannot hold objects such as functions, so they hold these names for them.
_constants: dict[str, Any] = {}
_serials = itertools.count()


@torch.compiler.assume_constant_result
def _keep(value: Any) -> int:
    _constants[f"<edgewise constant {id(value)}>"] = value
    return id(value)


@torch.compiler.assume_constant_result
def _keep_function(label: str) -> bool:
    _constants[label] = labelled[label]
    return True


def _name_constant(value: Any) -> str:
    if isinstance(value, Jitted) and _keep_function(value._label):
        return value._label
    return f"<edgewise constant {_keep(value)}>"


def call(jitted: Jitted[...], args: Any, kwargs: Any) -> Any:
    """Dynamo traces this, and no further than `_stage`."""
    tensors, graphs, others, shards = [], [], [], []

    def pack(value: Any) -> Any:
        if isinstance(value, Shard):
            return shards.append(value)
        if isinstance(value, Graph):
            graphs.append(value._framework == "torch")
            return value._stage()
        if isinstance(value, np.ndarray):
            others.append(value)
            return torch.from_numpy(value)
        if isinstance(value, Tensor):
            tensors.append(value)
        return value if isinstance(value, _PLAIN) else _name_constant(value)

    arguments = map_arguments((args, kwargs), pack)
    if shards or is_transformed() or not (tensors or (any(graphs) and not others)):
        return call_eagerly(jitted._call, args, kwargs)
    name, captured = _name_constant(jitted), None
    if jitted._location is None and torch.compiler.is_dynamo_compiling():
        # Dynamo makes inputs of the tensors that it sees being read, so it is shown the captured.
        key = _draw_key()
        _publish_captured(name, key, arguments)
        captured = getattr(_Captured, key)
    return _unpack_dicts(_stage(name, arguments, captured))


class _Captured:
    """Has an attribute for each call that Dynamo has traced: the tensors that it captures."""


@torch.compiler.assume_constant_result
def _draw_key() -> str:
    key = f"call{next(_serials)}"
    setattr(_Captured, key, [])
    return key


def _find_constants(arguments: Any) -> Any:
    return map_arguments(
        arguments, lambda value: _constants.get(value, value) if type(value) is str else value
    )


@torch.compiler.allow_in_graph
def _publish_captured(name: str, key: str, arguments: Any) -> None:
    # `_stage` meets any error again, and reports it.
    if is_in_dynamo():
        with contextlib.suppress(Exception):
            examples = find_examples(_constants[name], _find_constants(arguments))
            setattr(_Captured, key, list(select(_constants[name], examples)[0].captured.values()))


@torch.compiler.allow_in_graph
def _stage(name: str, arguments: Any, captured: list[Tensor] | None) -> Any:
    jitted, arguments = _constants[name], _find_constants(arguments)
    if torch._guards.active_fake_mode() is None:
        return _pack_dicts(call_eagerly(_run, jitted, arguments))
    try:
        return _pack_dicts(_emit(jitted, arguments, captured))
    except Exception as error:
        if not is_in_dynamo():
            raise
        # If the graph may break, an eager call follows, and raises a true error as it is.
        torch._dynamo.exc.unimplemented(
            gb_type="An @ew.jit function cannot stay in the graph",
            context=getattr(jitted, "__name__", ""),
            explanation=f"{type(error).__name__}: {error}",
            hints=[],
            from_exc=error,
        )


@functools.cache
def _make_record(keys: tuple[Any, ...]) -> type:
    record = collections.namedtuple("Record", ["_"] * len(keys), rename=True)  # type: ignore[misc]
    return type("Record", (record,), {"dict_keys": keys})


def _pack_dicts(value: Any) -> Any:
    """A node of Dynamo's graph may return named tuples, but no dicts."""
    if isinstance(value, dict):
        return _make_record(tuple(value))(*map(_pack_dicts, value.values()))
    return map_items(value, _pack_dicts) if isinstance(value, (list, tuple)) else value


def _unpack_dicts(value: Any) -> Any:
    if not isinstance(value, (list, tuple)):
        return value
    items = map_items(value, _unpack_dicts)
    return dict(zip(value.dict_keys, items, strict=True)) if hasattr(value, "dict_keys") else items


def _run(jitted: Jitted[...], arguments: Any) -> Any:
    def unpack(value: Any) -> Any:
        return Graph._from_staged(value) if isinstance(value, StagedEdges) else value

    return jitted._call(*map_arguments(arguments, unpack))


def _list_leaves(arguments: Any) -> Leaves:
    counts: dict[tuple[int, str], Any] = {}

    def count(staged: StagedEdges) -> Any:
        key = id(staged.src), staged.path
        if key not in counts:
            counts[key] = staged.count_edges()
            # It need not appear in the shape of a result.
            shape_env = counts[key].node.shape_env
            shape_env.ignorable_fresh_unbacked_symbols.append(counts[key].node.expr)
        return counts[key]

    values: list[Any] = []
    map_arguments(arguments, values.append)
    values = [GraphLeaf(each, count) if isinstance(each, StagedEdges) else each for each in values]
    values = [each.item() if isinstance(each, np.generic) else each for each in values]
    return [each for each in values if isinstance(each, (GraphLeaf, *SYMBOLS)) or is_leaf(each)]


def _specialize(leaves: Leaves) -> Leaves:
    return [
        symbolic_shapes.guard_scalar(own) if isinstance(own, SYMBOLS) else own for own in leaves
    ]


def _require(condition: Any) -> None:
    """Leaves a guard or, if the condition depends on data, a check in each run."""
    if symbolic_shapes.free_unbacked_symbols(condition):
        message = "an @ew.jit function was compiled for another number of edges or rows"
        torch._assert_async(torch.scalar_tensor(condition, dtype=torch.bool), message)
    torch._check(condition)


def _emit(jitted: Jitted[...], arguments: Any, captured: list[Tensor] | None) -> Any:
    examples = find_examples(jitted, arguments)
    variant, leaves = select(jitted, examples)[0], _list_leaves(arguments)
    again = select(jitted, examples)[0]
    pairs = zip(variant.captured.values(), again.captured.values(), strict=True)
    if not all(first is second and isinstance(first, Tensor) for first, second in pairs):
        raise TypeError(
            "to stay in a graph, an @ew.jit function may capture PyTorch's tensors, but must be "
            "given those that are computed from them alone"
        )
    guard_captures(jitted, examples)
    # A trace that is not kept has its numbers as constants.
    if variant is not again:
        leaves = _specialize(leaves)
    for condition in variant.conditions:
        holds = condition(leaves)
        # Python has read a number, and a symbol is not that number.
        if holds is False:
            leaves = _specialize(leaves)
        else:
            _require(holds if isinstance(holds, (bool, torch.SymBool)) else holds != 0)
    operands = [get(leaves) for get in variant._operands]
    if captured is not None:
        for position, tensor in zip(variant.captured, captured, strict=True):
            operands[position] = tensor
    return variant.assemble(_call_operator(jitted, variant, leaves, operands), leaves)


def _call_operator(
    jitted: Jitted[...], variant: Variant, leaves: Leaves, operands: list[Any]
) -> list[Tensor]:
    kinds, tensors, integers = [], [], []
    for at, operand in enumerate(operands):
        if isinstance(operand, (int, torch.SymInt)):
            kinds.append("integer")
            integers.append(operand)
            continue
        kinds.append("tensor" if at < variant.num_tensors else "scalar")
        if not isinstance(operand, Tensor):
            # Dynamo keeps a float dynamic only in arithmetic with a tensor.
            operand = torch.ones((), dtype=torch.float64, device="cpu") * operand
        tensors.append(operand)

    graphs: list[StagedEdges] = [get(leaves).staged for get in variant._graphs]
    tensors += [end for graph in graphs for end in (graph.src, graph.dst)]
    integers += [count for graph in graphs for count in graph.counts]
    extents = [
        extent.get(leaves) if isinstance(extent, Number) else extent
        for shape, _ in variant.result_types
        for extent in shape
    ]
    program = operators.Program(
        variant.routine.name,
        variant.gpu,
        jitted._options,
        kinds,
        [graph.path for graph in graphs],
        [(len(shape), element) for shape, element in variant.result_types],
        variant.source,
    )
    return operators.call(program, tensors, integers, extents)
