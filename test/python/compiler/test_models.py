"""The examples and the acceptance programs of whole models."""

import networkx
import numpy as np
import pytest
import reference
from cases import assert_close
from conftest import ROOT
from differences import check_gradients
from numpy.testing import assert_allclose

pytestmark = pytest.mark.every_device

EXAMPLES = ROOT / "examples"


def check_on_cora(tool, data, program, checkpoint, weights, accuracy):
    cora = np.load(data / "cora.npz")
    inputs = [f"{data}/cora.npz:{key}" for key in ("x", "src_loops", "dst_loops")]
    [logits] = tool.run(program, inputs + weights)
    assert_allclose(logits, checkpoint["logits"], rtol=0, atol=1e-4)
    assert (logits.argmax(1) == cora["y"])[cora["test"]].mean() == pytest.approx(accuracy)


def test_gcn(tool, data, programs):
    checkpoint = np.load(data / "cora_gcn.npz")
    weights = [checkpoint[key] for key in ("w1", "b1", "w2", "b2")]
    for program in (programs / "gcn.mlir", EXAMPLES / "gcn.mlir"):
        check_on_cora(tool, data, program, checkpoint, weights, 0.820)


def test_gat(tool, data):
    checkpoint = np.load(data / "cora_gat.npz")
    weights = []
    for layer in "12":
        weights += [checkpoint[key + layer] for key in ("w", "a_src", "a_dst", "a_bias")]
        weights.append(checkpoint["b" + layer].reshape(checkpoint["a_src" + layer].shape))
    check_on_cora(tool, data, EXAMPLES / "gat.mlir", checkpoint, weights, 0.844)


def leaky_relu(x):
    return np.maximum(x, 0.2 * x)


def attend(logits, values, src, dst, p=0):
    alpha = reference.edge_softmax(logits, dst, "f64")[0]
    weights = reference.dropout(alpha, p, 7)[:, :, None]
    return reference.send_ue_recv("mul", "sum", values, weights, src, dst, "f64")[0]


def gat(x, *weights, src, dst):
    def layer(h, w, a_src, a_dst, a_bias, bias):
        z = (h @ w).reshape(len(h), *a_src.shape)
        logits = leaky_relu((z * a_src).sum(2)[src] + (z * a_dst).sum(2)[dst] + a_bias)
        return (attend(logits, z, src, dst) + bias).reshape(len(h), -1)

    first = layer(x, *weights[:5])
    return layer(np.where(first > 0, first, np.expm1(first)), *weights[5:])


def gcn(x, w1, b1, w2, b2, src, dst):
    roots = np.bincount(dst) ** -0.5

    def spread(z):
        return reference.send_ue_recv("mul", "sum", z, roots[src] * roots[dst], src, dst, "f64")[0]

    return spread(np.maximum(spread(x @ w1) + b1, 0) @ w2) + b2


def sage(reduce):
    def compute(x, w_self, w_neighbours, src, dst):
        return x @ w_self + reference.send_u_recv(reduce, x, src, dst, "f64")[0] @ w_neighbours

    return compute


def attention(z, left, right, src, dst):
    return attend(leaky_relu(left[src] + right[dst]), z, src, dst)


def gatv2(left, right, a, src, dst):
    return attend((leaky_relu(left[src] + right[dst]) * a).sum(2), left, src, dst, p=0.25)


def transformer(query, key, value, src, dst):
    return attend((key[src] * query[dst]).sum(2) / np.sqrt(query.shape[2]), value, src, dst)


class Model:
    """In `shapes`, N is the number of nodes. The edges come after `edges_at` float arguments."""

    def __init__(self, file, function, shapes, edges_at, last=(), entry="main"):
        self.file, self.function, self.shapes = file, function, shapes
        self.edges_at, self.last, self.flags = edges_at, list(last), [f"--entry={entry}"]
        numbers = [n + 2 * (n >= edges_at) for n in range(len(shapes))]
        self.grad = "--grad=" + ",".join(map(str, numbers))

    def locate(self, request):
        folder = request.getfixturevalue("programs") if self.function is attention else EXAMPLES
        return folder / self.file

    def draw(self, nodes, dtype):
        rng = np.random.default_rng(0)
        shapes = [[extent or nodes for extent in shape] for shape in self.shapes]
        return [rng.uniform(-1, 1, shape).astype(dtype) for shape in shapes]

    def arrange(self, arrays, src, dst):
        return [*arrays[: self.edges_at], src, dst, *arrays[self.edges_at :], *self.last]


N, HEADS = None, (None, 8, 8)
GAT_SHAPES = [(N, 5), (5, 12), (3, 4), (3, 4), (3,), (3, 4), (12, 7), (1, 7), (1, 7), (1,), (1, 7)]
MODELS = {
    "attention": Model("attention.mlir", attention, [HEADS, (N, 8), (N, 8)], 3),
    "gatv2": Model("gatv2.mlir", gatv2, [HEADS, HEADS, (8, 8)], 3, last=[0.25, 7]),
    "transformer": Model("transformer.mlir", transformer, [HEADS] * 3, 3),
    "gat": Model("gat.mlir", gat, GAT_SHAPES, 1),
    "gcn": Model("gcn.mlir", gcn, [(N, 33), (33, 16), (16,), (16, 7), (7,)], 1),
    "sage mean": Model("sage.mlir", sage("mean"), [(N, 9), (9, 20), (9, 20)], 1, entry="mean"),
    "sage max": Model("sage.mlir", sage("max"), [(N, 9), (9, 20), (9, 20)], 1, entry="max"),
}
ATTENTIONS = ["attention", "gatv2", "transformer"]


def draw_edges(nodes):
    """Every node has an edge, and node 0 has a long row."""
    src, dst = np.random.default_rng(1).integers(0, nodes, (2, 7000))
    dst[:nodes], dst[-5000:] = np.arange(nodes), 0
    return src, dst


@pytest.mark.sampled(2)
@pytest.mark.parametrize("flags", [[], ["--no-specialize"]])
@pytest.mark.parametrize("name", MODELS)
def test_values_and_gradients(tool, request, name, flags):
    model, (src, dst) = MODELS[name], draw_edges(300)
    arrays = model.draw(300, np.float64)
    expected = model.function(*arrays, src=src, dst=dst)
    cotangent = np.random.default_rng(2).uniform(-1, 1, expected.shape)
    out, *gradients = tool.run(
        model.locate(request).read_text().replace("f32", "f64"),
        [*model.arrange(arrays, src, dst), cotangent],
        *(*model.flags, *flags, model.grad, "--with-results"),
        num_results=1 + len(arrays),
    )
    assert_close(out, expected, 1e-10)
    check_gradients(
        lambda own: [model.function(*own, src=src, dst=dst)], arrays, [cotangent], gradients, 1e-5
    )


@pytest.mark.parametrize("name", ATTENTIONS)
def test_logits_in_the_hundreds(tool, request, name):
    model, (src, dst) = MODELS[name], draw_edges(300)
    # The last node keeps no edges.
    dst[dst == 299] = 1
    scale = {"attention": 400, "gatv2": 15, "transformer": 20}[name]
    arrays = [scale * array for array in model.draw(300, np.float32)]
    inputs = [*model.arrange(arrays, src, dst), np.ones((300, 8, 8), np.float32)]
    outcomes = [
        tool.run(
            model.locate(request), inputs, model.grad, "--with-results", threads, num_results=4
        )
        for threads in ("--threads=1", "--threads=7")
    ]
    assert all(np.isfinite(result).all() for result in outcomes[0])
    assert len({b"".join(result.tobytes() for result in results) for results in outcomes}) == 1
    expected = model.function(*(array.astype(np.float64) for array in arrays), src=src, dst=dst)
    assert_close(outcomes[0][0], expected.astype(np.float32), 1e-3)


@pytest.mark.parametrize("name", ATTENTIONS)
@pytest.mark.cpu_only
def test_nothing_has_a_row_per_edge(tool, request, data, name):
    """Doubling the edges must not add even a byte for each."""
    model, graph = MODELS[name], np.load(data / "tolokers.npz")
    arrays = model.draw(int(graph["num_nodes"]), np.float32)
    for extra, flags in [([], []), (arrays[:1], [model.grad])]:
        peaks = []
        for edges in ([graph[end][::step] for end in ("src", "dst")] for step in (2, 1)):
            inputs = model.arrange(arrays, *edges) + extra
            peaks.append(
                tool.benchmark(model.locate(request), inputs, *flags, "--threads=2")[
                    "peak_temp_bytes"
                ]
            )
        assert peaks[1] - peaks[0] < len(graph["src"]) // 2
        assert peaks[1] < 4 * arrays[0].nbytes


def test_pagerank(tool):
    graph = networkx.gnm_random_graph(700, 1500, seed=0, directed=True)
    src, dst = np.array(graph.edges).T
    transition = networkx.google_matrix(graph, alpha=0.85)
    expected = np.full(700, 1 / 700) @ np.linalg.matrix_power(transition, 30)
    assert_allclose(
        tool.run(EXAMPLES / "pagerank.mlir", [src, dst, 700, 30])[0], expected, rtol=1e-10
    )
