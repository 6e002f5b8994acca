"""How many threads a CPU kernel uses."""

import sys

from edgewise import _native
from edgewise._checks import check_integer

_is_chosen = False
_followed = 0


def follow_torch() -> None:
    """Takes PyTorch's number of threads, unless the user has chosen one for Edgewise.

    Launchers and data loaders lower that number, so that their processes share the cores.
    """
    global _followed
    torch = sys.modules.get("torch")
    if torch and not _is_chosen and (count := torch.get_num_threads()) != _followed:
        _native.set_num_threads(min(count, _native.MAX_THREADS))
        _followed = count


def get_num_threads() -> int:
    follow_torch()
    return _native.get_num_threads()


def set_num_threads(count: int | None) -> None:
    """Sets how many threads a CPU kernel uses. Results do not depend on it.

    0 means every core. None restores the default: PyTorch's number if that is imported, and
    otherwise every core.
    """
    global _is_chosen, _followed
    number = 0 if count is None else check_integer("the number of threads", count, 0, 2**31 - 1)
    _native.set_num_threads(number)
    _is_chosen, _followed = count is not None, 0
