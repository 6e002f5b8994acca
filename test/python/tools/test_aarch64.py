"""Modules for AArch64, under qemu, against PyTorch and against this machine's results."""

import platform
import shutil

import numpy as np
import pytest
import torch
from conftest import BUILD, ROOT, Tool

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="cross-compiles on x86-64")

EXEC = BUILD / "aarch64" / "bin" / "edgewise-exec"
SPMM = ROOT / "examples" / "spmm.mlir"
INPUTS = ["[[2]]", "[3]", "[0]", "[0]"]
NODES, EDGES = 70, 900

EDGE_MLP = """
!m = tensor<?x?xTYPE>
!i = tensor<?xi64>
func.func @main(%x: !m, %w1: !m, %w2: !m, %src: !i, %dst: !i) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : TYPE
  %edges = tensor.dim %src, %c0 : !i
  %hidden = tensor.dim %w1, %c1 : !m
  %width = tensor.dim %w2, %c1 : !m
  %in = ew.send_uv sub %x, %x, %src, %dst : (!m, !m, !i, !i) -> !m
  %z1 = tensor.splat %zero[%edges, %hidden] : !m
  %h = linalg.matmul ins(%in, %w1 : !m, !m) outs(%z1 : !m) -> !m
  %active = math.tanh %h : !m
  %z2 = tensor.splat %zero[%edges, %width] : !m
  %messages = linalg.matmul ins(%active, %w2 : !m, !m) outs(%z2 : !m) -> !m
  %out = ew.segment_reduce sum %messages, %dst : (!m, !i) -> !m
  return %out : !m
}"""


def add_by(ids, values):
    return values.new_zeros(NODES, *values.shape[1:]).index_add(0, ids, values)


def attend(query, key, value, src, dst):
    powers = ((key[src] * query[dst]).sum(2, keepdim=True) / query.shape[2] ** 0.5).exp()
    return add_by(dst, value[src] * powers / add_by(dst, powers)[dst])


def pass_through_mlp(x, w1, w2, src, dst):
    return add_by(dst, torch.tanh((x[src] - x[dst]) @ w1) @ w2)


MODELS = {
    "attention": (
        (ROOT / "examples" / "transformer.mlir").read_text().replace("f32", "TYPE"),
        attend,
        [(NODES, 3, 11)] * 3,
    ),
    "edge MLP": (EDGE_MLP, pass_through_mlp, [(NODES, 19), (19, 40), (40, 7)]),
}


@pytest.fixture
def qemu(tool):
    if not EXEC.exists() or not shutil.which("qemu-aarch64"):
        pytest.skip("needs qemu-user and the build of scripts/aarch64")
    other = Tool(tool.folder)
    other.launcher = ["qemu-aarch64", "-L", BUILD / "debian-arm64" / "root"]
    return lambda module, inputs, *flags: other.start(EXEC, module, inputs, flags)


@pytest.mark.parametrize(
    ("model", "dtype", "specializes"),
    [
        ("attention", np.float32, True),
        ("attention", np.float64, False),
        ("edge MLP", np.float32, True),
        ("edge MLP", np.float64, False),
    ],
)
def test_results_and_gradients(tool, qemu, model, dtype, specializes):
    program, reference, shapes = MODELS[model]
    program = program.replace("TYPE", f"f{np.finfo(dtype).bits}")
    rng = np.random.default_rng(0)
    floats = [rng.normal(0, 0.3, shape).astype(dtype) for shape in shapes]
    ends = list(rng.integers(0, NODES, (2, EDGES)))
    leaves = [torch.tensor(own, dtype=torch.float64, requires_grad=True) for own in floats]
    result = reference(*leaves, *map(torch.tensor, ends))
    inputs = [*floats, *ends, rng.normal(size=result.shape).astype(dtype)]
    expected = [result.detach(), *torch.autograd.grad(result, leaves, torch.tensor(inputs[-1]))]

    flags = ["--grad=0,1,2", "--with-results", *([] if specializes else ["--no-specialize"])]
    here = tool.run(program, inputs, *flags, num_results=4)
    examples = [f"--input=in{number}.npy" for number in range(len(inputs))]
    module = tool.compile(program, "--target=aarch64", *flags, *examples)
    process = qemu(module, inputs, *(f"--output=arm{number}.npy" for number in range(4)))
    assert process.returncode == 0, process.stderr
    for number, (own, wanted) in enumerate(zip(here, expected, strict=True)):
        there = np.load(tool.folder / f"arm{number}.npy")
        np.testing.assert_array_equal(there, own)
        np.testing.assert_allclose(there, wanted, atol=1000 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    "flags", [["--target=arm64"], ["--target=aarch64-linux-gnu", "--cpu=neoverse-v2"]]
)
def test_a_module_runs_only_on_its_architecture(tool, qemu, flags):
    module = tool.compile(SPMM, *flags)
    assert qemu(module, INPUTS).stdout == "[[6.]]\n"
    process = tool.execute(module, INPUTS)
    assert process.returncode == 1
    assert "it is compiled for aarch64, but this machine is x86_64" in process.stderr


def test_a_module_of_this_machine_is_refused_there(tool, qemu):
    process = qemu(tool.compile(SPMM, "--target=x86_64-linux-gnu"), INPUTS)
    assert process.returncode == 1
    assert "it is compiled for x86_64, but this machine is aarch64" in process.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target=aarch64"], "code for aarch64 cannot run on this machine, which is x86_64"),
        (["--target=riscv64"], "unknown target 'riscv64'; expected x86_64 or aarch64"),
        (["--target=arm64-apple-darwin"], "unknown target 'arm64-apple-darwin'"),
        (["--target=aarch64", "--cpu=native"], "unknown CPU 'native' for the target aarch64"),
        (["--cpu=neoverse-n1"], "unknown CPU 'neoverse-n1' for the target x86_64"),
        (["--cpu=i686"], "unknown CPU 'i686'"),
    ],
)
def test_bad_targets(tool, flags, message):
    assert message in tool.refuse(SPMM, INPUTS, *flags)
