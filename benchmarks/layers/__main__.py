"""Times forward and backward through `ew.accelerate`, beside eager PyTorch."""

import argparse
import fnmatch
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..contestants import PEER_ENVIRONMENT
from ..run import log
from . import tables
from .cases import load_definitions
from .tables import Reports

THREADS = 2
BATCHES = [
    f"{layer}/{edges}"
    for layer in ("GCNConv", "SAGEConv", "GATConv")
    for edges in (300, 1000, 3000, 10_000)
]
COMPILED = {"GCNConv", "SAGEConv", "GATConv", "EdgeConv", "TransformerConv", *tables.MODEL_TARGETS}
# Each large tensor gets pages of its own, so that the process's size is what is live.
MEMORY_ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": "65536"}

# Each one's heading and targets. The first finds the disk cache empty, and fills it for the rest.
SECTIONS = {
    "first": ("layer", tables.judge_first_calls),
    "layers": ("layer", tables.judge_layers),
    "batches": ("layer/edges", tables.judge_batches),
    "models": ("model", tables.judge_models),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench layers", description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="layers and models, such as 'GAT*'")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--compile", action="store_true", help="time torch.compile too (slow)")
    parser.add_argument("--glibc", action="store_true", help="time with glibc's default too")
    parser.add_argument("--chart", type=Path, help="where to draw the layers' speed-ups, as SVG")
    arguments = parser.parse_args()
    if arguments.chart and "layers" not in arguments.sections:
        parser.error("--chart needs the section `layers`")
    return arguments


def choose_cases(sections: list[str], patterns: list[str]) -> dict[str, list[str]]:
    layers = list(load_definitions("layers").LAYERS)
    cases = {"batches": BATCHES, "models": list(tables.MODEL_TARGETS)}
    chosen: dict[str, list[str]] = {}
    unused = set(patterns)
    for section in filter(sections.__contains__, SECTIONS):
        for name in cases.get(section, layers):
            if matches := {each for each in patterns if fnmatch.fnmatch(name.split("/")[0], each)}:
                chosen.setdefault(section, []).append(name)
                unused -= matches
    if unused:
        sys.exit(f"error: these sections have no layer or model named {', '.join(sorted(unused))}")
    return chosen


class Section:
    """Gathers the measurements of some cases. One that fails is noted, and left out from there."""

    def __init__(self, names: list[str], cache: str) -> None:
        self.reports: Reports = {name: {} for name in names}
        self.failures: list[str] = []
        self.cache = cache

    def probe(
        self, probe: str, allocator: dict[str, str], prefix: str = "", only: Iterable[str] = ()
    ) -> None:
        names = list(only or self.reports)
        command = [sys.executable, "-m", f"{__package__}.probes", probe, self.cache, *names]
        environment = {**os.environ, **allocator, "OMP_NUM_THREADS": str(THREADS)}
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
            assert process.stdout
            for name in names:
                reply = json.loads(process.stdout.readline() or '"the probe has ended"')
                if isinstance(reply, str):
                    self.failures.append(f"FAILED: {name}: {reply}")
                    del self.reports[name]
                else:
                    self.reports[name] |= {prefix + key: figure for key, figure in reply.items()}
                    reply = ", ".join(f"{prefix}{key} {own:.4g}" for key, own in reply.items())
                log(f"{name}: {reply}")

    def measure(self, section: str, arguments: argparse.Namespace) -> None:
        if section == "first":
            self.probe("first_call", PEER_ENVIRONMENT)
            self.probe("first_call", PEER_ENVIRONMENT, "cached_")
            return
        compiled = [name for name in self.reports if arguments.compile and name in COMPILED]
        plain = [name for name in self.reports if name not in compiled]
        for probe, names in (("speed", plain), ("speed_with_compile", compiled)):
            if names:
                self.probe(probe, PEER_ENVIRONMENT, only=names)
        if arguments.glibc:
            self.probe("speed", {}, "glibc_")
        if section != "batches":
            self.probe("memory", MEMORY_ENVIRONMENT)


def main() -> None:
    arguments = parse_arguments()
    has_failed = False
    with tempfile.TemporaryDirectory() as cache:
        for name, cases in choose_cases(arguments.sections, arguments.names).items():
            section, (title, judge) = Section(cases, cache), SECTIONS[name]
            section.measure(name, arguments)
            reports = section.reports
            print(tables.format_cases(title, reports), end="\n\n")
            print(*(judge(reports) if reports else []), *section.failures, "", sep="\n", flush=True)
            has_failed |= bool(section.failures)
            if name == "layers" and arguments.chart and reports:
                from ..chart import draw_layers

                speedups = {layer: tables.get_speedup(own) for layer, own in reports.items()}
                draw_layers(speedups, arguments.chart)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
