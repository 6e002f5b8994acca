"""What was written against a release still works, and what was stored with it still opens.

Each folder here is named for a released commit, and was written by record.py with that commit's build.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import BUILD, ROOT
from record import DST, LAYERS, SRC, call_layer
from surface import list_surface, read_output

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.json"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)

X = np.float32([[1, -2], [3, 4], [-5, 6]])
W = np.float32([[1, 2], [0, -1]])
LOGITS = np.float32([0, 1, 2, 3, 1])
IDS = np.int64([0, 0, 1, 1, 1])
MAPS = np.arange(12, dtype=np.float32).reshape(2, 2, 1, 3)


def compute_graph_results():
    src, dst = np.array(SRC), np.array(DST)
    into = [dst == node for node in range(3)]
    powers = np.exp(LOGITS)
    return [
        [powers[edges] @ (X @ W + X)[src[edges]] / powers[edges].sum() for edges in into],
        [X[src[edges]].max(0) for edges in into],
        X[src] - X[dst],
        [X[src[segment == IDS]].mean(0) for segment in range(2)],
        X.sum(0),
    ]


NHWC = MAPS.transpose(0, 2, 3, 1)
CALLS = {
    "graph": ([X, W, LOGITS, np.int64(SRC), np.int64(DST), IDS], compute_graph_results()),
    "transforms": ([MAPS], [NHWC, NHWC, -NHWC]),
    "places": ([X], [2 * X, 2, 0, 1]),
}


def check_calls(tool, start):
    for entry, (inputs, expected) in CALLS.items():
        names = [f"out{number}.npy" for number in range(len(expected))]
        process = start(inputs, f"--entry={entry}", *(f"--output={name}" for name in names))
        assert process.returncode == 0, process.stderr
        for name, value in zip(names, expected, strict=True):
            np.testing.assert_allclose(np.load(tool.folder / name), value, rtol=1e-5)


@pytest.fixture(scope="module")
def surface():
    return list_surface(ROOT, BUILD)


def read_surface(release, part):
    released = json.loads((release / "surface.json").read_text())[part]
    assert released
    return released


@pytest.mark.parametrize("part", ["flags", "symbols", "declarations"])
def test_nothing_is_gone(release, surface, part):
    assert set(read_surface(release, part)) - set(surface[part]) == set()


def test_python_takes_the_released_calls(release, surface):
    def is_positional(parameter):
        return not parameter.startswith(("* ", "**"))

    for name, released in read_surface(release, "python").items():
        # A parameter may gain a default.
        present = [
            bare if (bare := each.partition("=")[0]) in released else each
            for each in surface["python"][name]
        ]
        positional = list(filter(is_positional, released))
        assert present[: len(positional)] == positional, name
        assert set(released) <= set(present), name
        assert all("=" in each for each in set(present) - set(released)), name


@pytest.mark.parametrize("name", ["printed.ir", "generic.ir", "bytecode.mlirbc"])
def test_ir_opens_whole_and_runs(release, tool, name):
    printed = read_output(BUILD / "bin" / "edgewise-opt", release / name)
    assert printed == (release / "printed.ir").read_text()
    check_calls(tool, lambda inputs, *flags: tool.invoke(release / name, inputs, *flags))


@pytest.mark.parametrize("name", ["cpu.so", "cuda.so"])
def test_modules_run(release, tool, emulator, name):
    check_calls(tool, lambda inputs, *flags: tool.execute(release / name, inputs, *flags))


def test_pickles_open(release, pyg):
    objects = pickle.loads((release / "objects.pickle").read_bytes())
    graph = objects["graph"]
    assert (graph.src.tolist(), graph.dst.tolist()) == (SRC, DST)
    assert graph.send_u_recv(np.float32([1, 10, 100])).tolist() == [101, 101, 10, 0]

    for name, make in LAYERS.items():
        theirs = make(pyg.nn)
        theirs.load_state_dict(objects[name].state_dict())
        torch.testing.assert_close(call_layer(name, objects[name]), call_layer(name, theirs))
