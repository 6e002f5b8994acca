"""Graph algorithms that run to convergence in scf.while, against SciPy."""

import numpy as np
import pytest
from conftest import ROOT
from scipy.sparse import csgraph, csr_array
from test_real_graphs import GRAPHS

SHORTEST_PATHS = ROOT / "examples" / "shortest_paths.mlir"


def on(tool, ranks):
    return tool if ranks == 1 else tool.on(ranks, "--shard", "--threads=1")


def check_components(tool, program, nodes, src, dst):
    ids = np.arange(nodes)
    src, dst = np.concatenate([src, dst, ids]), np.concatenate([dst, src, ids])
    _, labels = csgraph.connected_components(csr_array((np.ones(len(src)), (src, dst))))
    least = np.unique(labels, return_index=True)[1]
    np.testing.assert_array_equal(tool.run(program, [ids, src, dst])[0], least[labels])


def check_shortest_paths(tool, nodes, src, dst):
    # SciPy would add up the lengths of a repeated edge. Integers keep every sum exact.
    src, dst = np.divmod(np.unique(src.astype(np.int64) * nodes + dst), nodes)
    lengths = np.random.default_rng(0).integers(1, 100, len(src)).astype(np.float64)
    start = np.where(np.arange(nodes) == src[0], 0, np.inf)
    expected = csgraph.dijkstra(csr_array((lengths, (src, dst)), (nodes, nodes)), indices=src[0])
    [distances] = tool.run(SHORTEST_PATHS, [start, lengths, src, dst])
    np.testing.assert_array_equal(distances, expected)


@pytest.mark.sampled(1)
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("name", GRAPHS)
def test_real_graphs(tool, data, programs, name, ranks):
    with np.load(data / f"{name}.npz") as arrays:
        graph = int(arrays["num_nodes"]), arrays["src"], arrays["dst"]
    check_components(on(tool, ranks), programs / "components.mlir", *graph)
    check_shortest_paths(on(tool, ranks), *graph)


@pytest.mark.every_device
@pytest.mark.parametrize("ranks", [1, 3])
def test_a_sparse_directed_graph(tool, ranks):
    check_shortest_paths(on(tool, ranks), 60, *np.random.default_rng(3).integers(60, size=(2, 130)))


# Takes roots and sums over the edges in turn, until no element exceeds 2.
ALTERNATING = """
  !v = tensor<?xf32>
  !i = tensor<?xi64>
  func.func @main(%x: !v, %src: !i, %dst: !i) -> !v {
    %true = arith.constant true
    %y, %_ = scf.while (%h = %x, %takes_root = %true) : (!v, i1) -> (!v, i1) {
      %next = scf.if %takes_root -> !v {
        %root = math.sqrt %h : !v
        scf.yield %root : !v
      } else {
        %sum = ew.send_u_recv sum %h, %src, %dst : (!v, !i, !i) -> !v
        scf.yield %sum : !v
      }
      %zero = tensor.empty() : tensor<f32>
      %most = linalg.reduce { arith.maximumf } ins(%next : !v) outs(%zero : tensor<f32>) dimensions = [0]
      %top = tensor.extract %most[] : tensor<f32>
      %limit = arith.constant 2.0 : f32
      %again = arith.cmpf ogt, %top, %limit : f32
      %other = arith.xori %takes_root, %true : i1
      scf.condition(%again) %next, %other : !v, i1
    } do {
    ^bb0(%h: !v, %takes_root: i1):
      scf.yield %h, %takes_root : !v, i1
    }
    return %y : !v
  }"""
ROTATION = [np.float32([1, 256, 1, 0]), np.int64([0, 1, 2, 3]), np.int64([1, 2, 3, 0])]


@pytest.mark.every_device
@pytest.mark.parametrize("ranks", [1, 3])
def test_a_branch_inside_a_loop(tool, ranks):
    # Three roots make 256 into 2, and the two sums between them move it on.
    assert on(tool, ranks).run(ALTERNATING, ROTATION)[0].tolist() == [1, 0, 1, 2]


def test_its_gradient_is_refused_by_name(tool):
    message = tool.refuse(ALTERNATING, [*ROTATION, ROTATION[0]], "--grad=0")
    assert "cannot differentiate 'scf.while'" in message


def test_a_loop_must_keep_its_shapes(tool):
    program = ALTERNATING.replace(
        "ew.send_u_recv sum %h, %src, %dst : (!v, !i, !i)", "ew.gather %h, %src : (!v, !i)"
    )
    inputs = [ROTATION[0], ROTATION[1][:3], ROTATION[2][:3]]
    assert "from 4 to 3, but a loop must keep its shapes" in tool.refuse(program, inputs)


def test_ranks_pass_a_new_tensor_between_the_regions(tool):
    program = """
      !v = tensor<?xf32>
      !i = tensor<?xi64>
      func.func @main(%x: !v, %src: !i, %dst: !i) -> !v {
        %true = arith.constant true
        %false = arith.constant false
        %y = scf.while (%h = %x, %is_first = %true) : (!v, i1) -> !v {
          %sum = ew.send_u_recv sum %h, %src, %dst : (!v, !i, !i) -> !v
          scf.condition(%is_first) %sum : !v
        } do {
        ^bb0(%sum: !v):
          %root = math.sqrt %sum : !v
          scf.yield %root, %false : !v, i1
        }
        %twice = arith.addf %y, %y : !v
        return %twice : !v
      }"""
    assert on(tool, 3).run(program, ROTATION)[0].tolist() == [2, 0, 2, 32]
