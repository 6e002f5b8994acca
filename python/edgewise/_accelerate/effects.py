"""What a PyTorch function does to its arguments, besides reading their elements."""

import enum
import functools
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from edgewise._tracing.arguments import flatten

_ATTRIBUTES = """
    shape dtype device ndim layout requires_grad is_leaf is_cpu is_cuda is_meta is_mps is_xpu is_xla
    is_sparse is_sparse_csr is_mkldnn is_nested is_quantized itemsize nbytes
"""
_METHODS = """
    size dim numel stride is_contiguous element_size is_floating_point is_complex is_signed is_conj
    is_neg is_inference get_device __len__ __hash__
"""
# These read no elements.
METADATA = frozenset(
    [
        *(getattr(Tensor, name).__get__ for name in _ATTRIBUTES.split()),
        *(getattr(Tensor, name) for name in _METHODS.split()),
        torch.numel,
        torch.is_floating_point,
        torch.is_complex,
    ]
)

_KINDS = ("zeros", "ones", "full", "empty")
# Of the argument at this position, these read only the shape and type.
PATTERNS = {
    **{getattr(Tensor, f"new_{kind}"): 0 for kind in (*_KINDS, "tensor")},
    **{getattr(torch, f"{kind}_like"): 0 for kind in (*_KINDS, "rand", "randn")},
    **{
        getattr(Tensor, name): 1 for name in ("expand_as", "view_as", "reshape_as", "type_as", "to")
    },
}


class Effect(enum.Enum):
    NONE = enum.auto()
    WRITES_FIRST = enum.auto()
    WRITES_ANY = enum.auto()
    # Changes its first argument, or lets the caller do so, without autograd knowing.
    TOUCHES = enum.auto()
    # Hands out the memory of its first argument, to be written to at any time.
    SHARES = enum.auto()
    # Needs the very tensor that autograd knows.
    WATCHES = enum.auto()


_UPDATES = "add sub mul truediv div floordiv mod pow and or xor lshift rshift matmul"
_EFFECTS = {
    **{f"__i{name}__": Effect.WRITES_FIRST for name in _UPDATES.split()},
    **dict.fromkeys(["__setitem__", "__set__"], Effect.WRITES_FIRST),
    **dict.fromkeys(["data", "data_ptr", "requires_grad_"], Effect.TOUCHES),
    **dict.fromkeys(
        [
            "numpy",
            "__array__",
            "__dlpack__",
            "__cuda_array_interface__",
            "untyped_storage",
            "storage",
        ],
        Effect.SHARES,
    ),
    **dict.fromkeys(
        ["register_hook", "retain_grad", "grad_fn", "grad", "backward"],
        Effect.WATCHES,
    ),
    # A copy or a pickle takes the type and the attributes along.
    **dict.fromkeys(["__reduce_ex__", "__deepcopy__", "__repr__"], Effect.WATCHES),
}


@functools.lru_cache(maxsize=4096)
def _classify(function: Any) -> Effect:
    name = getattr(function, "__name__", "")
    if name == "__get__":
        name = getattr(function.__self__, "__name__", "")
    if isinstance(function, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
        packet = getattr(function, "overloadpacket", function)
        schemas = [function._schema] if packet is not function else packet._schemas.values()
        return Effect.WRITES_ANY if any(each.is_mutable for each in schemas) else Effect.NONE
    if name in _EFFECTS:
        return _EFFECTS[name]
    if name.endswith("_") and not name.endswith("__"):
        return Effect.WRITES_FIRST if getattr(Tensor, name, None) is function else Effect.WRITES_ANY
    # A collective writes without saying so, and so may a function of the user's own.
    module = getattr(function, "__module__", None) or "torch"
    is_known = module.partition(".")[0] == "torch" and not module.startswith("torch.distributed")
    return Effect.NONE if is_known else Effect.WRITES_ANY


def find_effect(function: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Effect, list[Tensor]]:
    """Returns the effect of a call, and the tensors that it has it on."""
    effect = _classify(function)
    targets: Any
    if effect is Effect.WRITES_ANY or effect is Effect.WATCHES:
        targets = args, kwargs
    elif effect is not Effect.NONE:
        targets = args[0]
    elif not kwargs:
        return effect, []
    elif function is functional.batch_norm and kwargs["training"]:
        effect, targets = Effect.WRITES_ANY, args[1:3]
    elif kwargs.get("inplace") or kwargs.get("out") is not None:
        effect, targets = Effect.WRITES_FIRST, args[0] if kwargs.get("inplace") else kwargs["out"]
    elif kwargs.get("max_norm") is not None:
        effect, targets = Effect.WRITES_ANY, args
    else:
        return effect, []
    return effect, [each for each in flatten(targets) if isinstance(each, Tensor)]
