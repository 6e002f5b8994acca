"""One op on given arrays: its program, and what the reference says of it."""

from dataclasses import dataclass, field

import numpy as np
import reference

MESSAGES = ("add", "sub", "mul", "div")
REDUCES = ("sum", "mean", "max", "min")
OPS = ("send_ue_recv", "send_u_recv", "segment_reduce", "send_uv", "gather")

# Relative to the largest expected value.
TOLERANCES = {"f16": 2e-3, "bf16": 1.6e-2, "f32": 2e-5, "f64": 1e-12}


def get_element(array):
    return f"{array.dtype.kind}{8 * array.dtype.itemsize}"


def format_type(shape, element):
    return "tensor<" + "".join(f"{extent}x" for extent in shape) + element + ">"


@dataclass
class Case:
    """`op` is written as in IR, such as "send_ue_recv mul sum"."""

    op: str
    operands: list
    element: str = None
    out_size: int = None
    with_count: bool = False
    # Whether all operands but the first are static.
    is_static: bool = False
    ties: str = None
    # The element type of each operand, where the array does not tell it.
    elements: dict = field(default_factory=dict)
    # Returns an extent or "?", given its axis and value.
    declare: object = lambda axis, extent: extent if axis else "?"

    def __post_init__(self):
        self.operands = [np.asarray(operand) for operand in self.operands]
        self.element = self.element or self.elements.get(0) or get_element(self.operands[0])

    @property
    def inputs(self):
        return self.operands + ([] if self.out_size is None else [self.out_size])

    def compute_expected(self):
        name, *kinds = self.op.split()
        extra = {} if self.out_size is None else {"out_size": self.out_size}
        results = getattr(reference, name)(*kinds, *self.operands, self.element, **extra)
        return results[: 1 + self.with_count]

    def write_program(self, result_shapes):
        def write_type(shape, element):
            return format_type([self.declare(*pair) for pair in enumerate(shape)], element)

        types = [
            write_type(operand.shape, self.elements.get(index, get_element(operand)))
            for index, operand in enumerate(self.operands)
        ]
        marks = [""] + [" {ew.static}" if self.is_static else ""] * (len(types) - 1)
        arguments = [f"%a{index}: {type}{marks[index]}" for index, type in enumerate(types)]
        out_size = ""
        if self.out_size is not None:
            arguments.append("%size: index")
            out_size = "out_size %size"
        clauses = out_size + (f" ties = {self.ties}" if self.ties else "")
        results = ", ".join(map(write_type, result_shapes, [self.element, "i32"]))
        names = "%out, %count" if self.with_count else "%out"
        operands = ", ".join(f"%a{index}" for index in range(len(types)))
        return f"""
            func.func @main({", ".join(arguments)}) -> ({results}) {{
              {names} = ew.{self.op} {operands} {clauses} : ({", ".join(types)}) -> ({results})
              return {names} : {results}
            }}"""

    def run(self, tool, *flags):
        """Runs the op, checks it against the reference, and returns its results."""
        expected = self.compute_expected()
        program = self.write_program([result.shape for result in expected])
        results = tool.run(program, self.inputs, *flags, num_results=len(expected))
        for result, wanted in zip(results, expected, strict=True):
            assert_close(result, wanted, TOLERANCES.get(self.element), program)
        return results


def assert_close(actual, expected, tolerance, context=""):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), context
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected, context)
        return
    scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=1))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale, err_msg=context)


def pick(rng, options):
    return options[rng.integers(len(options))]


def draw_values(rng, shape, element):
    """Never near 0, so that they can be divisors in any type."""
    magnitudes = rng.uniform(1, 4 if reference.is_float(element) else 100, shape)
    return reference.convert(magnitudes * rng.choice([-1, 1], shape), element)


def draw_features(rng):
    """Returns two feature shapes that broadcast."""
    rank = pick(rng, [0, 1, 1, 1, 2, 2, 3])
    extents = [[], [1, 3, 7, 8, 16, 20, 33, 64, 100, 131, 256], [1, 2, 3, 4, 8, 17], [1, 2, 3, 5]]
    full = [pick(rng, extents[rank]) for _ in range(rank)]
    if rank and rng.random() < 0.03:
        full[rng.integers(rank)] = 0

    def thin():
        kept = full[rng.integers(rank + 1) :] if rng.random() < 0.3 else full
        return [1 if rng.random() < 0.25 else extent for extent in kept]

    return thin(), thin()


def draw_indices(rng, bound, count):
    """Uniform, sorted, or crowded onto a few nodes."""
    indices = rng.integers(0, max(bound, 1), count)
    style = rng.random()
    if style < 0.2:
        indices = np.sort(indices)
    elif style < 0.5:
        indices = np.where(rng.random(count) < 0.7, indices % 2, indices)
    return indices.astype(pick(rng, [np.int32, np.int64]))


def draw_case(rng, elements=tuple(reference.DTYPES), may_mix=True):
    name = pick(rng, OPS[:1] * 3 + OPS)
    element = pick(rng, elements)
    nodes = pick(rng, [1, 2, 9, 40, 300])
    edges = pick(rng, [0, 1, 7, 60, 60, 500, 500, 2000, 14000])
    is_reducing = name in OPS[:3]
    out_size = pick(rng, [None, None, 0, -3, 1, nodes + 5, nodes // 2]) if is_reducing else None
    rows = reference.count_rows(out_size, nodes) if is_reducing else pick(rng, [1, nodes, 17])

    left, right = draw_features(rng)
    src, dst = draw_indices(rng, nodes, edges), draw_indices(rng, rows, edges)
    shapes, indices, kinds = {
        "send_ue_recv": ([[nodes, *left], [edges, *right]], [src, dst], [MESSAGES, REDUCES]),
        "send_u_recv": ([[nodes, *left]], [src, dst], [REDUCES]),
        "segment_reduce": ([[edges, *left]], [dst], [REDUCES]),
        "send_uv": ([[nodes, *left], [rows, *right]], [src, dst], [MESSAGES]),
        "gather": ([[nodes, *left]], [src], []),
    }[name]
    own = [pick(rng, elements) if may_mix and rng.random() < 0.15 else element for _ in shapes]
    dynamic_share = pick(rng, [0, 0.5, 1])
    return Case(
        " ".join([name, *(pick(rng, options) for options in kinds)]),
        [draw_values(rng, *pair) for pair in zip(shapes, own, strict=True)] + indices,
        element,
        out_size,
        with_count=is_reducing and bool(rng.random() < 0.3),
        is_static=bool(rng.random() < 0.4),
        elements=dict(enumerate(own)),
        declare=lambda axis, extent: "?" if rng.random() < dynamic_share else extent,
    )
