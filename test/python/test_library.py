"""The compiler library as a Python wheel will carry it."""

import re
import shlex
import subprocess
import sys

from conftest import BUILD, ROOT, Tool

COMPILER = BUILD / "lib" / "libEdgewiseCompiler.so"
RUNTIME = BUILD / "lib" / "libEdgewiseRuntime.so"


def read_output(*command):
    return subprocess.check_output(command, text=True)


def test_nothing_loads_a_shared_llvm():
    assert not re.search("LLVM|MLIR|z3|omp\\.so", read_output("ldd", Tool.path))


def test_the_runtime_holds_no_llvm():
    assert not re.search("llvm::|mlir::", read_output("nm", "--demangle", RUNTIME))


def test_the_compiler_exports_only_its_c_api():
    symbols = read_output("nm", "--dynamic", "--defined-only", "--just-symbols", COMPILER).split()
    assert "ewProgramCompile" in symbols
    assert [symbol for symbol in symbols if not symbol.startswith("ew")] == []


JIT_IN_PYTHON = """
import ctypes as c, sys
import paddle

class Tensor(c.Structure):
    _fields_ = [("data", c.c_void_p), ("dtype", c.c_int), ("rank", c.c_int),
                ("shape", c.c_int64 * 16), ("place", c.c_int * 2)]

source = b'''func.func @main() -> tensor<?xf16> {
  %data = arith.constant dense<[1.0, 2.0, 4.0]> : tensor<3xf16>
  %ids = arith.constant dense<[1, 0, 1]> : tensor<3xi32>
  %out = ew.segment_reduce sum %data, %ids : (tensor<3xf16>, tensor<3xi32>) -> tensor<?xf16>
  return %out : tensor<?xf16>
}'''
library = c.CDLL(sys.argv[1])
library.ewExecutableGetFunction.restype = c.c_void_p
program, executable, result = c.c_void_p(), c.c_void_p(), Tensor()
size = c.c_size_t(len(source))
assert library.ewProgramCreate(source, size, b"test", b"main", c.byref(program)) == 0
assert library.ewProgramCompile(program, None, c.byref(executable)) == 0
library.ewProgramDestroy(program)
function = c.c_void_p(library.ewExecutableGetFunction(executable))
assert library.ewCall(function, None, c.c_size_t(0), c.byref(result), c.c_size_t(1), None) == 0
print(c.string_at(result.data, 2 * result.shape[0]).hex())
"""


def test_the_jit_runs_in_a_process_that_holds_a_framework():
    # 2.0 and 5.0, in f16.
    assert read_output(sys.executable, "-c", JIT_IN_PYTHON, COMPILER) == "00400045\n"


def test_the_demo_runs():
    output = read_output(sys.executable, ROOT / "examples" / "demo.py", Tool.path)
    assert "agrees with NumPy" in output


def test_the_readme_shows_what_happens():
    readme = (ROOT / "README.md").read_text()
    assert (
        re.search("```mlir\n(.*?)```", readme, re.S)[1] in (ROOT / "examples/spmm.mlir").read_text()
    )
    arguments, output = re.search(
        r"\$ build/bin/edgewise-run (.*?)(?<!\\)\n(.*?)```", readme, re.S
    ).groups()
    command = [Tool.path, *shlex.split(arguments.replace("\\\n", ""))]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == output
