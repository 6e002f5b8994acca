"""Edgewise as a part of PyTorch's and Paddle's autograd."""

import edgewise as ew
import numpy as np
import pytest
import torch

pytestmark = pytest.mark.on_test_device

SRC, DST = torch.tensor([0, 1, 2, 0, 3]), torch.tensor([1, 2, 1, 0, 1])


def leaf(*shape):
    return torch.randn(*shape, dtype=torch.float64, requires_grad=True)


def weighted_sum(x, y):
    return ew.send_ue_recv(x, y, SRC, DST, "mul")


def test_only_the_gradients_asked_for_are_computed():
    @ew.jit
    def scale(x, by):
        return x * by

    x, by = leaf(4, 3), leaf(3)
    calls = []
    with pytest.MonkeyPatch.context() as patch:
        framework = ew._frameworks.load_framework("torch")
        execute = framework.execute
        patch.setattr(framework, "execute", lambda *args: calls.append(execute(*args)) or calls[-1])
        scale(x, by.detach()).sum().backward()
        scale(x.detach(), by).sum().backward()
    assert [[tuple(each.shape) for each in call] for call in calls[1::2]] == [[(4, 3)], [(3,)]]


def test_several_results():
    @ew.jit
    def three(x):
        return x * 2, x > 0, x * x

    assert torch.autograd.gradcheck(lambda x: three(x)[::2], leaf(3))
    assert torch.autograd.gradcheck(lambda x: three(x)[2], leaf(3))


def test_an_unused_result_adds_nothing(paddle):
    both = ew.jit(lambda x: (x * 2, ew.sqrt(x)))
    x = torch.tensor([0.0, 1.0], requires_grad=True)
    both(x)[0].sum().backward()
    assert x.grad.tolist() == [2, 2]
    assert torch.autograd.grad(both(x + 3)[1][1], x)[0].tolist() == [0, 0.25]

    x = paddle.to_tensor([0.0, 1.0], stop_gradient=False)
    both(x)[0].sum().backward()
    assert x.grad.tolist() == [2, 2]


def test_an_unused_result_of_an_intermediate(paddle):
    """Paddle has by then scheduled the node that made the intermediate."""
    apart = ew.jit(lambda x, y: (x * 2, y * 3))
    x, y = (paddle.to_tensor([1.0, 2.0], stop_gradient=False) for _ in range(2))
    (apart(x, y * 2)[0] + y).sum().backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([2, 2], [1, 1])


def test_dropping_everything_has_the_gradient_zero():
    x = leaf(3, 4)
    ew.dropout(x, 1.0).sum().backward()
    assert x.grad.tolist() == [[0] * 4] * 3


def test_an_unreached_input_has_no_gradient(paddle):
    function = ew.jit(lambda x, y, z, mask: (ew.where(mask > 0, x, 0) * z.shape[0], y * 3))
    for make in (torch.tensor, paddle.to_tensor):
        x, y, z, mask = leaves = [make([1.0, -1.0]) for _ in range(4)]
        for each in leaves:
            each.requires_grad = True
        function(*leaves)[0].sum().backward()
        assert x.grad.tolist() == [2, 0]
        assert y.grad is None and z.grad is None and mask.grad is None

    first, second = function(leaf(2), torch.ones(2), leaf(2), leaf(2))
    assert first.requires_grad and not second.requires_grad


def test_only_what_the_backward_pass_reads_is_saved(paddle):
    graph, x = ew.Graph(SRC, DST), leaf(4, 2)
    h = x * 1
    h += graph.send_u_recv(h)
    h += ew.send_u_recv(h, SRC, DST)
    step = torch.eye(4, dtype=x.dtype).index_put((DST, SRC), x.new_ones(5), accumulate=True)
    torch.testing.assert_close(*(torch.autograd.grad(out.sum(), x) for out in (h, step @ step @ x)))

    saved = []
    weights = torch.ones(5, dtype=torch.float64)
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        graph.send_ue_recv(x, weights, "mul")
    assert len(saved) == 1 and saved[0] is weights

    x = paddle.to_tensor([1.0, 1.0, 1.0, 1.0], stop_gradient=False)
    h = x * 1
    h.add_(graph.send_u_recv(h)).sum().backward()
    assert x.grad.tolist() == [3, 2, 2, 2]


def test_a_compiled_program_keeps_the_same_contract():
    module = ew.compile("""
        !t = tensor<?xf64>
        func.func @main(%scale: !t {ew.static}, %x: !t, %y: !t) -> (!t, !t) {
          %scaled = arith.mulf %scale, %x : !t
          %root = math.sqrt %y : !t
          return %scaled, %root : !t, !t
        }""")
    x, y = leaf(2), leaf(2)
    h = x * 1
    out = module.main.bind([2, 3])(h, y)[0]
    h += 1
    out.sum().backward()
    assert x.grad.tolist() == [2, 3] and y.grad is None


def test_a_write_before_the_backward_pass(paddle):
    x, y = leaf(4, 2), torch.ones(5, dtype=torch.float64)
    out = weighted_sum(x, y)
    y += 1
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        out.sum().backward()

    y = np.ones(5)
    out = weighted_sum(x, y)
    y += 1
    out.add_(1).sum().backward()
    assert x.grad[:, 0].tolist() == [2, 1, 1, 1]

    x, y = paddle.to_tensor([1.0], stop_gradient=False), paddle.ones([1])
    out = ew.send_uv(x, y, [0], [0], "mul")
    y.add_(y)
    with pytest.raises(Exception, match=r"in.?place"):
        out.sum().backward()


def model(x, y, ids, size):
    h = ew.send_ue_recv(x.sin(), y, SRC, DST, "mul", "max", out_size=size)
    alpha = ew.edge_softmax(ew.send_uv(h, x, SRC, DST, "sub"), DST)
    h = ew.send_u_recv(alpha.cos(), [0, 1, 2, 0, 3], DST, "mean")
    return ew.segment_sum(h, ids, num_segments=3).tanh()


@pytest.mark.parametrize("dynamic", [False, True])
def test_torch_compile_has_no_graph_break(dynamic):
    torch.compiler.reset()
    compiled = torch.compile(model, fullgraph=True, dynamic=dynamic, backend="aot_eager")
    arguments = (leaf(4, 3), leaf(5), torch.tensor([0, 0, 1, 2, 2]), 6)
    mine, expected = compiled(*arguments), model(*arguments)
    torch.testing.assert_close(mine, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(out.sum(), arguments[:2]) for out in (mine, expected))
    )


def test_torch_compile_with_sizes_from_data():
    def pool(x, ids, size):
        return ew.segment_mean(ew.send_u_recv(x, SRC, DST, out_size=size), ids) * 2

    arguments = (leaf(4, 3), torch.tensor([0, 0, 2]), torch.tensor(3))
    mine, expected = torch.compile(pool, fullgraph=True)(*arguments), pool(*arguments)
    torch.testing.assert_close(mine, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(out.sum(), arguments[0]) for out in (mine, expected))
    )


def test_torch_compile_keeps_graphs_and_layers():
    graph, layer = ew.Graph(SRC, DST), ew.nn.GATConv(3, 2).double()

    def network(x):
        return layer(ew.relu(graph.send_u_recv(x * 2)), graph).sin()

    x = leaf(4, 3)
    torch.testing.assert_close(
        torch.compile(network, fullgraph=True, backend="aot_eager")(x), network(x)
    )
