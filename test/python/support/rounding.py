"""How far a result may be from the exact one, row by row.

One tolerance for a whole tensor is set by its largest row, and lets the others be wrong. One that
is relative to each row fails wherever terms cancel. So the reference is run again in f64 with every
rounding made several times as large as the element type's own. What that does to a row is what the
row is allowed.
"""

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

# The ATen ops that round their results, and those that round their terms too. The others only
# move or choose elements.
_ROUNDING_OPS = {"add", "sub", "rsub", "mul", "div", "pow", "sqrt", "rsqrt", "exp"}
_ROUNDING_OPS |= {"sin", "cos", "tanh", "tanh_backward", "log", "log1p", "atan2", "reciprocal"}
_SUMMING_OPS = {"sum", "mean", "mm", "bmm", "index_add"}
_NUM_SAMPLES = 3
_MARGIN = 8


class _Blur(TorchDispatchMode):
    """Disturbs each rounded result by up to `size`, relatively. Equal elements stay equal."""

    def __init__(self, size, seed):
        super().__init__()
        self.size, self.rng = size, np.random.default_rng(seed)

    def disturb(self, x):
        if not torch.is_tensor(x) or x.dtype != torch.float64:
            return x
        hashes = x.view(torch.int64) * (int(self.rng.integers(2**62)) * 2 + 1)
        hashes = (hashes ^ hashes >> 32) * 0x2545F4914F6CDD1D
        return x * (1 + hashes.double() * (self.size / 2**63))

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        name = op.overloadpacket.__name__
        result = op(*map(self.disturb, args) if name in _SUMMING_OPS else args, **kwargs or {})
        return self.disturb(result) if name in _ROUNDING_OPS | _SUMMING_OPS else result


def _find_row_maxima(array):
    return np.abs(array).max(tuple(range(1, array.ndim)), keepdims=True, initial=0)


class Expected:
    """The results of `compute`, a function in PyTorch that returns a list of f64 arrays.

    `longest_sum` is the most terms that any sum has, since its error grows with their root.
    """

    def __init__(self, compute, dtype, longest_sum):
        self.dtype, self.arrays = dtype, compute()
        size = float(np.finfo(dtype).eps) * (2 + longest_sum**0.5 / 2)
        errors = [size * _find_row_maxima(array) for array in self.arrays]
        for seed in range(_NUM_SAMPLES):
            # A value at a kink, such as a ReLU's, crosses it in one direction or the other.
            for sign in (1, -1):
                with _Blur(sign * size, seed):
                    blurred = compute()
                errors = [
                    np.maximum(error, _find_row_maxima(other - array))
                    for error, other, array in zip(errors, blurred, self.arrays, strict=True)
                ]
        # Edgewise flushes a subnormal `exp` to 0.
        self.tolerances = [_MARGIN * error + np.finfo(dtype).tiny ** 0.75 for error in errors]

    def check(self, results, context=""):
        triples = zip(results, self.arrays, self.tolerances, strict=True)
        for number, (result, array, tolerance) in enumerate(triples):
            assert (result.dtype, result.shape) == (self.dtype, array.shape), context
            wrong = np.argwhere(~(np.abs(result - array) <= tolerance))
            if len(wrong):
                at = tuple(wrong[0])
                allowed = np.broadcast_to(tolerance, array.shape)[at]
                raise AssertionError(
                    f"result {number} has {len(wrong)} wrong elements; that at {wrong[0]} is "
                    f"{result[at]}, but must be within {allowed:.2g} of {array[at]}\n{context}"
                )
