"""@ew.jit, against the same formulas in PyTorch."""

import edgewise as ew
import numpy as np
import pytest
import torch
from torch_reference import TORCH, TorchGraph

pytestmark = pytest.mark.on_test_device


def check_close(mine, theirs, leaves, **tolerances):
    torch.testing.assert_close(mine, theirs, **tolerances)
    assert mine.requires_grad == theirs.requires_grad
    if theirs.requires_grad:
        cotangent = torch.randn_like(theirs)
        gradients = (
            torch.autograd.grad(out, leaves, cotangent, materialize_grads=True)
            for out in (mine, theirs)
        )
        torch.testing.assert_close(*gradients, **tolerances)


# x is [N, 6], y is [N, 6] and w is [6, 4].
DENSE = {
    "arithmetic": lambda f, x, y, w: (2 - x) * y / (1.5 + abs(y)) + -x - 3 / (x * x + 1),
    "powers": lambda f, x, y, w: x**2 + abs(y) ** 0.5 + abs(x) ** y + 2**x + y**3,
    "comparisons": lambda f, x, y, w: f.where((x > y) & ~(y <= 0) | (x == 1), x, 2.0) * (x != y),
    "roots": lambda f, x, y, w: (
        f.sqrt(f.abs(x)) + f.rsqrt(f.exp(y)) + f.log(x * x) + f.log1p(y * y)
    ),
    "extremes": lambda f, x, y, w: f.maximum(x, y) * f.minimum(x, w[:, 0]),
    "reductions": lambda f, x, y, w: (
        x.sum(1, keepdim=True) + y.mean(0) + x.amax() + y.amin(-1)[:, None]
    ),
    "softmax": lambda f, x, y, w: f.softmax(x, dim=1),
    "slices": lambda f, x, y, w: x[:, 1:4] * y[..., ::2] + x[:, -1, None] + w[2, :3],
    "row_slices": lambda f, x, y, w: x[1:] - y[:-1] + x[0],
    "concat": lambda f, x, y, w: f.concat(
        [f.concat([x, y[:, :2]], -1), f.concat([y, x], 1)[:, :8]], 0
    ),
    "reshapes": lambda f, x, y, w: (
        (x.reshape(-1, 2, 3) * y.view(y.shape[0], 2, -1)).permute(0, 2, 1).flatten(1)
    ),
    "rows_as_numbers": lambda f, x, y, w: x.reshape(-1, 3).unsqueeze(1).squeeze(1) / x.shape[0],
    "products": lambda f, x, y, w: x @ w @ w.T + (y @ w[:, 0])[:, None],
    "gram": lambda f, x, y, w: x.T @ y,
    "batches": lambda f, x, y, w: x.reshape(-1, 2, 3) @ y.reshape(-1, 3, 2),
    "casts": lambda f, x, y, w: x.to(torch.float32).to(torch.float64) * (y * 3).to(torch.int32),
    "repetitions": lambda f, x, y, w: f.tanh(x) * f.tanh(x) + f.maximum(y * 2, y * 2),
    "trigonometry": lambda f, x, y, w: f.sin(x) * f.cos(y),
    "identity": lambda f, x, y, w: x,
}


@pytest.mark.parametrize("name", DENSE)
def test_dense(name):
    torch.manual_seed(0)
    traced = ew.jit(lambda *tensors: DENSE[name](ew, *tensors))
    for rows in (5, 11):
        leaves = [
            torch.randn(shape, dtype=torch.float64, requires_grad=True)
            for shape in [(rows, 6), (rows, 6), (6, 4)]
        ]
        before = ew.cache_info()
        check_close(traced(*leaves), DENSE[name](TORCH, *leaves), leaves)
    assert ew.cache_info() == before


@pytest.mark.parametrize(
    "name",
    ["relu", "leaky_relu", "elu", "sigmoid", "softplus", "silu", "gelu", "tanh", "erf", "abs"],
)
def test_activations(name):
    x = torch.tensor([-200, -9, -1, -1e-3, 0, 1e-3, 0.5, 9, 200.0], requires_grad=True)
    check_close(getattr(ew, name)(x), getattr(TORCH, name)(x), [x])
    torch.testing.assert_close(getattr(ew, name)(x.bfloat16()), getattr(TORCH, name)(x.bfloat16()))
    assert getattr(ew, name)(np.float32([np.nan])).tolist() == pytest.approx([np.nan], nan_ok=True)


# x is [N, 6], e is [E, 6] and w is [6, 6].
MESSAGES = {
    "gine": lambda f, g, x, e, w: x[: g.num_dst] + g.reduce(f.relu(g.at_src(x) + e), "sum"),
    "gated": lambda f, g, x, e, w: g.reduce(
        f.sigmoid(g.at_dst(x[: g.num_dst] @ w) + e) * g.at_src(x), "mean"
    ),
    "edge_conv": lambda f, g, x, e, w: g.reduce(
        f.tanh((g.at_src(x) - g.at_dst(x[: g.num_dst])) @ w), "max"
    ),
    "concat": lambda f, g, x, e, w: g.reduce(
        f.concat([g.at_src(x)[:, :2], e[:, 2:]], -1) @ w, "sum"
    ),
    "attention": lambda f, g, x, e, w: g.reduce(
        g.edge_softmax((g.at_src(x) * e).reshape(-1, 2, 3).sum(-1) / 3**0.5)[:, :, None]
        * g.at_src(x.reshape(-1, 2, 3)),
        "sum",
    ),
}


@pytest.mark.parametrize("name", MESSAGES)
def test_message_functions(name):
    torch.manual_seed(0)
    traced = ew.jit(lambda *arguments: MESSAGES[name](ew, *arguments))
    for num_src, num_dst, edges in [(9, 4, 30), (20, 20, 7)]:
        src, dst = torch.randint(num_src, (edges,)), torch.randint(num_dst, (edges,))
        leaves = [
            torch.randn(rows, 6, dtype=torch.float64, requires_grad=True)
            for rows in (num_src, edges, 6)
        ]
        before = ew.cache_info()
        mine = traced(ew.Graph(src, dst, (num_src, num_dst)), *leaves)
        check_close(mine, MESSAGES[name](TORCH, TorchGraph(src, dst, num_dst), *leaves), leaves)
    assert ew.cache_info() == before


@pytest.mark.cpu_only
@pytest.mark.parametrize("name", MESSAGES)
def test_nothing_is_stored_for_each_edge(name):
    edges = 200_000
    graph = ew.Graph(torch.randint(400, (2, edges)))
    x, e, w = (
        torch.randn(400, 6, requires_grad=True),
        torch.randn(edges, 6),
        torch.randn(6, 6, requires_grad=True),
    )
    traced = ew.jit(lambda *arguments: MESSAGES[name](ew, *arguments))
    out = traced(graph, x, e, w)
    assert ew._native.get_last_stats()[1] < edges
    out.sum().backward()
    # The cotangent of a matmul, if it needs that matmul's result, is a factor of two more matmuls.
    cotangent_bytes = e.nbytes if name == "edge_conv" else 0
    assert 0 <= ew._native.get_last_stats()[1] - cotangent_bytes < edges


def test_numbers_vary_and_flags_select():
    before = sum(ew.cache_info()[:2])

    @ew.jit
    def function(x, scale, *, mode="plain", twice=False):
        out = x * scale if scale > 0 else x
        return {
            "out": (-out if mode == "negative" else out) * (2 if twice else 1),
            "rows": x.shape[0],
        }

    x = np.ones(2)
    results = [
        function(x, 2.0),
        function(x, 3.0),
        function(x, -1.0),
        function(x, 3.0, mode="negative"),
        function(x, 3.0, twice=True),
    ]
    assert [each["out"][0] for each in results] == [2, 3, 1, -3, 6]
    assert function(np.ones(7), np.float32(5))["rows"] == 7
    assert sum(ew.cache_info()[:2]) == before + 4


def test_habits_of_pytorch_are_kept_or_refused():
    assert ew.jit(lambda x: x * 2 if x.dtype == torch.float32 else x)(torch.ones(1)) == 2
    with pytest.raises(TypeError, match="use amax"):
        ew.jit(lambda x: x.max(dim=1)[0])(torch.ones(2, 2))


def test_what_needs_the_number_of_rows_is_refused():
    for use, advice in [(len, r"use x.shape\[0\]"), (lambda x: x.squeeze(), "needs its axis")]:
        with pytest.raises(TypeError, match=advice):
            ew.jit(lambda x, use=use: x * use(x))(np.ones((2, 1)))


def test_a_softmax_along_an_empty_axis():
    assert ew.softmax(np.zeros((0, 4)), 0).shape == (0, 4)


def test_frameworks_cannot_take_a_traced_value(paddle):
    for function in (np.exp, np.sum, np.asarray, bool, float, list):
        with pytest.raises(TypeError):
            ew.jit(function)(np.ones(2))
    with pytest.raises((TypeError, ValueError)):
        ew.jit(lambda x: paddle.exp(x))(paddle.ones([2]))
    leaked = []
    ew.jit(lambda x: leaked.append(x) or x)(np.ones(2))
    with pytest.raises(TypeError, match="has returned"):
        leaked[0] + 1


def test_errors_point_at_the_line():
    @ew.jit
    def function(x, index):
        doubled = x * 2
        return ew.send_u_recv(doubled, index, index)

    line = function.__wrapped__.__code__.co_firstlineno + 3
    with pytest.raises(IndexError, match=rf"test_jit.py:{line}\b"):
        function(np.ones(2), np.array([2]))
    with pytest.raises(TypeError, match="src_index is float64") as caught:
        function(np.ones(2), np.array([2.0]))
    assert any(entry.name == "function" and entry.lineno + 1 == line for entry in caught.traceback)


@pytest.mark.cpu_only
def test_ir_and_explain():
    @ew.jit
    def attend(graph, z, from_, to):
        alpha = graph.edge_softmax(ew.leaky_relu(graph.send_uv(from_, to, "add"), 0.2))
        return graph.send_ue_recv(z, alpha[:, :, None], "mul", "sum")

    arguments = (ew.Graph([0, 1], [1, 1]), np.ones((2, 2, 3)), np.ones((2, 2)), np.ones((2, 2)))
    assert attend(*arguments).tolist() == [np.zeros((2, 3)).tolist(), np.ones((2, 3)).tolist()]
    assert "ew.edge_softmax" in attend.ir(*arguments)
    assert attend.emit("fused", *arguments).count("sweep.generic") == 1
    assert "cpu" in attend.explain(*arguments)


def test_dropout_follows_the_frameworks_seed(paddle):
    for seed, x in [
        (np.random.seed, np.ones(4000)),
        (torch.manual_seed, torch.ones(4000)),
        (paddle.seed, paddle.ones([4000])),
    ]:
        seed(1)
        first, second = ew.dropout(x, 0.75).tolist(), ew.dropout(x, 0.75).tolist()
        seed(1)
        assert ew.dropout(x, 0.75).tolist() == first != second
        assert set(first) == {0, 4} and 900 < first.count(4) < 1100
    x = torch.ones(50, requires_grad=True)
    out = ew.dropout(x)
    assert torch.equal(out, *torch.autograd.grad(out.sum(), x))
    assert torch.equal(ew.dropout(x, training=False), x)


def test_products_follow_autocast(paddle):
    product = ew.jit(lambda x, w: x @ w)
    x, w = torch.randn(5, 8, requires_grad=True), torch.randn(8, 3, requires_grad=True)
    with torch.autocast("cpu", torch.bfloat16):
        mine, theirs = product(x, w), x @ w
    check_close(mine, theirs, [x, w], atol=0.05, rtol=0.02)
    assert product(x, w).dtype == torch.float32
    assert product(paddle.ones([2, 2]), paddle.ones([2, 2])).dtype == paddle.float32
