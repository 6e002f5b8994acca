"""PyG's layers and tools, and whole models."""

import copy

import edgewise as ew
import pytest
import torch
from eager import NODES, WIDTH, differentiate, draw, draw_edges
from sampling import choose_seeds

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NUM_LAYERS, NUM_MODELS = 57, 16


@pytest.fixture(autouse=True)
def double_precision():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def compare(module, call, inputs=()):
    outcomes = []
    for own in (ew.accelerate(copy.deepcopy(module), min_edges=0), copy.deepcopy(module)):
        torch.manual_seed(1)
        outcomes.append(differentiate(call(own), [*inputs, *own.parameters()], 1))
    torch.testing.assert_close(*outcomes, rtol=1e-8, atol=1e-8)
    return ew.explain(call, module, min_edges=0).kernels


@pytest.mark.on_test_device
@pytest.mark.parametrize("number", choose_seeds(NUM_LAYERS))
def test_layers(real_models, number):
    layers = real_models.layers
    names = list(layers.LAYERS)
    # A quick run takes the first numbers, which this spreads over the alphabet.
    name = names[number * 4 % len(names)]
    layer, arguments = layers.LAYERS[name](40, 240, 16)
    inputs = [each for each in layers.tensors(arguments) if each.requires_grad]
    assert compare(layer, lambda own: own(*arguments), inputs) or name == "WLConv"


@pytest.mark.on_test_device
@pytest.mark.parametrize("number", choose_seeds(NUM_MODELS))
def test_models(real_models, number):
    names = list(real_models.models.MODELS)
    model, data = real_models.models.build(names[-number % len(names) - 1], True, torch.float64)
    assert compare(model, lambda own: own(data))


@pytest.mark.on_test_device
@pytest.mark.parametrize("form", ["batch", "EdgeIndex", "adj_t"])
def test_other_forms_of_input(pyg, form):
    x, edges = draw(NODES, WIDTH), draw_edges()
    if form == "batch":
        x = draw(3, NODES, WIDTH)
    elif form == "EdgeIndex":
        edges = pyg.EdgeIndex(edges, sparse_size=(NODES, NODES))
    else:
        edges = pyg.utils.to_torch_csr_tensor(edges, size=(NODES, NODES))
    for layer in (pyg.nn.GCNConv(WIDTH, 3), pyg.nn.SAGEConv(WIDTH, 3)):
        assert compare(layer, lambda own: own(x, edges), [x.requires_grad_()])


def test_to_hetero(pyg):
    kinds = [("a", "to", "b"), ("b", "to", "a")]
    x, edges = {end: draw(NODES, WIDTH) for end in "ab"}, {kind: draw_edges() for kind in kinds}
    model = ew.accelerate(pyg.nn.GraphSAGE(WIDTH, 3, 1), min_edges=0)
    typed = ew.accelerate(pyg.nn.to_hetero(model, (list(x), kinds)), enabled=False)
    assert compare(typed, lambda own: own(x, edges))


def test_an_explainer(pyg):
    model, x, edges = pyg.nn.GCN(WIDTH, 3, 2), draw(NODES, WIDTH), draw_edges()
    masks = []
    for own in (copy.deepcopy(model), ew.accelerate(model, min_edges=0)):
        torch.manual_seed(1)
        explainer = pyg.explain.Explainer(
            own,
            pyg.explain.GNNExplainer(epochs=3),
            "model",
            {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"},
            node_mask_type="attributes",
            edge_mask_type="object",
        )
        explanation = explainer(x, edges, index=2)
        masks.append([explanation.node_mask, explanation.edge_mask])
    torch.testing.assert_close(*masks)
