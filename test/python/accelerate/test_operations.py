"""Each way to gather and scatter, and the functions between the two."""

import math

import edgewise as ew
import pytest
import torch
import torch.nn.functional as F
from eager import EDGES, NODES, WIDTH, add_up, check, draw, draw_edges

pytestmark = [pytest.mark.on_test_device, pytest.mark.filterwarnings("error::RuntimeWarning")]


def spread(index, like):
    return index[:, None].expand(-1, like.shape[1])


def zeros(x):
    return torch.zeros(NODES, WIDTH, dtype=x.dtype)


def reduce_by(kind, initial=0, include_self=False):
    def reduce(x, src, dst):
        out = torch.full((NODES, WIDTH), initial, dtype=x.dtype)
        out = out.scatter_reduce(0, spread(dst, x), x[src], kind, include_self=include_self)
        return out.nan_to_num(nan=math.nan, neginf=-9, posinf=9)

    return reduce


SPELLINGS = {
    "index_add": lambda x, s, d: zeros(x).index_add(0, d, x[s]),
    "onto features": lambda x, s, d: x.index_add_(0, d, torch.index_select(x, 0, s)),
    "scatter_add": lambda x, s, d: zeros(x).scatter_add_(
        0, spread(d, x), x.gather(0, spread(s, x))
    ),
    "by name": lambda x, s, d: torch.scatter_add(x, dim=0, index=spread(d, x), src=x[s, :]),
    "index_put": lambda x, s, d: zeros(x).index_put_((d,), F.embedding(s, x), accumulate=True),
    "index_reduce": lambda x, s, d: zeros(x).index_reduce_(0, d, x[s], "mean", include_self=False),
    "int32": lambda x, s, d: add_up(x[s.int()], d.int()),
    "part of a row": lambda x, s, d: add_up(x[s, 1:3] * x[d, None, 0] * x[..., s, :2], d),
    "another axis": lambda x, s, d: (b := torch.stack([x, x * x])).index_add(1, d, b[:, s].tanh()),
    "coo": lambda x, s, d: torch.sparse.mm(make_matrix(s, d), x),
    "csr": lambda x, s, d: make_matrix(s, d).coalesce().to_sparse_csr() @ x,
    "mean": reduce_by("mean"),
    "amin": reduce_by("amin"),
    "amax from -inf": reduce_by("amax", -math.inf, True),
    "amax from 0": reduce_by("amax", 0, True),
}


def make_matrix(src, dst):
    return torch.sparse_coo_tensor(
        torch.stack([dst, src]), draw(EDGES), (NODES, NODES), check_invariants=True
    )


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings(name):
    check(SPELLINGS[name], draw(NODES, WIDTH), *draw_edges())


@pytest.mark.parametrize("arguments", [("amax",), ("amin", 0, True), ("amax", -math.inf, True)])
def test_ties_and_nans(arguments):
    x = torch.randint(-1, 2, (NODES, WIDTH)).double()
    x[3, 0] = math.nan
    check(reduce_by(*arguments), x, *draw_edges())


def test_nans_in_functions_of_rows():
    x = draw(NODES, WIDTH)
    x[3, 0] = math.nan
    for function in (lambda m: m.clamp(-1, 1) + F.relu6(m), lambda m: m.amax(1, True)):
        check(
            lambda x, src, dst, own=function: add_up(own(x[src]), dst).nan_to_num(),
            x,
            *draw_edges(),
        )


ROW_FUNCTIONS = [
    lambda m, w: F.elu(m, 0.7) + F.selu(m) + F.celu(m, 1.5) + F.softplus(m * 9, 3) + F.mish(m),
    lambda m, w: (
        F.gelu(m, approximate="tanh") + F.relu6(m * 9) + F.prelu(m, w[0]) + F.logsigmoid(m)
    ),
    lambda m, w: F.layer_norm(F.linear(m, w, w[1]), [WIDTH], w[2]) + F.rms_norm(m, [WIDTH]),
    lambda m, w: F.normalize(m, p=3.0) * F.cosine_similarity(m, m @ w)[:, None] + m.log_softmax(1),
    lambda m, w: (
        torch.where(m > 0, 2.5, m).masked_fill(~(m < 1) | m.isnan(), 0) + m.clamp(-0.3, 0.4)
    ),
    lambda m, w: (
        m.var(1, keepdim=True) * m.std(1, False)[:, None] - m.amin(1, True) / 7 + (1 - m) ** 2
    ),
    lambda m, w: torch.cat(m.chunk(2, 1)[::-1], -1) + torch.stack(m.unbind(1)[::-1], 1).softmax(-1),
    lambda m, w: (
        m[:, :2].repeat(1, 2) + m[:, :2].repeat_interleave(2, 1) + m.T.T.flatten(1).tanh().acos()
    ),
    lambda m, w: torch.einsum("ei,ej->eij", m, m).bmm(m.view(EDGES, -1, 1)).squeeze(),
    lambda m, w: (
        torch.cross(m[:, :3], m[:, 1:], dim=1).abs().add_(1).pow(1.7).atan().lerp(m[:, :3], 0.2)
    ),
    lambda m, w: F.batch_norm(m, w[0].detach(), w[1].detach().exp(), w[2], w[3]),
    lambda m, w: (
        F.dropout(m, 0.3) + F.dropout(m * 2, 0.6, inplace=True) + F.dropout(m, training=False)
    ),
]


@pytest.mark.parametrize("function", ROW_FUNCTIONS)
def test_functions_of_rows_are_fused(function):
    report = check(
        lambda x, w, src, dst: add_up(function(x[src], w), dst),
        *(draw(NODES, WIDTH), draw(WIDTH, WIDTH), *draw_edges()),
    )
    assert "Left to PyTorch" not in str(report)


@pytest.mark.parametrize(
    "function",
    [
        lambda m: m.sort(1).values,
        lambda m: m.cumsum(0),
        lambda m: m.softmax(0) - m.mean(0),
        lambda m: m - m[5] + m[:30].sum(0) + m.narrow(0, 0, 6).sum(0) + m.split(20)[0].sum(0),
        lambda m: m.view(WIDTH, EDGES).T + m.view(-1, 2).view(-1, WIDTH),
        lambda m: m * m.max(1, keepdim=True)[0] + torch.cat([m, m])[EDGES:],
    ],
)
def test_functions_that_mix_rows_or_do_not_compile(function):
    check(
        lambda x, src, dst: add_up(function(x[src] * x[dst]), dst),
        draw(NODES, WIDTH),
        *draw_edges(),
    )


def test_rows_that_equal_a_feature_extent():
    def function(x, w, src, dst):
        messages = (x[src] * w[0] + w[:, :1]).view(4, 2, 2).sum(2).repeat(1, 2) @ w
        return add_up(messages.view(-1, 4) / 4, dst, 4)

    report = check(function, draw(4, 4), draw(4, 4), *draw_edges(4, 4))
    assert "Left to PyTorch" not in str(report)


def test_weights_by_type():
    def function(x, w, kinds, src, dst):
        return add_up(torch.bmm(x[src].unsqueeze(-2), w[kinds]).squeeze(-2), dst)

    check(
        function, draw(NODES, 8), draw(3, 8, 16), torch.randint(3, (EDGES,)), *draw_edges(), order=2
    )


def test_batch_norm_over_edges():
    def function(x, w, src, dst):
        mean, variance = torch.zeros_like(w[0]), torch.ones_like(w[0])
        messages = F.batch_norm(x[src] - x[dst], mean, variance, w[0], w[1], training=True)
        return add_up(messages.relu(), dst), mean, variance

    report = check(function, draw(NODES, WIDTH), draw(2, WIDTH), *draw_edges(), order=2)
    assert "batch_norm" in str(report) and "Left to PyTorch" not in str(report)


def test_a_softmax_that_is_written_out_is_one_kernel(pyg):
    def function(x, src, dst):
        return add_up(pyg.utils.softmax(x[src] * x[dst], dst, num_nodes=NODES) * x[src], dst)

    assert check(function, draw(NODES, WIDTH), *draw_edges(), order=2).kernels == 1


def test_new_sizes_and_numbers_compile_nothing():
    @ew.accelerate
    def function(x, edges, scale):
        messages = F.leaky_relu(x[edges[0]], scale).view(len(edges[0]), 2, -1) / len(x)
        return add_up(messages, edges[1], len(x))

    function = ew.accelerate(function, min_edges=0)
    counts = []
    for step in range(4):
        x, edges = draw(20 + step, 6).requires_grad_(), draw_edges(50 + 7 * step, 20)
        actual, expected = (own(x, edges, 0.1 + step / 7) for own in (function, function.function))
        torch.testing.assert_close(actual, expected)
        actual.sum().backward()
        counts.append(ew.cache_info().compiled)
    assert len(set(counts)) == 1
