"""One program across ranks, against the reference and against one process."""

import re

import numpy as np
import pytest
import reference
from cases import TOLERANCES, assert_close, draw_case
from chains import Chain
from conftest import ROOT
from sampling import choose_seeds
from test_models import MODELS, draw_edges

SPMM = ROOT / "examples" / "spmm.mlir"
RANKS = [1, 2, 3, 5]


def shard(tool, ranks):
    return tool.on(ranks, "--shard", "--threads=1")


def draw_spmm(nodes=50, edges=400):
    rng = np.random.default_rng(0)
    x, weights = (
        rng.standard_normal((nodes, 64), np.float32),
        rng.standard_normal(edges, np.float32),
    )
    return [x, weights, *rng.integers(0, nodes, (2, edges))]


def compare(tool, ranks, program, inputs, grad, *flags, is_exact=True):
    """The result must have the bits of one process, and the gradients agree to rounding."""
    [expected], [result] = (
        each.run(program, inputs, *flags) for each in (tool, shard(tool, ranks))
    )
    assert_close(result, expected, 0 if is_exact else 1e-5)
    inputs = [*inputs, np.random.default_rng(1).standard_normal(expected.shape, np.float32)]
    count = grad.count(",") + 1
    pair = (
        each.run(program, inputs, grad, *flags, num_results=count)
        for each in (tool, shard(tool, ranks))
    )
    for expected, result in zip(*pair, strict=True):
        assert_close(result, expected, 1e-4)


@pytest.mark.sampled(1)
@pytest.mark.every_device
@pytest.mark.parametrize(("ranks", "nodes"), [*((ranks, 50) for ranks in RANKS), (5, 3)])
def test_spmm(tool, programs, ranks, nodes):
    compare(tool, ranks, programs / "spmm.mlir", draw_spmm(nodes), "--grad=0,1")


@pytest.mark.sampled(1)
@pytest.mark.parametrize("ranks", RANKS)
@pytest.mark.parametrize("name", MODELS)
def test_models(tool, request, name, ranks):
    model = MODELS[name]
    inputs = model.arrange(model.draw(300, np.float32), *draw_edges(300))
    compare(tool, ranks, model.locate(request), inputs, model.grad, *model.flags)


@pytest.mark.sampled(1)
@pytest.mark.usefixtures("emulator")
@pytest.mark.parametrize(("ranks", "nodes"), [(3, 40), (5, 2)])
@pytest.mark.parametrize("name", ["attention", "gcn", "gat"])
def test_models_on_gpus(tool, request, name, ranks, nodes):
    model, (src, dst) = MODELS[name], np.random.default_rng(0).integers(0, nodes, (2, 400))
    dst[:nodes] = np.arange(nodes)
    inputs = model.arrange(model.draw(nodes, np.float32), src, dst)
    compare(
        tool,
        ranks,
        model.locate(request),
        inputs,
        model.grad,
        "--device=cuda",
        is_exact=name == "attention",
    )


@pytest.mark.sampled(1)
@pytest.mark.every_device
@pytest.mark.parametrize(("ranks", "nodes"), [*((ranks, 200) for ranks in RANKS), (5, 3)])
def test_pagerank(tool, ranks, nodes):
    inputs = [*np.random.default_rng(0).integers(0, nodes, (2, 3 * nodes)), nodes, 20]
    program = ROOT / "examples" / "pagerank.mlir"
    assert_close(shard(tool, ranks).run(program, inputs)[0], tool.run(program, inputs)[0], 1e-14)


@pytest.mark.parametrize("seed", choose_seeds(50))
def test_random_op(tool, seed):
    case = draw_case(np.random.default_rng([10, seed]))
    results = case.run(shard(tool, 2 + seed % 3))
    for result, expected in zip(results, case.run(tool), strict=True):
        assert result.tobytes() == expected.tobytes()


@pytest.mark.parametrize("seed", choose_seeds(50))
def test_random_chain_with_its_gradient(tool, seed):
    rng = np.random.default_rng([11, seed])
    chain = Chain(rng, "f64", length=rng.integers(1, 9), keeps_rows=True)
    expected, program = chain.expect(with_gradients=True), chain.write_program()
    inputs, count = [*chain.inputs, *chain.cotangents], len(expected.arrays)
    results = shard(tool, 3).run(program, inputs, *chain.gradient_flags, num_results=count)
    expected.check(results, program)


def test_files_of_any_form(tool):
    x, weights, src, dst = draw_spmm()
    expected = reference.send_ue_recv("mul", "sum", x, weights, src, dst, "f32")[0]
    np.savez_compressed(tool.folder / "graph.npz", x=x, src=src, dst=dst.astype(np.int32))
    literal = str(weights.tolist())
    for inputs in (
        ["graph.npz:x", literal, "graph.npz:src", "graph.npz:dst"],
        [np.asfortranarray(x), weights.astype(">f4"), src.astype(np.uint8), dst.astype(np.float64)],
    ):
        assert_close(shard(tool, 3).run(SPMM, inputs)[0], expected, TOLERANCES["f32"])
    assert shard(tool, 2).print(SPMM, ["[[1],[2]]", "[1,1]", "[0,1]", "[1,0]"]) == "[[2.]\n [1.]]\n"


def test_results_stay_sharded_and_are_read_back(tool):
    x, weights, src, dst = inputs = draw_spmm()
    shard(tool, 3).print(SPMM, inputs, "--output=part{rank}.npy")
    parts = [np.load(tool.folder / f"part{rank}.npy") for rank in range(3)]
    [once] = tool.run(SPMM, inputs)
    np.testing.assert_array_equal(np.concatenate(parts), once)
    # Each rank has about a third of the edges.
    cuts = np.cumsum([0, *map(len, parts)])
    assert np.abs(np.histogram(dst, cuts - 0.5)[0] - len(dst) / 3).max() <= np.bincount(dst).max()

    [twice] = tool.run(SPMM, [once, weights, src, dst])
    np.testing.assert_array_equal(
        shard(tool, 3).run(SPMM, ["part{rank}.npy", weights, src, dst])[0], twice
    )
    for rank in range(3):
        own = (dst >= cuts[rank]) & (dst < cuts[rank + 1])
        np.savez(tool.folder / f"edges{rank}.npz", weights=weights[own], src=src[own], dst=dst[own])
    edges = [f"edges{{rank}}.npz:{key}" for key in ("weights", "src", "dst")]
    np.testing.assert_array_equal(shard(tool, 3).run(SPMM, [x, *edges])[0], once)
    np.testing.assert_array_equal(shard(tool, 3).run(SPMM, ["part{rank}.npy", *edges])[0], twice)


def test_a_compiled_module_is_sharded_too(tool):
    inputs = draw_spmm()
    process = tool.on(3).execute(tool.compile(SPMM, "--shard"), inputs, "--output=sharded.npy")
    assert process.returncode == 0, process.stderr
    np.testing.assert_array_equal(np.load(tool.folder / "sharded.npy"), tool.run(SPMM, inputs)[0])


@pytest.mark.sampled(1)
@pytest.mark.parametrize("ranks", [2, 4])
@pytest.mark.parametrize("is_local", [True, False])
def test_the_bytes_are_those_of_the_manual(tool, ranks, is_local):
    nodes, row_bytes = 400, 64 * 4
    dst = np.repeat(np.arange(nodes), 2 if is_local else nodes)
    src = (dst + np.tile([-1, 1], nodes)) % nodes if is_local else np.tile(np.arange(nodes), nodes)
    inputs = [np.ones((nodes, 64), np.float32), np.ones(len(dst), np.float32), src, dst]
    owner = np.arange(nodes) * ranks // nodes
    crossing = owner[src] != owner[dst]
    needed = len(set(zip(src[crossing], owner[dst[crossing]], strict=True))) * row_bytes
    whole = (ranks - 1) * nodes * row_bytes

    table = shard(tool, ranks).print(SPMM, inputs, "--explain")
    assert re.search(rf"rows +1 +{whole} +{needed} +{'needed' if is_local else 'all'} ", table)
    assert shard(tool, ranks).benchmark(SPMM, inputs)["received_bytes"] == needed
    unplanned = SPMM.read_text().replace("{ew.static}", "")
    assert shard(tool, ranks).benchmark(unplanned, inputs)["received_bytes"] == whole


def test_a_recomputed_value_with_two_readers(tool):
    """The narrow `x` is exchanged, and all that follows from it is computed again."""
    program = """!wide = tensor<?x8xf32>
    func.func @main(%x: tensor<?xf32>, %src: tensor<?xi64>, %dst: tensor<?xi64>) -> !wide {
      %c0 = arith.constant 0 : index
      %nodes = tensor.dim %x, %c0 : tensor<?xf32>
      %empty = tensor.empty(%nodes) : !wide
      %wide = linalg.broadcast ins(%x : tensor<?xf32>) outs(%empty : !wide) dimensions = [1]
      %square = arith.mulf %wide, %wide : !wide
      %sum = arith.addf %wide, %square : !wide
      %out = ew.send_u_recv sum %sum, %src, %dst : (!wide, tensor<?xi64>, tensor<?xi64>) -> !wide
      return %out : !wide
    }"""
    [out] = shard(tool, 2).run(program, ["[1, 2, 3]", "[0, 1, 2]", "[2, 0, 0]"])
    assert out.tolist() == [[18] * 8, [0] * 8, [2] * 8]


def test_static_work_is_exchanged_once(tool):
    """Only GCN's two layers move rows in a warm call, each at its narrower side."""
    model, nodes = MODELS["gcn"], 20
    edges = np.indices((nodes, nodes)).reshape(2, -1)
    inputs = model.arrange(model.draw(nodes, np.float32), *edges)
    report = shard(tool, 2).benchmark(ROOT / "examples" / "gcn.mlir", inputs)
    assert report["received_bytes"] == nodes * (16 + 7) * 4


@pytest.mark.parametrize(("end", "value"), [(2, 50), (2, -1), (3, 10**15), (3, -7)])
def test_a_bad_index_is_named_as_in_one_process(tool, end, value):
    inputs = draw_spmm()
    inputs[end][123] = value
    message = shard(tool, 3).refuse(SPMM, inputs)
    name = "src" if end == 2 else "dst"
    assert re.fullmatch(
        rf"error: rank \d: .*{name}\[123\] = {value} is out of range \[0, 50\)\n", message
    )


def test_a_missing_file_and_a_short_one(tool):
    inputs = draw_spmm()
    message = shard(tool, 3).refuse(SPMM, ["missing.npy", *inputs[1:]])
    assert re.fullmatch(r"error: rank \d: input 0 \(missing.npy\): .*No such file.*\n", message)
    inputs[1] = inputs[1][:-1]
    assert "399" in shard(tool, 3).refuse(SPMM, inputs)


def test_an_output_that_one_rank_cannot_write(tool):
    (tool.folder / "0").mkdir()
    process = shard(tool, 2).invoke(SPMM, draw_spmm(), "--output={rank}/out.npy")
    assert "error: rank 1: cannot write '1/out.npy'" in process.stderr
    assert not list((tool.folder / "0").iterdir())


def test_a_partition_makes_a_mesh_local(tool, data):
    graph, wing = np.load(data / "wing.npz"), data / "wing.npz"
    x = np.random.default_rng(0).standard_normal((int(graph["num_nodes"]), 1), np.float32)
    inputs = [x, np.ones(len(graph["src"]), np.float32), f"{wing}:src", f"{wing}:dst"]
    expected = reference.send_u_recv("sum", x, graph["src"], graph["dst"], "f32")[0]
    assert_close(shard(tool, 4).run(SPMM, inputs)[0], expected, 1e-6)
    by_metis, by_ranges = (
        shard(tool, 4).benchmark(SPMM, inputs, *flags)["received_bytes"] / (3 * x.nbytes)
        for flags in ([], ["--partition=ranges"])
    )
    assert by_metis < 0.05 and by_ranges > 0.5


NUMBERED = """
func.func @main(%x: tensor<96x2xf32>, %src: tensor<?xi64> {ew.static}, %dst: tensor<?xi64> {ew.static}) -> tensor<96x2xf32> {
  %table = arith.constant dense<TABLE> : tensor<96x2xf32>
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%table : tensor<96x2xf32>) outs(%x : tensor<96x2xf32>) {
  ^bb0(%entry: f32, %own: f32):
    %row = linalg.index 0 : index
    %word = arith.index_cast %row : index to i64
    %number = arith.sitofp %word : i64 to f32
    %scaled = arith.mulf %entry, %number : f32
    %sum = arith.addf %scaled, %own : f32
    linalg.yield %sum : f32
  } -> tensor<96x2xf32>
  %out = ew.send_u_recv sum %rows, %src, %dst : (tensor<96x2xf32>, tensor<?xi64>, tensor<?xi64>) -> tensor<96x2xf32>
  return %out : tensor<96x2xf32>
}"""


@pytest.mark.parametrize("how", ["metis", "ranges"])
def test_nodes_keep_their_numbers_and_constants(tool, how):
    rng = np.random.default_rng(0)
    (x, table), (src, dst) = (
        rng.integers(0, 9, (2, 96, 2)).astype(np.float32),
        rng.integers(0, 90, (2, 400)),
    )
    program = NUMBERED.replace("TABLE", str(table.tolist()))
    rows = x + table * np.arange(96, dtype=np.float32)[:, None]
    [result] = shard(tool, 3).run(program, [x, src, dst], f"--partition={how}")
    assert_close(result, reference.send_u_recv("sum", rows, src, dst, "f32")[0], 0)


def test_bad_partitions(tool):
    for flags, message in [
        (["--partition=metis"], "--partition needs --shard"),
        (["--shard", "--partition=scotch"], "'scotch', but must be metis or ranges"),
        (["--shard", "--partition=metis", "--output={rank}.npy"], "needs --partition=ranges"),
    ]:
        assert message in tool.refuse(SPMM, draw_spmm(), *flags)
