"""The tables of docs/performance.md."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .workloads import Workload


@dataclass(frozen=True)
class Cell:
    """The medians of one case on one graph."""

    case: str
    graph: str
    edgewise_ms: float
    peers_ms: dict[str, float]

    @property
    def fastest_peer(self) -> str:
        return min(self.peers_ms, key=self.peers_ms.__getitem__)

    @property
    def speedup(self) -> float:
        return self.peers_ms[self.fastest_peer] / self.edgewise_ms


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def format_summary(workloads: Sequence[Workload], cells: Sequence[Cell]) -> str:
    def mean(names: Iterable[str]) -> float:
        chosen = set(names)
        return statistics.geometric_mean(cell.speedup for cell in cells if cell.case in chosen)

    rows = []
    for workload in workloads:
        names = [case.name for case in workload.cases if any(c.case == case.name for c in cells)]
        if not names:
            continue
        figure = mean(names)
        rows.append(
            [
                workload.name.replace("_", " "),
                f"**{figure:.2f}**",
                ", ".join(f"{mean([name]):.2f}" for name in names) if len(names) > 1 else "",
                f"{workload.target:g}",
                "met" if figure >= workload.target else "missed",
            ]
        )
    return format_table(["workload", "speed-up", "by case", "target", ""], rows)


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
