"""A call as a node of PyTorch's autograd, and of the transforms of torch.func."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from edgewise._derivations import Batch, Callee, Derived, Gradient
from edgewise._frameworks.autograd import Tape
from edgewise._frameworks.base import Framework, Tensor
from edgewise._frameworks.linear import Linear


def _will_run(node: Any) -> bool:
    """Returns whether the present backward pass needs the gradient that goes to `node`."""
    try:
        return node is not None and bool(torch._C._will_engine_execute_node(node))
    except RuntimeError:
        # PyTorch declines to answer for the leaves that `autograd.grad` is asked for.
        return True


def _run_for_each_member(run: Callable[..., list[Any]], cotangents: Sequence[Any]) -> list[Any]:
    """Takes apart the batches of `is_grads_batched=True`, which take no rule for vmap."""
    is_batched = torch._C._functorch.is_legacy_batchedtensor
    batch = next((each for each in cotangents if each is not None and is_batched(each)), None)
    if batch is None:
        return run(cotangents)
    # At a level that a tensor lacks, it is given the size that is asked for.
    sizes = ((level, len(torch._remove_batch_dim(batch, level, 0, 0))) for level in range(1, 64))
    level, size = next(each for each in sizes if each[1])
    columns = [
        [None] * size if each is None else torch._remove_batch_dim(each, level, size, 0).unbind()
        for each in cotangents
    ]
    members = [_run_for_each_member(run, own) for own in zip(*columns, strict=True)]
    return [
        None if own[0] is None else torch._add_batch_dim(torch.stack(own), 0, level)
        for own in zip(*members, strict=True)
    ]


class _Call(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, tape: Tape, *operands: Any) -> tuple[Tensor, ...]:
        results = tape.run_forward(operands)
        context.tape = tape
        context.tensors = [at for at, each in enumerate(operands) if isinstance(each, torch.Tensor)]
        context.save_for_backward(*tape.select_saved(operands, results))
        context.mark_non_differentiable(*tape.select_constant(results))
        context.set_materialize_grads(False)
        return tuple(results)

    @staticmethod
    def backward(context: Any, *cotangents: Tensor | None) -> tuple[Tensor | None, ...]:
        # Forces are a gradient by positions alone, although the weights require one too.
        edges = zip(context.tensors, context.next_functions, strict=True)
        unwanted = [at for at, (node, _) in edges if not _will_run(node)]
        run = functools.partial(context.tape.run_backward, context.saved_tensors, unwanted=unwanted)
        return None, *_run_for_each_member(run, cotangents)


class _Site:
    """A call without its tensors. The transforms do not look inside it."""

    def __init__(
        self, framework: Framework, callee: Callee, operands: Sequence[Any], gpu: int
    ) -> None:
        self.framework, self.callee, self.gpu = framework, callee, gpu
        self.positions = [at for at, each in enumerate(operands) if framework.owns(each)]
        self._others = [None if framework.owns(each) else each for each in operands]

    def fill(self, tensors: Sequence[Tensor]) -> list[Any]:
        operands = self._others.copy()
        for position, tensor in zip(self.positions, tensors, strict=True):
            operands[position] = tensor
        return operands

    def select(self, flags: Sequence[Any]) -> dict[int, Any]:
        """Returns those of `flags`, one for each tensor, that are not None, by position."""
        pairs = zip(self.positions, flags, strict=True)
        return {position: flag for position, flag in pairs if flag is not None}

    def find_reached(self, arguments: Sequence[int]) -> list[list[int]]:
        return self.callee.find_needs((), tuple(arguments), may_save=False).reached

    def apply(self, steps: Sequence[Any], operands: Sequence[Any]) -> Sequence[Tensor]:
        return self.framework.apply(Derived(self.callee, *steps), operands, self.gpu)


class _TransformedCall(torch.autograd.Function):
    """Each rule is a call of a derived function, so the transforms nest in any order.

    It cannot know which derivatives will be taken, so it saves its operands and nothing else.
    """

    @staticmethod
    def forward(site: _Site, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(site.framework.execute(site.callee.get(), site.fill(tensors), site.gpu))

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], results: tuple[Tensor, ...]) -> None:
        context.site, *tensors = inputs
        context.results = [(each.shape, each.dtype, each.device) for each in results]
        context.save_for_backward(*tensors)
        context.save_for_forward(*tensors)
        context.set_materialize_grads(False)

    @staticmethod
    @torch._disable_dynamo
    def backward(context: Any, *cotangents: Tensor | None) -> tuple[Tensor | None, ...]:
        site: _Site = context.site
        wanted = site.select([each or None for each in context.needs_input_grad[1:]])
        reached = site.find_reached(list(wanted))
        used = [at for at, own in enumerate(reached) if own and cotangents[at] is not None]
        arguments = sorted({argument for at in used for argument in reached[at]})
        operands = [*site.fill(context.saved_tensors), *(cotangents[at] for at in used)]
        results = site.apply([Gradient(tuple(arguments), tuple(used))], operands) if used else ()
        gradients = dict(zip(arguments, results, strict=True))
        return None, *map(gradients.get, site.positions)

    @staticmethod
    @torch._disable_dynamo
    def jvp(context: Any, _: None, *given: Tensor | None) -> tuple[Tensor | None, ...]:
        """A gradient is linear in its cotangents, and its own gradient by those is the tangent."""
        site: _Site = context.site
        seeds = site.select(given)
        reached = site.find_reached(list(seeds))
        used = [at for at, own in enumerate(reached) if own]
        arguments = sorted({argument for own in reached for argument in own})
        operands = site.fill(context.saved_tensors)
        steps = [
            Gradient(tuple(arguments), tuple(used)),
            Gradient(
                tuple(range(len(operands), len(operands) + len(used))), tuple(range(len(arguments)))
            ),
        ]
        tangents = {
            at: torch.zeros(shape, dtype=dtype, device=device)
            for at, (shape, dtype, device) in enumerate(context.results)
            if dtype.is_floating_point
        }
        if used:
            operands += [*map(tangents.get, used), *map(seeds.get, arguments)]
            tangents.update(zip(used, site.apply(steps, operands), strict=True))
        return tuple(map(tangents.get, range(len(reached))))

    @staticmethod
    @torch._disable_dynamo
    def vmap(info: Any, axes: tuple[Any, ...], site: _Site, *tensors: Tensor) -> tuple[Any, Any]:
        operands, batched = site.fill(tensors), site.select(axes[1:])
        for at, axis in batched.items():
            operands[at] = operands[at].movedim(axis, min(operands[at].ndim - 1, 1))
        step = Batch(tuple(batched), info.batch_size)
        try:
            site.callee.get((step,))
        except ValueError:
            # The members differ in their indices or scalars, so they share no kernel.
            results = _apply_to_each(site, step, operands)
        else:
            results = site.apply([step], operands)
        return tuple(results), tuple(min(each.ndim - 1, 1) for each in results)


def _apply_to_each(site: _Site, batch: Batch, operands: Sequence[Any]) -> Sequence[Tensor]:
    def select(member: int) -> list[Any]:
        return [
            each.select(min(each.ndim - 1, 1), member) if at in batch.arguments else each
            for at, each in enumerate(operands)
        ]

    if not batch.size:
        raise ValueError("vmap has no members, so those that need a call each have no results")
    members = [site.apply((), select(member)) for member in range(batch.size)]
    return [torch.stack(own, min(own[0].ndim, 1)) for own in zip(*members, strict=True)]


class LinearMap(torch.autograd.Function):
    @staticmethod
    def forward(linear: Linear, tensor: Tensor) -> Tensor:
        return linear.run(tensor)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Linear, Tensor], result: Tensor) -> None:
        context.linear = inputs[0]

    @staticmethod
    @torch._disable_dynamo
    def backward(context: Any, cotangent: Tensor) -> tuple[None, Tensor]:
        def run(cotangents: Sequence[Tensor]) -> list[Tensor]:
            if torch.is_grad_enabled() or is_transformed(cotangents):
                return [LinearMap.apply(context.linear.transpose(), *cotangents)]
            return [context.linear.pull_back(*cotangents)]

        return None, _run_for_each_member(run, [cotangent])[0]

    @staticmethod
    @torch._disable_dynamo
    def jvp(context: Any, _: None, tangent: Tensor) -> Tensor:
        return LinearMap.apply(context.linear, tangent)

    @staticmethod
    @torch._disable_dynamo
    def vmap(info: Any, axes: tuple[None, int], linear: Linear, tensor: Tensor) -> tuple[Any, int]:
        return LinearMap.apply(linear, tensor.movedim(axes[1], 1)), 1


def is_transformed(tensors: Sequence[Tensor]) -> bool:
    return bool(torch._C._are_functorch_transforms_active()) or any(
        forward_ad.unpack_dual(tensor).tangent is not None for tensor in tensors
    )


def apply(
    framework: Framework, callee: Callee, operands: Sequence[Any], gpu: int
) -> Sequence[Tensor]:
    if torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY) is not None:
        raise TypeError(
            "make_fx cannot record a call of Edgewise, and would replay its first result; "
            "in place of torch.func.linearize, use torch.func.jvp"
        )
    tensors = [each for each in operands if isinstance(each, torch.Tensor)]
    if is_transformed(tensors):
        return tuple(_TransformedCall.apply(_Site(framework, callee, operands, gpu), *tensors))
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
        tape = Tape(framework, callee, operands, gpu)
        return tuple(_Call.apply(tape, *operands)[: tape.num_results])
    return framework.execute(callee.get(), operands, gpu)
