"""Times calls on a GPU in turns, and compares their results."""

import statistics
import time
from collections.abc import Mapping
from typing import Any

import torch

from ..peers import Timed

ROUNDS, TURN_SECONDS = 5, 0.02
TOLERANCE = 1e-4
# Rounding flips some ReLUs, each of which changes a whole row of a gradient.
TOLERANCE_WITH_KINKS = 1e-3


class Bench:
    """On the emulator, tensors stay on the host and inputs are tiny: that only tries the code."""

    def __init__(self, is_emulated: bool, deadline: float) -> None:
        self.is_emulated, self._deadline = is_emulated, deadline
        self.device = "cpu" if is_emulated else "cuda"

    def has_time_for(self, name: str) -> bool:
        has_time = time.monotonic() < self._deadline
        if not has_time:
            print(f"{name} is left out: time is up")
        return has_time

    def time_in_turns(self, calls: Mapping[str, Timed]) -> dict[str, float]:
        """Returns each one's median in milliseconds. A turn queues calls as training does."""
        if self.is_emulated:
            return dict.fromkeys(calls, 1.0)
        counts = {
            name: 1 + int(TURN_SECONDS / min(_time(call, 1) for _ in range(3)))
            for name, call in calls.items()
        }
        turns = [{name: _time(calls[name], counts[name]) for name in calls} for _ in range(ROUNDS)]
        return {name: 1e3 * statistics.median(turn[name] for turn in turns) for name in calls}

    def measure_peak_mib(self, call: Timed) -> float:
        """Returns what PyTorch's allocator holds at most, above the inputs."""
        if self.is_emulated:
            return 1
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        call()
        return float(torch.cuda.max_memory_allocated() - before) / 2**20


def _time(call: Timed, count: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


def agree(ours: Any, theirs: Any, has_kinks: bool = False) -> bool:
    """Like the CPU's check, on tensors or on sequences of them, where they are."""
    if not torch.is_tensor(ours):
        return all(agree(*pair, has_kinks) for pair in zip(ours, theirs, strict=True))
    if ours.shape != theirs.shape:
        return False
    errors = (ours - theirs).detach().abs() / theirs.detach().abs().max().clamp(min=1)
    return bool(errors.mean() <= TOLERANCE_WITH_KINKS if has_kinks else errors.max() <= TOLERANCE)
