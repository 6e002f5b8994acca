"""Training steps beside eager PyTorch: networks on edges, unchanged layers, and mini-batches."""

import copy
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import edgewise as ew
import edgewise.nn
import torch

from ..networks import graphs
from ..networks.blocks import EDGEWISE, NETWORKS, TORCH, Network, TorchGraph
from ..peers import Tensor, Timed
from ..peers.autograd import train
from ..peers.torch_peer import torch_geometric  # type: ignore[attr-defined]
from ..report import format_table
from .timing import Bench, agree

WIDTH = 64
MEAN_DEGREE = 15
NETWORK_EDGES = 1_000_000
LAYER_EDGES = (300_000, 4_000_000)
BATCH_EDGES = (10_000, 100_000, 1_000_000)
TINY_EDGES = 150

COLUMNS = ["PyTorch ms", "Edgewise ms", "speed-up", "times less memory"]

# A name, and the steps of PyTorch and of Edgewise.
Pair = tuple[str, Timed, Timed]

pyg = torch_geometric.nn
LAYERS = {
    "GCNConv": lambda: pyg.GCNConv(WIDTH, WIDTH),
    "SAGEConv": lambda: pyg.SAGEConv(WIDTH, WIDTH),
    "GATConv": lambda: pyg.GATConv(WIDTH, WIDTH // 4, heads=4),
    "GATv2Conv": lambda: pyg.GATv2Conv(WIDTH, WIDTH // 4, heads=4),
    "TransformerConv": lambda: pyg.TransformerConv(WIDTH, WIDTH // 4, heads=4),
    "ResGatedGraphConv": lambda: pyg.ResGatedGraphConv(WIDTH, WIDTH),
    "EdgeConv": lambda: pyg.EdgeConv(pyg.MLP([2 * WIDTH, WIDTH, WIDTH], norm=None)),
}


def compare(bench: Bench, prepare: Callable[[], Pair]) -> list[str]:
    with torch.device(bench.device):
        name, theirs, ours = prepare()
    expected, actual = theirs(), ours()
    # A gradient that cancels to 0 is all rounding, so it is judged on its siblings' scale.
    floor = 0.01 * max(float(each.detach().abs().max()) for each in expected)
    if not agree([own / floor for own in actual], [own / floor for own in expected], True):
        raise SystemExit(f"error: the results of {name} differ")
    their_ms, our_ms = bench.time_in_turns({"theirs": theirs, "ours": ours}).values()
    saving = bench.measure_peak_mib(theirs) / bench.measure_peak_mib(ours)
    return [name, f"{their_ms:.3g}", f"{our_ms:.3g}", f"{their_ms / our_ms:.2f}", f"{saving:.1f}"]


def draw_edges(bench: Bench, count: int) -> graphs.Edges:
    count = TINY_EDGES if bench.is_emulated else count
    return graphs.skewed(count // MEAN_DEGREE, count)


def prepare_network(bench: Bench, network: Network) -> Pair:
    """Takes a batch of copies of the graph that the CPU's benchmark has."""
    edges, n = draw_edges(bench, 0) if bench.is_emulated else network.make_graph()
    copies = 1 if bench.is_emulated else NETWORK_EDGES // edges.shape[1]
    edges, n = torch.cat([edges + n * each for each in range(copies)], 1), n * copies
    leaves, constants = network.draw(n, edges.shape[1], WIDTH)
    block, linear = network.block, EDGEWISE
    jitted = ew.jit(lambda graph, *tensors: block(linear, graph, False, *tensors))
    forwards = [
        partial(block, TORCH, TorchGraph(edges, n), False, *leaves, *constants),
        partial(jitted, ew.Graph(edges, num_nodes=n), *leaves, *constants),
    ]
    cotangents = [torch.randn_like(each) for each in forwards[0]()]
    theirs, ours = (train(own, leaves, cotangents) for own in forwards)
    return network.name, theirs, ours


def prepare_layer(bench: Bench, name: str, count: int) -> Pair:
    edges, n = draw_edges(bench, count)
    x, cotangent = torch.randn(n, WIDTH), torch.randn(n, WIDTH)
    layer = LAYERS[name]()
    steps = [
        train(partial(own, x, edges), [x, *own.parameters()], [cotangent])
        for own in (layer, ew.accelerate(copy.deepcopy(layer)))
    ]
    return f"{name}, {count:,}", steps[0], steps[1]


def prepare_batches(bench: Bench, count: int) -> Pair:
    """Two GCN layers, which get a new `edge_index` in each step."""
    drawn = [draw_edges(bench, count) for _ in range(4)]
    x, cotangent = torch.randn(2, drawn[0][1], WIDTH)
    theirs, ours = (
        torch.nn.ModuleList(nn.GCNConv(WIDTH, WIDTH) for _ in range(2)) for nn in (pyg, edgewise.nn)
    )
    ours.load_state_dict(theirs.state_dict())

    def forward(layers: Any, batches: Iterator[graphs.Edges]) -> Tensor:
        edges = next(batches)[0].clone()
        return layers[1](layers[0](x, edges).relu(), edges)

    steps = [
        train(partial(forward, own, itertools.cycle(drawn)), list(own.parameters()), [cotangent])
        for own in (theirs, ours)
    ]
    return f"{count:,}", steps[0], steps[1]


def measure(bench: Bench) -> Iterator[str]:
    sections = {
        "network": [partial(prepare_network, bench, network) for network in NETWORKS],
        "unchanged layer, edges": [
            partial(prepare_layer, bench, name, count) for count in LAYER_EDGES for name in LAYERS
        ],
        "edges of a new batch": [partial(prepare_batches, bench, n) for n in BATCH_EDGES],
    }
    for title, cases in sections.items():
        torch.manual_seed(0)
        chosen = cases[:1] if bench.is_emulated else cases
        rows = [
            compare(bench, case) for case in chosen if bench.has_time_for(f"a case of '{title}'")
        ]
        yield format_table([title, *COLUMNS], rows)
