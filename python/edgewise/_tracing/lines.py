"""A trace's lines as a graph of uses."""

import re
from collections.abc import Callable, Iterable

from edgewise._tracing.trace import Trace

_NAME = re.compile(r"%(?:\d+|(?:tensor|number|src|dst)\d+)\b")
_STRING = re.compile(r'"[^"]*"')


def get_line(trace: Trace, name: str) -> str | None:
    """Returns None for an argument."""
    return trace._lines[int(name[1:])] if name[1].isdigit() else None


def replace_line(trace: Trace, name: str, op: str) -> None:
    trace._lines[int(name[1:])] = f"{name} = {op}"


def get_op(trace: Trace, name: str) -> str:
    line = get_line(trace, name)
    return line.split(maxsplit=3)[2] if line else ""


def list_needed(
    trace: Trace, roots: Iterable[str], is_given: Callable[[str], bool] = lambda name: False
) -> list[str]:
    """Returns the names that `roots` need, each after its operands, and none behind the given."""
    order: list[str] = []
    seen: set[str] = set()
    stack = [(name, False) for name in reversed(list(roots))]
    while stack:
        name, is_ready = stack.pop()
        if is_ready:
            order.append(name)
        elif name not in seen:
            seen.add(name)
            stack.append((name, True))
            if not is_given(name) and (line := get_line(trace, name)):
                stack += [(each, False) for each in _NAME.findall(_STRING.sub("", line))[:0:-1]]
    return order
