"""Softmax, dropout, and upstream's ops on tensors."""

import numpy as np
import pytest
import reference
from cases import TOLERANCES, Case, assert_close, format_type
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.every_device

INF, NAN = np.inf, np.nan


def write_function(arguments, result, body):
    names = ", ".join(f"%{name}: {type}" for name, type in zip("abc", arguments, strict=False))
    return f"func.func @main({names}) -> {result} {{\n{body}\nreturn %out : {result} }}"


@pytest.mark.sampled(1)
@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64"])
@pytest.mark.parametrize("features", [(), (3,), (8, 9)])
def test_softmax(tool, element, features):
    rng = np.random.default_rng(0)
    logits = reference.convert(rng.uniform(-5, 5, (9000, *features)), element)
    dst = np.where(rng.random(9000) < 0.6, 3, rng.integers(0, 900, 9000))
    Case("edge_softmax", [logits, dst], elements={0: element}).run(tool)


def test_softmax_of_infinities(tool):
    logits = np.float32([-INF, 2, -INF, -INF, 1, INF, 1, NAN, 900, 900])
    [out] = Case("edge_softmax", [logits, np.arange(10) // 2]).run(tool)
    assert_array_equal(out, [0, 1, NAN, NAN, NAN, NAN, NAN, NAN, 0.5, 0.5])


def test_softmax_checks_its_destinations(tool):
    case = Case("edge_softmax", [np.float32([1, 2]), [0, 5]], out_size=5)
    assert "[1] = 5 is out of range [0, 5)" in tool.refuse(case.write_program([[2]]), case.inputs)


MATRIX = "tensor<?x?xf32>"
DROPOUT = write_function(
    [MATRIX, "f64", "i64"],
    MATRIX,
    f"%out = ew.dropout %a, %b, %c : ({MATRIX}, f64, i64) -> {MATRIX}",
)


@pytest.mark.parametrize("p", [0, 0.1, 0.6])
def test_dropout(tool, p):
    x = np.ones((20_000, 7), np.float32)
    masks = []
    for seed in (0, 1, 2**32, -5):
        [out] = tool.run(DROPOUT, [x, p, seed])
        assert_close(out, reference.dropout(x, p, seed), 1e-6)
        masks += [(out == 0).ravel(), np.roll((out == 0).ravel(), 1)]
    # Each is dropped with probability p, independently of its neighbour and of other seeds.
    together = np.array(masks, float) @ np.array(masks, float).T / x.size
    assert np.abs(together - np.where(np.eye(8), p, p * p)).max() < 0.006


def test_dropout_of_everything(tool):
    assert_array_equal(tool.run(DROPOUT, ["[[1, inf, nan]]", 1, 0])[0], [[0, 0, 0]])


@pytest.mark.parametrize("p", ["-0.5", "1.5", "nan"])
def test_dropout_checks_its_probability(tool, p):
    assert "needs a probability from 0 to 1" in tool.refuse(DROPOUT, ["[[1]]", p, 0])


@pytest.mark.parametrize("flags", [[], ["--no-specialize"]])
@pytest.mark.parametrize("element", ["f32", "f64", "f16", "bf16", "i32"])
@pytest.mark.parametrize("shape", [(0, 3, 2), (3, 0, 2), (1, 5, 1), (301, 70, 7), (50, 9, 37)])
def test_matmul(tool, shape, element, flags):
    rows, inner, columns = shape
    rng = np.random.default_rng(0)
    a, b, c = (
        reference.convert(rng.uniform(-9, 9, own), element)
        for own in [(rows, inner), (inner, columns), (rows, columns)]
    )
    type = format_type("??", element)
    body = f"%out = linalg.matmul ins(%a, %b : {type}, {type}) outs(%c : {type}) -> {type}"
    [out] = tool.run(write_function([type] * 3, type, body), [a, b, c], *flags)
    assert_close(
        out, reference.convert(a.astype(np.float64) @ b + c, element), TOLERANCES.get(element)
    )


def test_transposed_rows_and_indices(tool):
    body = f"""%out = linalg.generic {{iterator_types = ["parallel", "parallel"],
          indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>]}}
          ins(%a : {MATRIX}) outs(%b : {MATRIX}) {{
        ^bb0(%x: f32, %y: f32):
          %j = linalg.index 1 : index
          %integer = arith.index_cast %j : index to i32
          %float = arith.sitofp %integer : i32 to f32
          %sum = arith.addf %x, %float : f32
          linalg.yield %sum : f32
        }} -> {MATRIX}"""
    a = np.arange(37 * 150, dtype=np.float32).reshape(37, 150)
    for flags in ([], ["--no-specialize"]):
        [out] = tool.run(write_function([MATRIX] * 2, MATRIX, body), [a, a.T], *flags)
        assert_array_equal(out, a.T + np.arange(37))


def test_stored_booleans(tool):
    body = f"%out = arith.cmpf olt, %a, %b : {MATRIX}"
    a = np.arange(33, dtype=np.float32).reshape(3, 11)
    [out] = tool.run(write_function([MATRIX] * 2, "tensor<?x?xi1>", body), [a, a[::-1]])
    assert_array_equal(out, a < a[::-1], strict=True)


def test_exp_keeps_special_values(tool):
    x = np.float32([[-INF, -200, -80, 0, 88, 89, INF, NAN]])
    [out] = tool.run(write_function([MATRIX], MATRIX, f"%out = math.exp %a : {MATRIX}"), [x])
    np.testing.assert_allclose(out, [[0, 0, np.exp(-80), 1, np.exp(88), INF, INF, NAN]], rtol=1e-6)


def test_leaky_relu_keeps_special_values(tool):
    x = np.float32([-INF, -3, -1e-45, -0.0, 0.0, 1e-45, 3, INF, NAN])
    type = format_type(x.shape, "f32")
    body = f"""%slope = arith.constant dense<0.25> : {type}
        %leak = arith.mulf %a, %slope : {type}
        %out = arith.maximumf %a, %leak : {type}"""
    [out] = tool.run(write_function([type], type, body), [x])
    assert_array_equal(out, np.float32([-INF, -0.75, 0, 0, 0, 1e-45, 3, INF, NAN]))
    assert_array_equal(np.signbit(out[:-1]), np.signbit(x[:-1]))


@pytest.mark.parametrize(("element", "large"), [("f16", 2048), ("bf16", 256)])
def test_fusion_keeps_every_rounding(tool, element, large):
    type = format_type("?", element)
    body = f"%sum = arith.addf %a, %b : {type}\n%out = arith.subf %sum, %a : {type}"
    assert tool.print(write_function([type] * 2, type, body), [f"[{large}]", "[1]"]) == "[0.]\n"


INTEGERS = "tensor<?xi32>"


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("divsi", [-3, -(2**31)]),
        ("remsi", [-1, 0]),
        ("floordivsi", [-4, -(2**31)]),
        ("divui", [2**31 - 4, 0]),
    ],
)
def test_integer_division_never_traps(tool, op, expected):
    program = write_function([INTEGERS] * 2, INTEGERS, f"%out = arith.{op} %a, %b : {INTEGERS}")
    assert_array_equal(tool.run(program, [f"[-7, {-(2**31)}]", "[2, -1]"])[0], expected)
    assert "integer division by zero" in tool.refuse(program, ["[1]", "[0]"])
    assert "integer division by zero" in tool.refuse(program.replace(INTEGERS, "i32"), [1, 0])


@pytest.mark.parametrize("flags", [[], ["--no-specialize"]])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%out = arith.addf %a, %b : T", "axis 0 has the extents 2 and 3"),
        (
            "%out = linalg.matmul ins(%a, %a : T, T) outs(%a : T) -> T",
            "needs the extent 3 on axis 0 of operand 1, but finds 2",
        ),
        ("%out = tensor.concat dim(1) %a, %b : (T, T) -> T", "the extents 2 and 3 on axis 0"),
        (
            "%out = tensor.extract_slice %a[1, 0] [%c, %c] [1, 1] : T to T",
            "takes 2 elements from 1 on, 1 apart, on axis 0, of extent 2",
        ),
        (
            "%0 = tensor.expand_shape %a [[0], [1, 2]] output_shape [%c, %c, 2] : T into tensor<?x?x2xf32>\n"
            "%out = tensor.collapse_shape %0 [[0, 1], [2]] : tensor<?x?x2xf32> into tensor<?x2xf32>",
            "cannot expand axis 1, of extent 3, into 4 elements",
        ),
    ],
)
def test_extents_are_checked(tool, body, message, flags):
    result = "tensor<?x2xf32>" if "collapse" in body else MATRIX
    program = write_function([MATRIX, MATRIX, "index"], result, body.replace("T", MATRIX))
    inputs = [np.ones((2, 3), np.float32), np.ones((3, 3), np.float32), 2]
    assert message in tool.refuse(program, inputs, *flags)


def test_a_loop_keeps_its_shapes(tool):
    body = f"""%c0 = arith.constant 0 : index
        %out = scf.for %i = %c0 to %c step %c iter_args(%h = %a) -> {MATRIX} {{
          scf.yield %b : {MATRIX}
        }}"""
    program = write_function([MATRIX, MATRIX, "index"], MATRIX, body)
    assert "from 1 to 2, but a loop must keep its shapes" in tool.refuse(
        program, ["[[1]]", "[[1],[2]]", 1]
    )
    assert "has the step 0, but it must be positive" in tool.refuse(program, ["[[1]]", "[[1]]", 0])


def test_other_elementwise_ops(tool):
    floats = "tensor<?xf32>"
    body = f"""%power = math.fpowi %a, %b : {floats}, {INTEGERS}
        %sin, %cos = math.sincos %a : {floats}
        %out = math.clampf %power to [%cos, %sin] : {floats}"""
    a, b = np.float32([0.9, 0.9, 0.9]), np.int32([1, 3, 9])
    [out] = tool.run(write_function([floats, INTEGERS], floats, body), [a, b])
    assert_close(out, np.clip(a**b, np.cos(a), np.sin(a)).astype(np.float32), 1e-6)


def test_reshape_to_a_computed_shape(tool):
    body = f"""%two = arith.constant 2 : index
        %shape = tensor.from_elements %b, %two : tensor<2xindex>
        %out = tensor.reshape %a(%shape) : ({MATRIX}, tensor<2xindex>) -> {MATRIX}"""
    program = write_function([MATRIX, "index"], MATRIX, body)
    assert_array_equal(tool.run(program, ["[[1,2,3,4]]", 2])[0], [[1, 2], [3, 4]])
    assert "cannot reshape 4 elements into 6" in tool.refuse(program, ["[[1,2,3,4]]", 3])
