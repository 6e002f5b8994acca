"""`Shard`: one rank's part of a graph."""

from __future__ import annotations

import functools
import itertools
import math
import zlib
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from edgewise import _native
from edgewise._checks import check_integer
from edgewise._edges import Edges, Indices
from edgewise._elements import FLOATS
from edgewise._frameworks import Tensor, get_framework, import_tensor, load_framework, opaque
from edgewise._graph import Graph
from edgewise._indices import as_tensor, check_range, copy_ends_to_host
from edgewise._places import HOST
from edgewise._ranks.halo import Halo
from edgewise._ranks.joins import Join
from edgewise._ranks.partition import check_parts, get_whole_edges, partition
from edgewise._ranks.world import Integers, World, find_world
from edgewise._transform import transform

_serials = itertools.count()


class Shard(Graph):
    """A rank's nodes, and the edges that end there. All ranks must make it, and use it, together.

    `src` and `dst` are numbers in the whole graph, in which each rank has `num_owned` consecutive
    nodes, in the order of `group`. `Graph.shard` makes one of a whole graph.
    """

    _halo: Halo
    # In `_edges`, the end that may be another rank's counts the halo's visible rows.
    _edges: Edges

    @opaque
    def __init__(self, src: Any, dst: Any, num_owned: int, group: Any = None) -> None:
        framework = get_framework("src", src := as_tensor(src))
        self._framework, self._gpu = framework.name, framework.get_gpu(src)
        src, dst = copy_ends_to_host(src, as_tensor(dst))
        world, num_owned = find_world(group), check_integer("num_owned", num_owned)
        counts, serials = world.meet("ew.Shard", num_owned, next(_serials)).T
        firsts = np.concatenate([[0], np.cumsum(counts)])
        first, rank = int(firsts[world.member]), world.ranks[world.member]
        check_range(f"on rank {rank}, src", src, 0, int(firsts[-1]), "the graph's nodes")
        check_range(f"on rank {rank}, dst", dst, first, first + num_owned, "this rank's own nodes")
        self._list_nodes: Callable[[], Integers] = lambda: np.arange(first, first + num_owned)
        self._list_edges: Callable[[], Integers] | None = functools.partial(np.arange, len(src))
        self._order: Integers | None = None
        self._plan(world, int(serials[0]), counts, src, np.subtract(dst, first, dtype=np.int64))

    def _plan(
        self, world: World, serial: int, counts: Integers, src: Indices, dst: Indices
    ) -> None:
        """`src` has positions among the joined rows of all members, and `dst` own rows."""
        firsts = np.concatenate([[0], np.cumsum(counts)])
        first, end = firsts[world.member : world.member + 2]
        is_foreign = (src < first) | (src >= end)
        halo, places = np.unique(src[is_foreign], return_inverse=True)
        sizes = np.diff(np.searchsorted(halo, firsts))
        needed = halo - np.repeat(firsts[:-1], sizes)
        self._halo = Halo(world, f"shard {serial}", counts.tolist(), needed, sizes.tolist())
        self._halo_positions = halo
        local = src - first
        local[is_foreign] = places + self._halo.num_own
        self._edges = Edges(local, dst, self._halo.num_visible, self._halo.num_own)

    def _wrap(self, numbers: Integers) -> Tensor:
        if self._framework == "numpy":
            return numbers
        framework = load_framework(self._framework)
        return framework.adopt(_native.copy(numbers, HOST, framework.form, None))

    @functools.cached_property
    def nodes(self) -> Tensor:
        """This rank's nodes, ascending, by their numbers in the whole graph."""
        return self._wrap(self._list_nodes())

    @functools.cached_property
    def edges(self) -> Tensor:
        """This rank's edges, ascending, by their positions among those that it was made from."""
        if self._list_edges is None:
            raise ValueError(
                "the shard has other edges than it was made with; change the loops of the whole "
                "graph, and then shard that"
            )
        return self._wrap(self._list_edges())

    @functools.cached_property
    @opaque
    def edge_index(self) -> Tensor:
        """The edges as PyG has them, for an unchanged model. Any use is exact, or an error."""
        from edgewise._ranks.index import make_edge_index

        return make_edge_index(self)

    def _list_visible(self) -> Integers:
        """Returns the number in the whole graph of each visible row."""
        halo = self._halo_positions
        return np.concatenate(
            [self._list_nodes(), halo if self._order is None else self._order[halo]]
        )

    @opaque
    def mean(self, values: Tensor) -> Tensor:
        """Returns the mean of the elements of all ranks, such as the errors of some nodes.

        Each rank's gradient is as many times its true part as there are ranks. So DDP's average
        of the weights' gradients is that of one process.
        """
        framework = get_framework("values", values := import_tensor(values))
        if framework.get_element(values) not in FLOATS:
            values = transform(values, "float32")
        world, count = self._halo.world, math.prod(values.shape)
        total = int(world.meet("shard.mean", count).sum())
        part = (
            values.mean() * (count / total) if count else values.sum() * (1 if total else math.nan)
        )
        parts = framework.apply_linear(
            Join(world, "shard.mean", [1] * world.size), part.reshape([1])
        )
        return parts.sum()

    @opaque
    def gather(self, x: Tensor) -> Tensor:
        """Returns the rows of all nodes, in the order of the whole graph, on every rank.

        Its gradient is scaled like that of `mean`.
        """
        framework, halo = get_framework("x", x := import_tensor(x)), self._halo
        if x.ndim == 0 or x.shape[0] != halo.num_own:
            raise ValueError(
                f"x has the shape {tuple(x.shape)}, but the rank has {halo.num_own} nodes"
            )
        return framework.apply_linear(Join(halo.world, "shard.gather", halo.counts, self._order), x)

    @property
    def halo_size(self) -> int:
        """How many rows of other ranks an exchange brings to this one."""
        return self._halo.num_visible - self._halo.num_own

    @property
    def received_bytes(self) -> int:
        """What exchanges of the halo, and their gradients, have brought to this rank so far."""
        return self._halo.received_bytes

    @property
    def num_src(self) -> int:
        return self._halo.num_own

    num_dst = num_src

    @property
    def num_edges(self) -> int:
        return self._edges.num_edges

    @property
    def src(self) -> Indices:
        """Each edge's source, by its number in the whole graph. The array is a copy."""
        return self._list_visible()[self._edges.src]

    @property
    def dst(self) -> Indices:
        return self._list_visible()[self._edges.dst]

    def _with_edges(self, edges: Edges, is_reversed: bool) -> Shard:
        shard = object.__new__(Shard)
        vars(shard).update(vars(self), weight=None, _edges=edges, _is_reversed=is_reversed)
        shard._list_edges = None
        for name in ("edges", "edge_index"):
            vars(shard).pop(name, None)
        return shard

    @opaque
    def _derive(self, relation: str) -> Graph:
        if relation == "line_graph":
            raise ValueError("a shard has no line graph; shard the line graph of the whole graph")
        turns = relation == "reversed"
        shard = self._with_edges(getattr(self._edges, relation), self._is_reversed != turns)
        shard._list_edges = self._list_edges if turns else None
        return shard

    def __repr__(self) -> str:
        world = self._halo.world
        return (
            f"Shard({world.member} of {world.size}, num_nodes={self.num_nodes}, "
            f"num_edges={self.num_edges}, halo_size={self.halo_size})"
        )

    def __deepcopy__(self, memo: Any) -> Shard:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Shard belongs to its job, so it cannot be pickled; store its partition")


@opaque
def cut(graph: Graph, group: Any, given_parts: Any) -> Shard:
    """Implements `Graph.shard`."""
    edges, world = get_whole_edges(graph), find_world(group)
    parts = None if given_parts is None else check_parts(given_parts, edges.num_dst, world.size)
    facts = {
        "another number of nodes": edges.num_dst,
        "another number of edges": edges.num_edges,
        "other edges": zlib.crc32(edges.dst.data, zlib.crc32(edges.src.data)),
        "other parts": -1 if parts is None else zlib.crc32(parts.data),
    }
    *columns, serials = world.meet("graph.shard", *facts.values(), next(_serials)).T
    for fact, column in zip(facts, columns, strict=True):
        values, counts = np.unique(column, return_counts=True)
        if len(values) > 1:
            is_usual = column == (column[0] if counts.max() == 1 else values[counts.argmax()])
            odd, usual = world.ranks[is_usual.argmin()], world.ranks[is_usual.argmax()]
            raise ValueError(
                f"rank {odd} has {fact} than rank {usual}, but all must shard the same graph; "
                "for each rank's own edges, use ew.Shard"
            )
    if parts is None:
        own = partition(graph, world.size) if world.member == 0 else np.empty(0, np.int32)
        parts = world.join("graph.shard", own, [edges.num_dst] + [0] * (world.size - 1))

    order = np.argsort(parts, kind="stable")
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order))
    counts = np.bincount(parts, minlength=world.size)
    first = int(counts[: world.member].sum())
    chosen = np.flatnonzero(parts[edges.dst] == world.member)

    shard = object.__new__(Shard)
    shard._framework, shard._gpu, shard._order = graph._framework, graph._gpu, order
    shard._list_nodes, shard._list_edges = order[first:][: counts[world.member]].copy, chosen.copy
    shard.weight = None if graph.weight is None else graph.weight[chosen]
    src, dst = (positions[end[chosen]] for end in (edges.src, edges.dst))
    shard._plan(world, int(serials[0]), counts, src, dst - first)
    return shard
