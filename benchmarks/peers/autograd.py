"""A training step, as every library that uses PyTorch's autograd takes it."""

from collections.abc import Sequence

import torch

from . import Tensor, Timed


def train(forward: Timed, leaves: Sequence[Tensor], cotangents: Sequence[Tensor]) -> Timed:
    """Returns a call that gives the results of `forward`, and then the gradients of `leaves`."""
    for leaf in leaves:
        leaf.requires_grad_()

    def run() -> tuple[Tensor, ...]:
        results = forward()
        results = results if isinstance(results, tuple) else (results,)
        return *results, *torch.autograd.grad(results, leaves, cotangents)

    return run
