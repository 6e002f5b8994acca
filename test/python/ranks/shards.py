"""What the checks share. Every rank also computes the whole graph's answer, in plain PyTorch."""

import edgewise as ew
import pytest
import torch

NODES = 120


def draw_edges(nodes=NODES, count=700):
    """They have loops, repeats, a hub at either end, and nodes without edges."""
    edges = torch.randint(nodes - 4, (2, count))
    edges[0, ::11], edges[1, ::13] = 3, nodes // 2
    edges[1, ::17] = edges[0, ::17]
    return edges


def draw(*shape):
    return torch.randn(shape, dtype=torch.float64)


def make_shard(edges, nodes=NODES, **options):
    return ew.Graph(edges, num_nodes=nodes).shard(**options)


def add_up(tensor):
    return ew.allgather(tensor[None]).sum(0)


def reduce(data, index, kind="sum", rows=NODES):
    index = index.view(-1, *[1] * (data.ndim - 1)).expand_as(data)
    name = {"max": "amax", "min": "amin"}.get(kind, kind)
    zeros = data.new_zeros(rows, *data.shape[1:])
    return zeros.scatter_reduce(0, index, data, name, include_self=False)


def softmax(logits, index):
    return logits.exp() / reduce(logits.exp(), index)[index]


def compare(shard, ours, theirs, kinds, on_edges=False, order=2):
    """Compares two functions, and their derivatives up to `order`.

    `kinds` has each argument's shape, whose first item may be "nodes" or "edges".
    """
    counts = {
        "nodes": add_up(torch.tensor(shard.num_nodes)),
        "edges": add_up(torch.tensor(shard.num_edges)),
    }
    rows = {"nodes": shard.nodes, "edges": shard.edges}
    picks = [rows.get(shape[0], ...) for shape in kinds]
    whole = [draw(int(counts.get(first, first)), *rest).requires_grad_() for first, *rest in kinds]
    own = [
        each.detach()[pick].clone().requires_grad_()
        for each, pick in zip(whole, picks, strict=True)
    ]
    actual, expected = ours(*own), theirs(*whole)
    pick = rows["edges" if on_edges else "nodes"]
    torch.testing.assert_close(actual, expected[pick])
    with torch.no_grad():
        torch.testing.assert_close(ours(*own), expected[pick])

    weights = draw(*expected.shape)
    losses = (actual.sin() * weights[pick]).sum(), (expected.sin() * weights).sum()
    for left in reversed(range(order)):
        options = {"create_graph": left > 0, "materialize_grads": True}
        found = torch.autograd.grad(losses[0], own, **options)
        wanted = torch.autograd.grad(losses[1], whole, **options)
        for mine, other, pick in zip(found, wanted, picks, strict=True):
            torch.testing.assert_close(add_up(mine.detach()) if pick is ... else mine, other[pick])
        losses = found[0].square().sum(), wanted[0].square().sum()


def refuses(kind, message):
    return pytest.raises(kind, match=message)
