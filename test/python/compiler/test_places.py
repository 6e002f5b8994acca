"""Places, device properties and parallel_do, on a machine whose GPUs are hidden."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import reference
from conftest import ROOT, Tool

CORES = len(os.sched_getaffinity(0))
NO_GPU = "there are 0 CUDA devices: (no CUDA driver was found|the CUDA driver finds no device)"
SPMM = ROOT / "examples" / "spmm.mlir"
SPMM_INPUTS = ["[[1]]", "[1]", "[0]", "[0]"]


@pytest.fixture(autouse=True)
def hide_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.mark.parametrize("rows", [0, 1, 7, 100_000])
def test_the_acceptance_program(tool, programs, rows):
    x = np.random.default_rng(0).standard_normal((rows, 8), np.float32)
    np.testing.assert_array_equal(tool.run(programs / "places.mlir", [x])[0], x * x, strict=True)


def test_counting_places(tool, programs):
    assert tool.print(programs / "places.mlir", [], "--entry=cpus") == f"{CORES}\n"
    assert re.search(NO_GPU, tool.refuse(programs / "places.mlir", [], "--entry=gpus"))


@pytest.mark.parametrize(("kind", "count"), [("auto", 0), ("CPU", 0), ("cpu", 1000)])
def test_the_cpu_is_not_capped(tool, kind, count):
    program = f"""func.func @main() -> index {{
      %places = ew.get_places "{kind}" count {count}
      %n = ew.num_places %places
      return %n : index
    }}"""
    assert tool.print(program) == f"{count or CORES}\n"


PROPERTIES = """func.func @main() -> (tensor<?xui8>, index, index, index, index) {
  %name, %major, %minor, %memory, %cores, %warp, %threads, %shared = ew.device_properties "cpu"
  return %name, %major, %minor, %memory, %cores : tensor<?xui8>, index, index, index, index
}"""


def test_the_cpu_has_properties(tool):
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1].strip()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    found, *numbers = tool.run(PROPERTIES, num_results=5)
    assert (found.tobytes().decode(), numbers) == (name, [0, 0, memory, CORES])

    listing = subprocess.run([Tool.path, "--list-devices"], capture_output=True, text=True)
    assert listing.stdout.startswith(f"cpu\n  name: {name}\n  major: 0\n  minor: 0\n")
    assert f"total_memory: {memory}\n  multi_processor_count: {CORES}\n" in listing.stdout
    assert re.search(NO_GPU, listing.stderr)


def test_a_missing_device_has_no_properties(tool):
    message = tool.refuse(PROPERTIES.replace('"cpu"', '"GPU:3"'), num_results=5)
    assert re.search(f"program.mlir:2:.*cannot use cuda:3: {NO_GPU}", message)


@pytest.mark.parametrize("device", ["gpu:x", "tpu:0", "cuda:-1", "cuda:", "cpu:1", ""])
def test_a_device_that_is_not_a_place(tool, device):
    message = tool.refuse(SPMM, SPMM_INPUTS, f"--device={device}")
    assert f"unknown device '{device}'; expected auto, cpu, or cuda:N" in message


def test_a_device_that_is_missing(tool):
    assert re.search(
        f"cannot use cuda:1: {NO_GPU}", tool.refuse(SPMM, SPMM_INPUTS, "--device=GPU:1")
    )


def test_a_pin_to_a_missing_device(tool):
    program = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = arith.mulf %x, %x {ew.place = "cuda:0"} : tensor<2xf32>
      return %y : tensor<2xf32>
    }"""
    assert re.search(f"mlir:2:.*cannot use cuda:0: {NO_GPU}", tool.refuse(program, ["[1,2]"]))


def write_parallel(count, body, result="tensor<?x?xf32>"):
    return f"""!x = tensor<?x?xf32>
    !i = tensor<?xi64>
    func.func @main(%x: !x, %ids: !i, %scale: f32) -> {result} {{
      %c0 = arith.constant 0 : index
      %places = ew.get_places "cpu" count {count}
      %out = ew.parallel_do %places (%rows = %x : !x, %own = %ids : !i) -> {result} {{
        {body}
      }}
      return %out : {result}
    }}"""


@pytest.mark.parametrize("count", [1, 3, 20])
def test_parts_are_even_and_joined_in_order(tool, count):
    body = """%out = ew.segment_reduce sum %rows, %own : (!x, !i) -> !x
              ew.yield %out : !x"""
    rng = np.random.default_rng(0)
    x, ids = rng.integers(0, 9, (11, 3)).astype(np.float32), rng.integers(0, 4, 11)
    parts = zip(np.array_split(x, count), np.array_split(ids, count), strict=True)
    expected = np.concatenate([reference.segment_reduce("sum", *part, "f32")[0] for part in parts])
    [out] = tool.run(write_parallel(count, body), [x, ids, 1])
    np.testing.assert_array_equal(out, expected, strict=True)


GATHER = """%picked = ew.gather %x, %own : (!x, !i) -> !x
            %out = linalg.map ins(%picked : !x) outs(%picked : !x) (%in: f32, %unused: f32) {
              %product = arith.mulf %in, %scale : f32
              linalg.yield %product : f32
            }
            ew.yield %out : !x"""


def test_a_part_sees_outer_values_whole(tool):
    x, ids = np.arange(10, dtype=np.float32).reshape(5, 2), np.array([4, 4, 0, 1, 3])
    [out] = tool.run(write_parallel(2, GATHER), [x, ids, 3])
    np.testing.assert_array_equal(out, 3 * x[ids])


def test_an_error_names_its_part(tool):
    message = tool.refuse(write_parallel(2, GATHER), ["[[1],[2],[3]]", "[0,1,7]", 1])
    assert re.search(r"in part 1, on cpu: .*index\[0\] = 7 is out of range \[0, 3\)", message)


def test_parts_that_cannot_be_joined(tool):
    body = """%n = tensor.dim %own, %c0 : !i
              %out = tensor.splat %scale[%n, %n] : !x
              ew.yield %out : !x"""
    message = tool.refuse(write_parallel(2, body), ["[[1],[2],[3]]", "[0,1,2]", 1])
    assert "part 0 gives the shape [2, 2], and part 1 gives [1, 1]" in message


def test_too_many_parts(tool):
    message = tool.refuse(write_parallel(10**9, GATHER), ["[[1]]", "[0]", 1])
    assert "cannot run on 1000000000 places; the limit is 65536" in message


def test_no_gradient_passes_through_parallel_do(tool):
    message = tool.refuse(write_parallel(2, GATHER), ["[[1]]", "[0]", 1, "[[1]]"], "--grad=0")
    assert "cannot differentiate 'ew.parallel_do'" in message
