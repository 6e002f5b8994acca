"""Trains one of PyG's own models on Cora, as it is and accelerated."""

import argparse
import time
from pathlib import Path

import edgewise as ew
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def train(data: dict[str, Tensor], epochs: int, accelerate: bool) -> None:
    from torch_geometric.nn import GAT

    x, y = (data["x"] > 0).float(), data["y"].long()
    edge_index = torch.stack([data["src"], data["dst"]])
    torch.manual_seed(0)
    model = GAT(x.shape[1], 128, 2, int(y.max()) + 1, dropout=0.6, v2=True, heads=8)
    if accelerate:
        model = ew.accelerate(model)

    optimizer = torch.optim.Adam(model.parameters(), 0.005, weight_decay=5e-4)
    seconds = []
    for _ in range(epochs):
        start = time.perf_counter()
        optimizer.zero_grad()
        loss = functional.cross_entropy(model(x, edge_index)[data["train"]], y[data["train"]])
        loss.backward()
        optimizer.step()
        seconds.append(time.perf_counter() - start)

    accuracy = (model.eval()(x, edge_index).argmax(1) == y)[data["test"]].float().mean()
    print(
        f"{'accelerated' if accelerate else 'as it is':>11}: loss {loss.item():.4f}, "
        f"test accuracy {accuracy:.1%}, {1e3 * np.median(seconds):.0f} ms a step"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="an .npz of src, dst, x, y, train and test")
    parser.add_argument("--epochs", type=int, default=20)
    arguments = parser.parse_args()
    if arguments.epochs < 1:
        parser.error(f"--epochs is {arguments.epochs}, but must be at least 1")

    # PyG 2.8 needs this to import on PyTorch 2.16.
    torch.jit.script = getattr(torch.jit, "script", lambda function: function)
    data = {name: torch.as_tensor(array) for name, array in np.load(arguments.data).items()}
    train(data, arguments.epochs, accelerate=False)
    train(data, arguments.epochs, accelerate=True)


if __name__ == "__main__":
    main()
