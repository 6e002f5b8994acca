"""PyG's tools treat the layers of edgewise.nn as they do PyG's own."""

import copy
import pickle
import subprocess
import sys

import edgewise as ew
import pytest
import torch
from test_layers import LAYERS, differentiate, make, make_both, make_call

EACH_LAYER = pytest.mark.parametrize(
    ("name", "options", "traits"), [LAYERS[at] for at in (0, 4, 7, 9, 13)]
)
STEPS = ["propagate", "message", "aggregate", "edge_update"]


def make_models(pyg, name, **options):
    def stack(library):
        layers = [(getattr(library.nn, name)(each, 5, **options), "x, e -> x") for each in (5, 5)]
        return pyg.nn.Sequential("x, e", [layers[0], torch.nn.Tanh(), layers[1]]).double()

    mine, theirs = stack(ew), stack(pyg)
    mine.load_state_dict(theirs.state_dict())
    return mine, theirs


@EACH_LAYER
def test_masks(pyg, name, options, traits):
    from torch_geometric.explain.algorithm.utils import clear_masks, set_masks

    call, leaves = make_call(traits.replace("pair", ""))
    mask = torch.randn(call["edge_index"].shape[1], dtype=torch.float64, requires_grad=True)
    results = []
    for layer in make_both(pyg, name, options, ""):
        set_masks(layer.double(), mask, call["edge_index"])
        results.append(differentiate(layer, layer(**call), [mask, *leaves]))
        clear_masks(layer)
        results.append(layer(**call))
    torch.testing.assert_close(results[:2], results[2:])


@EACH_LAYER
@pytest.mark.parametrize("step", STEPS)
def test_hooks(pyg, name, options, traits, step):
    mine, theirs = (layer.double() for layer in make_both(pyg, name, options, traits))
    call, _ = make_call(traits)
    for layer in (mine, theirs):
        getattr(layer, f"register_{step}_forward_hook")(lambda layer, inputs, out: out.sin())
    expected = theirs(**call)
    torch.testing.assert_close(copy.deepcopy(mine)(**call), expected)
    graph = ew.Graph(call["edge_index"], num_nodes=(12, len(expected)))
    torch.testing.assert_close(mine(**call | {"edge_index": graph}), expected)


def test_a_subclass_may_change_the_message(pyg):
    def make_subclass(library):
        class Squared(library.nn.SAGEConv):
            def message(self, x_j):
                return x_j * x_j

        return Squared(5, 4).double()

    mine, theirs = make_subclass(ew), make_subclass(pyg)
    mine.load_state_dict(theirs.state_dict())
    call, _ = make_call("")
    torch.testing.assert_close(mine(**call), theirs(**call))


@pytest.mark.parametrize(
    ("algorithm", "options"), [("GNNExplainer", {"epochs": 3}), ("AttentionExplainer", {})]
)
def test_explainers(pyg, algorithm, options):
    call, _ = make_call("")
    masks = []
    for model in make_models(pyg, "GATConv"):
        assert pyg.utils.get_num_hops(model) == 2
        explainer = pyg.explain.Explainer(
            model,
            getattr(pyg.explain, algorithm)(**options),
            "model",
            {"mode": "regression", "task_level": "node", "return_type": "raw"},
            edge_mask_type="object",
        )
        torch.manual_seed(0)
        masks.append(explainer(call["x"].detach(), call["edge_index"]).edge_mask)
    assert masks[1].any()
    torch.testing.assert_close(*masks)


class Wrapper(torch.nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x, edge_index):
        return self.layer(x, edge_index).relu()


@pytest.mark.parametrize("tool", ["to_hetero", "HeteroConv"])
@pytest.mark.parametrize(
    ("name", "options"), [("SAGEConv", {}), ("GATConv", {"heads": 3, "add_self_loops": False})]
)
def test_heterogeneous_graphs(pyg, tool, name, options):
    x = {"user": torch.rand(12, 5), "item": torch.rand(7, 5)}
    edges = make_call("pair")[0]["edge_index"]
    edges = {("user", "buys", "item"): edges, ("item", "suits", "user"): edges.flip(0)}

    def build(library):
        layer = make(library, name, (-1, -1), **options)
        if tool == "to_hetero":
            return pyg.nn.to_hetero(Wrapper(layer), (list(x), list(edges)))
        return pyg.nn.HeteroConv({kind: copy.deepcopy(layer) for kind in edges})

    mine, theirs = build(ew), build(pyg)
    expected = theirs(x, edges)
    mine.load_state_dict(theirs.state_dict())
    torch.testing.assert_close(mine(x, edges), expected)


LATE_IMPORT = """
import pickle, sys, torch
import edgewise.nn

layer, call, expected = pickle.load(sys.stdin.buffer)
torch.testing.assert_close(layer(**call), expected)
assert "torch_geometric" not in sys.modules

torch.jit.script = getattr(torch.jit, "script", lambda function: function)
from torch_geometric.nn import MessagePassing

assert isinstance(layer, MessagePassing)
layer.register_propagate_forward_hook(lambda layer, inputs, out: out * 0)
assert not layer(**call).any()
"""


def test_a_pickle_opens_without_pyg_and_joins_it_later(pyg):
    from torch_geometric.explain.algorithm.utils import clear_masks, set_masks

    mine, theirs = (layer.double() for layer in make_both(pyg, "GCNConv", {"bias": False}, ""))
    call, _ = make_call("")
    set_masks(mine, torch.ones(call["edge_index"].shape[1]), call["edge_index"])
    clear_masks(mine)
    stored = pickle.dumps((mine, call, theirs(**call).detach()))
    subprocess.run([sys.executable, "-c", LATE_IMPORT], input=stored, check=True)
