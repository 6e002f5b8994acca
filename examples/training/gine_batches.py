"""Trains GINE with pooling on batches of small generated graphs, to count a kind of bond."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import edgewise as ew
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

ATOMS, BONDS, WIDTH = 4, 3, 64


class Batch(NamedTuple):
    atoms: Tensor
    edge_index: Tensor
    bonds: Tensor
    graph_of_node: Tensor
    y: Tensor


def make_batches(count: int, size: int = 128) -> Iterator[Batch]:
    """Each graph is a random tree. Its target counts bonds of kind 0 at atoms of kind 0."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        sizes = rng.integers(10, 40, size)
        graph_of_node = np.repeat(np.arange(size), sizes)
        first = (np.cumsum(sizes) - sizes)[graph_of_node]
        child = np.flatnonzero(np.arange(len(first)) != first)
        parent = rng.integers(first[child], child)
        src, dst = np.concatenate([child, parent]), np.concatenate([parent, child])
        atoms, bonds = (
            rng.integers(ATOMS, size=len(first)),
            np.tile(rng.integers(BONDS, size=len(child)), 2),
        )
        hits = np.bincount(graph_of_node[src], (atoms[src] == 0) & (bonds == 0), size)
        arrays = (atoms, np.stack([src, dst]), bonds, graph_of_node, np.float32(10 * hits / sizes))
        yield Batch(*map(torch.tensor, arrays))


class Network(torch.nn.Module):
    def __init__(
        self, nn: Any = ew.nn, pool: Callable[[Tensor, Tensor], Tensor] = ew.segment_mean
    ) -> None:
        super().__init__()
        self.atoms, self.bonds = torch.nn.Embedding(ATOMS, WIDTH), torch.nn.Embedding(BONDS, WIDTH)
        self.layers = torch.nn.ModuleList(
            nn.GINEConv(torch.nn.Sequential(torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU()))
            for _ in range(3)
        )
        self.pool, self.readout = pool, torch.nn.Linear(WIDTH, 1)

    def forward(self, batch: Batch) -> Tensor:
        """Returns the loss."""
        x, edge_attr = self.atoms(batch.atoms), self.bonds(batch.bonds)
        for layer in self.layers:
            x = layer(x, batch.edge_index, edge_attr)
        return functional.mse_loss(self.readout(self.pool(x, batch.graph_of_node))[:, 0], batch.y)


def main(steps: int = 200) -> None:
    torch.manual_seed(0)
    network = Network()
    optimizer = torch.optim.Adam(network.parameters(), 0.003)
    losses = []
    for batch in tqdm(make_batches(steps), total=steps):
        optimizer.zero_grad()
        loss = network(batch)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    print(f"loss {losses[0]:.3f} at first, {losses[-1]:.3f} at last")


if __name__ == "__main__":
    main()
