"""Watches what a traced function reads from its globals and its closure.

A trace would freeze those values. So plain ones become a guard, and tensors are refused.
"""

import dis
import functools
import inspect
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from edgewise._edges import HasEdges
from edgewise._frameworks import find_framework
from edgewise._tracing.arguments import rebuild

_Reader = Callable[[], Any]
_MAX_DEPTH = 4


def _find_chains(code: CodeType) -> Iterator[tuple[str, ...]]:
    """Yields each outer name that `code` loads, with the attributes that it then takes."""
    chain: tuple[str, ...] = ()
    for instruction in dis.get_instructions(code):
        if chain and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            chain += (instruction.argval,)
        elif instruction.opname != "EXTENDED_ARG":
            if chain:
                yield chain
            is_outer = instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF")
            chain = (instruction.argval,) if is_outer else ()
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _find_chains(constant)


def _read(function: FunctionType, chain: tuple[str, ...]) -> Any:
    name, *attributes = chain
    try:
        if name in function.__code__.co_freevars and function.__closure__:
            value = function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
        else:
            value = function.__globals__.get(name)
        for attribute in attributes:
            if find_framework(type(value)) or isinstance(value, HasEdges):
                break
            value = getattr(value, attribute)
    except (AttributeError, ValueError):
        return None
    return value


def _freeze(value: Any, name: str, depth: int = 0) -> Any:
    """Returns a copy of the plain data in `value`, to compare later."""
    if value is None or isinstance(value, (int, float, str, np.generic)):
        return repr(value)
    if find_framework(type(value)):
        raise TypeError(f"@ew.jit cannot capture the tensor in {name}; pass it as an argument")
    if isinstance(value, HasEdges):
        raise TypeError(f"@ew.jit cannot capture the graph in {name}; pass it as an argument")
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, (list, tuple)) and depth < _MAX_DEPTH:
        return [_freeze(item, name, depth + 1) for item in value]
    # Another function in this one's place would be traced differently.
    return id(value) if isinstance(inspect.unwrap(value), FunctionType) else None


def _find_readers(function: Any, seen: set[FunctionType]) -> Iterator[tuple[str, _Reader]]:
    function = inspect.unwrap(getattr(function, "__func__", function))
    if not isinstance(function, FunctionType) or function in seen:
        return
    if function.__module__.partition(".")[0] in ("edgewise", "numpy", "paddle", "torch"):
        return
    seen.add(function)
    for chain in set(_find_chains(function.__code__)):
        read = functools.partial(_read, function, chain)
        value = read()
        if not isinstance(value, ModuleType):
            yield ".".join(chain), read
            yield from _find_readers(value, seen)


def watch(*roots: Any) -> Callable[[], bool]:
    """Returns a test of whether what the functions in `roots` capture is still as it is now."""
    functions: list[Any] = []
    rebuild(roots, lambda each: functions.append(each) if callable(each) else None)
    seen: set[FunctionType] = set()
    readers = [reader for function in functions for reader in _find_readers(function, seen)]
    watched = [(name, read, _freeze(read(), name)) for name, read in readers]
    return lambda: all(_freeze(read(), name) == frozen for name, read, frozen in watched)
