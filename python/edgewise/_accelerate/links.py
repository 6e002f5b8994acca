"""The autograd graph that PyTorch would have built, for code that looks inside a fused region.

A compiled region is one node of autograd, and its gradient passes by the handles inside it. That
is wrong for a handle that has a hook, or that `autograd.grad` is asked for. And a custom function
takes a handle's `grad_fn` before anything can force it. So each deferred operation also gets a
link: a node of autograd that replays it in PyTorch. Links carry no gradient until one of those
things happens.
"""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor

from edgewise._accelerate.handles import Handle
from edgewise._accelerate.nodes import GradMode, Node, Operation


class Watch:
    """Stands for a handle that a region's gradient passes by."""

    # The handle, once it is an ordinary tensor whose `grad_fn` is its link.
    tensor: Tensor | None = None
    # From then on, those of the regions' results, which lead to it.
    replays: Sequence[Replay] = ()

    def needs_gradient(self) -> bool:
        if self.tensor is None:
            return False
        # Checkpoints are valid in a plain `backward()`, which is asked for no tensor's gradient.
        may_be_asked_for = not torch.autograd._is_checkpoint_valid()
        return bool(may_be_asked_for or self.tensor.retains_grad or self.tensor._backward_hooks)


class Replay:
    """What a link needs, and through its inputs what all links before it need.

    The link itself does not keep it alive, so the inputs are freed unless a gradient may come.
    """

    def __init__(self, node: Node) -> None:
        self.operation: Operation = node.operation
        # This is the node's own list, which it replays from too while it has no value.
        self.inputs: Any = node.inputs
        self.sources = {
            at: each.anchor if each.value is None else each.value
            for at, each in enumerate(node.inputs)
            if type(each) is Node and each.requires_grad
        }

    def before_write(self, storage: torch.UntypedStorage) -> None:
        for at, each in enumerate(self.inputs):
            value = each.value if type(each) is Node else None
            if value is not None and value.untyped_storage() is storage:
                with GradMode(is_enabled=True, is_inference=False).restore():
                    copy = value.clone()
                self.inputs[at] = Node.of(copy, each.layout, each.rows)
                # A link before it is kept alive through its inputs.
                self.inputs[at].replay = each.replay
                if self.sources.get(at) is value:
                    self.sources[at] = copy


def peek(node: Node) -> Tensor:
    """Returns the elements of a node, outside autograd."""
    if node.value is not None:
        return node.read().detach()
    if node.replayed is None:
        inputs = [peek(each) if type(each) is Node else each for each in node.inputs]
        node.replayed = node.operation.replay(inputs)
    return node.replayed


class _Attach(torch.autograd.Function):
    """Returns `elements`, with a gradient that goes to `source`."""

    @staticmethod
    def forward(context: Any, source: Tensor, elements: Tensor) -> Tensor:
        return elements.detach()

    @staticmethod
    def backward(context: Any, cotangent: Tensor) -> tuple[Tensor, None]:
        return cotangent, None


class _Link(torch.autograd.Function):
    """Returns a node's anchor, which is what other links take, and its handle."""

    @staticmethod
    def forward(
        context: Any, node: Node, replay: Replay, *sources: Tensor
    ) -> tuple[Tensor, Handle]:
        context.replay = weakref.ref(replay)
        context.set_materialize_grads(False)
        handle = Handle.make(node)
        return make_stand_in(handle), handle

    @staticmethod
    def backward(context: Any, first: Tensor | None, second: Tensor | None) -> tuple[Any, ...]:
        if first is None and second is None:
            return (None,) * len(context.needs_input_grad)
        replay: Replay | None = context.replay()
        if replay is None:
            raise RuntimeError(
                "under ew.accelerate, a custom function must use each input that it gives a "
                "gradient for in its forward pass, if only to read its shape"
            )
        cotangent = second if first is None else first if second is None else first + second
        create_graph = torch.is_grad_enabled()
        inputs = [peek(each) if type(each) is Node else each for each in replay.inputs]
        with torch.enable_grad():
            for at, source in replay.sources.items():
                inputs[at] = _Attach.apply(source, inputs[at])
            result = replay.operation.replay(inputs)
        wanted = [inputs[at] for at in replay.sources]
        gradients = torch.autograd.grad(
            result, wanted, cotangent, create_graph=create_graph, allow_unused=True
        )
        return None, None, *gradients


def make_stand_in(handle: Tensor) -> Tensor:
    """Returns a tensor of the same shape and type, with a single element."""
    strides = [0] * handle.ndim
    return torch.empty_strided(handle.shape, strides, dtype=handle.dtype, device=handle.device)


def link(node: Node) -> Handle:
    node.replay = Replay(node)
    node.anchor, handle = _Link.apply(node, node.replay, *node.replay.sources.values())
    return cast(Handle, handle)


def pin(node: Node) -> None:
    """Lets a node's link carry a gradient for as long as autograd holds it."""
    if node.replay is not None and node.anchor is not None:
        node.anchor.grad_fn.pinned = node.replay


class _Switch(torch.autograd.Function):
    """Takes the results of a region and then their anchors, and sends the gradient to either."""

    @staticmethod
    def forward(context: Any, watches: list[Watch], *tensors: Tensor) -> tuple[Tensor, ...]:
        context.watches = watches
        context.set_materialize_grads(False)
        return tuple(each.detach() for each in tensors[: len(tensors) // 2])

    @staticmethod
    def backward(context: Any, *cotangents: Tensor | None) -> tuple[Tensor | None, ...]:
        nothing = [None] * len(cotangents)
        if any(watch.needs_gradient() for watch in context.watches):
            return None, *nothing, *cotangents
        return None, *cotangents, *nothing


def switch(watches: list[Watch], nodes: Sequence[Node], values: Sequence[Tensor]) -> list[Tensor]:
    """Returns `values`, with a gradient that takes the links while any of `watches` needs it."""
    linked = [at for at, node in enumerate(nodes) if node.requires_grad]
    results = list(values)
    if watches and linked:
        tensors = [*(values[at] for at in linked), *(nodes[at].anchor for at in linked)]
        for at, result in zip(linked, _Switch.apply(watches, *tensors), strict=True):
            results[at] = result
    return results
