"""Small PyTorch models, whose IR from torch-mlir is in `ir`. `export.py` writes it."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import nn


@dataclass
class Example:
    """Each input is its shape, in which "n" and "m" are dynamic, and for indices their range."""

    module: nn.Module
    inputs: list
    output_type: str = "linalg-on-tensors"
    dynamic: bool = True

    def __post_init__(self):
        # Weights that do not depend on PyTorch's generator.
        for number, weight in enumerate(self.module.eval().parameters(), 1):
            weight.data = (torch.arange(weight.numel()) ** 2 * 0.37 + number).sin().view_as(weight)

    def draw(self, n=7, m=11):
        sizes = {"n": n, "m": m}
        tensors = []
        for shape, *bounds in self.inputs:
            shape = [sizes.get(extent, extent) for extent in shape]
            bounds = [{"-n": -n, **sizes}.get(bound, bound) for bound in bounds]
            tensors.append(torch.randint(*bounds, shape) if bounds else torch.randn(shape))
        return tensors


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def make_mlp():
    return nn.Sequential(
        nn.Linear(6, 8), nn.LayerNorm(8), nn.ReLU(), nn.Linear(8, 4), nn.LogSoftmax(-1)
    )


def pick(x, rows, columns):
    return x.index_select(0, rows[:, 0]), x[rows], x[:, :, 1].gather(1, columns)


X = [("n", 6)]
EXAMPLES = {
    "mlp": Example(make_mlp(), [X]),
    "index": Example(Function(lambda x, index: x[index]), [X, [("m",), "-n", "n"]]),
    "picks": Example(Function(pick), [[("n", 6, 2)], [("m", 3), 0, "n"], [("n", 4), 0, 6]]),
    "pairs": Example(
        Function(lambda x, i, j: x[i, j]),
        [[("n", 6, 2)], [("m",), "-n", "n"], [("m",), -6, 6]],
        dynamic=False,
    ),
    "embedding": Example(nn.Embedding(9, 4), [[("m", 3), 0, 9]]),
    "extrema": Example(Function(lambda x: (*x.max(1), x.argmin(0))), [X]),
    "views": Example(
        Function(lambda x: (F.pad(x, (-1, 2, 1, 0), value=1.5), x.flip(0).flatten())), [X]
    ),
    "convolution": Example(
        nn.Sequential(nn.Conv2d(2, 3, 3, padding=1, stride=2), nn.MaxPool2d(2)), [[("n", 2, 8, 8)]]
    ),
    "tosa_mlp": Example(make_mlp(), [X], "tosa", dynamic=False),
    "tosa_index": Example(
        Function(lambda x, index: x[index].argmax(1)),
        [X, [("m",), "-n", "n"]],
        "tosa",
        dynamic=False,
    ),
    "tosa_broadcast": Example(Function(lambda x, y: x * y), [X, [("n", 1)]], "tosa"),
}
