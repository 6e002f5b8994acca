"""The ways in which PyTorch code gathers and scatters rows.

Each method takes the arguments of PyTorch's function. It returns None for a call that is none of
our business, and raises an UnsupportedError for one that the user may want to know about. PyTorch
then runs the call, and so raises its own errors.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from edgewise._accelerate import planning
from edgewise._accelerate.builder import Builder, is_plain
from edgewise._accelerate.constants import Constants, is_sole_owner
from edgewise._accelerate.handles import Handle
from edgewise._accelerate.indices import Index, select_edges
from edgewise._accelerate.operations import Scatter
from edgewise._accelerate.program import unwrap_safely
from edgewise._aten.table import UnsupportedError
from edgewise._frameworks.torch import TORCH

_FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
_INDEX_TYPES = (torch.int64, torch.int32)
_IDENTITIES = {"amax": -math.inf, "amin": math.inf}
_FEW_EDGES = 4096
_ALL = slice(None)


def _is_features(tensor: Any) -> bool:
    return is_plain(tensor) and tensor.dtype in _FLOATS and tensor.ndim > 0


def _is_index(tensor: Any) -> bool:
    return isinstance(tensor, Tensor) and tensor.dtype in _INDEX_TYPES


def _find_axis(tensor: Tensor, dim: Any) -> int | None:
    """The last of several axes holds features, which kernels read in whole rows."""
    if type(dim) is not int or not -tensor.ndim <= dim < tensor.ndim:
        return None
    axis: int = dim % tensor.ndim
    return axis if axis == 0 or axis < tensor.ndim - 1 else None


def _unspread(index: Any, axis: int) -> Tensor | None:
    """Returns the vector that an index has been expanded from."""
    if index.dtype is not torch.int64 or index.ndim == 1:
        return index if index.dtype is torch.int64 else None
    if type(index) is not Tensor or not is_plain(index):
        return None
    steps = enumerate(zip(index.shape, index.stride(), strict=True))
    if any(at != axis and extent > 1 and stride for at, (extent, stride) in steps):
        return None
    return index.as_strided([index.shape[axis]], [index.stride(axis)], index.storage_offset())


def _selects_edges(edges: Any, key: Any) -> bool:
    if type(key) is not tuple or len(key) != 2 or type(key[0]) is not slice or key[0] != _ALL:
        return False
    if not all(type(each) is Tensor and is_plain(each) and each.is_cpu for each in (edges, key[1])):
        return False
    mask = key[1]
    is_mask = mask.dtype is torch.bool and mask.ndim == 1 and mask.shape == edges.shape[1:]
    return bool(is_mask and len(mask) > _FEW_EDGES and _is_index(edges) and edges.is_contiguous())


def _is_sparse_matrix(matrix: Any) -> bool:
    is_sparse = type(matrix) is Tensor and matrix.layout in (torch.sparse_csr, torch.sparse_coo)
    return is_sparse and matrix.ndim == 2 and not matrix.dense_dim()


def _are_alike(first: Tensor, second: Tensor) -> bool:
    return (first.dtype, first.device, first.ndim) == (second.dtype, second.device, second.ndim)


def _omit(shape: Any, axis: int) -> Any:
    return shape[:axis] + shape[axis + 1 :]


def _compute_moments(x: Tensor) -> Tensor:
    axes = [0, *range(2, x.ndim)]
    mean = x.mean(axes, keepdim=True)
    return torch.stack([mean.flatten(), (x - mean).square().mean(axes)])


class Spellings:
    def __init__(self, builder: Builder, constants: Constants, call: Callable[..., Any]) -> None:
        """`call` runs a function of PyTorch as if the user had."""
        self._builder, self._constants, self._call = builder, constants, call

    def _find_index(self, index: Any, features: Tensor, axis: int, rows: int) -> Index | None:
        if not _is_index(index) or index.ndim != 1 or len(index) < 2:
            return None
        program = self._builder.program
        node = self._builder.get_pending(features)
        # Once messages are deferred, ending them here is cheaper than forcing them.
        if not (node and node.is_on_edges and node.rows == len(index)):
            planning.check_size(len(index), features, axis, program.min_edges)
        if features.is_cuda and TORCH.is_capturing():
            raise UnsupportedError("a CUDA graph is being captured, whose indices may change")
        index = unwrap_safely(self._builder.force(index))
        if not is_plain(index) or index.device != features.device:
            return None
        found = program.indices.find(index)
        if not found.is_within(rows):
            raise UnsupportedError(f"an index is not in [0, {rows})")
        return found

    # Gathers.

    def index_select(self, input: Any, dim: Any, index: Any) -> Tensor | None:
        if not _is_features(input) or (axis := _find_axis(input, dim)) is None:
            return None
        found = self._find_index(index, input, axis, input.shape[axis])
        return None if found is None else self._builder.gather(input, axis, found)

    def getitem(self, input: Any, key: Any) -> Tensor | None:
        if _selects_edges(input, key):
            return select_edges(input, key[1])
        if type(key) is not tuple:
            return self.index_select(input, 0, key) if isinstance(key, Tensor) else None
        others = [
            at
            for at, part in enumerate(key)
            if not (part is None or part is ... or type(part) in (int, slice))
        ]
        if len(others) != 1 or not _is_features(input) or not _is_index(key[others[0]]):
            return None
        # The rest of the key is a view, and applies first.
        before, index, after = key[: others[0]], key[others[0]], key[others[0] + 1 :]
        if index.ndim != 1:
            return None
        view = self._call(Tensor.__getitem__, input, (*before, _ALL, *after))
        if any(part is ... for part in before):
            return self.index_select(view, -1 - sum(type(part) is not int for part in after), index)
        return self.index_select(view, sum(type(part) is not int for part in before), index)

    def gather(self, input: Any, dim: Any, index: Any, sparse_grad: bool = False) -> Tensor | None:
        if sparse_grad or not _is_features(input) or (axis := _find_axis(input, dim)) is None:
            return None
        if index.ndim != input.ndim or _omit(index.shape, axis) != _omit(input.shape, axis):
            return None
        return self.index_select(input, axis, _unspread(index, axis))

    def embedding(self, input: Any, weight: Any, **options: Any) -> Tensor | None:
        if options["padding_idx"] is not None or options["max_norm"] is not None:
            return None
        if options["scale_grad_by_freq"] or options["sparse"] or weight.ndim != 2:
            return None
        return self.index_select(weight, 0, input)

    # Scatters.

    def _scatter(
        self,
        is_in_place: bool,
        out: Any,
        dim: Any,
        index: Any,
        data: Any,
        reduce: str = "sum",
        include_self: bool = True,
    ) -> Any:
        if not (_is_features(out) and _is_features(data)) or (axis := _find_axis(out, dim)) is None:
            return None
        if index is None or not _are_alike(out, data) or data.shape[axis] != index.numel():
            return None
        if _omit(data.shape, axis) != _omit(out.shape, axis):
            return None
        # Such as counting degrees, which is no faster when it is compiled.
        if data.numel() == index.numel() and self._builder.get_pending(data) is None:
            return None
        rows = out.shape[axis]
        found = self._find_index(index, data, axis, rows)
        if found is None:
            return None

        initial = self._constants.find(out)
        if reduce == "sum" and (initial == 0 or include_self):
            operation = Scatter(axis, "sum")
        elif (reduce, initial, include_self) == ("mean", 0, False):
            operation = Scatter(axis, "mean")
        elif reduce in _IDENTITIES and initial in (0, _IDENTITIES[reduce]):
            operation = Scatter(axis, reduce, initial or 0.0, include_self)
        else:
            raise UnsupportedError(f"this {reduce} does not start from a new tensor of zeros")
        is_whole = initial == operation.initial
        if is_whole and (not is_in_place or is_sole_owner(out)):
            return self._builder.scatter(operation, data, found, rows, out if is_in_place else None)
        result = self._builder.scatter(operation, data, found, rows)
        if is_whole:
            return self._call(Tensor.copy_, out, result)
        return self._call(Tensor.add_ if is_in_place else Tensor.add, out, result)

    def index_add(
        self, input: Any, dim: Any, index: Any, source: Any, *, alpha: Any = 1, in_place: bool
    ) -> Any:
        return self._scatter(in_place, input, dim, index, source) if alpha == 1 else None

    def index_reduce(
        self,
        input: Any,
        dim: Any,
        index: Any,
        source: Any,
        reduce: str,
        *,
        include_self: bool = True,
        in_place: bool,
    ) -> Any:
        if reduce == "sum":
            return None
        return self._scatter(in_place, input, dim, index, source, reduce, include_self)

    def index_put(
        self, input: Any, indices: Any, values: Any, accumulate: bool = False, *, in_place: bool
    ) -> Any:
        if not accumulate or len(indices) != 1:
            return None
        return self._scatter(in_place, input, 0, indices[0], values)

    def scatter_reduce(
        self,
        input: Any,
        dim: Any,
        index: Any,
        src: Any,
        reduce: str = "sum",
        *,
        include_self: bool = True,
        in_place: bool,
    ) -> Any:
        if index.shape != src.shape or (axis := _find_axis(src, dim)) is None:
            return None
        vector = _unspread(index, axis)
        if vector is None and self._builder.get_pending(src) is not None:
            raise UnsupportedError("its index is not one vector, expanded along the features")
        return self._scatter(in_place, input, dim, vector, src, reduce, include_self)

    # Both at once.

    def sparse_mm(
        self, matrix: Any = None, x: Any = None, reduce: str = "sum", **named: Any
    ) -> Any:
        if named or not (_is_sparse_matrix(matrix) and _is_features(x)):
            return None
        if not _are_alike(matrix, x) or matrix.shape[1] != len(x):
            return None
        is_csr = matrix.layout is torch.sparse_csr
        if reduce != "sum" and not (reduce == "mean" and is_csr and x.is_cpu):
            raise UnsupportedError(f"a sparse {reduce} is not compiled")
        if matrix.requires_grad or torch.is_autocast_enabled(x.device.type):
            raise UnsupportedError("a sparse matrix has its own rules for gradients and autocast")
        if is_csr:
            ends = torch._convert_indices_from_csr_to_coo(
                matrix.crow_indices(), matrix.col_indices()
            )
            weights = matrix.values()
        else:
            ends, weights = matrix._indices(), matrix._values()
        dst = self._find_index(ends[0], x, 0, len(matrix))
        rows = None if dst is None else self.index_select(x, 0, ends[1])
        if dst is None or rows is None:
            return None
        messages = self._call(Tensor.mul, rows, weights[:, None])
        return self._builder.scatter(Scatter(0, reduce), messages, dst, len(matrix))

    def linear(self, input: Any, weight: Any, bias: Any = None) -> Any:
        """Features of edges that are widened for a message need not be stored wide."""
        if input.ndim != 2 or weight.ndim != 2 or len(weight) < 2 * weight.shape[1]:
            return None
        operands = [own for own in (input, weight, bias) if own is not None]
        if any(type(own) is Handle or not is_plain(own) for own in operands):
            return None
        return self._builder.start(functional.linear, (input, weight, bias), len(input))

    # Functions of rows that have effects, and so no recipe.

    def dropout(self, input: Any, p: Any, training: bool, inplace: bool) -> Any:
        node = self._builder.get_pending(input)
        if node is None or not (training and node.is_on_edges and 0 < p < 1):
            return None
        # This is PyTorch's own mask, so that a seed gives the same run.
        ones = torch.empty_like(node.layout.make_probe(node.rows)).fill_(1)
        mask = functional.dropout(ones, p, inplace=inplace or ones.is_cpu)
        return self._call(Tensor.mul_ if inplace else Tensor.mul, input, mask)

    def batch_norm(self, input: Any, mean: Any, variance: Any, **options: Any) -> Any:
        node = self._builder.get_pending(input)
        if node is None or not (options["training"] and node.is_on_edges):
            return None
        if node.own_width or node.layout.axis or input.dtype not in _FLOATS[:2]:
            raise UnsupportedError("its operand is better stored than computed three times")
        operands = [options["weight"], options["bias"], mean, variance]
        for each in operands:
            if each is not None and (each.shape, each.dtype) != (input.shape[1:2], input.dtype):
                return None
        if input.ndim < 2 or options["eps"] <= 0 or (mean is None) != (variance is None):
            return None
        moments = self._builder.force(self._builder.apply(_compute_moments, [input], {}))
        if mean is not None:
            count, momentum = input.numel() // input.shape[1], options["momentum"]
            self._call(Tensor.lerp_, mean.data, moments[0].detach(), momentum)
            self._call(
                Tensor.lerp_, variance.data, moments[1].detach() * count / (count - 1), momentum
            )
        return self._call(functional.batch_norm, input, *moments, **{**options, "training": False})


def _list_scatters() -> dict[Any, Callable[..., Any]]:
    methods: dict[str, Callable[..., Any]] = {
        "index_add": Spellings.index_add,
        "index_reduce": Spellings.index_reduce,
        "index_put": Spellings.index_put,
        "scatter_add": Spellings.scatter_reduce,
        "scatter_reduce": Spellings.scatter_reduce,
    }
    return {
        getattr(owner, name + suffix): functools.partial(method, in_place=bool(suffix))
        for name, method in methods.items()
        for owner, suffix in ((torch, ""), (Tensor, ""), (Tensor, "_"))
    }


_PRODUCTS = [torch.sparse.mm, torch.spmm, torch.mm, torch.matmul, Tensor.matmul, Tensor.__matmul__]
SPELLINGS: dict[Any, Callable[..., Any]] = {
    Tensor.__getitem__: Spellings.getitem,
    # A library may have wrapped `torch.index_select`, but the mode is given the original.
    **dict.fromkeys(
        [torch._C._VariableFunctions.index_select, Tensor.index_select], Spellings.index_select
    ),
    **dict.fromkeys([torch.gather, Tensor.gather], Spellings.gather),
    functional.embedding: Spellings.embedding,
    **_list_scatters(),
    **dict.fromkeys(_PRODUCTS, Spellings.sparse_mm),
    functional.linear: Spellings.linear,
    functional.dropout: Spellings.dropout,
    functional.batch_norm: Spellings.batch_norm,
}
