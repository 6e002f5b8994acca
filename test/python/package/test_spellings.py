"""What people type inside @ew.jit, against the frameworks that they know it from."""

import edgewise as ew
import numpy as np
import pytest
import torch
from torch_reference import TORCH

pytestmark = pytest.mark.on_test_device

# x and y are [N, 6], and w is [6, 6].
PROGRAMS = {
    "layer_norm": lambda f, x, y, w: f.layer_norm(x, (6,), w[0], w[1], 1e-3),
    "layer_norm of two axes": lambda f, x, y, w: f.layer_norm(x.view(-1, 2, 3), [2, 3]),
    "norm": lambda f, x, y, w: x.norm(dim=1, keepdim=True) + y.norm(1, -1, True) + w.norm(),
    "norm of other orders": lambda f, x, y, w: x.norm(3, 1) + f.norm(y, float("inf"), dim=1),
    "norm at zero": lambda f, x, y, w: (x - x.detach()).norm(dim=1),
    "var": lambda f, x, y, w: x.var(1, keepdim=True) + y.var(0, unbiased=False) + w.var(),
    "std": lambda f, x, y, w: f.std(x, dim=0, correction=2) + y.std(dim=-1, keepdim=True),
    "clamp": lambda f, x, y, w: x.clamp(-0.5, 0.5) + f.clamp(y, min=0) + x.clamp(max=y),
    "clamp at its bounds": lambda f, x, y, w: (x - x.detach()).clamp(0, 1),
    "split": lambda f, x, y, w: f.concat([*x.split(4, 1)[::-1], *y.split([1, 5], dim=-1)], 1),
    "chunk": lambda f, x, y, w: f.stack(x.chunk(4, dim=1), 1) + f.chunk(w, 3)[1].sum(1),
    "unbind": lambda f, x, y, w: f.stack(x.unbind(1)[::-1], dim=-1),
    "cross": lambda f, x, y, w: f.cross(x[:, :3], y[:, 3:], dim=1),
    "detach": lambda f, x, y, w: x * y.detach() + y + (x - x).sqrt().detach(),
    "activations": lambda f, x, y, w: x.relu() + y.sigmoid().log() + x.tanh().exp() + y.softmax(1),
    "powers": lambda f, x, y, w: x.abs().pow(y) + y.square() + x.atan2(y),
    "size": lambda f, x, y, w: x.view(x.size(0), x.dim(), -1) * x.size()[-1],
    "transpose": lambda f, x, y, w: x.view(-1, 2, 3).transpose(1, 2).flatten(1, 2) @ w.t(),
    "matmul that broadcasts": lambda f, x, y, w: (x @ w.view(2, 6, 3)).sum(0) + y[:, :3],
    "matmul by one matrix": lambda f, x, y, w: x.view(-1, 2, 3) @ w[None, :3],
    "atan2 at the origin": lambda f, x, y, w: (x - x.detach()).atan2(y - y.detach()),
    "einsum": lambda f, x, y, w: f.einsum("ni,oi->no", x, w) + f.einsum("ni,ni", x, y),
    "einsum of three": lambda f, x, y, w: f.einsum("ni,ij,nj->n", x, w, y),
    "outer einsum": lambda f, x, y, w: f.einsum("...i,...j->...ji", x, y[:, :2]),
    "einsum over rows": lambda f, x, y, w: f.einsum("ni,nj->ij", [x, y]) + f.einsum("ij->ji", w),
    "einsum that broadcasts": lambda f, x, y, w: f.einsum("ni,ni->n", x, y[:, :1]),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_like_pytorch(name):
    if name == "clamp at its bounds" and torch.__version__ < "2.16":
        pytest.skip("older versions of PyTorch pass a gradient there")
    traced = ew.jit(lambda *tensors: PROGRAMS[name](ew, *tensors))
    for rows in (5, 9):
        shapes = [(rows, 6), (rows, 6), (6, 6)]
        leaves = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
        before = ew.cache_info()
        results = traced(*leaves), PROGRAMS[name](TORCH, *leaves)
        cotangent = torch.randn_like(results[1])
        ours, theirs = (
            (each, torch.autograd.grad(each, leaves, cotangent, allow_unused=True))
            for each in results
        )
        torch.testing.assert_close(ours, theirs)
    assert ew.cache_info() == before


def test_var_and_split_follow_numpy():
    x = np.arange(24.0).reshape(4, 6) ** 2
    variance, deviation = ew.jit(lambda x: (x.var(1), x.std(axis=0, ddof=1)))(x)
    np.testing.assert_allclose(variance, x.var(1))
    np.testing.assert_allclose(deviation, x.std(0, ddof=1))
    for sections in (2, [1, 4]):
        np.testing.assert_equal(ew.split(x, sections, 1), np.split(x, sections, 1))


def test_var_and_split_follow_paddle(paddle):
    x = paddle.arange(24.0).reshape([4, 6]) ** 2
    np.testing.assert_allclose(ew.var(x, 1).numpy(), x.var(1).numpy(), rtol=1e-5)
    for sections in (2, [1, -1, 2]):
        ours, theirs = ew.split(x, sections, 1), paddle.split(x, sections, 1)
        assert [each.tolist() for each in ours] == [each.tolist() for each in theirs]


def test_add_is_a_sum():
    graph, x = ew.Graph([0, 1, 1], [1, 1, 0]), np.float32([1, 10])
    assert graph.send_u_recv(x, "add").tolist() == [10, 11]
    assert graph.reduce(np.float32([1, 2, 4]), "add").tolist() == [4, 3]


def test_rows_are_looked_up_by_any_integers():
    table, indices = np.arange(12.0).reshape(4, 3), np.int8([[3, 0], [1, 1]])
    look_up = ew.jit(lambda table, indices: table[indices, 1:])
    np.testing.assert_array_equal(look_up(table, indices), table[indices, 1:])
    with pytest.raises(IndexError, match=r"\[2\] = 4"):
        look_up(table, np.int8([[0, 0], [4, 0]]))


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: x.cumsum(0), NotImplementedError, "no 'cumsum'; write it with"),
        (lambda x: x.relu_(), NotImplementedError, r"no 'relu_'.*\.relu\(\)"),
        (lambda x: x.index_add_(0, x, x), NotImplementedError, "'index_add_'.*graph.reduce"),
        (lambda x: ew.cumsum(x), NotImplementedError, "'cumsum'.*outside the function"),
        (lambda x: ew.cat([x, x]), NotImplementedError, "'cat'; use ew.concat"),
        (lambda x: x % 2, NotImplementedError, "no '%'"),
        (lambda x: x.var(False), TypeError, "the axis is False"),
        (lambda x: x.max(x), TypeError, "ew.maximum"),
        (lambda x: ew.cross(*[x.reshape(-1, 3, 2)] * 2), ValueError, "needs to be given its axis"),
        (lambda x: x[x > 0], TypeError, "mask.*ew.where"),
        (lambda x: x[x], TypeError, "float64, but must be integers"),
        (lambda x: x.split(4, 1), ValueError, "6 into 4 equal parts"),
        (lambda x: ew.cross(x, x), ValueError, "needs 3 on axis -1"),
        (lambda x: ew.layer_norm(x, 5), ValueError, r"must end in normalized_shape, \(5,\)"),
        (lambda x: ew.einsum("ii->i", x), ValueError, "diagonal"),
        (lambda x: ew.einsum("ij,jk->ik", x, x), ValueError, "'j' has the extents 6 and 2"),
        (lambda x: ew.einsum("ij->k", x), ValueError, "labels of its operands"),
    ],
)
def test_refusals_name_the_op(function, error, message):
    with pytest.raises(error, match=message):
        ew.jit(function)(np.ones((2, 6)))


def test_pytorchs_pair_of_values_and_indices_is_not_misread():
    with pytest.raises(TypeError, match=r"use amax\(axis\)"):
        ew.jit(lambda x: x - x.max(-1, keepdim=True)[0])(torch.ones(3, 2))
    assert ew.jit(lambda x: x.max(1)[0])(np.float32([[1, 2], [3, 4]])) == 2


def test_softplus_takes_its_beta():
    x = torch.randn(9, 4)
    torch.testing.assert_close(ew.softplus(x, beta=2.5), torch.nn.functional.softplus(x, 2.5))


def test_hasattr_works():
    assert ew.jit(lambda x: x + hasattr(x, "cumsum") + 2 * hasattr(x, "relu"))(np.zeros(1)) == 2
