"""Writes the fuzzers' first inputs into the folders `arrays` and `graphs` of a given folder."""

import gzip
import io
import itertools
import sys
from pathlib import Path

import numpy as np


def make_arrays():
    for dtype, shape in itertools.product(["?", "u1", ">i4", "i8", "f2", "f8"], [(), (5,), (4, 2)]):
        array = np.ones(shape, dtype, order="F" if dtype == "f8" else "C")
        for save in (np.save, np.savez, np.savez_compressed):
            save(stream := io.BytesIO(), array)
            # The last byte asks for f32 of this rank.
            yield stream.getvalue() + bytes([2 + 10 * len(shape)])
    # A scalar, of which some rows are asked for.
    np.save(stream := io.BytesIO(), 1.0)
    yield stream.getvalue() + bytes([2 + 10 + 30])
    for arrays in (
        {"edge_index": np.eye(2, dtype=int), "edge_weight": np.ones(2), "num_nodes": 3},
        {"format": b"csr", "shape": [1, 2], "indptr": [0, 1], "indices": [1], "data": [0.5]},
    ):
        np.savez(stream := io.BytesIO(), **arrays)
        yield stream.getvalue() + bytes([3 + 10 + 180])
    yield b"[[1, -inf], [true 2e3]]\x16"


def make_graphs():
    for text in (
        "%%MatrixMarket matrix coordinate real general\n% a\n2 3 2\n1 1 .5\n2 3 -1e3\n",
        "%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 -7\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n2 1\n1 1\n",
        "%%MatrixMarket matrix array real symmetric\n2 2\n1\n0\n3\n",
        "0 1 {'weight': np.int64(2), 'at': (1, 'a')}\n1 2 {}\n",
        'from\tto\tyear\n"New York"\t#ai\t2001\n%C3 b\tb\t\n',
        ",0,1,2\n0,0,1,1\n1,1,0,0\n2,1,0,0\n",
        ",Unnamed: 0,time,head,relation,tail\n0,0,5,1,2,3\n1,1,6,4,2,1\n",
        '"u" "v"\n"7" 0 2\n"2" 10 1\n',
        "a header without rows;src;dst {}\n",
        "# a\n0\t1\n1 2 # b\n",
        '\ufeffTitle\r\n;"Target";source_id;Weight\r\n0;1;2;0,5\r\n;;;\r\n',
    ):
        yield text.encode()
        yield gzip.compress(text.encode(), mtime=0)


for name, seeds in (("arrays", make_arrays()), ("graphs", make_graphs())):
    folder = Path(sys.argv[1], name)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed{number}").write_bytes(seed)
