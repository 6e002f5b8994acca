"""What is timed: for each workload, everyone's inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .graphs import NAMES, NONE, Graph, find_data

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Case:
    """One row of the table."""

    name: str
    make_inputs: Callable[[Graph], Arrays]
    # For the benchmarks that use the tools: a program that takes those inputs in order.
    program: str = ""
    flags: tuple[str, ...] = ()
    num_results: int = 1
    graphs: tuple[str, ...] = NAMES
    # Whether a rounding may switch a ReLU, and so change a few elements of a gradient.
    has_kinks: bool = False


@dataclass(frozen=True)
class Workload:
    """Cases that share a target. Peers implement a workload under its name."""

    name: str
    target: float
    cases: Sequence[Case]

    @property
    def title(self) -> str:
        return "GCN" if self.name == "gcn" else self.name.replace("_", " ")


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

    return Case(name, make_inputs, program)


ATTENTION = """
    !index = tensor<?xi64>
    !heads = tensor<?x8xf32>
    !z = tensor<?x8x8xf32>
    func.func @main(%z: !z, %left: !heads, %right: !heads,
                    %src: !index {ew.static}, %dst: !index {ew.static}) -> !z {
      %c0 = arith.constant 0 : index
      %edges = tensor.dim %src, %c0 : !index
      %slope = arith.constant 0.2 : f32
      %slopes = tensor.splat %slope[%edges] : !heads
      %sum = ew.send_uv add %left, %right, %src, %dst : (!heads, !heads, !index, !index) -> !heads
      %leak = arith.mulf %sum, %slopes : !heads
      %logits = arith.maximumf %sum, %leak : !heads
      %alpha = ew.edge_softmax %logits, %dst : (!heads, !index) -> !heads
      %weights = tensor.expand_shape %alpha [[0], [1, 2]] output_shape [%edges, 8, 1]
          : !heads into tensor<?x8x1xf32>
      %out = ew.send_ue_recv mul sum %z, %weights, %src, %dst
          : (!z, tensor<?x8x1xf32>, !index, !index) -> !z
      return %out : !z
    }"""


def attention() -> Case:
    def make_inputs(graph: Graph) -> Arrays:
        return {
            "z": random_rows(1, graph.num_nodes, [8, 8]),
            "left": random_rows(2, graph.num_nodes, [8]),
            "right": random_rows(3, graph.num_nodes, [8]),
            "src": graph.src,
            "dst": graph.dst,
        }

    return Case("attention", make_inputs, ATTENTION)


def training_step() -> Case:
    forward = send_ue_recv("training step", "mul sum", [64], [], is_sorted=True)

    def make_inputs(graph: Graph) -> Arrays:
        return {**forward.make_inputs(graph), "cotangent": random_rows(3, graph.num_nodes, [64])}

    flags = ("--grad=0,1", "--with-results")
    return replace(forward, make_inputs=make_inputs, flags=flags, num_results=3)


def gcn() -> Case:
    def make_inputs(graph: Graph) -> Arrays:
        with np.load(str(find_data(graph.name))) as data:
            inputs = {"x": data["x"], "src": data["src_loops"], "dst": data["dst_loops"]}
        shapes = {"w1": (inputs["x"].shape[1], 16), "b1": (16,), "w2": (16, 7), "b2": (7,)}
        return inputs | {
            name: random_rows(1, shape[0], shape[1:]) for name, shape in shapes.items()
        }

    return Case("GCN", make_inputs, graphs=("cora",))


def edge_block(width: int) -> Case:
    """MeshGraphNet's: an MLP of three layers and a LayerNorm on each edge, with all gradients."""

    def make_inputs(graph: Graph) -> Arrays:
        counts = {"x": graph.num_nodes, "e": len(graph.src)}
        inputs = {name: random_rows(1, rows, [width]) for name, rows in counts.items()}
        for layer, depth in enumerate([3 * width, width, width], 1):
            inputs[f"w{layer}"] = random_rows(layer, depth, [width]) / np.float32(depth**0.5)
            inputs[f"b{layer}"] = random_rows(layer, width, [])
        return inputs | {
            "scale": random_rows(4, width, []),
            "shift": random_rows(5, width, []),
            "src": graph.src,
            "dst": graph.dst,
            "cotangent": random_rows(6, graph.num_nodes, [width]),
            "cotangent_of_edges": random_rows(7, len(graph.src), [width]),
        }

    return Case("edge block", make_inputs, num_results=12, graphs=("pubmed",), has_kinks=True)


def matmul(inner: int, columns: int) -> Case:
    """A dense layer on a graph's nodes: what decides between generated code and a BLAS."""

    def make_inputs(graph: Graph) -> Arrays:
        return {
            "x": random_rows(1, graph.num_nodes, [inner]),
            "w": random_rows(2, inner, [columns]),
        }

    return Case(f"matmul, {inner} to {columns}", make_inputs, graphs=("cora", "pubmed"))


def convert(*shape: int) -> Case:
    def make_inputs(graph: Graph) -> Arrays:
        return {"images": random_rows(1, shape[0], shape[1:])}

    name = "convert, " + "x".join(map(str, shape))
    return Case(name, make_inputs, graphs=(NONE,))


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
    Workload("attention", 14, [attention()]),
    Workload("training_step", 2.8, [training_step()]),
    Workload("gcn", 1.5, [gcn()]),
    Workload("edge_block", 0.8, [edge_block(128)]),
    Workload("convert", 3.3, [convert(32, 64, 56, 56), convert(32, 3, 224, 224)]),
    Workload("matmul", 1, [matmul(1433, 16), matmul(500, 64), matmul(64, 64), matmul(256, 256)]),
)
