"""Trains a small potential on the energies and forces of Morse clusters, and plots its forces."""

import argparse
import itertools
from pathlib import Path

import edgewise as ew
import torch
from matplotlib.figure import Figure
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

CORNERS = torch.tensor(list(itertools.product([0.0, 1.1], repeat=3)))
ATOMS, BATCH, WIDTH, BASIS = len(CORNERS), 32, 32, 24


def draw_clusters(count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Returns shaken cubes of atoms, with their energies and forces under a Morse potential."""
    positions = (CORNERS + 0.1 * torch.randn(count, ATOMS, 3)).requires_grad_()
    first, second = torch.triu_indices(ATOMS, ATOMS, 1)
    distances = (positions[:, first] - positions[:, second]).norm(dim=2)
    energies = ((1 - (-1.5 * (distances - 1.2)).exp()) ** 2 - 1).sum(1)
    (slopes,) = torch.autograd.grad(energies.sum(), positions)
    return positions.detach(), energies.detach(), -slopes


def join_atoms(count: int) -> ew.Graph:
    """Joins every two atoms of each cluster."""
    pairs = (~torch.eye(ATOMS, dtype=torch.bool)).nonzero().T
    return ew.Graph(torch.cat([pairs + ATOMS * cluster for cluster in range(count)], 1))


@ew.jit
def convolve(
    graph: ew.Graph, h: Tensor, positions: Tensor, centres: Tensor, w1: Tensor, w2: Tensor
) -> Tensor:
    """SchNet's filter: a network of each edge's length weighs the neighbour's features."""
    distance = (graph.at_src(positions) - graph.at_dst(positions)).norm(dim=1, keepdim=True)
    basis = ew.exp(-20 * (distance - centres) ** 2)
    return graph.reduce(graph.at_src(h) * (ew.silu(basis @ w1) @ w2))


class Potential(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.atom = nn.Parameter(torch.ones(WIDTH))
        self.w1 = nn.Parameter(torch.randn(BASIS, WIDTH) / BASIS**0.5)
        self.w2 = nn.Parameter(torch.randn(WIDTH, WIDTH) / WIDTH)
        self.readout = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, 1))

    def forward(self, graph: ew.Graph, clusters: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the energies, and the forces as their gradient, which can be trained on."""
        positions = clusters.flatten(0, 1).requires_grad_()
        h, centres = self.atom.expand(len(positions), WIDTH), torch.linspace(0.5, 2.5, BASIS)
        h = convolve(graph, h, positions, centres, self.w1, self.w2)
        energies = self.readout(h).view(-1, ATOMS).sum(1)
        (slopes,) = torch.autograd.grad(energies.sum(), positions, create_graph=True)
        return energies, -slopes.view_as(clusters)


def plot(true: Tensor, predicted: Tensor, path: Path) -> None:
    figure = Figure(figsize=(4.5, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color="grey", linewidth=1)
    axes.scatter(true.flatten(), predicted.flatten(), s=4, alpha=0.4)
    axes.set(xlabel="true force", ylabel="predicted force", title="Clusters not trained on")
    figure.savefig(path, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--plot", type=Path, default=Path("forces.png"))
    arguments = parser.parse_args()

    torch.manual_seed(0)
    model, graph = Potential(), join_atoms(BATCH)
    optimizer = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=arguments.steps)
    for _ in (progress := trange(arguments.steps, desc="forces")):
        clusters, energies, forces = draw_clusters(BATCH)
        own_energies, own_forces = model(graph, clusters)
        loss = functional.mse_loss(own_energies, energies) / ATOMS
        loss = loss + 10 * functional.mse_loss(own_forces, forces)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        progress.set_postfix(loss=loss.item(), refresh=False)

    clusters, _, forces = draw_clusters(200)
    predicted = model(join_atoms(200), clusters)[1].detach()
    error = (predicted - forces).abs().mean() / forces.abs().mean()
    plot(forces, predicted, arguments.plot)
    print(f"the forces are off by {error:.1%}; see {arguments.plot}")


if __name__ == "__main__":
    main()
