"""The README's chart."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


def draw(speedups: dict[str, float], path: Path) -> None:
    names = sorted(speedups, key=speedups.__getitem__)
    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(names, [speedups[name] for name in names], color="#2b6cb0")
    axes.bar_label(bars, fmt="%.1f", padding=3)
    axes.axvline(1, color="black", linewidth=0.8, linestyle="--")
    axes.set_xlabel("times the speed of the fastest peer")
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "edgewise"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
