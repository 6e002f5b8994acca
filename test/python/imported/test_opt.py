"""What edgewise-opt lists, works."""

import re
import subprocess
from pathlib import Path

from conftest import BUILD

OPT = BUILD / "bin" / "edgewise-opt"
MODEL = Path(__file__).parent / "ir" / "mlp.mlir"


def run(*arguments, **options):
    return subprocess.run([OPT, *arguments], capture_output=True, text=True, **options)


def test_upstream_passes_run():
    listed = re.findall(r"^  (--[\w-]+)", run("--list-passes").stdout, re.M)
    passes = [flag for flag in listed if not re.search(r"\b(ew|ewrt|sweep)\b", flag)]
    assert {
        "--linalg-fuse-elementwise-ops",
        "--fold-tensor-subset-ops",
        "--scf-for-to-while",
    } <= set(passes)
    failures = {
        flag: process.stderr[:200] for flag in passes if (process := run(MODEL, flag)).returncode
    }
    assert failures == {}


def test_no_flag_of_llvm_or_of_plugins_is_listed():
    listed = run("--help-hidden").stdout
    assert "--mlir-print-ir-after-all" in listed
    assert re.findall(r"^  --(?:x86|aarch64|nvptx|instcombine|pgo|load)\S*", listed, re.M) == []
