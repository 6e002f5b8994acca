"""Groups of ranks, and the exchanges between their members."""

from __future__ import annotations

import abc
import collections
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewise import _native
from edgewise._checks import check_integer
from edgewise._ranks import rows as arrays
from edgewise._ranks.rows import Rows

Wait = Callable[[], None]
Integers = NDArray[np.int64]

LABEL_BYTES = 128
# A transfer cannot be cancelled, so its memory stays here until it has ended well.
_under_way: set[Transfer] = set()


class Transfer:
    """Blocks that are on their way."""

    def __init__(self, world: World, wait: Wait, blocks: object) -> None:
        self._world, self._blocks = world, blocks
        self._wait: Wait | None = wait
        _under_way.add(self)

    def wait(self) -> None:
        if self._wait is not None:
            self._world.attempt(self._wait)
            self._wait = self._blocks = None
            _under_way.remove(self)


class World(abc.ABC):
    """Every member must make the same exchanges. Each has a label, by which they check that."""

    # Whether tensors on a GPU need not go through the host.
    has_gpus = False

    def __init__(self, ranks: Sequence[int], rank: int, failures: list[str]) -> None:
        """`failures` is shared by all groups of a transport."""
        self.ranks, self.member, self.size = list(ranks), ranks.index(rank), len(ranks)
        self.others = [member for member in range(self.size) if member != self.member]
        self._failures = failures

    @abc.abstractmethod
    def _start(self, label: str, sent: Sequence[Any], received: Sequence[Any]) -> Wait:
        """Takes two blocks of bytes for each member. This member's own are empty."""

    def has_failed(self) -> bool:
        return bool(self._failures)

    def attempt(self, step: Callable[[], Any]) -> Any:
        """After a failure, messages are left over that a later exchange would take for its own."""
        if self._failures:
            raise RuntimeError(f"no exchange can follow one that has failed: {self._failures[0]}")
        try:
            return step()
        except BaseException as error:
            self._failures.append(str(error) or type(error).__name__)
            raise

    def _check_labels(self, label: str, labels: NDArray[np.uint8]) -> None:
        labels[self.member] = encode(label)
        if (labels == labels[0]).all():
            return
        texts = [bytes(own).rstrip(b"\0").decode(errors="replace") for own in labels]
        usual = collections.Counter(texts).most_common(1)[0][0]
        odd = next(member for member, text in enumerate(texts) if text != usual)
        raise ValueError(
            f"rank {self.ranks[odd]} calls {texts[odd]}, but rank "
            f"{self.ranks[texts.index(usual)]} calls {usual}; all must make the same exchanges"
        )

    def start_blocks(self, label: str, sent: list[Any], received: list[Any]) -> Transfer:
        """Takes two blocks of bytes for each member, and ignores this member's own."""
        for blocks in (sent, received):
            blocks[self.member] = blocks[self.member][:0]
        wait = self.attempt(lambda: self._start(label, sent, received)) if self.others else None
        return Transfer(self, wait or (lambda: None), (sent, received))

    def start(
        self,
        what: str,
        sent: Rows,
        sent_counts: Sequence[int] | None,
        received: Rows,
        received_counts: Sequence[int],
    ) -> Wait:
        """Sends each other member its count of rows or, without counts, all. Both are contiguous.

        This member's own rows of `received` are undefined afterwards.
        """
        is_direct = self.has_gpus or arrays.is_on_host(sent)
        source = sent if is_direct else sent.cpu()
        target = received if is_direct else arrays.make_empty(source, len(received))
        transfer = self.start_blocks(
            f"{what} of {arrays.describe(sent)}",
            arrays.cut_bytes(source, sent_counts or [len(sent)])
            * (1 if sent_counts else self.size),
            arrays.cut_bytes(target, received_counts),
        )
        if not is_direct:
            transfer.wait()
            received.copy_(target)
        return transfer.wait

    def join(self, what: str, rows: Rows, counts: Sequence[int]) -> Rows:
        """Returns the rows of all members, who have `counts` of them."""
        rows, first = arrays.make_contiguous(rows), sum(counts[: self.member])
        joined = arrays.make_empty(rows, sum(counts))
        self.start(what, rows, None, joined, counts)()
        joined[first : first + len(rows)] = rows
        return joined

    def meet(self, what: str, *numbers: int) -> Integers:
        """Returns a row with the numbers of each member."""
        joined: Integers = self.join(what, np.array([numbers], np.int64), [1] * self.size)
        return joined

    def swap(self, what: str, sent: Rows, counts: Sequence[int]) -> tuple[Rows, list[int]]:
        """Sends each other member its count of rows. Returns those that come, and their counts."""
        ones, theirs = [1] * self.size, np.zeros(self.size, np.int64)
        self.start(what, np.array(counts, np.int64), ones, theirs, ones)()
        received = arrays.make_empty(sent, int(theirs.sum()))
        self.start(what, sent, counts, received, theirs.tolist())()
        return received, theirs.tolist()


def encode(label: str) -> NDArray[np.uint8]:
    return np.frombuffer(
        bytearray(label.encode()[:LABEL_BYTES].ljust(LABEL_BYTES, b"\0")), np.uint8
    )


class _RuntimeWorld(World):
    """The runtime's own ranks, which are MPI's."""

    def _start(self, label: str, sent: Sequence[Any], received: Sequence[Any]) -> Wait:
        # MPI fails on a block of the wrong size, so the labels must be known first.
        labels = np.empty((self.size, LABEL_BYTES), np.uint8)
        blocks = [encode(label)] * self.size, list(labels)
        Transfer(self, self._begin(*blocks), blocks).wait()
        self._check_labels(label, labels)
        return self._begin(sent, received)

    def _begin(self, sent: Sequence[Any], received: Sequence[Any]) -> Wait:
        transfer = _native.begin_transfer(self.ranks, list(sent), list(received))
        return lambda: _native.end_transfer(transfer)


_runtime_failures: list[str] = []


def follow_process_group() -> Any:
    """Gives the runtime the ranks of torch.distributed, if it has any. Returns them, or None."""
    distributed = sys.modules.get("torch.distributed")
    is_ready = distributed and distributed.is_available() and distributed.is_initialized()
    if not is_ready and "edgewise._ranks.torch_world" not in sys.modules:
        return None
    from edgewise._ranks import torch_world

    return torch_world.follow()


def get_rank_and_size() -> tuple[int, int]:
    follow_process_group()
    try:
        return _native.get_world()
    except ValueError as error:
        advice = ", or call torch.distributed.init_process_group() first"
        raise ValueError(f"{error}{advice * ('torchrun' in str(error))}") from None


def list_ranks(group: Any) -> list[int] | None:
    """Takes a process group of PyTorch or a list of ranks. Returns None for the whole world."""
    if group is None or (isinstance(group, str) and group == "world"):
        return None
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and isinstance(group, distributed.ProcessGroup):
        return list(distributed.get_process_group_ranks(group))
    if isinstance(group, str) or not isinstance(group, Iterable):
        raise ValueError(
            f"group is {group!r}, but must be a list of ranks, 'world', or a process group that "
            "this rank is in"
        )
    return [check_integer("a rank", rank, 0, 2**31 - 1) for rank in group]


def find_world(group: Any) -> World:
    (rank, size), ranks = get_rank_and_size(), list_ranks(group)
    ranks = list(range(size)) if ranks is None else ranks
    if rank not in ranks or len(set(ranks)) < len(ranks) or max(ranks) >= size:
        raise ValueError(
            f"the group is {ranks}, but must have distinct ranks below {size}, and this one, {rank}"
        )
    job = follow_process_group()
    world: World = job.find(ranks, group) if job else _RuntimeWorld(ranks, rank, _runtime_failures)
    return world
