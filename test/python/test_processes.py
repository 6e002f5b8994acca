"""The Python package among threads, forks, other processes, ranks and emulated GPUs."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import edgewise as ew
import numpy as np
import torch
from conftest import MPIRUN


def run(code, *launcher, **environment):
    script = "import edgewise as ew, numpy as np, sys\n" + textwrap.dedent(code)
    environment = {**os.environ, **{name: str(value) for name, value in environment.items()}}
    process = subprocess.run(
        [*launcher, sys.executable, "-c", script],
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


def count_by(dst, nodes):
    return ew.send_u_recv(np.ones(nodes), dst, dst)


def test_threads_share_a_graph():
    src, dst = np.random.default_rng(0).integers(0, 500, (2, 100_000))
    graph, counts = ew.Graph(src, dst), np.bincount(dst)

    def work(number):
        x = np.full((500, 1 + number % 3), float(number))
        return all((graph.send_u_recv(x)[:, 0] == number * counts).all() for _ in range(10))

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(24)))


def test_kernels_release_the_gil():
    # With this interval, the other thread runs only if this one lets it.
    assert (
        run("""
        import threading, time
        graph, x = ew.Graph(*np.random.randint(0, 1000, (2, 1_000_000))), np.ones((1000, 256))
        graph.send_u_recv(x)
        ticks = []
        def tick():
            while True:
                ticks.append(time.sleep(0.001))
        threading.Thread(target=tick, daemon=True).start()
        sys.setswitchinterval(100)
        before = len(ticks)
        for _ in range(10):
            graph.send_u_recv(x)
        print(len(ticks) > before)""")
        == "True"
    )


def test_forked_data_loader_workers():
    dst = np.arange(200_000) % 1000
    count_by(dst, 1000)
    # The workers both call code from before the fork and compile their own.
    collate = lambda widths: count_by(dst, (1000, widths[0])).sum() + count_by(dst, 1000).sum()  # noqa: E731
    loader = torch.utils.data.DataLoader(
        [11, 12, 13], num_workers=2, collate_fn=collate, multiprocessing_context="fork", timeout=60
    )
    assert list(loader) == [200_000 * (width + 1) for width in (11, 12, 13)]


def test_no_framework_is_imported():
    code = "ew.relu(np.ones(1)); print({'torch', 'paddle', 'scipy'} & set(sys.modules))"
    assert run(code) == "set()"


CALLS = """
    for nodes in (3, 1, 50):
        assert ew.Graph([0], [0], nodes).send_u_recv(np.full((nodes, WIDTH), 2.0)).sum() == 2 * WIDTH
    print(*ew.cache_info()[:2])"""


def test_the_disk_cache(tmp_path):
    def call(width=4, **environment):
        return run(
            CALLS.replace("WIDTH", str(width)), **{"EDGEWISE_CACHE_DIR": tmp_path, **environment}
        )

    with ThreadPoolExecutor(3) as pool:
        assert "1 0" in list(pool.map(call, [4, 4, 4]))
    assert call() == "0 1"
    (entry,) = tmp_path.iterdir()
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-1], whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:]):
        entry.write_bytes(damaged)
        assert call() == "1 0"
    assert call() == "0 1"

    assert call(5, EDGEWISE_CACHE_SIZE=len(whole) * 3 // 2) == "1 0"
    assert len(list(tmp_path.iterdir())) == 1 and not entry.exists()
    assert call(EDGEWISE_CACHE_DIR="/dev/null/unusable") == "1 0"


def test_emulated_gpus(emulator):
    assert (
        run("""
        assert ew.get_places() == [ew.Place(0), ew.Place(1)]
        assert "emulat" in ew.get_device_properties("gpu:1").name.lower()
        host = np.float32([[1, 2], [3, 4]])
        x = ew.transform(host, place="cuda:1")
        assert x.__dlpack_device__() == (2, 1)
        layer = ew.jit(lambda graph, x, w: ew.relu(graph.send_u_recv(x @ w) - 5))
        out = layer(ew.Graph([0, 1], [1, 1]), x, host)
        out = ew.send_uv(out, x, ew.transform(np.array([1]), place=1), [0])
        assert out.place == ew.Place(1)
        try:
            ew.maximum(x, ew.transform(x, place=0))
        except ValueError as error:
            assert "cuda:0 and cuda:1" in str(error)
            print(ew.transform(out, "int32", place="cpu").tolist())""")
        == "[[18, 29]]"
    )


def test_allgather_beside_mpi4py():
    assert (
        run(
            """
        from mpi4py import MPI
        import torch
        rank = ew.get_rank()
        assert (rank, ew.get_world_size()) == (MPI.COMM_WORLD.rank, 3)
        x = torch.full((rank, 2), float(rank), requires_grad=True)
        out = ew.allgather(x, group=[2, 0, 1])
        out.sum().backward()
        assert out[:, 0].tolist() == [2, 2, 1] and (x.grad == 3).all()
        assert ew.allgather(np.int8([rank])).tolist() == MPI.COMM_WORLD.allgather(rank)
        print(end="+")""",
            *MPIRUN,
            "-n",
            "3",
        )
        == "+++"
    )
