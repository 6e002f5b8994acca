"""What the libraries link and export, and the demo."""

import re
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


def test_the_demo_runs():
    output = read_output(sys.executable, ROOT / "examples" / "demo.py", Tool.path)
    assert "agrees with NumPy" in output
