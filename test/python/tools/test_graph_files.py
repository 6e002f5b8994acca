"""Matrix Market files and edge lists, against SciPy and NumPy."""

import gzip
import os
import pty
import subprocess
import time

import edgewise as ew
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from conftest import Tool

PRODUCT = """
!rows = tensor<?x3xf64>
!index = tensor<?xi64>
func.func @main(%x: !rows, %w: tensor<?xf64>, %src: !index, %dst: !index, %n: index) -> !rows {
  %out = ew.send_ue_recv mul sum %x, %w, %src, %dst out_size %n
      : (!rows, tensor<?xf64>, !index, !index) -> !rows
  return %out : !rows
}"""
ECHO = "func.func @main(%a: TYPE) -> TYPE { return %a : TYPE }"
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def check_product(tool, path):
    matrix = scipy.io.mmread(path, spmatrix=False)
    x = np.random.default_rng(0).normal(size=(matrix.shape[1], 3))
    (out,) = tool.run(
        PRODUCT, [x, *(f"{path}:{key}" for key in ("weight", "src", "dst", "num_dst"))]
    )
    graph = ew.Graph.read(path)
    for actual in (out, graph.send_ue_recv(x, graph.weight, "mul")):
        np.testing.assert_allclose(actual, matrix @ x, rtol=1e-12, atol=1e-12)


def test_real_matrices(tool, data):
    paths = sorted((data / "mtx").iterdir())
    assert paths
    for path in paths:
        check_product(tool, path)


@pytest.mark.parametrize("field", ["real", "integer", "pattern"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_matrices_that_scipy_writes(tool, tmp_path, field, symmetry):
    matrix = scipy.sparse.random(9, 9 + (symmetry == "general"), 0.3, rng=0) * 100
    matrix = matrix.astype(int) if field == "integer" else matrix
    if symmetry != "general":
        matrix = matrix + matrix.T if symmetry == "symmetric" else matrix - matrix.T
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix, field=field, symmetry=symmetry)
    check_product(tool, tmp_path / "a.mtx")


def test_cora_cites(tool, data):
    expected = np.loadtxt(data / "cora.cites", np.int64)
    graph = ew.Graph.read(data / "cora.cites")
    assert (graph.num_nodes, graph.weight.tolist()) == (expected.max() + 1, [1] * 5429)
    np.testing.assert_array_equal(np.stack([graph.src, graph.dst], 1), expected)
    (dst,) = tool.run(ECHO.replace("TYPE", "tensor<?xi32>"), [f"{data}/cora.cites:dst"])
    np.testing.assert_array_equal(dst, expected[:, 1])


def test_sharded(tool, data):
    check_product(tool.on(2, "--shard"), data / "mtx" / "west0067.mtx")


def compress(content):
    """With no time stamp, since a test's name holds these bytes and every worker must agree."""
    return gzip.compress(content, mtime=0)


def read(tmp_path, content, name="graph.txt"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return ew.Graph.read(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        "0 2 0.5\n10 1 -3\n",
        "# Directed graph\n# FromNodeId\tToNodeId\n0\t2\t0.5\n10\t1\t-3",
        "% asym weighted\n% 2 11 11\n0 2  .5\t1700000000\n10 1  -3\t1700000001\n",
        compress(b"0,2,0.5\n") + compress(b"10,1,-3\n"),
        "\ufeffsource,target,weight\r\n0,2,5E-1\r\n\r\n,,\r\n10,1,-3\r\n",
        "0,2,0.5\r10,1,-3\r",
        "sep=;\nRoads of 2024;;\n\nVon;Nach;Gewicht\n0;2;0,5\n10;1;-3,00\n",
        '"Weight","Target","Label","Source"\n"0,5","2","a, b","0"\n"-3","1","","10"\n',
        "Source,Target,Type,Weight,Note\n0,2,Directed,0.5,\n10,1,Directed,-3,closed\n",
        ",a,b,c\n0,0,2,0.5\n1,10,1,-3\n",
        "\tsrc\tdst\tw\n0\t0\t2\t0.5\n1\t10\t1\t-3\n",
        "To Node\tFrom Node\tlength\n2\t0\t0.5\n1\t10\t-3\n",
        ",0 , 2 , +0.5,\n,10 , 1 , -3,\n",
        "  0.0e+00 2.0e+00 5.0e-01 # first\n  1.0e+01 1.0e+00 -3.0e+00\n",
        BANNER + "% a comment\n\n11 11 2\n3 1 0.5\n2 11 -3\n",
        compress(("\ufeff\n" + BANNER.upper()[1:] + "11 11 2\r\n3\t1\t.5\r\n\r\n2 11 -3").encode()),
    ],
)
def test_ways_of_saving(tmp_path, content):
    graph = read(tmp_path, content)
    assert [graph.src.tolist(), graph.dst.tolist(), graph.weight.tolist()] == [
        [0, 10],
        [2, 1],
        [0.5, -3],
    ]
    assert graph.num_nodes == 11


@pytest.mark.parametrize("content", ["# nothing\n", "src,dst\n", BANNER + "0 0 0\n"])
def test_no_edges(tmp_path, content):
    assert read(tmp_path, content).num_edges == 0


def test_lines_across_buffers(tmp_path):
    edges = np.random.default_rng(0).integers(0, 10**6, (100_000, 2))
    text = "".join(f"{src} {dst}\r\n" for src, dst in edges)
    np.testing.assert_array_equal(read(tmp_path, text).dst, edges[:, 1])
    with pytest.raises(ValueError, match="line 100001: "):
        read(tmp_path, text + "x y")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("0 1\n\n2 x\n", "line 3: the destination is 'x', but must be an integer from 0"),
        ("0 1\n-2 1\n", "line 2: the source is '-2'"),
        ("0 1.5\n", "line 1: the destination is '1.5'"),
        ("0 1\n2\n", "line 2: '2' has 1 columns, but the first edge has 2"),
        ("0 1\n2 3 4\n", "line 2: '2 3 4' has 3 columns"),
        ("7\n", "line 1: '7' has too few columns"),
        ("O 1\n2 3\n", "line 1: 'O 1' is neither a header nor an edge"),
        ("ann bob\nbob eve\n", "line 2: 'bob eve' is not an edge.*must be integers"),
        ("0,1\n#N/A,2\n", "line 2: the source is '#N/A'"),
        ("0,1,2\n0,,2\n", "line 2: the destination is ''"),
        ("0;1;1,234\n", "line 1: the weight is '1,234', whose comma may be decimal or group"),
        ("0 1 {}\n", "line 1: the weight is '{}'"),
        ("src dst\n1 0 1\n", "line 1: 'src dst' names 2 columns, but the first edge has 3"),
        ("0 1\n".encode("utf-16"), "UTF-16"),
        pytest.param("#" * 2**21, "line 1: it is longer than the limit", id="long"),
        (compress(b"0 1\n" * 999)[:-9], "unexpected end of file"),
        (BANNER.replace("real", "complex"), "line 1: the field is 'complex', but must be real or"),
        (BANNER.replace("coordinate", "array"), "line 1: the format is 'array'"),
        (BANNER, "ends before the matrix's size"),
        (BANNER + "2 2 999999999999\n1 1 1\n", "line 3: the file ends after 1 of its 999999999999"),
        (BANNER + "2 2 0\n1 1 1\n", "line 3: there are more than the 0 entries"),
        (BANNER + "2 3 1\n3 1 1\n", "line 3: the row is '3', but must be an integer from 1 to 2"),
        (BANNER + "2 2 1\n1 1\n", "line 3: '1 1' has 2 values, but must have 3"),
        (BANNER.replace("general", "symmetric") + "2 3 0\n", "must be square"),
        (BANNER.replace("general", "skew-symmetric") + "1 1 1\n1 1 2\n", "line 3: the diagonal"),
    ],
)
def test_bad_files(tmp_path, content, message):
    with pytest.raises(ValueError, match=f"graph.txt: .*{message}"):
        read(tmp_path, content)


def test_bad_names(tool, tmp_path):
    with pytest.raises(FileNotFoundError):
        ew.Graph.read(tmp_path / "missing")
    with pytest.raises(ValueError, match="must begin with '%%MatrixMarket"):
        read(tmp_path, "2 2 1\n1 1 1\n", "a.MTX")
    read(tmp_path, "Paper,Cited\n0,1\n")
    echo = ECHO.replace("TYPE", "tensor<?xi64>")
    assert "no column 'from', only src, dst, weight, num_src and num_dst" in tool.refuse(
        echo, ["graph.txt:from"]
    )
    assert "name its column, as file:src" in tool.refuse(echo, ["graph.txt"])


def test_weights_are_rounded_like_literals_and_a_pipe_is_read_once(tool):
    types = "tensor<?xf32>, tensor<?xi32>"
    program = f"func.func @main(%w: tensor<?xf32>, %d: tensor<?xi32>) -> ({types}) {{ return %w, %d : {types} }}"
    process = tool.invoke(program, ["/dev/stdin:weight", "/dev/stdin:dst"], input="0 5 16777217\n")
    assert process.stdout.split() == ["[1.6777216e+07]", "[5]"]
    assert "rounded" in process.stderr


def test_progress_on_a_terminal(tmp_path):
    (tmp_path / "echo.mlir").write_text(ECHO.replace("TYPE", "index"))
    screen, terminal = pty.openpty()
    command = [Tool.path, tmp_path / "echo.mlir", "--input=/dev/stdin:num_src"]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=terminal
    )
    # More than a pipe holds, so that the reader has started before the pause.
    process.stdin.write(b"0 1\n" * 500_000)
    time.sleep(0.3)
    assert process.communicate(b"0 8\n")[0] == b"9\n"
    os.set_blocking(screen, False)
    assert b"reading a graph" in os.read(screen, 1000)
