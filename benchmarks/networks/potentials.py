"""Interatomic potentials that are trained on forces, which takes second derivatives.

Each block's work on edges is one function, which either `ew.jit` or PyTorch runs. The work on nodes
is PyTorch's in both.

`python -m benchmarks.networks.potentials NAME LIBRARY` prints the peak memory of a step.
"""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import edgewise as ew
import torch
from torch import nn
from torch.nn import functional

from . import graphs
from .blocks import EDGEWISE, TORCH, Tensor, TorchGraph, draw_layers, egnn, schnet
from .models import measure_peak_mib

CUTOFF = 5.0


def measure(g: Any, positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns each edge's offset, its length, and an envelope that fades to 0 at the cutoff."""
    offset = g.at_src(positions) - g.at_dst(positions)
    length = offset.norm(dim=1, keepdim=True)
    return offset, length, 0.5 * ((length * (math.pi / CUTOFF)).cos() + 1)


def gaussians(g: Any, positions: Tensor, centres: Tensor) -> tuple[Tensor, ...]:
    _, length, envelope = measure(g, positions)
    return (-0.5 * (49 / CUTOFF) ** 2 * (length - centres) ** 2).exp(), envelope


def bessels(g: Any, positions: Tensor, waves: Tensor) -> tuple[Tensor, ...]:
    offset, length, envelope = measure(g, positions)
    return (length * waves).sin() / length, envelope, offset / length


def painn(f: Any, g: Any, _: bool, phi: Tensor, v: Tensor, *operands: Tensor) -> Any:
    w, b, basis, envelope, unit = operands
    scalar, along_v, along_edge = (g.at_src(phi) * f.linear(basis, w, b) * envelope).chunk(3, 1)
    vector = g.at_src(v) * along_v[:, None] + along_edge[:, None] * unit[:, :, None]
    return g.reduce(scalar), g.reduce(vector)


def draw_parameters(*extents: int) -> nn.ParameterList:
    return nn.ParameterList(draw_layers(*extents))


def make_mlp(inputs: int, width: int, outputs: int, activation: type[nn.Module]) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), activation(), nn.Linear(width, outputs))


class SchNetBlock(nn.Module):
    on_edges, expand = staticmethod(schnet), staticmethod(gaussians)
    constants = torch.linspace(0, CUTOFF, 50)

    def __init__(self, width: int) -> None:
        super().__init__()
        self.filter = draw_parameters(50, width, width)
        self.before = nn.Linear(width, width, bias=False)
        self.after = make_mlp(width, width, width, nn.Softplus)

    def forward(self, exchange: Any, h: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        return h + self.after(*exchange(self.before(h), *self.filter)), v


class PaiNNBlock(nn.Module):
    on_edges, expand = staticmethod(painn), staticmethod(bessels)
    constants = torch.arange(1, 21) * math.pi / CUTOFF

    def __init__(self, width: int) -> None:
        super().__init__()
        self.phi = make_mlp(width, width, 3 * width, nn.SiLU)
        self.filter = draw_parameters(20, 3 * width)
        self.mix = nn.Linear(width, 2 * width, bias=False)
        self.gate = make_mlp(2 * width, width, 3 * width, nn.SiLU)

    def forward(self, exchange: Any, s: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        ds, dv = exchange(self.phi(s), v, *self.filter)
        s, v = s + ds, v + dv
        u, w = self.mix(v).chunk(2, 2)
        a, b, c = self.gate(torch.cat([s, (w.square().sum(1) + 1e-8).sqrt()], 1)).chunk(3, 1)
        return s + a + b * (u * w).sum(1), v + c[:, None] * u


class EGNNBlock(nn.Module):
    """Its vectors are the positions, which each block moves."""

    on_edges, expand = staticmethod(egnn), None
    constants = torch.zeros(0)

    def __init__(self, width: int) -> None:
        super().__init__()
        self.edge = draw_parameters(2 * width + 1, width, width, width)
        self.edge.append(torch.randn(width, 1) / width)
        self.node = make_mlp(2 * width, width, width, nn.SiLU)

    def forward(self, exchange: Any, h: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        total, positions = exchange(h, positions, *self.edge)
        return h + self.node(torch.cat([h, total], 1)), positions


BLOCKS: dict[str, Any] = {"SchNet": SchNetBlock, "EGNN": EGNNBlock, "PaiNN": PaiNNBlock}


class Potential(nn.Module):
    def __init__(self, name: str, width: int = 128, depth: int = 3) -> None:
        super().__init__()
        self.embed = nn.Embedding(10, width)
        self.blocks = nn.ModuleList(BLOCKS[name](width) for _ in range(depth))
        self.readout = make_mlp(width, width // 2, 1, nn.SiLU)
        self.kind = BLOCKS[name]
        on_edges, expand = self.kind.on_edges, self.kind.expand

        @ew.jit
        def fused(g: Any, positions: Tensor, constants: Tensor, *operands: Tensor) -> Any:
            basis = expand(g, positions, constants) if expand else ()
            return on_edges(EDGEWISE, g, False, *operands, *basis)

        self.fused = fused

    def forward(self, g: Any, species: Tensor, positions: Tensor) -> Tensor:
        """Returns each atom's energy. PyTorch's blocks share one basis, as its users write them."""
        kind, constants = self.kind, self.kind.constants.to(positions)
        exchange: Callable[..., Any] = partial(self.fused, g, positions, constants)
        if isinstance(g, TorchGraph):
            basis = kind.expand(g, positions, constants) if kind.expand else ()
            exchange = lambda *operands: kind.on_edges(TORCH, g, False, *operands, *basis)  # noqa: E731
        h = self.embed(species)
        v = h.new_zeros(len(h), 3, h.shape[1]) if kind.expand else positions
        for block in self.blocks:
            h, v = block(exchange, h, v)
        return self.readout(h)


def make_steps(
    name: str, molecules: int = 32, width: int = 128, dtype: torch.dtype = torch.float32
) -> dict[str, Callable[[], Any]]:
    """Returns, for each library, a training step that gives the gradients of the same model."""
    torch.manual_seed(0)
    positions = 6 * torch.rand(molecules, 21, 3)
    edge_index, n = graphs.join_atoms(positions, CUTOFF)
    model, species = Potential(name, width).to(dtype), torch.randint(1, 9, (n,))
    energies, forces = torch.randn(molecules, dtype=dtype), torch.randn(n, 3, dtype=dtype)

    def step(graph: Any) -> Any:
        leaf = positions.flatten(0, 1).to(dtype).requires_grad_()
        energy = model(graph, species, leaf).view(molecules, -1).sum(1)
        (slope,) = torch.autograd.grad(energy.sum(), leaf, create_graph=True)
        loss = functional.mse_loss(energy, energies) + 10 * functional.mse_loss(-slope, forces)
        return torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)

    return {
        "edgewise": partial(step, ew.Graph(edge_index, num_nodes=n)),
        "torch": partial(step, TorchGraph(edge_index, n)),
    }


if __name__ == "__main__":
    print(measure_peak_mib(make_steps(sys.argv[1])[sys.argv[2]]))
