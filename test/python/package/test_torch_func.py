"""Derivatives of any order in the frameworks, and the transforms of torch.func."""

from pathlib import Path

import edgewise as ew
import numpy as np
import pytest
import torch
from conftest import ROOT
from torch import func
from torch.autograd import forward_ad
from torch_reference import TORCH, TorchGraph

pytestmark = pytest.mark.on_test_device

SRC, DST = torch.tensor([0, 1, 2, 3, 3, 0]), torch.tensor([1, 2, 0, 0, 1, 0])


def block(f, g, x, w):
    logits = (g.at_src(x) * g.at_dst(x)).sum(1, keepdim=True)
    return g.reduce(g.edge_softmax(logits) * f.tanh(g.at_src(x) @ w), "mean") ** 2


traced = ew.jit(lambda *inputs: block(ew, *inputs))


def ours(x, w):
    return traced(ew.Graph(SRC + 0, DST, 5), x, w)


def theirs(x, w):
    return block(TORCH, TorchGraph(SRC, DST, 5), x, w)


def draw(*shape):
    return torch.randn(*shape, dtype=torch.float64)


def total(f):
    return lambda x, w: f(x, w).sin().sum()


def use_duals(f, x, w):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(f(forward_ad.make_dual(x, x.cos()), w)).tangent


def pull_back_a_batch(f, x, w):
    y = f(x.requires_grad_(), w)
    return func.vmap(lambda seed: torch.autograd.grad(y, x, seed, retain_graph=True))(
        torch.stack([y.detach(), y.detach().cos()])
    )


TRANSFORMS = {
    "grad": lambda f, x, w: func.grad(total(f), (0, 1))(x, w),
    "vjp": lambda f, x, w: func.vjp(f, x, w)[1](x[:, :2]),
    "jvp": lambda f, x, w: func.jvp(f, (x, w), (x.cos(), w.cos())),
    "duals": use_duals,
    "jacrev": lambda f, x, w: func.jacrev(f, (0, 1))(x, w),
    "jacfwd": lambda f, x, w: func.jacfwd(f, 1)(x, w),
    "hessian": lambda f, x, w: func.hessian(total(f))(x, w),
    "jacrev of jacfwd": lambda f, x, w: func.jacrev(func.jacfwd(total(f), 1))(x, w),
    "vmap of grad": lambda f, x, w: func.vmap(func.grad(total(f), 1), (2, None))(
        torch.stack([x, x.cos(), -x], 2), w
    ),
    "grad of vmap": lambda f, x, w: func.grad(total(func.vmap(f, (None, 0))), 1)(
        x, torch.stack([w, w.cos()])
    ),
    "vmap of a backward pass": pull_back_a_batch,
    "functional hessian": lambda f, x, w: torch.autograd.functional.hessian(total(f), (x, w)),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms_agree_with_pytorch(name, monkeypatch):
    monkeypatch.delattr("edgewise._frameworks.torch_autograd._apply_to_each")
    x, w = draw(5, 3), draw(3, 2)
    torch.testing.assert_close(*(TRANSFORMS[name](f, x.clone(), w) for f in (ours, theirs)))


def test_a_batch_of_graphs_is_a_call_for_each():
    x, sources = draw(4, 2), torch.stack([SRC, DST])
    sums = func.vmap(lambda src: ew.send_u_recv(x, src, DST))(sources)
    expected = [torch.zeros_like(x).index_add(0, DST, x[src]) for src in sources]
    torch.testing.assert_close(sums, torch.stack(expected))


CALLS = {
    "a function": lambda x, y: ew.send_ue_recv(x, y, SRC, DST, "mul", "max", ties="split"),
    "a method": lambda x, y: ew.Graph(SRC, DST).edge_softmax(y * y) * x[0],
    "an activation": lambda x, y: ew.gelu(x) * ew.softplus(y[:4]),
}


@pytest.mark.parametrize("name", CALLS)
def test_pytorchs_own_checks_pass(name):
    leaves = draw(4, 2).requires_grad_(), draw(6, 2).requires_grad_()
    assert torch.autograd.gradcheck(CALLS[name], leaves, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(CALLS[name], leaves, check_fwd_over_rev=True)


def test_a_bound_module_has_second_derivatives():
    product = ew.compile(Path(ROOT / "examples/spmm.mlir")).main.bind(SRC, DST)
    x, weight = torch.randn(4, 2, requires_grad=True), torch.randn(6, requires_grad=True)
    outcomes = []
    for y in (product(x, weight), torch.zeros(4, 2).index_add(0, DST, x[SRC] * weight[:, None])):
        (slope,) = torch.autograd.grad(y.square().sum(), x, create_graph=True)
        outcomes.append(torch.autograd.grad(slope.square().sum(), (x, weight)))
    torch.testing.assert_close(*outcomes)


@pytest.mark.parametrize("name", ["GCNConv", "SAGEConv", "GATv2Conv"])
def test_layers_take_a_gradient_penalty(name, pyg):
    layers = [getattr(nn, name)(3, 2).double() for nn in (ew.nn, pyg.nn)]
    layers[0].load_state_dict(layers[1].state_dict())
    x, outcomes = draw(4, 3).requires_grad_(), []
    for layer in layers:
        y = layer(x, torch.stack([SRC, DST]))
        (slope,) = torch.autograd.grad(y.tanh().sum(), x, create_graph=True)
        slope.square().sum().backward()
        outcomes.append({name: each.grad for name, each in layer.named_parameters()})
    torch.testing.assert_close(*outcomes)


def test_the_second_derivative_of_relu_is_zero():
    x = draw(4, 2).requires_grad_()
    (slope,) = torch.autograd.grad(ew.relu(x).sum(), x, create_graph=True)
    assert not torch.autograd.grad(slope.sum(), x)[0].any()


def test_paddle_has_higher_derivatives(paddle):
    x, w = draw(5, 3), draw(3, 2)

    def differentiate(grad, y, x, w):
        (slope,) = grad((y * y).sum(), x, create_graph=True)
        (curvature,) = grad((slope * slope).sum(), x, create_graph=True)
        return grad((curvature * curvature).sum() + y.sum(), [x, w])

    leaves = [paddle.to_tensor(each.numpy(), stop_gradient=False) for each in (x, w)]
    got = differentiate(
        paddle.grad, traced(ew.Graph(SRC.numpy(), DST.numpy(), 5), *leaves), *leaves
    )
    expected = differentiate(
        torch.autograd.grad, theirs(x.requires_grad_(), w.requires_grad_()), x, w
    )
    for own, other in zip(got, expected, strict=True):
        np.testing.assert_allclose(own.numpy(), other.numpy(), rtol=1e-8, atol=1e-12)


def test_paddle_trains_on_a_gradient(paddle):
    x, w = draw(5, 3).requires_grad_(), draw(3, 2).requires_grad_()
    own_x, own_w = (paddle.to_tensor(each.detach().numpy(), stop_gradient=False) for each in (x, w))
    graph = ew.Graph(SRC.numpy(), DST.numpy(), 5)
    for grad, y, by in [
        (paddle.grad, traced(graph, own_x, own_w), own_x),
        (torch.autograd.grad, theirs(x, w), x),
    ]:
        (slope,) = grad(y.sum(), by, create_graph=True)
        ((slope * slope).sum() + y.sum()).backward()
    np.testing.assert_allclose(own_w.grad.numpy(), w.grad.numpy(), rtol=1e-8)


def test_tangents_pass_through_a_modules_loop():
    module = ew.compile("""
      !v = tensor<?xf64>
      func.func @main(%x: !v, %w: !v, %n: index) -> !v {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %y = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> !v {
          %sine = math.sin %h : !v
          %next = arith.mulf %sine, %w : !v
          scf.yield %next : !v
        }
        return %y : !v
      }""")
    x, w = draw(3), draw(3)
    torch.testing.assert_close(
        func.jacfwd(lambda x: module.main(x, w, 2))(x),
        func.jacfwd(lambda x: (x.sin() * w).sin() * w)(x),
    )


@pytest.mark.parametrize(("exponent", "expected"), [(0, [0, 0, 0]), (1, [1, 0, 0]), (2, [0, 2, 0])])
def test_powers_have_finite_derivatives_at_zero(exponent, expected):
    x = torch.zeros(1, requires_grad=True)
    y = ew.jit(lambda x, p: x**p)(x, exponent)
    for derivative in expected:
        (y,) = torch.autograd.grad(y, x, create_graph=True)
        assert y.item() == derivative


def test_members_may_draw_their_own_masks():
    masks = func.vmap(lambda x: ew.dropout(x, 0.5), randomness="different")(torch.ones(2, 200))
    assert set(masks.flatten().tolist()) == {0, 2}
    assert not torch.equal(*masks)


def test_layers_take_wrapped_edges_but_not_batched_ones():
    layer, x, edges = ew.nn.GCNConv(3, 2), torch.randn(4, 3), torch.stack([SRC, DST])
    slope = func.grad(lambda *inputs: layer(*inputs).sum())(x, edges)
    torch.testing.assert_close(
        slope, *torch.autograd.grad(layer(x.requires_grad_(), edges).sum(), x)
    )
    with pytest.raises(TypeError, match="under vmap"):
        func.vmap(layer, (None, 0))(x, torch.stack([edges, edges]))


def test_make_fx_is_refused():
    with pytest.raises(TypeError, match="make_fx"):
        func.linearize(ew.exp, draw(3))


@pytest.mark.cpu_only
def test_torch_compile_keeps_a_tangent():
    x = draw(4, 2)
    run = torch.compile(
        lambda x: func.jvp(lambda x: ew.send_u_recv(x, SRC, DST), (x,), (x,))[1], backend="eager"
    )
    torch.testing.assert_close(run(x), torch.zeros_like(x).index_add(0, DST, x[SRC]))
