"""The corners of docs/semantics.md. Expected values are written out or follow from the rule."""

import itertools

import numpy as np
import pytest
import reference
from cases import REDUCES, Case, draw_values
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.every_device

INF, NAN = np.inf, np.nan
FLOATS = ("f16", "bf16", "f32", "f64")


@pytest.fixture(params=[False, True], ids=["once", "static"])
def run(request, tool):
    """Runs an op on edges that are used once, and on static ones: the paths differ."""

    def run(op, *operands, flags=(), **options):
        results = Case(op, operands, is_static=request.param, **options).run(tool, *flags)
        return results if len(results) > 1 else results[0]

    return run


def f32(values):
    return np.array(values, np.float32)


def typed(element, values):
    return np.array(values, reference.DTYPES[element])


def ids(*values):
    return np.array(values, np.int64)


# Edges and rows


def test_duplicates_and_self_loops_count(run):
    out, count = run(
        "send_u_recv sum", f32([1, 10]), ids(0, 0, 1, 1), ids(1, 1, 1, 0), with_count=True
    )
    assert_array_equal(out, [10, 12])
    assert_array_equal(count, [1, 3])


def test_edge_results_keep_the_callers_order(run):
    out = run("send_uv sub", f32([1, 2, 3]), f32([10, 20]), ids(2, 0, 1), ids(1, 1, 0))
    assert_array_equal(out, [-17, -19, -8])


@pytest.mark.parametrize("reduce", REDUCES)
def test_no_edges_give_zeros(run, reduce):
    out = run(f"send_ue_recv add {reduce}", np.ones((3, 2), np.float32), f32([]), ids(), ids())
    assert_array_equal(out, np.zeros((3, 2)))


def test_no_nodes(run):
    assert run("send_u_recv max", np.ones((0, 4), np.float32), ids(), ids()).shape == (0, 4)
    assert run("segment_reduce sum", np.ones((0, 4), np.float32), ids()).shape == (0, 4)


@pytest.mark.parametrize("flags", [[], ["--no-specialize"]])
def test_empty_features_still_count_edges(run, flags):
    x, y = np.ones((2, 0), np.int32), np.zeros((3, 1), np.int32)
    out, count = run(
        "send_ue_recv div mean",
        *(x, y, ids(0, 1, 1), ids(1, 1, 0)),
        with_count=True,
        declare=lambda axis, extent: "?",
        flags=flags,
    )
    assert out.shape == (2, 0)
    assert_array_equal(count, [1, 2])


@pytest.mark.parametrize(("out_size", "rows"), [(None, 3), (0, 3), (-1, 3), (2, 2), (5, 5)])
def test_out_size(run, out_size, rows):
    out = run("send_u_recv sum", f32([1, 2, 3]), ids(2, 1), ids(0, 1), out_size=out_size)
    assert_array_equal(out, [3, 2, 0, 0, 0][:rows])


@pytest.mark.parametrize(("out_size", "rows"), [(None, 4), (0, 4), (6, 6)])
def test_segments_come_in_any_order(run, out_size, rows):
    out = run("segment_reduce mean", f32([1, 2, 4]), ids(3, 0, 3), out_size=out_size)
    assert_array_equal(out, [2, 0, 0, 2.5, 0, 0][:rows])


@pytest.mark.parametrize("element", reference.DTYPES)
def test_only_negative_messages_keep_their_maximum(run, element):
    data = typed(element, [-5, -3, 7])
    assert_array_equal(
        run("segment_reduce max", data, ids(0, 0, 2), elements={0: element}), [-3, 0, 7]
    )
    assert_array_equal(
        run("segment_reduce min", -data, ids(0, 0, 2), elements={0: element}), [3, 0, -7]
    )


@pytest.mark.parametrize("element", reference.DTYPES)
def test_a_reduction_may_be_the_identity(run, element):
    limits = None if reference.is_float(element) else np.iinfo(reference.DTYPES[element])
    for reduce, extreme in [
        ("max", limits.min if limits else -INF),
        ("min", limits.max if limits else INF),
    ]:
        out = run(
            f"segment_reduce {reduce}", typed(element, [extreme]), ids(1), elements={0: element}
        )
        assert_array_equal(out, typed(element, [0, extreme]))


# Broadcasting


@pytest.mark.parametrize("flags", [[], ["--no-specialize"]])
@pytest.mark.parametrize(
    ("x_features", "y_features", "aligned"),
    [
        ((3, 4), (), (1, 1)),
        ((3, 4), (3, 1), (3, 1)),
        ((4, 4), (4,), (1, 4)),
        ((1, 4), (3, 1), (3, 1)),
    ],
)
def test_extents_of_one_go_right_after_the_rows(run, x_features, y_features, aligned, flags):
    x = np.arange(2 * np.prod(x_features), dtype=np.float32).reshape(2, *x_features)
    y = np.arange(1, 1 + 2 * np.prod(aligned), dtype=np.float32).reshape(2, *y_features)
    swap = ids(1, 0)
    out = run("send_ue_recv mul sum", x, y, swap, ids(0, 1), declare=lambda *_: "?", flags=flags)
    assert_array_equal(out, x[swap] * y.reshape(2, *aligned))


def test_two_vectors_give_a_vector(run):
    assert run("send_ue_recv mul sum", f32([1, 2]), f32([3]), ids(1), ids(0)).shape == (2,)


@pytest.mark.sampled(1)
@pytest.mark.parametrize("flags", [[], ["--no-specialize"]])
def test_every_width_has_a_correct_tail(tool, flags):
    rng = np.random.default_rng(0)
    src, dst = rng.integers(0, 5, (2, 12))
    for width in [*range(1, 18), 31, 33, 63, 65, 95, 97, 129]:
        x, y = draw_values(rng, (5, width), "f32"), draw_values(rng, (12, width), "f32")
        Case("send_ue_recv add max", [x, y, src, dst], declare=lambda *_: "?").run(tool, *flags)


# Floats


@pytest.mark.parametrize("element", ["f16", "bf16"])
def test_half_floats_sum_in_f32(run, element):
    zeros = np.zeros(4096, np.int64)
    out = run("send_u_recv sum", typed(element, [1]), zeros, zeros, elements={0: element})
    assert_array_equal(out, [4096])


def test_half_floats_form_messages_in_f32(run):
    x, y = typed("f16", [300]), typed("f16", [300, -299])
    assert_array_equal(run("send_ue_recv mul sum", x, y, ids(0, 0), ids(0, 0)), [300])


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_sums_follow_the_callers_order(tool, threads):
    for values, total in [([1e8, 1, -1e8], 0), ([1e8, -1e8, 1], 1)]:
        case = Case("segment_reduce sum", [f32(values), ids(0, 0, 0)])
        [out] = tool.run(case.write_program([(1,)]), case.inputs, f"--threads={threads}")
        assert out.tobytes() == f32([total]).tobytes()


@pytest.mark.parametrize("element", FLOATS)
@pytest.mark.parametrize("reduce", ["max", "min"])
def test_nan_wins_wherever_it_stands(run, element, reduce):
    rows = typed(element, list(itertools.permutations([NAN, INF, -INF])))
    out = run(f"segment_reduce {reduce}", rows.T, ids(0, 0, 0), elements={0: element})
    assert np.isnan(out).all()


@pytest.mark.parametrize("position", [0, 5000, 9999])
def test_nan_wins_in_any_part_of_a_long_row(run, position):
    data = np.arange(10000, dtype=np.float32)
    data[position] = NAN
    assert np.isnan(run("segment_reduce max", data, np.zeros(10000, np.int32))).all()


def test_division_is_ieee(run):
    x, y = f32([1, -1, 0, 1e-30]), f32([0, 0, 0, 1e-30])
    every = ids(0, 1, 2, 3)
    assert_array_equal(run("send_ue_recv div sum", x, y, every, every), [INF, -INF, NAN, 1])


# Integers


@pytest.mark.parametrize("element", ["i32", "i64"])
def test_integers_wrap_and_truncate(run, element):
    limits = np.iinfo(reference.DTYPES[element])
    every = ids(0, 1, 2, 3)
    x, y = typed(element, [-7, 7, limits.min, 5]), typed(element, [2, -2, -1, -1])
    assert_array_equal(run("send_uv div", x, y, every, every), [-3, -3, limits.min, -5])
    assert_array_equal(
        run("segment_reduce sum", typed(element, [limits.max, 1]), ids(0, 0)), [limits.min]
    )
    assert_array_equal(run("segment_reduce mean", typed(element, [-3, -4]), ids(0, 0)), [-3])


def test_integer_mean_sums_in_64_bits(run):
    out = run("segment_reduce mean", typed("i32", [2**31 - 1] * 3), ids(0, 0, 0))
    assert_array_equal(out, [2**31 - 1])


def test_a_zero_that_divides_nothing_is_no_error(run):
    assert_array_equal(
        run("send_uv div", typed("i32", [6]), typed("i32", [0, 2]), ids(0), ids(1)), [3]
    )


# Conversions

HARD_FLOATS = [
    0,
    -0.0,
    0.5,
    -1.5,
    2.9,
    NAN,
    INF,
    -INF,
    1e-40,
    6e-8,
    65519.99,
    65520,
    3e9,
    -1e19,
    1e300,
]
# Each is just past a tie of f16 or bf16, by less than f32 can hold.
HARD_FLOATS += [1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40, -(1 + 3 * 2**-8 - 2**-40)]
HARD_INTEGERS = [0, -1, 2049, 65520, 2**31 - 1, -(2**31), 2**30 + 2**22 + 1, 2**32 + 5]
HARD_INTEGERS += [2**62 + 2**54 + 1, -(2**62 + 2**54 + 1), 2**63 - 1, -(2**63)]


@pytest.mark.parametrize(("source", "element"), list(itertools.product(reference.DTYPES, repeat=2)))
def test_operands_are_converted_to_the_results_type(tool, source, element):
    values = np.array(HARD_FLOATS if reference.is_float(source) else HARD_INTEGERS)
    x = reference.convert(values, source)[None]
    [out] = Case("gather", [x, ids(0)], element, elements={0: source}).run(tool)
    assert_array_equal(out, reference.convert(x, element))


def test_conversion_comes_before_the_arithmetic(run):
    out = run("send_ue_recv mul sum", f32([2.9]), f32([10.9]), ids(0), ids(0), element="i32")
    assert_array_equal(out, [20])


# Sizes


@pytest.mark.cpu_only
@pytest.mark.slow
def test_offsets_past_2_to_the_31(tool):
    """The file takes no disk space, as all but its last rows are a hole."""
    rows, width = 2**21 + 2, 1024
    x = np.lib.format.open_memmap(tool.folder / "x.npy", "w+", np.float16, (rows, width))
    x[-1], x[-2] = 3, 4
    del x
    case = Case("send_u_recv sum", [np.ones((1, width), np.float16), ids(), ids()], out_size=1)
    inputs = ["x.npy", ids(rows - 1, rows - 2), ids(0, 0), 1]
    [out] = tool.run(case.write_program([(1, width)]), inputs)
    assert_array_equal(out, np.full((1, width), 7))


@pytest.mark.parametrize("is_static", [False, True])
@pytest.mark.parametrize("hubs", [1, 1000])
@pytest.mark.cpu_only
def test_temporary_memory_does_not_grow_with_the_features(tool, is_static, hubs):
    rng = np.random.default_rng(0)
    nodes, edges = 1000, 200_000
    src, dst = rng.integers(0, nodes, edges), rng.integers(0, hubs, edges)
    for width in (16, 2048):
        x = np.ones((nodes, width), np.float32)
        case = Case("send_ue_recv mul mean", [x, np.ones(edges, np.float32), src, dst])
        case.is_static = is_static
        report = tool.benchmark(case.write_program([x.shape]), case.inputs, "--threads=2")
        assert report["peak_temp_bytes"] <= 10 * (nodes + edges)


@pytest.mark.parametrize("features", [(16,), (8, 8), (3, 48), (100,)])
@pytest.mark.cpu_only
def test_results_too_large_for_the_caches(tool, features):
    """They are written by other instructions, which need their alignment."""
    rng = np.random.default_rng(0)
    x, y = (
        draw_values(rng, (9, *features), "f32"),
        draw_values(rng, (500, *features[:-1], 1), "f32"),
    )
    rows = 4_000_000 // int(np.prod(features))
    edges = [rng.integers(0, 9, 500), rng.integers(0, rows, 500)]
    Case("send_ue_recv mul mean", [x, y, *edges], out_size=rows, is_static=True).run(tool)
