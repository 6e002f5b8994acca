"""How many seeds a family of generated tests tries."""

import os


def choose_seeds(count):
    """Returns a quarter of `count`, unless EDGEWISE_TEST_SEEDS is a number or `all`."""
    wanted = os.environ.get("EDGEWISE_TEST_SEEDS")
    return range(count if wanted == "all" else int(wanted or -(-count // 4)))
