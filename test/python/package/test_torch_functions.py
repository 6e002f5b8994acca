"""PyTorch's functions and modules inside @ew.jit."""

import edgewise as ew
import pytest
import torch
import torch.nn.functional as F
from eager import add_up, differentiate, draw, draw_edges
from torch import nn

pytestmark = pytest.mark.on_test_device


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.network = nn.Sequential(
            nn.Linear(8, 6), nn.ReLU(inplace=True), nn.Dropout(0), nn.LayerNorm(6), nn.PReLU()
        ).double()
        self.scale = nn.Parameter(draw(6))

    def message(self, x_i, x_j):
        return self.scale * self.network(torch.cat([x_i, x_j - x_i], dim=-1))

    def forward(self, x, edges):
        return self.compiled(ew.Graph(edges, num_nodes=len(x)), x)

    def eagerly(self, x, edges):
        return add_up(self.message(x[edges[1]], x[edges[0]]), edges[1], len(x))


@pytest.fixture
def block():
    block = Block()
    block.compiled = ew.jit(
        lambda graph, x: graph.reduce(block.message(graph.at_dst(x), graph.at_src(x)))
    )
    return block


def compare(call, block, nodes=11, edges=37):
    x, index = draw(nodes, 4).requires_grad_(), draw_edges(edges, nodes)
    leaves = [x, *block.parameters()]
    torch.testing.assert_close(
        *(differentiate(own(x, index), leaves, 1) for own in (call, block.eagerly))
    )


def test_modules_and_their_parameters(block):
    compare(block, block)
    compiled = ew.cache_info().compiled
    block.scale = nn.Parameter(draw(6))
    compare(block, block, 13, 50)
    assert ew.cache_info().compiled == compiled


@pytest.mark.cpu_only
def test_parameters_inside_torch_compile_and_export(block):
    whole = torch.compile(block, fullgraph=True, backend="aot_eager")
    compare(whole, block)
    block.scale = nn.Parameter(draw(6))
    compare(whole, block)
    x, edges = draw(11, 4), draw_edges()
    exported = torch.export.export(block, (x, edges), strict=False).module()
    torch.testing.assert_close(exported(x, edges), block.eagerly(x, edges))


FUNCTIONS = {
    "numbers": lambda x, w, p: torch.clamp(F.leaky_relu(x, p), max=5) + torch.div(x, x.shape[0]),
    "methods": lambda x, w, p: x.masked_fill(x > p, 5).log_softmax(1)[:, None].expand(-1, 2, -1),
    "weights": lambda x, w, p: F.linear(x, w, w[0]) * torch.chunk(w, 5)[1] + torch.mean(x, 0),
    "scatter": lambda x, w, p: w.index_add(0, (x[:, 0] > 0).long(), x),
    "rows": lambda x, w, p: torch.cat([x, w, torch.reshape(x, (x.shape[0], -1))]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_follow_their_arguments(name):
    jitted, w = ew.jit(FUNCTIONS[name]), draw(5, 5).requires_grad_()
    for rows, p in ((5, 0.1), (9, 0.3), (1, 0.3)):
        x = (9 * draw(rows, 5)).requires_grad_()
        results = (differentiate(own(x, w, p), [x, w], 1) for own in (jitted, FUNCTIONS[name]))
        torch.testing.assert_close(*results)


def test_a_number_that_no_gradient_reads():
    x = draw(3, 2).requires_grad_()
    doubled, is_large = ew.jit(lambda x, bound: (x * 2, x > bound))(x, 0.25)
    doubled.sum().backward()
    assert torch.equal(is_large, x > 0.25) and torch.equal(x.grad, torch.full_like(x, 2))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: torch.sort(x), "PyTorch's sort does not compile: aten.sort is not among"),
        (lambda x: F.relu(x, inplace=True) + x, "was given to relu in place"),
        (lambda x: torch.zeros(3, 2).add_(x), "nothing is written in place"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(TypeError, match=message):
        ew.jit(function)(draw(3, 2))
