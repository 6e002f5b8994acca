"""PyTorch's tensors on a real GPU, which no emulated one can hold."""

import copy
import gc
import pickle
import subprocess
import sys

import edgewise as ew
import edgewise.nn
import numpy as np
import pytest
import torch
from foreign import Foreign

pytestmark = [
    pytest.mark.on_test_device,
    pytest.mark.skipif(not torch.cuda.device_count(), reason="PyTorch has no GPU here"),
]

NODES = 500
LAYERS = {
    "GCNConv": {},
    "SAGEConv": {"aggr": "max"},
    "GATConv": {"heads": 3},
    "GATv2Conv": {"heads": 2, "edge_dim": 1},
}


def draw_edges(count=6000):
    """They have loops, and a hub at either end."""
    edges = torch.randint(NODES, (2, count), device="cuda")
    edges[0, ::7], edges[1, ::5] = 3, 4
    return edges


def draw(*shape):
    return torch.randn(shape, dtype=torch.float64, device="cuda", requires_grad=True)


def sum_rows(x, edges):
    return torch.zeros_like(x).index_add(0, edges[1], x[edges[0]])


def differentiate(result, leaves):
    return [result, *torch.autograd.grad(result.square().sum(), list(leaves))]


def keep_busy():
    """Makes what the current stream is given next run long after the host has gone on."""
    torch.cuda._sleep(20_000_000)


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("way", ["nn", "accelerate", "compile"])
def test_layers(pyg, name, way):
    theirs = getattr(pyg.nn, name)(8, 7, **LAYERS[name]).double().cuda()
    ours = getattr(edgewise.nn, name)(8, 7, **LAYERS[name]).double().cuda()
    ours.load_state_dict(theirs.state_dict())
    if way == "accelerate":
        ours = ew.accelerate(copy.deepcopy(theirs), min_edges=0)
    call = torch.compile(ours, backend="aot_eager") if way == "compile" else ours
    for count in (6000, 6000, 900):
        x, edges = draw(NODES, 8), draw_edges(count)
        edges = edges[:, edges[0] != edges[1]]
        edges = torch.cat([edges, edges.new_tensor([[1, 9], [1, 9]])], 1)
        weights = [draw(edges.shape[1]).detach().abs()] * (name in ("GCNConv", "GATv2Conv"))
        torch.testing.assert_close(
            differentiate(call(x, edges, *weights), [x]),
            differentiate(theirs(x, edges, *weights), [x]),
        )


def test_accelerate_notices_a_write_and_an_index_out_of_range():
    x, edges = draw(NODES, 8), draw_edges()
    fast = ew.accelerate(sum_rows, min_edges=0)
    for _ in range(3):
        torch.testing.assert_close(fast(x, edges), sum_rows(x, edges))
        edges[1, 7] += 1 if edges[1, 7] == 0 else -1
    assert ew.explain(fast, x, edges).kernels
    edges[0, 0] = -1
    torch.testing.assert_close(fast(x, edges), sum_rows(x, edges))


def test_a_graph_has_the_edges_that_it_has_on_the_host():
    edges = draw_edges()
    ours, theirs = ew.Graph(edges), ew.Graph(edges.cpu().numpy())
    edges.zero_()
    for name in ("reverse", "with_self_loops", "without_self_loops", "line_graph"):
        one, other = getattr(ours, name)(), getattr(theirs, name)()
        np.testing.assert_array_equal([one.src, one.dst], [other.src, other.dst])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ours)).src, theirs.src)
    edges[1, 5] = NODES
    with pytest.raises(IndexError, match=rf"dst\[5\] is {NODES}, but must be in"):
        ew.Graph(edges, num_nodes=NODES)


@pytest.mark.parametrize("home", ["cpu", "cuda"])
def test_batches_in_turn_on_a_busy_stream(home):
    x, batches = draw(NODES, 8).detach(), [draw_edges() for _ in range(6)]
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        results = []
        for edges in [each.to(home) for each in batches]:
            graph = ew.Graph(edges, num_nodes=NODES)
            keep_busy()
            results.append(graph.send_uv(x, x, "mul"))
        torch.testing.assert_close(results, [x[src] * x[dst] for src, dst in batches])


def test_a_graph_goes_from_stream_to_stream():
    x, edges = draw(NODES, 8).detach(), draw_edges()
    graph = ew.Graph(edges, num_nodes=NODES)
    graph.send_u_recv(x)
    graph, first, second = (
        ew.Graph(edges, num_nodes=NODES),
        torch.cuda.Stream(),
        torch.cuda.Stream(),
    )
    with torch.cuda.stream(first):
        keep_busy()
        graph.send_u_recv(x)
    with torch.cuda.stream(second):
        early = graph.send_u_recv(x)
        keep_busy()
        late = graph.send_u_recv(x)
    del graph
    with torch.cuda.stream(first):
        junk = [torch.zeros(size, device="cuda") for size in range(1000, 30_000, 500)]
    torch.cuda.synchronize()
    torch.testing.assert_close([early, late], [sum_rows(x, edges)] * 2)
    assert not any(each.any() for each in junk)


def test_memory_is_pytorchs():
    x, edges = draw(NODES, 64).detach(), draw_edges()
    gc.collect()
    before = torch.cuda.memory_allocated()
    graph = ew.Graph(edges, num_nodes=NODES)
    result = graph.send_u_recv(x)
    assert torch.cuda.memory_allocated() > before + result.nbytes + edges.nbytes // 2
    result.record_stream(torch.cuda.Stream())
    # As FSDP does.
    result.untyped_storage().resize_(0)
    del graph, result
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    assert torch.cuda.memory_allocated() == before
    with pytest.raises(torch.OutOfMemoryError):
        ew.send_u_recv(x, *edges, out_size=2**31)


def test_a_training_step_is_captured_and_replayed(pyg):
    edges, x = draw_edges(), draw(NODES, 8)
    layers = [edgewise.nn.GCNConv(8, 8), edgewise.nn.GATConv(8, 4, 2), pyg.nn.SAGEConv(8, 3)]
    layers = torch.nn.ModuleList(layers).double().cuda()
    ew.accelerate(layers[2], min_edges=0)

    def step():
        rows = x
        for layer in layers:
            rows = layer(rows, edges).tanh()
        return [each.detach() for each in differentiate(rows, [x, *layers.parameters()])]

    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        step()
    with torch.cuda.graph(graph, stream=stream):
        results = step()
    for _ in range(2):
        x.data.normal_()
        graph.replay()
        torch.testing.assert_close(results, step())


def test_a_replay_has_the_captured_edges_after_they_have_changed():
    layer, edges, x = edgewise.nn.GCNConv(8, 8).double().cuda(), draw_edges(), draw(NODES, 8)
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        expected = layer(x, edges)
        with torch.cuda.graph(graph):
            result = layer(x, edges)
        for _ in range(3):
            layer(x, edges.copy_(draw_edges()))
    graph.replay()
    torch.testing.assert_close(result, expected)


def test_what_cannot_be_captured_is_refused():
    x, edges = draw(NODES, 8).detach(), draw_edges()
    kept = ew.Graph(edges, num_nodes=NODES)
    for call, message in [
        (lambda: ew.send_u_recv(x, *edges), "checks indices"),
        (lambda: kept.send_u_recv(x), "groups edges"),
        (lambda: ew.dropout(x, 0.5), "dropout"),
    ]:
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            x.add_(1)
            with pytest.raises(ValueError, match=f"CUDA graph cannot capture.*{message}"):
                call()
    torch.testing.assert_close(kept.send_u_recv(x), sum_rows(x, edges))


def test_tf32_follows_pytorch():
    x, multiply = draw(512, 512).detach().float(), ew.jit(lambda x, y: x @ y)
    errors = []
    for precision in ("high", "highest"):
        torch.set_float32_matmul_precision(precision)
        errors.append(float((multiply(x, x) - x.double() @ x.double()).abs().max()))
    assert errors[1] < 1e-3
    assert errors[0] > 1e-3 or torch.cuda.get_device_capability() < (8, 0)


def test_a_step_on_a_new_batch_waits_once():
    layers = [edgewise.nn.GCNConv(8, 8).double().cuda() for _ in range(2)]
    x, batches = draw(NODES, 8), [draw_edges(), draw_edges()]

    def step(edges):
        layers[1](layers[0](x, edges).relu(), edges).sum().backward()

    step(batches[0])
    with torch.profiler.profile() as profile:
        step(batches[1])
    names = [event.name for event in profile.events()]
    assert sum("DtoH" in name and "Memcpy " in name for name in names) == 1


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_another_librarys_arrays(library):
    convert = pytest.importorskip("cupy").from_dlpack if library == "cupy" else Foreign
    x, edges = draw(8, NODES).detach().T, draw_edges()
    result = ew.Graph(convert(edges), num_nodes=NODES).send_u_recv(convert(x))
    torch.testing.assert_close(torch.from_dlpack(result), sum_rows(x, edges))


def test_compiling_leaves_cuda_to_a_forked_child(monkeypatch):
    monkeypatch.delenv("EDGEWISE_TEST_DEVICE", raising=False)
    script = """
import os, numpy, edgewise as ew
module = ew.compile("func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> { %y = math.exp %x : tensor<?xf32> return %y : tensor<?xf32> }")
module.main(numpy.zeros(3, "f4"))
if not os.fork():
    os._exit(ew.transform(numpy.zeros(3, "f4"), place="cuda:0").place.device_id)
raise SystemExit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
