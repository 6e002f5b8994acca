"""Prints the tables of networks on edges."""

import os
import subprocess
import sys
import tempfile

from ..contestants import PEER_ENVIRONMENT
from ..report import format_verdict

THREADS = 2


def run(module: str, *arguments: str, **environment: str) -> str:
    with tempfile.TemporaryDirectory() as cache:
        environment.update(EDGEWISE_CACHE_DIR=cache, OMP_NUM_THREADS=str(THREADS))
        command = [sys.executable, "-m", f"{__package__}.{module}", *arguments]
        return subprocess.check_output(command, env=os.environ | environment, text=True).rstrip()


def print_row(name: str, figure: float, limit: float, detail: str = "") -> None:
    print(format_verdict(name, figure, limit, is_limit=True), file=sys.stderr)
    print(f"| {name} | {figure:.2f} | {detail} |")


def compare_memory(name: str, *command: str) -> None:
    # Each large tensor gets pages of its own, so that the process's size is what is live.
    ours, theirs = (
        float(run(*command, library, MALLOC_MMAP_THRESHOLD_="65536"))
        for library in ("edgewise", "torch")
    )
    name = f"peak memory of {name}, as a share of PyTorch's"
    print_row(name, ours / theirs, 1 / 3, f"{ours:.0f} MiB against {theirs:.0f}")


if __name__ == "__main__":
    print(run("steps", **PEER_ENVIRONMENT))
    compare_memory("15 MeshGraphNet blocks", "models")
    compare_memory("PaiNN trained on forces", "potentials", "PaiNN")
    name = "seconds to compile the gradient of 12 GatedGCN layers"
    print_row(name, float(run("models", "compile")), 3)
