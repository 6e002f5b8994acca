"""The choice of devices, against trying every placement under the model of docs/places.md."""

import itertools
import re
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest
from conftest import BUILD, ROOT, Tool
from sampling import choose_seeds

CORES, SMS, CALLS = 8, 108, 100


@dataclass(eq=False)
class Tensor:
    name: str
    is_static: bool
    width: int
    # An argument's place; other tensors have that of their kernel.
    place: int | None = None


@dataclass
class Kernel:
    inputs: list[Tensor]
    result: Tensor
    multiplications: int
    is_reduction: bool
    pin: int | None


def name_place(place):
    return f"cuda:{place - 1}" if place else "cpu"


class Program:
    """Random sweeps, each of which is one kernel. Place 0 is the host."""

    def __init__(self, rng, num_places):
        self.rows = int(10 ** rng.uniform(2, 6))
        self.edges = self.rows * int(rng.integers(1, 40))
        self.is_graph_static = rng.random() < 0.5
        self.arguments = [
            Tensor(
                f"%a{n}", rng.random() < 0.3, rng.choice([1, 16, 256]), draw_place(rng, num_places)
            )
            for n in range(3)
        ]
        tensors, self.kernels = list(self.arguments), []
        for n in range(rng.integers(2, 8)):
            inputs = [tensors[-rng.integers(1, 3)], *rng.choice(tensors, rng.integers(2))]
            inputs = list(dict.fromkeys(inputs))
            is_reduction = rng.random() < 0.4
            width = max(t.width for t in inputs)
            inputs = [t for t in inputs if t.width in (1, width)]
            is_static = all(t.is_static for t in inputs) and (
                self.is_graph_static or not is_reduction
            )
            tensors.append(Tensor(f"%k{n}", is_static, width))
            pin = int(rng.integers(num_places)) if rng.random() < 0.2 else None
            self.kernels.append(
                Kernel(inputs, tensors[-1], rng.choice([1, 8, 200]), is_reduction, pin)
            )
        self.result_place = draw_place(rng, num_places)

    def write_type(self, tensor, place=None):
        label = f', #ew.data<place = "{name_place(place)}">' if place else ""
        return f"tensor<{self.rows}x{tensor.width}xf32{label}>"

    def write_kernel(self, kernel):
        result, name = kernel.result, kernel.result.name
        here, there = ("source", "destination") if kernel.is_reduction else ("uniform",) * 2

        def access(tensor, domain):
            axis = "f" if tensor.width == result.width else "0"
            indexing = f"(f) -> ({axis})" if kernel.is_reduction else f"(r, f) -> (r, {axis})"
            return f"at {domain} {indexing} : {self.write_type(tensor)}"

        last = len(kernel.inputs) - 1
        widest = max(range(last + 1), key=lambda n: kernel.inputs[n].width)
        body = [f"%p0 = arith.mulf %in{widest}, %in{last - widest} : f32"]
        body += [
            f"%p{n} = arith.mulf %p{n - 1}, %in0 : f32" for n in range(1, kernel.multiplications)
        ]
        value = f"%p{kernel.multiplications - 1}"
        if kernel.is_reduction:
            body, value = [*body, f"%sum = sweep.reduce addf {value} : f32"], "%sum"
        pin = "" if kernel.pin is None else f'attributes {{ew.place = "{name_place(kernel.pin)}"}}'
        return f"""
          {name}_width = arith.constant {result.width} : index
          {name}_init = tensor.empty() : {self.write_type(result)}
          {name} = sweep.generic {"%graph extents(" if kernel.is_reduction else "extents(%rows,"} {name}_width)
              ins({", ".join(f"{t.name} {access(t, here)}" for t in kernel.inputs)})
              outs({name}_init {access(result, there)}) {pin} {{
          ^bb0({", ".join(f"%in{n}: f32" for n in range(last + 1))}):
            {" ".join(body)}
            sweep.yield {value} : f32
          }}"""

    def write(self):
        index, last = f"tensor<{self.edges}xi32>", self.kernels[-1].result
        mark = {False: "", True: " {ew.static}"}
        arguments = [f"{t.name}: {self.write_type(t)}{mark[t.is_static]}" for t in self.arguments]
        arguments += [f"%{end}: {index}{mark[self.is_graph_static]}" for end in ("src", "dst")]
        declared = [*(self.write_type(t, t.place) for t in self.arguments), index, index]
        return f"""func.func @main({", ".join(arguments)}) -> {self.write_type(last)} attributes
            {{ew.declared = ({", ".join(declared)}) -> {self.write_type(last, self.result_place)}}} {{
          %rows = arith.constant {self.rows} : index
          %graph = sweep.graph from %src in %rows : {index} to %dst in %rows : {index}
          {"".join(map(self.write_kernel, self.kernels))}
          return {last.name} : {self.write_type(last)}
        }}"""

    def time_kernel(self, kernel, place):
        edges = self.edges if kernel.is_reduction else 0
        points = edges or self.rows
        read, written = sum(t.width for t in kernel.inputs), kernel.result.width
        operations = points * written * (kernel.multiplications + kernel.is_reduction)
        traffic = 4 * (edges + points * read + self.rows * written)
        if place:
            return 10_000 + max(traffic / (14 * SMS), operations / (64 * SMS))
        fits_cache = 4 * (edges + self.rows * (read + written)) <= 16 << 20
        return 1_000 + max(
            traffic / (8 * CORES * (4 if fits_cache else 1)), operations / (32 * CORES)
        )

    def time(self, places):
        """Returns the nanoseconds of a call, given each kernel's place."""

        def share(is_static):
            return 1 / CALLS if is_static else 1

        total, groupings = 0, set()
        needed = {tensor: {tensor.place} for tensor in self.arguments}
        for kernel, place in zip(self.kernels, places, strict=True):
            total += self.time_kernel(kernel, place) * share(kernel.result.is_static)
            for tensor in [*kernel.inputs, kernel.result]:
                needed.setdefault(tensor, set()).add(place)
            if kernel.is_reduction:
                groupings.add(place)
        needed[self.kernels[-1].result].add(self.result_place)
        for tensor, at in needed.items():
            transfer = 10_000 + 4 * self.rows * tensor.width / 16
            total += (len(at) - 1) * transfer * share(tensor.is_static)
        for place in groupings:
            on_gpu = 100_000 + self.edges / (0.02 * SMS) + 2 * (10_000 + 4 * self.edges / 16)
            on_cpu = 1_000 + self.edges / (0.125 * CORES)
            total += (on_gpu if place else on_cpu) * share(self.is_graph_static)
        return total


def draw_place(rng, num_places):
    return int(rng.integers(num_places)) if rng.random() < 0.3 else 0


@pytest.mark.parametrize("gpus", [1, 2])
@pytest.mark.parametrize("seed", choose_seeds(100))
def test_the_choice_is_within_five_percent_of_the_best(seed, gpus):
    program = Program(np.random.default_rng([9, seed]), gpus + 1)
    flag = f"--sweep-assign-devices=machine=cores={CORES},gpus={gpus},sms={SMS},calls={CALLS}"
    placed = subprocess.check_output(
        [BUILD / "bin" / "edgewise-opt", flag], input=program.write(), text=True
    )
    names = [name_place(place) for place in range(gpus + 1)]
    chosen = tuple(names.index(name) for name in re.findall(r'ew.place = "(.*?)"', placed))
    options = [range(gpus + 1) if k.pin is None else [k.pin] for k in program.kernels]
    times = {places: program.time(places) for places in itertools.product(*options)}
    assert times[chosen] <= 1.05 * min(times.values())


def test_actual_sizes_decide(tool):
    def explain(edges):
        index = np.zeros(edges, np.int64)
        inputs = [np.zeros((1000, 256), np.float32), np.zeros(edges, np.float32), index, index]
        return tool.print(ROOT / "examples" / "spmm.mlir", inputs, "--explain", "--machine=gpus=1")

    assert re.search(r"k1 +cpu ", explain(100))
    assert re.search(r"k1 +cuda:0 ", explain(1_000_000))


def test_the_manual_shows_what_explain_draws():
    command = [Tool.path, "examples/maps.mlir", "--machine=gpus=1"]
    graph = subprocess.check_output([*command, "--explain=dot"], cwd=ROOT)
    drawn = subprocess.check_output(["dot", "-Tsvg"], input=graph).decode()
    shown = (ROOT / "docs" / "explain.svg").read_text()
    assert re.findall(">(.*)</text>", drawn) == re.findall(">(.*)</text>", shown)
    assert drawn.count('class="cluster"') == 2
