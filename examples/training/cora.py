"""Trains GCN or GAT on Cora, with the settings of their papers."""

import argparse
import copy
from collections.abc import Callable
from pathlib import Path

import edgewise as ew
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange


class Network(torch.nn.Module):
    def __init__(self, model: str, features: int, classes: int) -> None:
        super().__init__()
        self.activation: Callable[[Tensor], Tensor]
        if model == "gcn":
            self.first, self.second = ew.nn.GCNConv(features, 16), ew.nn.GCNConv(16, classes)
            self.activation, self.p = functional.relu, 0.5
        else:
            self.first = ew.nn.GATConv(features, 8, heads=8, dropout=0.6)
            self.second = ew.nn.GATConv(64, classes, dropout=0.6)
            self.activation, self.p = functional.elu, 0.6

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        x = self.activation(self.first(ew.dropout(x, self.p, self.training), edge_index))
        return self.second(ew.dropout(x, self.p, self.training), edge_index)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["gcn", "gat"])
    parser.add_argument("data", type=Path, help="an .npz of src, dst, x, y, train, val and test")
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", type=Path, help="where to write the best weights")
    arguments = parser.parse_args()

    data = {name: torch.as_tensor(array) for name, array in np.load(arguments.data).items()}
    x, y, edge_index = data["x"], data["y"].long(), torch.stack([data["src"], data["dst"]])
    torch.manual_seed(arguments.seed)
    network = Network(arguments.model, x.shape[1], int(y.max()) + 1)
    rate = 0.01 if arguments.model == "gcn" else 0.005
    optimizer = torch.optim.Adam(network.parameters(), rate, weight_decay=5e-4)

    def measure(split: str) -> float:
        with torch.no_grad():
            guesses = network.eval()(x, edge_index).argmax(1)
        return float((guesses == y)[data[split]].float().mean())

    best, weights = -1.0, network.state_dict()
    for _ in (progress := trange(arguments.epochs, desc=arguments.model)):
        optimizer.zero_grad()
        logits = network.train()(x, edge_index)
        loss = functional.cross_entropy(logits[data["train"]], y[data["train"]])
        loss.backward()
        optimizer.step()
        if (accuracy := measure("val")) >= best:
            best, weights = accuracy, copy.deepcopy(network.state_dict())
        progress.set_postfix(loss=loss.item(), validation=best, refresh=False)

    network.load_state_dict(weights)
    print(f"test accuracy {measure('test'):.1%}")
    if arguments.save:
        torch.save(weights, arguments.save)


if __name__ == "__main__":
    main()
