"""Graph message passing, compiled, for NumPy, PyTorch and Paddle."""

from typing import TYPE_CHECKING

from edgewise import _native
from edgewise._cache import cache_info
from edgewise._checks import MissingOpError
from edgewise._collectives import allgather, get_rank, get_world_size, set_timeout
from edgewise._frameworks.numpy import Array
from edgewise._functions import (
    abs,
    atan2,
    cast,
    clamp,
    clip,
    cos,
    dropout,
    elu,
    erf,
    exp,
    gelu,
    leaky_relu,
    log,
    log1p,
    maximum,
    minimum,
    pow,
    relu,
    rsqrt,
    sigmoid,
    silu,
    sin,
    softmax,
    softplus,
    sqrt,
    stop_gradient,
    tanh,
    where,
)
from edgewise._geometric import (
    edge_softmax,
    segment_max,
    segment_mean,
    segment_min,
    segment_sum,
    send_u_recv,
    send_ue_recv,
    send_uv,
)
from edgewise._graph import Graph
from edgewise._jit import Jitted, jit
from edgewise._module import Module, compile
from edgewise._moments import layer_norm, norm, std, var
from edgewise._parts import chunk, concat, cross, einsum, split, stack, unbind
from edgewise._places import DeviceProperties, Place, get_device_properties, get_places
from edgewise._ranks.partition import partition
from edgewise._ranks.shard import Shard
from edgewise._threads import get_num_threads, set_num_threads
from edgewise._tracing.tensor import get_advice as _get_advice
from edgewise._transform import transform
from edgewise._unchanged import accelerate, accelerated, explain

if TYPE_CHECKING:
    from edgewise import nn as nn

__version__ = _native.VERSION

__all__ = [
    "Array",
    "DeviceProperties",
    "Graph",
    "Jitted",
    "Module",
    "Place",
    "Shard",
    "abs",
    "accelerate",
    "accelerated",
    "allgather",
    "atan2",
    "cache_info",
    "cast",
    "chunk",
    "clamp",
    "clip",
    "compile",
    "concat",
    "cos",
    "cross",
    "dropout",
    "edge_softmax",
    "einsum",
    "elu",
    "erf",
    "exp",
    "explain",
    "gelu",
    "get_device_properties",
    "get_num_threads",
    "get_places",
    "get_rank",
    "get_world_size",
    "jit",
    "layer_norm",
    "leaky_relu",
    "log",
    "log1p",
    "maximum",
    "minimum",
    "norm",
    "partition",
    "pow",
    "relu",
    "rsqrt",
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_sum",
    "send_u_recv",
    "send_ue_recv",
    "send_uv",
    "set_num_threads",
    "set_timeout",
    "sigmoid",
    "silu",
    "sin",
    "softmax",
    "softplus",
    "split",
    "sqrt",
    "stack",
    "std",
    "stop_gradient",
    "tanh",
    "transform",
    "unbind",
    "var",
    "where",
]


def __getattr__(name: str) -> object:
    # The layers import PyTorch, so they wait until they are asked for.
    if name == "nn":
        import importlib

        return importlib.import_module("edgewise.nn")
    raise MissingOpError(f"module 'edgewise' has no attribute {name!r}; {_get_advice(name)}")
