"""Seeded graphs of the kinds that networks on edges run on, as `(edge_index, num_nodes)`."""

import torch

Edges = tuple[torch.Tensor, int]


def mesh(side: int = 64) -> Edges:
    """A square of triangles."""
    grid = torch.arange(side * side).view(side, side)
    neighbours = [
        (grid[:, :-1], grid[:, 1:]),
        (grid[:-1], grid[1:]),
        (grid[:-1, :-1], grid[1:, 1:]),
    ]
    half = torch.cat([torch.stack(pair).flatten(1) for pair in neighbours], 1)
    return torch.cat([half, half.flip(0)], 1), side * side


def molecules(count: int = 32, atoms: int = 21) -> Edges:
    """Atoms at random in a box of side 6, joined within a distance of 5."""
    return join_atoms(6 * torch.rand(count, atoms, 3), 5)


def join_atoms(positions: torch.Tensor, cutoff: float) -> Edges:
    count, atoms, _ = positions.shape
    are_near = (torch.cdist(positions, positions) < cutoff) & ~torch.eye(atoms, dtype=torch.bool)
    molecule, dst, src = are_near.nonzero().T
    return torch.stack([src, dst]) + molecule * atoms, count * atoms


def clouds(count: int = 4, points: int = 1024, neighbours: int = 20) -> Edges:
    """Each point hears from its nearest."""
    positions = torch.randn(count, points, 3)
    nearest = torch.cdist(positions, positions).topk(neighbours, largest=False).indices
    src = (nearest + points * torch.arange(count)[:, None, None]).flatten()
    return torch.stack([src, torch.arange(len(src)) // neighbours]), count * points


def skewed(nodes: int = 20_000, edges: int = 300_000) -> Edges:
    """Random edges in no order, with mildly skewed in-degrees."""
    dst = torch.randperm(nodes)[(torch.rand(edges) ** 1.5 * (nodes - 1)).long()]
    return torch.stack([torch.randint(nodes, (edges,)), dst]), nodes
