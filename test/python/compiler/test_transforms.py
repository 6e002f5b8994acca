"""Casts, relayouts and the transforms that the compiler inserts, against NumPy."""

import itertools

import numpy as np
import pytest
import reference
from sampling import choose_seeds

pytestmark = pytest.mark.every_device

TYPES = {**reference.DTYPES, "i1": np.bool_, "i8": np.int8, "ui8": np.uint8, "i16": np.int16}
TO_NHWC, TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)


@np.errstate(all="ignore")
def cast(values, element):
    if element == "i1":
        return values != 0
    if element in reference.DTYPES:
        return reference.convert(values, element)
    if values.dtype.kind == "f":
        limits = np.iinfo(TYPES[element])
        values = np.clip(reference.convert(values, "i64"), limits.min, limits.max)
    return values.astype(TYPES[element])


@np.errstate(all="ignore")
def draw_corners(element):
    """Values at and beside every type's limits and rounding ties, and random bits."""
    rng = np.random.default_rng(0)
    if element == "i1":
        return rng.random(37) < 0.5
    dtype = TYPES[element]
    bits = np.frombuffer(rng.bytes(500 * np.dtype(dtype).itemsize), dtype)
    if np.dtype(dtype).kind != "f":
        powers = [2**n + 2**m for n in range(63) for m in (0, n - 8, n - 11, n - 24) if m >= 0]
        near = np.array([s * p + d for p in powers for s in (1, -1) for d in (-2, -1, 0, 1)])
        return np.concatenate([near.astype(dtype), bits, np.array([np.iinfo(dtype).min], dtype)])
    exponents = [-1074, -150, -149, -134, -133, -127, -25, -24, -15, 0, 7, 8, 15, 16, 31, 63, 127]
    fractions = [1, 1.5, 1 + 2**-8, 1 + 2**-11, 1 + 2**-24, 2 - 2**-8, 2 - 2**-11, 2 - 2**-24]
    centres = np.ldexp.outer(fractions, exponents).ravel().astype(dtype)
    values = np.concatenate(
        [centres, np.nextafter(centres, 0), np.nextafter(centres, np.inf), bits],
    )
    values = np.concatenate([values, -values, np.array([0, -0.0, np.inf, -np.inf, np.nan], dtype)])
    return reference.convert(values, element)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
    numbers = expected == expected
    assert actual[numbers].tobytes() == expected[numbers].tobytes()


@pytest.mark.parametrize("flags", [[], ["--cpu=x86-64"]])
@pytest.mark.parametrize("source", TYPES)
def test_every_cast(tool, source, flags):
    results = ", ".join(f"tensor<?x{to}>" for to in TYPES)
    casts = "\n".join(f"%{to} = ew.cast %x : tensor<?x{source}> to tensor<?x{to}>" for to in TYPES)
    program = f"""func.func @main(%x: tensor<?x{source}>) -> ({results}) {{
      {casts}
      return {", ".join(f"%{to}" for to in TYPES)} : {results}
    }}"""
    values = draw_corners(source)
    for to, out in zip(TYPES, tool.run(program, [values], *flags, num_results=10), strict=True):
        assert_same(out, cast(values, to))


def image(element, layout):
    return f"tensor<?x?x?x?x{element}, #ew.data<layout = {layout}>>"


def write_convert(source, target):
    return f"""func.func @main(%x: {source}) -> {target} {{
      %y = ew.convert %x : {source} to {target}
      return %y : {target}
    }}"""


def test_the_documented_relayout(tool):
    x = np.arange(12, dtype=np.int32).reshape(1, 2, 2, 3)
    [out] = tool.run(write_convert(image("i32", "nchw"), image("i32", "nhwc")), [x])
    assert (out.shape, out.ravel().tolist()) == (
        (1, 2, 3, 2),
        [0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11],
    )


@pytest.mark.parametrize("seed", choose_seeds(60))
def test_random_conversion(tool, seed):
    rng = np.random.default_rng([7, seed])
    source, target = rng.choice(list(TYPES), 2)
    shape = rng.choice([0, 1, 2, 3, 5, 8, 16, 33], 4, p=[0.02] + [0.14] * 7)
    shape[rng.integers(1, 4)] *= rng.choice([1, 1, 9])
    x = rng.choice(draw_corners(source), shape)
    layouts, order = [(("nchw", "nhwc"), TO_NHWC), (("nhwc", "nchw"), TO_NCHW)][seed % 2]
    program = write_convert(image(source, layouts[0]), image(target, layouts[1]))
    flags = [[], ["--no-specialize"], ["--cpu=x86-64"], ["--no-fuse"], ["--threads=7"]][seed % 5]
    [out] = tool.run(program, [x], *flags)
    assert_same(out, cast(x, target).transpose(order))


@pytest.mark.parametrize("width", [1, 9, 17, 33])
@pytest.mark.parametrize(("source", "target"), [("i32", "i8"), ("i64", "i32"), ("i32", "i16")])
def test_a_narrowed_last_lane_spares_its_neighbours(tool, source, target, width):
    x = np.random.default_rng(0).choice(draw_corners(source), (2, 1, width, 16))
    [out] = tool.run(write_convert(image(source, "nhwc"), image(target, "nchw")), [x])
    assert_same(out, cast(x, target).transpose(TO_NCHW))


@pytest.mark.sampled(1)
@pytest.mark.cpu_only
@pytest.mark.parametrize("cpu", ["native", "x86-64"])
@pytest.mark.parametrize(
    ("target", "channels"), [("f16", 32), ("f16", 160), ("f16", 48), ("f32", 16), ("i8", 64)]
)
def test_a_result_that_is_written_past_the_caches(tool, cpu, target, channels):
    """Its 13 MiB are past the threshold, and a map's pixels fill no whole tiles."""
    count = (13 << 20) // (channels * 23 * 9 * np.dtype(TYPES[target]).itemsize)
    x = 50 * np.random.default_rng(0).standard_normal((count, channels, 23, 9), np.float32)
    program = write_convert(image("f32", "nchw"), image(target, "nhwc"))
    assert_same(tool.run(program, [x], f"--cpu={cpu}")[0], cast(x, target).transpose(TO_NHWC))


@pytest.mark.cpu_only
@pytest.mark.parametrize("cpu", ["haswell", "znver4", "sapphirerapids"])
@pytest.mark.parametrize("target", ["f16", "bf16", "f32"])
def test_non_temporal_stores_reach_the_assembly(tool, cpu, target):
    program = write_convert(image("f32", "nchw"), image(target, "nhwc"))
    x = np.zeros((1, 32, 4, 4), np.float32)
    assert "movnt" in tool.print(program, [x], "--emit=asm", f"--cpu={cpu}")


def test_convert_crosses_memory_once(tool, programs):
    x = np.random.default_rng(0).standard_normal((4, 64, 56, 56), np.float32)
    [out] = tool.run(programs / "convert.mlir", [x])
    assert_same(out, x.transpose(TO_NHWC).astype(np.float16))
    assert tool.benchmark(programs / "convert.mlir", [x], "--device=cpu")["peak_temp_bytes"] == 0


@pytest.fixture
def pooling():
    rng = np.random.default_rng(0)
    maps = rng.standard_normal((9, 3, 4, 5)).astype(np.float16)
    return maps, rng.standard_normal((30, 4, 5, 3), np.float32), *rng.integers(0, 8, (2, 30))


def test_inserted_transforms(tool, programs, pooling):
    maps, bias, src, dst = pooling
    pooled, _ = reference.send_ue_recv("add", "max", maps.transpose(TO_NHWC), bias, src, dst, "f32")
    [out] = tool.run(programs / "transforms.mlir", pooling)
    assert_same(out, pooled.transpose(TO_NCHW).astype(np.float64) ** 2)


def test_gradients_pass_through_inserted_transforms(tool, programs, pooling):
    maps, bias, src, dst = pooling
    cotangent = np.random.default_rng(1).standard_normal(maps.shape)
    messages = maps.transpose(TO_NHWC)[src] + bias
    pooled, _ = reference.reduce_rows("max", messages, dst, len(maps), "f32")
    by_edge = (2 * pooled * cotangent.transpose(TO_NHWC))[dst] * (messages == pooled[dst])
    by_node, _ = reference.reduce_rows("sum", by_edge, src, len(maps), "f16")
    gradients = tool.run(
        programs / "transforms.mlir", [*pooling, cotangent], "--grad=0,1", num_results=2
    )
    np.testing.assert_allclose(gradients[0], by_node.transpose(TO_NCHW), rtol=2e-3, strict=True)
    np.testing.assert_allclose(gradients[1], by_edge.astype(np.float32), rtol=1e-6, strict=True)


@pytest.mark.parametrize(
    ("source", "target"), list(itertools.permutations(["f16", "f32", "f64"], 2))
)
def test_the_gradient_of_a_conversion_is_the_conversion_back(tool, source, target):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2, 3, 4, 5)).astype(TYPES[source])
    cotangent = rng.standard_normal((2, 4, 5, 3)).astype(TYPES[target])
    program = write_convert(image(source, "nchw"), image(target, "nhwc"))
    [gradient] = tool.run(program, [x, cotangent], "--grad=0")
    assert_same(gradient, cast(cotangent, source).transpose(TO_NCHW))


def test_a_round_trip_keeps_its_rounding(tool):
    program = """func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %half = ew.cast %x : tensor<?xf32> to tensor<?xf16>
      %back = ew.cast %half : tensor<?xf16> to tensor<?xf32>
      return %back : tensor<?xf32>
    }"""
    x = draw_corners("f32")
    assert_same(tool.run(program, [x])[0], cast(cast(x, "f16"), "f32"))


@pytest.mark.parametrize("seed", choose_seeds(30))
def test_random_chains_of_transforms(tool, seed):
    """Simplification may reorder, share and drop transforms, but changes no value."""
    rng = np.random.default_rng([8, seed])
    x = rng.standard_normal((2, 3, 4, 5), np.float32) * 50
    # Each value's element type, layout, and elements in NCHW.
    values, lines = [("f32", "nchw", x)], []
    for _ in range(10):
        operand = rng.integers(max(len(values) - 3, 0), len(values))
        element, layout, data = values[operand]
        line = f"%v{len(values)} = "
        if rng.random() < 0.3 and element[0] == "f":
            lines.append(f"{line}arith.negf %v{operand} : {image(element, layout)}")
            values.append((element, layout, -data))
            continue
        to = rng.choice([element, "f16", "f32", "f64", "i16", "i32"]), rng.choice(["nchw", "nhwc"])
        lines.append(f"{line}ew.convert %v{operand} : {image(element, layout)} to {image(*to)}")
        values.append((*to, cast(data, to[0])))
    chosen = [*rng.choice(10, 2, replace=False), 10]
    types = ", ".join(image(*values[index][:2]) for index in chosen)
    lines.append(f"return {', '.join(f'%v{index}' for index in chosen)} : {types}")
    body = "\n".join(lines)
    program = f"func.func @main(%v0: {image('f32', 'nchw')}) -> ({types}) {{\n{body}\n}}"
    for index, out in zip(chosen, tool.run(program, [x], num_results=3), strict=True):
        _, layout, data = values[index]
        assert_same(out, data.transpose(TO_NHWC) if layout == "nhwc" else data)
