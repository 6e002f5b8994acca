"""GCN, GraphSAGE and GINE."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from edgewise._frameworks import opaque
from edgewise._functions import relu, rsqrt, where
from edgewise._graph import Graph
from edgewise._jit import builtin
from edgewise.nn._graphs import (
    Features,
    Size,
    check_edge_values,
    get_graph,
    get_loop_origins,
    split_features,
)
from edgewise.nn._layer import (
    REDUCES,
    Channels,
    Layer,
    get_width,
    make_linear,
    make_parameter,
    split_channels,
)


@builtin
def _gcn(
    graph: Graph,
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    normalize: bool,
    reduce_op: str,
) -> Tensor:
    if normalize:
        exact = "float64" if x.dtype == "float64" else "float32"
        degree = graph.in_degree(exact) if weight is None else graph.reduce(weight.to(exact))
        scale = where(degree == 0, 0, rsqrt(where(degree == 0, 1, degree)))
        scales = graph.send_uv(scale, scale, "mul")
        weight = scales if weight is None else scales * weight
    out = (
        graph.send_u_recv(x, reduce_op)
        if weight is None
        else graph.send_ue_recv(x, weight, "mul", reduce_op)
    )
    return out if bias is None else out + bias


class GCNConv(Layer):
    """The graph convolution of Kipf and Welling (2017)."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        improved: bool = False,
        cached: bool = False,
        add_self_loops: bool | None = None,
        normalize: bool = True,
        bias: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(options, REDUCES)
        if add_self_loops and not normalize:
            raise ValueError("GCNConv does not support add_self_loops without normalize")
        self.in_channels, self.out_channels = in_channels, out_channels
        self.improved, self.cached, self.normalize = improved, cached, normalize
        self.add_self_loops = normalize if add_self_loops is None else add_self_loops
        self.lin = make_linear(in_channels, out_channels, False, glorot=True)
        self.bias = make_parameter(out_channels) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        super().reset_parameters()
        self._cached_edges: tuple[Graph, Tensor | None] | None = None

    def _add_loops(self, graph: Graph, weight: Tensor | None) -> tuple[Graph, Tensor | None]:
        if weight is not None:
            padded = functional.pad(weight, (0, 1), value=2 if self.improved else 1)
            weight = padded[get_loop_origins(graph, weight)]
        return graph.with_self_loops(), weight

    @opaque
    def forward(
        self, x: Tensor, edge_index: Tensor | Graph, edge_weight: Tensor | None = None
    ) -> Tensor:
        if isinstance(x, (list, tuple)):
            raise ValueError("GCNConv does not support a pair for x; SAGEConv and GATConv do")
        split_features(x)
        edges = self._cached_edges
        if edges is None:
            graph = get_graph(edge_index, x, x)
            if edge_weight is not None:
                edge_weight = check_edge_values("edge_weight", edge_weight, graph, 1)[:, 0]
            edges = (
                self._add_loops(graph, edge_weight) if self.add_self_loops else (graph, edge_weight)
            )
            self._cached_edges = edges if self.cached and self.normalize else None
        graph, weight = edges
        out = _gcn(graph, self.lin(x), weight, self.bias, self.normalize, self._reduce_op)
        # The scales are f32 even for a model in half precision.
        return out.to(x.dtype) if self.lin.weight.element_size() == 2 else out


class SAGEConv(Layer):
    """GraphSAGE, of Hamilton, Ying and Leskovec (2017)."""

    def __init__(
        self,
        in_channels: Channels,
        out_channels: int,
        aggr: str = "mean",
        normalize: bool = False,
        root_weight: bool = True,
        project: bool = False,
        bias: bool = True,
        **options: Any,
    ) -> None:
        super().__init__({**options, "aggr": aggr}, REDUCES)
        self.in_channels, self.out_channels = in_channels, out_channels
        self.normalize, self.root_weight, self.project = normalize, root_weight, project
        src_channels, dst_channels = split_channels(in_channels)
        if project and src_channels == -1:
            raise ValueError("SAGEConv does not support project with in_channels=-1")
        self.lin = make_linear(src_channels, src_channels, True) if project else None
        self.lin_l = make_linear(src_channels, out_channels, bias)
        self.lin_r = make_linear(dst_channels, out_channels, False) if root_weight else None

    @opaque
    def forward(self, x: Features, edge_index: Tensor | Graph, size: Size = None) -> Tensor:
        x_src, x_dst = split_features(x)
        graph = get_graph(edge_index, x_src, x_dst, size)
        if self.lin is not None:
            x_src = self.lin(x_src).relu()
        out = self.lin_l(graph.send_u_recv(x_src, self._reduce_op))
        if self.lin_r is not None and x_dst is not None:
            out = out + self.lin_r(x_dst)
        return functional.normalize(out, dim=-1) if self.normalize else out


@builtin
def _gine(
    graph: Graph,
    x_src: Tensor,
    x_dst: Tensor | None,
    edge_attr: Tensor,
    eps: Tensor,
    reduce_op: str,
) -> Tensor:
    out = graph.reduce(relu(graph.at_src(x_src) + edge_attr), reduce_op)
    return out if x_dst is None else out + (1 + eps) * x_dst


class GINEConv(Layer):
    """The graph isomorphism network with edge features, of Hu et al. (2020)."""

    def __init__(
        self,
        nn: torch.nn.Module,
        eps: float = 0.0,
        train_eps: bool = False,
        edge_dim: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(options, REDUCES)
        self.nn, self.initial_eps = nn, eps
        if train_eps:
            self.eps = make_parameter(1)
        else:
            self.register_buffer("eps", torch.empty(1))
        self.lin = None
        if edge_dim is not None:
            first = nn[0] if isinstance(nn, torch.nn.Sequential) else nn
            channels = getattr(first, "in_features", None) or getattr(first, "in_channels", None)
            if channels is None:
                raise ValueError("with edge_dim, nn must begin with a module that has in_features")
            self.lin = make_linear(edge_dim, channels, True)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        super().reset_parameters()
        torch.nn.init.constant_(self.eps, self.initial_eps)

    @opaque
    def forward(
        self, x: Features, edge_index: Tensor | Graph, edge_attr: Tensor, size: Size = None
    ) -> Tensor:
        x_src, x_dst = split_features(x)
        graph = get_graph(edge_index, x_src, x_dst, size)
        edge_attr = check_edge_values("edge_attr", edge_attr, graph, get_width(self.lin))
        if self.lin is not None:
            edge_attr = self.lin(edge_attr)
        if edge_attr.shape[1:] != x_src.shape[1:]:
            raise ValueError(
                f"edge_attr has the shape {tuple(edge_attr.shape)}, but x has {x_src.shape[1]} "
                "features; set edge_dim to map the one to the other"
            )
        if x_dst is not None and x_dst.shape[1] not in (1, x_src.shape[1]):
            raise ValueError(
                f"x has {x_src.shape[1]} features at the sources and {x_dst.shape[1]} at the "
                "destinations, but GINEConv adds the two"
            )
        return self.nn(_gine(graph, x_src, x_dst, edge_attr, self.eps, self._reduce_op))
