"""Random chains of edge and dense ops, each as a program and as a NumPy function."""

from dataclasses import dataclass

import numpy as np
import reference
from cases import MESSAGES, REDUCES, format_type, pick

INDEX = "tensor<?xi64>"
FEATURES = [(), (1,), (3,), (8,), (12,), (20,), (70,), (2, 4), (4, 3), (8, 8), (3, 1), (2, 2, 3)]


@dataclass(frozen=True)
class Value:
    name: str
    # "nodes", "edges", or None for a parameter.
    rows: str
    features: tuple


class Chain:
    def __init__(self, rng, element, length):
        self.rng, self.element = rng, element
        self.sizes = {"nodes": pick(rng, [5, 23]), "edges": pick(rng, [0, 40, 40, 300, 300, 9000])}
        # The last node has no edges, and the first many.
        self.src, self.dst = rng.integers(0, self.sizes["nodes"] - 1, (2, self.sizes["edges"]))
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

    def evaluate(self, arrays):
        known = dict(zip(self.arguments, arrays, strict=True))
        for value, function, operands in self.steps:
            known[value] = function(*(known[operand] for operand in operands))
        return [known[value] for value in self.results]

    # Building blocks

    def add_argument(self, rows, features):
        value = Value(f"%a{len(self.arguments)}", rows, tuple(features))
        shape = (self.sizes[rows],) * bool(rows) if rows else ()
        array = self.rng.uniform(-1, 1, shape + value.features)
        self.arguments.append(value)
        self.arrays.append(np.asarray(array, reference.DTYPES[self.element]))
        self.marks.append(self.mark if self.rng.random() < 0.3 else "")
        return value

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
        constant = f"%k{len(self.lines)}"
        self.lines.append(f"{constant} = arith.constant {number:.1f} : {self.element}")
        shape = ((self.sizes[rows],) if rows else ()) + tuple(features)
        text = f"tensor.splat {constant}{f'[%{rows}]' if rows else ''} : $t"
        return self.emit(rows, features, text, lambda: np.full(shape, number))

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

    def elementwise(self, op, function, *operands):
        names = ", ".join(f"${number}" for number in range(len(operands)))
        return self.emit(
            operands[0].rows, operands[0].features, f"{op} {names} : $t", function, *operands
        )

    def away_from_zero(self, x):
        return self.elementwise("math.exp", np.exp, self.elementwise("math.tanh", np.tanh, x))

    def pick_ends(self):
        ends = [("%src, %dst", self.src, self.dst)] * 3 + [("%dst, %src", self.dst, self.src)]
        return pick(self.rng, ends)

    # Each returns a new value computed from x, or None if it does not apply.

    def make_unary(self, x):
        options = [("math.tanh", np.tanh), ("math.sin", np.sin), ("arith.negf", np.negative)]
        return self.elementwise(*pick(self.rng, options), x)

    def make_binary(self, x):
        y = self.find(x.rows, x.features)
        options = [
            ("addf", np.add),
            ("subf", np.subtract),
            ("mulf", np.multiply),
            ("divf", np.divide),
        ]
        name, function = pick(self.rng, options)
        return self.elementwise(
            f"arith.{name}", function, x, self.away_from_zero(y) if name == "divf" else y
        )

    def make_bias(self, x):
        if not x.rows:
            return None
        bias = self.add_argument(None, x.features)
        text = "linalg.broadcast ins($0 : $t0) outs($1 : $t1) dimensions = [0]"
        spread = self.emit(
            x.rows, x.features, text, lambda b, x: np.broadcast_to(b, x.shape), bias, x
        )
        return self.elementwise(
            *pick(self.rng, [("arith.mulf", np.multiply), ("arith.maximumf", np.maximum)]),
            x,
            spread,
        )

    def make_matmul(self, x):
        if not x.rows or len(x.features) != 1:
            return None
        w = self.add_argument(None, (x.features[0], pick(self.rng, [1, 7, 16, 21])))
        text = "linalg.matmul ins($0, $1 : $t0, $t1) outs($2 : $t2) -> $t"
        start = self.splat(x.rows, w.features[1:], 0.5)
        return self.emit(x.rows, w.features[1:], text, lambda x, w, c: x @ w + c, x, w, start)

    def make_reduce(self, x):
        rank = bool(x.rows) + len(x.features)
        if not rank:
            return None
        axis = int(self.rng.integers(rank)) if self.rng.random() < 0.4 else rank - 1
        rows = x.rows if axis else None
        features = tuple(np.delete((0,) * bool(x.rows) + x.features, axis).tolist()[bool(rows) :])
        op, function = pick(self.rng, [("addf", np.sum)] * 2 + [("maximumf", np.max)])
        text = f"linalg.reduce {{ arith.{op} }} ins($0 : $t0) outs($1 : $t1) dimensions = [{axis}]"
        start = self.splat(rows, features, -2.0)
        return self.emit(rows, features, text, lambda x, _: function(x, axis, initial=-2), x, start)

    def make_reshape(self, x):
        if not x.rows or not x.features:
            return None
        size = int(np.prod(x.features))
        if len(x.features) > 1:
            features = (size,)
            text = f"tensor.collapse_shape $0 [[0], {list(range(1, len(x.features) + 1))}] : $t0 into $t"
        else:
            outer = pick(self.rng, [n for n in range(1, size + 1) if size % n == 0])
            features = (outer, size // outer)
            text = f"tensor.expand_shape $0 [[0], [1, 2]] output_shape [%{x.rows}, {outer}, {size // outer}] : $t0 into $t"
        return self.emit(x.rows, features, text, lambda x: x.reshape(len(x), *features), x)

    def make_transpose(self, x):
        if not x.rows or len(x.features) != 2:
            return None
        text = "linalg.transpose ins($0 : $t0) outs($1 : $t1) permutation = [0, 2, 1]"
        like = self.splat(x.rows, x.features[::-1], 0.0)
        return self.emit(x.rows, like.features, text, lambda x, _: x.transpose(0, 2, 1), x, like)

    def make_slice_and_concat(self, x):
        if not x.rows or len(x.features) != 1 or x.features[0] < 3 or self.rng.random() < 0.5:
            return None
        size = x.features[0] // 2
        text = f"tensor.extract_slice $0[0, 1] [%{x.rows}, {size}] [1, 2] : $t0 to $t"
        part = self.emit(x.rows, (size,), text, lambda x: x[:, 1::2], x)
        text = "tensor.concat dim(1) $0, $1 : ($t0, $t1) -> $t"
        return self.emit(
            x.rows, (size + x.features[0],), text, lambda *both: np.hstack(both), part, x
        )

    def make_dropout(self, x):
        number = len(self.lines)
        self.lines.append(f"%p{number} = arith.constant 0.25 : f32")
        self.lines.append(f"%seed{number} = arith.constant {number} : i64")
        text = f"ew.dropout $0, %p{number}, %seed{number} : ($t0, f32, i64) -> $t"
        return self.emit(
            x.rows, x.features, text, lambda x: reference.dropout(np.asarray(x), 0.25, number), x
        )

    def make_gather(self, x):
        if x.rows != "nodes":
            return None
        name, index = pick(self.rng, [("%src", self.src), ("%dst", self.dst)])
        return self.emit(
            "edges",
            x.features,
            f"ew.gather $0, {name} : ($t0, {INDEX}) -> $t",
            lambda x: x[index],
            x,
        )

    def make_send_uv(self, x):
        if x.rows != "nodes":
            return None
        y, message = self.find("nodes", self.thin(x.features)), pick(self.rng, MESSAGES[:3])
        names, src, dst = self.pick_ends()
        text = f"ew.send_uv {message} $0, $1, {names} : ($t0, $t1, {INDEX}, {INDEX}) -> $t"
        return self.emit(
            "edges",
            x.features,
            text,
            lambda x, y: reference.send_uv(message, x, y, src, dst, "f64")[0],
            x,
            y,
        )

    def make_softmax(self, x):
        if x.rows != "edges":
            return None
        name, index = pick(self.rng, [("%src", self.src), ("%dst", self.dst), ("%dst", self.dst)])
        text = f"ew.edge_softmax $0, {name} : ($t0, {INDEX}) -> $t"
        return self.emit(
            "edges", x.features, text, lambda x: reference.edge_softmax(x, index, "f64")[0], x
        )

    def make_send_ue_recv(self, x):
        if not x.rows:
            return None
        other = self.find("nodes" if x.rows == "edges" else "edges", self.thin(x.features))
        message, reduce = pick(self.rng, MESSAGES[:3]), pick(self.rng, REDUCES)
        names, src, dst = self.pick_ends()
        text = f"ew.send_ue_recv {message} {reduce} $0, $1, {names} ties = split : ($t0, $t1, {INDEX}, {INDEX}) -> $t"

        def function(x, y):
            return reference.send_ue_recv(message, reduce, x, y, src, dst, "f64")[0]

        return self.emit(
            "nodes", x.features, text, function, *((x, other) if x.rows == "nodes" else (other, x))
        )

    def make_segment_reduce(self, x):
        if x.rows != "edges":
            return None
        reduce = pick(self.rng, REDUCES)
        text = f"ew.segment_reduce {reduce} $0, %dst out_size %nodes ties = split : ($t0, {INDEX}) -> $t"

        def function(x):
            return reference.segment_reduce(reduce, x, self.dst, "f64", self.sizes["nodes"])[0]

        return self.emit("nodes", x.features, text, function, x)
