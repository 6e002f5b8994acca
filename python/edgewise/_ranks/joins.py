"""Collectives that give every member all rows, with their transposes."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence

from edgewise._frameworks.linear import Linear
from edgewise._ranks import rows as arrays
from edgewise._ranks.rows import Rows
from edgewise._ranks.world import Integers, World


class Join(Linear):
    """An allgather of members that have `counts` rows. `order` says where each row then goes."""

    def __init__(
        self, world: World, what: str, counts: Sequence[int], order: Integers | None = None
    ) -> None:
        self.world, self.what, self.counts, self.order = world, what, counts, order

    def run(self, rows: Rows) -> Rows:
        joined = self.world.join(self.what, rows, self.counts)
        if self.order is None:
            return joined
        ordered = arrays.make_empty(joined, len(joined))
        ordered[self.order] = joined
        return ordered

    def transpose(self) -> Linear:
        return _Split(self)


class _Split(Linear):
    """Sums the members' rows in their order, and gives each its own."""

    def __init__(self, join: Join) -> None:
        self._join = join

    def run(self, rows: Rows) -> Rows:
        world, counts, order = self._join.world, self._join.counts, self._join.order
        rows = arrays.make_contiguous(rows if order is None else rows[order])
        first, count = sum(counts[: world.member]), counts[world.member]
        parts = arrays.make_empty(rows, count * world.size)
        world.start(
            f"the gradient of {self._join.what}", rows, counts, parts, [count] * world.size
        )()
        blocks = [parts[member * count :][:count] for member in range(world.size)]
        blocks[world.member] = arrays.copy(rows[first : first + count])
        return functools.reduce(operator.add, blocks)

    def transpose(self) -> Linear:
        return self._join
