"""Writes the folder of scripts/gpu-bundle: a wheel, tests, benchmarks and modules."""

import itertools
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import test_models
from cases import TOLERANCES, Case, draw_case
from chains import Chain
from conftest import BUILD, ROOT
from sampling import choose_seeds
from test_cuda import WIDTHS, draw_hub

from benchmarks import graphs
from benchmarks.gpu import workloads

MAX_CASE_BYTES = 300_000
COPIED = (
    "benchmarks",
    "examples",
    *(f"test/python/{own}" for own in ("accelerate", "package", "support")),
)
RUN = """#!/bin/sh
set -e
cd "$(dirname "$0")"
python=${PYTHON:-python3}
[ -d site ] || "$python" -m pip install --quiet --no-index --no-deps --target site edgewise-*.whl
PYTHONPATH=$PWD/site EDGEWISE_DATA=$PWD/data exec "$python" -m benchmarks.gpu "$@"
"""


def compile_module(program, path, *flags):
    command = [BUILD / "bin" / "edgewise-compile", "-", "-o", path, "--device=cuda:0"]
    subprocess.run([*command, "--cpu=x86-64-v2", *flags], input=program, text=True, check=True)


def describe_op(case):
    expected = case.compute_expected()
    program = case.write_program([result.shape for result in expected])
    return program, case.inputs, expected, TOLERANCES.get(case.element, 0), None


def describe_gradient(program, function, arrays, inputs, flag):
    """Expects, of each gradient, its product with a direction: a finite difference."""
    rng = np.random.default_rng(0)
    cotangents = [rng.uniform(-1, 1, np.shape(result)) for result in function(arrays)]
    directions = [rng.uniform(-1, 1, array.shape) for array in arrays]

    def measure(index, step):
        moved = [a + step * directions[n] * (n == index) for n, a in enumerate(arrays)]
        return sum(np.vdot(*pair) for pair in zip(function(moved), cotangents, strict=True))

    slopes = [(measure(n, 1e-7) - measure(n, -1e-7)) / 2e-7 for n in range(len(arrays))]
    return program, [*inputs, *cotangents], slopes, 1e-4, (flag, directions)


def describe_model(model):
    rng = np.random.default_rng(0)
    arrays, edges = model.draw(40, np.float64), draw_hub(rng, 40)
    program = (test_models.EXAMPLES / model.file).read_text().replace("f32", "f64")

    def function(arrays):
        return [model.function(*arrays, src=edges[0], dst=edges[1])]

    return describe_gradient(program, function, arrays, model.arrange(arrays, *edges), model.grad)


def list_cases():
    """Yields a name, a program, inputs, what is expected, a tolerance, and a gradient's settings."""
    for seed in choose_seeds(150):
        case = draw_case(np.random.default_rng(seed), elements=("f16", "f32", "f64", "i32", "i64"))
        if (
            sum(array.nbytes for array in [*case.operands, *case.compute_expected()])
            < MAX_CASE_BYTES
        ):
            yield f"op-{seed}", *describe_op(case)
    rng = np.random.default_rng(0)
    for width, reduce in itertools.product(WIDTHS, ["sum", "max"]):
        src, dst = draw_hub(rng, 9)
        x, y = rng.random((9, width), np.float32), rng.random(len(src), np.float32)
        yield (
            f"hub-{width}-{reduce}",
            *describe_op(Case(f"send_ue_recv mul {reduce}", [x, y, src, dst])),
        )
    for seed in choose_seeds(20):
        chain = Chain(np.random.default_rng([4, seed]), "f64", length=5)
        flag = "--grad=" + ",".join(map(str, range(len(chain.arrays))))
        inputs = [*chain.arrays, chain.src, chain.dst]
        yield (
            f"chain-{seed}",
            *describe_gradient(chain.write_program(), chain.evaluate, chain.arrays, inputs, flag),
        )
    for name in ("gat", "gcn", "transformer"):
        yield f"model-{name}", *describe_model(test_models.MODELS[name])
    images = rng.random((2, 70, 9, 11), np.float32)
    yield "relayout", workloads.RELAYOUT, [images], [images.transpose(0, 2, 3, 1)], 0, None


def write_case(folder, name, program, inputs, expected, tolerance, gradient):
    flag, directions = gradient or (None, [])
    compile_module(program, folder / f"{name}.so", *filter(None, [flag]))
    groups = {"input": inputs, "expected": expected, "direction": directions}
    arrays = {f"{key}{n}": array for key, group in groups.items() for n, array in enumerate(group)}
    np.savez_compressed(folder / f"{name}.npz", tolerance=tolerance, **arrays)


def write_bundle(folder, wheel):
    for part in ("cases", "data", "site", *COPIED):
        shutil.rmtree(folder / part, ignore_errors=True)
    for old in folder.glob("edgewise-*.whl"):
        old.unlink()
    for part in COPIED:
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "test/python/conftest.py"):
        shutil.copyfile(ROOT / file, folder / file)
    shutil.copy(wheel, folder)
    for part in ("cases", "data"):
        (folder / part).mkdir()
    if path := graphs.find_data("tolokers"):
        shutil.copyfile(path, folder / "data" / path.name)
    (folder / "run").write_text(RUN)
    (folder / "run").chmod(0o755)

    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(write_case, folder / "cases", *case) for case in list_cases()]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    write_bundle(*map(Path, sys.argv[1:]))
