"""What is timed: for each workload, Edgewise's program and everyone's inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .graphs import Graph

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Case:
    """One row of the table."""

    name: str
    program: str
    # Returns the program's arguments, in order.
    make_inputs: Callable[[Graph], Arrays]
    flags: tuple[str, ...] = ()
    num_results: int = 1


@dataclass(frozen=True)
class Workload:
    """Cases that share a target. Peers implement a workload under its name."""

    name: str
    target: float
    cases: Sequence[Case]


def tensor(features: Sequence[int]) -> str:
    return "tensor<?x" + "".join(f"{extent}x" for extent in features) + "f32>"


def random_rows(seed: int, rows: int, features: Sequence[int]) -> NDArray[np.float32]:
    return np.random.default_rng(seed).standard_normal((rows, *features), np.float32)


def send_ue_recv(
    name: str,
    ops: str,
    x: Sequence[int],
    y: Sequence[int],
    *,
    is_static: bool = True,
    is_sorted: bool = False,
) -> Case:
    index = "tensor<?xi64>"
    marked = index + (" {ew.static}" if is_static else "")
    program = f"""
        func.func @main(%x: {tensor(x)}, %y: {tensor(y)}, %src: {marked}, %dst: {marked})
            -> {tensor(x)} {{
          %out = ew.send_ue_recv {ops} %x, %y, %src, %dst
              : ({tensor(x)}, {tensor(y)}, {index}, {index}) -> {tensor(x)}
          return %out : {tensor(x)}
        }}"""

    def make_inputs(graph: Graph) -> Arrays:
        order = np.argsort(graph.dst, kind="stable") if is_sorted else slice(None)
        return {
            "x": random_rows(1, graph.num_nodes, x),
            "y": random_rows(2, len(graph.src), y),
            "src": graph.src[order],
            "dst": graph.dst[order],
        }

    return Case(name, program, make_inputs)


WIDTHS = (16, 64, 256)

WORKLOADS = (
    Workload(
        "weighted_sum",
        1.3,
        [send_ue_recv(f"weighted sum, {n}", "mul sum", [n], [], is_sorted=True) for n in WIDTHS],
    ),
    Workload("edge_features", 2.2, [send_ue_recv("edge features", "add max", [64], [64])]),
    Workload("heads", 8, [send_ue_recv("heads", "mul mean", [8, 8], [8, 1])]),
    Workload(
        "one_shot",
        2.8,
        [send_ue_recv(f"one shot, {n}", "mul sum", [n], [], is_static=False) for n in WIDTHS],
    ),
)
