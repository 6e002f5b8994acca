"""The tables, each followed by its figures beside their targets."""

import statistics
from collections.abc import Callable, Iterator

from ..package.probes import Report
from ..report import format_table, format_verdict

# By the name of the case.
Reports = dict[str, Report]

# The speed-up, and by how much the memory must shrink.
MODEL_TARGETS: dict[str, tuple[float, float | None]] = {
    "mgn": (1.5, 2),
    "schnet": (1.3, 2),
    "painn": (3, 3),
    "egnn": (1.7, None),
    "edgeconv": (3.8, None),
    "pna": (3, None),
    "transformer": (2.4, None),
    "transformer_edge": (2, None),
    "gatedgcn": (1.6, None),
    "rgcn": (1.3, None),
    "hgt": (1.8, None),
    "lightgcn": (12, None),
    "linkpred": (5, None),
}


def get_speedup(report: Report) -> float:
    return report["eager_ms"] / report["edgewise_ms"]


def get_saving(report: Report) -> float:
    # A process's size is too coarse to tell smaller peaks apart.
    return max(report["eager_mib"], 1) / max(report["edgewise_mib"], 1)


def get_glibc_speedup(report: Report) -> float:
    return report["glibc_eager_ms"] / report["glibc_edgewise_ms"]


def average(reports: Reports, get_figure: Callable[[Report], float]) -> float:
    return statistics.geometric_mean(map(get_figure, reports.values()))


# Each column's title, the measurement without which a cell is empty, and its text.
COLUMNS: list[tuple[str, str, Callable[[Report], str]]] = [
    ("eager ms", "eager_ms", "{0[eager_ms]:.4g}".format),
    ("Edgewise ms", "eager_ms", "{0[edgewise_ms]:.4g}".format),
    ("speed-up", "eager_ms", lambda own: f"**{get_speedup(own):.2f}**"),
    ("`torch.compile`'s", "compiled_ms", lambda own: f"{own['eager_ms'] / own['compiled_ms']:.2f}"),
    ("with glibc's default", "glibc_eager_ms", lambda own: f"{get_glibc_speedup(own):.2f}"),
    ("eager MiB", "eager_mib", "{0[eager_mib]:.0f}".format),
    ("Edgewise MiB", "eager_mib", "{0[edgewise_mib]:.0f}".format),
    ("times less", "eager_mib", lambda own: f"**{get_saving(own):.2f}**"),
    ("first call, s", "call_s", "{0[call_s]:.2f}".format),
    ("with backward", "call_s", "{0[step_s]:.2f}".format),
    ("from disk, s", "call_s", "{0[cached_call_s]:.3f}".format),
    ("with backward", "call_s", "{0[cached_step_s]:.3f}".format),
]


def format_cases(title: str, reports: Reports) -> str:
    columns = [each for each in COLUMNS if any(each[1] in own for own in reports.values())]
    rows = [
        [name, *(show(own) if key in own else "" for _, key, show in columns)]
        for name, own in reports.items()
    ]
    return format_table([title, *(column[0] for column in columns)], rows)


def judge_slowest(reports: Reports, target: float) -> str:
    name = min(reports, key=lambda name: get_speedup(reports[name]))
    return format_verdict(f"the least speed-up, {name}'s,", get_speedup(reports[name]), target)


def judge_layers(reports: Reports) -> Iterator[str]:
    mean = f"the geometric mean over {len(reports)} layers"
    yield format_verdict(f"{mean} of the speed-up", average(reports, get_speedup), 4)
    yield format_verdict(f"{mean} of times less memory", average(reports, get_saving), 4)
    yield judge_slowest(reports, 0.95)
    if all("glibc_eager_ms" in own for own in reports.values()):
        yield f"With glibc's default, {mean} is {average(reports, get_glibc_speedup):.3g}"


def judge_batches(reports: Reports) -> Iterator[str]:
    yield judge_slowest(reports, 0.9)


def judge_models(reports: Reports) -> Iterator[str]:
    for name, own in reports.items():
        speedup, saving = MODEL_TARGETS[name]
        yield format_verdict(f"{name}'s speed-up", get_speedup(own), speedup)
        if saving:
            yield format_verdict(f"{name}'s times less memory", get_saving(own), saving)


def judge_first_calls(reports: Reports) -> Iterator[str]:
    for title, key, limit in [("cold", "call_s", 1.5), ("from disk", "cached_call_s", 0.1)]:
        seconds, name = max((own[key], name) for name, own in reports.items())
        median = statistics.median(own[key] for own in reports.values())
        figure = f"the longest first call {title}, {name}'s, in seconds"
        yield f"{format_verdict(figure, seconds, limit, is_limit=True)}; the median is {median:.3g}"
