"""MPI's ranks. Without `mpirun`, the world is one rank."""

import functools
import sys
from collections.abc import Iterable

from edgewise import _native
from edgewise._checks import check_integer
from edgewise._elements import format_type
from edgewise._frameworks import Tensor, get_framework, import_tensor, opaque
from edgewise._module import Entry
from edgewise._routine import choose_device


def _get_world() -> tuple[int, int]:
    """The runtime knows the launchers, but PyTorch's ranks may have been spawned without one."""
    rank, size = _native.get_world()
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        theirs = distributed.get_world_size()
        if theirs != size:
            raise ValueError(
                f"torch.distributed has {theirs} processes, but Edgewise's world has {size}; "
                "its ranks are those of Open MPI, so start it with that mpirun"
            )
    return rank, size


def get_rank() -> int:
    return _get_world()[0]


def get_world_size() -> int:
    return _get_world()[1]


def set_timeout(seconds: float) -> None:
    """Sets how long a collective waits for a member before it raises `TimeoutError`."""
    _native.set_timeout(seconds)


@functools.lru_cache(maxsize=256)
def _get_entry(tensor: str, group: str, gpu: int) -> Entry:
    program = f"""func.func @allgather(%x: {tensor}) -> {tensor} {{
      %out = ew.allgather %x group {group} : {tensor} -> {tensor} loc("allgather")
      return %out : {tensor}
    }}"""
    return Entry(program.encode(), "allgather", "allgather", choose_device(gpu))


@opaque
def allgather(x: Tensor, group: Iterable[int] | str = "world") -> Tensor:
    """Joins every member's `x` along axis 0, in the order of `group`, a list of ranks."""
    framework = get_framework("x", x := import_tensor(x))
    if not isinstance(group, str):
        group = str([check_integer("a rank", rank, 0, 2**31 - 1) for rank in group])
    elif group != "world":
        raise ValueError(f"group is {group!r}, but must be a list of ranks or 'world'")
    _get_world()
    gpu = framework.get_gpu(x)
    return _get_entry(format_type([None] * x.ndim, framework.get_element(x), gpu), group, gpu)(x)
