"""The ranks of torch.distributed or else of MPI. Without either, the world is one rank."""

import functools
from typing import Any

from edgewise import _native
from edgewise._elements import format_type
from edgewise._frameworks import Tensor, get_framework, import_tensor, opaque
from edgewise._module import Entry
from edgewise._places import HOST
from edgewise._ranks.joins import Join
from edgewise._ranks.world import find_world, follow_process_group, get_rank_and_size, list_ranks
from edgewise._routine import choose_device


def get_rank() -> int:
    return get_rank_and_size()[0]


def get_world_size() -> int:
    return get_rank_and_size()[1]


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
def allgather(x: Tensor, group: Any = "world") -> Tensor:
    """Joins every member's `x` along axis 0. `group` is a list of ranks, or a process group."""
    framework = get_framework("x", x := import_tensor(x))
    ranks, gpu = list_ranks(group), framework.get_gpu(x)
    get_rank_and_size()
    is_on_gpu = framework.name == "torch" and gpu != HOST and x.ndim > 0
    if is_on_gpu and follow_process_group() and (world := find_world(group)).has_gpus:
        counts = world.meet("allgather", len(x))[:, 0].tolist()
        return framework.apply_linear(Join(world, "allgather", counts), x)
    tensor = format_type([None] * x.ndim, framework.get_element(x), gpu)
    return _get_entry(tensor, "world" if ranks is None else str(ranks), gpu)(x)
