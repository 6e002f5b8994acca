"""Python's numbers and row counts, as a traced function sees them.

A trace must hold for later calls with other values. So a number is a function of a call's leaves,
which are its tensors, graphs and numbers, and whatever the trace learns about it leaves a guard.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Leaves: TypeAlias = list[Any]
Getter: TypeAlias = Callable[[Leaves], Any]


class Facts:
    """What a trace assumes. Each guard and fixed value is named by its expression."""

    def __init__(self, leaves: Leaves) -> None:
        self.leaves = leaves
        self.guards: dict[str, Getter] = {}
        self.fixed: dict[str, Any] = {}
        # Whether the function's own numbers may differ in a later trace. They are then passed at
        # run time, so that both traces give one program.
        self.lifts_constants = False
        self._num_lifted = 0

    def lift(self, number: Any) -> Any:
        """Returns a plain number as a Number, if it is to be passed at run time."""
        # The integers 0 and 1 are nearly always literals, and worth folding.
        if not self.lifts_constants or not (
            type(number) is float or (type(number) is int and number not in (0, 1))
        ):
            return number
        self._num_lifted += 1
        return Number(self, f"constant{self._num_lifted}", _constant(number))


def _binary(function: Callable[[Any, Any], Any], reflect: bool = False) -> Any:
    def method(self: Number, other: object) -> Any:
        other = other.item() if isinstance(other, np.generic) else other
        if isinstance(other, (int, float)):
            return self.combine(function, *((other, self) if reflect else (self, other)))
        # Such as a list that is repeated.
        if isinstance(other, (list, tuple, str, complex)):
            return function(other, self.read()) if reflect else function(self.read(), other)
        return NotImplemented

    return method


def _arithmetic(function: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    """Returns a method and its reflection."""
    return _binary(function), _binary(function, reflect=True)


def _comparison(function: Callable[[Any, Any], Any]) -> Any:
    compare = _binary(function)

    def method(self: Number, other: object) -> Any:
        return bool(compare(self, other)) if isinstance(other, _NUMBERS) else NotImplemented

    return method


def _unary(function: Callable[..., Any]) -> Any:
    return lambda self, *options: self.combine(function, self, *options)


_NUMBERS = (int, float, np.number)


class Number:
    """Behaves as its value does. Arithmetic stays symbolic, and all else reads the value.

    Even `isinstance` takes it for its value, so the tracer asks for `type` to tell the two apart.
    """

    __array_ufunc__ = None

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        from edgewise._aten.tracing import trace_call

        return trace_call(function, args, kwargs or {})

    def __init__(self, facts: Facts, text: str, get: Getter, counts_rows: bool = False) -> None:
        self.facts = facts
        self.text = text
        self.get = get
        self.counts_rows = counts_rows
        self.value = get(facts.leaves)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.value)

    def combine(self, function: Callable[..., Any], *operands: Any) -> Number:
        getters = [each.get if isinstance(each, Number) else _constant(each) for each in operands]
        texts = [each.text if isinstance(each, Number) else repr(each) for each in operands]
        first, last = getters[0], getters[-1]
        result = Number(
            self.facts,
            f"{function.__name__}({', '.join(texts)})",
            (lambda leaves: function(first(leaves), last(leaves)))
            if len(getters) == 2
            else (lambda leaves: function(first(leaves))),
            any(isinstance(each, Number) and each.counts_rows for each in operands),
        )
        if function is operator.pow:
            # Its type depends on the signs of its operands.
            get, kind = result.get, type(result.value)
            self.facts.guards[f"type({result.text})"] = lambda leaves: type(get(leaves)) is kind
        return result

    def fix(self) -> Any:
        """Specialises the trace on this number's present value, and returns that."""
        get, value = self.get, self.value
        self.facts.guards[f"fixed({self.text})"] = lambda leaves: get(leaves) == value
        self.facts.fixed[self.text] = value
        return value

    def _observe(self) -> Any:
        """Returns the value for Python to compute with. Another value is traced again."""
        get, text = self.get, repr(self.value)
        self.facts.guards[f"observed({self.text})"] = lambda leaves: repr(get(leaves)) == text
        # Any constant from now on may have been computed from it.
        self.facts.lifts_constants = True
        return self.value

    def read(self) -> Any:
        if self.counts_rows and self.text not in self.facts.fixed:
            raise TypeError(
                "a number of rows stays dynamic inside @ew.jit, so Python cannot read it; "
                "use it in arithmetic, a slice or a reshape. To loop over a table, use "
                "table.unbind(0), or pass its length as an argument"
            )
        return self._observe()

    def __bool__(self) -> bool:
        get, outcome = self.get, bool(self.value)
        self.facts.guards[self.text] = get if outcome else lambda leaves: _negate(get(leaves))
        return outcome

    def __index__(self) -> int:
        return operator.index(self.read())

    def __int__(self) -> int:
        return int(self.read())

    def __float__(self) -> float:
        return float(self.read())

    def __hash__(self) -> int:
        return hash(self.read())

    def __repr__(self) -> str:
        return repr(self._observe())

    def __format__(self, specification: str) -> str:
        return format(self._observe(), specification)

    def __getattr__(self, name: str) -> Any:
        """Such as `is_integer`."""
        if name.startswith("_") or not hasattr(self.value, name):
            raise AttributeError(f"{type(self.value).__name__!r} object has no attribute {name!r}")
        return getattr(self.read(), name)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self

    def __pow__(self, exponent: Any, modulus: Any = None) -> Any:
        if modulus is None:
            return self._power(exponent)
        return pow(*map(operator.index, (self, exponent, modulus)))

    __neg__, __pos__ = _unary(operator.neg), _unary(operator.pos)
    __abs__, __invert__ = _unary(abs), _unary(operator.invert)
    __round__, __trunc__ = _unary(round), _unary(math.trunc)
    __floor__, __ceil__ = _unary(math.floor), _unary(math.ceil)
    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv)
    __mod__, __rmod__ = _arithmetic(operator.mod)
    _power, __rpow__ = _arithmetic(operator.pow)
    __and__, __rand__ = _arithmetic(operator.and_)
    __or__, __ror__ = _arithmetic(operator.or_)
    __xor__, __rxor__ = _arithmetic(operator.xor)
    __lshift__, __rlshift__ = _arithmetic(operator.lshift)
    __rshift__, __rrshift__ = _arithmetic(operator.rshift)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)


Extent: TypeAlias = Any  # An int, or a Number.


def _constant(value: object) -> Getter:
    return lambda leaves: value


def _negate(value: Any) -> Any:
    """Like `not`, but a symbol of torch.compile stays one."""
    return value.__sym_not__() if hasattr(value, "__sym_not__") else value == 0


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
