"""MLPs on edges: their values, their memory and their bits."""

import itertools
from functools import partial

import edgewise as ew
import numpy as np
import pytest
import torch
from torch_reference import TORCH, TorchGraph

from benchmarks.networks import blocks, models, potentials

pytestmark = pytest.mark.on_test_device

NETWORKS = {network.name: network for network in blocks.NETWORKS}
WIDTH = 24


def draw_edges(nodes, edges, hub=0):
    """Some nodes have no edges, and the first has `hub` more than its share."""
    edge_index = torch.randint(1, nodes - 3, (2, edges))
    edge_index[1, torch.randperm(edges)[:hub]] = 0
    return edge_index


def train(forward, leaves, *constants):
    leaves = [leaf.detach().requires_grad_() for leaf in leaves]
    results = forward(*leaves, *constants)
    results = results if isinstance(results, tuple) else (results,)
    cotangents = [torch.arange(each.numel()).view(each.shape).sin().to(each) for each in results]
    return *results, *torch.autograd.grad(results, leaves, cotangents)


def trace(network, **options):
    return ew.jit(lambda g, *tensors: network.block(blocks.EDGEWISE, g, False, *tensors), **options)


def get_temporary_bytes():
    return ew._native.get_last_stats()[1]


@pytest.mark.parametrize("memory", ["balanced", "least"])
@pytest.mark.parametrize("name", NETWORKS)
def test_blocks_agree_with_pytorch(name, memory):
    network, is_emulated = NETWORKS[name], ew.get_places(1)[0].type != "cpu"
    traced = trace(network, memory=memory)
    for edges, hub in [(0, 0), (90, 0), *([] if is_emulated else [(12_000, 9000)])]:
        edge_index = draw_edges(30, edges, hub)
        leaves, constants = (
            [each.double() for each in own] for own in network.draw(30, edges, WIDTH)
        )
        ours = partial(traced, ew.Graph(edge_index, num_nodes=30))
        theirs = partial(network.block, blocks.TORCH, TorchGraph(*edge_index, 30), False)
        torch.testing.assert_close(*(train(each, leaves, *constants) for each in (ours, theirs)))


@pytest.mark.cpu_only
@pytest.mark.parametrize("name", NETWORKS)
def test_memory_and_bits(name):
    nodes, edges = 400, 200_000
    graph = ew.Graph(draw_edges(nodes, edges), num_nodes=nodes)
    leaves, constants = NETWORKS[name].draw(nodes, edges, WIDTH)
    balanced, least = (
        partial(trace(NETWORKS[name], memory=memory), graph) for memory in ("balanced", "least")
    )
    outcomes = []
    try:
        for threads in (5, 2, 1):
            ew.set_num_threads(threads)
            outcomes.append(train(balanced, leaves, *constants))
        # CGConv has two layers side by side, and the others hand on a cotangent or two coordinates.
        stored = edges * 4 * WIDTH * (2 if name == "CGConv" else 1)
        assert get_temporary_bytes() < stored + 32 * edges
        balanced(*leaves, *constants)
        assert get_temporary_bytes() < 16 * edges
        train(least, leaves, *constants)
        assert get_temporary_bytes() < 32 * edges
    finally:
        ew.set_num_threads(None)
    torch.testing.assert_close(outcomes[1:], outcomes[:-1], rtol=0, atol=0)


def draw_deep_model(nodes, edges, depth):
    layers = [
        [
            [*blocks.draw_layers(parts * WIDTH, *[WIDTH] * 3), *torch.randn(2, WIDTH)]
            for parts in (3, 2)
        ]
        for _ in range(depth)
    ]
    flat = [each for block in layers for own in block for each in own]
    return [each.double() for each in (torch.randn(nodes, WIDTH), torch.randn(edges, WIDTH), *flat)]


def run_deep_model(f, g, x, e, *flat):
    layers = [[flat[at : at + 8], flat[at + 8 : at + 16]] for at in range(0, len(flat), 16)]
    return models.deep_mesh_graph_net(f, g, x, e, layers)


def test_a_deep_model_saves_only_its_state_on_the_edges():
    edge_index, leaves = draw_edges(20, 70), draw_deep_model(20, 70, depth=3)
    traced = ew.jit(partial(run_deep_model, blocks.EDGEWISE))
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x) or x, lambda x: x):
        ours = train(partial(traced, ew.Graph(edge_index, num_nodes=20)), leaves)
    theirs = train(partial(run_deep_model, blocks.TORCH, TorchGraph(*edge_index, 20)), leaves)
    torch.testing.assert_close(ours, theirs)
    # The argument, and what the first two blocks make of it.
    assert [each.shape for each in saved if len(each) == 70] == [(70, WIDTH)] * 3


@pytest.mark.cpu_only
def test_the_memory_of_a_backward_pass_does_not_grow_with_depth():
    """The cotangent of the edge state is a running sum, whose terms must not all be kept."""
    nodes, edges = 500, 50_000
    graph = ew.Graph(draw_edges(nodes, edges), num_nodes=nodes)
    traced = partial(ew.jit(partial(run_deep_model, blocks.EDGEWISE)), graph)
    train(traced, draw_deep_model(nodes, edges, depth=6))
    assert get_temporary_bytes() < 5 * edges * WIDTH * 8


def test_a_gradient_from_saved_tensors_is_not_taken_for_a_constant():
    def differentiate_twice(function):
        (gradient,) = torch.autograd.grad(function(x, w).sum(), x, create_graph=True)
        return torch.autograd.grad(gradient.sum(), x)

    def layer(x, w):
        return (x @ w).tanh()

    x, w = torch.randn(5, 20).double().requires_grad_(), torch.randn(20, 20).double()
    torch.testing.assert_close(differentiate_twice(ew.jit(layer)), differentiate_twice(layer))


@pytest.mark.parametrize("edges", [300, 100_000])
@pytest.mark.cpu_only
def test_a_total_that_is_the_same_along_a_wide_axis_is_added_once(edges):
    """Each column of the second weight has the same gradient, a sum over many blocks of edges."""

    def score(g, x, y, w1, w2):
        return (((g.at_src(x) * g.at_dst(x)) @ w1).tanh() @ w2).sum(1) * y

    edge_index = draw_edges(40, edges)
    leaves = [torch.randn(shape).double() for shape in [(40, 48), (edges,), (48, 7), (7, 300)]]
    ours = train(partial(ew.jit(score), ew.Graph(edge_index, num_nodes=40)), leaves)
    torch.testing.assert_close(ours, train(partial(score, TorchGraph(*edge_index, 40, 40)), leaves))


def test_a_node_that_no_edge_reads_enters_nothing():
    def message(g, x, w, v):
        return g.reduce(g.reduce(g.at_src(x) @ w).tanh()[g.src].relu() @ v + g.at_dst(x) @ w)

    edge_index = draw_edges(12, 40)
    x, w, v = torch.randn(3, 20, 20, dtype=torch.float64)
    x = x[:12].index_fill(0, torch.tensor([0, 11]), torch.nan)
    ours = train(partial(ew.jit(message), ew.Graph(edge_index, num_nodes=12)), [x, w, v])
    torch.testing.assert_close(
        ours, train(partial(message, TorchGraph(*edge_index, 12)), [x, w, v])
    )
    assert all(each.isfinite().all() for each in ours)


@pytest.mark.cpu_only
def test_few_pairs_among_many_nodes_keep_their_matmul():
    score = ew.jit(lambda g, x, w: (g.at_src(x) @ w * g.at_dst(x)).sum(1))
    x, w, edge_index = torch.randn(100_000, 32), torch.randn(32, 32), draw_edges(1000, 2000)
    few = score(ew.Graph(edge_index, num_nodes=len(x)), x, w)
    assert get_temporary_bytes() < x.nbytes / 10
    # On the nodes, the product has the same bits.
    assert torch.equal(few, score(ew.Graph(edge_index, num_nodes=1000), x[:1000], w))


def test_a_product_behind_a_sum_has_the_same_bits_among_many_nodes():
    def collect(g, e, w):
        return g.reduce(e.tanh() @ w)[:30]

    edge_index, leaves = draw_edges(30, 200), [torch.randn(200, 32), torch.randn(32, 32)]
    few, many = (
        train(partial(ew.jit(collect), ew.Graph(edge_index, num_nodes=n)), leaves)
        for n in (30, 2000)
    )
    assert torch.equal(few[0], many[0])
    expected = train(partial(collect, TorchGraph(*edge_index, 30)), leaves)
    torch.testing.assert_close([few, many], [expected] * 2, rtol=1e-4, atol=1e-4)


ATTENTION_ENDINGS = {
    "send_ue_recv": lambda g, alpha, z: g.send_ue_recv(z, alpha[:, :, None], "mul"),
    "reduce": lambda g, alpha, z: g.reduce(alpha[..., None] * g.at_src(z)),
    "reshaped": lambda g, alpha, z: g.reduce(
        (alpha.unsqueeze(-1) * g.at_src(z.flatten(1)).view(-1, 4, 8)).reshape(-1, 32)
    ),
}


def softmax_as_in_pyg(g, logits):
    powers = (logits - g.at_dst(g.reduce(logits.detach(), "max"))).exp()
    return powers / g.at_dst(g.reduce(powers, "add") + 1e-16)


@pytest.mark.parametrize("ending", ATTENTION_ENDINGS)
def test_attention_is_one_kernel_however_it_is_spelled(ending):
    def attend(g, z, scores, is_written_out):
        logits = ew.leaky_relu(g.at_src(scores) + g.at_dst(scores), 0.2)
        alpha = softmax_as_in_pyg(g, logits) if is_written_out else g.edge_softmax(logits)
        return ATTENTION_ENDINGS[ending](g, alpha, z)

    traced = ew.jit(attend)
    arguments = ew.Graph(draw_edges(9, 30), num_nodes=9), torch.randn(9, 4, 8), torch.randn(9, 4)
    for is_written_out in (False, True):
        text = traced.emit("fused", *arguments, is_written_out)
        assert text.count("sweep.generic") == text.count("ties none") == 1


# x is [N, 16] and e is [E, 16].
PARTS = {
    "chunks of a message": lambda f, g, x, e: g.reduce(
        (lambda a, b: a.sigmoid() * b)(*(g.at_src(x) + e).chunk(2, 1)), "max"
    ),
    "a joined message": lambda f, g, x, e: g.reduce(f.concat([g.at_src(x), e[:, 3:]], 1).tanh()),
    "a joined result": lambda f, g, x, e: f.concat([g.at_src(x).sin(), g.at_dst(x) * e], 1),
    "heads": lambda f, g, x, e: g.reduce(g.at_src(x).view(-1, 2, 8)[:, 1] * e[:, 8:]),
    "a cross product": lambda f, g, x, e: g.reduce(f.cross(g.at_src(x)[:, :3], e[:, 4:7], dim=1)),
    "a normalised pair": lambda f, g, x, e: g.reduce(
        f.layer_norm(f.concat([g.at_src(x), e], 1), (32,))
    ),
}


@pytest.mark.parametrize("name", PARTS)
def test_slices_and_concatenations_store_nothing(name):
    is_emulated = ew.get_places(1)[0].type != "cpu"
    nodes, edges = 200, 300 if is_emulated else 100_000
    edge_index = draw_edges(nodes, edges)
    leaves = [torch.randn(rows, 16, dtype=torch.float64) for rows in (nodes, edges)]
    traced = partial(ew.jit(partial(PARTS[name], ew)), ew.Graph(edge_index, num_nodes=nodes))
    ours = train(traced, leaves)
    backward_bytes = get_temporary_bytes()
    traced(*leaves)
    assert is_emulated or max(backward_bytes, get_temporary_bytes()) < 32 * edges
    theirs = train(partial(PARTS[name], TORCH, TorchGraph(*edge_index, nodes)), leaves)
    torch.testing.assert_close(ours, theirs)


TYPED = {
    "einsum": lambda f, x, w, types: f.einsum("ei,eio->eo", x, w[types]),
    "bmm": lambda f, x, w, types: (x[:, None] @ w[types])[:, 0],
    "vectors": lambda f, x, w, types: (f.stack([x, x.sin(), x * x], 1) @ w[types]).sum(1),
    "small": lambda f, x, w, types: f.einsum("ei,eoi->eo", x[:, :5], w[:, :7, :5][types]),
    "embedding": lambda f, x, w, types: x * w[:, 0][types],
}


@pytest.mark.parametrize("name", TYPED)
def test_weights_by_type(name):
    def layer(f, g, x, w, types):
        return g.reduce(TYPED[name](f, g.at_src(x), w, types), "mean")

    is_emulated = ew.get_places(1)[0].type != "cpu"
    edges = 100 if is_emulated else 30_000
    edge_index, types = draw_edges(50, edges), torch.randint(1, 6, (edges,))
    leaves = [torch.randn(shape, dtype=torch.float64) for shape in [(50, WIDTH), (7, WIDTH, WIDTH)]]
    traced = partial(ew.jit(partial(layer, ew)), ew.Graph(edge_index, num_nodes=50))
    ours = train(traced, leaves, types)
    assert is_emulated or get_temporary_bytes() < 4 * edges * leaves[0][0].nbytes
    theirs = train(partial(layer, TORCH, TorchGraph(*edge_index, 50)), leaves, types)
    torch.testing.assert_close(ours, theirs)
    with pytest.raises(IndexError, match=r"\[9\] = 7 is out of range"):
        traced(*leaves, types.index_fill(0, torch.tensor(9), 7))


def test_the_line_graph_joins_paths_of_two_edges():
    src, dst = draw_edges(9, 40).tolist()
    graph = ew.Graph(src, dst, 9)
    expected = [
        (first, second)
        for second, first in itertools.product(range(40), repeat=2)
        if dst[first] == src[second] and src[first] != dst[second]
    ]
    lines = graph.line_graph()
    assert (lines.num_nodes, list(zip(lines.src, lines.dst, strict=True))) == (40, expected)
    assert ew.Graph([], [], 3).line_graph().num_edges == 0
    with pytest.raises(ValueError, match="2 sources and 3 destinations"):
        ew.Graph([0], [2], (2, 3)).line_graph()


def test_messages_pass_along_triplets():
    def dimenet(g, lines, positions, m, w):
        offsets = g.at_dst(positions) - g.at_src(positions)
        cosines = (lines.at_src(offsets) * lines.at_dst(offsets)).sum(1, keepdim=True)
        return g.reduce((m + lines.reduce((lines.at_src(m) @ w).tanh() * cosines)).relu() @ w)

    graph = ew.Graph(draw_edges(12, 40), num_nodes=12)
    graphs = [graph, graph.line_graph()]
    leaves = [torch.randn(shape, dtype=torch.float64) for shape in [(12, 3), (40, 20), (20, 20)]]
    references = [TorchGraph(np.int64(g.src), np.int64(g.dst), g.num_nodes) for g in graphs]
    traced = ew.jit(lambda g, *tensors: dimenet(g, g.line_graph(), *tensors))
    torch.testing.assert_close(
        train(partial(traced, graph), leaves), train(partial(dimenet, *references), leaves)
    )


@pytest.mark.cpu_only
def test_equal_layers_share_their_kernels():
    def count_kernels(depth):
        layers = [list(torch.randn(5, 20, 20)) for _ in range(depth)]
        arguments = (
            ew.Graph(draw_edges(9, 30), num_nodes=9),
            torch.randn(9, 20),
            torch.randn(30, 20),
        )
        return models.gated_gcn.emit("loops", *arguments, layers).count("func.func private @sweep")

    assert count_kernels(6) == count_kernels(9) > 0


def test_the_memory_option_is_checked():
    with pytest.raises(ValueError, match="memory is 'most', but must be one of balanced, least"):
        ew.jit(memory="most")


@pytest.mark.cpu_only
@pytest.mark.parametrize("name", potentials.BLOCKS)
def test_potentials_train_on_forces(name):
    steps = potentials.make_steps(name, molecules=2, width=WIDTH, dtype=torch.float64)
    torch.testing.assert_close(steps["edgewise"](), steps["torch"]())
