"""edgewise-compile, edgewise-exec and the installed package."""

import os
import re
import struct
import subprocess

import numpy as np
import pytest
from conftest import BUILD, ROOT

SPMM = ROOT / "examples" / "spmm.mlir"
INPUTS = ["[[1,2],[3,4],[5,6]]", "[1,0.5,2]", "[0,1,2]", "[2,2,0]"]
PRINTED = "[[10.  12. ]\n [ 0.   0. ]\n [ 2.5  4. ]]\n"


def refuse(tool, module, *flags):
    process = tool.execute(module, INPUTS, *flags)
    assert (process.returncode, process.stdout) == (1, ""), process.stderr
    return process.stderr


@pytest.mark.every_device
def test_gat_runs_without_llvm(tool, data, monkeypatch):
    checkpoint = np.load(data / "cora_gat.npz")
    inputs = [f"{data}/cora.npz:{key}" for key in ("x", "src_loops", "dst_loops")]
    for layer in "12":
        inputs += [checkpoint[key + layer] for key in ("w", "a_src", "a_dst", "a_bias")]
        inputs.append(checkpoint["b" + layer].reshape(checkpoint["a_src" + layer].shape))
    module = tool.compile(ROOT / "examples" / "gat.mlir")
    monkeypatch.setenv("LD_DEBUG", "files")
    process = tool.execute(module, inputs, "--output=out.npy")
    loaded = set(re.findall(r"file=(\S+)", process.stderr))
    assert str(module) in loaded
    assert not [name for name in loaded if re.search("LLVM|MLIR|Compiler", name)]
    np.testing.assert_allclose(np.load(tool.folder / "out.npy"), checkpoint["logits"], atol=1e-4)


def test_several_entries(tool):
    module = tool.compile(ROOT / "examples" / "sage.mlir", "--entry=mean", "--entry=max")
    inputs = ["[[1],[3]]", "[0,1]", "[0,0]", "[[0]]", "[[1]]"]
    assert tool.execute(module, inputs, "--entry=mean").stdout == "[[2.]\n [0.]]\n"
    assert tool.execute(module, inputs, "--entry=max").stdout == "[[3.]\n [0.]]\n"
    assert "there is no function @main; the module has @mean, @max" in refuse(tool, module)


def test_examples_specialise_and_gradients_compile(tool):
    flags = [f"--input={text}" for text in [*INPUTS, INPUTS[0]]]
    module = tool.compile(SPMM, "--grad=1", *flags)
    assert tool.execute(module, [*INPUTS, INPUTS[0]]).stdout == "[17. 39. 17.]\n"
    assert (
        "but the argument has [?, 2]"
        in tool.execute(module, ["[[1]]", *INPUTS[1:], "[[1]]"]).stderr
    )


def test_benchmark(tool):
    output = tool.execute(tool.compile(SPMM), INPUTS, "--benchmark=3", "--threads=1").stdout
    assert re.fullmatch(r'\{"compile_ms": 0.0+, .*"runs": 3, "threads": 1\}\n', output)


def test_a_newer_format_is_refused(tool):
    module = tool.compile(SPMM)
    assert tool.execute(module, INPUTS).stdout == PRINTED
    symbols = subprocess.check_output(["objdump", "-DF", module], text=True)
    offset = int(re.search(r"<edgewise_module> \(File Offset: (\w+)\)", symbols)[1], 16)
    with module.open("r+b") as stream:
        stream.seek(offset)
        stream.write(struct.pack("q", 99))
    assert "it has the format version 99, but this release reads up to 3" in refuse(tool, module)


def test_a_module_for_another_cpu_is_refused(tool):
    message = refuse(tool, tool.compile(SPMM, "--cpu=bdver2"))
    assert re.search("it is compiled for bdver2, but this CPU lacks .*xop", message)


def test_a_module_for_a_missing_gpu_is_refused(tool, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    message = refuse(tool, tool.compile(SPMM, "--device=cuda:0"))
    assert "cannot use cuda:0: there are 0 CUDA devices" in message


def test_what_is_not_a_module(tool):
    assert "No such file" in refuse(tool, "missing.so")
    assert "it is not a shared library; edgewise-compile makes one" in refuse(tool, SPMM)
    assert "not one that edgewise-compile has made" in refuse(
        tool, BUILD / "lib" / "libEdgewiseRuntime.so"
    )
    module = tool.compile(SPMM)
    whole = module.read_bytes()
    for size in (10, 100, 5000, len(whole) - 1):
        module.write_bytes(whole[:size])
        assert f"the file is truncated: it has only {size} bytes" in refuse(tool, module)


@pytest.mark.parametrize(
    ("flags", "path", "message"),
    [
        ([], os.environ["PATH"], "say where the module goes"),
        (["-o", "no/such.so"], os.environ["PATH"], "cannot write 'no/such.so'"),
        (
            ["-o", "a.so", "--entry=main", "--entry=main"],
            os.environ["PATH"],
            "@main is given twice",
        ),
        (["-o", "a.so"], "/nowhere", "there is no 'ld' on the PATH"),
    ],
    ids=range(4),
)
def test_a_failed_compilation_writes_nothing(tmp_path, flags, path, message):
    command = [BUILD / "bin" / "edgewise-compile", SPMM, *flags]
    process = subprocess.run(
        command, cwd=tmp_path, env={"PATH": path}, capture_output=True, text=True
    )
    assert (process.returncode, list(tmp_path.iterdir())) == (1, [])
    assert message in process.stderr


def test_the_c_example_builds_against_the_installed_package(tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    for arguments in (
        ["--install", BUILD, "--prefix", prefix],
        ["-S", ROOT / "examples" / "c", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", build],
    ):
        subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
    output = subprocess.check_output("./call-module", cwd=build, text=True)
    assert output == "10 12 0 0 2.5 4 \n5 6 0 0 4 6 \n"
