"""PyG's `adj_t`: a sparse matrix of PyTorch, whose entry (i, j) is the edge j → i."""

from typing import Any

import torch
from torch import Tensor

_LAYOUTS = (torch.sparse_coo, torch.sparse_csr, torch.sparse_csc)


def is_sparse(edge_index: Any) -> bool:
    return isinstance(edge_index, Tensor) and edge_index.layout is not torch.strided


def check_matrix(adj_t: Tensor) -> None:
    if adj_t.layout not in _LAYOUTS:
        allowed = ", ".join(map(str, _LAYOUTS))
        raise TypeError(f"adj_t has the layout {adj_t.layout}, but must have one of {allowed}")
    if adj_t.sparse_dim() != 2 or adj_t.ndim != 2 + adj_t.dense_dim():
        raise ValueError(
            f"adj_t has the shape {tuple(adj_t.shape)} with {adj_t.dense_dim()} dense axes, but "
            "must begin with two sparse ones: [destinations, sources]"
        )


def get_indices(adj_t: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the stored indices of the columns and of the rows, of which one may be offsets."""
    if adj_t.layout is torch.sparse_csr:
        return adj_t.col_indices(), adj_t.crow_indices()
    if adj_t.layout is torch.sparse_csc:
        return adj_t.ccol_indices(), adj_t.row_indices()
    return adj_t._indices()[1], adj_t._indices()[0]


def find_ends(adj_t: Tensor) -> tuple[Tensor, Tensor]:
    """Returns each entry's source and destination, in the order in which they are stored."""
    src, dst = get_indices(adj_t)
    if adj_t.layout is torch.sparse_csr:
        dst = torch.repeat_interleave(dst.diff())
    if adj_t.layout is torch.sparse_csc:
        src = torch.repeat_interleave(src.diff())
    return src, dst


def split_values(adj_t: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the matrix without duplicate entries, and its values."""
    check_matrix(adj_t)
    if adj_t.layout is torch.sparse_coo:
        adj_t = adj_t.coalesce()
    return adj_t, adj_t.values()


def split_weights(adj_t: Tensor) -> tuple[Tensor, Tensor]:
    adj_t, weights = split_values(adj_t)
    if weights.ndim != 1:
        shape = tuple(weights.shape)
        raise ValueError(f"the values of adj_t have the shape {shape}, but must be [edges]")
    return adj_t, weights


def split_attributes(edge_index: Any, edge_attr: Tensor | None) -> tuple[Any, Tensor | None]:
    """As in PyG, values that are vectors stand in for a missing `edge_attr`."""
    if edge_attr is None and is_sparse(edge_index) and edge_index.dense_dim():
        return split_values(edge_index)
    return edge_index, edge_attr


def make_like(adj_t: Tensor, edge_index: Tensor, values: Tensor) -> Tensor:
    """Returns a matrix with the layout and the nodes of `adj_t`, and other entries."""
    shape = (*adj_t.shape[:2], *values.shape[1:])
    if adj_t.layout is torch.sparse_coo:
        indices = edge_index.flip(0)
        return torch.sparse_coo_tensor(indices, values, shape, check_invariants=False).coalesce()
    by_rows = adj_t.layout is torch.sparse_csr
    minor, major = edge_index if by_rows else edge_index.flip(0)
    order = (major * max(shape[:2]) + minor).argsort(stable=True)
    bounds = torch.arange(shape[0 if by_rows else 1] + 1, device=major.device)
    offsets = torch.searchsorted(major[order], bounds)
    return torch.sparse_compressed_tensor(
        offsets, minor[order], values[order], shape, layout=adj_t.layout, check_invariants=False
    )
