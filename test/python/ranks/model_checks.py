"""Unchanged models on `shard.edge_index`."""

import copy
import functools
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import edgewise as ew
import edgewise.nn
import torch
from eager import list_garbage
from shards import NODES, compare, draw, draw_edges, make_shard, reduce, refuses
from torch import distributed
from torch.utils.checkpoint import checkpoint

# PyG's import needs this decorator, which PyTorch has dropped.
torch.jit.script = getattr(torch.jit, "script", lambda function: function)
import torch_geometric  # noqa: E402

pyg, utils = torch_geometric.nn, torch_geometric.utils
X = ("nodes", 4)


def train(model, forward, mean):
    optimizer, losses = torch.optim.Adam(model.parameters(), 0.01), []
    for _ in range(20):
        optimizer.zero_grad()
        loss = mean(forward(model))
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def compare_training(make_model, sizes):
    edges, x, y, e = draw_edges(), draw(NODES, 12), draw(NODES, 2), draw(700, 3)
    model = make_model().double()
    expected = train(copy.deepcopy(model), lambda own: (own(x, edges, e) - y) ** 2, torch.mean)
    assert expected[-1] < 0.9 * expected[0]
    for size in sizes:
        group = distributed.new_group(list(range(size)))
        if distributed.get_rank() >= size:
            continue
        shard = make_shard(edges, group=group)
        own = x[shard.nodes], shard.edge_index, e[shard.edges]
        parallel = torch.nn.parallel.DistributedDataParallel(
            ew.accelerate(copy.deepcopy(model), min_edges=0), process_group=group
        )
        errors = lambda model, own=own, y=y[shard.nodes]: (model(*own) - y) ** 2  # noqa: E731
        torch.testing.assert_close(train(parallel, errors, shard.mean), expected, rtol=1e-9, atol=0)


class Stock(torch.nn.Module):
    def __init__(self, name, **options):
        super().__init__()
        self.model = getattr(pyg, name)(12, 8, 2, 2, **options)

    def forward(self, x, edge_index, edge_attr):
        return self.model(x, edge_index)


def list_sizes():
    return [size for size in (1, 2, 3, 5) if size <= distributed.get_world_size()]


def stock_models():
    for name, options in [("GCN", {}), ("GAT", {"heads": 2}), ("GraphSAGE", {})]:
        compare_training(lambda name=name, options=options: Stock(name, **options), list_sizes())


def mesh_graph_net():
    sys.path.insert(0, str(Path(os.environ["EDGEWISE_DATA"]).resolve().parent / "models"))
    import models

    class Mesh(models.MeshGraphNet):
        def forward(self, x, edge_index, edge_attr):
            return self.predict(SimpleNamespace(x=x, edge_index=edge_index, edge_attr=edge_attr))

    compare_training(lambda: Mesh(width=8, depth=2), list_sizes())


def layers():
    # Of a node's repeated loops, PyG keeps one weight, but gives each a gradient.
    shard = make_shard(edges := draw_edges().unique(dim=1))
    for name, options, attribute in [
        ("GCNConv", {"improved": True}, ("edges",)),
        ("SAGEConv", {"aggr": "max"}, None),
        ("GATConv", {"heads": 2, "edge_dim": 5}, ("edges", 5)),
    ]:
        theirs = getattr(pyg, name)(4, 3, **options).double()
        ours = getattr(edgewise.nn, name)(4, 3, **options).double()
        ours.load_state_dict(theirs.state_dict())
        for graph in (shard, shard.edge_index):
            compare(
                shard,
                lambda x, *e, ours=ours, graph=graph: ours(x, graph, *(own.exp() for own in e)),
                lambda x, *e, theirs=theirs: theirs(x, edges, *(own.exp() for own in e)),
                [X, attribute] if attribute else [X],
                order=1,
            )


def normalize(x, edges):
    src, dst = edges
    degree = utils.degree(src, len(x), x.dtype) + torch.bincount(dst, minlength=len(x))
    return utils.scatter(x[src] / degree[src, None], dst, 0, len(x))


def overwrite_after_gather(x, edges):
    x = x.clone()
    rows = x[edges[0]]
    x.mul_(2)
    return x.index_add(0, edges[1], rows)


def reduce_by_sources(x, edges):
    """Rounding makes ties."""
    rows = x[edges[1]].sin()
    rows = rows + (rows.round(decimals=1) - rows).detach()
    index = edges[0][:, None].expand_as(rows)
    kinds = [("amax", False), ("amin", True), ("mean", False), ("mean", True), ("sum", False)]
    return sum(x.scatter_reduce(0, index, rows, kind, include_self=own) for kind, own in kinds)


def pass_twice(x, edges, is_reentrant=False):
    def layer(x, edges):
        return torch.zeros_like(x).index_add(0, edges[1], x[edges[0]].sin())

    return checkpoint(layer, layer(x, edges), edges, use_reentrant=is_reentrant)


SPELLINGS = [
    normalize,
    reduce_by_sources,
    pass_twice,
    overwrite_after_gather,
    lambda x, edges: torch.zeros_like(x).index_add_(0, edges[0], x[edges[1]].sin()),
    lambda x, edges: utils.scatter(x[edges[1]], edges[0], 0, len(x), "mean"),
    lambda x, edges: x.index_put((edges[0],), x[edges].prod(0), accumulate=True),
    lambda x, edges: x.T.index_add(1, edges[1], x.T[:, edges[0]]).T,
    lambda x, edges: pyg.SimpleConv("max")(x, edges[:, edges[0] < edges[1]]),
    lambda x, edges: pyg.SimpleConv()(x, torch.cat([edges, edges.flip(0)], 1)),
    lambda x, edges: pyg.APPNP(2, 0.1)(x, utils.remove_self_loops(edges)[0]),
    lambda x, edges: pyg.SimpleConv()(x, torch.stack(edges.t().unbind(1))),
]


def spellings():
    """Without `accelerate`, they are slower but as exact. One rank has no nodes."""
    parts = torch.randint(ew.get_world_size() - 1, (NODES,))
    shard = make_shard(edges := draw_edges(), parts=parts)
    for function in SPELLINGS:
        for own in (function, ew.accelerate(function, min_edges=0)):
            ours = lambda x, own=own: own(x, shard.edge_index)  # noqa: E731
            compare(shard, ours, lambda x, function=function: function(x, edges), [X], order=1)
    # GATConv skips its softmax if there are no edges, and by sources that has exchanges.
    for layer, own in [
        (pyg.GATv2Conv(4, 3, 2), shard),
        (pyg.GATConv(4, 3, flow="target_to_source"), make_shard(edges)),
    ]:
        fused = ew.accelerate(copy.deepcopy(layer.double()), min_edges=0)
        ours = functools.partial(fused, edge_index=own.edge_index)
        compare(own, ours, functools.partial(layer, edge_index=edges), [X])
    x = draw(NODES, 4).requires_grad_()
    own = x.detach()[shard.nodes].requires_grad_()
    pass_twice(x, edges, is_reentrant=True).sum().backward()
    pass_twice(own, shard.edge_index, is_reentrant=True).sum().backward()
    torch.testing.assert_close(own.grad, x.grad[shard.nodes])


def inexact_uses():
    shard = make_shard(draw_edges())
    index, whole = shard.edge_index, draw(NODES, 4)
    x = whole[shard.nodes]
    src, dst = index
    for call in [
        index.max,
        index.numpy,
        index.tolist,
        src.unique,
        src.argsort,
        index.float,
        lambda: src + 1,
        lambda: src < 5,
        lambda: index[:, :5],
        lambda: src[0],
        lambda: torch.cat([src, torch.zeros(3, dtype=torch.int64)]),
        lambda: torch.sparse_coo_tensor(index, x[src]),
        lambda: utils.scatter(x[dst], src, 0, len(x), "mul"),
        lambda: torch.nn.functional.embedding(src, x, scale_grad_by_freq=True),
        lambda: utils.scatter(x[src], dst),
        lambda: utils.to_undirected(index, num_nodes=len(x)),
        lambda: ew.Graph(index),
        lambda: ew.send_u_recv(x, src, dst),
    ]:
        for own in (call, ew.accelerate(lambda call=call: call(), min_edges=0)):
            with refuses(ValueError, "indices of a shard"):
                own()
    with refuses(ValueError, rf"indexes {NODES} rows .* x\[shard.nodes\]"):
        draw(NODES)[src]


def steps_leave_no_cycles():
    shard = make_shard(draw_edges())
    x = draw(shard.num_nodes, 4).requires_grad_()
    for layer in (ew.accelerate(pyg.GATConv(4, 2), min_edges=0), edgewise.nn.GATConv(4, 2)):
        layer.double()
        assert not list_garbage(lambda own=layer: shard.mean(own(x, shard.edge_index)).backward())


def under_torch_compile():
    shard, x = make_shard(edges := draw_edges()), draw(NODES, 4)
    layer, index = pyg.SimpleConv(), shard.edge_index
    for function in (lambda x: layer(x.sin(), index), lambda x: shard.send_u_recv(x.sin())):
        actual = torch.compile(function, backend="eager")(x[shard.nodes])
        torch.testing.assert_close(actual, reduce(x[edges[0]].sin(), edges[1])[shard.nodes])
