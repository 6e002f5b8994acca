"""The layers and models, whose definitions lie in the folder `models` beside EDGEWISE_DATA."""

import copy
import functools
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

import torch

from ..peers import Tensor

NODES, EDGES, WIDTH = 20_000, 300_000, 64
# So small that a call's time and memory are those of getting ready.
TINY_NODES, TINY_EDGES = 100, 1000
# The mean degree in a mini-batch.
BATCH_DEGREE = 5

# The results, and the gradients.
Outcome = tuple[list[Tensor], list[Tensor]]


@functools.cache
def load_definitions(name: str) -> Any:
    """Imports "layers" or "models"."""
    folder = os.environ.get("EDGEWISE_DATA")
    path = Path(folder or "").resolve().parent / "models" / f"{name}.py"
    if not folder or not path.is_file():
        sys.exit(f"error: this needs models/{name}.py, beside the folder that EDGEWISE_DATA names")
    spec = importlib.util.spec_from_file_location(f"benchmarked_{name}", path)
    assert spec and spec.loader
    # PyG looks a layer's module up by name.
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Case:
    """A module and its inputs. Copies of the module take the same step on them."""

    def __init__(self, module: Any, arguments: Any) -> None:
        self._module, self.arguments = module, list(arguments)
        self.helpers = load_definitions("layers")
        outputs = self.helpers.outputs(self.forward(self.copy_module()))
        torch.manual_seed(0)
        self.cotangents = [torch.randn_like(each) for each in outputs]

    def copy_module(self) -> Any:
        """Returns the module as it was before any call, since some keep state."""
        return copy.deepcopy(self._module)

    def renew(self) -> None:
        """Makes the next step's inputs."""

    def forward(self, module: Any) -> Any:
        return module(*self.arguments)

    def backward(self, module: Any, results: Any) -> list[Tensor]:
        if not self.cotangents:
            return []
        outputs, leaves = self.helpers.outputs(results), self.helpers.leaves(module, self.arguments)
        return list(torch.autograd.grad(outputs, leaves, self.cotangents, materialize_grads=True))

    def step(self, module: Any) -> Outcome:
        results = self.forward(module)
        return self.helpers.tensors(results), self.backward(module, results)


class Batches(Case):
    """A layer that never meets a graph twice."""

    def __init__(self, name: str, edges: int) -> None:
        layers, sizes = load_definitions("layers"), (edges // BATCH_DEGREE, edges, WIDTH)
        super().__init__(*layers.LAYERS[name](*sizes))
        self.data = layers.Data(*sizes, seed=1)

    def renew(self) -> None:
        self.arguments[1] = self.data.index()


def build(name: str, is_tiny: bool = False) -> Case:
    """`name` is a layer's, a model's, or LAYER/EDGES for mini-batches of that size."""
    layers = load_definitions("layers")
    if "/" in name:
        layer, edges = name.split("/")
        return Batches(layer, int(edges))
    if name not in layers.LAYERS:
        model, data = load_definitions("models").build(name, small=is_tiny)
        return Case(model, [data])
    shrink = layers.SHRINK.get(name, 1)
    sizes = (TINY_NODES, TINY_EDGES) if is_tiny else (NODES // shrink, EDGES // shrink)
    return Case(*layers.LAYERS[name](*sizes, WIDTH))
