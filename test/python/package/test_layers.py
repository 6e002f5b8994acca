"""edgewise.nn, against PyTorch Geometric's layers."""

import copy
import gc
import itertools
import weakref

import edgewise as ew
import pytest
import torch

pytestmark = pytest.mark.on_test_device

LAYERS = [
    ("GCNConv", {}, ""),
    ("GCNConv", {"improved": True, "cached": True}, "weight"),
    ("GCNConv", {"add_self_loops": False, "bias": False}, "weight"),
    ("GCNConv", {"normalize": False, "aggr": "mean"}, ""),
    ("SAGEConv", {}, ""),
    ("SAGEConv", {"aggr": "max", "normalize": True}, "pair"),
    ("SAGEConv", {"aggr": "add", "project": True, "root_weight": False}, "size"),
    ("GINEConv", {"eps": 0.3, "train_eps": True}, "attr"),
    ("GINEConv", {"edge_dim": 5, "aggr": "mean"}, "attr pair"),
    ("GATConv", {"heads": 3}, ""),
    ("GATConv", {"heads": 2, "concat": False, "residual": True}, "pair alpha"),
    ("GATConv", {"heads": 2, "edge_dim": 5}, "attr"),
    ("GATConv", {"add_self_loops": False, "bias": False, "negative_slope": 0.5}, "size"),
    ("GATv2Conv", {"heads": 3}, "pair"),
    ("GATv2Conv", {"share_weights": True, "edge_dim": 5, "fill_value": 0.5}, "attr alpha"),
]


def make(library, name, channels=5, **options):
    first = (
        [torch.nn.Sequential(torch.nn.Linear(5, 4), torch.nn.Tanh())]
        if name == "GINEConv"
        else [channels, 4]
    )
    return getattr(library.nn, name)(*first, **options)


def make_call(traits, dtype=torch.float64):
    """The edges have duplicates and loops, and miss some nodes."""
    rand = lambda *shape: torch.rand(shape, dtype=dtype).add(0.1).requires_grad_()  # noqa: E731
    num_dst = 7 if {"pair", "size"} & {*traits.split()} else 12
    edge_index = torch.stack([torch.randint(11, (40,)), torch.randint(num_dst - 1, (40,))])
    edge_index = torch.cat(
        [edge_index[:, edge_index[0] != edge_index[1]], torch.tensor([[2, 3], [2, 3]])], 1
    )
    call = {"x": rand(12, 5), "edge_index": edge_index}
    leaves = [call["x"]]
    if "pair" in traits:
        leaves.append(rand(7, 5))
        call["x"] = tuple(leaves)
    if "size" in traits:
        call |= {"x": (call["x"], None), "size": (12, 7)}
    for trait, name, shape in [("weight", "edge_weight", ()), ("attr", "edge_attr", (5,))]:
        if trait in traits:
            leaves.append(call.setdefault(name, rand(edge_index.shape[1], *shape)))
    if "alpha" in traits:
        call["return_attention_weights"] = True
    return call, leaves


def make_both(pyg, name, options, traits):
    torch.manual_seed(0)
    channels = (5, 5) if "pair" in traits else 5
    mine, theirs = (make(library, name, channels, **options) for library in (ew, pyg))
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter)
    mine.load_state_dict(theirs.state_dict())
    return mine, theirs


def differentiate(layer, out, leaves):
    """Returns the result, and the gradients of a loss on it."""
    loss = (
        out.sin().sum() if torch.is_tensor(out) else out[0].sin().sum() + out[1][1].square().sum()
    )
    named = dict(enumerate(leaves)) | dict(layer.named_parameters())
    gradients = torch.autograd.grad(loss, [*named.values()], materialize_grads=True)
    return out, dict(zip(named, gradients, strict=True))


@pytest.mark.parametrize(("name", "options", "traits"), LAYERS)
def test_agrees_with_pyg(pyg, name, options, traits):
    layers = [layer.double() for layer in make_both(pyg, name, options, traits)]
    call, leaves = make_call(traits)
    torch.testing.assert_close(*(differentiate(layer, layer(**call), leaves) for layer in layers))


@pytest.mark.parametrize(("name", "options", "traits"), [LAYERS[at] for at in (1, 4, 7, 11, 13)])
def test_a_batch_of_features(pyg, name, options, traits):
    """PyG's attention takes no batch, so each member is a call of its own there."""
    mine, theirs = (layer.double() for layer in make_both(pyg, name, options, ""))
    call, _ = make_call(traits.replace("pair", ""))
    x = torch.rand(3, 12, 5, dtype=torch.float64, requires_grad=True)
    out = mine(**call | {"x": x})
    expected = torch.stack([theirs(**call | {"x": member}) for member in x])
    assert out.is_contiguous()
    torch.testing.assert_close(differentiate(mine, out, [x]), differentiate(theirs, expected, [x]))


@pytest.mark.parametrize("node_dim", [0, -2])
def test_a_batch_of_edge_features(pyg, node_dim):
    mine, theirs = make_both(pyg, "GINEConv", {"node_dim": node_dim}, "")
    call = torch.rand(4, 4, 5), torch.tensor([[0, 1, 2, 0], [1, 2, 0, 2]]), torch.rand(4, 4, 5)
    torch.testing.assert_close(mine(*call), theirs(*call))


@pytest.mark.filterwarnings("ignore:.*[Ss]parse")
@pytest.mark.parametrize("layout", [torch.sparse_coo, torch.sparse_csr, torch.sparse_csc])
@pytest.mark.parametrize(
    ("position", "traits"),
    [(1, ""), (2, ""), (6, "size"), (8, "pair vectors"), (10, "pair alpha"), (14, "vectors")],
)
def test_a_sparse_adj_t(pyg, position, traits, layout):
    mine, theirs = (layer.double() for layer in make_both(pyg, *LAYERS[position]))
    call, leaves = make_call(traits)
    src, dst = call.pop("edge_index")
    features = [5] * ("vectors" in traits)
    dense = torch.zeros(12 if torch.is_tensor(call["x"]) else 7, 12, *features).double()
    dense[dst, src] = torch.rand(len(src), *features).double()

    out = mine(edge_index=dense.to_sparse(layout=layout, dense_dim=len(features)), **call)
    # PyG cannot add loops to the other layouts in every case.
    expected = theirs(edge_index=dense.to_sparse(2), **call)
    if "alpha" in traits:
        assert out[1][0].layout is layout
        assert torch.equal(out[1][0].values(), out[1][1])
        torch.testing.assert_close(*(each[1][0].detach().to_dense() for each in (out, expected)))
        out, expected = out[0], expected[0]
    torch.testing.assert_close(
        differentiate(mine, out, leaves), differentiate(theirs, expected, leaves)
    )


def test_the_values_of_adj_t_get_gradients(pyg):
    mine, theirs = (layer.double() for layer in make_both(pyg, *LAYERS[2]))
    call, (_, weight) = make_call("weight")
    adj_t = torch.sparse_coo_tensor(
        call["edge_index"].flip(0), weight, (12, 12), check_invariants=True
    )
    torch.testing.assert_close(
        differentiate(mine, mine(call["x"], adj_t), [weight]),
        differentiate(theirs, theirs(**call), [weight]),
    )


@pytest.mark.parametrize(("name", "options", "traits"), [LAYERS[at] for at in (0, 4, 8, 9, 13)])
def test_autocast(pyg, name, options, traits):
    mine, theirs = make_both(pyg, name, options, traits)
    call, leaves = make_call(traits, torch.float32)
    with torch.autocast("cpu", torch.bfloat16):
        outs = [layer(**call) for layer in (mine, theirs)]
    torch.testing.assert_close(*outs, atol=0.1, rtol=0.05)
    gradients = [torch.autograd.grad(out.sum(), leaves) for out in outs]
    torch.testing.assert_close(*gradients, atol=0.5, rtol=0.1)


@pytest.mark.parametrize("name", ["GCNConv", "SAGEConv", "GATConv", "GATv2Conv"])
def test_lazy_copied_and_given_a_graph(pyg, name):
    call, _ = make_call("", torch.float32)
    lazy = make(ew, name, -1)
    out = lazy(**call)
    theirs = make(pyg, name)
    theirs.load_state_dict(lazy.state_dict())
    torch.testing.assert_close(out, theirs(**call))
    assert torch.equal(
        out, copy.deepcopy(lazy)(call["x"], ew.Graph(call["edge_index"], num_nodes=12))
    )
    with torch.inference_mode():
        assert torch.equal(out, lazy(call["x"], call["edge_index"].clone()))


@pytest.mark.parametrize("name", ["GATConv", "GATv2Conv"])
def test_attention_dropout(name):
    layer = make(ew, name, heads=8, dropout=0.6).double()
    call, leaves = make_call("alpha")

    def seeded(x):
        torch.manual_seed(1)
        return layer(x, call["edge_index"])

    assert torch.autograd.gradcheck(seeded, leaves, fast_mode=True)
    assert not torch.equal(seeded(call["x"]), layer(call["x"], call["edge_index"]))
    dropped, whole = layer(**call)[1][1], layer.eval()(**call)[1][1]
    torch.testing.assert_close(dropped, torch.where(dropped == 0, 0, whole / 0.4))
    assert 0.5 < (dropped == 0).double().mean() < 0.7


@pytest.mark.parametrize("loops", [False, True])
def test_edge_weights_in_a_column(pyg, loops):
    mine, theirs = (library.nn.GCNConv(3, 1, add_self_loops=loops) for library in (ew, pyg))
    mine.load_state_dict(theirs.state_dict())
    call = torch.rand(4, 3), torch.tensor([[0, 1, 2], [1, 2, 3]]), torch.rand(3, 1)
    torch.testing.assert_close(mine(*call), theirs(*call))


@pytest.mark.parametrize("name", ["GCNConv", "SAGEConv", "GINEConv", "GATConv", "GATv2Conv"])
def test_odd_shapes_give_pygs_result_or_an_error(pyg, name):
    options = {} if name in ("GCNConv", "SAGEConv") else {"edge_dim": 1}
    mine, theirs = make_both(pyg, name, options, "")
    edge_index = torch.tensor([[0, 1, 2, 0], [1, 2, 0, 2]])
    features = [torch.rand(3, 5), torch.rand(3, 1, 5)]
    features += [(features[0], torch.rand(shape)) for shape in [(3, 5), (3, 1, 5), (5,), (3, 1)]]
    shapes = [(4,), (4, 1), (4, 2), (4, 1, 1), (1,), (1, 4), (2, 2), ()]
    extras = [()] if name == "SAGEConv" else [(torch.rand(shape),) for shape in shapes]
    agreed = 0
    for x, extra in itertools.product(features, extras):
        try:
            out = mine(x, edge_index, *extra)
        except (ValueError, IndexError, RuntimeError):
            continue
        # PyG's GINEConv alone does not take a vector for one column.
        columns = [each.view(4, 1) if each.ndim == 1 else each for each in extra]
        torch.testing.assert_close(out, theirs(x, edge_index, *columns))
        agreed += 1
    assert agreed


def test_an_edge_index_gives_the_number_of_destinations(pyg):
    edge_index = pyg.EdgeIndex([[0, 6], [1, 2]], sparse_size=(7, 9))
    mine, theirs = (library.nn.SAGEConv(1, 2) for library in (ew, pyg))
    mine.load_state_dict(theirs.state_dict())
    x = torch.randn(7, 1)
    torch.testing.assert_close(mine((x, None), edge_index), theirs((x, None), edge_index))
    with pytest.raises(ValueError, match="x has 7 rows, but there are 9 destination nodes"):
        mine(x, edge_index)


def test_pygs_index_types(pyg):
    edge_index = pyg.EdgeIndex([[0, 1], [1, 0]])
    x = torch.tensor([[1.0], [2.0]], requires_grad=True)
    assert ew.Graph(edge_index).send_u_recv(x).tolist() == [[2], [1]]
    assert ew.Graph(pyg.EdgeIndex([[0], [1]], sparse_size=(4, 5))).num_dst == 5
    out = ew.send_u_recv(x, pyg.Index([0, 0]), edge_index[1])
    assert out.tolist() == [[1], [1]]
    assert torch.autograd.grad(out.sum(), x)[0].tolist() == [[2], [0]]

    mine, theirs = (library.nn.SAGEConv(1, 2) for library in (ew, pyg))
    mine.load_state_dict(theirs.state_dict())
    torch.testing.assert_close(mine(x, edge_index), theirs(x, edge_index))
    edge_index.as_tensor()[0, 1] = 0
    torch.testing.assert_close(mine(x, edge_index), theirs(x, edge_index.as_tensor()))


def test_an_edge_index_is_grouped_while_it_lives_unchanged():
    from edgewise.nn._graphs import get_graph

    x, edge_index = torch.eye(3), torch.tensor([[0], [1]])
    first = get_graph(edge_index, x, x)
    assert get_graph(edge_index, x, x) is first
    edge_index[1, 0] = 2
    second = weakref.ref(get_graph(edge_index, x, x))
    assert second().dst.tolist() == [2]
    del edge_index
    gc.collect()
    assert second() is None


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: make(ew, "SAGEConv", aggr="lstm"),
            ValueError,
            "SAGEConv does not support aggr='lstm'",
        ),
        (
            lambda: make(ew, "GCNConv", flow="target_to_source"),
            ValueError,
            "flow='target_to_source'",
        ),
        (lambda: make(ew, "GATConv", decomposed_layers=2), TypeError, "decomposed_layers"),
        (lambda: make(ew, "GATConv", fill_value="mul"), ValueError, "fill_value is 'mul'"),
        (
            lambda: make(ew, "GCNConv")(torch.ones(2, 5), torch.eye(2).to_sparse_bsr((1, 1))),
            TypeError,
            "adj_t has the layout torch.sparse_bsr, but must have one of",
        ),
        (
            lambda: make(ew, "SAGEConv")(torch.ones(2, 5), torch.ones(2, 2, 3).to_sparse(2)),
            ValueError,
            r"the values of adj_t have the shape \(4, 3\)",
        ),
        (
            lambda: make(ew, "SAGEConv")(torch.ones(2, 5), torch.ones(3, 2).to_sparse()),
            ValueError,
            "x has 2 rows, but there are 3 destination nodes",
        ),
        (
            lambda: make(ew, "SAGEConv")(
                (torch.ones(3, 2, 5), torch.ones(2, 5)), ew.Graph([0], [1])
            ),
            ValueError,
            "may differ only in their nodes and features",
        ),
        (
            lambda: make(ew, "GCNConv")(torch.ones(2, 5), torch.tensor([[0], [2]])),
            IndexError,
            "is 2",
        ),
        (
            lambda: make(ew, "GINEConv")(
                torch.ones(2, 5), torch.tensor([[0], [1]]), torch.ones(1, 3)
            ),
            ValueError,
            "set edge_dim",
        ),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
