"""Times one library's forms in a process of its own, on requests from `contestants.Library`.

Libraries clash in one process, and their idle threads would take cores from each other. Each
request and reply is one line of JSON.
"""

import ctypes
import importlib
import json
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from .peers import Timed


class Worker:
    def __init__(self, module: str, threads: int) -> None:
        self.peer = importlib.import_module(f"benchmarks.peers.{module}")
        self.peer.set_threads(threads)
        self.inputs: dict[str, Any] = {}
        self.calls: dict[str, Timed] = {}

    def describe(self) -> dict[str, Any]:
        forms = {workload: list(names) for workload, names in self.peer.FORMS.items()}
        return {"version": self.peer.VERSION, "forms": forms}

    def load(self, paths: dict[str, str]) -> None:
        self.calls.clear()
        self.inputs = {name: self.peer.from_numpy(np.load(path)) for name, path in paths.items()}

    def prepare(self, workload: str, form: str, outputs: list[str]) -> float:
        """Prepares a form, runs it once and saves its results. Returns that run's milliseconds."""
        self.calls[form] = self.peer.FORMS[workload][form](**self.inputs)
        start = time.perf_counter()
        results = self.calls[form]()
        first_ms = 1e3 * (time.perf_counter() - start)
        results = results if isinstance(results, tuple) else (results,)
        for path, result in zip(outputs, results, strict=True):
            np.save(Path(path), self.peer.to_numpy(result))
        return first_ms

    def time(self, form: str, seconds: float) -> float:
        """Warms up, then returns the median time in milliseconds of the calls that fit."""
        self.time_calls(self.calls[form], 0.02)
        return 1e3 * statistics.median(self.time_calls(self.calls[form], seconds))

    @staticmethod
    def time_calls(call: Timed, seconds: float) -> list[float]:
        times: list[float] = []
        deadline = time.perf_counter() + seconds
        while not times or time.perf_counter() < deadline:
            start = time.perf_counter()
            result = call()
            times.append(time.perf_counter() - start)
            del result
        return times


def main() -> None:
    # What the libraries print must not mix with the replies.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    worker = Worker(sys.argv[1], int(sys.argv[2]))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            reply = {"result": getattr(worker, method)(*arguments)}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        # Freed memory is kept within a turn; across all libraries it would not fit the machine.
        ctypes.CDLL(None).malloc_trim(0)
        print(json.dumps(reply), file=replies)


if __name__ == "__main__":
    main()
