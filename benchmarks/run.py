"""Times Edgewise beside its peers, on the same inputs and threads, and compares their results."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from . import bandwidth, graphs
from .contestants import Contestant, Library, PeerError
from .report import Cell, average, format_bandwidth, format_details, format_summary, format_targets
from .workloads import WORKLOADS, Case, Workload

# A peer this much slower than the fastest in the first round sits out the others.
CUT_OFF = 2.5
# One whose first call is far slower still, and takes this long, is not timed again.
HOPELESS_MS = 2000
# Long enough for OpenMP's threads to stop spinning.
PAUSE_SECONDS = 0.05


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def parse_arguments() -> argparse.Namespace:
    names = [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=names, default=names)
    parser.add_argument("--graphs", nargs="+", choices=graphs.NAMES, default=graphs.NAMES)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5, help="turns for each contestant")
    parser.add_argument("--seconds", type=float, default=0.1, help="the length of a turn")
    parser.add_argument("--chart", type=Path, help="where to draw the figures, as SVG")
    parser.add_argument("--dgl-python", default=sys.executable, help="a Python that has DGL")
    return parser.parse_args()


class Contest:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments = arguments
        self.folder = folder
        self.versions: set[str] = set()
        self.absences: set[str] = set()

    def note_absence(self, message: str) -> None:
        log(f"  {message}")
        self.absences.add(message)

    @contextmanager
    def start_libraries(self) -> Iterator[list[Library]]:
        """Yields Edgewise, and then the peers that start."""
        libraries = []
        for name in ("edgewise", "torch", "scipy", "paddle", "dgl"):
            python = self.arguments.dgl_python if name == "dgl" else sys.executable
            try:
                log_path = self.folder / f"{name}.log"
                libraries.append(Library(python, f"{name}_peer", self.arguments.threads, log_path))
                self.versions.add(libraries[-1].version)
            except (OSError, PeerError) as error:
                if name == "edgewise":
                    raise
                self.note_absence(f"{name} is left out: {error}")
        try:
            yield libraries
        finally:
            for library in libraries:
                library.close()

    def write_inputs(self, case: Case, graph: graphs.Graph) -> dict[str, str]:
        paths = {}
        for name, array in case.make_inputs(graph).items():
            paths[name] = str(self.folder / f"{name}.npy")
            np.save(paths[name], array)
        return paths

    def get_outputs(self, prefix: str, case: Case) -> list[Path]:
        return [self.folder / f"{prefix}{index}.npy" for index in range(case.num_results)]

    def prepare_peers(
        self, libraries: Sequence[Library], workload: Workload, case: Case, inputs: dict[str, str]
    ) -> list[Contestant]:
        """Returns the peers that run and agree with Edgewise, and notes the others."""
        peers = []
        theirs = self.get_outputs("peer", case)
        for library in libraries:
            for index, form in enumerate(library.forms.get(workload.name, [])):
                peer = Contestant(form, library)
                try:
                    if index == 0:
                        library.request("load", inputs)
                    peer.prepare(workload.name, theirs)
                except PeerError as error:
                    self.note_absence(f"{form} failed on {case.name}: {error}")
                    continue
                pairs = zip(self.get_outputs("edgewise", case), theirs, strict=True)
                if all(
                    agree(np.load(ours), np.load(other), case.has_kinks) for ours, other in pairs
                ):
                    peers.append(peer)
                else:
                    self.note_absence(f"{form} is left out of {case.name}: its result differs")
        return peers

    def run(
        self, libraries: Sequence[Library], workload: Workload, case: Case, graph: graphs.Graph
    ) -> Cell:
        inputs = self.write_inputs(case, graph)
        edgewise = Contestant("Edgewise", libraries[0])
        edgewise.library.request("load", inputs)
        edgewise.prepare(workload.name, self.get_outputs("edgewise", case))
        peers = self.prepare_peers(libraries[1:], workload, case, inputs)
        if not peers:
            sys.exit(f"error: no peer gave Edgewise's result for {case.name}")

        # The first call of a compiled form includes its compilation.
        hopeless = max(HOPELESS_MS, CUT_OFF**2 * min(peer.first_ms for peer in peers))
        contenders = [peer for peer in peers if peer.first_ms < hopeless or "compiled" in peer.name]
        for peer in peers:
            if peer not in contenders:
                peer.times_ms.append(peer.first_ms)
        for _ in range(self.arguments.rounds):
            for contestant in [*contenders, edgewise]:
                time.sleep(PAUSE_SECONDS)
                contestant.time(self.arguments.seconds)
            best = min(min(peer.times_ms) for peer in peers)
            contenders = [peer for peer in peers if min(peer.times_ms) < CUT_OFF * best]

        medians = {peer.name: statistics.median(peer.times_ms) for peer in peers}
        sizes = count_bytes(inputs, self.get_outputs("edgewise", case))
        return Cell(case.name, graph.name, statistics.median(edgewise.times_ms), medians, *sizes)


def count_bytes(inputs: dict[str, str], outputs: Sequence[Path]) -> tuple[int, int]:
    """Returns the two sizes of a `Cell`. An edge's ends count as one 32-bit index."""
    arrays = {name: np.load(path, mmap_mode="r") for name, path in inputs.items()}
    edges = len(arrays.pop("src", ()))
    arrays.pop("dst", None)
    results = [np.load(path, mmap_mode="r") for path in outputs]
    least = 4 * edges + sum(array.nbytes for array in [*arrays.values(), *results])
    sources = next(iter(arrays.values()))
    return least, least + max(edges - len(sources), 0) * sources[0].nbytes


def agree(
    ours: np.ndarray, theirs: np.ndarray, has_kinks: bool = False, tolerance: float = 1e-4
) -> bool:
    """Allows for f32 sums in another order, whose error grows with their largest terms."""
    if ours.shape != theirs.shape:
        return False
    errors = np.abs(ours - theirs) / max(1.0, float(np.abs(theirs).max()))
    return bool((errors.mean() if has_kinks else errors.max()) <= tolerance)


def main() -> None:
    arguments = parse_arguments()
    workloads = [workload for workload in WORKLOADS if workload.name in arguments.workloads]
    cells = []
    with tempfile.TemporaryDirectory() as folder:
        contest = Contest(arguments, Path(folder))
        for name in [*arguments.graphs, graphs.NONE]:
            cases = [(w, case) for w in workloads for case in w.cases if name in case.graphs]
            if not cases:
                continue
            graph = graphs.load(name)
            if graph is None:
                contest.note_absence(f"{name} is left out: EDGEWISE_DATA has no {name}.npz")
                continue
            with contest.start_libraries() as libraries:
                for workload, case in cases:
                    cell = contest.run(libraries, workload, case, graph)
                    peers = ", ".join(f"{k} {v:.3g}" for k, v in cell.peers_ms.items())
                    log(f"{case.name}, {name}: Edgewise {cell.edgewise_ms:.3g} ms; {peers}")
                    cells.append(cell)

    order = [case.name for workload in workloads for case in workload.cases]
    cells.sort(key=lambda cell: order.index(cell.case))
    large = format_bandwidth(cells, bandwidth.measure_gb_per_s(arguments.threads))
    print(format_summary(workloads, cells), large, format_details(cells), sep="\n\n")
    print(f"\n{arguments.threads} threads. Libraries: {', '.join(sorted(contest.versions))}.")
    for absence in sorted(contest.absences):
        print(f"- {absence}")
    log(format_targets(workloads, cells))
    if arguments.chart:
        from .chart import draw

        figures = {workload.title: average(cells, workload.cases) for workload in workloads}
        draw({title: figure for title, figure in figures.items() if figure}, arguments.chart)


if __name__ == "__main__":
    main()
