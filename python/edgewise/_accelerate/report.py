"""What one call compiled, what it left to PyTorch, and why."""

from __future__ import annotations

import functools
import os
import site
import sys
from collections import Counter
from collections.abc import Sequence
from types import FrameType
from typing import NamedTuple

_OWN_PACKAGES = ("edgewise", "torch", "contextlib")


class Line(NamedTuple):
    """The line that called PyTorch and, if that is a library's, the user's line that led there."""

    inner: str
    outer: str | None

    def __str__(self) -> str:
        return f"{self.outer}, in {self.inner}" if self.outer else self.inner


@functools.cache
def _is_library(package: str) -> bool:
    path = getattr(sys.modules.get(package), "__file__", None) or ""
    return path.startswith((*site.getsitepackages(), site.getusersitepackages()))


def find_line() -> Line:
    inner = None
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in _OWN_PACKAGES:
            path = frame.f_code.co_filename
            if not _is_library(package):
                own = f"{path}:{frame.f_lineno}"
                return Line(inner, own) if inner else Line(own, None)
            inner = inner or f"{os.path.basename(path)}:{frame.f_lineno}"
        frame = frame.f_back
    return Line(inner or "an unknown line", None)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _list_names(names: Sequence[str]) -> str:
    counts = Counter(names)
    return ", ".join(f"{name} ({count})" if count > 1 else name for name, count in counts.items())


class Report:
    """`kernels` is the number that the call ran, and `faults` lists the compiler's own errors."""

    def __init__(self) -> None:
        self.kernels = 0
        self.faults: list[str] = []
        self._compiled: Counter[str] = Counter()
        self._left: Counter[str] = Counter()

    def add_compiled(self, line: Line | None, names: Sequence[str], kernels: int) -> None:
        self.kernels += kernels
        self._compiled[f"{line}: {_count(kernels, 'kernel')} for {_list_names(names)}"] += 1

    def add_left(self, line: Line | None, names: Sequence[str], reason: str) -> None:
        self._left[f"{line}: {_list_names(names)}: {reason}"] += 1

    def __repr__(self) -> str:
        lines = [f"The call ran {_count(self.kernels, 'kernel')}."]
        for title, entries in (
            ("Compiled", self._compiled),
            ("Left to PyTorch", self._left),
            ("Faults of Edgewise", Counter(self.faults)),
        ):
            if entries:
                lines += ["", f"{title}:"]
            for entry, count in entries.items():
                lines.append(f"  {entry}" + (f" [{count} times]" if count > 1 else ""))
        if not (self._compiled or self._left or self.faults):
            lines.append("It neither gathers rows by an index nor scatters them.")
        return "\n".join(lines)
