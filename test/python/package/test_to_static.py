"""Edgewise under paddle.jit.to_static, against eager paddle.geometric."""

import edgewise as ew
import numpy as np
import pytest

pytestmark = pytest.mark.parametrize("full_graph", [True, False])


@pytest.fixture
def to_static(paddle, full_graph):
    from paddle.jit.sot.utils import min_graph_size_guard

    # Otherwise Paddle runs a program of a few operators eagerly.
    with min_graph_size_guard(0):
        yield lambda function, **options: paddle.jit.to_static(
            function, full_graph=full_graph, **options
        )


def draw(paddle, nodes, edges):
    rng = np.random.default_rng(nodes)
    # Few distinct values, so that maxima tie.
    floats = [rng.choice([-1.0, 0.5, 2.0], shape) for shape in [(nodes, 2, 3), (edges, 2, 1)]]
    ends = rng.integers(nodes, size=edges), np.sort(rng.integers(nodes, size=edges))
    leaves = [paddle.to_tensor(each, "float32", stop_gradient=False) for each in floats]
    return [*leaves, *map(paddle.to_tensor, ends)]


def compare(paddle, function, reference, nodes, edges):
    outcomes = []
    for each in (function, reference):
        operands = draw(paddle, nodes, edges)
        results = each(*operands)
        sum(result.sin().sum() for result in results).backward()
        outcomes.append([*results, *(leaf.grad for leaf in operands[:2])])
    for actual, expected in zip(*outcomes, strict=True):
        np.testing.assert_allclose(actual.numpy(), expected.numpy(), 1e-5, 1e-5, strict=True)


def network(library, x, y, src, dst):
    hidden = library.send_ue_recv(x, y, src, dst, "mul", "mean").tanh()
    return [
        library.send_u_recv(x, src, dst, "max", out_size=dst.max() + 3),
        library.segment_sum(library.send_uv(hidden, hidden, src, dst, "mul"), dst),
        library.send_u_recv(y.detach(), dst, src, out_size=40),
    ]


def test_functions_stay_in_the_program(paddle, to_static, full_graph):
    from paddle.jit.sot.psdb import check_no_breakgraph
    from paddle.static import InputSpec

    def ours(x, y, src, dst):
        return network(ew, x, y, src, dst)

    floats = [InputSpec([None, 2, width], stop_gradient=False) for width in (3, 1)]
    specs = [*floats, InputSpec([None], "int64"), InputSpec([None], "int64")]
    static = to_static(check_no_breakgraph(ours), input_spec=specs if full_graph else None)
    for sizes in [(5, 12), (7, 20), (9, 30)]:
        compare(paddle, static, lambda *operands: network(paddle.geometric, *operands), *sizes)


def test_what_paddle_lacks(paddle, to_static):
    def ours(x, y, src, dst):
        return [
            ew.edge_softmax(y, src),
            ew.segment_max(y, dst, num_segments=8, ties="split"),
            ew.send_uv(x[:, 0, 0], x[:, 0, 1].astype("float64"), [0, 1], np.array([2, 2]), "sub"),
        ]

    def theirs(x, y, src, dst):
        maxima = paddle.geometric.segment_max(y, dst).detach()
        ties = (y == maxima[dst]).astype("float32")
        shares = ties / paddle.geometric.segment_sum(ties, dst)[dst]
        edges = paddle.arange(len(y))
        return [
            y.exp() / paddle.geometric.send_u_recv(y.exp(), edges, src)[src],
            paddle.geometric.send_u_recv(y * shares, edges, dst, out_size=8),
            (x[:2, 0, :1] - x[2, 0, 1]).astype("float64"),
        ]

    compare(paddle, to_static(ours), theirs, 5, 12)


def test_a_bad_index_is_reported(paddle, to_static, capfd):
    def function(x, src):
        return ew.send_u_recv(x, src, src) + 1

    static, x = to_static(function), paddle.ones([2, 3])
    with pytest.raises(SystemError, match="edgewise_send_u_recv"):
        static(x, paddle.to_tensor([0, 7]))
    assert "src[1] = 7 is out of range" in capfd.readouterr().err
    assert static(x, paddle.to_tensor([0, 0])).tolist() == [[3] * 3, [1] * 3]


@ew.jit
def weigh(graph, x, y):
    return graph.reduce(ew.relu(graph.at_src(x)) * y)


def test_jit_breaks_the_graph_or_is_refused(paddle, to_static, full_graph):
    graph = ew.Graph(*draw(paddle, 5, 12)[2:], num_nodes=5)

    def ours(x, y, src, dst):
        return [weigh(graph, 2 * x, y) + 1]

    def theirs(x, y, src, dst):
        return [
            paddle.geometric.send_u_recv((2 * x).clip(0)[src] * y, paddle.arange(12), dst)[:5] + 1
        ]

    if full_graph:
        with pytest.raises(TypeError, match="full_graph=True"):
            to_static(ours)(*draw(paddle, 5, 12))
    else:
        static = to_static(ours)
        for _ in range(2):
            compare(paddle, static, theirs, 5, 12)
