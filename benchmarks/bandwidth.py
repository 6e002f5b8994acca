"""The machine's memory bandwidth."""

import timeit
from concurrent.futures import ThreadPoolExecutor

import numpy as np

BYTES = 1 << 29


def measure_gb_per_s(threads: int) -> float:
    """Returns the bytes that a copy far larger than the caches reads and writes, at its best."""
    sources, targets = (np.array_split(np.ones(BYTES, np.uint8), threads) for _ in range(2))
    with ThreadPoolExecutor(threads) as pool:
        times = timeit.repeat(lambda: list(pool.map(np.copyto, targets, sources)), number=1)
    return 2 * BYTES / min(times) / 1e9
