"""Prints the table of the Python package's figures."""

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
from ..report import format_table
from ..workloads import WIDTHS
from .probes import Report

THREADS, ROUNDS = 2, 3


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
    for key in medians[0]:
        if key.startswith("check") and not math.isclose(
            medians[0][key], medians[-1][key], rel_tol=1e-3
        ):
            sys.exit(f"error: the results of {probe} differ")
    return medians


def below(name: str, figure: float, target: float, detail: str = "") -> list[str]:
    return [
        name,
        f"**{figure:.3g}**",
        detail,
        f"< {target:g}",
        "met" if figure < target else "missed",
    ]


def above(name: str, figure: float, target: float, detail: str) -> list[str]:
    return [
        name,
        f"**{figure:.3g}**",
        detail,
        f"≥ {target:g}",
        "met" if figure >= target else "missed",
    ]


def compare_steps(name: str, target: float, ours: Report, theirs: Report) -> list[str]:
    if ours["recompiled"]:
        sys.exit(f"error: {name} compiled again after its first step")
    detail = f"{ours['step_ms']:.3g} ms against {theirs['step_ms']:.4g}"
    return above(f"{name}, times PyG's speed", theirs["step_ms"] / ours["step_ms"], target, detail)


def make_rows() -> Iterator[list[str]]:
    # The first round fills the disk cache, and the medians leave it out.
    (ours,) = measure("overheads", ["edgewise"])
    yield below("`import edgewise`, with NumPy, ms", ours["import_ms"], 150)
    yield below("first call with a warm disk cache, ms", ours["first_ms"], 20)
    yield below("warm call on a tiny `Graph`, µs", ours["warm_us"], 10)

    yield compare_steps("GraphSAGE step on blocks", 1, *measure("sage", ["edgewise", "pyg"]))
    yield compare_steps("GINE step on batches", 1, *measure("gine", ["edgewise", "pyg"]))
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
    yield above(
        "one-shot `send_ue_recv`, times Paddle's speed",
        statistics.geometric_mean(speedups.values()),
        5,
        detail,
    )

    ours, theirs = measure("gat", ["edgewise", "pyg"], "tolokers")
    yield compare_steps("GAT step on `tolokers`", 8, ours, theirs)
    detail = f"{ours['peak_mib']:.0f} MiB against {theirs['peak_mib']:.0f}"
    yield below(
        "its peak memory, as a share of PyG's", ours["peak_mib"] / theirs["peak_mib"], 0.2, detail
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(PEER_ENVIRONMENT, EDGEWISE_CACHE_DIR=cache, OMP_NUM_THREADS=str(THREADS))
        print(format_table(["Python", "figure", "", "target", ""], list(make_rows())))
