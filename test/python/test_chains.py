"""Seeded random chains of edge and dense ops."""

import os

import numpy as np
import pytest
from cases import assert_close, pick
from chains import Chain
from differences import check_gradients

pytestmark = pytest.mark.every_device

NUM_SEEDS = int(os.environ.get("EDGEWISE_TEST_SEEDS", 150))


@pytest.mark.parametrize("seed", range(NUM_SEEDS))
def test_fused_and_unfused_agree_with_numpy(tool, seed):
    rng = np.random.default_rng([3, seed])
    chain = Chain(rng, pick(rng, ["f32", "f64"]), length=rng.integers(2, 12))
    # Returning the arguments last shows them as the ops have left them.
    expected = chain.evaluate([array.astype(np.float64) for array in chain.arrays])
    chain.results += chain.arguments
    program, inputs = chain.write_program(), [*chain.arrays, chain.src, chain.dst]

    outcomes = []
    for flags in (["--threads=1"], ["--threads=7"], ["--no-fuse"]):
        results = tool.run(program, inputs, *flags, num_results=len(chain.results))
        for result, wanted in zip(results, expected, strict=False):
            tolerance = 2e-3 if chain.element == "f32" else 1e-10
            assert_close(result, np.asarray(wanted, result.dtype), tolerance, program)
        for result, argument in zip(results[len(expected) :], chain.arrays, strict=True):
            assert result.tobytes() == argument.tobytes()
        outcomes.append([result.tobytes() for result in results])
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("seed", range(NUM_SEEDS))
def test_gradients_agree_with_finite_differences(tool, seed):
    rng = np.random.default_rng([4, seed])
    chain = Chain(rng, "f64", length=rng.integers(1, 9))
    cotangents = [rng.uniform(-1, 1, np.shape(result)) for result in chain.evaluate(chain.arrays)]
    program = chain.write_program()
    gradients = tool.run(
        program,
        [*chain.arrays, chain.src, chain.dst, *map(np.asarray, cotangents)],
        "--grad=" + ",".join(map(str, range(len(chain.arrays)))),
        num_results=len(chain.arrays),
    )
    check_gradients(chain.evaluate, chain.arrays, cotangents, gradients, 1e-5, program)
