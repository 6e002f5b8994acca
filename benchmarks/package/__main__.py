"""Prints the table of the Python package's figures."""

import itertools
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from ..contestants import PEER_ENVIRONMENT
from ..graphs import NAMES, find_data
from ..report import format_table, format_verdict
from ..workloads import WIDTHS
from .probes import Report

THREADS, ROUNDS = 2, 3
TRAINERS = ["edgewise", "pyg", "pyg-compiled"]


def measure(probe: str, libraries: list[str], *arguments: str) -> list[Report]:
    """Returns each library's medians. They take turns, and their results must agree."""
    rounds: list[list[Report]] = [[] for _ in libraries]
    for _ in range(ROUNDS):
        for library, reports in zip(libraries, rounds, strict=True):
            command = [sys.executable, "-m", f"{__package__}.probes", probe, library, str(THREADS)]
            output = subprocess.check_output([*command, *arguments])
            reports.append(json.loads(output.splitlines()[-1]))
    medians = [
        {key: statistics.median(each[key] for each in own) for key in own[0]} for own in rounds
    ]
    print(probe, *arguments, *medians, file=sys.stderr)
    for key, other in itertools.product(medians[0], medians):
        if key.startswith("check") and not math.isclose(medians[0][key], other[key], rel_tol=1e-3):
            sys.exit(f"error: the results of {probe} differ")
    return medians


def make_row(
    name: str, figure: float, target: float, is_limit: bool, detail: str = ""
) -> list[str]:
    print(format_verdict(name, figure, target, is_limit), file=sys.stderr)
    return [name, f"**{figure:.3g}**", detail]


def compare_steps(name: str, target: float, reports: list[Report]) -> list[str]:
    """Takes the reports of `TRAINERS`."""
    ours, eager, compiled = (report["step_ms"] for report in reports)
    if reports[0]["recompiled"]:
        sys.exit(f"error: {name} compiled again after its first step")
    detail = f"{ours:.3g} ms; PyG {eager:.4g} eager, {compiled:.4g} compiled"
    return make_row(f"{name}, speed-up", min(eager, compiled) / ours, target, False, detail)


def make_rows() -> Iterator[list[str]]:
    # The first round fills the disk cache, and the medians leave it out.
    (ours,) = measure("overheads", ["edgewise"])
    yield make_row("`import edgewise`, with NumPy, ms", ours["import_ms"], 150, True)
    yield make_row("first call with a warm disk cache, ms", ours["first_ms"], 20, True)
    yield make_row("warm call on a tiny `Graph`, µs", ours["warm_us"], 10, True)
    yield make_row("tracing GAT's edge work again, µs", ours["retrace_us"], 2000, True)
    yield make_row("from Ctrl-C to the end of a long call, ms", ours["interrupt_ms"], 1000, True)

    yield compare_steps("GraphSAGE step on blocks", 1, measure("sage", TRAINERS))
    yield compare_steps("GINE step on batches", 1, measure("gine", TRAINERS))
    if not find_data("tolokers"):
        print("The rest is left out: EDGEWISE_DATA has no tolokers.npz.", file=sys.stderr)
        return

    speedups = {}
    for graph in filter(find_data, NAMES):
        ours, theirs = measure("one_shot", ["edgewise", "paddle"], graph)
        speedups[graph] = statistics.geometric_mean(
            theirs[f"{n}_ms"] / ours[f"{n}_ms"] for n in WIDTHS
        )
    detail = ", ".join(f"{graph} {speedup:.3g}" for graph, speedup in speedups.items())
    yield make_row(
        "one-shot `send_ue_recv`, times Paddle's speed",
        statistics.geometric_mean(speedups.values()),
        5,
        False,
        detail,
    )

    reports = measure("gat", TRAINERS, "tolokers")
    yield compare_steps("GAT step on `tolokers`", 8, reports)
    own, eager, compiled = (report["peak_mib"] for report in reports)
    detail = f"{own:.0f} MiB; PyG {eager:.0f} eager, {compiled:.0f} compiled"
    yield make_row("its peak memory, as a share", own / min(eager, compiled), 0.2, True, detail)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(PEER_ENVIRONMENT, EDGEWISE_CACHE_DIR=cache, OMP_NUM_THREADS=str(THREADS))
        print(format_table(["Python", "figure", ""], list(make_rows())))
