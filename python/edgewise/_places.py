"""Places and their properties."""

from typing import NamedTuple

from edgewise import _native
from edgewise._checks import check_choice, check_integer

# Within the package, a place is a GPU's index or this.
HOST = -1
_MAX_INT32 = 2**31 - 1


def name_place(gpu: int) -> str:
    return "cpu" if gpu == HOST else f"cuda:{gpu}"


class Place:
    """Where a tensor lives or an op runs: `Place("cpu")` or `Place("cuda:0")`."""

    __slots__ = ("_gpu",)

    def __init__(self, place: "Place | str | int") -> None:
        self._gpu = parse_place(place)

    @property
    def type(self) -> str:
        return "cpu" if self._gpu == HOST else "cuda"

    @property
    def device_id(self) -> int | None:
        return None if self._gpu == HOST else self._gpu

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place) and self._gpu == other._gpu

    def __hash__(self) -> int:
        return hash(self._gpu)

    def __str__(self) -> str:
        return name_place(self._gpu)

    def __repr__(self) -> str:
        return f"Place('{self}')"


def parse_place(place: object) -> int:
    """Takes a Place, its name, a GPU's index, or a framework's device."""
    if isinstance(place, Place):
        return place._gpu
    if hasattr(place, "__index__"):
        return check_integer("the GPU's index", place, 0, _MAX_INT32)
    # Paddle prints Place(gpu:0).
    return _native.parse_place(str(place).removeprefix("Place(").removesuffix(")"))


class DeviceProperties(NamedTuple):
    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int
    warp_size: int
    max_threads_per_block: int
    shared_memory_per_block: int


def get_places(device_count: int | None = 0, device_type: str | None = "auto") -> list[Place]:
    """Lists places for parallel work. A count of 0 means every GPU, or every core."""
    kind = str(device_type or "auto").lower()
    check_choice("device_type", kind, ("auto", "cpu", "cuda", "gpu"))
    is_cuda, count = _native.get_places(kind, check_integer("device_count", device_count or 0))
    return [Place(gpu) for gpu in range(count)] if is_cuda else [Place("cpu")] * count


def get_device_properties(device: Place | str | int | None = None) -> DeviceProperties:
    """Describes a device: by default the first GPU or, without one, the CPU."""
    place = get_places(1)[0] if device is None else device
    return DeviceProperties(*_native.get_device_properties(parse_place(place)))
