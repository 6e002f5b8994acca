"""Chooses which values cross between ranks.

A value that is made row by row need not cross, if what it is made of does: a rank can make the rows
of its halo itself. The choice rests on types alone, so that all ranks make the same.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from edgewise._elements import count_bytes
from edgewise._tracing import lines
from edgewise._tracing.numbers import peek
from edgewise._tracing.shards import Exchange, TracedHalo
from edgewise._tracing.trace import Value

_MAX_DEPTH = 32
# A value that is made with other ops than these may be a statistic of this rank's own rows.
_UNIFORM_OPS = ("arith.", "ew.cast", "linalg.generic", "linalg.transpose", "tensor.")
_Choice = dict[int, Value]


def _weigh(choice: _Choice) -> int:
    sizes = (
        math.prod(map(peek, own.shape[1:])) * count_bytes(own.element) for own in choice.values()
    )
    return sum(sizes)


def _is_uniform(value: Value) -> bool:
    ops = [lines.get_op(value.trace, name) for name in lines.list_needed(value.trace, [value.name])]
    return (
        all(not op or op.startswith(_UNIFORM_OPS) for op in ops)
        and "tensor.extract_slice" not in ops
    )


class _Chooser:
    def __init__(self, wanted: Sequence[Value]) -> None:
        self._wanted = wanted
        # Each value that could cross, after those that it can be made of.
        self.parts: dict[int, tuple[Value, Sequence[Value]]] = {}
        for value in wanted:
            self._add(value, _MAX_DEPTH)

    def _add(self, value: Value, depth: int) -> None:
        if id(value) not in self.parts:
            recipe = value.recipe
            rows = recipe.rows if recipe and depth and all(map(_is_uniform, recipe.others)) else ()
            for own in rows:
                self._add(own, depth - 1)
            self.parts[id(value)] = value, rows

    def _cover(self, free: _Choice) -> _Choice:
        """Returns a light choice for the wanted values, if those in `free` cross anyway."""
        best: dict[int, _Choice] = {}
        for key, (value, rows) in self.parts.items():
            made = {at: own for row in rows for at, own in best[id(row)].items()}
            added = {at: made[at] for at in made.keys() - free}
            is_lighter = not added if key in free else _weigh(added) < _weigh({key: value})
            best[key] = made if rows and is_lighter else {key: value}
        return {at: own for value in self._wanted for at, own in best[id(value)].items()}

    def choose(self) -> _Choice:
        """Adds one value at a time, for as long as that makes the choice lighter."""
        choice = self._cover({})
        while True:
            others = [self._cover(choice | {key: value}) for key, (value, _) in self.parts.items()]
            if _weigh(lightest := min(others, key=_weigh)) >= _weigh(choice):
                return choice
            choice = lightest


def _narrow(halo: TracedHalo, shares: Sequence[Exchange]) -> None:
    chooser = _Chooser([each.source for each in shares])
    choice = chooser.choose()
    visible: dict[int, Value] = {}

    def see(value: Value) -> Value:
        if id(value) not in visible:
            recipe = None if id(value) in choice else value.recipe
            visible[id(value)] = (
                recipe.build(*map(see, recipe.rows)) if recipe else halo.share(value)
            )
        return visible[id(value)]

    for share in shares:
        if id(share.source) not in choice:
            made = see(share.source)
            cast = f"tensor.cast {made.name} : {made.type} to {made.trace.types[share.name][0]}"
            lines.replace_line(made.trace, share.name, cast)


def narrow(exchanges: Sequence[Exchange]) -> None:
    """Redefines the results of those exchanges that are better made of others, which it may add."""
    for halo in dict.fromkeys(each.halo for each in exchanges):
        shares = [each for each in exchanges if each.halo is halo and each.kind == "share"]
        if shares and halo.may_recompute:
            _narrow(halo, shares)
