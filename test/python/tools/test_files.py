"""What edgewise-run reads, writes and prints."""

import io
import os
import zipfile

import numpy as np
import pytest
import reference
from cases import format_type, pick
from numpy.testing import assert_array_equal
from sampling import choose_seeds


def identity(rank, element):
    type = format_type("?" * rank, element)
    return f"func.func @main(%x: {type}) -> {type} {{ return %x : {type} }}"


def save_bytes(array, **options):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, **options)
    return stream.getvalue()


@pytest.mark.parametrize("element", ["f16", "f32", "f64", "i32", "i64"])
@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (5,), (2, 3, 4), (130, 130)])
def test_every_way_that_numpy_saves(tool, element, shape):
    array = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(reference.DTYPES[element])
    big_endian = array.astype(array.dtype.newbyteorder(">"))
    fortran = np.array(big_endian, order="F")
    np.savez(tool.folder / "plain.npz", other=1, x=np.array(array, order="F"))
    np.savez_compressed(tool.folder / "small.npz", other=1, x=big_endian)
    for source in (array, fortran, "plain.npz:x", "small.npz:x"):
        [out] = tool.run(identity(len(shape), element), [source])
        assert_array_equal(out, array, strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_format_versions(tool, version):
    (tool.folder / "x").write_bytes(save_bytes(np.arange(3), version=version))
    assert tool.print(identity(1, "i64"), ["x"]) == "[0 1 2]\n"


def test_odd_paths_and_keys(tool):
    np.savez(tool.folder / "a:b ü.npz", **{"c:d": [1], "e": [2]})
    np.savez(tool.folder / "only.npz", x=[3])
    os.rename(tool.folder / "only.npz", tool.folder / "ONLY.NPZ")
    assert tool.print(identity(1, "i64"), ["a:b ü.npz:c:d"]) == "[1]\n"
    assert tool.print(identity(1, "i64"), ["ONLY.NPZ"]) == "[3]\n"


def test_a_pipe(tool):
    data = save_bytes(np.arange(3)).decode("latin1")
    process = tool.invoke(identity(1, "i64"), ["/dev/stdin"], input=data, encoding="latin1")
    assert process.stdout == "[0 1 2]\n"


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", "u4", "u8", "i8", "f2", "f8"])
@pytest.mark.parametrize("element", ["i32", "f32", "bf16"])
def test_exact_conversions_are_silent(tool, dtype, element):
    process = tool.invoke(identity(1, element), [np.array([1, 0], dtype)], "--output=y.npy")
    assert (process.returncode, process.stderr) == (0, "")
    assert_array_equal(
        np.load(tool.folder / "y.npy"), np.array([1, 0], reference.DTYPES[element]), strict=True
    )


@pytest.mark.parametrize("element", ["f32", "f16", "bf16"])
def test_wider_floats_are_rounded_with_a_note(tool, element):
    x = np.array([0.1, np.nan, 1 + 2**-8 + 2**-40, 1 + 2**-11 + 2**-40, 1e-40, 1e300])
    process = tool.invoke(identity(1, element), [x], "--output=y.npy")
    assert process.stderr == f"note: input 0 (in0.npy): rounded float64 to {element}\n"
    assert_array_equal(np.load(tool.folder / "y.npy"), reference.convert(x, element))


@pytest.mark.parametrize(
    ("array", "element", "message"),
    [
        (np.array([[1, 2**31]]), "i32", "its element [0, 1] = 2147483648 would change as i32"),
        (np.array([[2**63]], np.uint64), "i64", "9223372036854775808 would change as i64"),
        (np.array([[1.5]]), "i64", "float64, and its element [0, 0] = 1.5 would change"),
        (np.array([[np.nan]]), "i64", "= nan would change as i64"),
        (np.array([[2**24 + 1]]), "f32", "16777217 would change as f32"),
        (np.array([[257]], np.float16), "bf16", "257 would change as bf16"),
        (np.array([[1j]]), "f32", "NumPy's type 'c16'"),
        (np.array([["a"]]), "f32", "NumPy's type 'U1'"),
        (np.array([[None]]), "f32", "NumPy's type 'O'"),
        (np.zeros((1, 1), [("a", "f4")]), "f32", "records are not supported"),
        (np.zeros(3), "f64", "it has the shape [3], but the argument has [?, ?]"),
        (np.zeros([1] * 17), "f64", "it has rank 17, but the limit is 16"),
    ],
)
def test_refused_arrays(tool, array, element, message):
    assert message in tool.refuse(identity(2, element), [array])


def test_a_file_cut_anywhere_is_refused(tool):
    array = np.arange(40.0)
    np.savez_compressed(tool.folder / "x.npz", x=array)
    for whole in (save_bytes(array), (tool.folder / "x.npz").read_bytes()):
        for size in [3, 7, 9, 60, 128, len(whole) - 1]:
            (tool.folder / "cut").write_bytes(whole[:size])
            assert "truncated" in tool.refuse(identity(1, "f64"), ["cut"])


def test_a_header_that_claims_too_much(tool):
    with open(tool.folder / "x.npy", "wb") as stream:
        header = {"descr": "<f4", "fortran_order": False, "shape": (2**62, 2**62)}
        np.lib.format.write_array_header_1_0(stream, header)
    assert "truncated" in tool.refuse(identity(2, "f32"), ["x.npy"])


def test_a_damaged_archive_fails_its_checksum(tool):
    with zipfile.ZipFile(tool.folder / "x.npz", "w") as archive:
        archive.writestr("x.npy", save_bytes(np.full(4, 0x41, np.uint8)))
    damaged = (tool.folder / "x.npz").read_bytes().replace(b"AAAA", b"AABA")
    (tool.folder / "x.npz").write_bytes(damaged)
    assert "damaged" in tool.refuse(identity(1, "i32"), ["x.npz:x"])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.npy", "No such file"),
        (".", "Is a directory"),
        ("empty", "the file is empty"),
        ("program.mlir", "line 1: column 0 is 'func.func', but must be a number"),
        ("two.npz", "as file.npz:key; it holds a, b"),
        ("two.npz:c", "no array 'c'; it holds a, b"),
        ("empty:a", "not an .npz archive"),
        ("[[1,2],[3]]", "this list has 1 items, but an earlier one has 2"),
        ("[[1,2],3]", "nested 2 deep"),
        ("[[1,2]", "expected ']'"),
        ("[[1,,2]]", "at character 5: expected a number"),
        ("[[1]] 2", "expected nothing more"),
        ("[[1.5]]", "'1.5' is not a value of i32"),
        ("[[3000000000]]", "'3000000000' is not a value of i32"),
        pytest.param("[" * 50000, "deeper than the limit of 16", id="deep"),
    ],
)
def test_refused_inputs(tool, source, message):
    (tool.folder / "empty").touch()
    np.savez(tool.folder / "two.npz", a=1, b=2)
    assert message in tool.refuse(identity(2, "i32"), [source])


@pytest.mark.parametrize(
    ("text", "element", "expected"),
    [
        ("-3", "i64", -3),
        ("9223372036854775807", "i64", 2**63 - 1),
        (" [ [1, 2,],\r\n [+3, 4e0] ] ", "i32", [[1, 2], [3, 4]]),
        ("[[1. 2.]\n [3. 4.]]", "f32", [[1, 2], [3, 4]]),
        ("[0.1, -inf, NaN, True]", "f64", [0.1, -np.inf, np.nan, 1]),
        ("[[], []]", "f32", [[], []]),
    ],
)
def test_literals(tool, text, element, expected):
    expected = np.array(expected, reference.DTYPES[element])
    assert_array_equal(tool.run(identity(expected.ndim, element), [text])[0], expected, strict=True)


def test_an_empty_list_takes_the_arguments_features(tool):
    program = identity(2, "f32").replace("?x?", "?x4")
    assert tool.run(program, ["[]"])[0].shape == (0, 4)


@pytest.mark.parametrize("seed", choose_seeds(60))
def test_results_print_as_in_numpy(tool, seed):
    rng = np.random.default_rng(seed)
    shape = pick(rng, [(), (), (0,), (4,), (40,), (3, 30), (2, 2, 3), (2000,), (9, 11, 13)])
    element = pick(rng, ["f16", "f32", "f32", "f64", "f64", "i64"])
    values = rng.standard_normal(shape) * 10.0 ** pick(rng, [0, 0, 1, 3, -6, 9, 120])
    values = np.round(values, pick(rng, [0, 2, 30]))
    values = np.where(rng.random(shape) < 0.05, pick(rng, [0, np.nan, -np.inf]), values)
    array = np.asarray(reference.convert(values, element))
    assert tool.print(identity(array.ndim, element), [array]) == str(array) + "\n"


TWO_RESULTS = "func.func @main(%x: index) -> (index, index) { return %x, %x : index, index }"


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("missing/b.npy", "No such file"),
        (".", "Is a directory"),
        ("/dev/full", "No space left"),
        ("./a.npy", "named for two results"),
    ],
)
def test_outputs_are_written_all_or_none(tool, second, message):
    (tool.folder / "a.npy").write_text("as before")
    assert message in tool.refuse(
        TWO_RESULTS, [1], "--output=a.npy", f"--output={second}", num_results=0
    )
    assert (tool.folder / "a.npy").read_text() == "as before"


def test_an_output_follows_a_link(tool):
    (tool.folder / "real.npy").touch()
    (tool.folder / "link.npy").symlink_to("real.npy")
    tool.print(TWO_RESULTS, [7], "--output=link.npy", "--output=/dev/null")
    assert np.load(tool.folder / "real.npy") == 7
