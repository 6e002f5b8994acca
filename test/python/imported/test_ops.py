"""The ops of other producers, in forms that the exported models lack."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

NAN, INF = np.nan, np.inf

# Reductions

REDUCTION = """
func.func @main(%x: tensor<?x?x{T}>, %start: tensor<?x{T}>, %none: tensor<?xi32>) -> (tensor<?x{T}>, tensor<?xi32>) {{
  %out:2 = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
                           iterator_types = ["parallel", "reduction"]}}
      ins(%x : tensor<?x?x{T}>) outs(%start, %none : tensor<?x{T}>, tensor<?xi32>) {{
  ^bb0(%key: {T}, %best: {T}, %kept: i32):
    %j = linalg.index 1 : index
    %column = arith.index_cast %j : index to i32
    {test}
    %next = {update} : {T}
    %where = arith.select %leads, %column, %kept : i32
    linalg.yield %next, %where : {T}, i32
  }} -> (tensor<?x{T}>, tensor<?xi32>)
  return %out#0, %out#1 : tensor<?x{T}>, tensor<?xi32>
}}"""
SELECT = "arith.select %leads, %key, %best"
TOSA_TEST = """%more = arith.cmpf ugt, %key, %best : f32
    %sound = arith.cmpf ord, %best, %best : f32
    %leads = arith.andi %more, %sound : i1"""

# The type, the test and the update, in IR and then in NumPy, and whether it needs a loop.
REDUCTIONS = {
    "torch": ("f32", "cmpf ogt, %key, %best", "arith.maximumf %key, %best", np.greater, np.maximum, False),
    "last": ("f32", "cmpf oge, %best, %key", "arith.minimumf %best, %key", np.less_equal, np.minimum, False),
    "skips_nan": ("f16", "cmpf olt, %key, %best", SELECT, np.less, None, False),
    "tosa": ("f32", None, SELECT, lambda key, best: ~(key <= best) & (best == best), None, False),
    "unsigned": ("i8", "cmpi uge, %key, %best", SELECT, lambda key, best: key.view("u1") >= best.view("u1"), None, False),
    "unknown": ("f32", "cmpf ogt, %key, %best", "arith.subf %key, %best", np.greater, np.subtract, True),
}  # fmt: skip


@pytest.mark.every_device
@pytest.mark.sampled(1)
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions_keep_their_order(tool, name):
    """Tries every row of three keys, from every start."""
    type, test, update, leads, combine, needs_loop = REDUCTIONS[name]
    test = f"%leads = arith.{test} : {type}" if test else TOSA_TEST
    program = REDUCTION.format(T=type, test=test, update=update)
    values = [0, 1, 2, -1] if type == "i8" else [-INF, 1, 2, INF, NAN]
    dtype = {"i8": np.int8, "f16": np.float16, "f32": np.float32}[type]
    table = np.array(list(itertools.product(values, repeat=4)), dtype)
    x, best, kept = table[:, 1:].copy(), table[:, 0].copy(), np.full(len(table), -1, np.int32)

    found = tool.run(program, [x, best, kept], num_results=2)
    with np.errstate(invalid="ignore"):
        for column, key in enumerate(x.T):
            kept = np.where(leads(key, best), column, kept)
            best = combine(key, best) if combine else np.where(leads(key, best), key, best)
    assert_array_equal(found[0], best)
    assert_array_equal(found[1], kept)
    assert ("scf.for" in tool.print(program, [], "--emit=sweeps")) == needs_loop


RECURRENCE = """
func.func @main(%x: tensor<?x2x3xf64>, %start: tensor<2xf64>) -> (tensor<2xf64>, tensor<2xf64>) {
  %out:2 = linalg.reduce ins(%x, %x : tensor<?x2x3xf64>, tensor<?x2x3xf64>)
      outs(%start, %start : tensor<2xf64>, tensor<2xf64>) dimensions = [0, 2]
      (%a: f64, %b: f64, %sum: f64, %decayed: f64) {
    %half = arith.constant 0.5 : f64
    %total = arith.addf %a, %sum : f64
    %next = math.fma %decayed, %half, %b : f64
    linalg.yield %total, %next : f64, f64
  }
  return %out#0, %out#1 : tensor<2xf64>, tensor<2xf64>
}"""


@pytest.mark.parametrize("rows", [0, 4])
def test_recurrence_over_two_axes(tool, rows):
    x, start = np.random.default_rng(0).random((rows, 2, 3)), np.array([1.0, 2.0])
    weights = 0.5 ** np.arange(3 * rows)[::-1].reshape(rows, 1, 3)
    inputs = [x, start, np.zeros(2), np.ones(2)]
    found = tool.run(RECURRENCE, inputs, "--grad=0", "--with-results", num_results=3)
    assert_allclose(found[0], start + x.sum((0, 2)))
    assert_allclose(found[1], start * 0.5 ** (3 * rows) + (x * weights).sum((0, 2)))
    assert_allclose(found[2], np.broadcast_to(weights, x.shape))


MASKED = """
func.func @main(%x: tensor<?x?xf32>, %start: tensor<?xf32>) -> tensor<?xf32> {
  %out = linalg.reduce ins(%x : tensor<?x?xf32>) outs(%start : tensor<?xf32>) dimensions = [1] (%a: f32, %best: f32) {
    %max = arith.maximumf %a, %best : f32
    %nan = arith.cmpf uno, %a, %a : f32
    %next = arith.select %nan, %best, %max : f32
    linalg.yield %next : f32
  }
  return %out : tensor<?xf32>
}"""


def test_maximum_that_skips_nans(tool):
    inputs = [np.float32([[-3, NAN, -2], [NAN, NAN, NAN]]), np.float32([-9, -9])]
    assert_array_equal(tool.run(MASKED, inputs)[0], [-2, -9])
    assert "scf.for" not in tool.print(MASKED, [], "--emit=sweeps")


# Softmax, pads and index arithmetic

SOFTMAX = """
func.func @main(%x: tensor<?x?x3xf32>) -> tensor<?x?x3xf32> {
  %out = linalg.softmax dimension(1) ins(%x : tensor<?x?x3xf32>) outs(%x : tensor<?x?x3xf32>) -> tensor<?x?x3xf32>
  return %out : tensor<?x?x3xf32>
}"""


@pytest.mark.every_device
def test_softmax(tool):
    x, cotangent = np.random.default_rng(0).normal(size=(2, 4, 5, 3)).astype(np.float32)
    x[0] -= 1000
    x[1, 2] = -INF
    y = np.exp(x - x.max(1, keepdims=True))
    y /= y.sum(1, keepdims=True)
    found = tool.run(SOFTMAX, [x, cotangent], "--grad=0", "--with-results", num_results=2)
    assert_allclose(found[0], y, atol=1e-6)
    assert_allclose(found[1], y * (cotangent - (y * cotangent).sum(1, keepdims=True)), atol=1e-6)


PAD = """
func.func @main(%x: tensor<?x2xi64>, %low: index, %high: index) -> tensor<6x3xi64> {
  %out = tensor.pad %x low[%low, 1] high[%high, 0] {
  ^bb0(%i: index, %j: index):
    %offset = affine.apply affine_map<(i, j) -> (-3 * i - j)>(%i, %j)
    %value = index.casts %offset : index to i64
    tensor.yield %value : i64
  } : tensor<?x2xi64> to tensor<6x3xi64>
  return %out : tensor<6x3xi64>
}"""


@pytest.mark.every_device
def test_pad(tool):
    x, expected = np.arange(6).reshape(3, 2), -np.arange(18).reshape(6, 3)
    expected[2:5, 1:] = x
    assert_array_equal(tool.run(PAD, [x, 2, 1])[0], expected)


@pytest.mark.parametrize(
    ("low", "high", "message"),
    [(2, 2, "gives the extent 7 on axis 0"), (-1, 4, "takes 3 elements from -1 on")],
)
def test_bad_pads(tool, low, high, message):
    assert message in tool.refuse(PAD, [np.zeros((3, 2), np.int64), low, high])


ARITHMETIC = {
    "affine.apply affine_map<(a, b) -> (a floordiv 4 + b ceildiv 2 + a mod 3)>(%a, %b)": -2 + 2 + 2,
    "affine.min affine_map<(a)[b] -> (a, b - 20, 0)>(%a)[%b]": -17,
    "affine.max affine_map<(a)[b] -> (a, b * 2)>(%a)[%b]": 6,
    "affine.linearize_index [%b, %b] by (5, 7) : index": 24,
    "index.add %a, %b": -4,
    "index.ceildivs %a, %b": -2,
    "index.floordivs %a, %b": -3,
    "index.rems %a, %b": -1,
    "index.maxu %a, %b": -7,
    "index.shrs %a, %b": -1,
    "index.sizeof": 64,
}


def test_index_arithmetic(tool):
    body = "\n".join(f"%{number} = {op}" for number, op in enumerate(ARITHMETIC))
    results = ", ".join(f"%{number}" for number in range(len(ARITHMETIC)))
    types = ", ".join(["index"] * len(ARITHMETIC))
    program = f"func.func @main(%a: index, %b: index) -> ({types}) {{ {body}\nreturn {results} : {types} }}"
    assert tool.run(program, [-7, 3], num_results=len(ARITHMETIC)) == list(ARITHMETIC.values())
    assert "division by zero" in tool.refuse(program, [1, 0], num_results=len(ARITHMETIC))


# Assertions

ASSERTIONS = """
func.func @main(%x: tensor<?x?xf32>, %scale: f32) -> tensor<?x?xf32> {
  %zero = arith.constant 0.0 : f32
  %positive = arith.cmpf ogt, %scale, %zero : f32
  cf.assert %positive, "the scale {0} must be positive"
  %out = linalg.map ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) (%element: f32, %unused: f32) {
    %sound = arith.cmpf oge, %element, %zero : f32
    cf.assert %sound, "no element may be negative"
    %scaled = arith.mulf %element, %scale : f32
    linalg.yield %scaled : f32
  }
  return %out : tensor<?x?xf32>
}"""


@pytest.mark.every_device
def test_assertions(tool):
    x = np.ones((3, 4), np.float32)
    assert_array_equal(tool.run(ASSERTIONS, [x, 2])[0], 2 * x)
    assert "program.mlir:5:3: the scale {" in tool.refuse(ASSERTIONS, [x, 0])
    x[1:, 2] = -1
    message = "program.mlir:8:5: no element may be negative, at position 6"
    assert message in tool.refuse(ASSERTIONS, [x, 2, x], "--grad=0")


# Resources


def write_constant(type, data):
    blob = "" if data is None else f'w: "0x08000000{data.hex()}"'
    return f"""func.func @main() -> {type} {{
      %w = arith.constant dense_resource<w> : {type}
      return %w : {type}
    }}
    {{-# dialect_resources: {{ builtin: {{ {blob} }} }} #-}}"""


@pytest.mark.parametrize(
    ("element", "dtype"), [("i1", bool), ("i8", np.int8), ("f16", np.float16), ("index", np.int64)]
)
def test_resources(tool, element, dtype):
    values = (np.arange(10) % 3).astype(dtype)
    [out] = tool.run(write_constant(f"tensor<10x{element}>", values.tobytes()))
    assert_array_equal(out, values, strict=True)


def test_large_resource(tool):
    values = np.random.default_rng(0).integers(-128, 128, 2**24 + 1, np.int8)
    [out] = tool.run(write_constant(f"tensor<{len(values)}xi8>", values.tobytes()))
    assert np.array_equal(out, values)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "2:12: error: the file has no data for the resource 'w'"),
        (bytes(4), "2:12: error: the resource 'w' has 4 bytes, but 'tensor<3xf32>' needs 12"),
        (bytes(16), "has 16 bytes"),
    ],
)
def test_bad_resources(tool, data, message):
    assert message in tool.refuse(write_constant("tensor<3xf32>", data))


# What must be lowered first


@pytest.mark.parametrize(
    ("op", "name", "advice"),
    [
        ("%0 = tm_tensor.scatter {dimension_map = array<i64: 0>}", "tm_tensor.scatter", "ew.segment_reduce"),
        ('%0 = "torch.aten.relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>', "torch.aten.relu", "linalg-on-tensors"),
        ("%0 = builtin.unrealized_conversion_cast to !torch.vtensor<[2],f32>", "!torch.vtensor", "linalg-on-tensors"),
        ("%0 = tosa.exp %x : (tensor<2xf32>) -> tensor<2xf32>", "tosa.exp", "tosa-to-linalg"),
    ],
)  # fmt: skip
def test_other_dialects(tool, op, name, advice):
    program = f"func.func @main(%x: tensor<2xf32>) {{\n{op}\nreturn }}"
    [message, *_] = tool.refuse(program, num_results=0).splitlines()
    assert "program.mlir:2:" in message
    assert f"Edgewise cannot compile '{name}'" in message
    assert advice in message


# Branches

BROADCAST = """
!t = tensor<1x?xf32>
func.func @main(%x: !t, %n: index) -> !t {
  %c1 = arith.constant 1 : index
  %width = tensor.dim %x, %c1 : !t
  %is_one = arith.cmpi eq, %width, %c1 : index
  %out = scf.if %is_one -> !t {
    %empty = tensor.empty(%n) : !t
    %wide = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 0)>, affine_map<(i, j) -> (i, j)>],
                            iterator_types = ["parallel", "parallel"]} ins(%x : !t) outs(%empty : !t) {
    ^bb0(%in: f32, %unused: f32):
      linalg.yield %in : f32
    } -> !t
    scf.yield %wide : !t
  } else {
    scf.yield %x : !t
  }
  return %out : !t
}"""


@pytest.mark.parametrize("flags", [[], ["--no-specialize"]])
@pytest.mark.parametrize("width", [1, 3])
def test_a_branch_that_is_not_taken_may_contradict_the_extents(tool, width, flags):
    x = np.arange(1, width + 1, dtype=np.float32)[None]
    assert_array_equal(tool.run(BROADCAST, [x, 3], *flags)[0], np.broadcast_to(x, (1, 3)))


def test_a_seed_is_refused_with_the_way_out(tool):
    program = """
    ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
    func.func @main() -> tensor<i64> {
      %0 = ml_program.global_load @seed : tensor<i64>
      return %0 : tensor<i64>
    }"""
    assert "model.eval()" in tool.refuse(program)
