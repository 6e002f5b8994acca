"""Seeded random ops and graphs against the NumPy reference."""

import itertools
import re

import numpy as np
import pytest
import reference
from cases import MESSAGES, REDUCES, Case, draw_case, draw_values, pick
from sampling import choose_seeds

pytestmark = pytest.mark.every_device


@pytest.mark.parametrize("seed", choose_seeds(300))
def test_random_op(tool, seed):
    rng = np.random.default_rng(seed)
    flags = [f"--threads={pick(rng, [1, 2, 7])}"]
    flags += pick(rng, [[], ["--no-specialize"]])
    flags += pick(rng, [[], [], [], ["--cpu=x86-64"]])
    draw_case(rng).run(tool, *flags)


@pytest.mark.parametrize("seed", choose_seeds(40))
@pytest.mark.cpu_only
def test_one_op_stores_no_messages(tool, seed):
    case = draw_case(np.random.default_rng([6, seed]))
    program = case.write_program([result.shape for result in case.compute_expected()])
    fused = tool.print(program, case.inputs, "--emit=fused", *(["--no-specialize"] * (seed % 2)))
    per_edge_outputs = re.findall(r"outs\(%\w+ at (?:edge|uniform)", fused)
    assert len(per_edge_outputs) == (case.op.split()[0] in ("send_uv", "gather")), fused


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("element", "message", "reduce"), list(itertools.product(reference.DTYPES, MESSAGES, REDUCES))
)
def test_every_type_message_and_reduce(tool, element, message, reduce):
    rng = np.random.default_rng(0)
    x, y = draw_values(rng, (20, 3, 5), element), draw_values(rng, (50, 3, 1), element)
    src, dst = rng.integers(0, 20, (2, 50))
    op = f"send_ue_recv {message} {reduce}"
    Case(op, [x, y, src, dst], elements={0: element, 1: element}).run(tool)


@pytest.mark.parametrize("seed", choose_seeds(40))
def test_bits_depend_on_nothing_but_the_inputs(tool, seed):
    """Not on threads, on whether the edges are static, or on specialisation."""
    rng = np.random.default_rng([1, seed])
    case = draw_case(rng, elements=("f16", "f32", "f64"))
    outcomes = set()
    for threads, is_static in [(1, False), (2, True), (2, False), (7, False)]:
        case.is_static = is_static
        extra = ["--no-specialize"] if threads == 7 else []
        outcomes.add(case.run(tool, f"--threads={threads}", *extra)[0].tobytes())
    assert len(outcomes) == 1


@pytest.mark.sampled(1)
@pytest.mark.parametrize("width", [1, 16, 100])
@pytest.mark.parametrize("reduce", ["sum", "mean", "max"])
def test_long_rows_have_the_same_bits_on_every_path(tool, width, reduce):
    rng = np.random.default_rng(width)
    degrees = [4095, 4096, 4097, 8192, 8193, 30000, 0, 3]
    dst = rng.permutation(np.repeat(np.arange(len(degrees)), degrees))
    src = rng.integers(0, len(degrees), len(dst))
    x = rng.standard_normal((len(degrees), width), np.float32)
    y = rng.standard_normal(len(dst), np.float32)

    outcomes = set()
    orders = [slice(None), np.argsort(dst, kind="stable")]
    for order, is_static, threads in itertools.product(orders, [False, True], [1, 2, 7]):
        case = Case(f"send_ue_recv mul {reduce}", [x, y[order], src[order], dst[order]])
        case.is_static = is_static
        outcomes.add(case.run(tool, f"--threads={threads}")[0].tobytes())
    assert len(outcomes) == 1
