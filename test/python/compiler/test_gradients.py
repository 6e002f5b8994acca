"""Gradients of single ops. test_chains.py has those of whole programs."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import reference
from cases import MESSAGES, REDUCES, Case, assert_close, draw_case, pick
from differences import check_gradients
from numpy.testing import assert_array_equal
from sampling import choose_seeds

pytestmark = pytest.mark.every_device


def run_gradients(tool, case, cotangent, *flags):
    count = sum(operand.dtype.kind == "f" for operand in case.operands)
    program = case.write_program([result.shape for result in case.compute_expected()])
    grad = "--grad=" + ",".join(map(str, range(count)))
    return tool.run(program, [*case.inputs, cotangent], grad, *flags, num_results=count)


@pytest.mark.parametrize("seed", choose_seeds(100))
def test_random_op(tool, seed):
    rng = np.random.default_rng([5, seed])
    case = draw_case(rng, elements=("f64",))
    # Duplicate edges tie, and only an equal share is the derivative.
    case.ties = "split" if case.op.split()[-1] in ("max", "min") else None
    cotangent = rng.uniform(-1, 1, case.compute_expected()[0].shape)
    gradients = run_gradients(tool, case, cotangent, *pick(rng, [[], ["--no-specialize"]]))

    def evaluate(operands):
        return replace(case, operands=operands + case.operands[len(operands) :]).compute_expected()[
            :1
        ]

    check_gradients(
        evaluate, case.operands[: len(gradients)], [cotangent], gradients, 1e-5, case.op
    )


SHAPES = {
    "plain": ((3, 4), (3, 4)),
    "y broadcast": ((3, 4), (3, 1)),
    "x broadcast": ((1, 4), (3, 4)),
}
EVERY_FORM = list(itertools.product(MESSAGES, REDUCES, SHAPES, [None, 4, 9]))


def draw_tied_case(message, reduce, shapes, out_size, ties):
    """Few distinct values, all exact under every message op, so that many edges tie."""
    rng = np.random.default_rng(0)
    x_features, y_features = SHAPES[shapes]
    x = rng.choice([-2.0, 1.0, 2.0], (6, *x_features))
    y = rng.choice([-1.0, 1.0, 2.0], (30, *y_features))
    src, dst = rng.integers(0, 6, 30), rng.integers(0, 4, 30)
    case = Case(f"send_ue_recv {message} {reduce}", [x, y, src, dst], out_size=out_size, ties=ties)
    return case, rng.uniform(-1, 1, case.compute_expected()[0].shape)


@pytest.mark.sampled(2)
@pytest.mark.parametrize(("message", "reduce", "shapes", "out_size"), EVERY_FORM[::2])
def test_split_ties_agree_with_pytorch(tool, message, reduce, shapes, out_size):
    import torch

    case, cotangent = draw_tied_case(message, reduce, shapes, out_size, "split")
    x, y = (torch.tensor(array, requires_grad=True) for array in case.operands[:2])
    src, dst = map(torch.tensor, case.operands[2:])
    messages = getattr(torch, message)(x[src], y)
    # PyTorch counts a row's initial value among the ties, so that must be none of the messages.
    initial = torch.full(cotangent.shape, 0.123, dtype=torch.float64)
    index, kind = (
        dst[:, None, None].expand_as(messages),
        {"max": "amax", "min": "amin"}.get(reduce, reduce),
    )
    out = initial.scatter_reduce(0, index, messages, kind, include_self=False)
    expected = torch.autograd.grad(out, [x, y], torch.tensor(cotangent))
    for ours, theirs in zip(run_gradients(tool, case, cotangent), expected, strict=True):
        assert_close(ours, theirs.numpy(), 1e-12)


@pytest.mark.sampled(2)
@pytest.mark.parametrize(("message", "reduce", "shapes", "out_size"), EVERY_FORM[1::2])
def test_all_ties_agree_with_paddle(tool, paddle, message, reduce, shapes, out_size):
    case, cotangent = draw_tied_case(message, reduce, shapes, out_size, None)
    x, y = (paddle.to_tensor(array, stop_gradient=False) for array in case.operands[:2])
    src, dst = map(paddle.to_tensor, case.operands[2:])
    # Paddle's own kernel sizes the gradient of x by the result, so both get the same shape
    # here; and its division is inexact, which would break the ties.
    rows = max(len(x), len(cotangent))
    wide = paddle.concat([x, paddle.zeros([rows - len(x), *x.shape[1:]], x.dtype)]).expand(
        [rows, 3, 4]
    )
    operands = (wide, 1 / y, src, dst, "mul") if message == "div" else (wide, y, src, dst, message)
    out = paddle.geometric.send_ue_recv(*operands, reduce)[: len(cotangent)]
    expected = paddle.grad(out, [x, y], paddle.to_tensor(cotangent))
    for ours, theirs in zip(run_gradients(tool, case, cotangent), expected, strict=True):
        assert_close(ours, theirs.numpy(), 1e-12)


@pytest.mark.parametrize(("ties", "share"), [(None, 6), ("all", 6), ("split", 3)])
def test_tie_rules(tool, ties, share):
    case = Case("segment_reduce max", [[5.0, 1.0, 5.0], [0, 0, 0]], ties=ties)
    assert_array_equal(run_gradients(tool, case, np.array([6.0]))[0], [share, 0, share])


@pytest.mark.parametrize("element", ["f16", "bf16", "f32"])
def test_every_maximum_has_a_winner(tool, element):
    """Its product is rounded in the result, but not where the edges are compared."""
    rng = np.random.default_rng(0)
    x, y = (reference.convert(rng.uniform(1, 2, (n, 20)), element) for n in (50, 400))
    src, dst = rng.integers(0, 50, 400), np.arange(400) % 50
    case = Case("send_ue_recv mul max", [x, y, src, dst], elements={0: element, 1: element})
    for_y = run_gradients(tool, case, np.ones_like(x))[1]
    assert (for_y.reshape(8, 50, 20) != 0).any(axis=0).all()


@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_half_gradients_sum_in_f32(tool, element):
    one = np.ones(1, reference.DTYPES[element])
    case = Case("gather", [one, np.zeros(4096, np.int64)], elements={0: element})
    assert_array_equal(run_gradients(tool, case, one.repeat(4096))[0], 4096 * one, strict=True)


def test_a_conversions_gradient_is_the_conversion_back(tool):
    case = Case("gather", [[1.0, 2.0], [1]], "f16")
    assert_array_equal(
        run_gradients(tool, case, np.float16([3]))[0], np.array([0.0, 3.0]), strict=True
    )


def write_function(body, arguments="%x: !t"):
    return f"!t = tensor<?xf64>\nfunc.func @main({arguments}) -> !t {{\n{body}\nreturn %y : !t }}"


UNARY = {
    **{
        name: getattr(np, name)
        for name in ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p"]
    },
    **{
        name: getattr(np, name)
        for name in ["sqrt", "cbrt", "sin", "cos", "tan", "sinh", "cosh", "tanh"]
    },
    **{f"a{name}": getattr(np, f"arc{name}") for name in ["sin", "cos", "tan", "sinh", "tanh"]},
    "rsqrt": lambda x: x**-0.5,
    "absf": np.abs,
    "floor": np.floor,
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
}
BINARY = {
    "math.powf": np.power,
    "math.atan2": np.arctan2,
    "math.copysign": np.copysign,
    "arith.remf": np.fmod,
    "arith.minimumf": np.minimum,
    "arith.maxnumf": np.fmax,
}


@pytest.mark.parametrize(
    ("op", "function"), [*((f"math.{k}", v) for k, v in UNARY.items()), *BINARY.items()]
)
def test_elementwise_ops(tool, op, function):
    rng = np.random.default_rng(0)
    count = 2 if op in BINARY else 1
    *arrays, cotangent = rng.uniform(0.1, 0.9, (count + 1, 19))
    names = ["%x", "%w"][:count]
    program = write_function(
        f"%y = {op} {', '.join(names)} : !t", ", ".join(f"{name}: !t" for name in names)
    )
    grad = "--grad=" + "0,1"[: 2 * count - 1]
    out, *gradients = tool.run(
        program, [*arrays, cotangent], grad, "--with-results", num_results=1 + count
    )
    assert_close(out, function(*arrays), 1e-13)
    check_gradients(lambda own: [function(*own)], arrays, [cotangent], gradients, 1e-6)
    narrow = [array.astype(np.float32) for array in arrays]
    [out] = tool.run(program.replace("f64", "f32"), narrow)
    assert_close(out, function(*narrow).astype(np.float32), 1e-6)


def test_scalar_arguments_and_extracted_elements(tool):
    body = """%c0 = arith.constant 0 : index
        %n = tensor.dim %x, %c0 : !t
        %first = tensor.extract %x[%c0] : !t
        %product = arith.mulf %s, %first : f64
        %all = tensor.splat %product[%n] : !t
        %y = arith.mulf %all, %x : !t"""
    program = write_function(body, "%x: !t, %s: f64, %unused: !t")
    for_x, for_s, for_unused = tool.run(
        program, ["[2,3]", 5, "[1]", "[1,10]"], "--grad=0,1,2", num_results=3
    )
    assert (for_x.tolist(), for_s.tolist(), for_unused.tolist()) == ([10 + 5 * 32, 100], 64, [0])


BITS = """%bits = arith.bitcast %x : !t to tensor<?xi64>
    %y = arith.bitcast %bits : tensor<?xi64> to !t"""
SQUARE = "%y = arith.mulf %x, %x : !t"


@pytest.mark.parametrize(
    ("body", "grad", "cotangent", "message"),
    [
        (BITS, "0", "[1]", "cannot differentiate 'arith.bitcast'"),
        (SQUARE, "1", "[1]", "it is 'index', and only floats have gradients"),
        (SQUARE, "2", "[1]", "cannot differentiate by argument 2: @main has 2"),
        (SQUARE, "x", "[1]", "each item of --grad takes a number"),
        (SQUARE, "0", "[1,2]", "has the extent 2 on axis 0, but that result has 1"),
    ],
)
def test_what_has_no_gradient_is_refused(tool, body, grad, cotangent, message):
    program = write_function(body, "%x: !t, %n: index")
    assert message in tool.refuse(program, ["[1]", 3, cotangent], f"--grad={grad}")
