"""Makes the layers subclasses of PyG's `MessagePassing`, from the moment that PyG is imported.

PyG's tools find layers by `isinstance`. Edgewise never imports PyG itself: that takes seconds, and
an import that fails leaves modules behind that would break the user's own.
"""

from __future__ import annotations

import sys
import weakref
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import torch

from edgewise._graph import Graph
from edgewise.nn._graphs import get_edge_index, is_shard

_PACKAGE = "torch_geometric"
# What PyG's own layers define, and what they leave to MessagePassing.
_BORROWED_STEPS = ("message", "message_and_aggregate", "edge_update")
_STEPS = (*_BORROWED_STEPS, "propagate", "aggregate", "update", "edge_updater")

# The layers that were made before PyG was imported.
_waiting: weakref.WeakSet[Passing] = weakref.WeakSet()


class Passing(torch.nn.Module):
    """A `MessagePassing` if PyG is imported, and otherwise a plain module."""

    # PyG's layer of the same name.
    _peer: Any = None
    node_dim = -2

    __repr__ = torch.nn.Module.__repr__

    def __init__(self, aggr: str, node_dim: int) -> None:
        torch.nn.Module.__init__(self)
        self.aggr, self.node_dim = aggr, node_dim
        self._join()

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out what could not be unpickled without PyG."""
        state: dict[str, Any] = super().__getstate__()
        for name in ("inspector", "propagate"):
            state.pop(name, None)
        state["_modules"] = {
            name: module for name, module in self._modules.items() if name != "aggr_module"
        }
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        torch.nn.Module.__setstate__(self, state)
        self._join()

    def _join(self) -> None:
        """Adds the attributes of a MessagePassing, and keeps any that the layer already has."""
        base = Passing.__bases__[0]
        if base is torch.nn.Module:
            _waiting.add(self)
            return
        state: Any = vars(self)
        own = state.copy()
        base.__init__(self, self.aggr, node_dim=self.node_dim)
        aggr_module = self._modules["aggr_module"]
        state.update(own, _explain=None)
        # An explainer's mask may be a parameter, which the attribute would hide.
        for name in self._parameters:
            state.pop(name, None)
        self.aggr_module, self.explain = aggr_module, own.get("_explain")
        self._has_own_steps = self._peer is not None and any(
            getattr(type(self), step) is not getattr(self._original, step) for step in _STEPS
        )

    def _set_jittable_templates(self, raise_on_error: bool = False) -> None:
        """PyG would generate code for TorchScript, which cannot run these layers."""

    def _is_observed(self) -> bool:
        """Returns whether a mask, a hook or a subclass needs the messages that fusion avoids."""
        return self._peer is not None and bool(
            self._explain
            or self._has_own_steps
            or self._propagate_forward_pre_hooks
            or self._propagate_forward_hooks
            or self._message_forward_pre_hooks
            or self._message_forward_hooks
            or self._aggregate_forward_pre_hooks
            or self._aggregate_forward_hooks
            or self._message_and_aggregate_forward_pre_hooks
            or self._message_and_aggregate_forward_hooks
            or self._edge_update_forward_pre_hooks
            or self._edge_update_forward_hooks
        )

    def _run_in_pyg(self, x: Any, edge_index: Any, *rest: Any) -> Any:
        """Runs PyG's own `forward` on this layer, whose attributes have PyG's names."""
        if isinstance(graph := edge_index, Graph):
            edge_index = get_edge_index(graph, x[0] if isinstance(x, (list, tuple)) else x)
            if not is_shard(graph):
                sizes = graph.num_src, graph.num_dst
                edge_index = sys.modules[_PACKAGE].EdgeIndex(edge_index, sparse_size=sizes)
        return self._peer.forward(self, x, edge_index, *rest)


def _adopt(pyg: ModuleType, layers: Sequence[type[Passing]]) -> None:
    Passing.__bases__ = (pyg.nn.MessagePassing,)
    for layer in layers:
        layer._peer, layer._original = getattr(pyg.nn, layer.__name__), layer
        for step in _BORROWED_STEPS:
            setattr(layer, step, getattr(layer._peer, step))
    while _waiting:
        _waiting.pop()._join()


class _ImportWatcher:
    """Finds no module of its own, but adopts the layers once PyG's import has succeeded."""

    def __init__(self, layers: Sequence[type[Passing]]) -> None:
        self._layers = layers

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != _PACKAGE:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        others = [each for each in later if hasattr(each, "find_spec")]
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec is None or spec.loader is None:
            return spec
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_adopt(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == _PACKAGE and hasattr(module, "nn"):
                _adopt(module, self._layers)

        loader.exec_module = execute_and_adopt
        return spec


def adopt_when_imported(layers: Sequence[type[Passing]]) -> None:
    pyg = sys.modules.get(_PACKAGE)
    if pyg is not None and hasattr(pyg, "nn"):
        _adopt(pyg, layers)
    else:
        sys.meta_path.insert(0, _ImportWatcher(layers))
