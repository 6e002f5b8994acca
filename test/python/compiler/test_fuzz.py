"""Generated programs and their gradients: unfused, fused, on an emulated GPU and sharded.

With EDGEWISE_FUZZ_SECONDS, it tries fresh seeds for that long.
"""

import os
import secrets
import time

import numpy as np
from chains import Chain
from sampling import choose_seeds


def draw_seeds():
    seconds = os.environ.get("EDGEWISE_FUZZ_SECONDS")
    if not seconds:
        yield from choose_seeds(12)
    deadline = time.monotonic() + float(seconds or 0)
    while time.monotonic() < deadline:
        yield secrets.randbits(32)


def test_all_ways_agree(tool, emulator):
    for count, seed in enumerate(draw_seeds()):
        print(f"program {count}, seed {seed}")
        rng = np.random.default_rng([12, seed])
        # Every other program is one that can be sharded.
        chain = Chain(rng, "f64", length=rng.integers(1, 12), keeps_rows=seed % 2 == 0)
        expected, program = chain.expect(with_gradients=True), chain.write_program()
        inputs = [*chain.inputs, *chain.cotangents]
        ways = [
            (tool, ["--device=cpu", "--no-fuse"]),
            (tool, ["--device=cpu", *["--no-specialize"] * (seed // 2 % 2)]),
            (tool, ["--device=cuda:0"]),
            *[(tool.on(2 + seed // 4 % 2), ["--device=cpu", "--shard"])] * chain.keeps_rows,
        ]
        for launcher, flags in ways:
            results = launcher.run(
                program, inputs, *chain.gradient_flags, *flags, num_results=len(expected.arrays)
            )
            expected.check(results, program)
