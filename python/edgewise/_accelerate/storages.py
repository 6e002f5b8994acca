"""Which memory can be written to behind PyTorch's back."""

import torch
from torch import Tensor


def get_storage(tensor: object) -> torch.UntypedStorage | None:
    """Returns None for all that is not a dense tensor."""
    if not isinstance(tensor, Tensor) or not torch._C._has_storage(tensor):
        return None
    return tensor.untyped_storage()


def is_private(tensor: Tensor) -> bool:
    """PyTorch marks a storage that it shares with NumPy, or has borrowed, as not resizable."""
    storage = tensor.untyped_storage()
    mark: bool | None = getattr(storage, "_edgewise_is_private", None)
    return storage.resizable() if mark is None else mark


def set_private(storage: torch.UntypedStorage, is_private: bool) -> None:
    storage._edgewise_is_private = is_private
