"""Which cases of a large family a quick run tries. EDGEWISE_TEST_SEEDS=all tries every one."""

import itertools
import os


def choose_seeds(count):
    """Returns a tenth of `count`, unless EDGEWISE_TEST_SEEDS is a number or `all`."""
    wanted = os.environ.get("EDGEWISE_TEST_SEEDS")
    return range(count if wanted == "all" else int(wanted or -(-count // 10)))


def choose_cover(cases, strength):
    """Returns the numbers of a few cases that have every combination of `strength` parameters.

    Each case maps the parameters' names to their values.
    """
    if os.environ.get("EDGEWISE_TEST_SEEDS"):
        return range(len(cases))
    uncovered = [set(itertools.combinations(map(repr, case.items()), strength)) for case in cases]
    chosen = []
    while any(uncovered):
        best = max(uncovered, key=len)
        chosen.append(uncovered.index(best))
        uncovered = [own - best for own in uncovered]
    return sorted(chosen)
