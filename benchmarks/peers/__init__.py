"""The peers, one module for each library.

A module has `VERSION`, `set_threads`, `from_numpy`, `to_numpy` and `FORMS`. For each workload,
`FORMS` maps a name to a function that takes the workload's inputs, prepares whatever Edgewise may
prepare, and returns the call to time.
"""

from collections.abc import Callable
from typing import Any

# A library's tensor. The libraries are optional, so their types are not checked.
Tensor = Any
Timed = Callable[[], Any]
Forms = dict[str, dict[str, Callable[..., Timed]]]
