"""Programs that fusion must neither get wrong nor make slower."""

import re

import edgewise as ew
import numpy as np
import pytest
import torch
from rounding import Expected
from torch_reference import TORCH, TorchGraph

pytestmark = pytest.mark.on_test_device


def check_with_gradients(function, src, dst, num_nodes, shapes, **options):
    """`function` takes `f`, the graph, and an f32 tensor for each shape."""
    arrays = [
        torch.randn(shape) / max(shape[0] if len(shape) == 2 else 1, 1) ** 0.5 for shape in shapes
    ]

    def run(call, dtype):
        leaves = [array.to(dtype).requires_grad_() for array in arrays]
        out = call(*leaves)
        cotangent = torch.arange(out.numel()).view(out.shape).remainder(7).sub(3).to(dtype)
        return [
            each.detach().numpy() for each in (out, *torch.autograd.grad(out, leaves, cotangent))
        ]

    graph, traced = (
        ew.Graph(src, dst, num_nodes),
        ew.jit(lambda *each: function(ew, *each), **options),
    )
    reference = TorchGraph(src, dst, num_nodes)
    expected = Expected(
        lambda: run(lambda *each: function(TORCH, reference, *each), torch.float64), np.float32, 384
    )
    expected.check(run(lambda *each: traced(graph, *each), torch.float32))


def draw_edges(num_nodes, num_edges):
    return np.random.default_rng(0).integers(num_nodes, size=(2, num_edges))


@pytest.mark.parametrize(
    "function",
    [
        lambda f, g, x: f.tanh(x) * f.tanh(x),
        lambda f, g, x: f.exp(x) + f.exp(x),
        lambda f, g, x: f.where(x > 0, x * 2, x * 2),
        lambda f, g, x: g.reduce(g.at_src(x) * g.at_src(x)),
        lambda f, g, x: f.tanh(x).T @ f.tanh(x),
    ],
)
def test_a_subexpression_as_both_operands(function):
    check_with_gradients(function, *draw_edges(5, 9), 5, [(5, 3)])


def edge_mlp(f, g, x, w1, w2):
    return g.reduce(f.relu(f.relu((g.at_src(x) - g.at_dst(x)) @ w1) @ w2))


@pytest.mark.parametrize("fuse", [True, False])
def test_an_mlp_on_edges(fuse):
    shapes = [(20, 128), (128, 128), (128, 128)]
    check_with_gradients(edge_mlp, *draw_edges(20, 120), 20, shapes, fuse=fuse)


def test_no_matmul_is_repeated():
    arguments = ew.Graph(draw_edges(20, 120)), np.ones((20, 128)), *[np.ones((128, 128))] * 2
    fused, unfused = (
        ew.jit(lambda *each: edge_mlp(ew, *each), fuse=fuse).emit("fused", *arguments)
        for fuse in (True, False)
    )
    assert fused.count("sweep.fold") == unfused.count("sweep.fold") == 2
    assert fused.count("sweep.generic") == 4 < unfused.count("sweep.generic")
    assert all(kernel.count("sweep.fold") <= 1 for kernel in re.split("sweep.generic", fused))


@pytest.mark.parametrize("width", [4, 8, 16])
def test_no_small_matmul_is_nested_in_another(width):
    def deep(g, x, w):
        return g.reduce(ew.relu(ew.relu(g.at_src(x) @ w) @ w) @ w)

    arguments = ew.Graph(draw_edges(20, 120)), np.ones((20, width)), np.ones((width, width))
    kernels = ew.jit(deep).emit("fused", *arguments).split("sweep.generic")
    assert max(kernel.count("sweep.fold") for kernel in kernels) == 1


def mesh_block(f, g, x, e, w1, b1, w2, b2, w3, b3, scale, shift):
    h = f.relu(f.concat([g.at_src(x), g.at_dst(x), e], 1) @ w1 + b1)
    h = f.relu(h @ w2 + b2) @ w3 + b3
    h = h - h.mean(1, keepdim=True)
    return g.reduce(h * f.rsqrt((h * h).mean(1, keepdim=True) + 1e-5) * scale + shift)


def test_the_edge_block_of_meshgraphnet():
    shapes = [(20, 32), (70, 32), (96, 32), (32,), *[(32, 32), (32,)] * 2, (32,), (32,)]
    check_with_gradients(mesh_block, *draw_edges(20, 70), 20, shapes)


def test_a_softmax_has_rows_for_nodes_without_edges():
    def attend(f, g, x, e):
        return g.reduce(g.edge_softmax(e)[:, :, None] * g.at_src(x.reshape(-1, 2, 2)))

    nodes = 10**6 if ew.get_places(1)[0].type == "cpu" else 10**4
    check_with_gradients(attend, [0, 1], [0, 0], nodes, [(nodes, 4), (2, 2)])


SOFTMAX_OF_FEWER_ROWS = """
    !t = tensor<?xf32>
    !i = tensor<?xi64>
    func.func @main(%e: !t, %dst: !i, %few: index, %many: index) -> !t {
      %alpha = ew.edge_softmax %e, %dst out_size %few : (!t, !i) -> !t
      %terms = arith.mulf %alpha, %e : !t
      %out = ew.segment_reduce sum %terms, %dst out_size %many : (!t, !i) -> !t
      return %out : !t
    }"""


@pytest.mark.every_device
def test_a_softmax_may_have_fewer_rows_than_its_sum(tool):
    (out,) = tool.run(
        SOFTMAX_OF_FEWER_ROWS,
        ["[2, 2]", "[0, 0]", 1, 10**6 // (1 + 99 * ("cuda" in tool.flags[0]))],
    )
    assert out[0] == 2 and not out[1:].any()


def test_scalar_extents_on_a_gpu():
    """The estimate of sizes meets a row count that is an argument."""
    check_with_gradients(
        lambda f, g, x: g.send_u_recv(x).flatten(1), *draw_edges(5, 9), 5, [(5, 2, 3)]
    )
