import gc
import itertools
import json
import os
import subprocess
import sys
import zlib
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sampling import choose_cover

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("EDGEWISE_BUILD", ROOT / "build"))


# Over shared memory alone, with any number of ranks, and without mpirun's own messages.
MPIRUN = ["mpirun", "--quiet", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
MPIRUN += [
    "--mca",
    "pml",
    "ob1",
    "--mca",
    "btl",
    "self,vader",
    "--mca",
    "odls_base_sigkill_timeout",
    "0",
]


class Tool:
    """edgewise-run and its siblings, with a folder for their files."""

    path = BUILD / "bin" / "edgewise-run"

    def __init__(self, folder, device=None):
        self.folder = folder
        self.flags = [f"--device={device}"] if device else []
        self.launcher = []

    def on(self, ranks, *flags):
        """Returns this tool under mpirun."""
        other = Tool(self.folder)
        other.flags, other.launcher = [*self.flags, *flags], [*MPIRUN, "-n", str(ranks)]
        return other

    def start(self, path, file, inputs, flags, **options):
        """`file` is a path or a program's text. Inputs that are arrays are saved first."""
        if not isinstance(file, Path):
            (self.folder / "program.mlir").write_text(file)
            file = "program.mlir"
        command = [*self.launcher, path, file]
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

    def invoke(self, program, inputs=(), *flags, **options):
        return self.start(self.path, program, inputs, [*self.flags, *flags], **options)

    def compile(self, program, *flags):
        module = self.folder / "module.so"
        process = Tool(self.folder).start(
            BUILD / "bin" / "edgewise-compile", program, [], [*self.flags, *flags, "-o", module]
        )
        assert process.returncode == 0, process.stderr
        return module

    def execute(self, module, inputs, *flags):
        return self.start(BUILD / "bin" / "edgewise-exec", Path(module), inputs, flags)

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


def pytest_generate_tests(metafunc):
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if "every_device" in marks and "cpu_only" not in marks and "tool" in metafunc.fixturenames:
        metafunc.parametrize("tool", ["cpu", "cuda"], indirect=True)


def uses_test_device(item):
    marks = {mark.name for mark in item.iter_markers()}
    return "on_test_device" in marks and "cpu_only" not in marks and "tool" not in item.fixturenames


def sample_grids(items):
    for _, group in itertools.groupby(items, key=lambda item: item.function):
        grid = list(group)
        if mark := grid[0].get_closest_marker("sampled"):
            cases = [item.callspec.params for item in grid]
            grid = [grid[number] for number in choose_cover(cases, *mark.args)]
        yield from grid


def pytest_collection_modifyitems(config, items):
    """With EDGEWISE_TEST_DEVICE, only the Python package's own tests run."""
    kept = list(sample_grids(items))
    if not os.environ.get("EDGEWISE_TEST_SEEDS"):
        kept = [item for item in kept if not item.get_closest_marker("slow")]
    if os.environ.get("EDGEWISE_TEST_DEVICE"):
        kept = list(filter(uses_test_device, kept))
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


def pytest_collection_finish():
    """Spares the garbage collector the objects that the frameworks make on import."""
    gc.freeze()


@pytest.fixture
def emulator(request, monkeypatch):
    """Two emulated GPUs. Tests differ in the order in which warps run."""
    monkeypatch.setenv("EDGEWISE_EMULATE_CUDA", "2")
    if zlib.crc32(request.node.name.encode()) % 2:
        monkeypatch.setenv("EDGEWISE_EMULATE_REVERSE", "1")


@pytest.fixture
def tool(request, tmp_path):
    device = getattr(request, "param", None)
    if device == "cuda":
        request.getfixturevalue("emulator")
        # The two differ in their limits.
        device = f"cuda:{zlib.crc32(request.node.name.encode()) // 2 % 2}"
    return Tool(tmp_path, device)


@pytest.fixture(scope="session", autouse=True)
def kernel_cache(tmp_path_factory):
    """Keeps the Python package out of the user's own cache."""
    os.environ["EDGEWISE_CACHE_DIR"] = str(tmp_path_factory.mktemp("kernels"))


@pytest.fixture(autouse=True)
def seed_torch():
    """A test draws the same numbers whichever tests ran before it."""
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture(scope="session")
def paddle():
    paddle = pytest.importorskip("paddle")
    # With more, its maximum sometimes loses an edge.
    paddle.base.core.set_num_threads(1)
    return paddle


@pytest.fixture(scope="session")
def pyg():
    import torch

    # PyG's import needs this decorator, which PyTorch has dropped.
    torch.jit.script = getattr(torch.jit, "script", lambda function: function)
    import torch_geometric

    return torch_geometric


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("EDGEWISE_DATA")
    if not folder:
        pytest.skip("EDGEWISE_DATA does not name the folder of real graphs")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def real_models(data, pyg):
    """The modules `layers` and `models`, which define other people's layers and models."""
    folder = data.parent / "models"
    if not folder.is_dir():
        pytest.skip("there is no folder of models beside EDGEWISE_DATA")
    sys.path.insert(0, str(folder))
    return SimpleNamespace(**{name: import_module(name) for name in ("layers", "models")})


@pytest.fixture(scope="session")
def programs(data):
    folder = data.parent / "programs"
    if not folder.is_dir():
        pytest.skip("there is no folder of acceptance programs beside EDGEWISE_DATA")
    return folder
