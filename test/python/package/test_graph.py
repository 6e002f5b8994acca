"""ew.Graph, against dense matrices."""

import gc
import pickle
import weakref

import edgewise as ew
import numpy as np
import pytest
import scipy.sparse
import torch

pytestmark = pytest.mark.on_test_device

SRC, DST = [0, 1, 1, 2, 1, 3], [1, 1, 0, 0, 1, 2]


def test_methods_on_a_bipartite_graph():
    rng = np.random.default_rng(0)
    src, dst = rng.integers(0, 9, 40), rng.integers(0, 4, 40)
    graph, into = ew.Graph(src, dst, (9, 5)), np.eye(5)[dst].T
    x, z, y = rng.normal(size=(9, 3)), rng.normal(size=(5, 3)), rng.normal(size=40)
    close = lambda actual, expected: np.testing.assert_allclose(actual, expected, strict=True)  # noqa: E731
    close(graph.send_u_recv(x), into @ x[src])
    close(graph.send_ue_recv(x, y, "mul"), into @ (x[src] * y[:, None]))
    close(graph.send_ue_recv(x[:, 0], y), into @ (x[src, 0] + y))
    close(graph.send_uv(x, z, "sub"), x[src] - z[dst])
    close(graph.at_src(x), x[src])
    close(graph.at_dst(z), z[dst])
    close(graph.reduce(y), into @ y)
    close(graph.edge_softmax(y), np.exp(y) / (into @ np.exp(y))[dst])
    close(graph.in_degree(), np.bincount(dst, minlength=5))
    close(graph.reverse().send_u_recv(z), np.eye(9)[src].T @ z[dst])


def test_empty_sides():
    assert ew.Graph([], [], (3, 0)).send_u_recv(np.ones((3, 2))).shape == (0, 2)
    assert ew.Graph([], [], (0, 2)).send_u_recv(np.ones((0, 1))).tolist() == [[0], [0]]
    assert ew.Graph([], []).with_self_loops().in_degree().tolist() == []


def test_sources_of_edges(paddle):
    matrix = scipy.sparse.random(4, 6, 0.5, "csr", rng=0)
    graph, x = ew.Graph(matrix), np.arange(6.0)
    np.testing.assert_allclose(graph.send_ue_recv(x, graph.weight, "mul"), matrix @ x)
    for convert, kind in [
        (torch.tensor, torch.Tensor),
        (paddle.to_tensor, paddle.Tensor),
        (list, np.ndarray),
    ]:
        degree = ew.Graph(convert([SRC, DST])).in_degree()
        assert isinstance(degree, kind) and degree.tolist() == [2, 3, 1, 0]


def test_self_loops():
    graph = ew.Graph(scipy.sparse.coo_array(([2, 3, 4, 5, 6, 7], (DST, SRC)), (4, 4)))
    for looped in (graph.with_self_loops(), graph.with_self_loops().with_self_loops()):
        assert looped.src.tolist() == [0, 1, 2, 3, 0, 1, 2, 3]
        assert looped.dst.tolist() == [1, 0, 0, 2, 0, 1, 2, 3]
        assert looped.weight.tolist() == [2, 4, 5, 7, 1, 6, 1, 1]
    assert graph.without_self_loops().weight.tolist() == [2, 4, 5, 7]


def test_ties_are_split():
    x = torch.ones(4, requires_grad=True)
    ew.Graph(SRC, DST).send_u_recv(x, "max")[0].backward()
    assert x.grad.tolist() == [0, 0.5, 0.5, 0]


def test_a_graph_owns_its_indices():
    src = np.array(SRC, np.int32)
    graph = ew.Graph(src, DST)
    src[:] = 99
    for each in (graph, pickle.loads(pickle.dumps(graph))):
        assert each.send_u_recv(np.arange(4)).tolist() == [3, 2, 3, 0]


def test_edges_are_grouped_once():
    rng = np.random.default_rng(0)
    graph = ew.Graph(*rng.integers(0, 1000, (2, 10_000)))
    prepared = []
    for _ in range(2):
        graph.send_u_recv(np.ones(1000))
        prepared.append(ew._native.get_last_stats()[0])
    assert prepared[0] > 0 == prepared[1]


def test_calls_keep_nothing_alive():
    @ew.jit
    def both(first, second, x):
        return second.send_u_recv(first.send_u_recv(x))

    lasting, batch, x = ew.Graph(SRC, DST), ew.Graph(DST, SRC), np.ones(4)
    assert both(lasting, batch, x).tolist() == [3, 8, 2, 1]
    references = [weakref.ref(batch._edges), weakref.ref(x)]
    del batch, x
    gc.collect()
    assert [reference() for reference in references] == [None, None]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ew.Graph(SRC, DST, 3), IndexError, r"src\[5\] is 3, but must be in \[0, 3\)"),
        (lambda: ew.Graph([0], [-1]), IndexError, r"dst\[0\] is -1"),
        (lambda: ew.Graph([0], [0, 1]), ValueError, "src has 1 indices, but dst has 2"),
        (lambda: ew.Graph(np.zeros((3, 2), int)), ValueError, r"must be \[2, E\]"),
        (lambda: ew.Graph([0.0], [0]), TypeError, "src is float64"),
        (lambda: ew.Graph([0], [0], -1), ValueError, "num_nodes is -1"),
        (lambda: ew.Graph("a.mtx"), TypeError, "edge_index must be a tensor"),
        (lambda: ew.Graph([0], [0], (1, 2)).num_nodes, ValueError, "bipartite"),
        (
            lambda: ew.Graph(SRC, DST).at_src(np.ones(5)),
            ValueError,
            "5 rows, but there are 4 source",
        ),
        (
            lambda: ew.Graph(SRC, DST).send_ue_recv(np.ones((4, 2, 2)), np.ones((6, 2))),
            ValueError,
            r"ambiguous: write y\[..., None\]",
        ),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.cpu_only
def test_a_tour_of_the_destinations_keeps_the_bits():
    """A shuffled ring with a hub, whose features overflow the caches."""
    rng, nodes = np.random.default_rng(0), 60_000
    ring = rng.permutation(nodes)
    src = np.concatenate([*(np.roll(ring, step) for step in (-2, -1, 1, 2)), ring[:5000]])
    dst = np.concatenate([*[ring] * 4, np.full(5000, 7)])
    x, y = rng.random((nodes, 128), np.float32), rng.random(len(src), np.float32)

    @ew.jit
    def layer(graph, x, y):
        # These depend only on the graph, so they are stored in the grouping's order.
        scales = graph.at_src(graph.in_degree("float32"))
        return x + graph.reduce(graph.at_src(x) * y[:, None] * scales[:, None])

    for order in (slice(None), np.argsort(dst, kind="stable")):
        graph = ew.Graph(src[order], dst[order])
        first, second = (layer(graph, x, y[order]) for _ in range(2))
        assert ew._native.get_last_stats()[0] > 0, "the second call plans the tour"
        np.testing.assert_array_equal(first, second)
        matrix = scipy.sparse.coo_array((y * np.bincount(dst)[src], (dst, src)))
        np.testing.assert_allclose(second, x + matrix @ x, rtol=1e-4)
