"""Matrix products, and `einsum`."""

import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from edgewise._elements import FLOATS, promote, widen
from edgewise._tracing import elementwise, reductions, shapes
from edgewise._tracing.elementwise import cast, format_map, list_operands
from edgewise._tracing.numbers import Extent, fix, peek, unify
from edgewise._tracing.trace import Value, check_tensor


class _Factor(NamedTuple):
    """A tensor with a label for each axis."""

    value: Value
    labels: list[Hashable]

    def get_extent(self, label: Hashable) -> Extent:
        return self.value.shape[self.labels.index(label)]

    def keep(self, labels: Sequence[Hashable]) -> "_Factor":
        """Sums along the other axes."""
        others = [axis for axis, label in enumerate(self.labels) if label not in labels]
        summed = reductions.reduce("sum", self.value, others, False) if others else self.value
        return _Factor(summed, [label for label in self.labels if label in labels])

    def arrange(self, labels: Sequence[Hashable]) -> Value:
        """Returns the tensor with these axes, of extent 1 where it has none."""
        order = [self.labels.index(label) for label in labels if label in self.labels]
        key = tuple(slice(None) if label in self.labels else None for label in labels)
        return shapes.index(shapes.transpose(self.value, order), key)


def _contract(left: _Factor, right: _Factor, labels: Sequence[Hashable]) -> Value:
    """Sums the products along the axes that are not among `labels`, which both must have."""
    trace = left.value.trace
    element = promote([left.value.element, right.value.element])
    if element in ("f16", "bf16", "f32"):
        element = trace.get_autocast() or element
    wide = element if element in FLOATS else widen(element)
    shape = [(left if label in left.labels else right).get_extent(label) for label in labels]
    # The columns become features, even if they were the rows of a transposed weight.
    for axis, label in enumerate(labels):
        if label not in left.labels and (axis or len(left.labels) == 1):
            shape[axis] = fix(shape[axis])
    trace.multiplied_rows += shape[:1]

    loops = [*labels, *(label for label in left.labels if label not in labels)]
    maps = ", ".join(
        format_map(len(loops), [loops.index(label) for label in own])
        for own in (left.labels, right.labels, labels)
    )
    inputs = list_operands([cast(left.value, wide), cast(right.value, wide)])
    start = list_operands([trace.emit_filled(0, shape, wide)])
    op = f"linalg.contract indexing_maps = [{maps}] ins({inputs}) outs({start}) -> $type"
    product = cast(trace.emit_tensor(op, shape, wide), element)
    keeps_rows = bool(labels) and left.labels[0] == labels[0] and labels[0] not in right.labels
    return product.made_by(
        lambda own: _contract(left._replace(value=own), right, labels),
        [left.value] * keeps_rows,
        [right.value],
    )


def matmul(first: Any, second: Any) -> Value:
    """As in NumPy, the axes before the last two are a batch, and broadcast."""
    left, right = check_tensor("an operand of @", first), check_tensor("an operand of @", second)
    rows, columns = ["row"] * (left.ndim > 1), ["column"] * (right.ndim > 1)
    batches = [list(range(2 - each.ndim, 0)) for each in (left, right)]
    shared = zip(left.shape[:-2][::-1], right.shape[:-2][::-1], strict=False)
    if (
        0 in (left.ndim, right.ndim)
        or unify(left.shape[-1], right.shape[len(batches[1])]) is None
        or any(unify(*pair) is None and 1 not in pair for pair in shared)
    ):
        raise ValueError(f"cannot multiply matrices of the shapes {left.shape} and {right.shape}")
    if left.multiply_early and right.ndim == 2 and peek(right.shape[1]) < peek(right.shape[0]):
        return left.multiply_early(right)
    labels = [*max(batches, key=len), *rows, *columns]
    return _multiply(
        _Factor(left, [*batches[0], *rows, "depth"]),
        _Factor(right, [*batches[1], "depth", *columns]),
        labels,
    ).arrange(labels)


def _read_labels(term: str, count: int) -> list[Hashable]:
    """The `count` axes under an ellipsis are numbered from the last, as they broadcast."""
    before, ellipsis, after = term.partition("...")
    return [*before, *(range(-count, 0) if ellipsis else ()), *after]


def _parse(equation: str, operands: Sequence[Value]) -> tuple[list[_Factor], list[Hashable]]:
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if not all(re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", term) for term in [*terms, output]):
        raise ValueError(f"the equation is {equation!r}, but must be like 'ei,eio->eo'")
    if len(terms) != len(operands):
        raise ValueError(f"{equation!r} names {len(terms)} operands, but there are {len(operands)}")

    factors = []
    for term, value in zip(terms, operands, strict=True):
        labels = _read_labels(term, value.ndim - len(term.replace("...", "")))
        if len(labels) != value.ndim:
            raise ValueError(f"{term!r} does not label a tensor of the shape {value.shape}")
        if len(set(labels)) < len(labels):
            raise ValueError(f"{term!r} takes a diagonal; stack its elements with ew.stack")
        factors.append(_Factor(value, labels))

    if not arrow:
        once = [letter for letter in inputs if letter.isalpha() and inputs.count(letter) == 1]
        output = "..." + "".join(sorted(once))
    known = {label for factor in factors for label in factor.labels}
    result = _read_labels(output, sum(isinstance(label, int) for label in known))
    if len(set(result)) < len(result) or not known.issuperset(result):
        raise ValueError(f"the result of {equation!r} must have distinct labels of its operands")
    return factors, result


def _multiply(left: _Factor, right: _Factor, needed: Sequence[Hashable]) -> _Factor:
    """Returns the product, with those of the `needed` labels that either has."""
    for label in [label for label in left.labels if label in right.labels]:
        extents = left.get_extent(label), right.get_extent(label)
        if unify(*extents) is not None:
            continue
        if 1 not in extents:
            raise ValueError(f"the axis {label!r} has the extents {extents[0]} and {extents[1]}")
        # An extent of 1 broadcasts.
        others = [own for own in (*left.labels, *right.labels) if own != label]
        left, right = (left.keep(others), right) if extents[0] == 1 else (left, right.keep(others))

    left, right = left.keep([*needed, *right.labels]), right.keep([*needed, *left.labels])
    labels = [label for label in needed if label in left.labels or label in right.labels]
    if set(labels).issuperset(left.labels):
        product = elementwise.arithmetic("mul", left.arrange(labels), right.arrange(labels))
        return _Factor(product, labels)
    return _Factor(_contract(left, right, labels), labels)


def einsum(equation: Any, operands: Sequence[Any]) -> Value:
    """Multiplies the operands from the first to the last."""
    if not isinstance(equation, str):
        raise TypeError(f"the equation is a {type(equation).__name__}, but must be a string")
    factors, result = _parse(equation, [check_tensor("an operand", each) for each in operands])
    product, *rest = factors
    while rest:
        factor, *rest = rest
        needed = dict.fromkeys([*result, *(label for later in rest for label in later.labels)])
        product = _multiply(product, factor, list(needed))
    return product.keep(result).arrange(result)
