"""Large graphs and tensors, each in a fresh process and checked against NumPy. It needs 16 GB."""

import functools
import multiprocessing
import resource
import timeit
from collections.abc import Callable
from typing import Any

import edgewise as ew
import numpy as np

from .report import format_table

DEGREE, WIDTH = 20, 16


def time_best(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=1, repeat=4))


def require(is_right: Any) -> None:
    if not is_right:
        raise RuntimeError("a result differs from NumPy's")


def sweep_random_graph(edges: int) -> list[str]:
    rng, nodes = np.random.default_rng(0), edges // DEGREE
    src, dst = rng.integers(0, nodes, (2, edges), np.int32)
    # Small integers sum exactly.
    x = rng.integers(0, 100, (nodes, WIDTH), np.int8).astype(np.float32)
    graph = ew.Graph(src, dst, nodes)
    first = timeit.timeit(lambda: graph.send_u_recv(x), number=1)
    warm = time_best(lambda: graph.send_u_recv(x))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    sample, rows = src[: 1 << 21].astype(np.intp), np.ones((1 << 12, WIDTH), np.float32)
    parts = sample.reshape(-1, len(rows))
    read = time_best(lambda: [x.take(part, 0, rows, "clip") for part in parts]) / len(sample)
    for out in (graph.send_u_recv(x), ew.send_u_recv(x, src, dst)):
        require(np.array_equal(out[:, -1], np.bincount(dst, x[src, -1], nodes)))
    figures = [peak / edges, 1e9 * first / edges, 1e9 * warm / edges, 1e9 * read]
    return [f"{edges:,}", *(f"{figure:.3g}" for figure in figures)]


def sweep_star() -> str:
    leaves = 10_000_000
    graph = ew.Graph(np.arange(leaves), np.zeros(leaves, np.int32), (leaves, 1))
    x = np.ones((leaves, WIDTH), np.float32)
    cores, times = len(ew.get_places(0, "cpu")), []
    for threads in (1, cores):
        ew.set_num_threads(threads)
        times.append(time_best(functools.partial(graph.send_u_recv, x)))
    require((graph.send_u_recv(x) == leaves).all())
    return (
        f"A star of {leaves:,} leaves is {times[0] / times[1]:.2f} times as fast on {cores} cores."
    )


def sweep_large_tensors() -> str:
    """Reads and writes past 2^31 elements: by source, by destination, by edge and densely."""
    rows, width = 2**21 + 2**16, 1024
    numbers = np.arange(rows)
    x = np.empty((rows, width), np.float16)
    x[:] = (numbers % 1021)[:, None].astype(np.float16)
    graph = ew.Graph(numbers, numbers[::-1])
    expected = x[::-1, ::341]
    require(np.array_equal(graph.send_u_recv(x)[:, ::341], expected))
    require(np.array_equal(graph.at_dst(x)[:, ::341], expected))
    require(np.array_equal(graph.reduce(x, "max")[:, ::341], expected))
    require(np.array_equal(ew.maximum(x, 5)[:, ::341], np.maximum(x[:, ::341], 5)))
    return f"Tensors of {x.size:,} elements give NumPy's results."


if __name__ == "__main__":
    header = [
        "edges",
        "peak bytes per edge",
        "first call, ns per edge",
        "warm, ns per edge",
        "NumPy, ns per random row",
    ]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        sizes = [10_000_000, 30_000_000, 100_000_000]
        print(format_table(header, pool.map(sweep_random_graph, sizes, chunksize=1)))
        print(pool.apply(sweep_star), pool.apply(sweep_large_tensors), sep="\n")
