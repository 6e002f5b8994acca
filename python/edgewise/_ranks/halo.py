"""The rows of other ranks that a rank's edges name.

A rank's *visible* rows are its own, and then that halo, rank by rank. Sharing makes them of its
own. Giving back is the transpose: each row of the halo is added to its owner's.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from edgewise import _native
from edgewise._derivations import Callee
from edgewise._frameworks import Framework, Tensor, get_framework
from edgewise._frameworks.linear import Linear
from edgewise._ranks import rows as arrays
from edgewise._ranks.rows import Rows
from edgewise._ranks.world import Integers, Wait, World


class Halo:
    def __init__(
        self, world: World, name: str, counts: Sequence[int], needed: Integers, sizes: Sequence[int]
    ) -> None:
        """A collective. The members have `counts` rows, of which this one needs `sizes`.

        `needed` has those, member by member, as positions among their owner's rows.
        """
        self.world, self.name, self.counts = world, name, list(counts)
        self.num_own = counts[world.member]
        self.num_visible = self.num_own + len(needed)
        self.received_counts = list(sizes)
        wanted, self.sent_counts = world.swap("the plan of a shard", needed, sizes)
        self._wanted: dict[Any, Any] = {None: wanted}
        self.received_bytes = 0

    def get_wanted(self, like: Rows) -> Any:
        """Returns the own rows that the other members see, where `like` is."""
        device = None if arrays.is_numpy(like) else like.device
        if device not in self._wanted:
            import torch

            self._wanted[device] = torch.as_tensor(self._wanted[None], device=device)
        return self._wanted[device]

    def share(self, x: Tensor) -> Tensor:
        """Returns the visible rows. Nothing but gathers may read them."""
        framework = get_framework("x", x)
        return framework.apply_linear(_Share(self, framework), x) if self.world.others else x

    def start(self, x: Tensor) -> Arrival | None:
        """Starts what `share` does, unless that must be done at once."""
        framework = get_framework("x", x)
        if not (self.world.others and framework.may_overlap(x) and 0 not in x.shape):
            return None
        linear = _Share(self, framework, is_lazy=True)
        visible = framework.apply_linear(linear, x)
        arrival, linear.arrival = linear.arrival, None
        assert arrival is not None
        arrival.visible = visible
        return arrival

    def give_back(self, partial: Tensor, kind: str = "sum") -> Tensor:
        """Reduces what all members have for each own row. Only a sum has a gradient."""
        if not self.world.others:
            return partial
        return get_framework("", partial).apply_linear(_GiveBack(self, kind), partial)


class Arrival:
    """Visible rows that are not in place yet: the own lie elsewhere, and the halo is on its way."""

    # As autograd knows them.
    visible: Tensor

    def __init__(self, halo: Halo, own: Rows, what: str) -> None:
        own = arrays.make_contiguous(own)
        self.result = arrays.make_empty(own, halo.num_visible)
        # Writes to this one are hidden from autograd.
        self._buffer = self.result if arrays.is_numpy(own) else self.result.data
        self.world, self._num_own = halo.world, halo.num_own
        self.own: Rows | None = own if arrays.is_numpy(own) else own.detach()
        halo.received_bytes += self._buffer[halo.num_own :].nbytes
        self.wait: Wait = halo.world.start(
            what,
            arrays.take(own, halo.get_wanted(own)),
            halo.sent_counts,
            self._buffer[halo.num_own :],
            halo.received_counts,
        )

    def place_own(self) -> None:
        if self.own is not None:
            self._buffer[: self._num_own] = self.own
            self.own = None

    def complete(self) -> None:
        self.place_own()
        self.wait()

    def describe(self) -> tuple[int, int, int, int, int, Wait]:
        own = 0 if self.own is None else arrays.get_address(self.own)
        rows, size = self._buffer, arrays.count_row_bytes(self._buffer)
        return arrays.get_address(rows), len(rows), size, self._num_own, own, self.wait


def apply_early(
    framework: Framework,
    callee: Callee,
    operands: Sequence[Any],
    gpu: int,
    arrivals: Mapping[int, Arrival],
) -> Sequence[Tensor]:
    """Like `framework.apply`, where some operands are `{ew.arriving}`."""
    if not arrivals:
        return framework.apply(callee, operands, gpu)
    wanted = framework.find_wanted(operands)
    # The backward pass is not told of arrivals.
    read = callee.find_needs((), wanted, may_save=True).read if wanted else ()
    for position, arrival in arrivals.items():
        if position in read:
            arrival.place_own()
    # The runtime does not keep the functions in these alive.
    descriptions = [arrival.describe() for arrival in arrivals.values()]
    _native.expect_arrivals(descriptions)
    try:
        results = framework.apply(callee, operands, gpu)
    finally:
        _native.expect_arrivals([])
    for arrival in arrivals.values():
        arrival.wait()
    return results


class _Share(Linear):
    def __init__(self, halo: Halo, caller: Framework | None, is_lazy: bool = False) -> None:
        """With a `caller`, it is no gradient, and only gathers read its result."""
        self._halo, self._is_lazy, self._is_private = halo, is_lazy, caller is not None
        # This tells a rank that evaluates alone from the others, which train on.
        mode = " under no_grad" if caller and not caller.is_grad_enabled() else ""
        self._what = f"an exchange{mode} for {halo.name}"
        self.arrival: Arrival | None = None

    def run(self, rows: Rows) -> Rows:
        arrival = Arrival(self._halo, rows, self._what)
        if self._is_lazy:
            self.arrival = arrival
        else:
            arrival.complete()
        return vars(arrival).pop("result")

    def transpose(self) -> _GiveBack:
        return _GiveBack(self._halo, "sum")

    def pull_back(self, cotangent: Rows) -> Rows:
        # A gather's gradient is a new tensor.
        return self.transpose().run(cotangent, in_place=self._is_private)


class _GiveBack(Linear):
    def __init__(self, halo: Halo, kind: str) -> None:
        self._halo, self._kind = halo, kind

    def run(self, rows: Rows, in_place: bool = False) -> Rows:
        halo, rows = self._halo, arrays.make_contiguous(rows)
        wanted = halo.get_wanted(rows)
        parts = arrays.make_empty(rows, len(wanted))
        halo.received_bytes += parts.nbytes
        wait = halo.world.start(
            f"a return to {halo.name}",
            rows[halo.num_own :],
            halo.received_counts,
            parts,
            halo.sent_counts,
        )
        own = rows[: halo.num_own] if in_place else arrays.copy(rows[: halo.num_own])
        wait()
        # Member by member, so that the bits are the same in each run.
        end = 0
        for count in filter(None, halo.sent_counts):
            block = slice(end, end := end + count)
            arrays.combine(self._kind, own, wanted[block], parts[block])
        return own

    def transpose(self) -> _Share:
        return _Share(self._halo, None)
