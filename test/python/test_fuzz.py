"""Generated programs and their gradients: unfused, fused, on an emulated GPU and sharded.

With EDGEWISE_FUZZ_SECONDS, it tries fresh seeds for that long.
"""

import os
import secrets
import time

import numpy as np
from cases import assert_close
from chains import Chain
from differences import check_gradients


def choose_seeds():
    seconds = os.environ.get("EDGEWISE_FUZZ_SECONDS")
    if not seconds:
        yield from [*range(8), 3567354870]
    deadline = time.monotonic() + float(seconds or 0)
    while time.monotonic() < deadline:
        yield secrets.randbits(32)


def test_all_ways_agree(tool, emulator):
    for count, seed in enumerate(choose_seeds()):
        print(f"program {count}, seed {seed}")
        rng = np.random.default_rng([12, seed])
        chain = Chain(rng, "f64", length=rng.integers(1, 12))
        expected = [np.asarray(result) for result in chain.evaluate(chain.arrays)]
        cotangents = [np.asarray(rng.uniform(-1, 1, result.shape)) for result in expected]
        program, inputs = chain.write_program(), [*chain.arrays, chain.src, chain.dst, *cotangents]
        flags = ["--with-results", "--grad=" + ",".join(map(str, range(len(chain.arrays))))]

        unfused, *others = (
            launcher.run(
                program, inputs, *flags, *own, num_results=len(expected) + len(chain.arrays)
            )
            for launcher, own in [
                (tool, ["--device=cpu", "--no-fuse"]),
                (tool, ["--device=cpu", *["--no-specialize"] * (seed % 2)]),
                (tool, ["--device=cuda:0"]),
                (tool.on(2 + seed % 2), ["--device=cpu", "--shard"]),
            ]
        )
        gradients = unfused[len(expected) :]
        check_gradients(chain.evaluate, chain.arrays, cotangents, gradients, 1e-5, program)
        for results in (unfused, *others):
            for result, wanted in zip(results, [*expected, *gradients], strict=True):
                assert_close(result, wanted, 1e-9, program)
