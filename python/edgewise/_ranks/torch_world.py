"""The ranks of torch.distributed.

Exchanges are sends and receipts between pairs. Unlike a collective, those can tell who is missing.
"""

from __future__ import annotations

import functools
import time
import weakref
import zlib
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import torch
from torch import distributed

from edgewise import _native
from edgewise._ranks.world import LABEL_BYTES, Wait, World, encode

# Tags from here on are Edgewise's: this one for labels, and those above it for blocks.
_FIRST_TAG = 1 << 30
_SHORTEST_WAIT = 0.01


def _as_tensor(block: Any) -> torch.Tensor:
    if not isinstance(block, np.ndarray):
        return block
    return torch.from_numpy(block if block.flags.writeable else block.copy())


def _list_backends(group: Any) -> dict[str, str]:
    return dict(each.split(":") for each in distributed.get_backend_config(group).split(","))


class _Messages:
    """Sends and receipts on the host, which wait for at most the timeout."""

    def __init__(self, group: Any, label: str) -> None:
        self._group, self._label = group, label
        self._works: list[tuple[int, Any]] = []
        self._lost: dict[int, Exception] = {}

    def post(self, verb: str, rank: int, block: Any, tag: int) -> None:
        try:
            peer = distributed.get_group_rank(self._group, rank)
            self._works.append((rank, getattr(self._group, verb)([_as_tensor(block)], peer, tag)))
        except RuntimeError as error:
            self._lost[rank] = error

    def wait(self, delay: str) -> None:
        timeout = _native.get_timeout()
        end = time.monotonic() + timeout
        for rank, work in self._works:
            try:
                if rank not in self._lost:
                    work.wait(
                        timedelta(seconds=min(max(end - time.monotonic(), _SHORTEST_WAIT), 1e9))
                    )
            except RuntimeError as error:
                # Its messages do not say what has happened in a form that lasts, so the clock does.
                if time.monotonic() < end - _SHORTEST_WAIT:
                    self._lost[rank] = error
                    continue
                raise TimeoutError(
                    f"rank {rank} {delay} {self._label} after {timeout:g} seconds; "
                    "ew.set_timeout or EDGEWISE_TIMEOUT sets that limit"
                ) from None
        if self._lost:
            names = " and ".join(f"rank {rank}" for rank in sorted(self._lost))
            raise ConnectionError(
                f"{names} ended or failed before {self._label} was done"
            ) from next(iter(self._lost.values()))


def _start_on_gpus(group: Any, blocks: Sequence[tuple[str, int, torch.Tensor]]) -> Wait:
    works = distributed.batch_isend_irecv(
        [
            distributed.P2POp(getattr(distributed, f"i{verb}"), block, rank, group)
            for verb, rank, block in blocks
        ]
    )

    def wait() -> None:
        for work in works:
            work.wait()

    return wait


class _TorchWorld(World):
    def __init__(self, ranks: Sequence[int], group: Any, failures: list[str]) -> None:
        super().__init__(ranks, distributed.get_rank(), failures)
        backends = _list_backends(group)
        self.has_gpus = backends.get("cuda") == "nccl"
        # A group that outlives `destroy_process_group` keeps its threads, which can abort an exit.
        self._groups = [weakref.ref(group)] * 2
        if self.others and backends.get("cpu") != "gloo":
            side = distributed.new_group(ranks, backend="gloo", use_local_synchronization=True)
            self._groups[0] = weakref.ref(side)

    def _start(self, label: str, sent: Sequence[Any], received: Sequence[Any]) -> Wait:
        host_group, group = (each() for each in self._groups)
        if host_group is None or group is None:
            raise RuntimeError(f"the process group has been destroyed before {label}")
        labels, own = np.empty((self.size, LABEL_BYTES), np.uint8), encode(label)
        greetings = _Messages(host_group, label)
        for member in self.others:
            greetings.post("recv", self.ranks[member], labels[member], _FIRST_TAG)
            greetings.post("send", self.ranks[member], own, _FIRST_TAG)

        @functools.cache
        def meet() -> None:
            greetings.wait("has not come to")
            self._check_labels(label, labels)

        blocks = [
            (verb, self.ranks[member], side[member])
            for member in self.others
            for verb, side in (("recv", received), ("send", sent))
            if len(side[member])
        ]
        if any(isinstance(block, torch.Tensor) and block.is_cuda for *_, block in blocks):
            # NCCL has no tags, and waits on the GPU, so all must first be known to agree.
            meet()
            return _start_on_gpus(group, blocks)

        # gloo ends the process on a block of the wrong size. With these tags, none is matched.
        messages = _Messages(host_group, label)
        for verb, rank, block in blocks:
            tag = zlib.crc32(f"{label} {len(block)}".encode()) % (_FIRST_TAG - 1)
            messages.post(verb, rank, block, _FIRST_TAG + 1 + tag)

        def wait() -> None:
            meet()
            messages.wait("has stalled in")

        return wait


class _Job:
    """Lasts from `init_process_group` to `destroy_process_group`."""

    def __init__(self, group: Any) -> None:
        self.group = weakref.ref(group)
        self._failures: list[str] = []
        self._worlds: dict[tuple[Any, ...], World] = {}
        # The runtime does not keep it alive.
        self._callback: Callable[..., None] = self._exchange
        _native.set_transport(distributed.get_rank(), distributed.get_world_size(), self._callback)

    def find(self, ranks: Sequence[int], group: Any = None) -> World:
        group = group if isinstance(group, distributed.ProcessGroup) else self.group()
        if (key := (group.group_name, *ranks)) not in self._worlds:
            self._worlds[key] = _TorchWorld(ranks, group, self._failures)
        return self._worlds[key]

    def _exchange(self, ranks: list[int], sent: list[Any], received: list[Any]) -> None:
        label = f"a collective of the group {zlib.crc32(bytes(np.array(ranks))):08x}"
        self.find(ranks).start_blocks(label, sent, received).wait()

    def end(self) -> None:
        _native.set_transport(0, 1, None)
        self._failures.append("its process group has been destroyed")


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
