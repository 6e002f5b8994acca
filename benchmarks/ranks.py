"""Times allgather beside bare MPI, and measures what sharding saves."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import graphs
from .contestants import PEER_ENVIRONMENT
from .report import format_table, format_verdict
from .workloads import random_rows, send_ue_recv

RUN = Path("build/bin/edgewise-run").resolve()
MPIRUN = [
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--mca",
    "pml",
    "ob1",
    "--mca",
    "btl",
    "self,vader",
]
# Both sides keep freed memory. Neither gets huge pages that it does not ask for.
ENVIRONMENT = {**os.environ, **PEER_ENVIRONMENT, "GLIBC_TUNABLES": ""}
ROUNDS = 11
SPMM = send_ue_recv("weighted sum", "mul sum", [64], [])
ALLGATHER = """func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %all = ew.allgather %x group world : tensor<?xf32> -> tensor<?xf32>
  return %all : tensor<?xf32>
}"""

# A name, a figure, its target, and whether that is an upper limit.
Row = tuple[str, float, float, bool]


def time_bare_allgather(path: str) -> None:
    """Prints the median as edgewise-run takes it: of the slower rank, with the result allocated."""
    from mpi4py import MPI

    world, block, times = MPI.COMM_WORLD, np.load(path), [0.0]
    counts = [len(block)] * world.size
    while sum(times) < 0.5:
        start = time.perf_counter()
        result = np.empty(sum(counts), np.float32)
        world.Allgatherv(block, [result, counts])
        times.append(world.allreduce(time.perf_counter() - start, MPI.MAX))
        del result
    if world.rank == 0:
        print(json.dumps({"median_ms": 1e3 * statistics.median(times)}))


def launch(ranks: int, command: Sequence[object]) -> tuple[str, int]:
    """Returns the output, and the peak resident bytes of the largest process."""
    words = [*([*MPIRUN, "-n", str(ranks)] if ranks else []), *map(str, command)]
    # A child starts with its parent's peak, so a small process stands between.
    measure = "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]);"
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    output = subprocess.check_output(
        [sys.executable, "-c", measure, *words], text=True, env=ENVIRONMENT
    )
    text, _, kibibytes = output.rstrip().rpartition("\n")
    return text, 1024 * int(kibibytes)


def compare(*pair: tuple[int, Sequence[object]]) -> float:
    """Returns the median ratio of the first command's time to the second's."""
    rounds = [[json.loads(launch(*each)[0])["median_ms"] for each in pair] for _ in range(ROUNDS)]
    return float(statistics.median(first / second for first, second in rounds))


def prepare(folder: Path, program: str, arrays: dict[str, Any]) -> list[object]:
    (folder / "program.mlir").write_text(program)
    for name, array in arrays.items():
        np.save(folder / name, array)
    inputs = [f"--input={folder / name}.npy" for name in arrays]
    return [RUN, folder / "program.mlir", "--device=cpu", "--threads=1", *inputs]


def make_grid(side: int) -> graphs.Graph:
    numbers = np.arange(side * side).reshape(side, side)
    near = np.concatenate([numbers[:, :-1].ravel(), numbers[:-1].ravel()])
    far = np.concatenate([numbers[:, 1:].ravel(), numbers[1:].ravel()])
    return graphs.Graph(
        "grid", side * side, np.concatenate([near, far]), np.concatenate([far, near])
    )


def measure(folder: Path) -> Iterator[Row]:
    for mebibytes in (1, 16, 128):
        command = prepare(folder, ALLGATHER, {"block": random_rows(1, mebibytes << 18, [])})
        bare = [sys.executable, "-m", __spec__.name, folder / "block.npy"]
        ratio = compare((2, [*command, "--benchmark"]), (2, bare))
        yield f"allgather of {mebibytes} MiB ÷ `MPI_Allgatherv`", ratio, 1.1, True

    for graph in filter(None, map(graphs.load, ("tolokers", "wing"))):
        command = [*prepare(folder, SPMM.program, SPMM.make_inputs(graph)), "--benchmark"]
        ratio = compare((1, command), (2, [*command, "--shard"]))
        yield f"speed-up of 2 ranks on `{graph.name}`", ratio, 1.6, False

    command = prepare(folder, SPMM.program, SPMM.make_inputs(make_grid(2237)))
    alone = launch(0, [*command, f"--output={folder}/alone.npy"])[1]
    most = launch(4, [*command, "--shard", f"--output={folder}/sharded.npy"])[1]
    table = launch(4, [*command, "--shard", "--explain"])[0]
    if (folder / "alone.npy").read_bytes() != (folder / "sharded.npy").read_bytes():
        sys.exit("error: the sharded result differs")
    [(whole, needed)] = re.findall(r"^rows +1 +(\d+) +(\d+)", table, re.M)
    yield "bytes planned ÷ allgather's, on the mesh", int(needed) / int(whole), 0.1, True
    yield "a rank's peak memory ÷ one process's, on the mesh", most / alone, 0.4, True


if __name__ == "__main__":
    if len(sys.argv) > 1:
        time_bare_allgather(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            rows = list(measure(Path(scratch)))
        print(format_table(["figure", "measured"], ([row[0], f"{row[1]:.3g}"] for row in rows)))
        print(*(format_verdict(*row) for row in rows), sep="\n", file=sys.stderr)
