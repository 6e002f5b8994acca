"""An entry of a program, compiled when first needed, and likewise its gradients."""

from collections.abc import Sequence

from edgewise import _cache, _native

# The positions of the arguments whose gradients are asked for; none for the entry itself.
Wanted = tuple[int, ...]


class Routine:
    def __init__(
        self,
        source: bytes,
        name: str,
        entry: str,
        device: str,
        shapes: Sequence[Sequence[int]] | None = None,
    ) -> None:
        """The code is specialised on the feature extents of `shapes`, one for each argument."""
        self._source = source
        self._name = name
        self._entry = entry
        self._device = device
        self._shapes = None if shapes is None else [list(shape) for shape in shapes]
        self._functions: dict[Wanted, _native.Function] = {}

    def parse(self, wanted: Wanted = ()) -> _native.Program:
        return _native.Program(
            self._source, self._name, self._entry, list(wanted), self._device, self._shapes
        )

    def get(self, wanted: Wanted) -> _native.Function:
        """A gradient takes the entry's arguments, and then a cotangent for each float result."""
        function = self._functions.get(wanted)
        if function is None:
            features = [shape[1:] for shape in self._shapes or ()]
            recipe = (self._source, self._name, self._entry, self._device, features, wanted)
            # A choice between devices rests on the machine and on the first call's sizes.
            persist = self._device != "auto"
            function = _cache.get_function(recipe, lambda: self.parse(wanted).compile(), persist)
            self._functions[wanted] = function
        return function
