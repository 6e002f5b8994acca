"""Trains PyG's GraphSAGE on one graph, across ranks:

    torchrun --nproc-per-node=2 examples/train_sharded.py

The graph is a grid. Each node's class is its quadrant, of which its features are a noisy sign.
"""

import argparse

import edgewise as ew
import torch
from torch import distributed
from torch.nn import functional

# PyG's import needs this decorator, which PyTorch has dropped.
torch.jit.script = getattr(torch.jit, "script", lambda function: function)
import torch_geometric  # noqa: E402

NUM_CLASSES = 4


def make_data(side: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Every rank draws the same."""
    torch.manual_seed(0)
    edge_index, positions = torch_geometric.utils.grid(side, side)
    labels = (positions >= side / 2).long() @ torch.tensor([1, 2])
    x = functional.one_hot(labels, 16) + torch.randn(len(labels), 16)
    return x, edge_index, labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=300, help="the grid's nodes in each direction")
    parser.add_argument("--steps", type=int, default=30)
    options = parser.parse_args()

    distributed.init_process_group("gloo")
    x, edge_index, labels = make_data(options.side)
    shard = ew.Graph(edge_index, num_nodes=len(x)).shard()
    x, labels = x[shard.nodes], labels[shard.nodes]

    model = torch_geometric.nn.GraphSAGE(16, 64, num_layers=3, out_channels=NUM_CLASSES)
    model = torch.nn.parallel.DistributedDataParallel(ew.accelerate(model))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(1, options.steps + 1):
        optimizer.zero_grad()
        out = model(x, shard.edge_index)
        loss = shard.mean(functional.cross_entropy(out, labels, reduction="none"))
        loss.backward()
        optimizer.step()
        accuracy = shard.mean(out.argmax(1) == labels)
        if ew.get_rank() == 0 and step % 10 == 0:
            print(f"step {step}: loss {loss.item():.4f}, accuracy {accuracy.item():.3f}")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
