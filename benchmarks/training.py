"""Times PyG's stock models on shards, and measures a rank's memory and bytes."""

import copy
import itertools
import multiprocessing
import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import edgewise as ew
import numpy as np
import torch
from torch import distributed

from . import graphs
from .contestants import PEER_ENVIRONMENT
from .report import format_table, format_verdict

# PyG's import needs this decorator, which PyTorch has dropped.
torch.jit.script = getattr(torch.jit, "script", lambda function: function)
import torch_geometric  # noqa: E402

WIDTH, LAYERS, CLASSES = 64, 3, 16
# The second is that of the Open Graph Benchmark's full-batch examples.
WIDTHS = (WIDTH, 256)
ROUNDS = 11
MODELS = {"GCN": {}, "GAT": {"heads": 4}, "GraphSAGE": {}}
TARGETS = {"wing": 1.6, "tolokers": 1.4}
MESH_SIDE, MESH_RANKS, MEMORY_TARGET = 2237, 4, 0.35
MANY_RANKS = 64


def _run_rank(
    rank: int, size: int, store: str, results: Any, job: Callable[..., Any], *args: Any
) -> None:
    torch.set_num_threads(1)
    ew.set_num_threads(1)
    distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=size)
    results.put((rank, job(*args)))
    distributed.destroy_process_group()


def launch(size: int, job: Callable[..., Any], *args: Any) -> list[Any]:
    """Returns what `job` does on each rank. Each is a new process with one thread."""
    # Timed processes keep their freed memory, so that neither side pays for page faults.
    environment = {} if job is train_on_mesh else PEER_ENVIRONMENT
    context = multiprocessing.get_context("spawn")
    results = context.SimpleQueue()
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, environment):
        shared = (size, f"{folder}/store", results, job, *args)
        torch.multiprocessing.spawn(_run_rank, shared, size)
    return [result for _, result in sorted(results.get() for _ in range(size))]


def make_model(name: str, width: int) -> Any:
    torch.manual_seed(0)
    return getattr(torch_geometric.nn, name)(width, width, LAYERS, CLASSES, **MODELS[name])


def make_step(model: Any, x: Any, edges: Any, labels: Any, mean: Any) -> Callable[[], float]:
    optimizer = torch.optim.Adam(model.parameters())

    def step() -> float:
        optimizer.zero_grad()
        loss = mean(torch.nn.functional.cross_entropy(model(x, edges), labels, reduction="none"))
        loss.backward()
        optimizer.step()
        return float(loss.detach())

    return step


def make_sharded_step(
    model: Any, shard: ew.Shard, x: Any, labels: Any, min_edges: int | None = None
) -> Callable[[], float]:
    model = torch.nn.parallel.DistributedDataParallel(ew.accelerate(model, min_edges=min_edges))
    return make_step(model, x, shard.edge_index, labels, shard.mean)


def time_step(step: Callable[[], Any], is_running: bool = True) -> float:
    distributed.barrier()
    start = time.perf_counter()
    if is_running:
        step()
    return 1e3 * (time.perf_counter() - start)


def load(name: str) -> ew.Graph:
    graph = graphs.load(name)
    if graph is None:
        sys.exit("error: EDGEWISE_DATA must name the folder of real graphs")
    return ew.Graph(torch.from_numpy(np.stack([graph.src, graph.dst])), num_nodes=graph.num_nodes)


def time_models(name: str, width: int) -> dict[str, tuple[float, float, float, int]]:
    """Returns a step's milliseconds alone and on shards, their ratio, and this rank's bytes."""
    graph, figures = load(name), {}
    shard, edges = graph.shard(), torch.from_numpy(np.stack([graph.src, graph.dst])).long()
    for kind in MODELS:
        model = make_model(kind, width)
        x, labels = torch.randn(graph.num_nodes, width), torch.randint(CLASSES, [graph.num_nodes])
        alone = make_step(ew.accelerate(copy.deepcopy(model)), x, edges, labels, torch.mean)
        sharded = make_sharded_step(model, shard, x[shard.nodes], labels[shard.nodes])
        for _ in range(3):
            before = shard.received_bytes
            if not np.isclose(alone(), sharded(), rtol=1e-4):
                sys.exit(f"error: the losses of {kind} on {name} differ")
        received = shard.received_bytes - before
        rounds = [(time_step(alone, ew.get_rank() == 0), time_step(sharded)) for _ in range(ROUNDS)]
        one, two = map(statistics.median, zip(*rounds, strict=True))
        figures[kind] = one, two, statistics.median(own / other for own, other in rounds), received
    return figures


def time_python() -> float:
    """Returns the milliseconds of a step on a graph so small that its size costs nothing."""
    shard, model = ew.Shard(range(64), range(64), 64), make_model("GraphSAGE", WIDTH)
    step = make_sharded_step(model, shard, torch.ones(64, WIDTH), torch.arange(64) % CLASSES, 0)
    return statistics.median(time_step(step) for _ in range(50))


def time_exchanges() -> tuple[float, float]:
    """Returns the milliseconds of an exchange of one row, and of each further MB."""
    rank, times = ew.get_rank(), []
    for count in (1, 1 << 14):
        own, other = (np.arange(count) + count * each for each in (rank, 1 - rank))
        index, x = ew.Shard(other, own, count).edge_index[0], torch.ones(count, WIDTH)
        times.append(statistics.median(time_step(lambda: x[index]) for _ in range(200)))  # noqa: B023
    return times[0], (times[1] - times[0]) / (x.nbytes / 1e6)


def time_meetings() -> float:
    """Returns the milliseconds of processor time that an exchange of one number takes."""
    shard, count = ew.Shard([], [], 1), 500
    shard.gather(np.ones(1))
    start = time.process_time()
    for _ in range(count):
        shard.gather(np.ones(1))
    return 1e3 * (time.process_time() - start) / count


def measure_costs() -> list[float]:
    """Returns T0, L, L1 and C of the model in docs/training.md."""
    latency, per_megabyte = launch(2, time_exchanges)[0]
    few, more = (statistics.mean(launch(size, time_meetings)) for size in (2, 6))
    return [*launch(1, time_python), latency, (more - few) / 4, per_megabyte]


def train_on_mesh() -> tuple[int, int, int]:
    """Returns the peak resident bytes, those received in a step, and the least that could be."""
    rank, size = ew.get_rank(), ew.get_world_size()
    first, end = (MESH_SIDE * own // size * MESH_SIDE for own in (rank, rank + 1))
    nodes, ends = torch.arange(first, end), []
    rows, columns = nodes // MESH_SIDE, nodes % MESH_SIDE
    for places, stride in [(rows, MESH_SIDE), (columns, 1)]:
        for step in (-1, 1):
            dst = nodes[(places + step >= 0) & (places + step < MESH_SIDE)]
            ends.append(torch.stack([dst + step * stride, dst]))
    edges, model = torch.cat(ends, 1), make_model("GraphSAGE", WIDTH)
    x, labels = torch.randn(end - first, WIDTH), torch.randint(CLASSES, [end - first])
    del nodes, rows, columns, places, dst, ends
    received = least = 0
    if size == 1:
        make_step(ew.accelerate(model), x, edges, labels, torch.mean)()
    else:
        shard = ew.Shard(edges[0], edges[1], end - first)
        del edges
        make_sharded_step(model, shard, x, labels)()
        # A neighbour gives a row of the grid for each layer, and a gradient for all but the first.
        neighbours = (rank > 0) + (rank < size - 1)
        received, least = (
            shard.received_bytes,
            neighbours * MESH_SIDE * (2 * LAYERS - 1) * WIDTH * 4,
        )
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, received, least


def describe_parts(graph: ew.Graph, size: int) -> tuple[float, int]:
    """Returns the largest share of nodes or edges that a rank has, and the largest halo."""
    parts = ew.partition(graph, size).astype(np.int64)
    owners = parts[graph.dst]
    needs = np.unique((owners * graph.num_nodes + graph.src)[owners != parts[graph.src]])
    share = max(np.bincount(own).max() / len(own) for own in (parts, owners))
    return float(share), int(np.bincount(needs // graph.num_nodes).max())


def predict(name: str, width: int, size: int, costs: tuple[float, ...]) -> tuple[float, float]:
    """Returns the model of docs/training.md for GraphSAGE: megabytes and milliseconds of a step."""
    alone, fixed, latency, per_rank, per_megabyte = costs
    share, halo = describe_parts(load(name), size)
    exchanges = 2 * LAYERS - 1
    megabytes = exchanges * halo * width * 4 / 1e6
    # The loss takes three more exchanges.
    waits = (exchanges + 3) * (latency + (size - 2) * per_rank) + megabytes * per_megabyte
    return megabytes, fixed + share * (alone - fixed) + waits


def measure() -> Iterator[str]:
    rows, model_rows, costs = [], [], measure_costs()
    for (name, target), width in itertools.product(TARGETS.items(), WIDTHS):
        figures, others = launch(2, time_models, name, width)
        for kind, (one, two, ratio, _) in figures.items():
            rows.append([name, str(width), kind, f"{one:.0f}", f"{two:.0f}", f"{ratio:.2f}"])
            print(format_verdict(f"{kind} of {width} on {name}", ratio, target), file=sys.stderr)
        one, two, _, received = figures["GraphSAGE"]
        row = [name, str(width), f"{max(received, others['GraphSAGE'][3]) / 1e6:.2f}, {two:.0f}"]
        for size in (2, MANY_RANKS):
            row.append("{:.2f}, {:.0f}".format(*predict(name, width, size, (one, *costs))))
        model_rows.append(row)
    yield format_table(["graph", "width", "model", "one process, ms", "2 ranks", "speed-up"], rows)
    yield "In ms, T0 is {:.1f}, L is {:.2f}, L1 is {:.3f}, and C is {:.2f} for each MB.".format(
        *costs
    )
    header = ["graph", "width", "2 ranks, measured", "modelled", f"{MANY_RANKS} ranks, modelled"]
    yield format_table(header, model_rows)

    [(alone, _, _)], ranks = launch(1, train_on_mesh), launch(MESH_RANKS, train_on_mesh)
    peaks, received, least = zip(*ranks, strict=True)
    print(
        format_verdict("a rank's memory", max(peaks) / alone, MEMORY_TARGET, True), file=sys.stderr
    )
    yield format_table(
        ["on the mesh", "measured"],
        [
            ["one process's peak memory, GB", f"{alone / 1e9:.1f}"],
            [f"the highest of {MESH_RANKS} ranks ÷ that", f"{max(peaks) / alone:.3f}"],
            ["bytes received ÷ the halo's minimum", f"{sum(received) / sum(least):.3f}"],
        ],
    )


if __name__ == "__main__":
    for table in measure():
        print(table, end="\n\n", flush=True)
