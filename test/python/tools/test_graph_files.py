"""Matrix Market files and edge lists, against SciPy and NumPy."""

import bz2
import gzip
import io
import os
import pty
import subprocess
import tarfile
import time
import warnings
import zipfile

import edgewise as ew
import networkx
import numpy as np
import pytest
import scipy.io
import scipy.sparse
import torch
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


def check_product(tool, path, matrix=None):
    matrix = scipy.io.mmread(path, spmatrix=False) if matrix is None else matrix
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


def read(tmp_path, content, name="graph.txt", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return ew.Graph.read(tmp_path / name, **options)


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
        "source\ttarget\tyear\tweight\tcount\n0\t2\t\t0.5\t8\n10\t1\t1999\t-3\t9\n",
        "Source\tLabel\tTarget\tWeight\n0\tone way\t2\t0.5\n10\t\t1\t-3 # closed\n",
        "src\t\tdst\t\tw\n0\t\t2\t\t0.5\n10\t\t1\t\t-3\n",
        "src,dst,Year,cost\n0,2,2001,0.5\n10,1,2002,-3\n",
        "id,a,b,c\n1,0,2,0.5\n2,10,1,-3\n",
        '"from" "to" "weight"\n"1" 0 2 0.5\n"2" 10 1 -3\n',
        "# weight target source\n0.5 2 0\n-3 1 10\n",
        "start,end,source,target,weight\n5,6,0,2,0.5\n7,8,10,1,-3\n",
        ",0,1,2\n0,0,2,0.5\n1,10,1,-3\n",
        "\t0\t1\t2\n0\t0\t2\t0.5\n1\t10\t1\t-3\n",
        "0,1,2\n0.0,2.0,0.5\n10.0,1.0,-3.0\n",
        ",Unnamed: 0,u,v,c\n0,0,0,2,0.5\n1,1,10,1,-3\n",
        "   src  dst    w\n0    0    2  0.5\n1   10    1 -3.0\n",
        " u v c\n7 0 2 0.5\n2 10 1 -3\n",
        '"u" "v" "c"\n"7" 0 2 0.5\n"2" 10 1 -3\n',
        "time,i,j,c\n20,0,2,0.5\n40,10,1,-3\n",
        "head,relation,tail,score\n0,7,2,0.5\n10,7,1,-3\n",
        "row,col,data\n0,2,0.5\n10,1,-3\n",
        "likes,0,2,0.5\nknows well,10,1,-3\n",
        "kind;a;b;c\nlikes;0;2;0,5\nknows;10;1;-3\n",
        "0 2 {'note': \"'weight': 9, }\", 'weight': 0.5}\n10 1 {'weight': np.int64(-3), 'at': (1, 2)}\n",
        BANNER + "% 11 11 2\n3 1 0.5\n2 11 -3\n",
        BANNER + "% 2024 12 31\n11 11 2\n3 1 0.5\n2 11 -3\n",
        BANNER + "% a comment\n\n11 11 2\n3 1 0.5\n2 11 -3\n",
        compress(("\ufeff\n" + BANNER.upper()[1:] + "11 11 2\r\n3\t1\t.5\r\n\r\n2 11 -3").encode()),
    ],
)
@pytest.mark.filterwarnings("ignore:.*took")
def test_ways_of_saving(tmp_path, content):
    graph = read(tmp_path, content)
    assert [graph.src.tolist(), graph.dst.tolist(), graph.weight.tolist()] == [
        [0, 10],
        [2, 1],
        [0.5, -3],
    ]
    assert graph.num_nodes == 11


@pytest.mark.parametrize(
    "content", ["# nothing\n", "src,dst\n", "src,dst,{}\n", BANNER + "0 0 0\n"]
)
def test_no_edges(tmp_path, content):
    assert read(tmp_path, content).num_edges == 0


@pytest.mark.filterwarnings("ignore:.*took")
def test_a_short_title_is_no_header_of_rs(tmp_path):
    assert read(tmp_path, "My graph\n1 5 7\n2 6 8\n").dst.tolist() == [5, 6]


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
        ("0 1\n2\n", "line 2: '2' has 1 columns, but the first row has 2"),
        ("0 1\n2 3 4\n", "line 2: '2 3 4' has 3 columns"),
        ("7\n", "line 1: '7' has too few columns"),
        ("O 1\n2 3\n", "line 1: 'O 1' is neither a header nor an edge"),
        ("person,friend\nann,bob\nbob,eve\n", "'person' and 'friend' may be a header.*source="),
        ("ann knows bob\nbob knows eve\n", "any two of its first three columns.*source="),
        ("from,to\nann,bob\nfrom,to\n", "line 1: 'from,to' stands above the edges, but names"),
        ("from,to\nann,bob\n,eve\n", "line 3: the source is '', but must be a node's name"),
        ("from,to\nann,bob\n#rust,eve\n", "line 3: '#rust,eve' may be a comment or a row"),
        ("from,to\n#ai,#ml\nnlp,ai\n", "line 2: '#ai,#ml' may be a comment or a row"),
        ("#ai,ml\nnlp,ml\nml,nlp\n", "line 1: 'ai,ml' stands above the edges"),
        ("a\tb\n%C3%85\ta\nb\ta\n", "line 2: .* may be a comment or a row"),
        ("3 0 2 2 1\n1 2 0 4 4\n", r"may be a \[2, E\] array.*source="),
        ("0 1 1 0\n1 0 0 1\n1 0 0 1\n0 1 1 0\n", "dense adjacency matrix.*source="),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n", "dense adjacency matrix"),
        ("id,friend_id,rank\n0,4,7\n1,2,8\n", "'id' may number the rows"),
        ("jo,bob,n/a\nbob,eve,1\neve,ann,2\n", "line 1: 'jo,bob,n/a' stands above the edges"),
        ('"jo\nan",bob,1\nbob,eve,1\neve,ann,2\n', "line 1: .* has an open quote"),
        ("n,a,b\n0,5,6\n1,7,8\n", "'n' may number the rows, or be the source.*source="),
        ("id,a,b\n8,5,6\n3,7,8\n", "'id' may number the rows"),
        ("a,b,cost\n5,1,n/a\n1,2,3\n", "line 2: the weight is 'n/a'"),
        ("a,b,cost\n5,1,\n1,2,3\n", "line 2: the weight is ''"),
        ("0 1 {}\n1 2\n", "line 2: '1 2' lacks a dictionary"),
        ("0 1 {'weight': 'x'}\n", "line 1: the weight is ''x''"),
        ("(0, 0) (0, 1) {}\n", "must have two nodes before its"),
        ("4 4\n2 4\n1 3\n2 4\n1 3\n", "it is a METIS file"),
        ("% weighted\n4 2 001\n2 5 3 7\n1 5\n1 7\n\n", "it is a METIS file"),
        ('<?xml version="1.0"?>\n<graphml a="b">\n', "it is XML.*write_edgelist"),
        (bz2.compress(b"0 1\n"), "compressed, but not with gzip"),
        ("0,1\n#N/A,2\n", "line 2: the source is '#N/A'"),
        ("0,1,2\n0,,2\n", "line 2: the destination is ''"),
        ("0;1;1,234\n", "line 1: the weight is '1,234', whose comma may be decimal or group"),
        ("src dst\n1 0 1\n", "line 1: 'src dst' names 2 columns, but the first edge has 3"),
        ("0 1\n".encode("utf-16"), "UTF-16"),
        pytest.param("#" * 2**21, "line 1: it is longer than the limit", id="long"),
        (compress(b"0 1\n" * 999)[:-9], "unexpected end of file"),
        (BANNER.replace("real", "complex"), "line 1: the field is 'complex', but must be real or"),
        (BANNER.replace("coordinate", "array") + "2 2\n1\n", r"ends before element \(2, 1\)"),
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
    read(tmp_path, "src,dst\n0,1\n")
    echo = ECHO.replace("TYPE", "tensor<?xi64>")
    assert "no column 'from', only src, dst, weight, num_src, num_dst, names and" in tool.refuse(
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


def list_edges(graph):
    ends = [
        [graph.names[node] for node in end] if graph.names else end.tolist()
        for end in (graph.src, graph.dst)
    ]
    return list(zip(*ends, graph.weight.tolist(), strict=True))


@pytest.mark.parametrize("label", [int, "n{}".format])
@pytest.mark.parametrize("write", [networkx.write_edgelist, networkx.write_weighted_edgelist])
@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_files_of_networkx(tmp_path, label, write, delimiter):
    graph = networkx.relabel_nodes(networkx.karate_club_graph(), label)
    write(graph, tmp_path / "a.edges", delimiter=delimiter)
    with warnings.catch_warnings(action="error"):
        assert list_edges(ew.Graph.read(tmp_path / "a.edges")) == list(graph.edges(data="weight"))


@pytest.mark.filterwarnings("ignore:.*took")
@pytest.mark.parametrize(
    "content",
    [
        'New York,"Zürich, ""ZH""",2\n1984,New York,3\n',
        'Flights of 2024\n\nFrom\tTo\tWeight\r\nNew York\tZürich, "ZH"\t2\r\n1984\tNew York\t3',
        ',0,1,2\n0,New York,"Zürich, ""ZH""",2\n1,1984,New York,3\n',
        'a;b;seats\nNew York;Zürich, "ZH";2\n1984;New York;3\n',
        ',source,target,w\n0,New York,"Zürich, ""ZH""",2\n1,1984,New York,3\n',
    ],
)
def test_names(tmp_path, content):
    graph = read(tmp_path, content)
    assert graph.names == ["New York", 'Zürich, "ZH"', "1984"] == graph.reverse().names
    assert [graph.src.tolist(), graph.dst.tolist(), graph.weight.tolist()] == [
        [0, 2],
        [1, 0],
        [2, 3],
    ]


@pytest.mark.filterwarnings("ignore:.*took")
@pytest.mark.parametrize(
    ("header", "names"), [("0,1\n", ["ann", "bob"]), ("", ["1" * 21, "2" * 21])]
)
def test_names_beside_numbers(tmp_path, header, names):
    graph = read(tmp_path, header + "{0},{1}\n{1},{0}\n".format(*names))
    assert (graph.names, graph.src.tolist()) == (names, [0, 1])


ROUTES = "n,Here,There,year,cost\n0,b,c,2001,1.5\n1,a,b,2002,2.5\n"


def test_columns_can_be_named(tmp_path):
    for content, options, expected in [
        (
            ROUTES,
            {"source": "there", "target": 1, "weight": "cost"},
            [("c", "b", 1.5), ("b", "a", 2.5)],
        ),
        (ROUTES, {"source": 0, "target": "year", "weight": 0}, [(0, 2001, 0), (1, 2002, 1)]),
        ("a b\nc d\n", {"source": "a", "target": "b"}, [("c", "d", 1)]),
        ("a b\nc d\n", {"source": 0, "target": 1}, [("a", "b", 1), ("c", "d", 1)]),
        ("0 1 {'km': 4}\n1 2 {}\n", {"weight": "km"}, [(0, 1, 4), (1, 2, 1)]),
        ("src,dst,timestamp\n0,1,1700000000\n", {}, [(0, 1, 1)]),
    ]:
        with warnings.catch_warnings(action="error"):
            assert list_edges(read(tmp_path, content, **options)) == expected
    graph = read(tmp_path, "0 1 friend\n", weight=False)
    assert graph.weight is None and graph.names is None
    with pytest.raises(ValueError, match="no column is headed 'price' among 'n', 'Here'"):
        read(tmp_path, ROUTES, weight="price")
    with pytest.raises(ValueError, match="there is no column 5, only 5"):
        read(tmp_path, ROUTES, source=1, target=5)


def run_on(tool, types, inputs):
    names = [f"%a{number}" for number in range(len(types))]
    parameters, listed = ", ".join(map("{}: {}".format, names, types)), ", ".join(types)
    program = (
        f"func.func @main({parameters}) -> ({listed}) {{ return {', '.join(names)} : {listed} }}"
    )
    process = tool.invoke(program, inputs, *(f"--output={name[1:]}.npy" for name in names))
    assert process.returncode == 0, process.stderr
    return [np.load(tool.folder / f"{name[1:]}.npy").tolist() for name in names], process.stderr


def test_a_guess_is_said_once(tool, tmp_path):
    guess = "took 'Here' for the sources and 'There' for the destinations.*'cost' for the weights"
    with pytest.warns(UserWarning, match=guess) as caught:
        read(tmp_path, ROUTES)
    assert [each.filename for each in caught] == [__file__]
    results, said = run_on(
        tool, ["tensor<?xf64>", "tensor<?xi64>"], ["graph.txt:weight", "graph.txt:dst"]
    )
    assert results == [[1.5, 2.5], [1, 0]] and said.count("note:") == said.count("took 'Here'") == 1


def test_columns_on_the_command_line(tool):
    (tool.folder / "a.csv").write_text(ROUTES)
    types = ["tensor<?xf32>", "tensor<?xi32>", "tensor<?xi64>", "index", "tensor<?x?xi8>"]
    keys = ["column=cost", "column=there", "column=1", "num_dst", "names"]
    results, said = run_on(tool, types, [f"a.csv:{key}" for key in keys])
    assert (results, said) == ([[1.5, 2.5], [0, 1], [1, 2], 3, [[99], [98], [97]]], "")


@pytest.mark.parametrize(
    "content",
    [
        "0.5,-1,2\n3,4,5e0\n",
        "Features\r\n\r\nage;height;mass\r\n0,5;-1;2\r\n3;4;5\r\n",
        "0,5\t-1\t2\n3\t4\t5,0\n",
        ",0,1,2\n0,0.5,-1,2\n1,3,4,5\n",
        "0,1,2\n0.5,-1.0,2.0\n3.0,4.0,5.0\n",
        "node_id,x,y,z\n0,0.5,-1,2\n1,3,4,5\n",
        ",Unnamed: 0,x,y,z\n0,0,0.5,-1,2\n1,1,3,4,5\n",
        "x,y,z\n-,m,kg\n0.5,-1,2\n3,4,5\n",
        "id\tx\ty\tz\n1\t0.5\t-1\t2\n2\t3\t4\t5\n",
        "%%MatrixMarket matrix array real general\n2 3\n0.5\n3\n-1\n4\n2\n5\n",
    ],
)
def test_features(tool, content):
    (tool.folder / "x.csv").write_text(content)
    assert run_on(tool, ["tensor<?x?xf32>"], ["x.csv"])[0] == [[[0.5, -1, 2], [3, 4, 5]]]


@pytest.mark.parametrize(
    ("content", "message"),
    [("a,b\n1,2\n,4\n", "line 3: 'a' is ''"), ("a,b,c\n1,2,\n3,4,5\n", "line 3: 'c' has a value")],
)
def test_a_missing_feature(tool, content, message):
    (tool.folder / "x.csv").write_text(content)
    assert message in tool.refuse(ECHO.replace("TYPE", "tensor<?x?xf32>"), ["x.csv"])


def test_a_row_of_missing_features_is_noted(tool):
    (tool.folder / "x.csv").write_text("a,b\n1,2\n,\n3,4\n,\n")
    results, said = run_on(tool, ["tensor<?x?xf32>"], ["x.csv"])
    assert results == [[[1, 2], [3, 4]]] and "took line 3, whose cells are empty" in said


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_dense_matrices(tool, tmp_path, symmetry):
    matrix = np.random.default_rng(0).integers(0, 3, (5, 5 + (symmetry == "general")), np.uint32)
    if symmetry != "general":
        matrix = matrix + matrix.T if symmetry == "symmetric" else matrix * 0.5 - matrix.T * 0.5
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix, symmetry=symmetry)
    assert ("unsigned" in (tmp_path / "a.mtx").read_text()) == (matrix.dtype == np.uint32)
    check_product(tool, tmp_path / "a.mtx")


def test_network_repositorys_sizes(tmp_path):
    graph = read(tmp_path, "%MatrixMarket matrix coordinate pattern symmetric\n% 4 4 2\n2 1\n3 3\n")
    assert (list_edges(graph), graph.num_nodes) == ([(0, 1, 1), (1, 0, 1), (2, 2, 1)], 4)
    graph = read(tmp_path, BANNER + "% 4 4 2\n2 1 7\n3 3 9\n")
    assert list_edges(graph) == [(0, 1, 7), (2, 2, 9)]


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_archives_of_scipy(tool, tmp_path, form):
    matrix = scipy.sparse.random(7, 9, 0.3, form, rng=0)
    scipy.sparse.save_npz(tmp_path / "a.npz", matrix)
    check_product(tool, tmp_path / "a.npz", matrix)


def test_an_edge_index(tool, tmp_path):
    edges = np.array([[0, 4, 1], [2, 2, 0]], np.uint32)
    np.save(tmp_path / "a.npy", edges)
    np.savez(tmp_path / "a.npz", x=np.ones(5), edge_index=edges)
    for name in ("a.npy", "a.npz"):
        assert list_edges(ew.Graph.read(tmp_path / name)) == [(0, 2, 1), (4, 2, 1), (1, 0, 1)]
        results, _ = run_on(tool, ["tensor<?xi64>", "index"], [f"{name}:dst", f"{name}:num_src"])
        assert results == [[2, 2, 0], 5]


@pytest.mark.parametrize("ends", [{"edge_index": [[0, 1], [2, 2]]}, {"src": [0, 1], "dst": [2, 2]}])
def test_an_archives_weights_and_nodes(tool, tmp_path, ends):
    np.savez(tmp_path / "a.npz", **ends, edge_weight=[0.5, 3], num_nodes=9)
    graph = ew.Graph.read(tmp_path / "a.npz")
    assert (list_edges(graph), graph.num_nodes) == ([(0, 2, 0.5), (1, 2, 3)], 9)
    results, _ = run_on(tool, ["tensor<?xf64>", "index"], ["a.npz:weight", "a.npz:num_dst"])
    assert results == [[0.5, 3], 9]


@pytest.mark.parametrize("dtype", [np.uint16, np.uint32, np.uint64])
def test_unsigned_indices(dtype):
    edges = np.array([[0, 1], [1, 1]], dtype)
    for own in (edges, torch.from_numpy(edges)):
        assert ew.Graph(own).dst.tolist() == [1, 1]
        assert ew.send_u_recv(np.ones(2), own[0], own[1]).tolist() == [0, 2]
    with pytest.raises(IndexError, match=str(2**64 - 1)):
        ew.Graph(np.array([[0], [2**64 - 1]], np.uint64))


def test_archives_and_workbooks_are_named(tool, tmp_path):
    for name, member in (("a.zip", "edges.csv"), ("a.xlsx", "xl/workbook.xml")):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr(member, "0,1\n")
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("edges.csv"), io.BytesIO())
    for name, message in [
        ("a.zip", "a zip archive; unpack"),
        ("a.xlsx", "a workbook; save"),
        ("a.tgz", "a tar archive"),
    ]:
        with pytest.raises(ValueError, match=message):
            ew.Graph.read(tmp_path / name)
        assert message in tool.refuse(ECHO.replace("TYPE", "tensor<?xi64>"), [f"{name}:src"])
