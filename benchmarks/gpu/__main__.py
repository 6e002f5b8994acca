"""Checks a GPU with compiled modules, compute-sanitizer and the package's tests, then times it."""

import argparse
import os
import shutil
import subprocess
import sys
import time

from . import conformance, runtime

STEPS = ("conformance", "sanitizer", "tests", "kernels", "steps")
# Between them they have every kind of kernel.
SANITIZED = ("hub-33-sum", "model-gat", "relayout")
# No timing starts later than this, so that the whole run takes under 10 minutes.
DEADLINE_SECONDS = 520
MAX_WORKERS = 12


def sanitize() -> bool:
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(
        "/usr/local/cuda/bin/compute-sanitizer"
    )
    if not sanitizer:
        print("compute-sanitizer is not installed, so it is skipped")
        return True
    command = [sys.executable, "-m", __package__, "conformance", "--cases", *SANITIZED]
    tools = [
        subprocess.Popen([sanitizer, f"--tool={tool}", "--error-exitcode=1", *command])
        for tool in ("memcheck", "racecheck", "synccheck")
    ]
    return not any([tool.wait() for tool in tools])


def run_tests(selection: str) -> bool:
    """Those with tensors on the host run their kernels on the GPU too."""
    workers = min(len(os.sched_getaffinity(0)), MAX_WORKERS)
    command = [sys.executable, "-m", "pytest", f"--numprocesses={workers}", "-k", selection]
    environment = {**os.environ, "EDGEWISE_TEST_DEVICE": "cuda:0", "OMP_NUM_THREADS": "1"}
    return not subprocess.call([*command, "--tb=short"], env=environment)


def main() -> None:
    start = time.monotonic()
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"any of {', '.join(STEPS)}")
    parser.add_argument("--cases", nargs="+", help="the conformance cases, if not all")
    parser.add_argument("-k", default="", help="selects tests, as in pytest")
    arguments = parser.parse_args()
    if unknown := set(arguments.steps) - set(STEPS):
        parser.error(f"{min(unknown)!r} is no step; expected {', '.join(STEPS)}")
    chosen = arguments.steps or STEPS

    name = runtime.get_device_name()
    print(f"cuda:0 is {name}", flush=True)
    passed = "conformance" not in chosen or conformance.check_all(arguments.cases)
    passed &= "sanitizer" not in chosen or sanitize()
    passed &= "tests" not in chosen or run_tests(arguments.k)
    if {"kernels", "steps"} & set(chosen):
        is_emulated = "emulator" in name
        if is_emulated:
            os.environ["EDGEWISE_TEST_DEVICE"] = "cuda:0"
        from . import kernels, steps, timing

        bench = timing.Bench(is_emulated, start + DEADLINE_SECONDS)
        for step, measure in (("kernels", kernels.measure), ("steps", steps.measure)):
            for table in measure(bench) if step in chosen else ():
                print("The results agree with the peers'." if is_emulated else table, flush=True)
    print(f"It took {time.monotonic() - start:.0f} s.")
    sys.exit(0 if passed else "error: some checks failed")


if __name__ == "__main__":
    try:
        main()
    except runtime.EdgewiseError as error:
        sys.exit(f"error: {error}")
