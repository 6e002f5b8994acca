"""Trains GraphSAGE on sampled bipartite blocks, to find the communities of a generated graph."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import edgewise as ew
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

NODES, DEGREE, FEATURES, CLASSES = 50_000, 25, 64, 10


class Batch(NamedTuple):
    x: Tensor
    # For each layer, its edges and how many of its first sources are also its destinations.
    blocks: list[tuple[Tensor, int]]
    y: Tensor


def make_batches(
    count: int, size: int = 512, fanouts: tuple[int, ...] = (10, 15)
) -> Iterator[Batch]:
    rng = np.random.default_rng(0)
    labels = np.arange(NODES) % CLASSES
    # Most neighbours share a node's class. Its own features barely tell it.
    anywhere = rng.integers(NODES, size=(NODES, DEGREE))
    alike = anywhere - anywhere % CLASSES + labels[:, None]
    neighbours = np.where(rng.random(anywhere.shape) < 0.7, alike, anywhere)
    centres = 0.15 * rng.standard_normal((CLASSES, FEATURES), np.float32)
    features = centres[labels] + rng.standard_normal((NODES, FEATURES), np.float32)

    for _ in range(count):
        nodes = seeds = rng.choice(NODES, size, replace=False)
        blocks: list[tuple[Tensor, int]] = []
        for fanout in fanouts:
            dst = np.repeat(np.arange(len(nodes)), fanout)
            sampled = neighbours[nodes[dst], rng.integers(DEGREE, size=len(dst))]
            num_dst, nodes = len(nodes), np.concatenate([nodes, np.setdiff1d(sampled, nodes)])
            position = np.empty(NODES, np.int64)
            position[nodes] = np.arange(len(nodes))
            blocks.insert(0, (torch.tensor(np.stack([position[sampled], dst])), num_dst))
        yield Batch(torch.tensor(features[nodes]), blocks, torch.tensor(labels[seeds]))


class Network(torch.nn.Module):
    def __init__(self, nn: Any = ew.nn) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList([nn.SAGEConv(FEATURES, 128), nn.SAGEConv(128, CLASSES)])

    def forward(self, batch: Batch) -> Tensor:
        """Returns the loss."""
        x = batch.x
        for layer, (edge_index, num_dst) in zip(self.layers, batch.blocks, strict=True):
            x = x if x is batch.x else x.relu()
            x = layer((x, x[:num_dst]), edge_index)
        return functional.cross_entropy(x, batch.y)


def main(steps: int = 60) -> None:
    torch.manual_seed(0)
    network = Network()
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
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
