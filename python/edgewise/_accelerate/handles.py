"""The tensors that stand for pending nodes in the user's code."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from edgewise._accelerate.nodes import Node
from edgewise._aten.layouts import evaluate
from edgewise._tracing.arguments import rebuild

if TYPE_CHECKING:
    from edgewise._accelerate.program import Program


class State:
    def __init__(self, program: Program, node: Node, base: Handle | None) -> None:
        self.program, self.node = program, node
        # A view keeps the tensor that it is a view of alive, as in PyTorch.
        self.base = base
        # Those of the results of each region that has passed it by. See links.py.
        self.replays: list[Any] = []


class Handle(Tensor):
    """Has the shape of a node, but no elements. It turns into an ordinary tensor in place.

    A scope's mode sees its uses first. The two methods are for those that it does not see.
    """

    _edgewise: State

    @staticmethod
    def make(node: Node) -> Handle:
        layout = node.layout
        handle: Handle = Tensor._make_wrapper_subclass(
            Handle,
            evaluate(layout.shape, node.rows),
            layout.get_strides(node.rows),
            dtype=layout.dtype,
            device=layout.device,
        )
        torch._C._set_throw_on_mutable_data_ptr(handle)
        return handle

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # The indices of a shard have no elements either, and must see the call first.
        if any(hasattr(kind, "as_shard") for kind in types):
            return NotImplemented
        kwargs = kwargs or {}
        with torch._C.DisableTorchFunctionSubclass():
            for handle in find_handles(args, kwargs)[:1]:
                args, kwargs = handle._edgewise.program.prepare_call(func, args, kwargs)
            return func(*args, **kwargs)

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def read(value: Any) -> Any:
            return value._edgewise.program.peek(value) if type(value) is Handle else value

        with torch._C.DisableTorchFunction():
            return func(*rebuild(args, read), **rebuild(kwargs or {}, read))


def find_handles(args: Any, kwargs: dict[str, Any]) -> list[Handle]:
    found = []
    for value in (*args, *kwargs.values()):
        if type(value) is Handle:
            found.append(value)
        elif isinstance(value, (list, tuple)):
            found += find_handles(value, {})
        elif type(value) is dict:
            found += find_handles((), value)
    return found


def exchange(first: Tensor, second: Tensor) -> None:
    """Makes each of two Python objects the tensor that the other was."""
    states = [vars(each).pop("_edgewise", None) for each in (second, first)]
    torch._C._swap_tensor_impl(first, second)
    first.__class__, second.__class__ = type(second), type(first)
    for tensor, state in zip((first, second), states, strict=True):
        if state is not None:
            tensor._edgewise = state


def hide_from_dynamo(function: Any) -> None:
    """Keeps torch.compile from compiling `function` and its callees after a break in its graph.

    Unlike `torch.compiler.disable`, this costs nothing in a call, and imports nothing.
    """
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))


hide_from_dynamo(Handle.__torch_function__)
hide_from_dynamo(Handle.__torch_dispatch__)
