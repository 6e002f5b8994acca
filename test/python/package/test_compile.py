"""ew.compile, ew.transform and places, through Python."""

import subprocess

import edgewise as ew
import numpy as np
import pytest
import torch
from conftest import BUILD, ROOT

SPMM = ROOT / "examples" / "spmm.mlir"
X, WEIGHT, SRC, DST = np.float32([[1, 2], [3, 4], [5, 6]]), [1, 0.5, 2], [0, 1, 2], [2, 2, 0]
EXPECTED = [[10, 12], [0, 0], [2.5, 4]]


def test_text_path_and_bytecode():
    bytecode = subprocess.check_output([BUILD / "bin" / "edgewise-opt", SPMM, "--emit-bytecode"])
    for program in (SPMM, SPMM.read_text(), bytecode):
        module = ew.compile(program)
        assert dir(module) == ["main"]
        assert module.main(X, WEIGHT, SRC, DST).tolist() == EXPECTED
    assert "sweep.generic" in module.main.emit("fused", X, WEIGHT, SRC, DST)
    assert "cpu" in module["main"].explain(X, WEIGHT, SRC, DST)


def test_binding_copies_and_keeps_gradients():
    main, src = ew.compile(SPMM).main, np.array(SRC)
    bound = main.bind(src, DST)
    src[:] = 7
    for function, edges in [(main, (SRC, DST)), (bound, ())]:
        weight = torch.tensor(WEIGHT, requires_grad=True)
        out = function(torch.tensor(X), weight, *edges)
        out.sum().backward()
        assert (out.tolist(), weight.grad.tolist()) == (EXPECTED, [3, 7, 11])


def test_scalars_and_several_results():
    module = ew.compile("""
      func.func @split(%a: i32, %b: f32) -> (i32, f32) {
        %sum = arith.addi %a, %a : i32
        return %sum, %b : i32, f32
      }""")
    assert module.split(3, 0.5) == (6, 0.5)
    with pytest.raises(ValueError, match=r"argument 0 of split is 1\.5, which does not fit int32"):
        module.split(1.5, 1)


def test_transform(paddle):
    images = np.arange(120, dtype=np.float32).reshape(2, 3, 4, 5) * 1.001
    expected = images.transpose(0, 2, 3, 1).astype(np.float16)
    for convert in (np.asarray, torch.tensor, paddle.to_tensor):
        out = ew.transform(convert(images), dtype="float16", layout=("NCHW", "nhwc"), place="cpu")
        np.testing.assert_array_equal(np.asarray(out), expected, strict=True)
    assert ew.transform(images, np.float32) is images
    leaf = torch.tensor(images, requires_grad=True)
    ew.transform(leaf, torch.float64, ("nchw", "nhwc")).backward(leaf.detach().permute(0, 2, 3, 1))
    assert torch.equal(leaf.grad, leaf)


def test_places_and_threads():
    assert ew.get_places(3, "CPU") == [ew.Place(torch.device("cpu"))] * 3
    assert ew.Place("GPU:1") == ew.Place(1) != ew.Place("cpu")
    assert ew.get_device_properties("cpu").multi_processor_count == len(ew.get_places(0, "cpu"))
    before = ew.get_num_threads()
    ew.set_num_threads(5)
    assert ew.get_num_threads() == 5
    ew.set_num_threads(before)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ew.compile("func.func @main() { oops }"), ValueError, "program:1:21"),
        (lambda: ew.compile(3), TypeError, "must be text"),
        (lambda: ew.compile(SPMM, "tpu:0"), ValueError, "tpu:0"),
        (lambda: ew.compile(SPMM).other, AttributeError, "no function 'other', only main"),
        (lambda: ew.compile(SPMM).main(X), TypeError, "takes 4 arguments, but is given 1"),
        (
            lambda: ew.compile(SPMM).main(np.float64(X), WEIGHT, SRC, DST),
            TypeError,
            "must be float32",
        ),
        (lambda: ew.compile(SPMM).main(X[0], WEIGHT, SRC, DST), ValueError, "argument 0"),
        (lambda: ew.compile(SPMM).main(X, WEIGHT, SRC, [0, 0, 3]), IndexError, r"dst\[2\]"),
        (lambda: ew.transform(X, layout=("nchw", "nhwc")), ValueError, "needs 4 axes"),
        (lambda: ew.transform(X, "complex64"), TypeError, "complex64"),
        (lambda: ew.get_device_properties("gpu:99"), ValueError, "99"),
        (lambda: ew.get_places(99, "cuda"), ValueError, "99"),
        (lambda: ew.set_num_threads(-1), ValueError, "is -1"),
        (lambda: ew.allgather(X, [0, 1]), ValueError, "1 rank"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_files_name_is_no_program():
    with pytest.raises(ValueError, match="pass a file as a Path"):
        ew.compile("models/gnn.mlir")
