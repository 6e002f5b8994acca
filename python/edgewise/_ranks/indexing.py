"""PyTorch's gathers and scatters, by the indices of a shard.

A gather by nodes of other ranks reads the visible rows. A sum into them is made there, and given
back. Either then runs with plain indices, so `accelerate` fuses it like any other.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from edgewise._ranks.halo import Halo
from edgewise._tracing.arguments import flatten, rebuild

_WITH_DIM = ("input", "dim", "index", "source")
_SUMS = ("index_add", "scatter_add")
_SCATTERS = (
    *_SUMS,
    "index_put",
    "index_copy",
    "index_fill",
    "index_reduce",
    "scatter",
    "scatter_reduce",
)
_GATHERS = ("index_select", "gather", "embedding", "__getitem__")
NAMES = (*_GATHERS, *_SCATTERS, *(f"{name}_" for name in _SCATTERS), "__setitem__", "bincount")


class Runner:
    """Runs functions as the user's code would. Under `accelerate`, that defers them."""

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    def force(self, tensor: Tensor) -> Tensor:
        """Returns a tensor with its elements."""
        return tensor

    def gather_early(self, halo: Halo, x: Tensor, index: Tensor) -> Tensor | None:
        """Returns `halo.share(x)[index]`, if that can be swept while the halo travels."""
        return None


def _find_axis(key: Any, rank: int, is_index: Callable[[Any], bool]) -> int | None:
    """Returns the axis that a shard's index takes in a key of brackets."""
    parts = [
        part for part in (key if isinstance(key, (tuple, list)) else [key]) if part is not None
    ]
    at = next((at for at, part in enumerate(parts) if is_index(part)), None)
    if at is None or any(getattr(part, "dtype", None) is torch.bool for part in parts):
        return None
    return rank - len(parts) + at if any(part is ... for part in parts[:at]) else at


class Use:
    """One call. Its methods return NotImplemented to refuse it."""

    def __init__(
        self,
        runner: Runner,
        halo: Halo,
        local: Tensor,
        is_foreign: bool,
        is_index: Callable[[Any], bool],
    ) -> None:
        self._runner, self._halo, self._local = runner, halo, local
        self._is_foreign, self._is_index = is_foreign, is_index

    def run(self, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if name == "bincount":
            return self._count(*args, **kwargs)
        given = dict(zip(_WITH_DIM, args, strict=False)) | kwargs
        position = 1 if name == "embedding" else 0
        if position >= len(args) or not isinstance(x := args[position], Tensor) or not x.ndim:
            return NotImplemented
        if name == "embedding":
            is_plain = kwargs.get("padding_idx") is None and kwargs.get("max_norm") is None
            is_plain &= not (kwargs.get("scale_grad_by_freq") or kwargs.get("sparse"))
            axis = 0 if is_plain and self._is_index(args[0]) else None
        elif name.startswith(("__", "index_put")):
            axis = _find_axis(args[1] if args[1:] else kwargs["indices"], x.ndim, self._is_index)
        else:
            axis = given["dim"] % x.ndim if self._is_index(given.get("index")) else None
        if axis is None:
            return NotImplemented
        if x.shape[axis] != self._halo.num_own:
            raise ValueError(
                f"'{name}' indexes {x.shape[axis]} rows by the nodes of a shard, but this rank has "
                f"{self._halo.num_own} nodes; a tensor of nodes must have this rank's rows, such "
                "as x[shard.nodes]"
            )

        def call(rows: Tensor) -> Any:
            own = (*args[:position], rows, *args[position + 1 :])
            own, named = rebuild(
                (own, kwargs), lambda it: self._local if self._is_index(it) else it
            )
            return self._runner.call(function, *own, **named)

        if not self._is_foreign:
            return call(x)
        if name in _GATHERS:
            is_whole = name == "index_select" or (name == "__getitem__" and self._is_index(args[1]))
            return self._gather(call, x, axis, is_whole)
        if _is_sum(name, args, kwargs):
            return self._sum(call, x, axis, name.endswith("_"))
        if name.startswith("scatter_reduce") and x.is_floating_point():
            result = self._reduce(*args, **kwargs)
            in_place = name.endswith("_") and result is not NotImplemented
            return self._runner.call(Tensor.copy_, x, result) if in_place else result
        # Each rank checks this for itself, so a node that others reach too ends the job.
        is_own = not self._local.numel() or int(self._local.max()) < self._halo.num_own
        return call(x) if is_own else NotImplemented

    def _gather(
        self, call: Callable[[Tensor], Tensor], x: Tensor, axis: int, is_whole: bool
    ) -> Any:
        x = self._runner.force(x)
        if is_whole and axis == 0 and self._local.ndim == 1:
            early = self._runner.gather_early(self._halo, x, self._local)
            if early is not None:
                return early
        return call(
            self._halo.share(x.movedim(axis, 0)).movedim(0, axis) if axis else self._halo.share(x)
        )

    def _sum(self, call: Callable[[Tensor], Tensor], x: Tensor, axis: int, in_place: bool) -> Any:
        shape = [*x.shape[:axis], self._halo.num_visible, *x.shape[axis + 1 :]]
        zeros = self._runner.call(torch.zeros, shape, dtype=x.dtype, device=x.device)
        partial = self._runner.force(call(zeros))
        total = self._halo.give_back(partial.movedim(axis, 0)).movedim(0, axis)
        return self._runner.call(Tensor.add_ if in_place else Tensor.add, x, total)

    def _reduce(
        self, input: Any, dim: int, index: Any, src: Any, reduce: str, include_self: bool = True
    ) -> Any:
        """Makes PyTorch's `scatter_reduce` of sums, and of an extreme that has no gradient."""
        if reduce == "prod":
            return NotImplemented
        halo, local = self._halo, self._local.movedim(dim, 0)
        x, src = (self._runner.force(each).movedim(dim, 0) for each in (input, src))
        src = src[tuple(map(slice, local.shape))]
        shape = halo.num_visible, *x.shape[1:]

        def add_up(rows: Tensor) -> Tensor:
            return halo.give_back(rows.new_zeros(shape).scatter_add(0, local, rows))

        counts = add_up(torch.ones_like(src, dtype=torch.int32))
        if reduce in ("sum", "mean"):
            result = add_up(src) + x if include_self else add_up(src)
            result = result / (counts + include_self).clamp(min=1) if reduce == "mean" else result
            return torch.where(counts > 0, result, x).movedim(0, dim)

        kind = reduce.removeprefix("a")
        partial = src.new_full(shape, -math.inf if kind == "max" else math.inf)
        extremes = halo.give_back(partial.scatter_reduce_(0, local, src.detach(), reduce), kind)
        if include_self:
            extremes = getattr(extremes, f"{kind}imum")(x.detach())
        if torch.is_grad_enabled() and (src.requires_grad or x.requires_grad):
            # These changes are 0, and carry the gradient of those that tie.
            wins, ties = src == halo.share(extremes).gather(0, local), x == extremes
            change = add_up(torch.where(wins & src.isfinite(), src - src.detach(), 0))
            change = change + torch.where(ties & x.isfinite() & include_self, x - x.detach(), 0)
            extremes = extremes + change / (add_up(wins.int()) + ties).clamp(min=1)
        return torch.where(counts > 0, extremes, x).movedim(0, dim)

    def _count(self, input: Any, weights: Any = None, minlength: int = 0) -> Any:
        if not self._is_index(input) or minlength != self._halo.num_own:
            return NotImplemented
        rows = self._halo.num_visible if self._is_foreign else minlength
        counts = self._runner.call(torch.bincount, self._local, weights, rows)
        return self._halo.give_back(counts) if self._is_foreign else counts


def _is_sum(name: str, args: Any, kwargs: dict[str, Any]) -> bool:
    name = name.removesuffix("_")
    if name == "index_put":
        return bool(args[3] if args[3:] else kwargs.get("accumulate"))
    words = [each for each in flatten((args, kwargs)) if isinstance(each, str)]
    return name in _SUMS or (words in (["sum"], ["add"]) and kwargs.get("include_self", True))
