"""Finds the recipe for a call of a PyTorch function, and remembers it."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from edgewise._aten.recipes import Recipe
from edgewise._aten.table import UnsupportedError
from edgewise._aten.templates import Describer, Reading, Template

_MAX_RECIPES = 4096
_MAX_CANDIDATES = 4
# More rows than this are not taken for a feature extent, which a probe would have to allocate.
_MAX_FEATURES = 4096


class Call(NamedTuple):
    recipe: Recipe
    operands: list[Any]
    floats: list[Any]


class Recipes:
    def __init__(self, check: Callable[[Recipe, list[float]], None] | None = None) -> None:
        """`check` raises an error for a recipe that is of no use."""
        self._check = check
        # A string says why there is none.
        self._recipes: dict[Template, Recipe | str] = {}

    def _try(self, template: Template, floats: list[float]) -> Recipe | str:
        try:
            with torch._C.DisableTorchFunction(), warnings.catch_warnings(action="ignore"):
                recipe = Recipe(template, floats)
                if self._check:
                    self._check(recipe, floats)
        # PyTorch raises errors of every kind. If the call is at fault, it will do so again.
        except Exception as error:
            return str(error).partition("\n")[0]
        return recipe

    def _find(self, reading: Reading, function: Any, args: Any, kwargs: Any) -> Call | str:
        template = reading.read(function, args, kwargs)
        recipe = self._recipes.get(template)
        if recipe is None:
            if len(self._recipes) >= _MAX_RECIPES:
                self._recipes.clear()
            recipe = self._recipes[template] = self._try(template, reading.floats)
        return recipe if isinstance(recipe, str) else Call(recipe, reading.operands, reading.floats)

    def find(self, function: Any, args: Any, kwargs: Any, rows: int, describe: Describer) -> Call:
        """Raises an UnsupportedError if the call does not compile."""
        first = Reading(rows, describe)
        found = self._find(first, function, args, kwargs)
        if not isinstance(found, str):
            return found
        num_doubtful = min(first.num_candidates, _MAX_CANDIDATES) if rows <= _MAX_FEATURES else 0
        for lifts_floats in (True, False) if first.floats else (True,):
            for exempt in range(lifts_floats, 1 << num_doubtful):
                reading = Reading(rows, describe, exempt, lifts_floats)
                if not isinstance(call := self._find(reading, function, args, kwargs), str):
                    return call
        raise UnsupportedError(found)
