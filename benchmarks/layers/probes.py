"""`probes PROBE CACHE NAME...` measures each case, and prints a line of JSON for it.

For memory and first calls, each case gets a process of its own, so that it finds no graph, code or
heap of another's. That is forked from this one, which has imported the libraries but has started no
threads. Speed is measured without a fork, after which Edgewise could not share PyTorch's threads.
"""

import ctypes
import gc
import json
import multiprocessing
import os
import statistics
import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import edgewise as ew
import torch

from ..package.probes import Report, read_memory_mib
from ..run import agree, log
from .cases import Case, Outcome, build, load_definitions

LEAST_ROUNDS, LEAST_SECONDS = 3, 1.5
# Rounding picks the side of a kink, such as that of PyG's `std` at a variance of 1e-5. That moves
# PyTorch's own gradients of PNAConv by up to 5e-4 from those in f64.
TOLERANCES = {"result": 1e-4, "gradient": 1e-3}


def accelerate(case: Case, **options: Any) -> Any:
    return ew.accelerate(case.copy_module(), **options)


def check_agreement(ours: Outcome, theirs: Outcome) -> None:
    for kind, own, other in zip(TOLERANCES, ours, theirs, strict=True):
        # A gradient that cancels to 0 is all rounding, so it is judged on its siblings' scale.
        floor = 0.01 * max((float(each.detach().abs().max()) for each in other), default=0) or 1
        for position, pair in enumerate(zip(own, other, strict=True)):
            actual, expected = (each.detach().numpy() / floor for each in pair)
            if not agree(actual, expected, has_kinks=True, tolerance=TOLERANCES[kind]):
                raise ValueError(f"{kind} {position} differs from eager PyTorch's")


def time_in_turns(case: Case, modules: dict[str, Any]) -> Report:
    """Returns the median milliseconds of a step. A turn is one step, since some take seconds."""
    rounds: list[Report] = []
    deadline = time.perf_counter() + LEAST_SECONDS
    while len(rounds) < LEAST_ROUNDS or time.perf_counter() < deadline:
        rounds.append({})
        for name, module in modules.items():
            case.renew()
            start = time.perf_counter()
            case.step(module)
            rounds[-1][name] = 1e3 * (time.perf_counter() - start)
    return {name: statistics.median(each[name] for each in rounds) for name in modules}


def speed(name: str, with_compile: bool = False) -> Report:
    case = build(name)
    modules = {"eager_ms": case.copy_module(), "edgewise_ms": accelerate(case)}
    # Otherwise PyG's choice among a node's several self-loops depends on a race.
    torch.use_deterministic_algorithms(True)
    expected, actual = map(case.step, modules.values())
    torch.use_deterministic_algorithms(False)
    check_agreement(actual, expected)
    if with_compile:
        try:
            compiled = torch.compile(case.copy_module())
            check_agreement(case.step(compiled), expected)
            modules["compiled_ms"] = compiled
        except Exception as error:
            log(f"torch.compile is left out of {name}: {summarise(error)}")
    return time_in_turns(case, modules)


def measure_peak_mib(step: Callable[[], object], warm_ups: int) -> float:
    """What the warm-ups leave behind counts, such as grouped edges."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    before_mib = read_memory_mib("VmRSS")
    for _ in range(warm_ups):
        step()
    # Starts the peak afresh.
    Path("/proc/self/clear_refs").write_text("5")
    step()
    return read_memory_mib("VmHWM") - before_mib


def memory(name: str) -> Report:
    # The libraries' code is paged in first, so that it does not count.
    tiny = build(name, is_tiny=True)
    tiny.step(tiny.copy_module())
    tiny.step(accelerate(tiny, min_edges=0))
    case = build(name)
    eager, accelerated = case.copy_module(), accelerate(case)
    return {
        "eager_mib": measure_peak_mib(partial(case.step, eager), warm_ups=0),
        "edgewise_mib": measure_peak_mib(partial(case.step, accelerated), warm_ups=1),
    }


def first_call(name: str) -> Report:
    case = build(name, is_tiny=True)
    # PyTorch's own first call is slow too.
    case.step(case.copy_module())
    module = accelerate(case, min_edges=0)
    start = time.perf_counter()
    results = case.forward(module)
    called = time.perf_counter()
    case.backward(module, results)
    return {"call_s": called - start, "step_s": time.perf_counter() - start}


PROBES: dict[str, Callable[[str], Report]] = {
    "speed": speed,
    "speed_with_compile": partial(speed, with_compile=True),
    "memory": memory,
    "first_call": first_call,
}


def summarise(error: Exception) -> str:
    return traceback.format_exception_only(error)[0].splitlines()[0]


def run_probe(probe: str, name: str) -> Report:
    if probe.startswith("speed"):
        return PROBES[probe](name)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(PROBES[probe], name).result()


def main(probe: str, cache: str, *names: str) -> None:
    # What the libraries print must not mix with the reports.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    load_definitions("layers")
    for name in names:
        os.environ["EDGEWISE_CACHE_DIR"] = str(Path(cache, name))
        try:
            reply: Report | str = run_probe(probe, name)
        except Exception as error:
            reply = summarise(error)
        print(json.dumps(reply), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])
