"""What the layers share: their options, and their linear parts."""

from collections.abc import Collection
from typing import Any, TypeAlias

import torch

Channels: TypeAlias = int | tuple[int, int]

SUMS = ("add", "sum")
REDUCES = (*SUMS, "mean", "max", "min")


class Layer(torch.nn.Module):
    def __init__(self, options: dict[str, Any], aggrs: Collection[str] = SUMS) -> None:
        """`options` are those of PyG's MessagePassing."""
        super().__init__()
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
        self.aggr = options.get("aggr", "add")
        self._reduce_op = "sum" if self.aggr == "add" else self.aggr

    def reset_parameters(self) -> None:
        for child in self.children():
            _reset(child)
        for name, parameter in self.named_parameters(recurse=False):
            if name == "bias":
                torch.nn.init.zeros_(parameter)
            elif name.startswith("att"):
                torch.nn.init.xavier_uniform_(parameter[0])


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
