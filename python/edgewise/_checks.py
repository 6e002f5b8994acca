"""Checks of plain arguments."""

import operator
from collections.abc import Collection
from typing import Any


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(choices)}")
    return value


def check_integer(name: str, value: Any, lowest: int = 0, highest: int = 2**63 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, but is {value!r}") from None
    if not lowest <= number <= highest:
        raise ValueError(f"{name} is {number}, but must be from {lowest} to {highest}")
    return number


class MissingOpError(NotImplementedError, TypeError, AttributeError):
    """An op that Edgewise lacks. It is an AttributeError too, so that `hasattr` works."""
