"""Each test starts a job, whose ranks run some of the checks beside this file."""

import os
import re
import subprocess
import sys
from pathlib import Path

import edgewise as ew
import numpy as np
import pytest
from conftest import MPIRUN, ROOT

JOB = Path(__file__).with_name("job.py")


def start(transport, size, module, *checks):
    launchers = {
        "mpi": [*MPIRUN, "-n", str(size)],
        "namespaces": ["unshare", "--map-root-user", "--net"],
    }
    command = [
        *launchers.get(transport, []),
        sys.executable,
        JOB,
        transport,
        str(size),
        module,
        *checks,
    ]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def run(*arguments):
    process = start(*arguments)
    assert process.returncode == 0, process.stderr
    assert "CompilerWarning" not in process.stderr, process.stderr


def test_methods():
    checks = "methods empty_ranks own_edges mean_and_gather collectives misuse"
    run("gloo", 3, "graph_checks", *checks.split())


def test_traced_functions():
    checks = (
        "traced_functions only_the_narrowest_value_crosses forward_bits_are_those_of_one_process"
    )
    run("gloo", 2, "graph_checks", *checks.split())


def test_layers():
    run("gloo", 2, "model_checks", "layers", "steps_leave_no_cycles", "under_torch_compile")


def test_under_mpi():
    run(
        "mpi",
        2,
        "graph_checks",
        "own_edges",
        "mean_and_gather",
        "forward_bits_are_those_of_one_process",
    )


def test_paddle_under_mpi(paddle):
    run("mpi", 2, "graph_checks", "paddles_tensors")


def test_spellings():
    run("gloo", 3, "model_checks", "spellings", "inexact_uses")


@pytest.mark.parametrize(
    ("transport", "size"),
    [
        ("gloo", 3),
        ("namespaces", 2),
        pytest.param("gloo", 5, marks=pytest.mark.slow),
        pytest.param("namespaces", 5, marks=pytest.mark.slow),
    ],
)
def test_training(transport, size, real_models):
    probe = "ip link add type veth && ip link add type bridge"
    if transport == "namespaces" and os.system(f"unshare --map-root-user --net sh -c '{probe}'"):
        pytest.skip("this process cannot make network namespaces")
    run(transport, size, "model_checks", "stock_models", "mesh_graph_net")


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (
            "dies",
            "ConnectionError: (rank . and )?rank 1 (and rank . )?ended or failed before an exchange",
        ),
        ("stalls", "TimeoutError: rank 1 has not come to an exchange .* after 2 seconds"),
        (
            "skips_an_exchange",
            "ValueError: rank 1 calls shard.mean .* but rank 0 calls an exchange",
        ),
        (
            "sends_other_rows",
            r"rank 1 calls shard.gather of float64 \[rows, 3\], but .* \[rows, 4\]",
        ),
        ("evaluates_alone", "ValueError: rank 1 calls an exchange under no_grad for shard 0"),
    ],
)
def test_faults_name_the_rank(check, message):
    process = start("gloo", 3, "fault_checks", check)
    reports = dict(re.findall(r"on rank (\d): (.*?)(?=on rank|\Z)", process.stderr, re.DOTALL))
    assert process.returncode == 1
    assert all(re.search(message, reports[rank]) for rank in "02"), process.stderr


def test_a_fault_under_mpi():
    process = start("mpi", 3, "fault_checks", "skips_an_exchange")
    assert process.returncode == 1 and "rank 1 calls shard.mean" in process.stderr


@pytest.mark.slow
def test_the_example():
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*launcher, ROOT / "examples" / "train_sharded.py", "--side=40"]
    output = subprocess.check_output(command, text=True, timeout=300)
    assert float(re.findall(r"accuracy ([\d.]+)", output)[-1]) > 0.8


@pytest.mark.parametrize("count", [2, 3, 7])
def test_a_partition_is_balanced_and_cuts_little(count):
    """A grid's nodes are shuffled, and those of one corner have many more edges."""
    side, random = 60, np.random.default_rng(0)
    grid = random.permutation(side * side).reshape(side, side)
    pairs = [(grid[1:], grid[:-1]), (grid[:, 1:], grid[:, :-1])] + [
        (grid[1:20, :20], grid[:19, :20])
    ] * 8
    src, dst = (np.concatenate([each.ravel() for each in end]) for end in zip(*pairs, strict=True))
    parts = ew.partition(graph := ew.Graph(src, dst), count)
    for sizes in (np.bincount(parts), np.bincount(parts[dst])):
        assert len(sizes) == count and sizes.max() < 1.1 * sizes.mean()
    assert (parts[src] != parts[dst]).mean() < 0.15
    assert np.array_equal(ew.partition(graph, count), parts)


@pytest.mark.parametrize(
    ("nodes", "edges"), [(0, 0), (1, 3), (3, 2), (500, 0), (500, 1), (500, 4000)]
)
def test_a_partition_of_a_star(capfd, nodes, edges):
    graph = ew.Graph(np.arange(edges) % max(nodes, 1), np.zeros(edges, int), nodes)
    sizes = np.bincount(ew.partition(graph, 5), minlength=5)
    assert len(sizes) == 5 and sizes.sum() == nodes and sizes.max() <= 1 + nodes // 2
    assert capfd.readouterr() == ("", "")
