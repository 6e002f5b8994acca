"""GCN, GraphSAGE and GINE."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from edgewise._functions import relu, rsqrt, where
from edgewise._graph import Graph
from edgewise.nn._graphs import Size, get_graph, read_array
from edgewise.nn._layer import (
    REDUCES,
    Channels,
    Features,
    Layer,
    get_width,
    kernel,
    make_linear,
    make_parameter,
    split_channels,
)
from edgewise.nn._sparse import is_sparse, split_attributes, split_weights


@kernel("GCNConv")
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

    # Where PyG's own forward keeps its edges.
    _cached_edge_index = _cached_adj_t = None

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
        self._cached_edge_index = self._cached_adj_t = None

    def _find_edges(self, x: Tensor, edge_index: Any, weight: Any) -> tuple[Graph, Tensor | None]:
        is_matrix = is_sparse(edge_index)
        if is_matrix:
            edge_index, weight = split_weights(edge_index)
        graph = get_graph(edge_index, x, x)
        if weight is not None:
            weight = self._check_edge_values("edge_weight", weight, graph, 1)[:, 0]
        if not self.add_self_loops:
            return graph, weight
        if weight is not None:
            fill, origins = 2 if self.improved else 1, read_array(graph, "loop_origins", weight)
            weight = functional.pad(weight, (0, 1), value=0 if is_matrix else fill)[origins]
            if is_matrix:
                # In PyG, the loops of an edge_index keep their weights, but a matrix's gain.
                weight[len(weight) - len(x) :] += fill
        return graph._derive("looped"), weight

    def forward(
        self, x: Tensor, edge_index: Tensor | Graph, edge_weight: Tensor | None = None
    ) -> Tensor:
        if self._needs_detour(edge_index):
            return self._take_detour(GCNConv.forward, x, edge_index, edge_weight)
        if isinstance(x, (list, tuple)):
            raise ValueError("GCNConv does not support a pair for x; SAGEConv and GATConv do")
        x, _ = self._split_features(x)
        edges = self._cached_edges or self._find_edges(x, edge_index, edge_weight)
        if self.cached and self.normalize and not torch.compiler.is_exporting():
            self._cached_edges = edges
        graph, weight = edges
        out = _gcn(graph, self.lin(x), weight, self.bias, self.normalize, self._reduce_op)
        out = self._from_rows(out)
        # The scales are f32 even for a model in half precision.
        return out.to(x.dtype) if self.lin.weight.element_size() == 2 else out


@kernel("SAGEConv")
def _sage(graph: Graph, x: Tensor, weight: Tensor | None, reduce_op: str) -> Tensor:
    if weight is None:
        return graph.send_u_recv(x, reduce_op)
    return graph.send_ue_recv(x, weight, "mul", reduce_op)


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

    def forward(self, x: Features, edge_index: Tensor | Graph, size: Size = None) -> Tensor:
        if self._needs_detour(edge_index):
            return self._take_detour(SAGEConv.forward, x, edge_index, size)
        x_src, x_dst = self._split_features(x)
        weight = None
        if is_sparse(edge_index):
            edge_index, weight = split_weights(edge_index)
        graph = get_graph(edge_index, x_src, x_dst, size)
        if self.lin is not None:
            x_src = self.lin(x_src).relu()
        out = self.lin_l(_sage(graph, x_src, weight, self._reduce_op))
        if self.lin_r is not None and x_dst is not None:
            out = out + self.lin_r(x_dst)
        return self._from_rows(functional.normalize(out, dim=-1) if self.normalize else out)


@kernel("GINEConv")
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

    def forward(
        self,
        x: Features,
        edge_index: Tensor | Graph,
        edge_attr: Tensor | None = None,
        size: Size = None,
    ) -> Tensor:
        if self._needs_detour(edge_index):
            return self._take_detour(GINEConv.forward, x, edge_index, edge_attr, size)
        x_src, x_dst = self._split_features(x)
        edge_index, edge_attr = split_attributes(edge_index, edge_attr)
        graph = get_graph(edge_index, x_src, x_dst, size)
        edge_attr = self._check_edge_values(
            "edge_attr", edge_attr, graph, get_width(self.lin), x_src.shape[1:-1]
        )
        if self.lin is not None:
            edge_attr = self.lin(edge_attr)
        width = x_src.shape[-1]
        if edge_attr.shape[-1] != width:
            raise ValueError(
                f"edge_attr has {edge_attr.shape[-1]} features, but x has {width}; "
                "set edge_dim to map the one to the other"
            )
        if x_dst is not None and x_dst.shape[-1] not in (1, width):
            raise ValueError(
                f"x has {width} features at the sources and {x_dst.shape[-1]} at the "
                "destinations, but GINEConv adds the two"
            )
        out = _gine(graph, x_src, x_dst, edge_attr, self.eps, self._reduce_op)
        return self.nn(self._from_rows(out))
