"""Collectives that a program writes, under mpirun."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, MPIRUN, ROOT, Tool
from test_transforms import TYPES, assert_same, cast


def run_blocks(tool, program, inputs, *flags, num_results=1):
    """`inputs` has a list of arguments for each rank. Returns each rank's results."""
    for rank, arrays in enumerate(inputs):
        for index, array in enumerate(arrays):
            np.save(tool.folder / f"in{index}-{rank}.npy", array)
    paths = [f"in{index}-{{rank}}.npy" for index in range(len(inputs[0]))]
    outputs = [f"--output=out{index}-{{rank}}.npy" for index in range(num_results)]
    process = tool.on(len(inputs)).invoke(program, paths, *flags, *outputs)
    if process.returncode:
        assert not [*tool.folder.glob("out*"), *tool.folder.glob(".edgewise*")]
        assert len(re.findall("^error: rank", process.stderr, re.M)) == 1, process.stderr
        return process.stderr
    return [
        [np.load(tool.folder / f"out{index}-{rank}.npy") for index in range(num_results)]
        for rank in range(len(inputs))
    ]


def write_allgather(element="f32", group="world", features="?x"):
    kind = f"tensor<?x{features}{element}>"
    return f"""func.func @main(%x: {kind}) -> {kind} {{
      %all = ew.allgather %x group {group} : {kind} -> {kind}
      return %all : {kind}
    }}"""


def write_reduce_scatter(element="f32"):
    kind = f"tensor<?x2x{element}>"
    return f"""func.func @main(%x: {kind}, %rows: index) -> {kind} {{
      %own = ew.reduce_scatter %x, %rows group [2, 0, 1] : {kind} -> {kind}
      return %own : {kind}
    }}"""


def draw_blocks(rows, width=4):
    rng = np.random.default_rng(0)
    return [rng.standard_normal((count, width), np.float32) * 100 for count in rows]


@pytest.mark.parametrize("rows", [(2, 3, 1), (0, 5, 0), (0, 0, 0)])
def test_the_acceptance_program(tool, programs, rows):
    blocks = draw_blocks(rows)
    for [result] in run_blocks(tool, programs / "allgather.mlir", [[block] for block in blocks]):
        assert_same(result, np.concatenate([blocks[2], blocks[0], blocks[1]]))


@pytest.mark.parametrize("element", TYPES)
def test_every_element_type(tool, element):
    blocks = [cast(block, element) for block in draw_blocks([1, 3])]
    for [result] in run_blocks(tool, write_allgather(element), [[block] for block in blocks]):
        assert_same(result, np.concatenate(blocks))


def test_without_mpirun_the_world_is_one_rank(tool, monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "files")
    process = tool.invoke(write_allgather(), ["[[1,2]]"])
    assert process.stdout == "[[1. 2.]]\n"
    assert "libEdgewiseRuntime" in process.stderr
    assert "mpi" not in process.stderr.lower().replace("compiler", "")


@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64", "i8", "i64"])
def test_reduce_scatter_sums_in_the_groups_order(tool, element):
    blocks = [cast(block, element) for block in draw_blocks([5, 5, 5], 2)]
    wide = [block.astype(np.float32) if element == "f16" else block for block in blocks]
    total = cast(wide[2] + wide[0] + wide[1], element)
    results = run_blocks(
        tool, write_reduce_scatter(element), list(zip(blocks, [3, 0, 2], strict=True))
    )
    for [result], expected in zip(results, [total[2:], total[:0], total[:2]], strict=True):
        assert_same(result, expected)


def test_each_is_the_others_gradient(tool):
    blocks, cotangents = draw_blocks([1, 0, 2], 2), draw_blocks([3, 3, 3], 2)
    total = cotangents[2] + cotangents[0] + cotangents[1]
    inputs = list(zip(blocks, cotangents, strict=True))
    results = run_blocks(tool, write_allgather(group="[2, 0, 1]"), inputs, "--grad=0")
    for [result], expected in zip(results, [total[2:], total[:0], total[:2]], strict=True):
        assert_same(result, expected)

    inputs = list(zip(cotangents, [1, 0, 2], blocks, strict=True))
    for [result] in run_blocks(tool, write_reduce_scatter(), inputs, "--grad=0"):
        assert_same(result, np.concatenate([blocks[2], blocks[0]]))


@pytest.mark.usefixtures("emulator")
def test_a_gpus_tensors_go_through_the_host(tool):
    program = """!x = tensor<?x4xf32>
    func.func @main(%x: !x) -> !x {
      %0 = arith.mulf %x, %x : !x
      %1 = ew.allgather %0 group world : !x -> !x
      %2 = arith.negf %1 : !x
      return %2 : !x
    }"""
    blocks = draw_blocks([1, 2, 3])
    for [result] in run_blocks(tool, program, [[block] for block in blocks], "--device=cuda"):
        assert_same(result, -(np.concatenate(blocks) ** 2))
    table = tool.print(program, [], "--explain", "--device=cuda:1")
    assert re.search(r"k2 +cpu +f32, MPI +allgather", table)
    assert len(re.findall("transfer", table)) == 4


@pytest.mark.usefixtures("emulator")
def test_a_rank_defaults_to_the_gpu_of_its_local_rank(tool, monkeypatch):
    program = (ROOT / "examples" / "maps.mlir").read_text()
    for local_rank, device in [(0, "cuda:0"), (1, "cuda:1"), (2, "cuda:0")]:
        monkeypatch.setenv("OMPI_COMM_WORLD_LOCAL_RANK", str(local_rank))
        table = tool.print(program, [], "--explain", "--device=cuda")
        assert set(re.findall(r"cuda:\d", table)) == {device}


@pytest.mark.parametrize(
    ("program", "inputs", "message"),
    [
        (
            write_allgather(),
            [[np.ones((1, width), np.float32)] for width in (2, 2, 3)],
            "rank 0 calls allgather with f32 of shape [1, 2], but rank 2 calls allgather with f32 of shape [1, 3]",
        ),
        (
            write_allgather(group="[0, 2]"),
            [[[[1]]]] * 3,
            "rank 1 calls a collective, but is not in the group [0, 2]",
        ),
        (
            write_allgather(group="[0, 1, 5]"),
            [[[[1]]]] * 2,
            "has rank 5, but the world has 2 ranks, 0 to 1",
        ),
        (write_allgather(), [[[[1]]], [[["text"]]]], "rank 1: input 0 (in0-1.npy): it holds"),
        (
            write_reduce_scatter(),
            [[[[1, 1]], 1]] * 3,
            "[1, 1, 1], but they must be 0 or more and add up to 1",
        ),
    ],
    ids=range(5),
)
def test_an_error_ends_the_job_with_one_message(tool, program, inputs, message):
    assert message in run_blocks(tool, program, inputs)


ONLY_FIRST = """func.func @main(%x: tensor<1xf32>) -> index {
  %c0 = arith.constant 0 : index
  %rank = ew.rank
  %is_first = arith.cmpi eq, %rank, %c0 : index
  scf.if %is_first {
    %all = ew.allgather %x group [1, 0] : tensor<1xf32> -> tensor<2xf32>
  }
  return %rank : index
}"""


def test_a_member_that_never_arrives(tool):
    """Rank 1 waits for its input."""
    np.save(tool.folder / "x0.npy", np.ones(1, np.float32))
    os.mkfifo(tool.folder / "x1.npy")
    message = tool.on(2).refuse(ONLY_FIRST, ["x{rank}.npy"], "--timeout=1")
    assert re.search("rank 0: .*rank 1 has not arrived after 1 seconds", message)


def test_a_member_that_stalls_in_a_transfer(tool):
    launcher = tool.on(2)
    launcher.launcher += ["-x", f"LD_PRELOAD={BUILD}/lib/libEdgewiseStallingMPI.so"]
    message = launcher.refuse(write_allgather(), [np.ones((1000, 1000), np.float32)], "--timeout=1")
    assert re.search("rank 0: .*rank 1 has stalled in a transfer for 1 seconds", message)


@pytest.mark.parametrize("names", [("RANK", "WORLD_SIZE"), ("PMI_RANK", "PMI_SIZE")])
def test_under_another_launcher(tool, monkeypatch, names):
    for name, value in zip(names, "12", strict=True):
        monkeypatch.setenv(name, value)
    plain = "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }"
    assert tool.run(plain, ["[1, 2]"])[0].tolist() == [1, 2]
    for message in (
        tool.refuse(write_allgather(), ["[[1]]"]),
        tool.refuse(plain, ["[1]"], "--shard"),
        tool.refuse(plain, ["x{rank}.npy"]),
    ):
        assert re.search("has started 2 processes .* world has 1 rank", message)


def test_a_member_that_skips_its_collective(tool):
    assert "ranks 0 and 1 name different groups" in tool.on(2).refuse(ONLY_FIRST, ["[1]"])


def test_a_killed_rank_ends_the_job(tool):
    (tool.folder / "program.mlir").write_text(write_allgather())
    flags = ["--input=[[1]]", "--benchmark=10000000", "--output=out.npy"]
    command = [
        *(word for word in MPIRUN if word != "--quiet"),
        "-n",
        "2",
        Tool.path,
        "program.mlir",
    ]
    with subprocess.Popen(
        [*command, *flags], cwd=tool.folder, stderr=subprocess.PIPE, text=True
    ) as job:
        children = Path(f"/proc/{job.pid}/task").glob
        while (
            len(
                ranks := [
                    int(pid) for path in children("*/children") for pid in path.read_text().split()
                ]
            )
            < 2
        ):
            time.sleep(0.1)
        time.sleep(1)
        os.kill(max(ranks), signal.SIGKILL)
        message = job.communicate(timeout=20)[1]
    assert job.returncode != 0
    assert re.search(r"rank \d .* signal 9", message)
    assert not (tool.folder / "out.npy").exists()
