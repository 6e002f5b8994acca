"""Random PyTorch programs that mix what compiles with what does not, with writes and views."""

import random

import pytest
import torch
import torch.nn.functional as F
from eager import NODES, WIDTH, check, draw, draw_edges
from sampling import choose_seeds

pytestmark = [pytest.mark.on_test_device, pytest.mark.filterwarnings("error::RuntimeWarning")]


def scatter(kind):
    def reduce(messages, index):
        spread = index[:, None].expand_as(messages)
        out = messages.new_zeros(NODES, WIDTH)
        return out.scatter_reduce_(0, spread, messages, kind, include_self=False).clone()

    return reduce


def set_row(a, b, w):
    a[1] = b[0] * 2
    return a


def add_hook(a, b, w):
    a = a * 1
    if a.requires_grad:
        a.register_hook(lambda gradient: None if gradient is None else gradient * 2)
    return a


def constant(a, b, w):
    with torch.no_grad():
        return a.cos() * b


# None of these saves an operand or a result for its gradient, so later writes are no mistake.
WRITES = [
    lambda a, b, w: a.add_(b * 0.3),
    lambda a, b, w: a.mul_(0.7),
    lambda a, b, w: a[:, 1:3].mul_(-1.5)._base,
    lambda a, b, w: a.view(-1, 2, 2).transpose(1, 2).sub_(0.25).transpose(1, 2).view(-1, WIDTH),
    lambda a, b, w: a.masked_fill_(b > 0.6, 0.1),
    set_row,
]
VIEWS = [
    lambda a, b, w: a.view(-1, 2, 2).flatten(1),
    lambda a, b, w: a.T.T,
    lambda a, b, w: a.contiguous(),
    lambda a, b, w: a[:, None].squeeze(1),
]
FUNCTIONS = [
    lambda a, b, w: a - b * 0.4,
    lambda a, b, w: (a + 0).tanh() * (b + 0),
    lambda a, b, w: F.silu(F.linear(a + 0, w, w[0])),
    lambda a, b, w: torch.cat([a[:, :1], b[:, 1:]], 1),
    lambda a, b, w: (a + 0).softmax(1) + b.mean(1, keepdim=True),
    lambda a, b, w: F.layer_norm(a + w[1], [WIDTH]),
    lambda a, b, w: a.detach() - b.sum(0) / 20,
    lambda a, b, w: F.dropout(a + 0, 0.25),
    lambda a, b, w: a.cumsum(1) / 2,
    lambda a, b, w: a.flip(0) + b.roll(1, 1),
    lambda a, b, w: a * (1 + float(b.detach()[0, 0] > 0.01)),
    add_hook,
    constant,
]


def run_program(seed, x, e, w, src, dst):
    rng = random.Random(seed)
    nodes, edges = [x], [x[src], e]
    for _ in range(rng.randrange(6, 18)):
        index, kind = rng.choice([src, dst]), rng.random()
        if kind < 0.2:
            edges.append(rng.choice(nodes).index_select(0, index))
        elif kind < 0.35:
            nodes.append(scatter(rng.choice(["sum", "mean"]))(rng.choice(edges) + 0, index))
        elif kind < 0.4:
            rng.choice(nodes).index_add_(0, index, rng.choice(edges) * 0.5)
        else:
            pool = rng.choice([nodes, edges, edges])
            function = rng.choice(rng.choice([WRITES, VIEWS, FUNCTIONS, FUNCTIONS, FUNCTIONS]))
            pool.append(function(rng.choice(pool), rng.choice(pool), w))
        for pool in (nodes, edges):
            if len(pool) > 1 and rng.random() < 0.3:
                del pool[rng.randrange(len(pool) - 1)]
    return scatter("sum")(edges[-1] + 0, dst), nodes[-1], rng.sample(edges, rng.randrange(2))


# The others write to, or keep, tensors that a gradient has passed by.
@pytest.mark.parametrize("seed", sorted({*choose_seeds(64), 327, 426, 1035, 1325, 2016}))
def test_programs_agree_with_pytorch(seed):
    src, dst = draw_edges()
    arguments = draw(NODES, WIDTH), draw(len(src), WIDTH), draw(WIDTH, WIDTH), src, dst
    check(
        lambda *own: run_program(seed, *own), *arguments, order=1 + (seed % 4 == 0), compiles=None
    )
