"""Input past a limit is refused at once."""

import resource
import struct

import pytest
from conftest import BUILD

IDENTITY = "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }"


def refuse_under_caps(tool, program, inputs=(), flag="--threads=2"):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))

    process = tool.invoke(program, inputs, flag, preexec_fn=cap)
    assert process.returncode == 1
    return process.stderr


def main(body):
    return f"func.func @main() {{\n{body}\nreturn }}"


def calls(depth, width):
    """Each function calls the next `width` times."""
    functions = [
        f"func.func private @f{level}() {{ {f'call @f{level + 1}() : () -> () ' * width} return }}"
        for level in range(depth)
    ]
    return "\n".join(
        [main("call @f0() : () -> ()"), *functions, f"func.func private @f{depth}() {{ return }}"]
    )


PROGRAMS = {
    "regions": (main("scf.execute_region {" * 100_000), "nested more than 200"),
    "types": (main("%a = tensor.empty() : " + "tuple<" * 100_000), "nested more than 200"),
    "attributes": (main("%a = arith.constant dense<" + "[" * 100_000), "nested more than 200"),
    "affine_parentheses": ("#a = affine_map<(d) -> (" + "(" * 100_000, "nested more than 200"),
    "affine_signs": ("#a = affine_map<(d) -> (" + "- " * 300_000 + "d)>", "limit"),
    "affine_terms": ("#a = affine_map<(d, e) -> (d" + " floordiv 3 + e" * 100_000 + ")>", "limit"),
    "aliases": (
        "#a0 = [1]\n"
        + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(100_000))
        + main("%a = arith.constant {a = #a100000} 1 : i32"),
        "limit",
    ),
    "alias_depth": (
        "#a0 = [1]\n" + "".join(f"#a{n + 1} = [#a{n}]\n" for n in range(100_000)),
        "more than 200",
    ),
    "rank": (main("%a = tensor.empty() : tensor<" + "1x" * 100_000 + "f32>"), "16"),
    "call_depth": (calls(5000, 1), "64"),
    "call_growth": (calls(60, 2), "10000"),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs(tool, name):
    program, message = PROGRAMS[name]
    assert message in refuse_under_caps(tool, program)[:2000]
    tool.path = BUILD / "bin" / "edgewise-opt"
    assert message in refuse_under_caps(tool, program, (), "--ew-verify-input")[:2000]


def test_endless_input(tool):
    assert "limit" in refuse_under_caps(tool, tool.folder / "/dev/zero")
    assert "not an array" in refuse_under_caps(tool, IDENTITY, ["/dev/zero"])
    assert "must be text" in refuse_under_caps(tool, IDENTITY, ["/dev/zero:weight"])


def test_headers_that_claim_too_much(tool):
    def npy(header, length=None):
        return b"\x93NUMPY\2\0" + struct.pack("<I", length or len(header)) + header

    for content, key, message in [
        (npy(b"", 2**32 - 1), "", "the limit is 10000"),
        (
            npy(b"{'descr': '<f4', 'fortran_order': False, 'shape': (99999999999,)}"),
            "",
            "truncated",
        ),
        (
            b"%%MatrixMarket matrix coordinate real general\n9 9 99999999999\n",
            ":weight",
            "ends after 0",
        ),
    ]:
        (tool.folder / "input").write_bytes(content)
        assert message in refuse_under_caps(tool, IDENTITY, [f"input{key}"])
