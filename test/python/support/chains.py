"""Random chains of edge and dense ops.

Each step has two spellings: a line of IR, and a Python function. The function takes `f`, which is
`edgewise` or PyTorch under its names, and `g`, the graph, so it serves as the reference and as a
program for `@ew.jit`.
"""

import operator
from dataclasses import dataclass

import numpy as np
import reference
import torch
from cases import MESSAGES, REDUCES, format_type, pick
from rounding import Expected
from torch_reference import TORCH, TorchGraph, align

INDEX = "tensor<?xi64>"
FEATURES = [(), (1,), (3,), (8,), (12,), (20,), (70,), (2, 4), (4, 3), (8, 8), (3, 1), (2, 2, 3)]
WIDTHS = [1, 7, 16, 21, 48, 128]
ARITHMETIC = {
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "divf": operator.truediv,
}


@dataclass(frozen=True)
class Value:
    name: str
    # The index that counts its rows, such as "nodes" or "edges", or None for a parameter.
    rows: str
    features: tuple


def _fill(f, like, number):
    return f.where(like == like, number, like)


class Chain:
    """`length` ops or groups of ops, each of which a `make_` method adds.

    If `keeps_rows`, no reshape changes what the rows are, as sharding requires.
    """

    def __init__(self, rng, element, length, keeps_rows=False):
        self.rng, self.element, self.keeps_rows = rng, element, keeps_rows
        self.dtype = reference.DTYPES[element]
        self.sizes = {
            "nodes": pick(rng, [5, 23, 23, 1500]),
            "edges": pick(rng, [0, 40, 40, 40, 300, 300, 300, 9000]),
        }
        # The last nodes have no edges, nor has the second. The first has many.
        ends = rng.integers(0, min(self.sizes["nodes"] - 1, 22), (2, self.sizes["edges"]))
        self.src, self.dst = np.where(ends == 1, 2, ends)
        self.dst[rng.random(len(self.dst)) < 0.4] = 0
        self.mark = pick(rng, ["", " {ew.static}"])
        self.arguments, self.arrays, self.marks = [], [], []
        self.lines, self.steps = [], []
        self.pool = [self.add_argument("nodes", pick(rng, FEATURES))]
        makers = [getattr(self, name) for name in dir(self) if name.startswith("make_")]
        while len(self.pool) <= length:
            x = self.pool[-1] if rng.random() < 0.7 else pick(rng, self.pool)
            if made := pick(rng, makers)(x):
                self.pool.append(made)
        self.results = [self.pool[-1], *([pick(rng, self.pool)] if rng.random() < 0.3 else [])]
        self.cotangents = [self.draw(value) for value in self.results]

    def add_unused_result(self):
        """Adds a result whose gradient is NaN even for a cotangent of 0, and gives it none."""
        x = pick(self.rng, self.pool)
        self.results.append(self.apply("math.sqrt", self.combine("subf", x, x)))

    # The program, and its meaning

    def type(self, value):
        return format_type(("?",) * bool(value.rows) + value.features, self.element)

    def write_program(self):
        arguments = [
            f"{value.name}: {self.type(value)}{mark}"
            for value, mark in zip(self.arguments, self.marks, strict=True)
        ]
        arguments += [f"%src: {INDEX}{self.mark}", f"%dst: {INDEX}{self.mark}"]
        types = ", ".join(map(self.type, self.results))
        return "\n".join(
            [
                f"func.func @main({', '.join(arguments)}) -> ({types}) {{",
                "%c0 = arith.constant 0 : index",
                f"%nodes = tensor.dim %a0, %c0 : {self.type(self.arguments[0])}",
                f"%edges = tensor.dim %src, %c0 : {INDEX}",
                *self.lines,
                f"return {', '.join(value.name for value in self.results)} : {types}",
                "}",
            ]
        )

    @property
    def inputs(self):
        return [*self.arrays, self.src, self.dst]

    @property
    def gradient_flags(self):
        """With these, the tools take `inputs` and `cotangents`, and return what `expect` has."""
        return ["--with-results", "--grad=" + ",".join(map(str, range(len(self.arrays))))]

    def call(self, f, g, tensors):
        known = dict(zip(self.arguments, tensors, strict=True))
        for value, function, operands in self.steps:
            known[value] = function(f, g, *(known[operand] for operand in operands))
        return [known[value] for value in self.results]

    def call_torch(self, tensors):
        return self.call(TORCH, TorchGraph(self.src, self.dst, self.sizes["nodes"]), tensors)

    def evaluate(self, arrays):
        results = self.call_torch([torch.tensor(array, dtype=torch.float64) for array in arrays])
        return [result.numpy() for result in results]

    def differentiate(self, call, dtype):
        """Returns the results that have cotangents, and each argument's gradient or None."""
        leaves = [torch.tensor(array, dtype=dtype, requires_grad=True) for array in self.arrays]
        results = call(leaves)[: len(self.cotangents)]
        cotangents = [torch.tensor(array, dtype=dtype) for array in self.cotangents]
        gradients = torch.autograd.grad(results, leaves, cotangents, allow_unused=True)
        return [None if each is None else each.detach().numpy() for each in (*results, *gradients)]

    def differentiate_again(self, call, order):
        """Returns each gradient, of order 2 and up, of the last one's product with a direction."""
        rng = np.random.default_rng(order)
        leaves = [
            torch.tensor(each, requires_grad=True) for each in (*self.arrays, *self.cotangents)
        ]
        count = len(self.arrays)
        outputs, seeds = call(leaves[:count])[: len(self.cotangents)], leaves[count:]
        for step in range(order):
            total = sum((each * seed).sum() for each, seed in zip(outputs, seeds, strict=True))
            # Whether a gradient of 0 is None differs, and this makes it neither.
            total = total + sum((leaf**4).sum() * 0 for leaf in leaves)
            outputs = torch.autograd.grad(
                total, leaves[: len(leaves) if step else count], create_graph=step < order - 1
            )
            seeds = [torch.tensor(rng.uniform(-1, 1, each.shape)) for each in outputs]
        return [each.numpy() for each in outputs]

    def find_tangents(self, call):
        rng = np.random.default_rng(0)
        leaves = tuple(map(torch.tensor, self.arrays))
        tangents = tuple(torch.tensor(rng.uniform(-1, 1, each.shape)) for each in leaves)
        return [each.numpy() for each in call(leaves, tangents)]

    def fill_gaps(self, outcome):
        """Puts zeros for each gradient that is None."""
        arrays = [*self.cotangents, *self.arrays]
        return [
            np.zeros_like(like) if each is None else each
            for each, like in zip(outcome, arrays, strict=True)
        ]

    def expect(self, with_gradients):
        """Returns what PyTorch gives in f64: the results, and then perhaps the gradients."""

        def compute():
            if not with_gradients:
                return self.evaluate(self.arrays)
            return self.fill_gaps(self.differentiate(self.call_torch, torch.float64))

        return self.expect_from(compute)

    def expect_from(self, compute):
        return Expected(compute, self.dtype, max(*self.sizes.values(), *WIDTHS))

    # Building blocks

    def get_shape(self, value):
        return ((self.sizes[value.rows],) if value.rows else ()) + value.features

    def draw(self, value, limit=1):
        return np.asarray(self.rng.uniform(-limit, limit, self.get_shape(value)), self.dtype)

    def add_argument(self, rows, features, limit=1):
        value = Value(f"%a{len(self.arguments)}", rows, tuple(features))
        self.arguments.append(value)
        self.arrays.append(self.draw(value, limit))
        self.marks.append(self.mark if self.rng.random() < 0.3 else "")
        return value

    def define(self, text):
        """Adds a line that is no step. Returns the name of its value."""
        name = f"k{len(self.lines)}"
        self.lines.append(f"%{name} = {text}")
        return name

    def emit(self, rows, features, text, function, *operands):
        """In `text`, $0 is the first operand, $t0 its type, and $t the result's type."""
        value = Value(f"%v{len(self.lines)}", rows, tuple(features))
        for number, operand in enumerate(operands):
            text = text.replace(f"${number}", operand.name).replace(
                f"$t{number}", self.type(operand)
            )
        self.lines.append(f"{value.name} = {text.replace('$t', self.type(value))}")
        self.steps.append((value, function, operands))
        return value

    def splat(self, rows, features, number):
        """In Python, this is the number itself."""
        constant = self.define(f"arith.constant {number:.8e} : {self.element}")
        text = f"tensor.splat %{constant}{f'[%{rows}]' if rows else ''} : $t"
        return self.emit(rows, features, text, lambda f, g: number)

    def find(self, rows, features):
        """Returns an earlier value of that shape, or a new argument."""
        known = [value for value in self.pool if (value.rows, value.features) == (rows, features)]
        return (
            pick(self.rng, known)
            if known and self.rng.random() < 0.7
            else self.add_argument(rows, features)
        )

    def thin(self, features):
        return pick(
            self.rng, [features, features, (), features[1:], (*features[:-1], 1)[: len(features)]]
        )

    def apply(self, op, x):
        name = op.removeprefix("math.")

        def function(f, g, x):
            return -x if op == "arith.negf" else getattr(f, name)(x)

        return self.emit(x.rows, x.features, f"{op} $0 : $t", function, x)

    def combine(self, name, x, y):
        """`y` may be a number."""
        y = y if isinstance(y, Value) else self.splat(x.rows, x.features, y)

        def function(f, g, x, y):
            return f.maximum(x, y) if name == "maximumf" else ARITHMETIC[name](x, y)

        return self.emit(x.rows, x.features, f"arith.{name} $0, $1 : $t", function, x, y)

    def subtract_ends(self, x):
        """A matmul may be distributed over this, and then each side is rounded by itself."""
        ends = self.gather(x, "src"), self.gather(x, "dst")

        def function(f, g, x, y):
            return x * 1.0 - y * 1.0 if f is TORCH else x - y

        return self.emit("edges", x.features, "arith.subf $0, $1 : $t", function, *ends)

    def relu(self, x):
        zero = self.splat(x.rows, x.features, 0.0)
        is_off = self.define(f"arith.cmpf ole, {x.name}, {zero.name} : {self.type(x)}")
        booleans = self.type(x).replace(self.element, "i1")
        text = f"arith.select %{is_off}, $1, $0 : {booleans}, $t"
        return self.emit(x.rows, x.features, text, lambda f, g, x, _: f.relu(x), x, zero)

    def spread(self, x, like, axes):
        """Broadcasts `x` along the `axes` that `like` has besides. Python does that by itself."""
        rank = len(self.get_shape(like))
        key = tuple(None if axis in axes else slice(None) for axis in range(rank))
        text = f"linalg.broadcast ins($0 : $t0) outs($1 : $t1) dimensions = {list(axes)}"
        return self.emit(like.rows, like.features, text, lambda f, g, x, _: x[key], x, like)

    def add_bias(self, x, name):
        return self.combine(name, x, self.spread(self.add_argument(None, x.features), x, [0]))

    def multiply(self, x, columns, start):
        w = self.add_argument(None, (x.features[0], columns), min(1, 2 * x.features[0] ** -0.5))
        text = "linalg.matmul ins($0, $1 : $t0, $t1) outs($2 : $t2) -> $t"
        start = self.splat(x.rows, (columns,), start)
        return self.emit(x.rows, (columns,), text, lambda f, g, x, w, c: x @ w + c, x, w, start)

    def sum(self, x, axis):
        return self.reduce(x, axis, "addf", 0.0, lambda f, g, x, _: x.sum(axis))

    def reduce(self, x, axis, op, start, function):
        rows = x.rows if axis else None
        features = tuple(np.delete(self.get_shape(x), axis).tolist()[bool(rows) :])
        text = f"linalg.reduce {{ arith.{op} }} ins($0 : $t0) outs($1 : $t1) dimensions = [{axis}]"
        return self.emit(rows, features, text, function, x, self.splat(rows, features, start))

    def normalize(self, x):
        """LayerNorm, written out."""

        def average(x):
            return self.combine("divf", self.sum(x, 1), float(x.features[0]))

        centred = self.combine("subf", x, self.spread(average(x), x, [1]))
        variance = average(self.combine("mulf", centred, centred))
        scale = self.apply("math.rsqrt", self.combine("addf", variance, 2**-10))
        x = self.combine("mulf", centred, self.spread(scale, x, [1]))
        return self.add_bias(self.add_bias(x, "mulf"), "addf")

    def reshape(self, x, rows, features):
        """As `x.reshape(-1, *features)`: the rows are computed from the number of elements."""
        count = self.define(f"tensor.dim {x.name}, %c0 : {self.type(x)}")
        old, new, *extents = (
            self.define(f"arith.constant {extent} : index")
            for extent in (np.prod(x.features, dtype=int), np.prod(features, dtype=int), *features)
        )
        total = self.define(f"arith.muli %{count}, %{old} : index")
        count = self.define(f"arith.divsi %{total}, %{new} : index")
        shape_type = f"tensor<{1 + len(features)}xindex>"
        listed = ", ".join(f"%{name}" for name in (count, *extents))
        shape = self.define(f"tensor.from_elements {listed} : {shape_type}")
        if not rows:
            rows = count
            self.sizes[rows] = int(np.prod(self.get_shape(x)) // np.prod(features))
        text = f"tensor.reshape $0(%{shape}) : ($t0, {shape_type}) -> $t"
        return self.emit(rows, features, text, lambda f, g, x: x.reshape(-1, *features), x)

    def slice(self, x, offset, size):
        """Along the last axis."""
        features = (*x.features[:-1], size)
        offsets, sizes = [0] * len(features) + [offset], ", ".join(map(str, features))
        strides = [1] * len(offsets)
        text = f"tensor.extract_slice $0{offsets} [%{x.rows}, {sizes}] {strides} : $t0 to $t"
        return self.emit(x.rows, features, text, lambda f, g, x: x[..., offset : offset + size], x)

    def concat(self, parts):
        """Along the last axis."""
        *outer, _ = parts[0].features
        names, types = (", ".join(f"${kind}{at}" for at in range(len(parts))) for kind in ("", "t"))
        text = f"tensor.concat dim({len(outer) + 1}) {names} : ({types}) -> $t"
        features = (*outer, sum(part.features[-1] for part in parts))
        return self.emit(
            parts[0].rows, features, text, lambda f, g, *all: f.concat(all, -1), *parts
        )

    def look_up(self, features, limit=1):
        """Returns a table's row for each edge, by a type that follows from its ends."""
        table = self.add_argument(None, (4, *features), limit)
        mask = self.define("arith.constant 3 : i64")
        masks = self.define(f"tensor.splat %{mask}[%edges] : {INDEX}")
        mixed = self.define(f"arith.addi %src, %dst : {INDEX}")
        types = self.define(f"arith.andi %{mixed}, %{masks} : {INDEX}")
        text = f"ew.gather $0, %{types} : ($t0, {INDEX}) -> $t"
        return self.emit("edges", features, text, lambda f, g, t: t[(g.src + g.dst) & 3], table)

    def factorize(self, features):
        size = int(np.prod(features))
        outer = pick(self.rng, [n for n in range(1, size + 1) if size % n == 0])
        return outer, size // outer

    def gather(self, x, end):
        text = f"ew.gather $0, %{end} : ($t0, {INDEX}) -> $t"
        return self.emit("edges", x.features, text, lambda f, g, x: getattr(g, f"at_{end}")(x), x)

    def pick_ends(self):
        """Returns the ends in IR, and a function that turns `g` the same way."""
        forward, backward = ("%src, %dst", lambda g: g), ("%dst, %src", lambda g: g.reverse())
        return pick(self.rng, [forward] * 3 + [backward])

    def softmax(self, x, ends):
        names, turn = ends
        text = f"ew.edge_softmax $0, {names.split()[1]} : ($t0, {INDEX}) -> $t"
        return self.emit("edges", x.features, text, lambda f, g, x: turn(g).edge_softmax(x), x)

    def segment_reduce(self, x, ends, reduce):
        names, turn = ends
        text = f"ew.segment_reduce {reduce} $0, {names.split()[1]} out_size %nodes ties = split : ($t0, {INDEX}) -> $t"
        return self.emit("nodes", x.features, text, lambda f, g, x: turn(g).reduce(x, reduce), x)

    # Each returns a new value computed from x, or None if it does not apply.

    def make_unary(self, x):
        op = pick(self.rng, ["math.tanh", "math.sin", "arith.negf", None])
        return self.apply(op, x) if op else self.relu(x)

    def make_binary(self, x):
        y, name = self.find(x.rows, x.features), pick(self.rng, list(ARITHMETIC))
        if name == "divf":
            y = self.apply("math.exp", self.apply("math.tanh", y))
        return self.combine(name, x, y)

    def make_repetition(self, x):
        """One subexpression, written as both operands of an op."""
        op = pick(self.rng, ["math.tanh", "math.sin", "src"])
        if op == "src" and x.rows != "nodes":
            return None
        both = [self.gather(x, op) if op == "src" else self.apply(op, x) for _ in range(2)]
        return self.combine(pick(self.rng, ["addf", "mulf", "maximumf"]), *both)

    def make_bias(self, x):
        return self.add_bias(x, pick(self.rng, ["mulf", "maximumf"])) if x.rows else None

    def make_matmul(self, x):
        if not x.rows or len(x.features) != 1:
            return None
        return self.multiply(x, pick(self.rng, WIDTHS[:4]), 0.5)

    def make_mlp(self, x):
        if not x.rows or len(x.features) != 1:
            return None
        if x.rows == "nodes" and self.rng.random() < 0.7:
            x = self.subtract_ends(x)
        # The emulator takes too long for wide layers on many rows.
        widths = WIDTHS[1:] if self.sizes[x.rows] <= 300 else WIDTHS[1:4]
        for layer in range(self.rng.integers(1, 4)):
            x = self.multiply(self.relu(x) if layer else x, pick(self.rng, widths), 0.0)
            x = self.add_bias(x, "addf") if self.rng.random() < 0.6 else x
        return self.normalize(x) if self.rng.random() < 0.5 else x

    def make_edge_network(self, x):
        """A layer on both ends of each edge and on its own features, and perhaps its sum."""
        if not x.rows or len(x.features) != 1:
            return None
        nodes = x if x.rows == "nodes" else self.find("nodes", (pick(self.rng, WIDTHS[1:4]),))
        own = x if x.rows == "edges" else self.find("edges", (pick(self.rng, WIDTHS[:4]),))
        parts = [self.gather(nodes, "src"), self.gather(nodes, "dst"), own]
        if self.rng.random() < 0.3:
            parts[0] = self.subtract_ends(nodes)
        h = self.make_mlp(self.concat([parts[at] for at in self.rng.permutation(3)]))
        if self.rng.random() < 0.4:
            h = self.combine("mulf", h, self.spread(self.find("edges", ()), h, [1]))
        if self.rng.random() < 0.3:
            return h
        # The edges may keep a state, which a later layer reads.
        self.pool.append(self.combine("addf", h, self.find("edges", h.features)))
        return self.make_segment_reduce(h)

    def make_gate(self, x):
        """Two windows of the last axis, which may overlap."""
        if not x.rows or not x.features or x.features[-1] < 2:
            return None
        size = int(self.rng.integers(1, x.features[-1]))
        gate, value = (
            self.slice(x, int(self.rng.integers(x.features[-1] - size + 1)), size) for _ in range(2)
        )
        return self.combine("mulf", self.apply("math.tanh", gate), value)

    def make_concat(self, x):
        if not x.rows or not x.features or x.features[-1] > 70:
            return None
        other = self.find(x.rows, (*x.features[:-1], pick(self.rng, [1, 3, 8])))
        return self.concat([x, other] if self.rng.random() < 0.5 else [other, x])

    def make_lookup(self, x):
        return self.combine("mulf", x, self.look_up(x.features)) if x.rows == "edges" else None

    def make_typed_matmul(self, x):
        if not x.rows or len(x.features) != 1 or x.features[0] > 48:
            return None
        x = x if x.rows == "edges" else self.gather(x, "src")
        columns = pick(self.rng, WIDTHS[: 5 if self.sizes["edges"] <= 300 else 4])
        w = self.look_up((*x.features, columns), x.features[0] ** -0.5)
        maps = ", ".join(
            f"affine_map<(e, o, i) -> ({axes})>" for axes in ("e, i", "e, i, o", "e, o")
        )
        text = (
            f"linalg.contract indexing_maps = [{maps}] ins($0, $1 : $t0, $t1) outs($2 : $t2) -> $t"
        )

        def function(f, g, x, w, _):
            return f.einsum("ei,eio->eo", x, w)

        return self.emit(
            "edges", (columns,), text, function, x, w, self.splat("edges", (columns,), 0.0)
        )

    def make_written_softmax(self, x):
        if x.rows != "edges":
            return None
        ends = ("%src, %dst", lambda g: g)
        most = self.segment_reduce(x, ends, "max")
        if self.rng.random() < 0.5:
            text = "ew.stop_gradient $0 : $t"
            most = self.emit("nodes", x.features, text, lambda f, g, x: x.detach(), most)
        powers = self.apply("math.exp", self.combine("subf", x, self.gather(most, "dst")))
        total = self.combine("addf", self.segment_reduce(powers, ends, "sum"), 2**-60)
        return self.combine("divf", powers, self.gather(total, "dst"))

    def make_elementary_function(self, x):
        positive = self.apply("math.exp", self.apply("math.tanh", x))
        name = pick(self.rng, ["log", "log1p", "cos", "atan2", "powf"])
        if name not in ("atan2", "powf"):
            return self.apply(f"math.{name}", positive)

        def function(f, g, x, y):
            return f.atan2(x, y) if name == "atan2" else x**y

        other = self.apply("math.tanh", self.find(x.rows, x.features))
        return self.emit(x.rows, x.features, f"math.{name} $0, $1 : $t", function, positive, other)

    def make_reduce(self, x):
        shape = self.get_shape(x)
        if not shape:
            return None
        axis = int(self.rng.integers(len(shape))) if self.rng.random() < 0.4 else len(shape) - 1
        if self.rng.random() < 0.7 or not shape[axis]:
            return self.reduce(x, axis, "addf", -2.0, lambda f, g, x, start: x.sum(axis) + start)

        def function(f, g, x, start):
            most = x.amax(axis)
            return f.maximum(most, _fill(f, most, start))

        return self.reduce(x, axis, "maximumf", -2.0, function)

    def make_reshape(self, x):
        if not x.rows or not x.features:
            return None
        if len(x.features) > 1:
            groups = [[0], list(range(1, len(x.features) + 1))]
            text = f"tensor.collapse_shape $0 {groups} : $t0 into $t"
            return self.emit(
                x.rows, (int(np.prod(x.features)),), text, lambda f, g, x: x.flatten(1), x
            )
        outer, inner = self.factorize(x.features)
        text = f"tensor.expand_shape $0 [[0], [1, 2]] output_shape [%{x.rows}, {outer}, {inner}] : $t0 into $t"
        return self.emit(
            x.rows, (outer, inner), text, lambda f, g, x: x.reshape(x.shape[0], outer, inner), x
        )

    def make_reshape_with_dynamic_rows(self, x):
        if not x.rows or self.keeps_rows:
            return None
        outer, inner = self.factorize(x.features)
        if self.rng.random() < 0.5:
            return self.reshape(x, x.rows, (outer, inner))
        split = self.make_bias(self.reshape(x, None, (inner,)))
        return self.reshape(split, x.rows, x.features)

    def make_transpose(self, x):
        if not x.rows or len(x.features) != 2:
            return None
        text = "linalg.transpose ins($0 : $t0) outs($1 : $t1) permutation = [0, 2, 1]"
        like = self.splat(x.rows, x.features[::-1], 0.0)
        return self.emit(
            x.rows, like.features, text, lambda f, g, x, _: x.permute(0, 2, 1), x, like
        )

    def make_slice_and_concat(self, x):
        if not x.rows or len(x.features) != 1 or x.features[0] < 3 or self.rng.random() < 0.5:
            return None
        size = x.features[0] // 2
        text = f"tensor.extract_slice $0[0, 1] [%{x.rows}, {size}] [1, 2] : $t0 to $t"
        part = self.emit(x.rows, (size,), text, lambda f, g, x: x[:, 1::2], x)
        text = "tensor.concat dim(1) $0, $1 : ($t0, $t1) -> $t"
        return self.emit(
            x.rows, (size + x.features[0],), text, lambda f, g, *both: f.concat(both, 1), part, x
        )

    def make_dropout(self, x):
        seed = len(self.lines)
        p, name = (
            self.define(f"arith.constant {each}") for each in ("0.25 : f32", f"{seed} : i64")
        )
        text = f"ew.dropout $0, %{p}, %{name} : ($t0, f32, i64) -> $t"
        return self.emit(x.rows, x.features, text, lambda f, g, x: f.dropout(x, 0.25, seed=seed), x)

    def make_gather(self, x):
        return self.gather(x, pick(self.rng, ["src", "dst"])) if x.rows == "nodes" else None

    def make_send_uv(self, x):
        if x.rows != "nodes":
            return None
        y, message = self.find("nodes", self.thin(x.features)), pick(self.rng, MESSAGES[:3])
        names, turn = self.pick_ends()
        text = f"ew.send_uv {message} $0, $1, {names} : ($t0, $t1, {INDEX}, {INDEX}) -> $t"

        def function(f, g, x, y):
            return turn(g).send_uv(x, align(y, x.ndim), message)

        return self.emit("edges", x.features, text, function, x, y)

    def make_softmax(self, x):
        return self.softmax(x, self.pick_ends()) if x.rows == "edges" else None

    def make_attention(self, x):
        """A softmax that weighs messages, spelled without `send_ue_recv`."""
        if x.rows != "nodes" or not x.features:
            return None
        ends, heads = self.pick_ends(), x.features[:-1]
        weights = self.softmax(self.find("edges", heads), ends)
        if not self.keeps_rows and self.rng.random() < 0.5:
            x = self.reshape(x, "nodes", x.features)
        values = self.gather(x, "src")
        messages = self.combine("mulf", values, self.spread(weights, values, [len(x.features)]))
        return self.segment_reduce(messages, ends, "sum")

    def make_send_ue_recv(self, x):
        if not x.rows:
            return None
        other = self.find("nodes" if x.rows == "edges" else "edges", self.thin(x.features))
        message, reduce = pick(self.rng, MESSAGES[:3]), pick(self.rng, REDUCES)
        names, turn = self.pick_ends()
        text = f"ew.send_ue_recv {message} {reduce} $0, $1, {names} ties = split : ($t0, $t1, {INDEX}, {INDEX}) -> $t"

        def function(f, g, *both):
            rank = 1 + len(x.features)
            return turn(g).send_ue_recv(*(align(each, rank) for each in both), message, reduce)

        return self.emit(
            "nodes", x.features, text, function, *((x, other) if x.rows == "nodes" else (other, x))
        )

    def make_segment_reduce(self, x):
        if x.rows != "edges":
            return None
        return self.segment_reduce(x, self.pick_ends(), pick(self.rng, REDUCES))

    def make_aggregators(self, x):
        """A costly message with many readers, as in PNA."""
        if x.rows != "edges" or self.rng.random() < 0.5:
            return None
        for _ in range(self.rng.integers(1, 8)):
            x = self.apply("math.tanh", self.combine("addf", x, 0.25))
        total = self.make_segment_reduce(x)
        for _ in range(self.rng.integers(1, 6)):
            other = self.combine("mulf", x, self.find("edges", x.features))
            total = self.combine("addf", total, self.make_segment_reduce(other))
        return total
