"""@ew.jit functions and layers under torch.compile, torch.export and the profiler."""

import io

import edgewise as ew
import numpy as np
import pytest
import torch
from test_layers import LAYERS, differentiate, make_both, make_call


@pytest.fixture(autouse=True)
def forget_compiled_code():
    torch.compiler.reset()


def compile_whole(function, **options):
    return torch.compile(function, fullgraph=True, backend="aot_eager", **options)


def draw(num_nodes, num_edges):
    x = torch.rand(num_nodes, 3, dtype=torch.float64, requires_grad=True)
    return x, torch.randint(num_nodes, (2, num_edges))


def check(out, expected, leaves):
    torch.testing.assert_close(out, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(each.sin().sum(), leaves) for each in (out, expected))
    )


@ew.jit
def attend(graph, x, scale):
    alpha = graph.edge_softmax(graph.send_uv(x, x, "mul").sum(1) * scale)
    return {"out": graph.send_ue_recv(x, alpha, "mul") / graph.num_edges}


def attend_eagerly(x, edge_index, scale):
    src, dst = edge_index
    powers = ((x[src] * x[dst]).sum(1, keepdim=True) * scale).exp()
    alpha = powers / x.new_zeros(len(x), 1).index_add(0, dst, powers)[dst]
    return torch.zeros_like(x).index_add(0, dst, alpha * x[src]) / len(src)


@pytest.mark.parametrize("is_made_inside", [False, True])
def test_new_graphs_and_numbers_compile_nothing(is_made_inside):
    @compile_whole
    def run(x, edges, scale):
        graph = ew.Graph(edges, num_nodes=x.shape[0]) if is_made_inside else edges
        return attend(graph, x, scale)["out"].cos()

    # The second call shows PyTorch what is dynamic.
    for step, sizes in enumerate([(5, 9), (7, 20), (4, 11), (2000, 6)]):
        x, edge_index = draw(*sizes)
        edges = edge_index if is_made_inside else ew.Graph(edge_index, num_nodes=len(x))
        with torch.compiler.set_stance("default" if step < 2 else "fail_on_recompile"):
            out = run(x, edges, 0.5 + step)
        check(out, attend_eagerly(x, edge_index, 0.5 + step).cos(), x)


@pytest.mark.parametrize(("name", "options", "traits"), [LAYERS[at] for at in (1, 5, 8, 14)])
def test_layers(pyg, name, options, traits):
    mine, theirs = (layer.double() for layer in make_both(pyg, name, options, traits))
    compiled = compile_whole(mine)
    call, leaves = make_call(traits)
    torch.testing.assert_close(
        differentiate(mine, compiled(**call), leaves), differentiate(theirs, theirs(**call), leaves)
    )


@ew.jit
def weigh(graph, x, weight):
    return (
        graph.with_self_loops().send_ue_recv(x, weight, "mul") / graph.with_self_loops().num_edges
    )


def test_a_count_of_edges_that_depends_on_data():
    x, edge_index = draw(4, 0)[0], torch.tensor([[0, 1, 2], [1, 1, 3]])
    weight = torch.rand(6, dtype=torch.float64, requires_grad=True)
    src, dst = torch.tensor([[0, 2, 0, 1, 2, 3], [1, 3, 0, 1, 2, 3]])
    run = compile_whole(lambda edge_index: weigh(ew.Graph(edge_index), x, weight))
    expected = torch.zeros_like(x).index_add(0, dst, x[src] * weight[:, None]) / 6
    check(run(edge_index), expected, [x, weight])
    with pytest.raises(RuntimeError, match="another number of edges"):
        run(torch.tensor([[0, 1, 2], [1, 2, 3]]))


def test_edges_that_change_in_place():
    x, edge_index = draw(4, 6)
    run = compile_whole(lambda: ew.Graph(edge_index, num_nodes=4).reverse().send_u_recv(x))
    for _ in range(2):
        check(run(), torch.zeros_like(x).index_add(0, edge_index[0], x[edge_index[1]]), x)
        edge_index.numpy()[0] = 1
    edge_index[0, 2] = 4
    with pytest.raises(IndexError, match=r"src\[2\] is 4"):
        run()


@pytest.mark.parametrize("root", [lambda value: value**0.5, lambda value: float(np.sqrt(value))])
def test_nothing_is_frozen(root):
    settings = {"scale": 4.0}
    scaled = ew.jit(lambda x, activate: activate(x * root(settings["scale"])))
    activate = ew.jit(lambda x: x.tanh())
    run, x = compile_whole(lambda x: scaled(x, activate)), torch.rand(3)
    torch.testing.assert_close(run(x), (x * 2).tanh())
    with torch.compiler.set_stance("fail_on_recompile"):
        run(x)
    settings["scale"] = 9.0
    torch.testing.assert_close(run(x), (x * 3).tanh())


def test_a_branch_on_rows_or_numbers():
    function = ew.jit(lambda x, times: sum([x] * times) if x.shape[0] > 3 else -x)
    run = compile_whole(lambda x, times: function(x, times), dynamic=True)
    for rows, times, factor in [(4, 2, 2), (5, 3, 3), (3, 2, -1)]:
        x = torch.rand(rows)
        torch.testing.assert_close(run(x, times), x * factor)


def test_dropout_draws_a_mask_for_each_call():
    run = compile_whole(lambda x: (ew.dropout(x, 0.5), ew.dropout(x, 0.5)))
    x = torch.ones(200, requires_grad=True)
    first, second = run(x)
    assert not torch.equal(first, second)
    assert not torch.equal(first, run(x)[0])
    assert torch.equal(torch.autograd.grad(first.sum(), x)[0], first)


def test_without_fullgraph_errors_and_graphs_come_out_as_they_are():
    x, edge_index = draw(4, 6)

    @torch.compile(backend="aot_eager")
    def run(x):
        graph = ew.Graph(edge_index, num_nodes=4).reverse()
        return graph, graph.send_u_recv(x * 2)

    graph, out = run(x)
    assert graph.src.tolist() == edge_index[1].tolist()
    check(out, torch.zeros_like(x).index_add(0, edge_index[0], 2 * x[edge_index[1]]), x)
    with pytest.raises(ValueError, match="x has 3 rows, but there are 4 source nodes"):
        torch.compile(lambda x: graph.send_u_recv(x), backend="eager")(torch.ones(3))


def test_with_fullgraph_an_error_keeps_its_message():
    graph = ew.Graph([0], [3])
    with pytest.raises(Exception, match="x has 3 rows, but there are 4 source nodes"):
        compile_whole(lambda x: graph.send_u_recv(x))(torch.ones(3))


class Model(torch.nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer, self.graph = layer, ew.Graph([0, 1, 2], [1, 2, 2])

    def forward(self, x, edge_index):
        return self.layer(x, edge_index), attend(self.graph, x[:3], 0.5)["out"]


@pytest.mark.parametrize("strict", [False, True])
def test_export(pyg, strict):
    mine, theirs = (layer.double() for layer in make_both(pyg, *LAYERS[9]))
    call, _ = make_call("")
    sizes = {
        "x": {0: torch.export.Dim("nodes", min=4)},
        "edge_index": {1: torch.export.Dim("edges")},
    }
    stored = io.BytesIO()
    torch.export.save(
        torch.export.export(Model(mine), (), call, dynamic_shapes=sizes, strict=strict), stored
    )
    stored.seek(0)
    x, edge_index = torch.rand(20, 5).double().requires_grad_(), torch.randint(20, (2, 30))
    out = torch.export.load(stored).module()(x=x, edge_index=edge_index)
    fixed = torch.tensor([[0, 1, 2], [1, 2, 2]])
    check(
        torch.cat([each.flatten() for each in out]),
        torch.cat([theirs(x, edge_index).flatten(), attend_eagerly(x[:3], fixed, 0.5).flatten()]),
        x,
    )


@pytest.mark.parametrize("prepare", [lambda model: model, torch.compile(backend="aot_eager")])
def test_the_profiler_shows_names(prepare):
    model, (call, _) = prepare(Model(ew.nn.GCNConv(5, 4).double())), make_call("")
    model(**call)
    with torch.profiler.profile() as profile:
        sum(each.sum() for each in model(**call)).backward()
    names = {event.name for event in profile.events()}
    assert {"GCNConv", "GCNConv backward", "attend", "attend backward"} <= names
