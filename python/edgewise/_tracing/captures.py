"""Proves, where that is simple, that a traced function will do the same in a later call.

A function may read anything: globals, attributes, the clock, a random number. So by default it is
traced in every call. That is spared only if each name that it loads leads, through plain
attributes, to a value that is known to hold no hidden state. Those values are then watched.
"""

import builtins
import dis
import functools
import inspect
import operator
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, MemberDescriptorType, MethodType
from typing import Any

import numpy as np

from edgewise._frameworks import is_dtype
from edgewise._tracing.arguments import Traceable

_Reader = Callable[[], Any]

# A trace is cheaper than watching more values than this.
_MAX_VALUES = 256
_UNBOUND = object()
_CONTAINERS = (tuple, list, dict, set, frozenset)
_PURE_MODULES = (
    "math",
    *(f"edgewise._{name}" for name in ("functions", "geometric", "moments", "parts")),
)
_PURE_BUILTINS = """
    abs all any bool dict divmod enumerate filter float format int isinstance len list map max min
    pow range repr reversed round set slice sorted str sum tuple zip
    AssertionError IndexError NotImplementedError RuntimeError TypeError ValueError
"""
_PURE_IDS = {id(getattr(builtins, name)) for name in _PURE_BUILTINS.split()}


class _UnprovableError(Exception):
    pass


def _read_chains(code: CodeType, outer: frozenset[str]) -> Iterator[tuple[str, ...]]:
    chain: tuple[str, ...] = ()
    for instruction in dis.get_instructions(code):
        op, name = instruction.opname, instruction.argval
        if op in ("IMPORT_NAME", "LOAD_BUILD_CLASS"):
            raise _UnprovableError
        if chain and op in ("LOAD_ATTR", "LOAD_METHOD"):
            chain += (name,)
        elif op != "EXTENDED_ARG":
            if chain:
                yield chain
            # One instruction may load two variables.
            first, name = name if "FAST" in op and isinstance(name, tuple) else (None, name)
            if first in outer:
                yield (first,)
            is_variable = "LOAD_FAST" in op or op == "LOAD_DEREF"
            chain = (name,) if op == "LOAD_GLOBAL" or (is_variable and name in outer) else ()
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _read_chains(constant, outer.intersection(constant.co_freevars))


@functools.lru_cache(maxsize=1024)
def _find_chains(code: CodeType, outer: frozenset[str]) -> set[tuple[str, ...]]:
    """Returns each global or `outer` name that `code` loads, with the attributes that it takes."""
    return set(_read_chains(code, outer))


def _read_global(function: FunctionType, name: str) -> Any:
    return function.__globals__.get(name, getattr(builtins, name, _UNBOUND))


def _read_cell(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _UNBOUND


def _is_stateless(value: Any) -> bool:
    if type(value) in (bool, int, float, str, bytes, range, type(None)) or value is _UNBOUND:
        return True
    if isinstance(value, type) and issubclass(value, np.generic):
        return value.__module__ in ("numpy", "ml_dtypes")
    return (
        id(value) in _PURE_IDS
        or is_dtype(type(value))
        or (inspect.isroutine(value) and getattr(value, "__module__", None) in _PURE_MODULES)
    )


def _list_items(container: Any) -> list[Any]:
    return [*container, *container.values()] if type(container) is dict else list(container)


class Captures:
    """All that a call reads besides its leaves, as it is before the call."""

    def __init__(self) -> None:
        # Whether the function reads a number that may well change.
        self.has_numbers = False
        self._guards: list[Callable[[], bool]] = []
        self._seen: dict[object, Any] = {}

    def are_unchanged(self) -> bool:
        for guard in self._guards:  # noqa: SIM110, since this is faster than all()
            if not guard():
                return False
        return True

    def add(self, value: Any) -> None:
        """Watches all that using `value` can read."""
        if _is_stateless(value):
            self.has_numbers |= type(value) in (int, float)
            return
        key = (id(value.__func__), id(value.__self__)) if type(value) is MethodType else id(value)
        if key in self._seen:
            return
        self._seen[key] = value
        if len(self._seen) + len(self._guards) > _MAX_VALUES:
            raise _UnprovableError

        if type(value) in _CONTAINERS:
            self._add_container(value)
        elif isinstance(value, Traceable):
            self.add(value.__wrapped__)
        elif type(value) is MethodType:
            self._add_function(value.__func__, value.__self__)
        else:
            self._add_function(value, _UNBOUND)

    def _watch(self, read: _Reader) -> Any:
        value = read()
        # Each access to a method makes another object.
        is_same = operator.eq if type(value) is MethodType else operator.is_
        self._guards.append(lambda: is_same(value, read()) is True)
        return value

    def _add_container(self, container: Any) -> None:
        if len(container) > _MAX_VALUES:
            raise _UnprovableError
        items = _list_items(container)

        def has_same_items() -> bool:
            now = _list_items(container)
            return len(now) == len(items) and all(map(operator.is_, now, items))

        self._guards.append(has_same_items)
        for item in items:
            self.add(item)

    def _add_function(self, function: Any, owner: Any) -> None:
        if isinstance(function, Traceable):
            function = function.__wrapped__
        if type(function) is not FunctionType or vars(function).keys() - {"__wrapped__"}:
            raise _UnprovableError
        code = self._watch(lambda: function.__code__)
        self.add(self._watch(lambda: function.__defaults__))
        self.add(self._watch(lambda: function.__kwdefaults__))

        outer: dict[str, _Reader] = {
            name: functools.partial(_read_cell, cell)
            for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)
        }
        if owner is not _UNBOUND:
            if not code.co_argcount:
                raise _UnprovableError
            outer[code.co_varnames[0]] = lambda: owner
        for name, *attributes in _find_chains(code, frozenset(outer)):
            value = self._watch(outer.get(name) or functools.partial(_read_global, function, name))
            self.add(self._follow(value, attributes))

    def _follow(self, value: Any, attributes: list[str]) -> Any:
        """Watches each step from `value` along `attributes`, and returns where they lead."""
        for name in attributes:
            if _is_stateless(value) or type(value) in _CONTAINERS:
                break
            # A property, or `__getattr__`, may compute anything.
            stored = inspect.getattr_static(value, name, property())
            if hasattr(type(stored), "__get__") and not isinstance(
                stored, (FunctionType, MemberDescriptorType, Traceable)
            ):
                raise _UnprovableError
            value = self._watch(functools.partial(getattr, value, name, _UNBOUND))
        return value


def find_captures(roots: list[Any]) -> Captures | None:
    """Takes a function and its arguments that are no leaves. Returns None if it has no proof."""
    captures = Captures()
    try:
        for root in roots:
            captures.add(root)
    except _UnprovableError:
        return None
    return captures
