"""Shards wherever a Graph goes."""

import pickle

import edgewise as ew
import numpy as np
import torch
from shards import NODES, add_up, compare, draw, draw_edges, make_shard, reduce, refuses, softmax

X, E = ("nodes", 5), ("edges", 5)


def compare_methods(shard, src, dst, kinds=("sum", "mean", "max"), order=2):
    for kind in kinds:
        compare(
            shard,
            lambda x, y, kind=kind: shard.send_ue_recv(x, y, "mul", kind),
            lambda x, y, kind=kind: reduce(x[src] * y, dst, kind),
            [X, E],
            order=order,
        )
    pairs = lambda x, y: x[src] - y[dst]  # noqa: E731
    compare(shard, lambda x, y: shard.send_uv(x, y, "sub"), pairs, [X, X], True, order)
    compare(shard, shard.edge_softmax, lambda y: softmax(y, dst), [E], True, order)
    degrees = torch.bincount(dst, minlength=NODES)
    torch.testing.assert_close(shard.in_degree(), degrees[shard.nodes])
    assert np.array_equal(shard.src, src[shard.edges]) and np.array_equal(
        shard.dst, dst[shard.edges]
    )


def methods():
    shard = make_shard(edges := draw_edges())
    compare_methods(shard, *edges)
    compare_methods(shard.reverse(), *edges.flip(0), order=1)


def empty_ranks():
    """The last rank has only nodes without edges, the one before has one, and any other none."""
    size = ew.get_world_size()
    parts = torch.zeros(NODES, dtype=torch.int64)
    parts[-4:], parts[3] = size - 1, size - 2
    for own in (parts, torch.zeros_like(parts)):
        shard = make_shard(edges := draw_edges(), parts=own)
        assert shard.nodes.tolist() == (own == ew.get_rank()).nonzero().flatten().tolist()
        compare_methods(shard, *edges, kinds=["sum"], order=1)
        compare_attention(shard, edges)


@ew.jit
def attend(graph, x, weight, att):
    graph = graph.with_self_loops()
    for _ in range(2):
        z = (x @ weight).reshape(-1, 2, 3)
        score = (z * att).sum(-1)
        alpha = graph.edge_softmax(ew.leaky_relu(graph.at_src(score) + graph.at_dst(score)))
        x = graph.send_ue_recv(z, alpha[..., None], "mul", "sum").flatten(1).tanh()
    return x


def compare_attention(shard, edges):
    loops = torch.arange(NODES).expand(2, -1)
    src, dst = torch.cat([edges[:, edges[0] != edges[1]], loops], 1)

    def plain(x, weight, att):
        for _ in range(2):
            z = (x @ weight).view(-1, 2, 3)
            score = (z * att).sum(-1)
            alpha = softmax(torch.nn.functional.leaky_relu(score[src] + score[dst]), dst)
            x = reduce(z[src] * alpha[..., None], dst).flatten(1).tanh()
        return x

    kinds = [("nodes", 6), (6, 6), (1, 2, 3)]
    compare(shard, lambda *own: attend(shard, *own), plain, kinds, order=1)


def traced_functions():
    shard = make_shard(edges := draw_edges())
    src, dst = edges
    compare_attention(shard, edges)

    @ew.jit
    def blocks(graph, x, e, weight):
        for _ in range(2):
            e = (ew.concat([graph.at_src(x), graph.at_dst(x), e], 1) @ weight).tanh()
            x = x + graph.reduce(e) - graph.reverse().reduce(e, "mean")
        return x

    def plain(x, e, weight):
        for _ in range(2):
            e = (torch.cat([x[src], x[dst], e], 1) @ weight).tanh()
            x = x + reduce(e, dst) - reduce(e, src, "mean")
        return x

    compare(shard, lambda *own: blocks(shard, *own), plain, [X, E, (15, 5)], order=1)
    x, tangent = draw(2, NODES, 5)
    _, actual = torch.func.jvp(shard.send_u_recv, (x[shard.nodes],), (tangent[shard.nodes],))
    torch.testing.assert_close(actual, reduce(tangent[src], dst)[shard.nodes])
    actual = torch.func.vmap(shard.send_u_recv)(torch.stack([x, tangent])[:, shard.nodes])
    torch.testing.assert_close(actual[1], reduce(tangent[src], dst)[shard.nodes])


def only_the_narrowest_value_crosses():
    shard = make_shard(edges := draw_edges())
    src, dst = edges
    foreign = set(src[torch.isin(dst, shard.nodes)].tolist()) - set(shard.nodes.tolist())
    assert shard.halo_size == len(foreign) > 0
    x, wide, narrow = draw(NODES, 4), draw(4, 32), draw(4, 2)
    for function, plain, weight, width in [
        (lambda g, x, w: g.send_u_recv((x @ w).relu()), lambda w: (x @ w).relu(), wide, 4),
        (lambda g, x, w: g.send_u_recv(x) @ w, lambda w: x @ w, narrow, 2),
        (lambda g, x, w: g.reduce(g.at_src(x) @ w), lambda w: x @ w, narrow, 2),
        (
            lambda g, x, w: g.send_u_recv(x)[:, :2] + g.send_u_recv(x @ w),
            lambda w: x[:, :2] + x @ w,
            narrow,
            4,
        ),
    ]:
        before = shard.received_bytes
        actual = ew.jit(function)(shard, x[shard.nodes], weight)
        assert shard.received_bytes - before == len(foreign) * width * 8
        torch.testing.assert_close(actual, reduce(plain(weight)[src], dst)[shard.nodes])


def forward_bits_are_those_of_one_process():
    """Most rows have no source on another rank, and one is long."""
    nodes = torch.arange(6000)
    ring = torch.cat([torch.stack([nodes, nodes.roll(step)]) for step in (1, 2, -3)], 1)
    edges = torch.cat([ring, torch.stack([nodes, nodes * 0 + 7])], 1)
    graph, x = ew.Graph(edges), torch.randn(6000, 19)
    shard = graph.shard(parts=nodes * ew.get_world_size() // 6000)
    for own in (x, x.numpy(), x.bfloat16(), (x * 100).long()):
        for _ in range(2):
            actual = shard.gather(shard.send_u_recv(own[shard.nodes.numpy()]))
            assert type(actual) is type(own) and (actual == graph.send_u_recv(own)).all()


def paddles_tensors():
    import paddle

    shard = make_shard((edges := draw_edges()).numpy())
    x = draw(NODES, 5).requires_grad_()
    own = paddle.to_tensor(x.detach().numpy()[shard.nodes], stop_gradient=False)
    loss, expected = (
        shard.mean(shard.send_u_recv(own).sin()),
        reduce(x[edges[0]], edges[1]).sin().mean(),
    )
    loss.backward()
    expected.backward()
    np.testing.assert_allclose(loss.item(), expected.item())
    np.testing.assert_allclose(own.grad.numpy() / ew.get_world_size(), x.grad[shard.nodes])


def own_edges():
    """No rank is given another's edges."""
    src, dst = draw_edges()
    rank, size = ew.get_rank(), ew.get_world_size()
    first, end = (NODES * own**2 // size**2 for own in (rank, rank + 1))
    is_own = (dst >= first) & (dst < end)
    shard = ew.Shard(src[is_own].int().numpy(), dst[is_own].int().numpy(), end - first)
    assert shard.nodes.tolist() == list(range(first, end))
    x, weight = draw(NODES, 5), draw(len(src))
    actual = shard.send_ue_recv(x[first:end], weight[is_own][shard.edges], "mul", "sum")
    torch.testing.assert_close(shard.gather(actual), reduce(x[src] * weight[:, None], dst))
    with refuses(IndexError, rf"on rank {rank}, dst\[0\] is {end}, .*\[{first}, {end}\)"):
        ew.Shard([0], [end], end - first)


def mean_and_gather():
    shard, size = make_shard(draw_edges()), ew.get_world_size()
    x, mask = draw(NODES, 3).requires_grad_(), torch.arange(NODES) < 5
    own = x.detach()[shard.nodes].requires_grad_()
    for ours, theirs in [
        (shard.mean(own[mask[shard.nodes]].square()), x[mask].square().mean()),
        (shard.gather(own).cumsum(0).sin().sum(), x.cumsum(0).sin().sum()),
    ]:
        torch.testing.assert_close(ours, theirs)
        expected = size * torch.autograd.grad(theirs, x)[0][shard.nodes]
        torch.testing.assert_close(torch.autograd.grad(ours, own)[0], expected)
    torch.testing.assert_close(shard.mean(mask[shard.nodes]), mask.float().mean())
    assert shard.mean(own[:0]).isnan()
    assert int(add_up(torch.tensor(shard.num_edges))) == 700


def collectives():
    rank, size = ew.get_rank(), ew.get_world_size()
    x = torch.full((rank, 2), 1.0 * rank, requires_grad=True)
    joined = ew.allgather(x)
    assert joined[:, 0].tolist() == [own for own in range(size) for _ in range(own)]
    assert (torch.autograd.grad(joined.sum(), x)[0] == size).all()
    if rank != 1:
        assert ew.allgather(np.array([rank]), [2, 0]).tolist() == [2, 0]
        shard = make_shard(draw_edges(), group=[2, 0], parts=[0] * 20 + [1] * (NODES - 20))
        assert shard.num_nodes == (20 if rank == 2 else NODES - 20)


def misuse():
    shard = make_shard(edges := draw_edges())
    for kind, message, call in [
        (ValueError, f"x has {NODES} rows", lambda: shard.send_u_recv(draw(NODES, 2))),
        (ValueError, "no line graph", shard.line_graph),
        (ValueError, "other edges than it was made with", lambda: shard.with_self_loops().edges),
        (TypeError, "no src or dst", lambda: ew.jit(lambda g, x: x[g.src])(shard, draw(NODES))),
        (TypeError, "cannot be pickled", lambda: pickle.dumps(shard)),
        (TypeError, "must be a Graph", shard.shard),
        (ValueError, "only one set of nodes", lambda: make_shard(edges, (NODES, NODES + 1))),
        (ValueError, r"parts\[0\] is 9", lambda: make_shard(edges, parts=[9] * NODES)),
        (
            ValueError,
            "rank 0 has other edges",
            lambda: make_shard(edges.roll(int(ew.get_rank() == 0))),
        ),
    ]:
        with refuses(kind, message):
            call()
