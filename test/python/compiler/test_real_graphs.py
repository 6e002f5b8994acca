"""The acceptance programs on real graphs."""

import numpy as np
import pytest
import reference
from cases import TOLERANCES, assert_close

GRAPHS = ["cora", "citeseer", "pubmed", "wing", "squirrel", "tolokers"]


@pytest.fixture(params=GRAPHS)
def path(request, data):
    return data / f"{request.param}.npz"


@pytest.fixture(params=["in file order", "shuffled"])
def graph(request, path):
    """Returns the node count, the edges, and how edgewise-run is given the edges."""
    with np.load(path) as arrays:
        nodes, src, dst = int(arrays["num_nodes"]), arrays["src"], arrays["dst"]
    if request.param == "in file order":
        return nodes, src, dst, [f"{path}:src", f"{path}:dst"]
    order = np.random.default_rng(0).permutation(len(src))
    return nodes, src[order], dst[order], [src[order], dst[order]]


@pytest.mark.sampled(1)
def test_spmm(tool, programs, graph):
    nodes, src, dst, edges = graph
    rng = np.random.default_rng(1)
    x, weight = rng.standard_normal((nodes, 64), np.float32), rng.random(len(src), np.float32)
    outs = [
        tool.run(programs / "spmm.mlir", [x, weight, *edges], f"--threads={threads}")[0]
        for threads in (1, 2, 7)
    ]
    columns = [np.bincount(dst, column[src] * weight, nodes) for column in x.T.copy()]
    assert_close(outs[0], np.stack(columns, 1).astype(np.float32), TOLERANCES["f32"])
    assert len({out.tobytes() for out in outs}) == 1


@pytest.mark.sampled(1)
def test_bipartite_mean(tool, programs, graph):
    nodes, src, dst, edges = graph
    rng = np.random.default_rng(1)
    x = rng.standard_normal((nodes, 2, 3)).astype(np.float16)
    y = rng.random((len(src), 2, 1)).astype(np.float16)
    inputs = [x, y, *edges, nodes + 3]
    out, count = tool.run(programs / "bipartite_mean.mlir", inputs, num_results=2)
    expected = reference.send_ue_recv("mul", "mean", x, y, src, dst, "f16", nodes + 3)
    assert_close(out, expected[0], TOLERANCES["f16"])
    assert_close(count, expected[1], None)
