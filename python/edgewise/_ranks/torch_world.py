"""The ranks of torch.distributed.

Exchanges are sends and receipts between pairs. Unlike a collective, those can tell who is missing.
On the host they have a gloo backend of their own, so a timeout leaves the user's groups open.
"""

from __future__ import annotations

import hashlib
import os
import time
import weakref
import zlib
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, NoReturn

import numpy as np
import torch
from torch import distributed

from edgewise import _native
from edgewise._ranks.world import LABEL_BYTES, Wait, World, encode

_LABEL_TAG = 0
_NUM_TAGS = 1 << 30
_SHORTEST_WAIT, _LONGEST_WAIT = 0.01, 1e9


def _as_tensor(block: Any) -> torch.Tensor:
    if not isinstance(block, np.ndarray):
        return block
    return torch.from_numpy(block if block.flags.writeable else block.copy())


def _get_time_until(end: float) -> timedelta:
    return timedelta(seconds=min(max(end - time.monotonic(), _SHORTEST_WAIT), _LONGEST_WAIT))


def _raise_timeout(rank: int, delay: str) -> NoReturn:
    raise TimeoutError(
        f"rank {rank} {delay} after {_native.get_timeout():g} seconds; ew.set_timeout or "
        "EDGEWISE_TIMEOUT sets that limit"
    ) from None


def _connect(ranks: Sequence[int], member: int, label: str) -> Any:
    """Returns a gloo backend. Only `ranks` take part, in the job's store."""
    prefix = f"edgewise/{hashlib.sha256(str(ranks).encode()).hexdigest()}"
    store = distributed.PrefixStore(prefix, distributed.group.WORLD.get_group_store())
    # A store may outlast its job, as it does when torchrun restarts one.
    store = distributed.PrefixStore(str(store.add(f"jobs of {member}", 1)), store)
    store.set(f"member {member}", "")
    end = time.monotonic() + _native.get_timeout()
    for other, rank in enumerate(ranks):
        try:
            store.wait([f"member {other}"], _get_time_until(end))
        except RuntimeError:
            _raise_timeout(rank, f"has not come to {label}")

    # gloo's thread spins while another holds its lock, so it must not preempt that one when it
    # wakes: on busy cores each message would lose a time slice. It inherits this policy.
    is_usual = os.sched_getscheduler(0) == os.SCHED_OTHER
    try:
        if is_usual:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        timeout = _get_time_until(time.monotonic() + _native.get_timeout())
        return distributed.ProcessGroupGloo(store, member, len(ranks), timeout)
    finally:
        if is_usual:
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


class _Messages:
    """Sends and receipts on the host, which wait for at most the timeout."""

    def __init__(self, backend: Any, ranks: Sequence[int], label: str) -> None:
        self._backend, self._ranks, self._label = backend, ranks, label
        self._works: list[tuple[int, Any]] = []
        self._lost: dict[int, Exception] = {}

    def post(self, verb: str, member: int, block: Any, tag: int) -> None:
        rank = self._ranks[member]
        try:
            self._works.append(
                (rank, getattr(self._backend, verb)([_as_tensor(block)], member, tag))
            )
        except RuntimeError as error:
            self._lost[rank] = error

    def wait(self, delay: str) -> None:
        end = time.monotonic() + _native.get_timeout()
        for rank, work in self._works:
            try:
                if rank not in self._lost:
                    work.wait(_get_time_until(end))
            except RuntimeError as error:
                # All errors of gloo have one type, so the clock tells a timeout.
                if time.monotonic() >= end - _SHORTEST_WAIT and not self._lost:
                    _raise_timeout(rank, f"{delay} {self._label}")
                self._lost[rank] = error
        if self._lost:
            names = " and ".join(f"rank {rank}" for rank in sorted(self._lost))
            raise ConnectionError(
                f"{names} ended or failed before {self._label} was done"
            ) from next(iter(self._lost.values()))


def _start_on_gpus(
    group: Any, ranks: Sequence[int], blocks: Sequence[tuple[str, int, torch.Tensor]]
) -> Wait:
    works = distributed.batch_isend_irecv(
        [
            distributed.P2POp(getattr(distributed, f"i{verb}"), block, ranks[member], group)
            for verb, member, block in blocks
        ]
    )

    def wait() -> None:
        for work in works:
            work.wait()

    return wait


class _TorchWorld(World):
    def __init__(self, ranks: Sequence[int], group: Any, job: _Job) -> None:
        super().__init__(ranks, distributed.get_rank(), job.failures)
        self.has_gpus = "cuda:nccl" in distributed.get_backend_config(group).split(",")
        # A group that outlives `destroy_process_group` keeps its threads, which can abort an exit.
        self._group, self._backends = weakref.ref(group), job.backends

    def _get_backend(self, label: str) -> Any:
        if (key := tuple(self.ranks)) not in self._backends:
            self._backends[key] = _connect(self.ranks, self.member, label)
        return self._backends[key]

    def _start(self, label: str, sent: Sequence[Any], received: Sequence[Any]) -> Wait:
        labels, own = np.empty((self.size, LABEL_BYTES), np.uint8), encode(label)
        greetings, messages = (_Messages(self._get_backend(label), self.ranks, label) for _ in "ab")
        for member in self.others:
            greetings.post("recv", member, labels[member], _LABEL_TAG)
            greetings.post("send", member, own, _LABEL_TAG)

        def meet() -> None:
            greetings.wait("has not come to")
            self._check_labels(label, labels)

        blocks = [
            (verb, member, side[member])
            for verb, side in (("recv", received), ("send", sent))
            for member in self.others
            if len(side[member])
        ]
        if any(isinstance(block, torch.Tensor) and block.is_cuda for *_, block in blocks):
            # NCCL has no tags, and waits on the GPU, so all must first be known to agree.
            meet()
            return _start_on_gpus(self._group(), self.ranks, blocks)

        # gloo ends the process on a block of the wrong size. With these tags, none is matched.
        for verb, member, block in blocks:
            tag = zlib.crc32(f"{label} {len(block)}".encode()) % _NUM_TAGS
            messages.post(verb, member, block, _LABEL_TAG + 1 + tag)

        def wait() -> None:
            meet()
            messages.wait("has stalled in")

        return wait


class _Job:
    """Lasts from `init_process_group` to `destroy_process_group`."""

    def __init__(self, group: Any) -> None:
        self.group = weakref.ref(group)
        self.failures: list[str] = []
        self.backends: dict[tuple[int, ...], Any] = {}
        # The runtime does not keep it alive.
        self._callback: Callable[..., None] = self._exchange
        _native.set_transport(distributed.get_rank(), distributed.get_world_size(), self._callback)

    def find(self, ranks: Sequence[int], group: Any = None) -> World:
        is_given = isinstance(group, distributed.ProcessGroup)
        return _TorchWorld(ranks, group if is_given else self.group(), self)

    def _exchange(self, ranks: list[int], sent: list[Any], received: list[Any]) -> None:
        label = f"a collective of the group {zlib.crc32(bytes(np.array(ranks))):08x}"
        self.find(ranks).start_blocks(label, sent, received).wait()

    def end(self) -> None:
        _native.set_transport(0, 1, None)
        self.failures.append("its process group has been destroyed")
        self.backends.clear()


_job: _Job | None = None


def follow() -> _Job | None:
    global _job
    group = distributed.group.WORLD if distributed.is_initialized() else None
    if _job is not None and (group is None or _job.group() is not group):
        _job.end()
        _job = None
    if _job is None and group is not None:
        _job = _Job(group)
    return _job
