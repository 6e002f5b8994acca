"""What the layers share: their options, their axes, and their linear parts."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeAlias, TypeVar

import torch
from torch import Tensor

from edgewise._frameworks import call_eagerly, is_compiling, is_watched
from edgewise._graph import Graph
from edgewise._jit import builtin
from edgewise.nn._graphs import is_shard
from edgewise.nn._pyg import Passing
from edgewise.nn._sparse import is_sparse

Channels: TypeAlias = int | tuple[int, int]
Features: TypeAlias = Tensor | tuple[Tensor, Tensor | None]
_Function = TypeVar("_Function", bound=Callable[..., Any])

SUMS = ("add", "sum")
REDUCES = (*SUMS, "mean", "max", "min")


class Layer(Passing):
    # The axis of x that has the nodes. The kernels take them first.
    _node_axis = -2

    def __init__(
        self, options: dict[str, Any], aggrs: Collection[str] = SUMS, node_dim: int | None = None
    ) -> None:
        """`options` are those of PyG's MessagePassing. `node_dim` is one that PyG's layer fixes."""
        allowed = {
            "aggr": aggrs,
            "flow": ["source_to_target"],
            "node_dim": [0, -2],
            "aggr_kwargs": [None],
        }
        for name, value in options.items():
            if name not in allowed:
                raise TypeError(f"{type(self).__name__} does not support the option {name}")
            if value not in allowed[name]:
                choices = ", ".join(map(repr, allowed[name]))
                raise ValueError(
                    f"{type(self).__name__} does not support {name}={value!r}, only {choices}"
                )
        axis = options.get("node_dim", -2)
        super().__init__(options.get("aggr", "add"), axis if node_dim is None else node_dim)
        self._node_axis = axis
        self._reduce_op = "sum" if self.aggr == "add" else self.aggr

    def reset_parameters(self) -> None:
        for child in self.children():
            _reset(child)
        for name, parameter in self.named_parameters(recurse=False):
            if name == "bias":
                torch.nn.init.zeros_(parameter)
            elif name.startswith("att"):
                torch.nn.init.xavier_uniform_(parameter[0])

    def _needs_detour(self, edge_index: Any) -> bool:
        """Returns whether PyG must run this call, or torch.compile must leave it alone."""
        is_opaque = is_shard(edge_index) or is_sparse(edge_index)
        return self._is_observed() or (is_opaque and (is_compiling() or is_watched()))

    def _take_detour(self, forward: Callable[..., Any], *arguments: Any) -> Any:
        if self._is_observed():
            return self._run_in_pyg(*arguments)
        return call_eagerly(forward, self, *arguments)

    def _to_rows(self, tensor: Tensor) -> Tensor:
        return tensor if tensor.ndim == 2 else tensor.movedim(self._node_axis, 0)

    def _from_rows(self, tensor: Tensor) -> Tensor:
        return tensor if tensor.ndim == 2 else tensor.movedim(0, self._node_axis).contiguous()

    def _split_features(self, x: Features) -> tuple[Tensor, Tensor | None]:
        """Returns the features of the sources and of the destinations, with the nodes first."""
        if isinstance(x, (list, tuple)) and len(x) != 2:
            raise ValueError(f"x has {len(x)} parts, but must be a tensor or a pair of them")
        x_src, x_dst = x if isinstance(x, (list, tuple)) else (x, x)
        for each in (x_src, x_src if x_dst is None else x_dst):
            if not isinstance(each, Tensor):
                kind = type(each).__name__
                raise TypeError(f"x is a {kind}, but must be a tensor or a pair of them")
            if each.ndim < 2:
                shape = tuple(each.shape)
                raise ValueError(f"x has the shape {shape}, but must be [..., nodes, features]")
        rows_src = self._to_rows(x_src)
        if x_dst is None or x_dst is x_src:
            return rows_src, None if x_dst is None else rows_src
        rows_dst = self._to_rows(x_dst)
        if rows_src.shape[1:-1] != rows_dst.shape[1:-1]:
            raise ValueError(
                f"x has the shapes {tuple(x_src.shape)} and {tuple(x_dst.shape)}, but they may "
                "differ only in their nodes and features"
            )
        return rows_src, rows_dst

    def _check_edge_values(
        self, name: str, values: Any, graph: Graph, width: int | None, batch: Sequence[int] = ()
    ) -> Tensor:
        """Returns `values` as [edges, ..., width], to broadcast against the `batch` axes of x.

        As in PyG, a vector stands for one column. `width` is None if it is not known.
        """
        if not isinstance(values, Tensor):
            raise TypeError(f"{name} is a {type(values).__name__}, but must be a tensor")
        rows = self._to_rows(values) if values.ndim > 1 else values.unsqueeze(-1)
        if (
            rows.ndim < 2
            or (rows.ndim > 2 and rows.shape[1:-1] != batch)
            or (width is not None and width != rows.shape[-1])
        ):
            allowed = f"[edges, {width or 'features'}]" + ", or batched like x" * bool(batch)
            raise ValueError(f"{name} has the shape {tuple(values.shape)}, but must be {allowed}")
        if rows.shape[0] != graph.num_edges:
            count = graph.num_edges
            raise ValueError(f"{name} has {rows.shape[0]} rows, but there are {count} edges")
        while rows.ndim < len(batch) + 2:
            rows = rows.unsqueeze(1)
        return rows


def kernel(layer: str) -> Callable[[_Function], _Function]:
    """Like `builtin`, under the name of a layer, which errors and the profiler show."""

    def decorate(function: _Function) -> _Function:
        function.__name__ = layer
        return builtin(function)

    return decorate


def _reset(module: torch.nn.Module) -> None:
    if hasattr(module, "reset_parameters"):
        module.reset_parameters()
    else:
        for child in module.children():
            _reset(child)


def split_channels(channels: Channels) -> tuple[int, int]:
    return (channels, channels) if isinstance(channels, int) else channels


def get_width(linear: torch.nn.Linear | None) -> int | None:
    """Returns how many features `linear` takes, unless there is none or it is still lazy."""
    return None if linear is None else linear.in_features or None


def make_parameter(*shape: int) -> torch.nn.Parameter:
    return torch.nn.Parameter(torch.empty(shape))


class Glorot(torch.nn.Linear):
    def reset_parameters(self) -> None:
        super().reset_parameters()
        torch.nn.init.xavier_uniform_(self.weight)


class LazyGlorot(torch.nn.LazyLinear, Glorot):
    cls_to_become = Glorot


def make_linear(inputs: int, outputs: int, bias: bool, glorot: bool = False) -> torch.nn.Linear:
    """As in PyG, -1 inputs means as many as the first call has."""
    if inputs == -1:
        return (LazyGlorot if glorot else torch.nn.LazyLinear)(outputs, bias)
    return (Glorot if glorot else torch.nn.Linear)(inputs, outputs, bias)
