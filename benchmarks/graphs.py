"""The graphs that are timed."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

NAMES = ("cora", "pubmed", "wing", "tolokers", "rmat")
# Stands for the graph of a case that has none.
NONE = "none"


@dataclass(frozen=True)
class Graph:
    name: str
    num_nodes: int
    src: NDArray[np.int64]
    dst: NDArray[np.int64]


def generate_rmat(scale: int = 18, num_edges: int = 4_000_000) -> Graph:
    """Returns an R-MAT graph with Graph500's probabilities, its nodes renumbered at random."""
    rng = np.random.default_rng(0)
    src = np.zeros(num_edges, np.int64)
    dst = np.zeros(num_edges, np.int64)
    for _ in range(scale):
        quadrant = rng.choice(4, num_edges, p=[0.57, 0.19, 0.19, 0.05])
        src = 2 * src + quadrant // 2
        dst = 2 * dst + quadrant % 2
    numbers = rng.permutation(1 << scale)
    return Graph("rmat", 1 << scale, numbers[src], numbers[dst])


def find_data(name: str) -> Path | None:
    """Returns the path of `name`.npz in the folder that EDGEWISE_DATA names, if it is there."""
    folder = os.environ.get("EDGEWISE_DATA")
    path = Path(folder or "") / f"{name}.npz"
    return path if folder and path.exists() else None


def load(name: str) -> Graph | None:
    if name == NONE:
        return Graph(name, 0, np.empty(0, np.int64), np.empty(0, np.int64))
    if name == "rmat":
        return generate_rmat()
    path = find_data(name)
    if path is None:
        return None
    with np.load(path) as data:
        return Graph(name, int(data["num_nodes"]), data["src"], data["dst"])
