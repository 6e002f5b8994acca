"""Compares the modules in `cases` with what the reference expects of them."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .runtime import Bound, EdgewiseError


def check(module: Path) -> None:
    stored = np.load(module.with_suffix(".npz"))

    def read(prefix: str) -> list[NDArray[Any]]:
        return [stored[key] for key in stored if key.startswith(prefix)]

    with closing(Bound(module, read("input"))) as bound:
        results, again = bound.compute(), bound.compute()
    if [result.tobytes() for result in results] != [result.tobytes() for result in again]:
        raise AssertionError("a second call gave other bits")
    # A gradient is known only by its product with a direction.
    if directions := read("direction"):
        results = [np.asarray(np.vdot(*pair)) for pair in zip(results, directions, strict=True)]
    for result, expected in zip(results, read("expected"), strict=True):
        if expected.dtype.kind != "f":
            np.testing.assert_array_equal(result, expected, strict=True)
            continue
        scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=1))
        np.testing.assert_allclose(result, expected, rtol=0, atol=stored["tolerance"] * scale)


def check_all(names: Sequence[str] | None) -> bool:
    folder = Path("cases")
    modules = [folder / f"{name}.so" for name in names] if names else sorted(folder.glob("*.so"))
    failures = 0
    for module in modules:
        try:
            check(module)
        except (AssertionError, EdgewiseError, OSError) as error:
            print(f"{module.stem} failed: {error}")
            failures += 1
    print(f"{len(modules) - failures} of {len(modules)} conformance cases passed", flush=True)
    return bool(modules) and not failures
