"""SciPy's sparse matrices, which use one thread, and NumPy's BLAS, which obeys OMP_NUM_THREADS."""

import numpy as np
import scipy

from . import Forms, Tensor, Timed

VERSION = f"SciPy {scipy.__version__}"
from_numpy = to_numpy = np.asarray


def set_threads(count: int) -> None:
    del count


def csr(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    offsets = np.searchsorted(dst, np.arange(len(x) + 1)).astype(np.int32)
    matrix = scipy.sparse.csr_array((y, src.astype(np.int32), offsets), shape=(len(x), len(x)))
    return lambda: matrix @ x


def coo(x: Tensor, y: Tensor, src: Tensor, dst: Tensor) -> Timed:
    return lambda: scipy.sparse.coo_array((y, (dst, src)), shape=(len(x), len(x))) @ x


FORMS: Forms = {
    "weighted_sum": {"SciPy CSR": csr},
    "one_shot": {"SciPy COO": coo},
    "matmul": {"OpenBLAS": lambda x, w: lambda: x @ w},
}
