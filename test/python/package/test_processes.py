"""The Python package among threads, forks, other processes, ranks and emulated GPUs."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import edgewise as ew
import numpy as np
import pytest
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


@pytest.mark.parametrize("imports", ["before the fork", "in the child"])
def test_a_fork_after_pytorchs_threads_have_run(imports):
    script = f"""
        import os, signal, torch
        {"import edgewise" if imports == "before the fork" else ""}
        torch.set_num_threads(2)
        x = torch.ones(1000, 1000).exp()
        if os.fork() == 0:
            signal.alarm(30)
            import edgewise as ew
            os._exit(int(ew.relu(x).numpy().min() < 2))
        print(os.wait()[1])"""
    assert subprocess.check_output([sys.executable, "-c", textwrap.dedent(script)]) == b"0\n"


def test_a_fork_while_another_thread_prepares_a_graph_or_compiles():
    code = """
        import os, signal, threading, time
        src, dst = np.random.default_rng(0).integers(0, 300_000, (2, 3_000_000))
        x = np.ones(300_000, np.float32)
        total = (src != dst).sum() + len(x)
        ew.Graph([0], [0], len(x)).send_u_recv(x)
        for delay in (2, 10, 20, 40, 60):
            graph = ew.Graph(src, dst, len(x))
            work = lambda: graph.with_self_loops().send_u_recv(x).sum()
            thread = threading.Thread(target=lambda: (work(), ew.relu(np.ones((1, delay)))))
            thread.start()
            time.sleep(delay / 1e3)
            if os.fork() == 0:
                signal.alarm(30)
                os._exit(int(work() != total or ew.tanh(np.zeros(1))[0] != 0))
            print(os.wait()[1], end="", flush=True)
            thread.join()"""
    assert run(code, EDGEWISE_CACHE_SIZE=0) == "00000"


def test_threads_follow_pytorch_unless_chosen():
    code = """
        import os, time, torch
        torch.set_num_threads(1)
        graph, x = ew.Graph(*np.random.randint(0, 1000, (2, 100_000))), np.ones((1000, 64))
        before = len(os.listdir("/proc/self/task"))
        graph.send_u_recv(x)
        # The thread that compiled ends by itself; a worker would stay.
        deadline = time.monotonic() + 10
        while len(os.listdir("/proc/self/task")) > before and time.monotonic() < deadline:
            time.sleep(0.01)
        print(ew.get_num_threads(), len(os.listdir("/proc/self/task")) - before)
        torch.set_num_threads(3)
        print(ew.get_num_threads())
        ew.set_num_threads(2)
        print(ew.get_num_threads())
        ew.set_num_threads(None)
        print(ew.get_num_threads())"""
    assert run(code).split() == ["1", "0", "3", "2", "3"]


# Each defines `call`, which takes minutes if it is long.
LONG_CALLS = {
    "a loop": """
        main = ew.compile('''func.func @main(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %out = scf.for %i = %c0 to %n step %c1 iter_args(%y = %x) -> tensor<?xf32> {
            %next = math.sin %y : tensor<?xf32>
            scf.yield %next : tensor<?xf32>
          }
          return %out : tensor<?xf32>
        }''').main
        call = lambda is_long: main(np.ones(9, np.float32), 10**12 if is_long else 1)""",
    "one kernel": """
        @ew.jit
        def sines(graph, x):
            message = graph.send_uv(x, x)
            for _ in range(10):
                message = ew.sin(message)
            return graph.reduce(message)
        graphs = [ew.Graph(*np.random.randint(0, 999, (2, size)), 999) for size in (9, 3_000_000)]
        call = lambda is_long: sines(graphs[is_long], np.ones((999, 1024)))""",
    "compiling": """
        @ew.jit
        def layers(x, w, is_long):
            for width in range(2, 300 if is_long else 3):
                x = ew.tanh(x @ w[: x.shape[1], :width])
            return x
        call = lambda is_long: layers(np.ones((9, 7), np.float32), np.eye(300, dtype="f"), is_long)""",
}


@pytest.mark.sampled(1)
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_ends_a_long_call(name, threads):
    """A kernel that went on would outlast `run`, and a compilation would be counted."""
    code = f"""{LONG_CALLS[name]}
        import os, signal, threading
        ew.set_num_threads({threads})
        before = call(False)
        threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            call(True)
        except KeyboardInterrupt:
            print(np.array_equal(call(False), before), ew.cache_info().compiled, flush=True)
            os._exit(0)"""
    assert run(code, EDGEWISE_CACHE_SIZE=0) == "True 1"


def test_the_test_device(emulator):
    code = """
        layer = ew.jit(lambda graph, x: graph.send_u_recv(x).flatten(1))
        arguments = ew.Graph([0, 1], [1, 1]), np.ones((2, 1, 2))
        print(layer(*arguments).tolist(), "transfer cpu -> cuda:1" in layer.explain(*arguments))"""
    assert run(code, EDGEWISE_TEST_DEVICE="cuda:1") == "[[0.0, 0.0], [2.0, 2.0]] True"


REFUSALS = """
        assert ew.send_u_recv(np.ones(2), [0], [1]).tolist() == [0, 1]
        for call in (ew.get_rank, ew.get_world_size, lambda: ew.allgather(np.ones(1))):
            try:
                call()
            except ValueError as error:
                print(error)"""


@pytest.mark.parametrize(
    "variables",
    [{"RANK": 1, "WORLD_SIZE": 2}, {"PMI_RANK": 1, "PMI_SIZE": 2, "MPI_LOCALRANKID": 1}],
)
def test_another_launchers_ranks_are_refused(variables):
    lines = run(REFUSALS, **variables).splitlines()
    assert len(lines) == 3
    assert all("started 2 processes" in line and "world has 1 rank" in line for line in lines)


def test_torchrun(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import edgewise as ew, numpy as np" + textwrap.dedent(REFUSALS))
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    output = subprocess.check_output([*launcher, script], text=True, timeout=120)
    assert output.count("torchrun has started 2 processes") == 6


def test_the_hosts_threading_level():
    code = """
        import mpi4py, threading
        mpi4py.rc.thread_level = "funneled"
        from mpi4py import MPI
        def call():
            try:
                ew.allgather(np.ones(1))
            except ValueError as error:
                print(end="+" * ("MPI_THREAD_FUNNELED" in str(error)))
        (thread := threading.Thread(target=call)).start()
        thread.join()
        assert len(ew.allgather(np.ones(1))) == 2
        MPI.Finalize()
        try:
            ew.allgather(np.ones(1))
        except RuntimeError as error:
            print(end="+" * ("finalised" in str(error)))"""
    assert run(code, *MPIRUN, "-n", "2") == "++++"
