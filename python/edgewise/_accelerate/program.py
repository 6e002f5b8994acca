"""The pending work of one scope, and how it is forced."""

from __future__ import annotations

import contextlib
import threading
import warnings
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from edgewise._accelerate import effects, links, planning
from edgewise._accelerate.arrivals import Arrivals
from edgewise._accelerate.effects import Effect
from edgewise._accelerate.handles import Handle, State, exchange, find_handles
from edgewise._accelerate.indices import RecentIndices
from edgewise._accelerate.nodes import Node, get_version, walk
from edgewise._accelerate.regions import Region
from edgewise._accelerate.report import Report, find_line
from edgewise._accelerate.saved import SavedTensors
from edgewise._accelerate.storages import get_storage, set_private
from edgewise._frameworks.torch import unwrap
from edgewise._tracing.arguments import rebuild


class CompilerWarning(RuntimeWarning):
    """Edgewise has failed on a program that it should have compiled, and PyTorch has run it."""


def is_in_custom_function() -> bool:
    return not (torch._C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled())


def note_use(handles: Sequence[Any]) -> None:
    """A custom function has taken the `grad_fn` of any handle that it uses."""
    if is_in_custom_function():
        for handle in handles:
            if type(handle) is Handle:
                links.pin(handle._edgewise.node)


class Program:
    def __init__(self, min_edges: int | None, report: Report | None) -> None:
        self.min_edges, self.report = min_edges, report
        self.indices = RecentIndices()
        self.arrivals = Arrivals()
        self.has_deferred = False
        # In the order in which they were made, so that a view follows its base.
        self._handles: weakref.WeakValueDictionary[int, Handle] = weakref.WeakValueDictionary()
        self._replays: weakref.WeakSet[links.Replay] = weakref.WeakSet()
        self._saved = SavedTensors()
        self._edge_counts: set[int] = set()
        self._lock = threading.RLock()

    def add(self, node: Node, base: Handle | None = None, target: Tensor | None = None) -> Tensor:
        """Returns the handle of a new node. If it is written to `target`, that is the handle."""
        handle = links.link(node) if node.requires_grad else Handle.make(node)
        handle._edgewise = State(self, node, base)
        self.has_deferred = True
        if node.replay is not None:
            self._replays.add(node.replay)
        if target is not None:
            exchange(target, handle)
            handle = target
            self._handles.pop(id(handle), None)
        self._handles[id(handle)] = handle
        if self.report is not None:
            node.line = find_line()
        return handle

    def has_handles(self) -> bool:
        return bool(self._handles)

    def get_alive(self) -> dict[Node, Handle]:
        return {handle._edgewise.node: handle for handle in self._handles.values()}

    def is_shared(self, handle: Tensor) -> bool:
        """Returns whether a handle is a view, or has one."""
        bases = [each._edgewise.base for each in self._handles.values()]
        return handle._edgewise.base is not None or any(base is handle for base in bases)

    def peek(self, handle: Handle) -> Tensor:
        """Returns a handle's elements for an op that has got below autograd."""
        node = handle._edgewise.node
        links.pin(node)
        return links.peek(node) if node.value is None else node.value

    @contextlib.contextmanager
    def _isolate(self) -> Iterator[None]:
        with self._lock, torch._C.DisableTorchFunction(), torch._C._DisableAutocast():
            if torch._C._are_functorch_transforms_active():
                with torch._functorch.pyfunctorch.temporarily_clear_interpreter_stack():
                    yield
            else:
                yield

    def force(self, handles: Sequence[Handle]) -> None:
        """Gives each handle's node a value. Most handles then become ordinary tensors."""
        with self._isolate():
            wanted = dict.fromkeys(_find_root(handle)._edgewise.node for handle in handles)
            for node in wanted:
                while node.value is None:
                    alive = self.get_alive()
                    with node.mode.restore():
                        self._compute(planning.choose_outputs(node, alive, wanted), alive)
                    del alive
                    self._settle()
            self._settle()

    def _compute(self, outputs: list[Node], alive: dict[Node, Handle]) -> None:
        nodes = walk(*outputs)
        region = Region(nodes)
        inside = [node for node in nodes if node in alive and node not in outputs]
        reason = planning.find_objection(nodes, self.min_edges)
        values = None if reason is not None else self._run(region, nodes, outputs)
        if values is None:
            if reason and self.report is not None:
                self.report.add_left(nodes[0].line, _list_names(nodes), reason)
            outputs += [node for node in inside if not node.is_view]
            with self._saved.keep_outer_hooks():
                values = region.replay(outputs)
        else:
            for node in inside:
                if node.requires_grad:
                    node.watch = node.watch or links.Watch()
        watches = {node: node.watch for node in nodes if node.watch and node in alive}
        for node in watches:
            alive[node]._edgewise.replays += [each.replay for each in outputs]
        values = links.switch(list(watches.values()), outputs, values)
        for node, value in zip(outputs, values, strict=True):
            node.set_value(value)

    def _run(self, region: Region, nodes: list[Node], outputs: list[Node]) -> list[Tensor] | None:
        self._edge_counts.update(planning.count_edges(nodes))
        try:
            with self._saved.intercept():
                values = region.run(outputs)
        except IndexError:
            # On a GPU the kernels check the indices. PyTorch takes negative ones, or has its error.
            return None
        except (ValueError, TypeError, RuntimeError) as error:
            if region.has_lost_a_rank():
                raise
            fault = f"{nodes[0].line or find_line()}: {', '.join(_list_names(nodes))}: {error}"
            if self.report is not None:
                self.report.faults.append(fault)
            warnings.warn(f"Edgewise failed, so PyTorch runs {fault}", CompilerWarning, 2)
            return None
        if self.report is not None:
            self.report.add_compiled(
                nodes[0].line, _list_names(nodes), region.count_kernels(outputs)
            )
        return values

    def _settle(self) -> None:
        """Takes the views of what has been computed, and makes ordinary tensors of handles."""
        for handle in list(self._handles.values()):
            state = handle._edgewise
            node = state.node
            if node.value is None and state.base is not None:
                inputs = [each.value if type(each) is Node else each for each in node.inputs]
                if all(each is not None for each in inputs):
                    with node.mode.restore():
                        view = node.operation.replay(inputs)
                    node.set_value(view)
                    state.base = None
            if node.value is not None and node.watch is None:
                self._become(handle, node.value)

    def _become(self, handle: Handle, tensor: Tensor) -> None:
        node = handle._edgewise.node
        self._handles.pop(id(handle), None)
        exchange(handle, tensor)
        node.set_value(handle)

    def _alias(self, handle: Handle) -> None:
        """Makes a computed handle a view of its value, which other nodes may hold by now."""
        with handle._edgewise.node.mode.restore():
            self._become(handle, get_value(handle).view(handle.shape))

    def _expose(self, handle: Handle) -> None:
        """Makes an ordinary tensor of a computed handle that some gradient has passed by."""
        node, replays = handle._edgewise.node, handle._edgewise.replays
        watch, anchor = node.watch, node.anchor
        # After a write through a view, its link no longer describes it.
        if watch is None or anchor is None or get_version(get_value(handle)) != node.version:
            self._alias(handle)
            return
        links.pin(node)
        anchor.data = node.value
        self._become(handle, anchor)
        watch.tensor, watch.replays = handle, replays
        node.watch = node.anchor = None

    def before_write(self, tensor: Tensor) -> None:
        """Runs whatever has yet to read a tensor's present elements."""
        storage = get_storage(tensor if type(tensor) is Tensor else unwrap_safely(tensor))
        if storage is None:
            return
        readers = [
            handle
            for node, handle in self.get_alive().items()
            if any(
                operand.value is not None and operand.value.untyped_storage() is storage
                for each in walk(node)
                for operand in each.operands
            )
        ]
        if readers:
            if self.report is not None:
                self.report.add_left(
                    find_line(), ["a write"], "pending work reads that tensor first"
                )
            self.force(readers)
        self.indices.forget(storage)
        self.arrivals.before_write(storage)
        self._saved.before_write(storage)
        for replay in list(self._replays):
            replay.before_write(storage)

    def prepare_call(self, function: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
        """Returns the arguments with which PyTorch can run a call."""
        handles = find_handles(args, kwargs)
        note_use(handles)
        if function in effects.METADATA:
            return args, kwargs
        for program in {handle._edgewise.program for handle in handles}:
            program.force([own for own in handles if _is_of(own, program)])
        effect, targets = effects.find_effect(function, args, kwargs)
        with self._isolate():
            for target in targets:
                if type(target) is Handle and effect in (Effect.WRITES_FIRST, Effect.WRITES_ANY):
                    target._edgewise.program._alias(target)
                elif type(target) is Handle:
                    target._edgewise.program._expose(target)
        self.apply_effect(effect, targets)
        if any(type(handle) is Handle for handle in handles):
            return rebuild(args, get_value), rebuild(kwargs, get_value)
        return args, kwargs

    def apply_effect(self, effect: Effect, targets: Sequence[Tensor]) -> None:
        if effect is Effect.WATCHES:
            return
        with torch._C.DisableTorchFunction():
            for target in targets:
                self.before_write(target)
                if effect is Effect.SHARES and (storage := get_storage(target)) is not None:
                    set_private(storage, False)

    def finish(self) -> None:
        """Computes what the user still holds, since its operands may change from now on."""
        if self._handles:
            self.force(list(self._handles.values()))
            with self._isolate():
                for handle in list(self._handles.values()):
                    self._expose(handle)
        with torch._C.DisableTorchFunction():
            self.arrivals.finish()
            self._saved.release(self._edge_counts)


def unwrap_safely(tensor: Tensor) -> Tensor:
    return tensor if torch._C._functorch.is_functorch_wrapped_tensor(tensor) else unwrap(tensor)


def _is_of(handle: Tensor, program: Program) -> bool:
    return type(handle) is Handle and handle._edgewise.program is program


def _find_root(handle: Handle) -> Handle:
    while type(base := handle._edgewise.base) is Handle:
        handle = base
    return handle


def get_value(value: Any) -> Any:
    """Returns the tensor of a computed handle, and all else as it is."""
    return value._edgewise.node.value if type(value) is Handle else value


def _list_names(nodes: Sequence[Node]) -> list[str]:
    return [node.operation.name for node in nodes if not node.is_view]
