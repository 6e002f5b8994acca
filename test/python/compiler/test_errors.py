"""Bad input ends with exit status 1, a message that names the cause, and no output file."""

import numpy as np
import pytest
from cases import Case

pytestmark = pytest.mark.every_device

X = np.ones((3, 4), np.float32)
Y = np.ones(2, np.float32)


def refuse(tool, op, *operands, flags=(), **options):
    case = Case(op, operands, declare=lambda axis, extent: "?", **options)
    rank = max(operand.ndim for operand in case.operands)
    return tool.refuse(case.write_program([[0] * rank]), case.inputs, *flags)


@pytest.mark.parametrize("is_static", [False, True])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("value", [-1, 3, 2**31 - 1])
@pytest.mark.parametrize("name", ["src", "dst"])
def test_the_first_bad_index_is_named(tool, is_static, dtype, value, name):
    ends = dict(
        zip(
            ["src", "dst"], np.random.default_rng(0).integers(0, 3, (2, 50_000), dtype), strict=True
        )
    )
    ends[name][[30_001, 40_000]] = value
    message = refuse(tool, "send_u_recv sum", X, *ends.values(), is_static=is_static)
    assert f"program.mlir:3:22: {name}[30001] = {value} is out of range [0, 3)" in message


@pytest.mark.parametrize(
    ("op", "operands", "out_size", "message"),
    [
        ("send_u_recv sum", [X, [2**32], [0]], None, "src[0] = 4294967296 is out of range [0, 3)"),
        ("send_u_recv sum", [X, [0], [2**32]], None, "dst[0] = 4294967296 is out of range [0, 3)"),
        ("send_u_recv sum", [X, [0], [-(2**63)]], None, "dst[0] = -9223372036854775808 is out"),
        ("send_u_recv sum", [X, [0], [2]], 2, "dst[0] = 2 is out of range [0, 2)"),
        ("send_u_recv sum", [X[:0], [0], [0]], None, "src[0] = 0 is out of range [0, 0)"),
        ("send_u_recv sum", [X[:, :0], [5], [0]], None, "src[0] = 5 is out of range [0, 3)"),
        ("send_uv add", [X, Y, [0], [2]], None, "dst[0] = 2 is out of range [0, 2)"),
        ("gather", [X, [0, 3]], None, "index[1] = 3 is out of range [0, 3)"),
        ("segment_reduce max", [Y, [1, -2]], None, "ids[1] = -2 is out of range [0, 2)"),
        ("segment_reduce max", [Y, [0, 2**63 - 1]], None, "no result can have that many rows"),
        ("send_u_recv sum", [X, [0, 1], [0]], None, "src and dst, but they have 2 and 1"),
        ("send_ue_recv add sum", [X, Y, [0], [0]], None, "src and y, but they have 1 and 2"),
        ("segment_reduce sum", [X, [0]], None, "ids and data, but they have 1 and 3"),
        ("send_u_recv sum", [X, [0], [0]], 10**13, "result of shape [10000000000000, 4]"),
        ("send_u_recv sum", [X, [0], [0]], 2**63 - 1, "exceeds 2^63 bytes"),
        ("send_u_recv sum", [X[:, :0], [0], [0]], 2**40, "past the limit of 4294967295"),
    ],
)
def test_bad_graphs(tool, op, operands, out_size, message):
    assert message in refuse(tool, op, *operands, out_size=out_size)


@pytest.mark.parametrize("flags", [[], ["--no-specialize"]])
def test_features_that_do_not_broadcast(tool, flags):
    message = refuse(tool, "send_ue_recv add sum", X, X[:1, :3], [0], [0], flags=flags)
    assert "cannot broadcast axis 1 of x, of extent 4, against axis 1 of y, of extent 3" in message


@pytest.mark.parametrize("flags", [[], ["--no-specialize"]])
@pytest.mark.parametrize(("shape", "axis"), [("?x5", 1), ("5x?", 0)])
def test_a_result_of_another_shape_than_declared(tool, flags, shape, axis):
    program = f"""func.func @main(%x: tensor<?x?xf32>, %i: tensor<?xi64>) -> tensor<{shape}xf32> {{
        %out = ew.gather %x, %i : (tensor<?x?xf32>, tensor<?xi64>) -> tensor<{shape}xf32>
        return %out : tensor<{shape}xf32> }}"""
    message = tool.refuse(program, [X, "[0,0,0,0]"], *flags)
    assert f"the extent 4 on axis {axis}, but its result's type says 5" in message


@pytest.mark.parametrize("op", ["send_ue_recv div sum", "send_ue_recv div mean", "send_uv div"])
@pytest.mark.parametrize("threads", [1, 7])
def test_the_first_zero_divisor_is_named(tool, op, threads):
    y = np.ones((20_000, 5), np.int32)
    y[[777, 15_000], 4] = 0
    every = np.arange(len(y))
    dst = every if op == "send_uv div" else (len(y) - every) % 3
    message = refuse(tool, op, np.ones_like(y), y, every, dst, flags=[f"--threads={threads}"])
    assert "integer division by zero at edge 777" in message


IDENTITY = "func.func @main(%x: index) -> index { return %x : index }"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--threads=0"], "--threads takes a number from 1 to 1024, but got '0'"),
        (["--threads=two"], "but got 'two'"),
        (["--benchmark=-1"], "--benchmark takes a number"),
        (["--device=tpu:0"], "unknown device 'tpu:0'; expected auto, cpu, or cuda:N"),
        (["--device=cuda:99"], "cannot use cuda:99: there "),
        (["--emit=wasm"], "cannot emit 'wasm'; the stages are input,"),
        (["--cpu=z80"], "unknown CPU 'z80'"),
        (["--cpu=bdver2"], "cannot run on this CPU, which lacks"),
        (["--entry=other"], "there is no function @other; the program has @main"),
        (["--input=2"], "one --input for each argument, 1 in all, but got 2"),
        (["--output=more.npy"], "one --output for each result, 1 in all, but got 2"),
        (["--frobnicate"], "'--frobnicate' is not a valid option"),
        (["--input"], "'--input' needs a value"),
        (["x.npy"], "each array needs its own --input="),
    ],
)
@pytest.mark.cpu_only
def test_bad_flags(tool, flags, message):
    assert message in tool.refuse(IDENTITY, [1], *flags)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("", "there is no function @main; the program has none"),
        ("func.func @main(", "program.mlir:1:"),
        ("ML\xefR garbage", "error"),
        ("func.func private @main()", "whose body is one block"),
        ("func.func @main() { call @main() : () -> ()\n return }", "calls itself"),
        pytest.param("module {" * 100_000, "nested more than 200 deep", id="deep"),
    ],
)
@pytest.mark.cpu_only
def test_bad_programs(tool, program, message):
    assert message in tool.refuse(program, num_results=0)


@pytest.mark.cpu_only
def test_a_missing_program(tool):
    assert "cannot read" in tool.refuse(tool.folder / "missing.mlir")


def test_a_file_name_stays_text(tool):
    path = tool.folder / '{0} %s "\\.mlir'
    case = Case("segment_reduce sum", [Y, [0]])
    path.write_text(case.write_program([[1]]))
    assert f"{path}:3:22: 'ew.segment_reduce' needs" in tool.refuse(path, case.inputs)
