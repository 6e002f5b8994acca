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
    yield b"[[1, -inf], [true 2e3]]\x16"


def make_graphs():
    for text in (
        "%%MatrixMarket matrix coordinate real general\n% a\n2 3 2\n1 1 .5\n2 3 -1e3\n",
        "%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 -7\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n2 1\n1 1\n",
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
