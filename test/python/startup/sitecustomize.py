"""scripts/test has every Python of the tests import this first."""

import gc

# At the default, collections slow the imports of PyTorch and PyG, which many tests' processes do.
gc.set_threshold(100_000)
