"""Runs the conformance cases, then compute-sanitizer on a few, then the benchmark."""

import argparse
import os
import shutil
import subprocess
import sys
import time

from . import conformance, runtime

STEPS = ("conformance", "sanitizer", "benchmark")
# Between them they have every kind of kernel.
SANITIZED = ("hub-33-sum", "model-gat", "relayout")
# No timing starts later than this, so that the whole run takes under 8 minutes.
DEADLINE_SECONDS = 400


def sanitize() -> bool:
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(
        "/usr/local/cuda/bin/compute-sanitizer"
    )
    if not sanitizer:
        print("compute-sanitizer is not installed, so it is skipped")
        return True
    command = [sys.executable, "-m", __package__, "conformance", "--cases", *SANITIZED]
    environment = {**os.environ, "EDGEWISE_CUDA_EXACT_SIZES": "1"}
    statuses = [
        subprocess.call(
            [sanitizer, f"--tool={tool}", "--error-exitcode=1", *command], env=environment
        )
        for tool in ("memcheck", "racecheck", "synccheck")
    ]
    return not any(statuses)


def main() -> None:
    deadline = time.monotonic() + DEADLINE_SECONDS
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("step", nargs="?", choices=STEPS, help="run only this")
    parser.add_argument("--cases", nargs="+", help="the conformance cases, if not all")
    arguments = parser.parse_args()
    steps = [arguments.step] if arguments.step else STEPS

    name = runtime.get_device_name()
    print(f"cuda:0 is {name}", flush=True)
    passed = "conformance" not in steps or conformance.check_all(arguments.cases)
    passed &= "sanitizer" not in steps or sanitize()
    if "benchmark" in steps:
        from . import timing

        timing.time_all(deadline, is_emulated="emulator" in name)
    sys.exit(0 if passed else "error: some checks failed")


if __name__ == "__main__":
    try:
        main()
    except runtime.EdgewiseError as error:
        sys.exit(f"error: {error}")
