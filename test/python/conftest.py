import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("EDGEWISE_BUILD", ROOT / "build"))


class Tool:
    """edgewise-run, with a folder for its files."""

    path = BUILD / "bin" / "edgewise-run"

    def __init__(self, folder):
        self.folder = folder

    def invoke(self, program, inputs=(), *flags, **options):
        """`program` is a path or its text. Inputs that are arrays are saved first."""
        if not isinstance(program, Path):
            (self.folder / "program.mlir").write_text(program)
            program = "program.mlir"
        command = [self.path, program]
        for index, value in enumerate(inputs):
            if isinstance(value, np.ndarray):
                np.save(self.folder / f"in{index}.npy", value)
                value = f"in{index}.npy"
            command.append(f"--input={value}")
        return subprocess.run(
            [*command, *flags],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )

    def print(self, program, inputs=(), *flags):
        process = self.invoke(program, inputs, *flags)
        assert process.returncode == 0, f"{process.stderr}\n{program}"
        return process.stdout

    def run(self, program, inputs=(), *flags, num_results=1):
        names = [f"out{index}.npy" for index in range(num_results)]
        assert self.print(program, inputs, *flags, *(f"--output={name}" for name in names)) == ""
        return [np.load(self.folder / name) for name in names]

    def benchmark(self, program, inputs, *flags):
        return json.loads(self.print(program, inputs, "--benchmark=2", *flags))

    def refuse(self, program, inputs=(), *flags, num_results=1):
        """Checks that the run fails cleanly and leaves no file. Returns its message."""
        outputs = [f"--output=refused{index}.npy" for index in range(num_results)]
        process = self.invoke(program, inputs, *outputs, *flags)
        assert (process.returncode, process.stdout) == (1, ""), process.stderr
        assert not [*self.folder.glob("refused*"), *self.folder.glob(".edgewise*")]
        return process.stderr


@pytest.fixture
def tool(tmp_path):
    return Tool(tmp_path)


@pytest.fixture(scope="session")
def paddle():
    import paddle

    # With more, its maximum sometimes loses an edge.
    paddle.base.core.set_num_threads(1)
    return paddle


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("EDGEWISE_DATA")
    if not folder:
        pytest.skip("EDGEWISE_DATA does not name the folder of real graphs")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def programs(data):
    folder = data.parent / "programs"
    if not folder.is_dir():
        pytest.skip("there is no folder of acceptance programs beside EDGEWISE_DATA")
    return folder
