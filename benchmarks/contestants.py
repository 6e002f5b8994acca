"""Edgewise and the peers, each in a process of its own."""

import json
import math
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Makes glibc keep freed memory, or page faults would swamp the kernels.
PEER_ENVIRONMENT = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "DGLBACKEND": "pytorch",
    "PYTHONWARNINGS": "ignore",
}


class PeerError(Exception):
    pass


class Library:
    """A running `benchmarks.worker`."""

    def __init__(self, python: str, module: str, threads: int, log: Path) -> None:
        with log.open("w") as stream:
            self.process = subprocess.Popen(
                [python, "-m", "benchmarks.worker", module, str(threads)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stream,
                text=True,
                env={**os.environ, **PEER_ENVIRONMENT, "OMP_NUM_THREADS": str(threads)},
            )
        self.log = log
        description = self.request("describe")
        self.version: str = description["version"]
        self.forms: dict[str, list[str]] = description["forms"]

    def request(self, *message: object) -> Any:
        assert self.process.stdin and self.process.stdout
        try:
            print(json.dumps(message), file=self.process.stdin, flush=True)
            reply = json.loads(self.process.stdout.readline())
        except (BrokenPipeError, json.JSONDecodeError) as error:
            last_line = self.log.read_text().strip().rpartition("\n")[2]
            raise PeerError(f"its process ended: {last_line}") from error
        if "error" in reply:
            raise PeerError(reply["error"])
        return reply["result"]

    def close(self) -> None:
        self.process.communicate()


@dataclass
class Contestant:
    """One form of one library, on the inputs that the library has loaded."""

    name: str
    library: Library
    first_ms: float = math.inf
    times_ms: list[float] = field(default_factory=list)

    def prepare(self, workload: str, outputs: Sequence[Path]) -> None:
        paths = [str(path) for path in outputs]
        self.first_ms = self.library.request("prepare", workload, self.name, paths)

    def time(self, seconds: float) -> None:
        self.times_ms.append(self.library.request("time", self.name, seconds))
