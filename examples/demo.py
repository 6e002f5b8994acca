"""Runs two of the examples. Usage: demo.py path/to/edgewise-run"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import networkx
import numpy as np
from numpy.typing import ArrayLike

EXAMPLES = Path(__file__).resolve().parent


def run(program: str, inputs: dict[str, ArrayLike], *flags: str) -> tuple[np.ndarray, str]:
    """Returns the program's result, and what edgewise-run printed."""
    arguments = [*(f"--input={name}.npy" for name in inputs), "--output=out.npy", *flags]
    print(f"$ edgewise-run examples/{program}", *arguments)
    with tempfile.TemporaryDirectory() as folder:
        for name, array in inputs.items():
            np.save(Path(folder, name), array)
        command = [str(Path(sys.argv[1]).resolve()), str(EXAMPLES / program), *arguments]
        output = subprocess.check_output(command, cwd=folder, text=True)
        return np.load(Path(folder, "out.npy")), output


def split_karate_club() -> None:
    print("Zachary's karate club (1977) split in two. Knowing the leaders, who went with whom?")
    club = networkx.karate_club_graph()
    leaders = [0, 33]
    edges = [edge for edge in club.to_directed().edges if edge[1] not in leaders]
    src, dst = np.array(edges + [(leader, leader) for leader in leaders]).T
    known = np.zeros((len(club), 2), np.float32)
    known[leaders, [0, 1]] = 1

    inputs: dict[str, ArrayLike] = {"known": known, "src": src, "dst": dst, "steps": 100}
    scores, _ = run("label_propagation.mlir", inputs)
    guess = scores.argmax(axis=1)
    truth = np.array([club.nodes[node]["club"] == "Officer" for node in club])
    print(f"With the instructor: {np.flatnonzero(guess == 0)}")
    print(f"With the officer:    {np.flatnonzero(guess == 1)}")
    print(f"{(guess == truth).sum()} of {len(club)} members are placed as Zachary recorded.\n")


def time_million_edges() -> None:
    nodes, edges, width = 50_000, 1_000_000, 64
    print(f"A weighted sum over {edges:,} random edges, {nodes:,} nodes and {width} features.")
    rng = np.random.default_rng(0)
    x, weight = rng.random((nodes, width), np.float32), rng.random(edges, np.float32)
    src, dst = rng.integers(0, nodes, (2, edges))
    inputs: dict[str, ArrayLike] = {"x": x, "weight": weight, "src": src, "dst": dst}
    out, report = run("spmm.mlir", inputs, "--benchmark")
    print(report, end="")

    start = time.perf_counter()
    expected = np.zeros_like(x)
    np.add.at(expected, dst, x[src] * weight[:, None])
    numpy_ms = 1e3 * (time.perf_counter() - start)
    np.testing.assert_allclose(out, expected, rtol=1e-5)
    median_ms = json.loads(report)["median_ms"]
    print(f"It took {median_ms:.1f} ms, and agrees with NumPy, which took {numpy_ms:.0f} ms.")


if __name__ == "__main__":
    split_karate_club()
    time_million_edges()
