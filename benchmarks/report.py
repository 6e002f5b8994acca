"""The tables of docs/performance.md."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .workloads import Case, Workload

# Larger cases do not fit the caches.
LARGE_BYTES = 64 << 20


@dataclass(frozen=True)
class Cell:
    """The medians of one case on one graph."""

    case: str
    graph: str
    edgewise_ms: float
    peers_ms: dict[str, float]
    # Those of the inputs and results, each once; and with a source's row for each edge.
    least_bytes: int = 0
    most_bytes: int = 0

    @property
    def fastest_peer(self) -> str:
        return min(self.peers_ms, key=self.peers_ms.__getitem__)

    @property
    def speedup(self) -> float:
        return self.peers_ms[self.fastest_peer] / self.edgewise_ms


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def average(cells: Sequence[Cell], cases: Sequence[Case]) -> float | None:
    speedups = [cell.speedup for cell in cells for case in cases if cell.case == case.name]
    return statistics.geometric_mean(speedups) if speedups else None


def format_summary(workloads: Sequence[Workload], cells: Sequence[Cell]) -> str:
    rows = []
    for workload in workloads:
        if figure := average(cells, workload.cases):
            by_case = [f"{own:.2f}" for case in workload.cases if (own := average(cells, [case]))]
            rows.append(
                [
                    workload.title,
                    f"**{figure:.2f}**",
                    ", ".join(by_case) if len(by_case) > 1 else "",
                ]
            )
    return format_table(["workload", "speed-up", "by case"], rows)


def format_verdict(name: str, figure: float, target: float, is_limit: bool = False) -> str:
    is_met = figure <= target if is_limit else figure >= target
    bound = "at most" if is_limit else "at least"
    return f"{'met' if is_met else 'MISSED'}: {name} is {figure:.3g}, for {bound} {target:g}"


def format_targets(workloads: Sequence[Workload], cells: Sequence[Cell]) -> str:
    return "\n".join(
        format_verdict(workload.title, figure, workload.target)
        for workload in workloads
        if (figure := average(cells, workload.cases))
    )


def format_bandwidth(cells: Sequence[Cell], gb_per_s: float) -> str:
    def share(cell: Cell, size: int) -> str:
        return f"{size / cell.edgewise_ms / 1e6 / gb_per_s:.0%}"

    header = ["case", "graph", "MiB", f"share of {gb_per_s:.1f} GB/s", "with a row per edge"]
    return format_table(
        header,
        (
            [
                cell.case,
                cell.graph,
                f"{cell.least_bytes >> 20}",
                share(cell, cell.least_bytes),
                share(cell, cell.most_bytes),
            ]
            for cell in cells
            if cell.least_bytes >= LARGE_BYTES
        ),
    )


def format_details(cells: Sequence[Cell]) -> str:
    header = ["case", "graph", "Edgewise ms", "fastest peer", "its ms", "speed-up"]
    return format_table(
        header,
        (
            [
                cell.case,
                cell.graph,
                f"{cell.edgewise_ms:.3g}",
                cell.fastest_peer,
                f"{cell.peers_ms[cell.fastest_peer]:.4g}",
                f"{cell.speedup:.2f}",
            ]
            for cell in cells
        ),
    )
