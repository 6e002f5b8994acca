"""Graphs in files."""

import os
import warnings
import zipfile
from typing import Any, NamedTuple

import numpy as np

from edgewise import _native
from edgewise._checks import check_integer


class Contents(NamedTuple):
    src: Any
    dst: Any
    weight: Any = None
    num_nodes: Any = None
    names: list[str] | None = None


def _check_column(name: str, column: Any) -> str | int:
    if isinstance(column, bool) or not (isinstance(column, str) or hasattr(column, "__index__")):
        raise TypeError(f"{name} is {column!r}, but must be a heading or a position from 0")
    return column if isinstance(column, str) else check_integer(name, column)


def _split(edges: Any) -> Contents:
    if edges.ndim != 2 or len(edges) != 2:
        raise ValueError(f"its array has the shape {edges.shape}, but edges must be [2, E]")
    return Contents(edges[0], edges[1])


def _read_archive(path: str) -> Contents:
    with np.load(path) as arrays:
        if "format" in arrays:
            from scipy import sparse

            matrix = sparse.load_npz(path).tocoo()
            return Contents(matrix.col, matrix.row, matrix.data, matrix.shape[::-1])
        if "src" in arrays and "dst" in arrays:
            edges = Contents(arrays["src"], arrays["dst"])
        elif "edge_index" in arrays or len(arrays) == 1:
            edges = _split(arrays["edge_index" if "edge_index" in arrays else arrays.files[0]])
        else:
            keys = ", ".join(arrays)
            raise ValueError(f"it holds {keys}, but no edge_index, and no src and dst")
        return edges._replace(
            weight=arrays.get("weight" if "weight" in arrays else "edge_weight"),
            num_nodes=arrays["num_nodes"].item() if "num_nodes" in arrays else None,
        )


def _read_arrays(path: str) -> Contents | None:
    """Returns None unless it is a file of NumPy or SciPy."""
    # Looking into a pipe would use up its bytes.
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        magic = file.read(6)
    if magic == np.lib.format.MAGIC_PREFIX:
        return _split(np.load(path))
    if magic.startswith(b"PK\3\4"):
        with zipfile.ZipFile(path) as archive:
            if any(name.endswith(".npy") for name in archive.namelist()):
                return _read_archive(path)
    return None


def _read_text(path: str, ends: Any, weight: str | int | None, reads_weight: bool) -> Contents:
    *arrays, counts, names, note = _native.read_graph_file(
        os.fsencode(path), ends, weight, reads_weight
    )
    if note:
        warnings.warn(f"{path}: {note}", stacklevel=4)
    decoded = [name.decode(errors="surrogateescape") for name in names]
    return Contents(*arrays)._replace(num_nodes=counts, names=decoded or None)


def read(path: str, source: Any, target: Any, weight: Any) -> Contents:
    """Implements `Graph.read`."""
    if (source is None) != (target is None):
        raise TypeError("source and target must be given together")
    ends = (
        None
        if source is None
        else [_check_column("source", source), _check_column("target", target)]
    )
    column = None if weight is None or weight is False else _check_column("weight", weight)
    os.stat(path)
    try:
        found = _read_arrays(path)
        if found is not None and (ends or column is not None):
            raise ValueError("it holds arrays, whose columns cannot be named")
        found = found or _read_text(path, ends, column, weight is not False)
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path}: {error}") from None
    if weight is False:
        return found._replace(weight=None)
    return (
        found._replace(weight=np.ones(len(found.src), np.int64)) if found.weight is None else found
    )
