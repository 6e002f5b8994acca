"""Seeded random ops against paddle.geometric, where docs/semantics.md does not depart from it."""

import numpy as np
import pytest
from cases import TOLERANCES, assert_close, draw_case
from sampling import choose_seeds


def is_comparable(case):
    name, *kinds = case.op.split()
    if "div" in kinds and case.element.startswith("i"):
        return False
    # Paddle's kernels refuse empty tensors or give them other shapes.
    if any(operand.size == 0 for operand in case.operands):
        return False
    return name != "segment_reduce" or case.out_size is None


def compute_with_paddle(paddle, case):
    name, *kinds = case.op.split()
    operands = [
        paddle.to_tensor(array.astype(np.int64) if index >= len(case.elements) else array)
        for index, array in enumerate(case.operands)
    ]
    if name == "gather":
        return paddle.gather(*operands)
    if name == "segment_reduce":
        data, ids = operands
        order = paddle.argsort(ids, stable=True)
        return getattr(paddle.geometric, f"segment_{kinds[0]}")(data[order], ids[order])
    extra = {} if name == "send_uv" else {"out_size": case.out_size}
    return getattr(paddle.geometric, name)(*operands, *kinds, **extra)


@pytest.mark.parametrize("seed", choose_seeds(120))
def test_agrees_with_paddle(tool, paddle, seed):
    rng = np.random.default_rng([2, seed])
    case = None
    while not (case and is_comparable(case)):
        case = draw_case(rng, elements=("f32", "f64", "i32", "i64"), may_mix=False)
    ours = case.run(tool)[0]
    # Paddle gives [rows, 1] for two operands of rank 1.
    theirs = compute_with_paddle(paddle, case).numpy()
    theirs = theirs[:, 0] if ours.ndim == 1 and theirs.ndim == 2 else theirs
    # Its division is off by 1e-12 of the divisor, and it sums long rows in one run.
    assert_close(ours, theirs, 10 * TOLERANCES.get(case.element, 0), case.op)
