"""The halos that pending work reads, while they are incomplete."""

import weakref

import torch

from edgewise._ranks.halo import Arrival
from edgewise._ranks.world import Wait


class Arrivals:
    def __init__(self) -> None:
        # Only the nodes that read an arrival keep it, and its rows, alive.
        self._alive: weakref.WeakSet[Arrival] = weakref.WeakSet()
        self._waits: list[Wait] = []

    def add(self, arrival: Arrival) -> None:
        self._alive.add(arrival)
        self._waits.append(arrival.wait)

    def before_write(self, storage: torch.UntypedStorage) -> None:
        for arrival in self._alive:
            if arrival.own is not None and arrival.own.untyped_storage() is storage:
                arrival.place_own()

    def finish(self) -> None:
        for arrival in self._alive:
            arrival.place_own()
        while self._waits:
            self._waits.pop(0)()
