"""One measurement, in a process of its own: `probes NAME LIBRARY THREADS [GRAPH]` prints JSON."""

import ctypes
import functools
import importlib
import itertools
import json
import os
import re
import signal
import statistics
import sys
import threading
import time
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Report = dict[str, float]


def time_ms(call: Callable[[], object], seconds: float = 1) -> float:
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < deadline:
        times.append(timeit.timeit(call, number=1))
    return 1e3 * statistics.median(times)


def read_memory_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def time_retracing() -> float:
    """Returns the milliseconds of a tiny call of a function that is traced every time."""
    import edgewise as ew
    import numpy as np

    @ew.jit
    def attend(graph: ew.Graph, z: Any, scores: Any) -> Any:
        alpha = graph.edge_softmax(ew.leaky_relu(graph.send_uv(scores, scores), np.random.rand()))
        return graph.send_ue_recv(z, alpha[:, :, None], "mul")

    graph, z, scores = ew.Graph([0, 1], [1, 0]), np.ones((2, 8, 8)), np.ones((2, 8))
    return time_ms(lambda: attend(graph, z, scores))


def time_interrupt() -> float:
    """Returns the milliseconds from a SIGINT to the end of a kernel that would take a minute."""
    import edgewise as ew
    import numpy as np

    waves = ew.jit(lambda graph, x: graph.reduce(ew.sin(ew.sin(graph.send_uv(x, x)))))
    x, sent = np.ones((1000, 4096)), []
    waves(ew.Graph([0], [0], len(x)), x)
    graph = ew.Graph(np.random.randint(len(x), size=(2, 1_000_000)), num_nodes=len(x))

    def interrupt() -> None:
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Timer(0.55, interrupt).start()
        waves(graph, x)
    except KeyboardInterrupt:
        return 1e3 * (time.perf_counter() - sent[0])
    raise RuntimeError("the call was not interrupted")


def overheads(library: str, threads: int) -> Report:
    start = time.perf_counter()
    import edgewise as ew

    imported = time.perf_counter()
    import numpy as np

    graph, x = ew.Graph([0, 1, 2, 0], [1, 2, 1, 0]), np.ones((3, 4), np.float32)
    graph.send_u_recv(x, "sum")
    return {
        "import_ms": 1e3 * (imported - start),
        "first_ms": 1e3 * (time.perf_counter() - imported),
        "warm_us": 100
        * statistics.median(timeit.repeat(lambda: graph.send_u_recv(x, "sum"), number=10_000)),
        "retrace_us": 1e3 * time_retracing(),
        "interrupt_ms": time_interrupt(),
    }


def one_shot(library: str, threads: int, name: str) -> Report:
    import edgewise as ew
    import paddle

    from ..graphs import load
    from ..workloads import WIDTHS, random_rows

    paddle.base.core.set_num_threads(threads)
    ew.set_num_threads(threads)
    graph = load(name)
    assert graph
    function = (ew if library == "edgewise" else paddle.geometric).send_ue_recv
    report = {}
    for width in WIDTHS:
        arrays = [
            random_rows(1, graph.num_nodes, [width]),
            random_rows(2, len(graph.src), []),
            graph.src,
            graph.dst,
        ]
        call = functools.partial(function, *map(paddle.to_tensor, arrays), "mul", "sum")
        report[f"check_{width}"] = float(call().abs().astype("float64").mean())
        report[f"{width}_ms"] = time_ms(call, 0.2)
    return report


def load_layers(library: str, threads: int) -> Any:
    import edgewise as ew
    import torch

    importlib.import_module("benchmarks.peers.torch_peer")
    torch.set_num_threads(threads)
    ew.set_num_threads(threads)
    return (ew if library == "edgewise" else sys.modules["torch_geometric"]).nn


def train(
    library: str, network: Any, get_loss: Callable[[Any], Any], batches: Sequence[Any]
) -> Report:
    """Every library starts from the same weights."""
    import edgewise as ew
    import torch

    torch.manual_seed(0)
    for _, parameter in sorted(network.named_parameters()):
        torch.nn.init.normal_(parameter, std=0.1)
    optimizer = torch.optim.Adam(network.parameters())
    upcoming = itertools.cycle(batches)
    if library == "pyg-compiled":
        get_loss = torch.compile(get_loss, dynamic=len(batches) > 1)
    # Whatever is compiled for any batch is compiled before the memory is measured.
    get_loss(batches[0]).backward()
    functions = sum(ew.cache_info()[:2])
    for batch in batches[1:]:
        get_loss(batch).backward()
    ctypes.CDLL(None).malloc_trim(0)

    def step() -> float:
        optimizer.zero_grad()
        loss = get_loss(next(upcoming))
        loss.backward()
        optimizer.step()
        return float(loss.detach())

    before_mib = read_memory_mib("VmRSS")
    # Starts the peak afresh.
    Path("/proc/self/clear_refs").write_text("5")
    step()
    return {
        "check_loss": step(),
        "step_ms": time_ms(step, 2),
        "peak_mib": read_memory_mib("VmHWM") - before_mib,
        "recompiled": sum(ew.cache_info()[:2]) - functions,
    }


def gat(library: str, threads: int, name: str) -> Report:
    import torch

    from ..graphs import load
    from ..workloads import random_rows

    nn, graph = load_layers(library, threads), load(name)
    assert graph
    layers = torch.nn.ModuleList([nn.GATConv(64, 8, heads=8), nn.GATConv(64, 2)])
    edge_index = torch.stack([torch.tensor(graph.src), torch.tensor(graph.dst)])
    x = torch.tensor(random_rows(1, graph.num_nodes, [64]))

    def get_loss(y: Any) -> Any:
        hidden = torch.nn.functional.elu(layers[0](x, edge_index))
        return torch.nn.functional.cross_entropy(layers[1](hidden, edge_index), y)

    return train(library, layers, get_loss, [(x[:, 0] > 0).long()])


def sage(library: str, threads: int) -> Report:
    example = importlib.import_module("examples.training.sage_blocks")
    network = example.Network(load_layers(library, threads))

    def get_loss(batch: Any) -> Any:
        # Each step has new tensors, as from a loader, so that nothing is grouped ahead.
        return network(
            batch._replace(blocks=[(edges.clone(), rows) for edges, rows in batch.blocks])
        )

    return train(library, network, get_loss, list(example.make_batches(10)))


def gine(library: str, threads: int) -> Report:
    example = importlib.import_module("examples.training.gine_batches")
    nn = load_layers(library, threads)
    network = (
        example.Network() if library == "edgewise" else example.Network(nn, nn.global_mean_pool)
    )

    def get_loss(batch: Any) -> Any:
        return network(batch._replace(edge_index=batch.edge_index.clone()))

    return train(library, network, get_loss, list(example.make_batches(10)))


PROBES: dict[str, Callable[..., Report]] = {
    probe.__name__: probe for probe in (overheads, one_shot, gat, sage, gine)
}

if __name__ == "__main__":
    print(json.dumps(PROBES[sys.argv[1]](sys.argv[2], int(sys.argv[3]), *sys.argv[4:])))
