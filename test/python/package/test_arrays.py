"""`ew.Array` and other producers of DLPack, and graphs that are given on a GPU."""

import ctypes
import os
import pickle
import subprocess
import sys
from pathlib import Path

import edgewise as ew
import numpy as np
import pytest
import torch
from edgewise._frameworks import base
from edgewise._frameworks.numpy import ARRAYS
from foreign import Foreign

pytestmark = pytest.mark.on_test_device
needs_gpu = pytest.mark.skipif(
    not os.environ.get("EDGEWISE_TEST_DEVICE"), reason="it runs in the step `emulated`"
)
needs_emulator = pytest.mark.skipif(
    not os.environ.get("EDGEWISE_EMULATE_CUDA"), reason="it runs in the step `emulated`"
)

NODES = 300
rng = np.random.default_rng(0)


def upload(array):
    return ew.transform(array, place="cuda:0")


def download(array):
    return ew.transform(array, place="cpu")


def draw_edges(count=1500):
    edges = rng.integers(0, NODES, (2, count))
    edges[1, ::5], edges[:, ::40] = 4, 7
    return edges


def sum_rows(x, src, dst):
    sums = np.zeros_like(x)
    np.add.at(sums, dst, x[src])
    return sums


@pytest.mark.parametrize("place", ["cpu", pytest.param("cuda:0", marks=needs_gpu)])
def test_any_producer_is_taken(place):
    x, edges = rng.random((NODES, 5)), draw_edges()
    rows, pairs, src, dst = (Foreign(ew.transform(own, place=place)) for own in (x, edges, *edges))
    for result in (
        ew.send_u_recv(rows, src, dst),
        ew.Graph(pairs, num_nodes=NODES).send_u_recv(rows),
        ew.jit(lambda graph, x: graph.send_u_recv(x[0]))(ew.Graph(src, dst, NODES), [rows]),
    ):
        assert type(result) is (np.ndarray if place == "cpu" else ew.Array)
        np.testing.assert_allclose(download(result), sum_rows(x, *edges))


def test_a_producer_may_have_any_strides_and_bfloat16():
    x = rng.random((6, 5, 4), np.float32)
    for view in (x.T, x[::-2, 1:], np.broadcast_to(x[:1], x.shape)):
        np.testing.assert_array_equal(ew.transform(Foreign(view), "float64"), view)
    halves = torch.tensor([1.5, -2], dtype=torch.bfloat16)
    assert ew.transform(Foreign(halves), "float32").tolist() == [1.5, -2]
    with pytest.raises(TypeError, match="Foreign holds uint16"):
        ew.relu(Foreign(np.zeros(2, np.uint16)))


@needs_gpu
@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.int64])
@pytest.mark.parametrize("count", [0, 1, 1501])
def test_a_graph_on_a_gpu_is_the_same_graph(dtype, count):
    edges, counts = draw_edges(count).astype(dtype), (NODES, NODES + 2)
    graph, (src, dst) = ew.Graph(upload(edges), num_nodes=counts), edges
    kept, loops = src != dst, np.arange(NODES)
    for derived, ends in [
        (pickle.loads(pickle.dumps(graph)), edges),
        (graph.reverse(), edges[::-1]),
        (graph.without_self_loops(), edges[:, kept]),
        (graph.with_self_loops().with_self_loops(), np.hstack([edges[:, kept], [loops, loops]])),
    ]:
        np.testing.assert_array_equal([derived.src, derived.dst], ends)
        degrees = np.bincount(ends[1], minlength=derived.num_dst)
        np.testing.assert_array_equal(download(derived.in_degree()), degrees)

    last_loops = [max(np.flatnonzero(~kept & (src == node)), default=-1) for node in loops]
    origins = download(graph._edges.read("loop_origins", ARRAYS))
    np.testing.assert_array_equal(origins, [*np.flatnonzero(kept), *last_loops])
    assert ew.Graph(upload(edges)).num_nodes == edges.max(initial=-1) + 1


@needs_gpu
@pytest.mark.parametrize("index", [-1, NODES, 2**32 + 1, -(2**63)])
def test_a_bad_index_on_a_gpu_is_named(index):
    edges = draw_edges()
    edges[1, 77] = index
    with pytest.raises(IndexError, match=rf"dst\[77\] is {index}, but must be in \[0, {NODES}\)"):
        ew.Graph(upload(edges), num_nodes=NODES)
    with pytest.raises(IndexError, match=rf"\[77\] = {index} is out of range"):
        ew.send_u_recv(upload(np.ones((NODES, 2))), *map(upload, edges))


@needs_gpu
def test_segment_ids_are_checked_on_the_gpu():
    data = upload(np.ones((4, 1)))
    assert download(ew.segment_sum(data, upload(np.array([0, 0, 2, 2])))).tolist() == [
        [2],
        [0],
        [2],
    ]
    with pytest.raises(ValueError, match=r"segment_ids\[2\] is 1, after 2"):
        ew.segment_sum(data, upload(np.array([0, 2, 1, 2])))


@pytest.fixture
def count():
    emulator = ctypes.CDLL(str(Path(ew.__file__).parent / "lib" / "libEdgewiseEmulator.so"))
    emulator.ewEmulatorGetCount.restype = ctypes.c_int64
    return lambda *names: np.array([emulator.ewEmulatorGetCount(own.encode()) for own in names])


@pytest.fixture
def on_callers_stream(monkeypatch):
    """Arrays then share the legacy stream, as PyTorch's tensors do."""
    monkeypatch.setattr(base.Framework, "get_caller", lambda self, gpu: (gpu, 0, False, None))


@ew.jit
def propagate(graph, x, roots):
    return graph.send_u_recv(x * roots) * roots


def train_gcn(edge_index, x, first, second):
    """Returns the gradients of the weights of two layers, for half the sum of squares."""
    graph = ew.Graph(edge_index, num_nodes=NODES).with_self_loops()
    roots = ew.jit(lambda graph: ew.rsqrt(graph.in_degree("float64"))[:, None])(graph)
    multiply, contract = ew.jit(lambda x, w: x @ w), ew.jit(lambda x, y: x.T @ y)
    hidden = propagate(graph, multiply(x, first), roots)
    result = propagate(graph, multiply(hidden, second), roots)
    late = propagate(graph.reverse(), result, roots)
    early = propagate(graph.reverse(), ew.jit(lambda y, w: y @ w.T)(late, second), roots)
    return contract(x, early), contract(hidden, late)


@needs_emulator
def test_a_step_on_a_new_batch_stays_on_the_gpu(count, on_callers_stream):
    arrays = [draw_edges(), rng.random((NODES, 6)), rng.random((6, 5)), rng.random((5, 4))]
    placed = list(map(upload, arrays))
    names = "context waits", "stream waits", "bytes to host"
    before = count(*names)
    gradients = train_gcn(*placed)
    # What comes to the host is the survey.
    assert (count(*names) - before).tolist() == [0, 1, 88]

    (src, dst), x, first, second = arrays
    matrix = np.eye(NODES)
    np.add.at(matrix, (dst[src != dst], src[src != dst]), 1)
    matrix /= np.sqrt(np.outer(matrix.sum(1), matrix.sum(1)))
    late = matrix.T @ matrix @ matrix @ x @ first @ second
    expected = x.T @ matrix.T @ late @ second.T, (matrix @ x @ first).T @ late
    for gradient, wanted in zip(gradients, expected, strict=True):
        np.testing.assert_allclose(download(gradient), wanted)


@needs_emulator
def test_a_warm_call_only_launches(count, on_callers_stream):
    graph, x = (
        ew.Graph(draw_edges() % 100 + rng.integers(0, 200, 1500), num_nodes=NODES),
        upload(rng.random((NODES, 8))),
    )
    download(graph.send_u_recv(x))
    names = "context waits", "stream waits", "launches", "allocations"
    before = count(*names)
    graph.send_u_recv(x)
    # The one allocation is the result's.
    assert (count(*names) - before).tolist() == [0, 0, 1, 1]


@needs_gpu
def test_graphs_in_turn_keep_their_own_indices(on_callers_stream):
    x, batches = rng.random((NODES, 3)), [draw_edges() for _ in range(6)]
    rows = upload(x)
    scores = [ew.Graph(edges, num_nodes=NODES).send_uv(rows, rows, "mul") for edges in batches]
    for score, (src, dst) in zip(scores, batches, strict=True):
        np.testing.assert_array_equal(download(score), x[src] * x[dst])


AUTO = """
import os, sys, warnings, numpy as np, edgewise as ew
warnings.simplefilter("always")
main = ew.compile('''!t = tensor<?x?xf32>
func.func @main(%x: !t, %w: !t, %zeros: !t) -> !t {
  %y = linalg.matmul ins(%x, %w : !t, !t) outs(%zeros : !t) -> !t
  return %y : !t
}''').main
def explain(size):
    print(main.explain(*[np.broadcast_to(np.float32(0), (size, size))] * 3), flush=True)
"""


def run_auto(script, **settings):
    environment = {**os.environ, "EDGEWISE_TEST_DEVICE": "", "EDGEWISE_EMULATE_CUDA": "1"}
    environment |= {f"EDGEWISE_EMULATE_{name}": value for name, value in settings.items()}
    command = [sys.executable, "-c", AUTO + script]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process


@pytest.mark.cpu_only
def test_auto_leaves_cuda_to_a_forked_child():
    run_auto("""
assert main(*[np.ones((2, 2), "f4")] * 3).tolist() == [[3, 3], [3, 3]]
main.emit("llvm", *[np.ones((2, 2), "f4")] * 3)
if not os.fork():
    os._exit(ew.transform(np.zeros(3), place="cuda:0").place.device_id)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
""")


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("script", "settings", "reason"),
    [
        ("", {"CAPABILITY": "75"}, None),
        ("", {"CAPABILITY": "70"}, "cuda:0 has compute capability 7.0, and kernels need 7.5"),
        ("", {"NO_BLAS": "1"}, "cannot start cuda:0: cublasCreate_v2 failed"),
        ("ew.get_places(); os.fork() and sys.exit(os.wait()[1]); ", {}, "before this process was"),
    ],
)
def test_auto_falls_back_and_says_why(script, settings, reason):
    process = run_auto(script + "explain(8192)", SMS="100", **settings)
    assert (", cuBLAS" in process.stdout) == (reason is None)
    assert ("RuntimeWarning" in process.stderr) == (reason is not None)
    assert reason is None or reason in process.stderr


@needs_gpu
def test_an_array_is_a_tensor_and_no_object():
    x, zero, size = (ew.transform(np.array(own), place="cuda:0") for own in ([1.0, 2.0], 0.0, 3))
    result = ew.send_u_recv(ew.jit(lambda y: y * x)(x), [1], [2], out_size=size)
    assert ew.transform(result, place="cpu").tolist() == [0, 0, 4] and not zero
    with pytest.raises(TypeError, match="an Array is on cuda:0"):
        np.asarray(x)
