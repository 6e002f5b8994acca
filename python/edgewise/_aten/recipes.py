"""A call of a PyTorch function as ATen ops, found by trying it on a few rows.

So no spelling of PyTorch's needs to be known. The function is tried twice, with other numbers of
rows and other floats. Whatever differs between the two depends on those, and stays symbolic.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from edgewise._aten.layouts import PROBE_ROWS, Affine, Layout, evaluate, fit, fit_layout
from edgewise._aten.table import OPS, OPS_BY_SHAPE, UnsupportedError
from edgewise._aten.templates import Template
from edgewise._elements import get_element
from edgewise._tracing import elementwise
from edgewise._tracing.arguments import rebuild
from edgewise._tracing.trace import Value


class _Slot(int):
    """Stands for the operand, or the result of an earlier step, with this number."""


class _Parameter(int):
    """Stands for the float of the call with this number."""


class _Step(NamedTuple):
    name: str
    # The positional ones, and those with names.
    arguments: Any
    # Tensors in a probe, and their layouts in a recipe.
    results: list[Any]
    is_in_place: bool = False


def _list_results(results: Any) -> list[Any]:
    return list(results) if type(results) in (list, tuple) else [results]


def _is_alias(first: torch.Tensor, second: torch.Tensor) -> bool:
    return first.untyped_storage() is second.untyped_storage()


class _Probe(TorchDispatchMode):
    def __init__(self, template: Template, rows: int, floats: Sequence[float]) -> None:
        super().__init__()
        self.steps: list[_Step] = []
        self.writes = False
        # Without autograd, composite ops such as `linear` arrive whole.
        with torch.inference_mode():
            self.values = [layout.make_probe(rows) for layout in template.layouts]
            self._num_operands = len(self.values)
            args, kwargs = template.fill(self.values, floats, rows)
            if template.function is torch.Tensor.__getitem__:
                # PyTorch would drop a slice that happens to take all of so few rows.
                results = self._record("__getitem__", template.function, args, kwargs)
            else:
                with self:
                    results = template.function(*args, **kwargs)
        self.container = type(results) if type(results) in (list, tuple) else None
        if not all(isinstance(each, torch.Tensor) for each in _list_results(results)):
            raise UnsupportedError("it needs the elements")
        self.results = list(map(self._find, _list_results(results)))

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise the first probe would import torch.compile, which takes seconds."""
        return False

    def _find(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        for position in reversed(range(len(self.values))):
            if self.values[position] is value:
                return _Slot(position)
        raise UnsupportedError("it makes a tensor of its own")

    def _check_write(self, target: torch.Tensor) -> None:
        operands = self.values[: self._num_operands]
        if any(each is not target and _is_alias(each, target) for each in self.values) or any(
            each is target for each in operands[1:]
        ):
            raise UnsupportedError("it writes to a tensor that is shared")
        self.writes |= target is operands[0]

    def _record(
        self, name: str, op: Callable[..., Any], args: Any, kwargs: Any, is_in_place: bool = False
    ) -> Any:
        arguments = rebuild((args, kwargs), self._find)
        results = op(*args, **kwargs)
        self.values += _list_results(results)
        self.steps.append(_Step(name, arguments, _list_results(results), is_in_place))
        return results

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        stem, _, overload = op.__name__.partition(".")
        is_in_place = op._schema.is_mutable
        stem = stem.removesuffix("_") if is_in_place else stem
        name = next((own for own in (f"{stem}.{overload}", stem) if own in OPS), stem)
        is_known = name in OPS or name in OPS_BY_SHAPE
        if is_known and op.namespace == "aten" and torch.Tag.inplace_view not in op.tags:
            if is_in_place:
                self._check_write(args[0])
            return self._record(name, op, args, kwargs, is_in_place)
        if op.namespace == "aten":
            with self:
                if (results := op.decompose(*args, **kwargs)) is not NotImplemented:
                    return results
        raise UnsupportedError(f"{op.overloadpacket} is not among the ops that compile")


def _merge(first: Any, second: Any, floats: Sequence[tuple[float, float]]) -> Any:
    """Returns the argument that is `first` in one probe, and `second` in the other."""
    kind = type(first)
    if kind is type(second):
        if kind in (list, tuple) and len(first) == len(second):
            return kind(_merge(*pair, floats) for pair in zip(first, second, strict=True))
        if kind is dict and first.keys() == second.keys():
            return {name: _merge(first[name], second[name], floats) for name in first}
        if kind is int:
            return fit(first, second)
        if kind is float and (first, second) in floats:
            return _Parameter(floats.index((first, second)))
        if repr(first) == repr(second):
            return first
    raise UnsupportedError("what it does depends on the number of rows")


class Recipe:
    def __init__(self, template: Template, floats: Sequence[float]) -> None:
        self.template = template
        others = [value * (1 - (at + 1) / 2**20) for at, value in enumerate(floats)]
        first, second = map(_Probe, [template] * 2, PROBE_ROWS, (floats, others))
        pairs = list(zip(floats, others, strict=True))
        self.names = [step.name for step in first.steps]
        _merge(self.names, [step.name for step in second.steps], pairs)
        self._steps = [
            one._replace(
                arguments=_merge(one.arguments, other.arguments, pairs),
                results=list(map(fit_layout, one.results, other.results)),
            )
            for one, other in zip(first.steps, second.steps, strict=True)
        ]
        self._slots: list[int] = _merge(first.results, second.results, pairs)
        self.results = [fit_layout(first.values[at], second.values[at]) for at in self._slots]
        if len({each.device for each in [*self.results, *template.layouts] if each.shape}) > 1:
            raise UnsupportedError("it copies to another device")
        # The list or tuple that the results come in, if any.
        self.container = first.container
        # Whether it writes to its first operand, and returns that.
        self.writes = first.writes
        # The operand that the first result is, or is a view of.
        operands = enumerate(first.values[: len(template.layouts)])
        self.base = next(
            (at for at, own in operands if _is_alias(own, first.values[self._slots[0]])), None
        )

    def lower(self, operands: Sequence[Value], floats: Sequence[Any], rows: Any) -> list[Value]:
        values = list(operands)

        def fill(argument: Any) -> Any:
            if type(argument) is Affine:
                return evaluate([argument], rows)[0]
            source = {_Slot: values, _Parameter: floats}.get(type(argument))
            return argument if source is None else source[argument]

        for name, arguments, layouts, is_in_place in self._steps:
            args, kwargs = rebuild(arguments, fill)
            if name in OPS_BY_SHAPE:
                results = OPS_BY_SHAPE[name](args[0], evaluate(layouts[0].shape, rows))
            else:
                results = OPS[name](*args, **kwargs)
            for result, layout in zip(_list_results(results), layouts, strict=True):
                values.append(_convert(result, layout, is_in_place or name in OPS_BY_SHAPE))
        return [values[slot] for slot in self._slots]


def _convert(result: Value, layout: Layout, may_widen: bool) -> Value:
    element = get_element(layout.dtype)
    # The tracer knows no other default dtype than float32.
    if element == "f64" and result.element != element and not may_widen:
        raise UnsupportedError("it makes float64 of integers")
    return elementwise.cast(result, element)
