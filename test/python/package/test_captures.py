"""What a function reads besides its tensors: @ew.jit must give what Python would."""

import collections
import dataclasses
import enum
import functools
import json
import math
import operator
import os
import random
import types

import edgewise as ew
import numpy as np
import pytest
import torch

SCALE = 1.0
X = np.ones(1)


def count_functions():
    return sum(ew.cache_info()[:2])


class Block(torch.nn.Module):
    shared = 1.0

    def __init__(self):
        super().__init__()
        self.t, self.weight = 1.0, torch.nn.Parameter(torch.ones(1, dtype=torch.float64))

    @property
    def computed(self):
        return self.t

    def get_scale(self):
        return self.t

    def forward(self, x):
        return x * self.get_scale()


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = torch.nn.ModuleList([Block()])

    def forward(self, x):
        return x * self.blocks[0].t


@dataclasses.dataclass(slots=True)
class Slotted:
    t: float = 1.0


class Mode(enum.Enum):
    ONLY = 0

    def get_scale(self):
        return SCALE


def read_global(x):
    return x * SCALE


def import_inside(x):
    import os

    return x * float(os.environ["EDGEWISE_TEST_SCALE"])


def test_every_way_to_change_a_value(monkeypatch):
    net, slotted, box, table, array = Net(), Slotted(), types.SimpleNamespace(), {}, np.ones(1)
    block, module, queue, items = net.blocks[0], types.ModuleType("m"), collections.deque([1]), [1]
    nested = [[[[[[[[table]]]]]]]]
    helpers = [lambda x: x * box.t]

    def with_attribute(x):
        return x * with_attribute.t

    def with_default(x, t=1):
        return x * t

    functions = [
        net,
        block,
        block.forward,
        read_global,
        import_inside,
        with_attribute,
        with_default,
        functools.partial(lambda own, x: x * own.t, box),
        lambda x: x * cell,
        lambda x: x * Block.shared,
        lambda x: x * block.shared,
        lambda x: x * type(block).shared,
        lambda x: x * block.computed,
        lambda x: x * block.weight.item(),
        lambda x: x * slotted.t,
        lambda x: x * module.t,
        lambda x: x * vars(module)["t"],
        lambda x: x * globals()["SCALE"],
        lambda x: x * table.get("t"),
        lambda x: x * nested[0][0][0][0][0][0][0][0]["t"],
        lambda x: x * queue[0],
        lambda x: x * items[0],
        lambda x: x * float(array[0]),
        lambda x: x * operator.attrgetter("t")(box),
        lambda x: x * float(os.environ["EDGEWISE_TEST_SCALE"]),
        lambda x: helpers[0](x),
        lambda x: ew.jit(read_global)(x),
        lambda x, own=table: x * own["t"],
        lambda x: ew.concat([x * box.t for _ in range(1)]),
    ]
    calls = [functools.partial(ew.jit(function), X) for function in functions]
    calls += [
        functools.partial(ew.jit(function), X, argument)
        for function, argument in [
            (lambda x, kind: x * kind.shared, Block),
            (lambda x, mode: x * mode.get_scale(), Mode.ONLY),
            (lambda x, function: function(x), ew.jit(read_global)),
        ]
    ]
    for step, cell in enumerate([2.0, 3.5, 0.0, 1.0, 2.0]):
        block.t = box.t = slotted.t = module.t = with_attribute.t = cell
        table["t"] = array[0] = queue[0] = items[0] = block.weight.data[0] = cell
        with_default.__defaults__ = (cell,)
        monkeypatch.setattr(Block, "shared", cell)
        monkeypatch.setitem(globals(), "SCALE", cell)
        monkeypatch.setenv("EDGEWISE_TEST_SCALE", str(cell))
        before = count_functions()
        assert [call()[0] for call in calls] == [cell] * len(calls)
        assert step == 0 or count_functions() == before


@pytest.mark.parametrize("module", [random, np.random])
def test_each_call_draws_its_own_numbers(module):
    noisy = ew.jit(lambda x: x * module.random())
    module.seed(0)
    results = [noisy(X)[0] for _ in range(3)]
    module.seed(0)
    assert results == [module.random() for _ in range(3)]


def test_side_effects_happen_in_every_call():
    steps, log = 0, []

    @ew.jit
    def count(x):
        nonlocal steps
        steps += 1
        return x * steps

    assert [count(X)[0] for _ in range(4)] == [1, 2, 3, 4]
    logged = ew.jit(lambda x: log.append(1) or x * len(log))
    assert [logged(X)[0] for _ in range(3)] == [1, 2, 3]


def test_a_captured_dtype():
    convert = ew.jit(lambda x: x.to(dtype))
    for dtype in (np.float32, np.float16):
        assert convert(X).dtype == dtype


def test_a_captured_tensor_is_read_in_each_call():
    weight = torch.ones(2, requires_grad=True)
    scale = ew.jit(lambda x: x * weight + weight * x)
    scale(torch.tensor([1.0, 2.0])).sum().backward()
    assert weight.grad.tolist() == [2, 4]
    weight = torch.tensor([3.0, 4.0])
    assert scale(torch.ones(2)).tolist() == [6, 8]


def test_a_captured_graph_or_foreign_tensor_is_refused():
    weight, graph = torch.ones(2), ew.Graph([0], [1])
    for function in (lambda x: x * weight, lambda x: graph.at_src(x)):
        with pytest.raises(TypeError, match="pass it as an argument"):
            ew.jit(function)(np.ones(2))


def test_a_plain_function_is_traced_once(monkeypatch):
    settings, block = {"slope": 0.2, "activation": ew.leaky_relu}, Block()

    def helper(x):
        return settings["activation"](x, settings["slope"]) / math.sqrt(len(settings))

    traced = [ew.jit(each) for each in (lambda x: helper(x).to(np.float32), block.forward)]
    first = [function(X) for function in traced]
    monkeypatch.delattr(ew._jit, "Variant")
    assert [function(X) for function in traced] == first


def test_work_on_a_static_graph_is_kept_beside_a_captured_number():
    graph, x, shift = ew.Graph([0, 1, 1], [1, 0, 1]), np.ones(2), 1.0

    @ew.jit
    def normalized(graph, x):
        return graph.send_u_recv(x) * ew.rsqrt(graph.in_degree("float64") + shift)

    kernels = [line for line in normalized.explain(graph, x).splitlines() if "generated" in line]
    assert ["static" in line for line in kernels] == [True, False]
    for shift in (1.0, 3.0, 3.0, 1.0):
        np.testing.assert_allclose(normalized(graph, x), [1, 2] / np.sqrt(np.add([1, 2], shift)))
    assert "index_cast" not in normalized.ir(graph, x)


# Each takes a number, and gives another.
USES = [
    lambda n: 5 if isinstance(n, int) else 6,
    lambda n: 5 if isinstance(n, float) else 6,
    lambda n: 5 if type(n) is int else 6,
    lambda n: len(str(n)) + len(repr(n)),
    lambda n: len(f"{n:.2f}|{n}"),
    lambda n: len(json.dumps(n)),
    lambda n: abs(n) + (+n) - (-n),
    lambda n: round(n) + round(n, 1) + math.floor(n) + math.ceil(n) + math.trunc(n),
    lambda n: sum(divmod(n, 2)) + sum(divmod(7, n)),
    lambda n: max(n, 1) + min(n, 0.5) + 2**n,
    lambda n: math.sqrt(abs(n)) + math.exp(n),
    lambda n: float(np.tanh(n)) + np.float32(2) * n,
    lambda n: float(n).is_integer() + n.real + n.conjugate(),
    lambda n: (int(n) & 3) + (int(n) << 2),
    lambda n: {2: 5, 2.5: 6}.get(n, 7),
    lambda n: n in (2, 10.25),
]


@pytest.mark.parametrize("use", USES)
def test_a_number_argument_behaves_as_its_number(use):
    traced = ew.jit(lambda x, n: x * use(n))
    for number in (2, -3, 10, 2.5, -0.5, 10.25):
        assert traced(X, number)[0] == use(number)


def test_an_integer_argument_takes_a_modulus():
    function = ew.jit(lambda x, n: x * pow(n, 2, 5))
    assert [function(np.ones(1), n).item() for n in (2, 4)] == [4, 1]


def test_an_integer_argument_behaves_as_an_integer():
    traced = ew.jit(lambda x, n: x * (len([0] * n) + (n & 1) + (1 << n) + n.bit_length() + ~n))
    assert [traced(X, n)[0] for n in (2, 3)] == [5, 10]


@pytest.mark.parametrize("use", [lambda n: n, math.sqrt, np.sqrt])
def test_a_changing_number_does_not_recompile(use):
    traced = ew.jit(lambda x, n: x * use(n))
    traced(X, 0.5)
    before = count_functions()
    assert [traced(X, n)[0] for n in (1.0, 4.0, 9.0)] == [use(1.0), use(4.0), use(9.0)]
    assert count_functions() == before


def test_changing_counts_do_not_recompile():
    state = types.SimpleNamespace()

    @ew.jit
    def function(x, ids):
        rows = getattr(state, "rows")  # noqa: B009, to be traced in every call
        return ew.segment_sum(x, ids, num_segments=rows), x[:rows], x[rows]

    for state.rows in (2, 3, 4):
        before = count_functions()
        results = function(np.arange(5.0), np.zeros(5, int))
        assert [each.size for each in results] == [state.rows] * 2 + [1]
        assert state.rows == 2 or count_functions() == before


def test_a_graphs_methods_take_captured_tensors():
    graph, table = ew.Graph([0, 1, 2], [2, 2, 0]), np.array([1.0, 2.0, 4.0])
    for function, expected in [
        (lambda g, y: g.send_u_recv(table) + y, [5, 1, 4]),
        (lambda g, y: g.send_ue_recv(table, y, "add", "sum"), [5, 0, 5]),
        (lambda g, y: g.send_uv(y, table, "add"), [5, 5, 2]),
        (lambda g, y: g.reduce(table) + y, [5, 1, 4]),
        (lambda g, y: g.edge_softmax(table)[2:] + y[2:], [2]),
    ]:
        assert ew.jit(function)(graph, np.ones(3)).tolist() == expected
