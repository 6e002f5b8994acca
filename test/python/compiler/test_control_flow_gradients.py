"""Gradients through scf.if and scf.for, and ew.gradient, against PyTorch."""

import numpy as np
import pytest
import torch

pytestmark = pytest.mark.every_device

NODES, EDGES = 12, 40
HEAD = """
!x = tensor<?x4xf64>
!w = tensor<4x4xf64>
!i = tensor<?xi64>
func.func private @spread(%x: !x, %src: !i, %dst: !i) -> !x {
  %y = ew.send_u_recv mean %x, %src, %dst : (!x, !i, !i) -> !x
  return %y : !x
}
func.func private @layer(%x: !x, %w: !w, %src: !i, %dst: !i) -> !x {
  %y = func.call @spread(%x, %src, %dst) : (!x, !i, !i) -> !x
  %z = linalg.matmul ins(%y, %w : !x, !w) outs(%x : !x) -> !x
  %h = math.tanh %z : !x
  return %h : !x
}
func.func @main(%x: !x, %w: !w, %src: !i, %dst: !i, %n: index) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
"""
LAYER = "func.call @layer(%h, %w, %src, %dst) : (!x, !w, !i, !i) -> !x"


def repeat(count, step, h):
    for at in range(count):
        h = step(h, at)
    return h


def with_two_values(layer, spread, x, n):
    h, scale = x, 0.5
    for at in range(1, n, 2):
        h, scale = layer(h) * scale + x, scale * at + h[0, 1]
    return h * scale


# Each has its body, which defines %y, and the same in PyTorch.
PROGRAMS = {
    "a recurrent layer": (
        f"""%y = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> !x {{
          %next = {LAYER}
          scf.yield %next : !x
        }}""",
        lambda layer, spread, x, n: repeat(n, lambda h, _: layer(h), x),
    ),
    "a linear loop": (
        """%y = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> !x {
          %mean = func.call @spread(%h, %src, %dst) : (!x, !i, !i) -> !x
          %next = arith.addf %mean, %x : !x
          scf.yield %next : !x
        }""",
        lambda layer, spread, x, n: repeat(n, lambda h, _: spread(h) + x, x),
    ),
    "a branch": (
        f"""%h = math.sin %x : !x
        %is_many = arith.cmpi ugt, %n, %c2 : index
        %y = scf.if %is_many -> !x {{
          %next = {LAYER}
          scf.yield %next : !x
        }} else {{
          scf.yield %x : !x
        }}""",
        lambda layer, spread, x, n: layer(x.sin()) if n > 2 else x,
    ),
    "a branch in nested loops": (
        f"""%y = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %x) -> !x {{
          %inner = scf.for %j = %c0 to %i step %c1 iter_args(%h = %outer) -> !x {{
            %is_first = arith.cmpi eq, %j, %c0 : index
            %next = scf.if %is_first -> !x {{
              %own = {LAYER}
              scf.yield %own : !x
            }} else {{
              %own = arith.mulf %h, %x : !x
              scf.yield %own : !x
            }}
            scf.yield %next : !x
          }}
          scf.yield %inner : !x
        }}""",
        lambda layer, spread, x, n: repeat(
            n, lambda h, i: repeat(i, lambda h, j: h * x if j else layer(h), h), x
        ),
    ),
    "a scalar, and a value that the result does not need": (
        f"""%half = arith.constant 0.5 : f64
        %rows = tensor.dim %x, %c0 : !x
        %last:3 = scf.for %i = %c1 to %n step %c2 iter_args(%h = %x, %scale = %half, %unused = %x) -> (!x, f64, !x) {{
          %own = {LAYER}
          %scales = tensor.splat %scale[%rows] : !x
          %next = math.fma %own, %scales, %x : !x
          %word = arith.index_cast %i : index to i64
          %number = arith.sitofp %word : i64 to f64
          %element = tensor.extract %h[%c0, %c1] : !x
          %next_scale = math.fma %scale, %number, %element : f64
          %nan = math.sqrt %h : !x
          scf.yield %next, %next_scale, %nan : !x, f64, !x
        }}
        %scales = tensor.splat %last#1[%rows] : !x
        %y = arith.mulf %last#0, %scales : !x""",
        with_two_values,
    ),
}


def write_program(name):
    return f"{HEAD}{PROGRAMS[name][0]}\nreturn %y : !x\n}}"


def draw_case(name, count):
    """Returns the inputs, a cotangent and two directions, and the first and second derivatives."""
    rng = np.random.default_rng(count)
    src, dst = rng.integers(NODES - 2, size=(2, EDGES))
    x, w, seed, dx, dw = (
        torch.tensor(rng.uniform(-1, 1, (rows, 4))) for rows in (NODES, 4, NODES, NODES, 4)
    )
    inputs = [x.numpy(), w.numpy(), src, dst, np.int64(count), seed.numpy(), dx.numpy(), dw.numpy()]
    means = torch.zeros(NODES, NODES, dtype=x.dtype).index_put(
        (torch.tensor(dst), torch.tensor(src)), torch.tensor(1.0, dtype=x.dtype), accumulate=True
    )
    means /= means.sum(1, keepdim=True).clamp(min=1)

    def loss(x, w):
        y = PROGRAMS[name][1](lambda h: (means @ h @ w + h).tanh(), means.matmul, x, count)
        return (y * seed).sum()

    first = torch.func.grad(loss, (0, 1))
    return inputs, first(x, w), torch.func.vjp(first, x, w)[1]((dx, dw))


def check(results, expected):
    for result, other in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, other, rtol=1e-9, atol=1e-11)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("count", [0, 4])
@pytest.mark.parametrize("name", PROGRAMS)
def test_first_and_second_derivatives(tool, name, count):
    inputs, first, second = draw_case(name, count)
    program = write_program(name)
    check(tool.run(program, inputs[:6], "--grad=0,1", num_results=2), first)
    check(tool.run(program, inputs, "--grad=0,1", "--then-grad=0,1", num_results=2), second)


GRADIENTS = """
func.func @first(%x: !x, %w: !w, %src: !i, %dst: !i, %n: index, %seed: !x) -> (!x, !w) {
  %dx, %dw = ew.gradient @main(%x, %w, %src, %dst, %n, %seed) by [0, 1]
      : (!x, !w, !i, !i, index, !x) -> (!x, !w)
  return %dx, %dw : !x, !w
}
func.func @second(%x: !x, %w: !w, %src: !i, %dst: !i, %n: index, %seed: !x, %u: !x, %v: !w) -> (!x, !w, !x, !w) {
  %all:4 = ew.gradient @first(%x, %w, %src, %dst, %n, %seed, %u, %v) by [0, 1] with_results
      : (!x, !w, !i, !i, index, !x, !x, !w) -> (!x, !w, !x, !w)
  return %all#0, %all#1, %all#2, %all#3 : !x, !w, !x, !w
}"""


@pytest.mark.parametrize("name", ["a recurrent layer", "a branch"])
def test_gradients_inside_a_program(tool, name):
    inputs, first, second = draw_case(name, 3)
    program = write_program(name) + GRADIENTS
    check(tool.run(program, inputs, "--entry=second", num_results=4), [*first, *second])
    check(tool.run(program, inputs, "--entry=first", "--grad=0,1", num_results=2), second)


def test_one_tensor_as_two_arguments_has_two_gradients(tool):
    program = """
      !v = tensor<?xf32>
      func.func private @f(%a: !v, %b: !v) -> !v {
        %square = arith.mulf %a, %a : !v
        %y = arith.mulf %square, %b : !v
        return %y : !v
      }
      func.func @main(%x: !v) -> (!v, !v) {
        %da, %db = ew.gradient @f(%x, %x, %x) by [0, 1] : (!v, !v, !v) -> (!v, !v)
        return %da, %db : !v, !v
      }"""
    check(tool.run(program, [np.float32([2, 3])], num_results=2), [[16, 54], [8, 27]])


def test_single_elements_have_second_derivatives(tool):
    program = """
      func.func @main(%x: tensor<2xf64>) -> tensor<2xf64> {
        %c1 = arith.constant 1 : index
        %a = tensor.extract %x[%c1] : tensor<2xf64>
        %square = arith.mulf %a, %a : f64
        %pair = tensor.from_elements %square, %a : tensor<2xf64>
        %set = tensor.insert %square into %x[%c1] : tensor<2xf64>
        %y = arith.mulf %pair, %set : tensor<2xf64>
        return %y : tensor<2xf64>
      }"""
    # The results are x0 * x1^2 and x1^3.
    inputs = np.float64([[2, 3], [1, 1], [1, 10]])
    check(tool.run(program, list(inputs), "--grad=0", "--then-grad=0", num_results=1), [[60, 226]])


@pytest.mark.cpu_only
@pytest.mark.parametrize("name", ["a recurrent layer", "a branch in nested loops"])
def test_loops_on_three_ranks(tool, name):
    inputs, first, _ = draw_case(name, 3)
    ranks = tool.on(3, "--shard", "--threads=1")
    check(ranks.run(write_program(name), inputs[:6], "--grad=0,1", num_results=2), first)


@pytest.mark.cpu_only
def test_a_module_holds_a_function_and_its_gradient(tool):
    program = """func.func @cube(%x: f32) -> f32 {
      %square = arith.mulf %x, %x : f32
      %y = arith.mulf %square, %x : f32
      return %y : f32
    }"""
    module = tool.compile(
        program, "--entry=cube", "--grad=0", "--grad-name=slope", "--input=0", "--input=0"
    )
    assert tool.execute(module, [], "--list-functions").stdout.split() == ["cube", "slope"]
    assert float(tool.execute(module, [2], "--entry=cube").stdout) == 8
    assert float(tool.execute(module, [2, 1], "--entry=slope").stdout) == 12
