"""How a scope runs the uses of a shard's indices."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from edgewise._accelerate.builder import Builder, is_plain
from edgewise._accelerate.storages import is_private, set_private
from edgewise._ranks.halo import Halo
from edgewise._ranks.indexing import Runner


class ScopeRunner(Runner):
    def __init__(
        self, builder: Builder, call: Callable[..., Any], defer: Callable[..., Any]
    ) -> None:
        """`defer` is like `call`, but returns None where PyTorch would run the function."""
        self._builder, self._call, self._defer = builder, call, defer

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(function, *args, **kwargs)

    def force(self, tensor: Tensor) -> Tensor:
        with torch._C.DisableTorchFunction():
            return self._builder.force(tensor)

    def gather_early(self, halo: Halo, x: Tensor, index: Tensor) -> Tensor | None:
        with torch._C.DisableTorchFunction():
            # A write through NumPy to the rank's own rows would not be seen.
            arrival = halo.start(x) if is_plain(x) and is_private(x) else None
            if arrival is None:
                return None
            visible = arrival.visible
            set_private(visible.untyped_storage(), True)
            gathered = self._defer(Tensor.index_select, (visible, 0, index), {}, False)
            if gathered is None:
                arrival.complete()
                return self._call(Tensor.index_select, visible, 0, index)
            gathered._edgewise.node.operands[0].arrival = arrival
            self._builder.program.arrivals.add(arrival)
            return gathered
