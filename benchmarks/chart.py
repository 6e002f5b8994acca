"""The README's charts."""

import math
import statistics
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

BLUE, GREY = "#2b6cb0", "#a0aec0"


def save(figure: Figure, path: Path) -> None:
    """The same figures give the same bytes."""
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "edgewise"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def draw(speedups: dict[str, float], path: Path) -> None:
    names = sorted(speedups, key=speedups.__getitem__)
    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(names, [speedups[name] for name in names], color=BLUE)
    axes.bar_label(bars, fmt="%.1f", padding=3)
    axes.axvline(1, color="black", linewidth=0.8, linestyle="--")
    axes.set_xlabel("times the speed of the fastest peer")
    axes.spines[["top", "right"]].set_visible(False)
    save(figure, path)


def draw_layers(speedups: dict[str, float], path: Path, num_columns: int = 3) -> None:
    """Draws columns of bars, fastest first. They start at 1 on a logarithmic scale."""
    names = sorted(speedups, key=speedups.__getitem__, reverse=True)
    rows = math.ceil(len(names) / num_columns)
    figure = Figure(figsize=(9, 0.6 + 0.17 * rows), layout="constrained")
    for column, axes in enumerate(figure.subplots(1, num_columns, sharex=True)):
        own = names[column * rows : (column + 1) * rows]
        for row, name in enumerate(own):
            speedup = speedups[name]
            axes.barh(row, speedup - 1, 0.72, left=1, color=BLUE if speedup >= 1 else GREY)
            end = max(speedup, 1), row
            label = f"{speedup:.{1 if speedup >= 1 else 2}f}\N{MULTIPLICATION SIGN}"
            axes.annotate(label, end, (3, 0), textcoords="offset points", va="center", size=8)
        axes.axvline(1, color="black", linewidth=0.6)
        axes.set(xscale="log", ylim=(rows - 0.5, -0.5))
        axes.set_xlim(0.95 * min(1, *speedups.values()), 2 * max(1, *speedups.values()))
        axes.set_yticks(range(len(own)), own, size=8)
        axes.tick_params(which="both", left=False, bottom=False, labelbottom=False, pad=0)
        axes.spines[:].set_visible(False)
    mean = statistics.geometric_mean(speedups.values())
    title = "Forward and backward, times eager PyTorch's speed (log scale)"
    figure.suptitle(f"{title}. Geometric mean: {mean:.1f}", size=10)
    save(figure, path)
