"""Whole models, and what they cost in memory and to compile.

`python -m benchmarks.networks.models PROBE` prints one figure, from a process of its own.
"""

import ctypes
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import edgewise as ew
import torch

from ..package.probes import read_memory_mib
from . import graphs
from .blocks import EDGEWISE, TORCH, Tensor, TorchGraph, draw_layers, mesh_graph_net


def deep_mesh_graph_net(f: Any, g: Any, x: Tensor, e: Tensor, blocks: list[Any]) -> Tensor:
    for on_edges, (w1, b1, w2, b2, w3, b3, scale, shift) in blocks:
        total, e = mesh_graph_net(f, g, False, x, e, *on_edges)
        h = f.linear(f.concat([x, total], 1), w1, b1)
        h = f.linear(f.linear(h.relu(), w2, b2).relu(), w3, b3)
        x = x + f.layer_norm(h, h.shape[1:], scale, shift)
    return x


def measure_peak_mib(step: Callable[[], object]) -> float:
    """Returns how far a second call of `step` lets the process grow."""
    step()
    ctypes.CDLL(None).malloc_trim(0)
    before_mib = read_memory_mib("VmRSS")
    # Starts the peak afresh.
    Path("/proc/self/clear_refs").write_text("5")
    step()
    return read_memory_mib("VmHWM") - before_mib


def measure_memory_mib(library: str, depth: int = 15, width: int = 128) -> float:
    edge_index, n = graphs.mesh()
    x, e = torch.randn(n, width), torch.randn(edge_index.shape[1], width)
    blocks = [
        [
            [*draw_layers(parts * width, width, width, width), *torch.randn(2, width)]
            for parts in (3, 2)
        ]
        for _ in range(depth)
    ]
    leaves = [each.requires_grad_() for block in blocks for own in block for each in own]
    leaves += [x.requires_grad_(), e.requires_grad_()]
    model: Callable[..., Tensor] = lambda *inputs: deep_mesh_graph_net(TORCH, *inputs)  # noqa: E731
    graph: Any = TorchGraph(edge_index, n)
    if library == "edgewise":
        model = ew.jit(lambda *inputs: deep_mesh_graph_net(EDGEWISE, *inputs))
        graph = ew.Graph(edge_index, num_nodes=n)

    return measure_peak_mib(
        lambda: torch.autograd.grad(model(graph, x, e, blocks).square().mean(), leaves)
    )


@ew.jit
def gated_gcn(g: Any, x: Tensor, e: Tensor, layers: list[Any]) -> Tensor:
    """With a state on the edges, and batch normalisation over nodes and over edges."""

    def normalize(h: Tensor) -> Tensor:
        return (h - h.mean(0)) * ew.rsqrt(h.var(0, correction=0) + 1e-5)

    for own, sent, of_edge, of_dst, of_src in layers:
        raw = g.at_dst(x @ of_dst) + g.at_src(x @ of_src) + e @ of_edge
        gate = raw.sigmoid()
        mean = g.reduce(gate * g.at_src(x @ sent)) / (g.reduce(gate) + 1e-6)
        x, e = x + normalize(x @ own + mean).relu(), e + normalize(raw).relu()
    return x


def measure_compile_seconds(depth: int = 12, width: int = 64) -> float:
    """Returns the time of the first backward pass, on a graph too small to count."""
    edge_index, n = graphs.skewed(50, 300)
    x, e = torch.randn(n, width), torch.randn(300, width)
    layers = [
        [torch.randn(width, width, requires_grad=True) for _ in range(5)] for _ in range(depth)
    ]
    loss = gated_gcn(ew.Graph(edge_index, num_nodes=n), x, e, layers).sum()
    start = time.perf_counter()
    loss.backward()
    return time.perf_counter() - start


PROBES: dict[str, Callable[[], float]] = {
    "edgewise": lambda: measure_memory_mib("edgewise"),
    "torch": lambda: measure_memory_mib("torch"),
    "compile": measure_compile_seconds,
}

if __name__ == "__main__":
    print(PROBES[sys.argv[1]]())
