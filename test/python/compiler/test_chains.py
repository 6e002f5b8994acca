"""Seeded random chains of edge and dense ops, as IR and through @ew.jit, against PyTorch."""

import re

import edgewise as ew
import numpy as np
import pytest
import torch
from cases import pick
from chains import Chain
from differences import check_gradients
from sampling import choose_seeds

pytestmark = pytest.mark.every_device

SEEDS = choose_seeds(100)


def draw_chain(family, seed, elements=("f32", "f64")):
    rng = np.random.default_rng([family, seed])
    return Chain(rng, pick(rng, elements), length=rng.integers(1, 12))


@pytest.mark.parametrize("seed", SEEDS)
def test_fused_and_unfused_agree_with_pytorch(tool, seed):
    chain = draw_chain(3, seed)
    expected, count = chain.expect(with_gradients=False), len(chain.results)
    # Returning the arguments last shows them as the ops have left them.
    chain.results += chain.arguments
    program = chain.write_program()

    outcomes = []
    for flags in (["--threads=1"], ["--threads=7"], ["--no-fuse"]):
        results = tool.run(program, chain.inputs, *flags, num_results=len(chain.results))
        expected.check(results[:count], program)
        outcomes.append([result.tobytes() for result in results])
        assert outcomes[-1][count:] == [array.tobytes() for array in chain.arrays]
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("seed", SEEDS)
def test_gradients_agree_with_pytorch(tool, seed):
    chain = draw_chain(4, seed)
    expected, program = chain.expect(with_gradients=True), chain.write_program()
    inputs = [*chain.inputs, *chain.cotangents]
    flags = [*chain.gradient_flags, "--memory=least" if seed % 4 == 3 else "--memory=balanced"]
    results = tool.run(program, inputs, *flags, num_results=len(expected.arrays))
    expected.check(results, program)


# The last has a small matmul before a minimum, which one pass fuses and the other stores.
@pytest.mark.on_test_device
@pytest.mark.parametrize("seed", sorted({*SEEDS, 123}))
def test_traced_chains_agree_with_pytorch(seed):
    chain = draw_chain(5, seed)
    if seed % 3 == 0:
        chain.add_unused_result()
    graph = ew.Graph(chain.src, chain.dst, chain.sizes["nodes"])
    traced = ew.jit(lambda g, tensors: chain.call(ew, g, tensors), fuse=seed % 8 != 7)

    dtype = getattr(torch, np.dtype(chain.dtype).name)
    ours = chain.differentiate(lambda tensors: traced(graph, tensors), dtype)
    theirs = chain.differentiate(chain.call_torch, torch.float64)
    program = chain.write_program()
    assert [each is None for each in ours] == [each is None for each in theirs], program
    chain.expect(with_gradients=True).check(chain.fill_gaps(ours), program)


def count_arithmetic(tool, program, *arguments):
    """Adds up that column of --explain."""
    # Otherwise the number of a softmax's rows would be known only at run time.
    program = re.sub(r"edge_softmax %\w+, %\w+", r"\g<0> out_size %nodes", program)
    header, *rows = tool.print(program, *arguments, "--explain").partition("\n\n")[0].splitlines()
    column = header.index("arithmetic")
    return sum(int(re.match(r"[\d,]+", row[column:])[0].replace(",", "")) for row in rows)


@pytest.mark.cpu_only
@pytest.mark.parametrize("seed", SEEDS)
def test_fusion_at_most_quadruples_the_arithmetic(tool, seed):
    for family in (3, 4, 5):
        chain = draw_chain(family, seed)
        program = chain.write_program()
        for inputs, flags in [
            (chain.inputs, []),
            ([*chain.inputs, *chain.cotangents], chain.gradient_flags[1:]),
        ]:
            fused, unfused = (
                count_arithmetic(tool, program, inputs, *flags, *own) for own in ([], ["--no-fuse"])
            )
            assert fused <= 4 * unfused, program


@pytest.mark.parametrize("seed", choose_seeds(20))
def test_the_references_gradients_agree_with_finite_differences(seed):
    chain = draw_chain(6, seed, ["f64"])
    gradients = chain.expect(with_gradients=True).arrays[len(chain.results) :]
    check_gradients(chain.evaluate, chain.arrays, chain.cotangents, gradients, 1e-5)


def test_results_of_half_precision_are_refused():
    """Rounding to f16 changes nothing in some chains, such as those without edges."""
    refused = changed = 0
    for seed in range(60):
        expected = draw_chain(3, seed, ["f32"]).expect(with_gradients=False)
        exact = [array.astype(np.float32) for array in expected.arrays]
        rounded = [array.astype(np.float16).astype(np.float32) for array in exact]
        expected.check(exact)
        changed += not all(map(np.array_equal, exact, rounded))
        try:
            expected.check(rounded)
        except AssertionError:
            refused += 1
    assert refused >= 0.9 * changed > 30
