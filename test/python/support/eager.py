"""Compares accelerated PyTorch code with the same code as PyTorch runs it."""

import gc

import edgewise as ew
import torch
from torch.utils._pytree import tree_leaves

NODES, EDGES, WIDTH = 11, 37, 4


def draw(*shape):
    return torch.randn(*shape, dtype=torch.float64)


def draw_edges(edges=EDGES, nodes=NODES):
    """The last node has no edges."""
    return torch.randint(nodes - 1, (2, edges))


def add_up(messages, dst, nodes=NODES):
    return messages.new_zeros(nodes, *messages.shape[1:]).index_add_(0, dst, messages)


def differentiate(results, leaves, order):
    """Returns the results, and the gradients of a random mix of them up to some order."""
    found = results = [each for each in tree_leaves(results) if torch.is_tensor(each)]
    for remaining in reversed(range(order)):
        results = [each for each in results if each.requires_grad]
        if not results:
            break
        generator = torch.Generator().manual_seed(remaining)
        weights = [torch.randn(each.shape, generator=generator).to(each.dtype) for each in results]
        loss = sum((each.sin() * own).sum() for each, own in zip(results, weights, strict=True))
        results = torch.autograd.grad(
            loss, leaves, create_graph=bool(remaining), materialize_grads=True
        )
        found = [*found, *results]
    return found


def run(function, arguments, order):
    torch.manual_seed(1)
    leaves = [each.clone().requires_grad_() for each in arguments if each.is_floating_point()]
    copies = iter(leaves)
    arguments = [(next(copies) if own.is_floating_point() else own).clone() for own in arguments]
    return differentiate([function(*arguments), arguments], leaves, order)


def check(function, *arguments, order=1, compiles=True, tolerance=1e-9):
    """The function may write to its arguments. Returns the report."""
    actual = run(ew.accelerate(function, min_edges=0), arguments, order)
    expected = run(function, arguments, order)
    assert all(type(each) is torch.Tensor for each in actual)
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance, equal_nan=True)
    assert [each.requires_grad for each in actual[:1]] == [
        each.requires_grad for each in expected[:1]
    ]
    if compiles is None:
        return None
    copies = [each.clone().requires_grad_(each.is_floating_point()).clone() for each in arguments]
    report = ew.explain(function, *copies, min_edges=0)
    assert (report.kernels > 0, report.faults) == (compiles, []), report
    return report


def list_garbage(step):
    """Returns the tensors that a warm step leaves for the cycle collector, which is slow to come."""
    step()
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        step()
        gc.collect()
        return [each for each in gc.garbage if issubclass(type(each), torch.Tensor)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
