"""The mode that sees each call of PyTorch while code is accelerated."""

from __future__ import annotations

from types import TracebackType
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.overrides import TorchFunctionMode

from edgewise._accelerate import effects, links
from edgewise._accelerate.builder import Builder
from edgewise._accelerate.constants import FACTORIES, Constants
from edgewise._accelerate.effects import Effect
from edgewise._accelerate.handles import Handle, find_handles, hide_from_dynamo
from edgewise._accelerate.operations import get_name
from edgewise._accelerate.program import Program, is_in_custom_function, note_use
from edgewise._accelerate.report import Report, find_line
from edgewise._accelerate.saved import get_hooks
from edgewise._accelerate.shards import ScopeRunner
from edgewise._accelerate.spellings import SPELLINGS, Spellings
from edgewise._aten.table import UnsupportedError
from edgewise._ranks.index import ShardIndex
from edgewise._ranks.index import handle as handle_shard_index

_DEFERRABLE = (Effect.NONE, Effect.WRITES_FIRST, Effect.WRITES_ANY)


def _get_context() -> tuple[Any, ...]:
    """Work that is deferred in one of these cannot run in another."""
    return get_hooks(), is_in_custom_function()


def is_observed() -> bool:
    """Returns whether something needs to see each op, such as a transform or a tracer."""
    return bool(
        torch._C._are_functorch_transforms_active()
        or forward_ad._current_level >= 0
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_tracing()
    )


def _may_index_rows(function: Any, args: Any) -> bool:
    has_index = any(isinstance(each, Tensor) and each.dtype is torch.int64 for each in args[1:])
    return function in SPELLINGS and has_index and args[0].is_floating_point()


def is_ordinary_context() -> bool:
    return get_hooks() is None and not is_in_custom_function()


def find_scope() -> Scope | None:
    """Returns the innermost scope of this thread."""
    for position in reversed(range(torch._C._len_torch_function_stack())):
        if type(mode := torch._C._get_function_stack_at(position)) is Scope:
            return mode
    return None


class Scope(TorchFunctionMode):
    def __init__(self, min_edges: int | None, report: Report | None = None) -> None:
        super().__init__()
        self._outer = find_scope()
        if report is None and self._outer is not None:
            report = self._outer.program.report
        self.program: Program = Program(min_edges, report)
        self._context = _get_context()
        self._builder = Builder(self.program)
        self._constants = Constants()

    def is_current(self) -> bool:
        return _get_context() == self._context

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        super().__exit__(kind, error, traceback)
        # A traceback holds every handle on the way. Those are forced if they are ever used.
        if kind is None:
            self.program.finish()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if torch.compiler.is_dynamo_compiling():
            return func(*args, **kwargs)
        if func in effects.METADATA:
            if Handle not in types:
                return func(*args, **kwargs)
            note_use(args)
            with torch._C.DisableTorchFunctionSubclass():
                return func(*args, **kwargs)
        if ShardIndex in types:
            runner = ScopeRunner(self._builder, self._call, self._defer)
            return handle_shard_index(runner, func, args, kwargs)
        # `types` lacks some arguments, such as the value that is assigned to `data`.
        has_handles = Handle in types or (
            self.program.has_handles() and bool(find_handles(args, kwargs))
        )
        return self._handle(func, args, kwargs, has_handles)

    def _call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return self._handle(function, args, kwargs, bool(find_handles(args, kwargs)))

    def _handle(self, function: Any, args: Any, kwargs: Any, has_handles: bool) -> Any:
        if has_handles and function in effects.PATTERNS:
            args, has_handles = self._replace_pattern(function, args, kwargs)
        if has_handles or function in SPELLINGS:
            with torch._C.DisableTorchFunction():
                result = self._defer(function, args, kwargs, has_handles)
                if result is not None:
                    return result
                if has_handles:
                    args, kwargs = self.program.prepare_call(function, args, kwargs)
        effect, targets = effects.find_effect(function, args, kwargs)
        if targets and effect is not Effect.WATCHES:
            self._before_write(effect, targets)
        result = function(*args, **kwargs)
        if function in FACTORIES:
            self._constants.add(result, function, args, kwargs)
        return result

    def _before_write(self, effect: Effect, targets: list[Tensor]) -> None:
        self.program.apply_effect(effect, targets)
        self._constants.forget(targets)
        if self._outer is not None:
            self._outer._before_write(effect, targets)

    def _replace_pattern(self, function: Any, args: Any, kwargs: Any) -> tuple[Any, bool]:
        note_use(args)
        position = effects.PATTERNS[function]
        if position < len(args) and type(args[position]) is Handle:
            with torch._C.DisableTorchFunction():
                args = (
                    *args[:position],
                    links.make_stand_in(args[position]),
                    *args[position + 1 :],
                )
        return args, bool(find_handles(args, kwargs))

    def _defer(self, function: Any, args: Any, kwargs: Any, has_handles: bool) -> Any:
        """Returns the result of a call, or None if PyTorch must run it."""
        if kwargs.get("out") is not None:
            return None
        try:
            if not self.is_current() or is_observed():
                if self.program.report is None or not _may_index_rows(function, args):
                    return None
                raise UnsupportedError(
                    "it is inside a checkpoint, a custom function, a transform or a tracer"
                )
            if spelling := SPELLINGS.get(function):
                spellings = Spellings(self._builder, self._constants, self._call)
                result = spelling(spellings, *args, **kwargs)
                if result is not None:
                    return result
            if not has_handles or effects.find_effect(function, args, kwargs)[0] not in _DEFERRABLE:
                return None
            return self._builder.apply(function, args, kwargs)
        except UnsupportedError as error:
            if self.program.report is not None and self._is_on_edges(args, kwargs, has_handles):
                self.program.report.add_left(find_line(), [get_name(function)], str(error))
            return None

    @staticmethod
    def _is_on_edges(args: Any, kwargs: Any, has_handles: bool) -> bool:
        handles = find_handles(args, kwargs)
        return not has_handles or any(handle._edgewise.node.is_on_edges for handle in handles)


hide_from_dynamo(Scope.__torch_function__)
hide_from_dynamo(Scope.__exit__)
