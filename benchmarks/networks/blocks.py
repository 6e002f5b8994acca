"""The edge work of well-known models, once as papers write it and once as experts do.

A block takes `f`, which is `EDGEWISE` or `TORCH`, a graph, and its tensors. So the same text is
Edgewise's program and PyTorch's.
"""

import itertools
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import edgewise as ew
import torch
from torch.nn import functional

from . import graphs

Tensor = Any
Block = Callable[..., Any]

EDGEWISE = SimpleNamespace(
    linear=lambda x, w, b: x @ w + b,
    concat=ew.concat,
    layer_norm=ew.layer_norm,
    silu=ew.silu,
    softplus=ew.softplus,
)
TORCH = SimpleNamespace(
    linear=lambda x, w, b: torch.addmm(b, x, w),
    concat=torch.cat,
    layer_norm=functional.layer_norm,
    silu=functional.silu,
    softplus=functional.softplus,
)


class TorchGraph:
    """The methods of `ew.Graph`, as PyG computes them."""

    def __init__(self, edge_index: Tensor, num_nodes: int) -> None:
        self.src, self.dst = edge_index
        self.num_nodes = num_nodes

    def at_src(self, x: Tensor) -> Tensor:
        return x.index_select(0, self.src)

    def at_dst(self, x: Tensor) -> Tensor:
        return x.index_select(0, self.dst)

    def reduce(self, data: Tensor, reduce_op: str = "sum") -> Tensor:
        out = data.new_zeros(self.num_nodes, *data.shape[1:])
        index = self.dst.view(-1, *[1] * (data.ndim - 1)).expand_as(data)
        if reduce_op == "max":
            return out.scatter_reduce_(0, index, data, "amax", include_self=False)
        out = out.scatter_add_(0, index, data)
        if reduce_op == "mean":
            return out / self.dst.bincount(minlength=self.num_nodes).clamp(min=1)[:, None]
        return out


def _project(f: Any, g: Any, x: Tensor, w: Tensor, b: Tensor) -> Tensor:
    """Returns `concat([at_dst(x), at_src(x)], 1) @ w + b`, by products on the nodes."""
    of_dst, of_src = w.chunk(2)
    return g.at_dst(f.linear(x, of_dst, b)) + g.at_src(x @ of_src)


def mesh_graph_net(f: Any, g: Any, moves: bool, x: Tensor, e: Tensor, *weights: Tensor) -> Any:
    w1, b1, w2, b2, w3, b3, scale, shift = weights
    if moves:
        h = _project(f, g, x, w1[: -e.shape[1]], b1).addmm_(e, w1[-e.shape[1] :])
    else:
        h = f.linear(f.concat([g.at_dst(x), g.at_src(x), e], 1), w1, b1)
    h = f.linear(f.linear(h.relu(), w2, b2).relu(), w3, b3)
    message = f.layer_norm(h, h.shape[1:], scale, shift)
    return g.reduce(message), e + message


def egnn(f: Any, g: Any, moves: bool, x: Tensor, positions: Tensor, *weights: Tensor) -> Any:
    w1, b1, w2, b2, w3, b3, w4 = weights
    offset = g.at_dst(positions) - g.at_src(positions)
    square = (offset * offset).sum(1, keepdim=True)
    if moves:
        h = _project(f, g, x, w1[:-1], b1).addmm_(square, w1[-1:])
    else:
        h = f.linear(f.concat([g.at_dst(x), g.at_src(x), square], 1), w1, b1)
    message = f.silu(f.linear(f.silu(h), w2, b2))
    step = f.silu(f.linear(message, w3, b3)) @ w4
    return g.reduce(message), positions + g.reduce(offset * step, "mean")


def schnet(f: Any, g: Any, moves: bool, x: Tensor, *operands: Tensor) -> Any:
    """Its linear maps read no node, so there is nothing to move."""
    w1, b1, w2, b2, basis, envelope = operands
    hidden = f.softplus(f.linear(basis, w1, b1)) - math.log(2)
    return (g.reduce(g.at_src(x) * (f.linear(hidden, w2, b2) * envelope)),)


def edge_conv(f: Any, g: Any, moves: bool, x: Tensor, *weights: Tensor) -> Any:
    w1, b1, w2, b2 = weights
    if moves:
        of_centre, of_offset = w1.chunk(2)
        h = _project(f, g, x, torch.cat([of_centre - of_offset, of_offset]), b1)
    else:
        centre = g.at_dst(x)
        h = f.linear(f.concat([centre, g.at_src(x) - centre], 1), w1, b1)
    return (g.reduce(f.linear(h.relu(), w2, b2), "max"),)


def cg_conv(f: Any, g: Any, moves: bool, x: Tensor, *operands: Tensor) -> Any:
    *weights, e = operands
    layers = [weights[:2], weights[2:]]
    if moves:
        depth = e.shape[1]
        gate, value = (_project(f, g, x, w[:-depth], b).addmm_(e, w[-depth:]) for w, b in layers)
    else:
        z = f.concat([g.at_dst(x), g.at_src(x), e], 1)
        gate, value = (f.linear(z, w, b) for w, b in layers)
    return (x + g.reduce(gate.sigmoid() * f.softplus(value)),)


def draw_layers(*extents: int) -> list[Tensor]:
    """Returns the weight and the bias of each layer of an MLP."""
    return [
        tensor
        for depth, width in itertools.pairwise(extents)
        for tensor in (torch.randn(depth, width) / depth**0.5, 0.1 * torch.randn(width))
    ]


class Network(NamedTuple):
    name: str
    block: Block
    make_graph: Callable[[], graphs.Edges]
    # From the numbers of nodes, edges and features: the tensors with gradients, and the others.
    draw: Callable[[int, int, int], tuple[list[Tensor], list[Tensor]]]
    target: float


NETWORKS = [
    Network(
        "MeshGraphNet",
        mesh_graph_net,
        graphs.mesh,
        lambda n, e, d: (
            [
                torch.randn(n, d),
                torch.randn(e, d),
                *draw_layers(3 * d, d, d, d),
                *torch.randn(2, d),
            ],
            [],
        ),
        1.6,
    ),
    Network(
        "EGNN",
        egnn,
        graphs.molecules,
        lambda n, e, d: (
            [torch.randn(n, d), torch.randn(n, 3), *draw_layers(2 * d + 1, d, d, d, 1)[:-1]],
            [],
        ),
        1.6,
    ),
    Network(
        "SchNet",
        schnet,
        graphs.molecules,
        lambda n, e, d: (
            [torch.randn(n, d), *draw_layers(50, d, d)],
            [torch.rand(e, 50), torch.rand(e, 1)],
        ),
        1.5,
    ),
    Network(
        "EdgeConv",
        edge_conv,
        graphs.clouds,
        lambda n, e, d: ([torch.randn(n, d), *draw_layers(2 * d, d, d)], []),
        3.5,
    ),
    Network(
        "CGConv",
        cg_conv,
        graphs.skewed,
        lambda n, e, d: (
            [torch.randn(n, d), *draw_layers(2 * d + 16, d), *draw_layers(2 * d + 16, d)],
            [torch.randn(e, 16)],
        ),
        3.5,
    ),
]
