"""The operator that runs a traced program, and the one that runs its gradient."""

from __future__ import annotations

import functools
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from edgewise._derivations import Callee, Derived, Gradient, Saving
from edgewise._edges import bind_callee
from edgewise._elements import DTYPE_NAMES
from edgewise._frameworks.torch import TORCH, UNCAPTURED, record
from edgewise._places import HOST
from edgewise._routine import Options, Routine, get_routine
from edgewise._staging.edges import StagedEdges

# For the storage of a receipt: the callee, its Saving if it took one, and what that returned.
_kept = WeakIdKeyDictionary()


class Program(NamedTuple):
    """All that stays the same between calls. As JSON, it is saved with an exported program."""

    name: str
    gpu: int
    options: Sequence[Any]
    # For each operand: "tensor", "integer", or "scalar" for a number that comes in a tensor.
    kinds: Sequence[str]
    # Each graph's path. Its indices follow the operands' tensors, and its counts their integers.
    paths: Sequence[str]
    # Each result's rank and element type.
    results: Sequence[tuple[int, str]]
    source: str

    @property
    def routine(self) -> Routine:
        return get_routine(self.source, self.name, self.gpu, Options(*self.options))


@functools.lru_cache(maxsize=256)
def _parse(text: str) -> Program:
    return Program(**json.loads(text))


def _list_operands(program: Program, tensors: list[Tensor], integers: list[int]) -> list[Any]:
    sources = {"tensor": (rest := iter(tensors)), "scalar": map(Tensor.item, rest)}
    sources["integer"] = iter(integers)
    return [next(sources[kind]) for kind in program.kinds]


def _bind(program: Program, tensors: list[Tensor], integers: list[int]) -> Callee:
    if not program.paths:
        return program.routine
    count = 2 * len(program.paths)
    ends, counts = iter(tensors[-count:]), iter(integers[-count:])
    graphs = [
        StagedEdges(next(ends), next(ends), (next(counts), next(counts)), path).find()
        for path in program.paths
    ]
    statics = range(len(program.kinds), len(program.kinds) + count)
    return bind_callee(program.routine, statics, graphs, TORCH, program.gpu)


@torch.library.custom_op("edgewise::call", mutates_args=(), tags=UNCAPTURED)
def _forward(
    text: str, tensors: list[Tensor], integers: list[int], extents: list[int], wanted: list[int]
) -> list[Tensor]:
    """Returns the results, whose shapes are `extents` in a row, and then a receipt.

    What is saved for a gradient by `wanted` has shapes that only the run can tell. So it stays
    out of PyTorch's graph, and is kept for as long as the receipt lives.
    """
    program = _parse(text)
    with record(program.name):
        callee = _bind(program, tensors, integers)
        saves = wanted and callee.find_needs((), tuple(wanted), may_save=True).num_saved
        steps = (Saving(tuple(wanted)),) if saves else ()
        operands = _list_operands(program, tensors, integers)
        results = TORCH.execute(callee.get(steps), operands, program.gpu)
    receipt = torch.zeros(1, dtype=torch.uint8, device=results[0].device)
    if wanted:
        _kept[receipt.untyped_storage()] = callee, steps, results[len(program.results) :]
    return [*results[: len(program.results)], receipt]


@_forward.register_fake
def _infer_results(
    text: str, tensors: list[Tensor], integers: list[int], extents: list[int], wanted: list[int]
) -> list[Tensor]:
    program, rest = _parse(text), iter(extents)
    device = torch.device("cpu") if program.gpu == HOST else torch.device("cuda", program.gpu)
    shapes = [[next(rest) for _ in range(rank)] for rank, _ in program.results]
    elements = [element for _, element in program.results]
    return [
        torch.empty(shape, dtype=getattr(torch, DTYPE_NAMES[element]), device=device)
        for shape, element in zip([*shapes, [1]], [*elements, "ui8"], strict=True)
    ]


@torch.library.custom_op("edgewise::call_backward", mutates_args=(), tags=UNCAPTURED)
def _backward(
    text: str,
    tensors: list[Tensor],
    integers: list[int],
    arguments: list[int],
    used: list[int],
    cotangents: list[Tensor],
    receipt: Tensor,
) -> list[Tensor]:
    program = _parse(text)
    callee, steps, saved = _kept.get(receipt.untyped_storage(), (None, (), []))
    # Nothing is kept for a receipt that was copied, so the gradient computes it again.
    if callee is None or any(set(arguments) - set(step.arguments) for step in steps):
        callee, steps, saved = _bind(program, tensors, integers), (), []
    gradient = Derived(callee, *steps, Gradient(tuple(arguments), tuple(used)))
    operands = [*_list_operands(program, tensors, integers), *cotangents, *saved]
    with record(gradient.name):
        return TORCH.execute(gradient.get(), operands, program.gpu)


@_backward.register_fake
def _infer_gradients(
    text: str, tensors: list[Tensor], integers: list[int], arguments: list[int], *rest: Any
) -> list[Tensor]:
    return [tensors[at].new_empty(tensors[at].shape) for at in arguments]


def find_wanted(tensors: Sequence[Tensor]) -> list[int]:
    return [at for at, tensor in enumerate(tensors) if tensor.requires_grad]


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    ctx.text, tensors, ctx.integers, *_ = inputs
    wanted = tuple(find_wanted(tensors))
    ctx.reached = [*_parse(ctx.text).routine.find_needs((), wanted, may_save=False).reached, []]
    pairs = zip(output, ctx.reached, strict=True)
    ctx.mark_non_differentiable(*(result for result, own in pairs if not own))
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*tensors, output[-1])
    # PyTorch takes an empty list for one of tensors, and wants as many gradients.
    ctx.rest = [None if each else [] for each in inputs[2:]]


def _differentiate(ctx: Any, given: list[Tensor | None]) -> tuple[Any, ...]:
    *tensors, receipt = ctx.saved_tensors
    used = [at for at, own in enumerate(ctx.reached) if own and given[at] is not None]
    arguments = sorted({argument for at in used for argument in ctx.reached[at]})
    cotangents = [given[at] for at in used]
    results: Sequence[Tensor] = []
    if used and torch.is_grad_enabled():
        # This gradient will be differentiated, which only an eager run allows.
        program = _parse(ctx.text)
        step = Gradient(tuple(arguments), tuple(used))
        callee = Derived(_bind(program, tensors, ctx.integers), step)
        operands = _list_operands(program, tensors, ctx.integers)
        results = TORCH.apply(callee, [*operands, *cotangents], program.gpu)
    elif used:
        results = _backward(ctx.text, tensors, ctx.integers, arguments, used, cotangents, receipt)
    gradients = dict(zip(arguments, results, strict=True))
    return None, [gradients.get(at) for at in range(len(tensors))], *ctx.rest


_forward.register_autograd(_differentiate, setup_context=_save)


def call(
    program: Program, tensors: list[Tensor], integers: list[Any], extents: list[Any]
) -> list[Tensor]:
    # Most exported programs never see a backward pass, so they save nothing for one.
    saves = torch.is_grad_enabled() and not torch.compiler.is_exporting()
    wanted = find_wanted(tensors) if saves else []
    results: list[Tensor] = _forward(
        json.dumps(program._asdict()), tensors, integers, extents, wanted
    )
    return results[:-1]
