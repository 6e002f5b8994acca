"""What is particular to GPUs, on emulated ones. Tests marked every_device run there too."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import reference
import sass
from cases import Case, assert_close
from conftest import BUILD, ROOT, Tool

from benchmarks.gpu import workloads

pytestmark = pytest.mark.usefixtures("emulator")

WIDTHS = (1, 7, 33, 64, 602, 1500)
CHIPS = ("sm_75", "sm_80", "sm_90", "sm_100")
PTXAS = shutil.which("ptxas") or shutil.which("/usr/local/cuda/bin/ptxas")
needs_toolkit = pytest.mark.skipif(not PTXAS, reason="the CUDA toolkit is not installed")


def draw_hub(rng, nodes):
    """Every node has an edge, and node 1 has three parts of them."""
    dst = rng.permutation(np.concatenate([np.arange(nodes), rng.integers(0, nodes, 60), [1] * 600]))
    return rng.integers(0, nodes, len(dst)), dst


def run_everywhere(monkeypatch, run):
    """Checks that neither the order of the warps nor a device's limits show in the bits."""
    outcomes = []
    for device in ("cuda:0", "cuda:1"):
        monkeypatch.delenv("EDGEWISE_EMULATE_REVERSE", raising=False)
        outcomes.append(run(f"--device={device}"))
        monkeypatch.setenv("EDGEWISE_EMULATE_REVERSE", "1")
        outcomes.append(run(f"--device={device}"))
    assert len({b"".join(result.tobytes() for result in outcome) for outcome in outcomes}) == 1
    return outcomes[0]


@pytest.mark.parametrize("has_edges", [False, True])
@pytest.mark.parametrize("width", WIDTHS)
def test_widths_and_hubs_in_both_orders(tool, monkeypatch, width, has_edges):
    rng = np.random.default_rng(width)
    src, dst = (end[: None if has_edges else 0] for end in draw_hub(rng, 9))
    x, cotangent = rng.standard_normal((2, 9, width), np.float32)
    y = rng.standard_normal(len(src), np.float32)
    program = Case("send_ue_recv mul sum", [x, y, src, dst]).write_program([x.shape])
    flags = ["--grad=0,1", "--with-results"]
    results = run_everywhere(
        monkeypatch,
        lambda device: tool.run(
            program, [x, y, src, dst, cotangent], device, *flags, num_results=3
        ),
    )
    expected = [
        reference.send_ue_recv("mul", "sum", x, y, src, dst, "f32")[0],
        reference.send_ue_recv("mul", "sum", cotangent, y, dst, src, "f32")[0],
        (x[src] * cotangent[dst]).sum(1),
    ]
    for result, wanted in zip(results, expected, strict=True):
        assert_close(result, wanted, 2e-5)


@pytest.mark.parametrize("nodes", [2, 512, 513, 270_000])
def test_grouping_keeps_the_callers_order(tool, nodes):
    """For sorts of one, two and three rounds. Short rows are summed as NumPy's add.at sums them."""
    rng = np.random.default_rng(0)
    ids = rng.integers(0, nodes, min(100 * nodes, 70_001))
    data, expected = rng.standard_normal(len(ids), np.float32), np.zeros(nodes, np.float32)
    np.add.at(expected, ids, data)
    case = Case("segment_reduce sum", [data, ids], out_size=nodes)
    assert case.run(tool, "--device=cuda:1")[0].tobytes() == expected.tobytes()


@pytest.mark.parametrize("shape", [(5, 8), (3, 64), (3, 100), (2, 7), (2, 3, 16), (2, 4, 1000)])
def test_a_sum_along_features_has_the_cpus_bits(tool, shape):
    """So a maximum finds its winner again, wherever its gradient is computed."""
    whole, rows = (f"tensor<{'x'.join(map(str, part))}xf32>" for part in (shape, shape[:-1]))
    program = f"""func.func @main(%x: {whole}) -> {rows} {{
      %zeros = tensor.empty() : {rows}
      %exp = math.exp %x : {whole}
      %sum = linalg.reduce {{arith.addf}} ins(%exp : {whole}) outs(%zeros : {rows})
          dimensions = [{len(shape) - 1}]
      return %sum : {rows}
    }}"""
    x = np.random.default_rng(0).standard_normal(shape, np.float32)
    [on_cpu], [on_gpu] = (tool.run(program, [x], f"--device={d}") for d in ("cpu", "cuda:0"))
    assert_close(on_gpu, np.exp(x).sum(-1), 1e-6)
    assert on_cpu.tobytes() == on_gpu.tobytes()


PINNED = """!x = tensor<?x8xf32>
!i = tensor<?xi32>
func.func @main(%x: !x, %src: !i, %dst: !i) -> (!x, !x) {
  %a = ew.send_u_recv sum %x, %src, %dst {ew.place = "cuda:0"} : (!x, !i, !i) -> !x
  %b = ew.send_u_recv max %a, %src, %dst {ew.place = "cuda:1"} : (!x, !i, !i) -> !x
  %c = arith.mulf %a, %b {ew.place = "cpu"} : !x
  %d = arith.addf %c, %x {ew.place = "cuda:0"} : !x
  return %c, %d : !x, !x
}"""


def test_three_places_transfer_what_explain_lists(tool):
    rng = np.random.default_rng(0)
    x, (src, dst) = rng.random((50, 8), np.float32), rng.integers(0, 50, (2, 200), np.int32)
    results = tool.run(PINNED, [x, src, dst], num_results=2)
    unpinned = re.sub(r"\{ew.place.*?\}", "", PINNED)
    np.testing.assert_array_equal(
        results, tool.run(unpinned, [x, src, dst], "--device=cpu", num_results=2)
    )
    a = reference.send_u_recv("sum", x, src, dst, "f32")[0]
    assert_close(results[0], a * reference.send_u_recv("max", a, src, dst, "f32")[0], 1e-6)

    listed = re.findall(
        r"transfer (\S+ -> \S+) +([\d,]+)", tool.print(PINNED, [x, src, dst], "--explain")
    )
    routes = ["cpu -> cuda:0"] * 4 + ["cpu -> cuda:1"] * 2
    routes += ["cuda:0 -> cpu"] * 2 + ["cuda:0 -> cuda:1", "cuda:1 -> cpu"]
    assert sorted(route for route, _ in listed) == routes
    report = tool.benchmark(PINNED, [x, src, dst])
    total = sum(int(size.replace(",", "")) for _, size in listed)
    assert (report["transfers"], report["transferred_bytes"]) == (len(listed), total)
    assert "emulator" in report["gpu"]


def test_static_arguments_are_uploaded_once(tool):
    inputs = [np.ones((50, 8), np.float32), np.ones(9, np.float32), np.arange(9), np.arange(9)]
    report = tool.benchmark(ROOT / "examples" / "spmm.mlir", inputs, "--device=cuda:0")
    assert report["transferred_bytes"] == 2 * inputs[0].nbytes + inputs[1].nbytes


def test_attention_stores_no_messages(tool):
    """Only the sort's two lists, and a state for each part of a long row, grow with the edges."""
    [case] = [case for case in workloads.list_cases() if case.name == "attention step"]
    rng = np.random.default_rng(0)
    z, scores = rng.random((300, 8, 8), np.float32), rng.random((300, 8), np.float32)
    peaks = []
    for edges in (1000, 5000):
        inputs = [z, scores, scores, *rng.integers(0, 300, (2, edges)), z]
        peaks.append(tool.benchmark(case.program, inputs, *case.flags)["peak_temp_bytes"])
    assert peaks[1] - peaks[0] < 10 * 4000


def test_parallel_do_across_gpus(tool, programs):
    program = (programs / "places.mlir").read_text().replace('"cpu" count 2', '"auto" count 0')
    x = np.random.default_rng(0).standard_normal((7, 8), np.float32)
    np.testing.assert_array_equal(tool.run(program, [x])[0], x * x)
    assert tool.benchmark(program, [x])["transfers"] == 4
    assert tool.print(program, [], "--entry=gpus") == "2\n"
    message = tool.refuse(program.replace('"auto" count 0', '"cuda" count 3'), [x])
    assert "there are 2 CUDA devices, cuda:0 to cuda:1" in message


def test_the_devices_say_what_they_are():
    listing = subprocess.check_output([Tool.path, "--list-devices"], text=True)
    assert "cuda:1\n  name: Edgewise CUDA emulator 1\n  major: 8\n" in listing


def test_any_allocation_may_fail(tool, monkeypatch):
    inputs = ["[[1],[2]]", "[1,1]", "[0,1]", "[1,0]"]
    for number in range(1, 100):
        monkeypatch.setenv("EDGEWISE_EMULATE_FAIL", str(number))
        process = tool.invoke(ROOT / "examples" / "spmm.mlir", inputs, "--device=cuda:0")
        if process.returncode == 0:
            break
        assert process.returncode == 1
        assert re.search(r"cannot allocate \d+ bytes on cuda:0, which has \d+ free", process.stderr)
    assert number > 10
    assert process.stdout == "[[2.]\n [1.]]\n"


# The emulator notices what is broken


def execute_changed(tool, program, inputs, old, new, occurrence=0):
    """Compiles a program, changes its PTX in place, and runs it."""
    module = tool.compile(program, "--device=cuda:0")
    whole = module.read_bytes()
    at = [found.start() for found in re.finditer(re.escape(old), whole)][occurrence]
    module.write_bytes(whole[:at] + new.ljust(len(old)) + whole[at + len(old) :])
    return tool.execute(module, inputs, "--output=out.npy")


@pytest.mark.parametrize("barrier", [0, 1])
def test_a_deleted_barrier_shows(tool, barrier):
    x = np.random.default_rng(0).random((30, 64, 8, 8), np.float32)
    for replacement, is_right in [(b"bar.sync \t0;", True), (b"", False)]:
        process = execute_changed(
            tool, workloads.RELAYOUT, [x], b"bar.sync \t0;", replacement, barrier
        )
        assert process.returncode == 0, process.stderr
        assert np.array_equal(np.load(tool.folder / "out.npy"), x.transpose(0, 2, 3, 1)) == is_right


SQUARE = """func.func @main(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %y = arith.mulf %x, %x : tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}"""


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (b"shl.b64 \t%s, 2;", "an access of 16 bytes is misaligned"),
        (b"shl.b64 \t%s, 5;", "lie outside an allocation of 48"),
        (b"foo.b64 \t%s, 4;", "unknown PTX instruction foo.b64"),
    ],
)
def test_a_bad_access_is_a_fault(tool, new, message):
    ptx = tool.print(SQUARE, [], "--emit=ptx").encode()
    old = re.search(rb"shl.b64 \t(%\w+, %\w+), 4;", ptx)
    process = execute_changed(tool, SQUARE, [np.ones((3, 4), np.float32)], old[0], new % old[1])
    assert process.returncode == 1
    assert message in process.stderr


def test_a_deleted_transfer_shows(tool):
    """The verifier sees it. DeviceTest.cpp shows that the emulator would, too."""
    placed = tool.print(SQUARE, [], "--emit=placed", "--device=cuda:0")
    broken = placed.replace("ew.transfer %arg0", "tensor.cast %arg0")
    assert broken != placed
    process = subprocess.run(
        [BUILD / "bin" / "edgewise-opt", "--ew-verify-placement"],
        input=broken,
        capture_output=True,
        text=True,
    )
    assert "runs on cuda:0, but its operand 0 is on cpu" in process.stderr


# The real toolkit


def assemble(tool, ptx, chip):
    (tool.folder / "kernels.ptx").write_text(ptx)
    command = [PTXAS, f"--gpu-name={chip}", "--verbose", "--warning-as-error", "kernels.ptx"]
    command += ["--output-file=kernels.cubin"]
    process = subprocess.run(command, cwd=tool.folder, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stderr


@needs_toolkit
@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("case", list(workloads.list_cases()), ids=lambda case: case.name)
def test_the_benchmarks_kernels_spill_nothing(tool, case, chip):
    report = assemble(tool, tool.print(case.program, [], "--emit=ptx", *case.flags), chip)
    frames = re.findall(r"(\d+) bytes stack frame, (\d+) bytes spill stores", report)
    assert set(frames) == {("0", "0")}


@needs_toolkit
@pytest.mark.parametrize(
    ("name", "most"), [("weighted sum, 16", 1), ("weighted sum, 64", 1), ("attention step", 2)]
)
def test_four_edges_wait_for_memory_together(tool, name, most):
    [case] = [case for case in workloads.list_cases() if case.name == name]
    assert set(
        re.findall(
            r"prefetch = (\d+)", tool.print(case.program, [], "--emit=scheduled", *case.flags)
        )
    ) == {"4"}
    assemble(tool, tool.print(case.program, [], "--emit=ptx", *case.flags), "sm_90")
    kernels = sass.disassemble(tool.folder / "kernels.cubin")
    waits = [
        sass.count_waits(loop)
        for own, kernel in kernels.items()
        if "combine" not in own
        for loop in sass.find_inner_loops(kernel)
    ]
    assert 1 <= min(waits) <= max(waits) <= most


@needs_toolkit
@pytest.mark.parametrize(
    "chip",
    [CHIPS[0], *(pytest.param(chip, marks=pytest.mark.slow) for chip in CHIPS[1:-1]), CHIPS[-1]],
)
def test_every_kind_of_kernel_assembles(tool, chip):
    division = Case("send_uv div", [np.ones((1, 3), np.int64)] * 2 + [[0], [0]])
    texts = [
        tool.print(ROOT / "examples" / "gat.mlir", [], "--emit=ptx", "--grad=0,3,4,5"),
        tool.print(ROOT / "examples" / "gatv2.mlir", [], "--emit=ptx", "--grad=0,1,2"),
        tool.print(ROOT / "examples" / "maps.mlir", [], "--emit=ptx"),
        tool.print(division.write_program([(1, 3)]), [], "--emit=ptx"),
        re.search(r"\((.*)\)ptx", (BUILD / "lib/Runtime/Kernels.inc").read_text(), re.S)[1],
    ]
    reports = "".join(assemble(tool, text, chip) for text in texts)
    kinds = set(re.findall(r"entry function '(?:sweep\d+_)?([a-z_]+)", reports))
    assert kinds >= {
        "dense",
        "transposition",
        "edges",
        "block",
        "merge",
        "rows",
        "part",
        "combine",
        "move_keys",
    }


FUNCTIONS = {
    **{
        name: getattr(np, name)
        for name in ["cbrt", "cos", "cosh", "exp", "exp2", "expm1", "log", "log10", "log1p", "log2"]
    },
    **{
        name: getattr(np, name)
        for name in ["sin", "sinh", "sqrt", "tan", "tanh", "ceil", "floor", "trunc"]
    },
    **{
        name: getattr(np, "arc" + name[1:])
        for name in ["acos", "acosh", "asin", "asinh", "atan", "atanh"]
    },
}


@needs_toolkit
@pytest.mark.parametrize("element", ["f32", "f64"])
@np.errstate(all="ignore")
def test_libdevice(tool, element):
    kind = f"tensor<?x{element}>"
    kinds = ", ".join([kind] * len(FUNCTIONS))
    body = "\n".join(f"%{name} = math.{name} %x : {kind}" for name in FUNCTIONS)
    names = ", ".join(f"%{name}" for name in FUNCTIONS)
    program = f"func.func @main(%x: {kind}) -> ({kinds}) {{ {body}\nreturn {names} : {kinds} }}"
    x = np.array([-7, -0.3, 0, 1e-3, 0.9, 1.5, 40, 3e12, np.inf, np.nan], reference.DTYPES[element])
    results = tool.run(program, [x], "--device=cuda:0", num_results=len(FUNCTIONS))
    for (name, function), result in zip(FUNCTIONS.items(), results, strict=True):
        np.testing.assert_allclose(result, function(x), 8 * np.finfo(x.dtype).eps, err_msg=name)


@needs_toolkit
def test_the_drivers_declarations_agree_with_the_toolkit():
    include = Path(PTXAS).parents[1] / "include"
    command = ["clang++-22", "-std=c++20", "-fsyntax-only", "-isystem", include]
    command += ["-I", ROOT / "lib", "-I", ROOT / "include"]
    subprocess.run([*command, ROOT / "test" / "emulator" / "Declarations.cpp"], check=True)


@pytest.mark.slow
@needs_toolkit
def test_the_bundle_runs(tmp_path):
    wheel = min((BUILD / "dist").glob("*.whl"))
    subprocess.run(
        [sys.executable, "-m", "bundle", tmp_path, wheel],
        check=True,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 50 << 20
    output = subprocess.check_output(
        f"PYTHON={sys.executable} ./run -k test_arrays", shell=True, cwd=tmp_path, text=True
    )
    assert re.search(r"(\d{2,}) of \1 conformance cases passed", output)
    assert "[100%]" in output
    assert "The results agree with the peers'." in output

    # Every module that the bundle has, which is every kind of op and element type.
    modules = {
        re.search(rb"\.version \d[^\0]*", path.read_bytes()) for path in tmp_path.glob("cases/*.so")
    }
    for found in filter(None, modules):
        for chip in CHIPS:
            assemble(Tool(tmp_path), found[0].decode(), chip)
