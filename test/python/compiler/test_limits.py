"""Input past a limit is refused at once."""

import random
import re
import resource
import struct
import subprocess

import pytest
from conftest import BUILD, ROOT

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


def test_aliases_end_before_any_op(tool):
    op = '"builtin.module"() ({^b:}) {a.b = #map} : () -> ()\n'
    program = f'#map = affine_map<(d) -> (d)>\n"builtin.module"() ({{ {op * 300} }}) : () -> ()'
    tool.path = BUILD / "bin" / "edgewise-opt"
    assert tool.print(program).count("a.b = #map") == 300


def write_bytecode(path, program):
    """Upstream's tool has no limits, if it has the stack."""
    subprocess.run(
        ["mlir-opt-22", "--mlir-disable-threading", "--emit-bytecode", "-o", path],
        input=program,
        text=True,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (1 << 28, 1 << 28)),
    )
    return path


def with_attribute(attribute):
    return main(f"%a = arith.constant {{a = {attribute}}} 1 : i32")


BYTECODE = {
    "regions": (main("scf.execute_region {" * 300 + "scf.yield }" * 300), "more than 200"),
    "attributes": (with_attribute("[" * 300 + "]" * 300), "more than 200"),
    "types": (with_attribute("tuple<" * 30_000 + ">" * 30_000), "past the limits"),
    "affine_terms": (
        with_attribute("affine_map<(d, e) -> (d" + " floordiv 3 + e" * 500 + ")>"),
        "1000 tokens",
    ),
    "rank": (main("%a = tensor.empty() : tensor<" + "1x" * 1000 + "f32>"), "16"),
}


@pytest.mark.parametrize("name", BYTECODE)
def test_bytecode(tool, name):
    program, message = BYTECODE[name]
    path = write_bytecode(tool.folder / "program.mlirbc", program)
    assert message in refuse_under_caps(tool, path)


def test_bytecode_whose_attribute_holds_itself(tool):
    """The arrays are entries in a row, each of which names the next."""
    path = write_bytecode(tool.folder / "program.mlirbc", with_attribute("[" * 10 + "]" * 10))
    content = bytearray(path.read_bytes())
    last_link = re.search(rb"\x01\x03(.)\x01\x01", content, re.DOTALL).start(1)
    content[last_link] -= 14
    path.write_bytes(content)
    assert "cannot read the bytecode" in refuse_under_caps(tool, path)


def test_damaged_bytecode(tool):
    tool.path = BUILD / "bin" / "edgewise-opt"
    path = tool.folder / "program.mlirbc"
    # As text, so that the bytes do not depend on where the project lies.
    tool.print((ROOT / "examples" / "gat.mlir").read_text(), (), "--emit-bytecode", f"-o={path}")
    content, draw = path.read_bytes(), random.Random(0).randrange
    for _ in range(5):
        path.write_bytes(content[: draw(5, len(content))])
        assert "cannot read the bytecode" in refuse_under_caps(tool, path, (), "--canonicalize")
    for _ in range(50):
        damaged = bytearray(content)
        damaged[draw(len(content))] ^= 1 << draw(8)
        path.write_bytes(damaged)
        assert tool.invoke(path).returncode in (0, 1)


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
