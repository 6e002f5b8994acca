"""The functions of `edgewise` and the methods of `Graph` in plain PyTorch, to compare with."""

import numpy as np
import reference
import torch
from torch.nn import functional


class _Functions:
    """Has the names of `edgewise`, with PyTorch behind them."""

    def __getattr__(self, name):
        return getattr(functional, name, None) or getattr(torch, name)

    @staticmethod
    def dropout(x, p, seed):
        return x * torch.from_numpy(reference.dropout(np.ones(x.shape), p, seed)).to(x.dtype)


TORCH = _Functions()

_MESSAGES = {"add": torch.add, "sub": torch.sub, "mul": torch.mul, "div": torch.div}


def _combine(message_op, x, y):
    rank = max(x.ndim, y.ndim)
    return _MESSAGES[message_op](*(align(each, rank) for each in (x, y)))


def align(x, rank):
    """Inserts extents of 1 after the rows of `x`, as message passing does to broadcast."""
    return x[(slice(None), *[None] * (rank - x.ndim))]


class TorchGraph:
    def __init__(self, src, dst, num_dst, num_src=None):
        self.src, self.dst = torch.as_tensor(src), torch.as_tensor(dst)
        self.num_dst, self.num_src = num_dst, num_dst if num_src is None else num_src

    def reverse(self):
        return TorchGraph(self.dst, self.src, self.num_src, self.num_dst)

    def at_src(self, x):
        return x.index_select(0, self.src)

    def at_dst(self, x):
        return x.index_select(0, self.dst)

    def reduce(self, data, reduce_op="sum"):
        shape = (self.num_dst, *data.shape[1:])
        degrees = align(torch.bincount(self.dst, minlength=self.num_dst), data.ndim)
        if reduce_op in ("sum", "mean"):
            sums = data.new_zeros(shape).index_add(0, self.dst, data)
            return sums if reduce_op == "sum" else sums / degrees.clamp(min=1)
        # A start of 0 would take a share of the gradient where the extremum is 0.
        start = data.new_full(shape, -torch.inf if reduce_op == "max" else torch.inf)
        index = align(self.dst, data.ndim).expand_as(data)
        return start.scatter_reduce(0, index, data, f"a{reduce_op}").where(degrees > 0, 0)

    def edge_softmax(self, logits):
        powers = (logits - self.at_dst(self.reduce(logits.detach(), "max"))).exp()
        return powers / self.at_dst(self.reduce(powers))

    def send_u_recv(self, x, reduce_op="sum"):
        return self.reduce(self.at_src(x), reduce_op)

    def send_ue_recv(self, x, y, message_op="add", reduce_op="sum"):
        return self.reduce(_combine(message_op, self.at_src(x), y), reduce_op)

    def send_uv(self, x, y, message_op="add"):
        return _combine(message_op, self.at_src(x), self.at_dst(y))
