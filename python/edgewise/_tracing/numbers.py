"""Python's numbers and row counts, as a traced function sees them.

A trace must hold for later calls with other values. So a number is a function of a call's leaves,
which are its tensors, graphs and numbers, and whatever the trace learns about it leaves a guard.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

Leaves: TypeAlias = list[Any]
Getter: TypeAlias = Callable[[Leaves], Any]


class Facts:
    """What a trace assumes. Each guard and fixed value is named by its expression."""

    def __init__(self, leaves: Leaves) -> None:
        self.leaves = leaves
        self.guards: dict[str, Getter] = {}
        self.fixed: dict[str, Any] = {}


def _arithmetic(function: Callable[[Any, Any], Any], reflect: bool = False) -> Any:
    def method(self: Number, other: object) -> Any:
        if not isinstance(other, (int, float, Number)):
            return NotImplemented
        return self.combine(function, *((other, self) if reflect else (self, other)))

    return method


def _comparison(function: Callable[[Any, Any], Any]) -> Any:
    def method(self: Number, other: object) -> Any:
        if not isinstance(other, (int, float, Number)):
            return NotImplemented
        return bool(self.combine(function, self, other))

    return method


class Number:
    __array_ufunc__ = None

    def __init__(self, facts: Facts, text: str, get: Getter, counts_rows: bool = False) -> None:
        self.facts = facts
        self.text = text
        self.get = get
        self.counts_rows = counts_rows
        self.value = get(facts.leaves)

    def combine(self, function: Callable[[Any, Any], Any], left: Any, right: Any) -> Number:
        operands = (left, right)
        first, second = (
            each.get if isinstance(each, Number) else _constant(each) for each in operands
        )
        texts = [each.text if isinstance(each, Number) else repr(each) for each in operands]
        return Number(
            self.facts,
            f"{function.__name__}({', '.join(texts)})",
            lambda leaves: function(first(leaves), second(leaves)),
            any(isinstance(each, Number) and each.counts_rows for each in operands),
        )

    def fix(self) -> Any:
        """Specialises the trace on this number's present value, and returns that."""
        get, value = self.get, self.value
        self.facts.guards[f"fixed({self.text})"] = lambda leaves: get(leaves) == value
        self.facts.fixed[self.text] = value
        return value

    def _read(self) -> Any:
        if self.counts_rows and self.text not in self.facts.fixed:
            raise TypeError(
                "a number of rows stays dynamic inside @ew.jit, so Python cannot read it; "
                "use it in arithmetic, a slice or a reshape"
            )
        return self.fix()

    def __bool__(self) -> bool:
        get, outcome = self.get, bool(self.value)
        self.facts.guards[self.text] = get if outcome else lambda leaves: not get(leaves)
        return outcome

    def __index__(self) -> int:
        return operator.index(self._read())

    def __int__(self) -> int:
        return int(self._read())

    def __float__(self) -> float:
        return float(self._read())

    def __hash__(self) -> int:
        return hash(self._read())

    def __neg__(self) -> Number:
        return self.combine(operator.mul, self, -1)

    def __repr__(self) -> str:
        return repr(self.value)

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, True)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, True)
    __pow__, __rpow__ = _arithmetic(operator.pow), _arithmetic(operator.pow, True)
    __truediv__ = _arithmetic(operator.truediv)
    __rtruediv__ = _arithmetic(operator.truediv, True)
    __floordiv__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(operator.floordiv, True)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)


Extent: TypeAlias = Any  # An int, or a Number.


def _constant(value: object) -> Getter:
    return lambda leaves: value


def peek(number: Any) -> Any:
    """Returns the present value without a guard, for what does not shape the program."""
    return number.value if isinstance(number, Number) else number


def fix(number: Any) -> Any:
    return number.fix() if isinstance(number, Number) else number


def settle(number: Any) -> Any:
    """Returns the plain value of a number that has been fixed."""
    return number.facts.fixed.get(number.text, number) if isinstance(number, Number) else number


def unify(first: Extent, second: Extent) -> Extent | None:
    """Returns the extent that both are from now on, or None if they differ."""
    if peek(first) != peek(second):
        return None
    if not (isinstance(first, Number) and isinstance(second, Number)):
        fix(first)
        return fix(second)
    if first.text != second.text:
        one, other = first.get, second.get
        name = " == ".join(sorted((first.text, second.text)))
        first.facts.guards[name] = lambda leaves: one(leaves) == other(leaves)
    return first
