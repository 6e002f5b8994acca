"""Linear maps that a framework differentiates, although they are no compiled code."""

from __future__ import annotations

import abc
from typing import Any


class Linear(abc.ABC):
    """Treats all that follows axis 0 alike."""

    @abc.abstractmethod
    def run(self, rows: Any) -> Any:
        """Takes a tensor of PyTorch or an array of NumPy, and returns a new one of that kind."""

    @abc.abstractmethod
    def transpose(self) -> Linear: ...

    def pull_back(self, cotangent: Any) -> Any:
        """Runs the transpose where no higher derivative will be taken."""
        return self.transpose().run(cotangent)
