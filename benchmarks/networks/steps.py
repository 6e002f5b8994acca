"""Training steps, timed in turns in one process."""

import importlib
import statistics
import sys
from collections.abc import Iterator, Sequence
from functools import partial

import edgewise as ew
import torch
from torch.utils.flop_counter import FlopCounterMode

from ..package.probes import time_ms
from ..peers import Timed
from ..peers.autograd import train
from ..report import format_table, format_verdict
from ..run import agree
from . import graphs, potentials
from .blocks import EDGEWISE, NETWORKS, TORCH, Network, Tensor, TorchGraph

WIDTHS, ROUNDS, TURN_SECONDS = (64, 128), 5, 0.3


def time_in_turns(calls: Sequence[Timed]) -> list[float]:
    turns = [[time_ms(call, TURN_SECONDS) for call in calls] for _ in range(ROUNDS)]
    return [statistics.median(own) for own in zip(*turns, strict=True)]


def check_agreement(name: str, ours: Sequence[Tensor], theirs: Sequence[Tensor]) -> None:
    pairs = zip(ours, theirs, strict=True)
    if not all(agree(own.detach().numpy(), other.detach().numpy(), True) for own, other in pairs):
        sys.exit(f"error: the results of {name} differ")


def judge(name: str, figure: float, target: float, is_limit: bool = False) -> str:
    print(format_verdict(name, figure, target, is_limit), file=sys.stderr)
    return f"{figure:.2f}"


def compare_block(network: Network, width: int) -> list[str]:
    torch.manual_seed(0)
    edge_index, n = network.make_graph()
    leaves, constants = network.draw(n, edge_index.shape[1], width)
    block, linear = network.block, EDGEWISE
    jitted = ew.jit(lambda graph, *tensors: block(linear, graph, False, *tensors))
    forwards = [
        partial(jitted, ew.Graph(edge_index, num_nodes=n)),
        *(partial(block, TORCH, TorchGraph(edge_index, n), moves) for moves in (False, True)),
    ]
    cotangents = [torch.randn_like(each) for each in forwards[1](*leaves, *constants)]
    steps = [train(partial(each, *leaves, *constants), leaves, cotangents) for each in forwards]
    name = f"{network.name}, {width}"
    for step in steps[1:]:
        check_agreement(name, steps[0](), step())

    with FlopCounterMode(display=False) as counter:
        steps[2]()
    rows, square = torch.randn(edge_index.shape[1], width), torch.randn(width, width)
    ours, plain, moved, matmul = time_in_turns([*steps, lambda: rows @ square])
    return [
        name,
        f"{ours:.3g}",
        judge(f"{name}, against PyTorch", plain / ours, network.target),
        judge(f"{name}, against its maps moved by hand", moved / ours, 0.9),
        f"{counter.get_total_flops() / ours / 1e6:.0f}",
        f"{2 * rows.numel() * width / matmul / 1e6:.0f}",
    ]


@ew.jit
def relational(g: ew.Graph, x: Tensor, w: Tensor, types: Tensor, share: Tensor) -> Tensor:
    return g.reduce(ew.einsum("ei,eio->eo", g.at_src(x), w[types]) * share[:, None])


def compare_relational(num_types: int = 24, width: int = 64) -> list[str]:
    importlib.import_module("benchmarks.peers.torch_peer")
    edge_index, n = graphs.skewed(10_000, 120_000)
    x, types = torch.randn(n, width), torch.randint(num_types, edge_index.shape[1:])
    layer = sys.modules["torch_geometric"].nn.RGCNConv(
        width, width, num_types, root_weight=False, bias=False
    )
    graph = ew.Graph(edge_index, num_nodes=n)

    def forward() -> Tensor:
        # The layer takes the mean of each type's edges, and counts them in every call.
        pairs = edge_index[1] * num_types + types
        return relational(graph, x, layer.weight, types, 1 / pairs.bincount()[pairs])

    leaves, cotangents = [x, layer.weight], [torch.randn(n, width)]
    steps = [
        train(each, leaves, cotangents) for each in (forward, lambda: layer(x, edge_index, types))
    ]
    check_agreement("R-GCN", steps[0](), steps[1]())
    ours, theirs = time_in_turns(steps)
    name = f"R-GCN with {num_types} types, times `RGCNConv`'s speed"
    return [name, judge(name, theirs / ours, 1.3), f"{ours:.3g} ms against {theirs:.3g}"]


def compare_activations(width: int = 64) -> Iterator[list[str]]:
    edge_index, n = graphs.skewed()
    graph, x, y = ew.Graph(edge_index, num_nodes=n), torch.randn(n, width), torch.randn(n, width)
    jitted = ew.jit(lambda g, x, y, name: g.reduce(getattr(g.send_uv(x, y), name)()))
    names = ["relu", "softplus", "sigmoid", "tanh", "sin"]
    relu, softplus, *others = time_in_turns(
        [
            train(partial(jitted, graph, x, y, name), [x, y], [torch.randn(n, width)])
            for name in names
        ]
    )
    detail = ", ".join(
        f"{name} {ms / relu:.2f}" for name, ms in zip(names[2:], others, strict=True)
    )
    name = "softplus on edges, times ReLU's time"
    yield [name, judge(name, softplus / relu, 3, is_limit=True), detail]


def compare_potential(name: str, target: float) -> list[str]:
    ours, theirs = potentials.make_steps(name).values()
    check_agreement(name, ours(), theirs())
    own_ms, other_ms = time_in_turns([ours, theirs])
    name = f"{name} trained on forces, times PyTorch's speed"
    return [name, judge(name, other_ms / own_ms, target), f"{own_ms:.3g} ms against {other_ms:.3g}"]


if __name__ == "__main__":
    chosen = [each for each in NETWORKS if each.name in sys.argv[1:] or not sys.argv[1:]]
    header = ["block, width", "ms", "speed-up", "against hand-moved maps", "GFLOP/s", "a matmul's"]
    print(format_table(header, [compare_block(each, width) for each in chosen for width in WIDTHS]))
    print()
    rows = [compare_relational(), *compare_activations()]
    rows += [compare_potential(*each) for each in [("PaiNN", 3), ("EGNN", 1.7), ("SchNet", 1.3)]]
    print(format_table(["other work", "figure", ""], rows))
