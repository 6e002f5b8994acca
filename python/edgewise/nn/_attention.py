"""GAT and GATv2."""

from typing import Any

import torch
from torch import Tensor

from edgewise._checks import check_choice
from edgewise._functions import dropout, leaky_relu
from edgewise._graph import Graph
from edgewise.nn._graphs import Size, get_edge_index, get_graph, read_array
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
from edgewise.nn._sparse import is_sparse, make_like, split_attributes


def _attend(
    graph: Graph,
    z: Tensor,
    logits: Tensor,
    bias: Tensor | None,
    p: float,
    concat: bool,
    with_weights: bool,
) -> tuple[Tensor, Tensor | None]:
    alpha = dropout(graph.edge_softmax(logits), p)
    out = graph.send_ue_recv(z, alpha[..., None], "mul", "sum")
    out = out.flatten(-2) if concat else out.mean(-2)
    return (out if bias is None else out + bias), (alpha if with_weights else None)


@kernel("GATConv")
def _gat(
    graph: Graph,
    z_src: Tensor,
    z_dst: Tensor | None,
    att_src: Tensor,
    att_dst: Tensor,
    edge_logits: Tensor | None,
    slope: float,
    *rest: Any,
) -> tuple[Tensor, Tensor | None]:
    logits = graph.at_src((z_src * att_src).sum(-1))
    if z_dst is not None:
        logits = logits + graph.at_dst((z_dst * att_dst).sum(-1))
    if edge_logits is not None:
        logits = logits + edge_logits
    return _attend(graph, z_src, leaky_relu(logits, slope), *rest)


@kernel("GATv2Conv")
def _gatv2(
    graph: Graph,
    z_src: Tensor,
    z_dst: Tensor,
    att: Tensor,
    z_edge: Tensor | None,
    slope: float,
    *rest: Any,
) -> tuple[Tensor, Tensor | None]:
    pairs = graph.send_uv(z_src, z_dst, "add")
    if z_edge is not None:
        pairs = pairs + z_edge
    return _attend(graph, z_src, (leaky_relu(pairs, slope) * att).sum(-1), *rest)


class _Attention(Layer):
    # As in PyG, whose messages have an axis of heads.
    node_dim = 0

    def __init__(
        self,
        in_channels: Channels,
        out_channels: int,
        heads: int,
        concat: bool,
        negative_slope: float,
        dropout: float,
        add_self_loops: bool,
        edge_dim: int | None,
        fill_value: float | Tensor | str,
        bias: bool,
        residual: bool,
        options: dict[str, Any],
    ) -> None:
        super().__init__(options, node_dim=0)
        if isinstance(fill_value, str):
            check_choice("fill_value", fill_value, REDUCES)
        self.in_channels, self.out_channels, self.heads = in_channels, out_channels, heads
        self.concat, self.negative_slope, self.dropout = concat, negative_slope, dropout
        self.add_self_loops, self.edge_dim, self.fill_value = add_self_loops, edge_dim, fill_value
        self.residual = residual
        width = out_channels * (heads if concat else 1)
        self.lin_edge = None if edge_dim is None else self._make_linear(edge_dim, False)
        self.res = (
            make_linear(split_channels(in_channels)[1], width, False, glorot=True)
            if residual
            else None
        )
        self.bias = make_parameter(width) if bias else None

    def _make_linear(self, channels: int, bias: bool) -> torch.nn.Linear:
        return make_linear(channels, self.heads * self.out_channels, bias, glorot=True)

    def _project(self, linear: torch.nn.Linear, x: Tensor) -> Tensor:
        return linear(x).unflatten(-1, (self.heads, self.out_channels))

    def _add_loops(
        self, graph: Graph, edge_attr: Tensor | None, x: Tensor
    ) -> tuple[Graph, Tensor | None]:
        if edge_attr is not None:
            width, batch = get_width(self.lin_edge), x.shape[1:-1]
            edge_attr = self._check_edge_values("edge_attr", edge_attr, graph, width, batch)
        if not self.add_self_loops:
            return graph, edge_attr
        looped = graph._derive("looped")
        if edge_attr is None:
            return looped, None

        num_loops = torch.sym_min(graph.num_src, graph.num_dst)
        kept = edge_attr[read_array(graph, "unlooped_origins", edge_attr)]
        if isinstance(self.fill_value, str):
            reduce_op = self.fill_value
            fill = graph._derive("unlooped").reduce(kept, reduce_op)[:num_loops]
        else:
            fill = torch.as_tensor(self.fill_value).to(kept).expand(num_loops, *kept.shape[1:])
        return looped, torch.cat([kept, fill])

    def _run(
        self,
        function: Any,
        edge_index: Any,
        graph: Graph,
        operands: tuple[Any, ...],
        x_dst: Tensor | None,
        with_weights: bool | None,
    ) -> Any:
        p = self.dropout if self.training else 0.0
        out, alpha = function(
            graph, *operands, self.negative_slope, self.bias, p, self.concat, bool(with_weights)
        )
        if self.res is not None and x_dst is not None:
            out = out + self.res(x_dst)
        out = self._from_rows(out)
        if not with_weights or alpha is None:
            return out
        edges = get_edge_index(graph, out)
        if is_sparse(edge_index):
            edges = make_like(edge_index, edges, alpha)
            alpha = edges.values()
        return out, (edges, self._from_rows(alpha))


class GATConv(_Attention):
    """The graph attention of Veličković et al. (2018)."""

    def __init__(
        self,
        in_channels: Channels,
        out_channels: int,
        heads: int = 1,
        concat: bool = True,
        negative_slope: float = 0.2,
        dropout: float = 0.0,
        add_self_loops: bool = True,
        edge_dim: int | None = None,
        fill_value: float | Tensor | str = "mean",
        bias: bool = True,
        residual: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(
            in_channels,
            out_channels,
            heads,
            concat,
            negative_slope,
            dropout,
            add_self_loops,
            edge_dim,
            fill_value,
            bias,
            residual,
            options,
        )
        self.lin = self.lin_src = self.lin_dst = None
        if isinstance(in_channels, int):
            self.lin = self._make_linear(in_channels, False)
        else:
            self.lin_src, self.lin_dst = (self._make_linear(each, False) for each in in_channels)
        self.att_src = make_parameter(1, heads, out_channels)
        self.att_dst = make_parameter(1, heads, out_channels)
        self.att_edge = None if edge_dim is None else make_parameter(1, heads, out_channels)
        self.reset_parameters()

    def forward(
        self,
        x: Features,
        edge_index: Tensor | Graph,
        edge_attr: Tensor | None = None,
        size: Size = None,
        return_attention_weights: bool | None = None,
    ) -> Any:
        if self._needs_detour(edge_index):
            return self._take_detour(
                GATConv.forward, x, edge_index, edge_attr, size, return_attention_weights
            )
        x_src, x_dst = self._split_features(x)
        # As in PyG, a layer without edge_dim ignores edge_attr.
        edge_index, edge_attr = (
            (edge_index, None) if self.lin_edge is None else split_attributes(edge_index, edge_attr)
        )
        graph = get_graph(edge_index, x_src, x_dst, size)
        graph, edge_attr = self._add_loops(graph, edge_attr, x_src)
        z_src = z_dst = self._project(self.lin or self.lin_src, x_src)
        if x_dst is not x_src or self.lin is None:
            z_dst = None if x_dst is None else self._project(self.lin or self.lin_dst, x_dst)
        edge_logits = None
        if edge_attr is not None and self.lin_edge is not None:
            edge_logits = (self._project(self.lin_edge, edge_attr) * self.att_edge).sum(-1)
        operands = (z_src, z_dst, self.att_src, self.att_dst, edge_logits)
        return self._run(_gat, edge_index, graph, operands, x_dst, return_attention_weights)


class GATv2Conv(_Attention):
    """The dynamic attention of Brody, Alon and Yahav (2022)."""

    def __init__(
        self,
        in_channels: Channels,
        out_channels: int,
        heads: int = 1,
        concat: bool = True,
        negative_slope: float = 0.2,
        dropout: float = 0.0,
        add_self_loops: bool = True,
        edge_dim: int | None = None,
        fill_value: float | Tensor | str = "mean",
        bias: bool = True,
        share_weights: bool = False,
        residual: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(
            in_channels,
            out_channels,
            heads,
            concat,
            negative_slope,
            dropout,
            add_self_loops,
            edge_dim,
            fill_value,
            bias,
            residual,
            options,
        )
        self.share_weights = share_weights
        src_channels, dst_channels = split_channels(in_channels)
        self.lin_l = self._make_linear(src_channels, bias)
        self.lin_r = self.lin_l if share_weights else self._make_linear(dst_channels, bias)
        self.att = make_parameter(1, heads, out_channels)
        self.reset_parameters()

    def forward(
        self,
        x: Features,
        edge_index: Tensor | Graph,
        edge_attr: Tensor | None = None,
        return_attention_weights: bool | None = None,
    ) -> Any:
        if self._needs_detour(edge_index):
            return self._take_detour(
                GATv2Conv.forward, x, edge_index, edge_attr, return_attention_weights
            )
        x_src, x_dst = self._split_features(x)
        edge_index, edge_attr = split_attributes(edge_index, edge_attr)
        if x_dst is None:
            raise ValueError("GATv2Conv needs the features of the destinations, but they are None")
        if edge_attr is not None and self.lin_edge is None:
            raise ValueError("GATv2Conv is given edge_attr, but was made without edge_dim")
        graph, edge_attr = self._add_loops(get_graph(edge_index, x_src, x_dst), edge_attr, x_src)
        z_src = self._project(self.lin_l, x_src)
        z_dst = z_src if self.share_weights and x_dst is x_src else self._project(self.lin_r, x_dst)
        z_edge = None if edge_attr is None else self._project(self.lin_edge, edge_attr)
        operands = (z_src, z_dst, self.att, z_edge)
        return self._run(_gatv2, edge_index, graph, operands, x_dst, return_attention_weights)
