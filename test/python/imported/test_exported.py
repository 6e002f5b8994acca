"""What torch-mlir and TOSA's lowering write gives PyTorch's results."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import BUILD
from numpy.testing import assert_allclose, assert_array_equal
from zoo import EXAMPLES

OPT = BUILD / "bin" / "edgewise-opt"


def get_path(name):
    return Path(__file__).parent / "ir" / f"{name}.mlir"


def check(tool, name, inputs, program=None):
    """Compares the results, and the gradients by all floats."""
    floats = [number for number, tensor in enumerate(inputs) if tensor.is_floating_point()]
    variables = [inputs[number].requires_grad_() for number in floats]
    results = EXAMPLES[name].module(*inputs)
    expected = list(results) if isinstance(results, tuple) else [results]
    outputs = [result for result in expected if result.is_floating_point()]
    flags = []
    if variables and outputs:
        cotangents = [torch.randn_like(output) for output in outputs]
        expected += torch.autograd.grad(outputs, variables, cotangents)
        inputs = [*inputs, *cotangents]
        flags = ["--with-results", "--grad=" + ",".join(map(str, floats))]
    arrays = [tensor.detach().numpy() for tensor in inputs]
    found = tool.run(program or get_path(name), arrays, *flags, num_results=len(expected))
    for array, tensor in zip(found, expected, strict=True):
        assert_allclose(array, tensor.detach().numpy(), rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.every_device
@pytest.mark.sampled(1)
@pytest.mark.parametrize("name", EXAMPLES)
def test_results_and_gradients(tool, name):
    example = EXAMPLES[name]
    check(tool, name, example.draw(19, 33) if example.dynamic else example.draw())


def test_tosa_broadcasts_an_extent_of_one(tool):
    check(tool, "tosa_broadcast", [torch.randn(5, 6), torch.randn(1, 1)])


def test_no_indices(tool):
    check(tool, "index", EXAMPLES["index"].draw(m=0))
    check(tool, "embedding", EXAMPLES["embedding"].draw(m=0))


@pytest.mark.parametrize(
    "flags",
    [
        ["--emit-bytecode"],
        ["--linalg-generalize-named-ops", "--linalg-fuse-elementwise-ops", "--canonicalize"],
        ["--linalg-fold-unit-extent-dims", "--linalg-specialize-generic-ops"],
    ],
)
def test_after_edgewise_opt(tool, flags):
    program = tool.folder / "changed"
    subprocess.check_call([OPT, get_path("mlp"), *flags, "-o", program])
    check(tool, "mlp", EXAMPLES["mlp"].draw(), program)


def test_the_first_of_tied_extrema_wins(tool):
    x = np.random.default_rng(0).integers(0, 3, (40, 6)).astype(np.float32)
    x[3] = -np.inf
    _, columns, rows = tool.run(get_path("extrema"), [x], num_results=3)
    assert_array_equal(columns, x.argmax(1))
    assert_array_equal(rows, x.argmin(0))


X, X3 = np.zeros((7, 6), np.float32), np.zeros((7, 6, 2), np.float32)


@pytest.mark.every_device
@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("index", [X, [0, -7, 7]], "index[2] = 7 is out of range [0, 7)"),
        ("index", [X, [-8]], "index[0] = -8 is out of range [0, 7)"),
        # Row 0 and column 6 would be row 1 and column 0.
        ("pairs", [X3, [0] * 11, [0] * 10 + [6]], "index[10] = 6 is out of range [0, 6)"),
        (
            "embedding",
            [[[0, 1, 2], [3, 12, 9]]],
            "index must be smaller than dim size, at position 4, where the element is 12 and the bound is 9",
        ),
    ],
)
def test_indices_out_of_range(tool, name, inputs, message):
    error = tool.refuse(get_path(name), [np.array(each) for each in inputs])
    assert message in error
    assert f"{name}.mlir:" in error


def test_a_gather_fuses_into_a_reduction(tool):
    text = get_path("index").read_text().replace("func.func @main", "func.func private @index")
    program = text.removesuffix("}\n") + (
        """func.func @main(%x: tensor<?x6xf32>, %src: tensor<?xi64>, %dst: tensor<?xi64>) -> tensor<?x6xf32> {
          %rows = call @index(%x, %src) : (tensor<?x6xf32>, tensor<?xi64>) -> tensor<?x6xf32>
          %out = ew.segment_reduce sum %rows, %dst : (tensor<?x6xf32>, tensor<?xi64>) -> tensor<?x6xf32>
          return %out : tensor<?x6xf32>
        } }"""
    )
    fused = tool.print(program, [], "--emit=fused")
    assert "at source" in fused
    assert "at edge" not in fused
