"""`shard.edge_index`: indices that know that some of them are nodes of other ranks.

Such a tensor has no elements that PyTorch could read. It holds positions among the rank's visible
rows, and takes part only in the functions that are listed here, each of which stays exact.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import torch
from torch import Tensor

from edgewise._accelerate import effects
from edgewise._accelerate.handles import hide_from_dynamo
from edgewise._edges import Edges
from edgewise._frameworks import opaque
from edgewise._places import HOST
from edgewise._ranks import indexing
from edgewise._tracing.arguments import flatten, rebuild

if TYPE_CHECKING:
    from edgewise._ranks.shard import Shard

_ADVICE = {
    "max": "if that is to count the nodes, pass their number, such as dim_size=len(x)",
    "bincount": "pass minlength=len(x)",
    "__reduce_ex__": "store the partition instead",
}
# Indices have no gradient, but a checkpoint asks.
_AUTOGRAD = ("requires_grad", "requires_grad_", "grad", "grad_fn", "_version")


class ShardIndex(Tensor):
    _shard: Shard
    _local: Tensor
    # Whether it may name nodes of other ranks, on any rank. That says whether to exchange, so it
    # follows from the code and never from the elements. For `[2, E]`, there is one for each row.
    _foreign: tuple[bool, ...]
    # The axis that counts the edges, unless a view has lost track of it.
    _axis: int | None

    @staticmethod
    def make(shard: Shard, local: Tensor, foreign: Sequence[bool], axis: int | None) -> ShardIndex:
        index: ShardIndex = Tensor._make_wrapper_subclass(
            ShardIndex, local.shape, local.stride(), dtype=local.dtype, device=local.device
        )
        has_rows = local.ndim == 2 and axis == 1 and len(foreign) == len(local)
        index._shard, index._local, index._axis = shard, local, axis
        index._foreign = tuple(foreign) if has_rows else (any(foreign),)
        return index

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return handle(indexing.Runner(), func, args, kwargs or {})

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        _refuse(func)

    def __repr__(self) -> str:
        return f"ShardIndex(shape={list(self._local.shape)}, {self._shard})"

    def __deepcopy__(self, memo: Any) -> ShardIndex:
        return self

    @functools.cached_property
    def as_shard(self) -> Shard:
        """Takes an `edge_index` as a graph."""
        shard, halo = self._shard, self._shard._halo
        if self._axis != 1 or len(self._foreign) != 2 or all(self._foreign):
            raise ValueError(
                "a layer of Edgewise takes a shard's edge_index as [2, E], with one of its rows "
                "still the destinations of the shard"
            )
        is_reversed, counts = self._foreign[1], [halo.num_visible, halo.num_own]
        src, dst = np.from_dlpack(self._local.cpu()).copy()
        return shard._with_edges(Edges(src, dst, *counts[:: -1 if is_reversed else 1]), is_reversed)


def make_edge_index(shard: Shard) -> ShardIndex:
    device = "cpu" if shard._gpu == HOST else f"cuda:{shard._gpu}"
    with torch.inference_mode(False):
        local = torch.tensor(np.stack(shard._edges.ends), dtype=torch.int64, device=device)
        index = ShardIndex.make(shard, local, [not shard._is_reversed, shard._is_reversed], 1)
    # The shard holds this index, and a cycle would keep both alive.
    index._shard = index.as_shard = shard._with_edges(shard._edges, shard._is_reversed)
    return index


def _get_name(function: Any) -> str:
    name: str = getattr(function, "__name__", str(function))
    return getattr(function.__self__, "__name__", name) if name in ("__get__", "__set__") else name


def _refuse(function: Any, how: str = "") -> NoReturn:
    name = _get_name(function)
    advice = _ADVICE.get(name, "docs/training.md lists what can")
    raise ValueError(
        f"'{name}'{how} cannot take the indices of a shard, since on one rank's edges it would not "
        f"give the answer of the whole graph; {advice}"
    )


def _is_index(value: object) -> bool:
    return type(value) is ShardIndex


def _localize(value: Any) -> Any:
    return value._local if _is_index(value) else value


class _Use:
    """One call. Each method is for some functions, and returns NotImplemented to refuse it."""

    def __init__(self, runner: indexing.Runner, function: Any, args: Any, kwargs: Any) -> None:
        self.runner, self.function, self.args, self.kwargs = runner, function, args, kwargs
        self.indices: list[ShardIndex] = list(filter(_is_index, flatten((args, kwargs))))
        self.first = self.indices[0]
        if any(each._shard._halo is not self.first._shard._halo for each in self.indices):
            _refuse(function, " of two shards")

    def run(self) -> Any:
        args, kwargs = rebuild((self.args, self.kwargs), _localize)
        return self.runner.call(self.function, *args, **kwargs)

    def wrap(self, local: Any, foreign: Sequence[bool], axis: int | None) -> Any:
        if local.dtype not in (torch.int64, torch.int32):
            return NotImplemented
        return ShardIndex.make(self.first._shard, local, foreign, axis)

    def get_dim(self, position: int, rank: int) -> int:
        named = self.kwargs.get("dim", self.kwargs.get("axis", 0))
        dim: int = self.args[position] if position < len(self.args) else named
        return dim % rank

    def is_method(self) -> bool:
        return len(self.indices) == 1 and bool(self.args) and self.args[0] is self.first

    def like(self) -> Any:
        """These read only the shape and the type of the index."""
        position = effects.PATTERNS[self.function]
        if (
            len(self.indices) == 1
            and self.args[position : position + 1]
            and self.args[position] is self.first
        ):
            return self.run()
        return self.copy() if _get_name(self.function) in ("to", "type_as") else self.view()

    def copy(self) -> Any:
        if not self.is_method():
            return NotImplemented
        local = self.run()
        if local is self.first._local:
            return self.first
        return self.wrap(local, self.first._foreign, self.first._axis)

    def view(self) -> Any:
        """The edges are still those of one axis, if the others only repeat them."""
        if not self.is_method():
            return NotImplemented
        local, before = self.run(), self.first._local
        if (
            _get_name(self.function) in ("t", "T")
            and before.ndim == 2
            and self.first._axis is not None
        ):
            return self.wrap(local, [any(self.first._foreign)], 1 - self.first._axis)
        return self.wrap(local, [any(self.first._foreign)], 0 if local.ndim == 1 else None)

    def flip(self) -> Any:
        if not self.is_method():
            return NotImplemented
        # The flags take the place of the rows, whatever the spelling of the axes.
        flags = torch.tensor(self.first._foreign).view(-1, *[1] * (self.first._local.ndim - 1))
        flags = self.function(flags, *self.args[1:], **self.kwargs)
        return self.wrap(self.run(), flags.flatten().tolist(), self.first._axis)

    def split_ends(self) -> Any:
        """Takes the rows of `[2, E]`, or the columns of `[E, 2]`."""
        index = self.first
        is_vector = _get_name(self.function) == "unbind"
        if not self.is_method() or index._local.ndim != 2 or index._axis is None:
            return NotImplemented
        if self.get_dim(1 if is_vector else 2, 2) == index._axis:
            return NotImplemented
        parts = self.run()
        flags = (
            index._foreign
            if len(index._foreign) == len(parts)
            else [any(index._foreign)] * len(parts)
        )
        axis = 0 if is_vector else index._axis
        return tuple(self.wrap(part, [own], axis) for part, own in zip(parts, flags, strict=True))

    def select(self, key: Any) -> Any:
        """Of the edges, a key may take all, or those that a tensor chooses."""
        index, rank = self.first, self.first._local.ndim
        parts = list(key) if type(key) is tuple else [key]
        count = sum(part is not None and part is not ... for part in parts)
        at = next((at for at, part in enumerate(parts) if part is ...), len(parts))
        parts[at : at + 1] = [slice(None)] * (rank - count)
        taken = [part for part in parts if part is not None]
        for axis, part in enumerate(taken):
            is_whole = type(part) is slice and part == slice(None)
            is_vector = isinstance(part, Tensor) and part.ndim == 1 and index._axis is not None
            if index._axis in (axis, None) and not (is_whole or is_vector):
                return NotImplemented
        local = self.runner.call(Tensor.__getitem__, index._local, key)
        foreign = torch.tensor(index._foreign)
        if len(foreign) > 1:
            foreign = foreign[taken[0].cpu() if isinstance(taken[0], Tensor) else taken[0]]
        kept = index._axis if local.ndim == rank == len(parts) else 0 if local.ndim == 1 else None
        return self.wrap(local, foreign.flatten().tolist(), kept)

    def getitem(self) -> Any:
        if self.is_method():
            return self.select(self.args[1])
        return self.index_rows()

    def index_select(self) -> Any:
        if not self.is_method() or len(self.args) != 3:
            return self.index_rows()
        return self.select((*[slice(None)] * self.get_dim(1, self.first._local.ndim), self.args[2]))

    def index_rows(self) -> Any:
        if len(self.indices) > 1:
            return NotImplemented
        index, halo = self.first, self.first._shard._halo
        use = indexing.Use(self.runner, halo, index._local, any(index._foreign), _is_index)
        return use.run(_get_name(self.function), self.function, self.args, self.kwargs)

    def join(self) -> Any:
        """Plain indices may be joined to a shard's, if they are a loop for each of its nodes."""
        parts = self.args[0] if self.args else self.kwargs["tensors"]
        halo = self.first._shard._halo
        for part in parts:
            if not _is_index(part) and part.numel():
                loops = torch.arange(halo.num_own, device=part.device)
                if part.shape[-1:] != loops.shape or not bool((part == loops).all()):
                    _refuse(self.function, " with other indices than torch.arange(len(x))")
        local, index = self.run(), self.first
        flags = [part._foreign if _is_index(part) else (False,) for part in parts]
        if _get_name(self.function) == "stack":
            is_pair = index._local.ndim == 1
            return self.wrap(
                local, list(map(any, flags)), 1 - self.get_dim(1, 2) if is_pair else None
            )
        axis = index._axis if all(each._axis == index._axis for each in self.indices) else None
        if axis == 1 == self.get_dim(1, local.ndim) and local.ndim == 2:
            return self.wrap(
                local, [any(own[at % len(own)] for own in flags) for at in range(len(local))], 1
            )
        return self.wrap(local, [any(map(any, flags))], axis)

    def compare(self) -> Any:
        """Nodes are ordered by their numbers in the whole graph."""
        if len(self.indices) != 2:
            return NotImplemented
        if _get_name(self.function).strip("_") in ("eq", "ne", "not_equal"):
            return self.run()
        numbers = torch.as_tensor(self.first._shard._list_visible(), device=self.first.device)
        return self.function(*(numbers[each._local] for each in self.indices))


def _list_rules() -> dict[str, Callable[[_Use], Any]]:
    comparisons = ["eq", "ne", "lt", "le", "gt", "ge"]
    rules: dict[Callable[[_Use], Any], str] = {
        _Use.copy: "clone contiguous data detach long int cpu cuda",
        _Use.view: "view reshape flatten unsqueeze squeeze expand broadcast_to repeat t T",
        _Use.flip: "flip flipud",
        _Use.split_ends: "unbind chunk split",
        _Use.getitem: "__getitem__",
        _Use.index_select: "index_select",
        _Use.join: "cat concat concatenate stack",
        _Use.compare: " ".join(
            [*comparisons, *(f"__{each}__" for each in comparisons), "not_equal"]
        ),
    }
    listed = {name: rule for rule, names in rules.items() for name in names.split()}
    return dict.fromkeys(indexing.NAMES, _Use.index_rows) | listed


_RULES = _list_rules()


@opaque
def handle(runner: indexing.Runner, function: Any, args: Any, kwargs: Any) -> Any:
    """Runs a function that is given a `ShardIndex`."""
    if function in effects.METADATA or _get_name(function) in _AUTOGRAD:
        with torch._C.DisableTorchFunctionSubclass():
            return function(*args, **kwargs)
    rule = _Use.like if function in effects.PATTERNS else _RULES.get(_get_name(function))
    is_pytorchs = (getattr(function, "__module__", None) or "torch").partition(".")[0] == "torch"
    if rule is None or not is_pytorchs or kwargs.get("out") is not None:
        _refuse(function)
    result = rule(_Use(runner, function, args, kwargs))
    if result is NotImplemented:
        _refuse(function, ", with these arguments,")
    return result


hide_from_dynamo(ShardIndex.__torch_function__)
hide_from_dynamo(ShardIndex.__torch_dispatch__)
