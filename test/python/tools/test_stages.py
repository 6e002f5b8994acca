"""What one tool prints, any other runs or refuses."""

import subprocess

import numpy as np
import pytest
from conftest import BUILD, ROOT

SPMM = ROOT / "examples" / "spmm.mlir"
INPUTS = ["[[1,2],[3,4],[5,6]]", "[1,0.5,2]", "[0,1,2]", "[2,2,0]"]
STAGES = ["input", "sweeps", "fused", "placed", "scheduled", "buffers", "loops", "llvm-dialect"]
FLAGS = [
    "--ew-shard",
    "--ew-differentiate",
    "--ew-fuse",
    "--ew-assign-devices=machine=any device=cuda:0",
    *(
        f"--ew-pipeline=device={device} stage={stage}"
        for device in ("cpu", "cuda:0")
        for stage in STAGES
    ),
]


def optimize(text, flag):
    command = [BUILD / "bin" / "edgewise-opt", flag]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)


def check_ends_cleanly(process):
    assert process.returncode == 0 or (process.returncode == 1 and "error" in process.stderr), (
        process.args,
        process.stderr,
    )


@pytest.mark.parametrize("flag", FLAGS)
def test_the_output_of_a_stage(tool, emulator, flag):
    process = optimize(SPMM.read_text(), flag)
    assert process.returncode == 0, process.stderr
    text = process.stdout
    for other in FLAGS[:4]:
        check_ends_cleanly(optimize(text, other))
    check_ends_cleanly(tool.start(BUILD / "bin" / "edgewise-compile", text, [], ["-o", "m.so"]))
    for flags in (["--explain"], ["--emit=asm"], ["--grad=0", "--emit=asm"]):
        check_ends_cleanly(tool.invoke(text, [], *flags))

    for flags in ([], ["--shard"], ["--device=cuda:0"], ["--no-specialize"]):
        process = tool.invoke(text, INPUTS, "--output=out.npy", *flags)
        check_ends_cleanly(process)
        if process.returncode == 0:
            assert np.load(tool.folder / "out.npy").tolist() == [[10, 12], [0, 0], [2.5, 4]]
