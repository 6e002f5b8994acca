"""Watches what a traced function reads from its globals, closure, defaults and `self`.

A trace would freeze those values. So they become a guard, and tensors and graphs are refused.
"""

import dis
import enum
import functools
from collections.abc import Callable, Collection, Iterator
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from edgewise._edges import HasEdges
from edgewise._frameworks import find_framework, is_dtype
from edgewise._tracing.arguments import Traceable, rebuild

_Reader = Callable[[], Any]
_MAX_DEPTH = 6
_LIBRARIES = ("edgewise", "numpy", "paddle", "torch")


def _find_chains(code: CodeType, outer: Collection[str]) -> Iterator[tuple[str, ...]]:
    """Yields each global or `outer` name that `code` loads, with the attributes that it takes."""
    chain: tuple[str, ...] = ()
    for instruction in dis.get_instructions(code):
        op, name = instruction.opname, instruction.argval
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
            yield from _find_chains(constant, set(outer) & set(constant.co_freevars))


def _read(start: _Reader, attributes: list[str]) -> Any:
    try:
        value = start()
        for attribute in attributes:
            if find_framework(type(value)) or isinstance(value, HasEdges):
                break
            value = getattr(value, attribute)
    except (AttributeError, ValueError):
        return None
    return value


def _find_readers(routine: FunctionType | MethodType) -> Iterator[tuple[str, _Reader]]:
    function = routine.__func__ if isinstance(routine, MethodType) else routine
    function = function.__wrapped__ if isinstance(function, Traceable) else function
    if (
        not isinstance(function, FunctionType)
        or str(function.__module__).partition(".")[0] in _LIBRARIES
    ):
        return
    code = function.__code__
    outer: dict[str, _Reader] = {
        name: functools.partial(getattr, cell, "cell_contents")
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)
    }
    if isinstance(routine, MethodType) and code.co_varnames:
        outer[code.co_varnames[0]] = lambda: routine.__self__
    if function.__defaults__ or function.__kwdefaults__:
        yield "a default", lambda: (function.__defaults__, function.__kwdefaults__)
    for name, *attributes in set(_find_chains(code, outer)):
        start = outer.get(name) or functools.partial(function.__globals__.get, name)
        yield ".".join([name, *attributes]), functools.partial(_read, start, attributes)


def _freeze(value: Any, name: str, routines: list[Any], depth: int = 0) -> Any:
    """Returns a copy of the data in `value` to compare later, and notes the functions in it."""
    if value is None or isinstance(value, (int, float, str, bytes, range, np.generic)):
        return repr(value)
    if isinstance(value, (FunctionType, MethodType)):
        routines.append(value)
        return value
    if find_framework(type(value)) or isinstance(value, HasEdges):
        kind = "graph" if isinstance(value, HasEdges) else "tensor"
        raise TypeError(f"@ew.jit cannot capture the {kind} in {name}; pass it as an argument")
    if isinstance(value, (type, ModuleType, enum.Enum)) or is_dtype(type(value)):
        return value.__name__ if isinstance(value, ModuleType) else repr(value)
    if depth == _MAX_DEPTH:
        return None

    parts: Any
    if isinstance(value, (list, tuple, set, frozenset)):
        parts = value
    elif isinstance(value, dict):
        parts = [*value, *value.values()]
    elif isinstance(value, Traceable):
        parts = [value.__wrapped__]
    elif isinstance(value, functools.partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, BuiltinMethodType):
        parts = [value.__name__, value.__self__]
    else:
        slots = [getattr(value, slot, None) for slot in getattr(value, "__slots__", ())]
        parts = [getattr(value, "__dict__", None), slots]
        if callable(value) and isinstance(value.__call__, MethodType):
            routines.append(value.__call__)
    return [type(value), *(_freeze(part, name, routines, depth + 1) for part in parts)]


def watch(function: Any, arguments: Any) -> Callable[[], bool]:
    """Returns a test of whether all that a call captures is still as it is now."""
    roots = [function]
    rebuild(arguments, lambda each: roots.append(each) if isinstance(each, Traceable) else None)
    routines: list[Any] = []
    watched: list[tuple[str, _Reader, Any]] = []
    for root in roots:
        frozen = _freeze(root, "the function", routines)
        if not isinstance(root, (FunctionType, MethodType, Traceable)):
            watched.append(("the function", functools.partial(lambda each: each, root), frozen))

    seen = set()
    while routines:
        if (routine := routines.pop()) not in seen:
            seen.add(routine)
            watched += [
                (name, read, _freeze(read(), name, routines))
                for name, read in _find_readers(routine)
            ]
    return lambda: all(_freeze(read(), name, []) == frozen for name, read, frozen in watched)
