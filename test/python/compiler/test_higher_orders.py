"""Generated programs in f64: higher derivatives, tangents and batches, against PyTorch."""

import edgewise as ew
import numpy as np
import pytest
import torch
from chains import Chain
from sampling import choose_seeds

pytestmark = pytest.mark.every_device


def draw_chain(family, seed, longest=8):
    rng = np.random.default_rng([family, seed])
    return Chain(rng, "f64", length=rng.integers(1, longest))


def trace(chain, **options):
    graph = ew.Graph(chain.src, chain.dst, chain.sizes["nodes"])
    traced = ew.jit(lambda g, tensors: chain.call(ew, g, tensors), **options)
    return lambda tensors: traced(graph, list(tensors))


def check_order(chain, order, **options):
    expected = chain.expect_from(lambda: chain.differentiate_again(chain.call_torch, order))
    expected.check(chain.differentiate_again(trace(chain, **options), order), chain.write_program())


@pytest.mark.on_test_device
@pytest.mark.parametrize("seed", choose_seeds(32))
def test_second_derivatives(seed):
    check_order(draw_chain(11, seed), 2, memory="least" if seed % 4 == 3 else "balanced")


@pytest.mark.on_test_device
@pytest.mark.parametrize("seed", choose_seeds(8))
def test_third_derivatives(seed):
    check_order(draw_chain(12, seed, longest=4), 3)


@pytest.mark.on_test_device
@pytest.mark.parametrize("seed", choose_seeds(24))
def test_tangents(seed):
    chain = draw_chain(13, seed)
    call = trace(chain)

    def theirs(leaves, tangents):
        return torch.autograd.functional.jvp(
            lambda *own: tuple(chain.call_torch(own)), leaves, tangents
        )[1]

    ours = chain.find_tangents(lambda *both: torch.func.jvp(lambda *own: call(own), *both)[1])
    chain.expect_from(lambda: chain.find_tangents(theirs)).check(ours, chain.write_program())


@pytest.mark.on_test_device
@pytest.mark.parametrize("seed", choose_seeds(24))
def test_a_batch_is_one_call(seed, monkeypatch):
    monkeypatch.delattr("edgewise._frameworks.torch_autograd._apply_to_each")
    chain = draw_chain(14, seed)
    axes = [0, *(0 if chain.rng.random() < 0.4 else None for _ in chain.arrays[1:])]
    leaves = [
        torch.tensor(array if axis is None else np.stack([array, chain.draw(value, 0.5)]))
        for array, value, axis in zip(chain.arrays, chain.arguments, axes, strict=True)
    ]

    def theirs():
        members = [
            chain.call_torch(
                [x if axis is None else x[at] for x, axis in zip(leaves, axes, strict=True)]
            )
            for at in range(2)
        ]
        return [torch.stack(own).numpy() for own in zip(*members, strict=True)]

    ours = torch.func.vmap(trace(chain), (axes,))(leaves)
    chain.expect_from(theirs).check([each.numpy() for each in ours], chain.write_program())


@pytest.mark.parametrize("seed", choose_seeds(16))
def test_then_grad(tool, seed):
    chain = draw_chain(15, seed)
    # As `differentiate_again` draws them.
    rng, count = np.random.default_rng(2), len(chain.arrays)
    directions = [rng.uniform(-1, 1, each.shape) for each in chain.arrays]
    by = [*range(count), *range(count + 2, count + 2 + len(chain.cotangents))]
    flags = [chain.gradient_flags[1], "--then-grad=" + ",".join(map(str, by))]
    inputs, program = [*chain.inputs, *chain.cotangents, *directions], chain.write_program()
    results = tool.run(program, inputs, *flags, num_results=len(by))
    chain.expect_from(lambda: chain.differentiate_again(chain.call_torch, 2)).check(
        results, program
    )
