"""What PyTorch does besides computing, which accelerated code must do too."""

import copy
import gc
import inspect
import io
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import edgewise as ew
import pytest
import torch
from eager import EDGES, NODES, WIDTH, add_up, check, differentiate, draw, draw_edges, list_garbage
from torch.utils.checkpoint import checkpoint

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def check_on_graph(function, **options):
    return check(function, draw(NODES, WIDTH), *draw_edges(), **options)


def pass_messages(x, src, dst):
    return add_up(x[src] * x[dst].sin(), dst)


class Layer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(WIDTH, WIDTH, dtype=torch.float64)

    def forward(self, x, edge_index):
        return pass_messages(self.linear(x), *edge_index)


def write_to_source(x, src, dst):
    messages = x[src] * x[dst]
    x.mul_(2)
    return add_up(messages, dst)


def write_after_the_scatter(x, src, dst):
    x += pass_messages(x, src, dst)
    return x.relu_()


def write_through_numpy(x, src, dst):
    x = x.detach().clone()
    messages = x[src] * 2
    array = x.numpy()
    later = x[src] * 3
    array += 1
    return add_up(messages + later, dst)


def write_to_an_index(x, src, dst):
    x = x.detach()
    first = x[src]
    src.data[0] = 1
    second = x[src]
    src.numpy()[1] = 2
    return add_up(first * second * x[src], dst)


def write_through_a_view(x, src, dst):
    messages = x[src] * x[dst]
    before, view = messages + 1, messages[:, 1:]
    view *= 3
    messages[0] = 5
    return add_up(messages * before, dst), view


def write_to_the_start(x, src, dst):
    out = torch.zeros_like(x)
    view = out.view(-1)
    other = torch.zeros_like(x)
    other.data[0] = 1
    return out.index_add_(0, dst, x[src]), view, other.index_add_(0, dst, x[src])


def write_to_zeros_that_are_gathered(x, src, dst):
    out = torch.zeros_like(x)
    before = out[src] + 1
    return out.index_add_(0, dst, x[src] * before), before * 2


def write_to_messages_that_were_fused(x, src, dst):
    messages = x[src] * x[dst]
    first = add_up(messages + 1, dst).cumsum(0)
    later = x[src] + messages.cumsum(1) + messages
    messages.mul_(2)
    return first, add_up(later * messages, dst)


def write_to_an_operand_that_was_returned(x, src, dst):
    first, second = torch.atleast_2d(x[src] * 2, messages := x[dst] * 3)
    second += 1
    return add_up(first * messages, dst)


def write_with_out(x, src, dst):
    x = x.detach().clone()
    messages = x[src] * 2
    torch.add(x, 1, out=x)
    later = x[src] * 3
    torch._foreach_mul_([x], 2)
    return add_up(messages + later, dst)


@pytest.mark.on_test_device
@pytest.mark.parametrize(
    "function", [own for name, own in globals().items() if name.startswith("write_")]
)
def test_writes(function):
    check_on_graph(function)


def test_a_write_after_the_call():
    def function(x, src, dst):
        x += ew.accelerate(pass_messages, min_edges=0)(x, src, dst)
        return x

    arguments = draw(NODES, WIDTH).requires_grad_(), *draw_edges()
    expected = differentiate(arguments[0] + pass_messages(*arguments), arguments[:1], 1)
    actual = differentiate(function(arguments[0].clone(), *arguments[1:]), arguments[:1], 1)
    torch.testing.assert_close(actual, expected)


class Cube(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x**3

    @staticmethod
    def backward(context, cotangent):
        return 7 * context.saved_tensors[0] * cotangent


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x

    @staticmethod
    def backward(context, cotangent):
        return -cotangent


class Gather(torch.autograd.Function):
    @staticmethod
    def forward(context, x, index):
        context.index = index
        return x[index]

    @staticmethod
    def backward(context, cotangent):
        return 5 * add_up(cotangent, context.index), None


@pytest.mark.parametrize("custom", [Cube, Reverse])
def test_custom_functions(custom):
    def function(x, src, dst):
        messages = custom.apply(x[src] * x[dst]) * Gather.apply(x, src)
        return custom.apply(add_up(messages, dst))

    check_on_graph(function, order=2)


def test_a_hook_on_messages_that_were_fused():
    def function(x, src, dst):
        messages = x[src] * x[dst]
        out = add_up(messages.tanh(), dst).cumsum(0)
        messages.register_hook(lambda gradient: gradient * 3)
        return out

    check_on_graph(function)


def test_gradients_by_edge_vectors():
    def function(x, src, dst):
        vectors = x[src] - x[dst]
        energy = add_up(vectors.cos(), dst).cumsum(0).square().sum()
        return torch.autograd.grad(energy, [vectors, x], create_graph=True)

    check_on_graph(function, order=2)


def test_a_gradient_that_is_required_later():
    def function(x, src, dst):
        x = x.detach()
        messages = x[src] * 2
        x.requires_grad_()
        return add_up(messages, dst)

    check_on_graph(function, order=0)


def test_messages_that_outlive_the_call():
    def function(x, src, dst):
        messages = x[src] * x[dst]
        return add_up(messages.tanh(), dst).cumsum(0), messages

    x, edges, gradients = draw(NODES, WIDTH).requires_grad_(), draw_edges(), []
    for own in (function, ew.accelerate(function, min_edges=0)):
        out, messages = own(x, *edges)
        messages.retain_grad()
        out.sum().backward()
        gradients.append(messages.grad)
    torch.testing.assert_close(*gradients)


def test_independent_results_are_differentiated_in_turn():
    x, (src, dst) = draw(NODES, WIDTH), draw_edges()
    weights = [draw(WIDTH).requires_grad_() for _ in range(2)]
    with ew.accelerated(min_edges=0):
        rows = x[src]
        results = [add_up(rows * own.exp(), dst) for own in weights]
        del rows
    for result, own in zip(results, weights, strict=True):
        result.sum().backward()
        torch.testing.assert_close(own.grad, x[src].sum(0) * own.detach().exp())


@pytest.mark.parametrize("use_reentrant", [False, True])
@pytest.mark.parametrize("place", ["inside", "outside", "around a part"])
def test_checkpoints(place, use_reentrant):
    def fast(function):
        return ew.accelerate(function, min_edges=0)

    def step(wrap):
        def inside(x):
            return add_up(checkpoint(torch.sin, x[src] * x[dst], use_reentrant=use_reentrant), dst)

        def outside(x):
            return checkpoint(wrap(pass_messages), x, src, dst, use_reentrant=use_reentrant)

        leaf = x.clone().requires_grad_()
        {"inside": wrap(inside), "outside": outside}.get(place, wrap(outside))(
            leaf
        ).sin().sum().backward()
        return leaf.grad

    x, (src, dst) = draw(NODES, WIDTH), draw_edges()
    torch.testing.assert_close(step(fast), step(lambda function: function))


def test_grad_modes():
    def function(x, src, dst):
        with torch.no_grad():
            constant = x[src] * x[dst]
        messages = x[src].exp()
        with torch.inference_mode():
            kept = add_up(x[dst].sin() * messages, src)
        return add_up(messages * constant, dst), kept.clone(), messages.detach()

    check_on_graph(function)


def test_autocast():
    def function(x, w, src, dst):
        with torch.autocast("cpu", torch.bfloat16):
            messages = (x[src] * x[dst]) @ w
        return add_up(messages.float() @ w, dst), messages

    x, w = (torch.randint(-2, 3, (rows, WIDTH)).float() for rows in (NODES, WIDTH))
    check(function, x, w, *draw_edges(), order=0)


def test_torch_func():
    fast, edges = ew.accelerate(pass_messages, min_edges=0), draw_edges()
    x = draw(3, NODES, WIDTH)
    actual, expected = (
        torch.vmap(torch.func.grad(lambda x, own=own: own(x, *edges).square().sum()))(x)
        for own in (fast, pass_messages)
    )
    torch.testing.assert_close(actual, expected)


def test_torch_compile_around_it():
    layer, x, edges = Layer(), draw(NODES, WIDTH), draw_edges()
    expected = layer(x, edges)
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True)
    with ew.accelerated(min_edges=0):
        torch.testing.assert_close(compiled(x, edges), expected)
    ew.accelerate(layer, min_edges=0)
    torch.testing.assert_close(compiled(x, edges), expected)


def test_a_compiled_part():
    part = torch.compile(torch.nn.Linear(WIDTH, WIDTH).double(), backend="aot_eager")
    check_on_graph(lambda x, src, dst: add_up(part(x[src] * x[dst]), dst))


def test_torch_export():
    layer, arguments = Layer(), (draw(NODES, WIDTH), draw_edges())
    expected = layer(*arguments)
    exported = torch.export.export(ew.accelerate(layer, min_edges=0), arguments)
    torch.testing.assert_close(exported.module()(*arguments), expected)


def test_a_transform_that_closes_over_messages():
    def function(x, src, dst):
        messages = x[src] * x[dst]
        return torch.func.grad(lambda scale: (messages * scale).square().sum())(x[0])

    check_on_graph(function)


def test_shallow_copies_are_modules_of_their_own():
    layer = ew.accelerate(torch.nn.LeakyReLU(0.5))
    for other in (copy.copy(layer), layer._replicate_for_data_parallel()):
        other.negative_slope = 2
        assert [own(-torch.ones(())) for own in (layer, other)] == [-0.5, -2]


def test_a_parameter_that_is_updated_before_the_backward_pass():
    x, edges = draw(NODES, WIDTH).requires_grad_(), draw_edges()
    (expected,) = torch.autograd.grad(pass_messages(x, *edges).sum(), x)
    loss = ew.accelerate(pass_messages, min_edges=0)(x, *edges).sum()
    x.data.add_(1)
    torch.testing.assert_close(torch.autograd.grad(loss, x)[0], expected)


@pytest.mark.parametrize("derivative", ["jacobian", "hessian"])
def test_vectorized_derivatives(derivative):
    x, edges = draw(NODES, WIDTH), draw_edges()
    actual, expected = (
        getattr(torch.autograd.functional, derivative)(
            lambda x, own=own: own(x, *edges).square().sum(None if derivative == "hessian" else 1),
            x,
            vectorize=True,
        )
        for own in (ew.accelerate(pass_messages, min_edges=0), pass_messages)
    )
    torch.testing.assert_close(actual, expected)


def test_messages_that_another_tensor_adopts():
    x, edges = draw(NODES, WIDTH), draw_edges()
    parameter = torch.nn.Parameter(draw(EDGES, WIDTH))
    with ew.accelerated(min_edges=0):
        parameter.data, parameter.grad = x[edges[0]], x[edges[1]]
        matrix = torch.sparse_coo_tensor(edges, x[edges[0], 0] * 2, check_invariants=True)
    torch.testing.assert_close([parameter.data, parameter.grad], list(x[edges]))
    torch.testing.assert_close(matrix._values(), x[edges[0], 0] * 2)


def test_threads():
    fast = ew.accelerate(pass_messages, min_edges=0)
    cases = [(draw(NODES, WIDTH), *draw_edges()) for _ in range(16)]
    with ThreadPoolExecutor(4) as pool:
        actual = list(pool.map(lambda case: fast(*case), cases))
        with ew.accelerated(min_edges=0):
            x, src, _ = cases[0]
            handed_over = pool.submit(torch.cumsum, x[src] * 2, 0).result()
    torch.testing.assert_close(actual, [pass_messages(*case) for case in cases])
    torch.testing.assert_close(handed_over, (x[src] * 2).cumsum(0))


def test_distributed_data_parallel(tmp_path):
    layer, x, edges = Layer(), draw(NODES, WIDTH), draw_edges()
    expected = torch.autograd.grad(layer(x, edges).sum(), list(layer.parameters()))
    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/store", world_size=1, rank=0)
    try:
        model = torch.nn.parallel.DistributedDataParallel(ew.accelerate(layer, min_edges=0))
        model(x, edges).sum().backward()
    finally:
        torch.distributed.destroy_process_group()
    torch.testing.assert_close([each.grad for each in layer.parameters()], list(expected))


@pytest.mark.parametrize(
    "function",
    [
        lambda x, src, dst: x[src + NODES],
        lambda x, src, dst: x.index_select(0, src - NODES),
        lambda x, src, dst: add_up(x[src], dst + NODES),
        lambda x, src, dst: add_up(x[src], dst[1:]),
        lambda x, src, dst: x[src] + x,
        lambda x, src, dst: x[src].view(-1, 5),
        lambda x, src, dst: x[src][:, 1:].view(-1),
        lambda x, src, dst: x[src][:, :1].add_(x[dst]),
        lambda x, src, dst: x.float().index_add(0, dst, x[src]),
    ],
)
def test_errors_are_pytorchs(function):
    arguments, errors = (draw(NODES, WIDTH), *draw_edges()), []
    for own in (function, ew.accelerate(function, min_edges=0)):
        with pytest.raises((IndexError, RuntimeError)) as caught:
            own(*arguments)
        errors.append((caught.type, str(caught.value)))
    assert errors[0] == errors[1]


def test_negative_indices():
    check_on_graph(lambda x, src, dst: add_up(x[src - 3] * x[dst], dst))


def test_messages_are_tensors_to_everything():
    x, (src, _) = draw(NODES, WIDTH), draw_edges()
    expected = x[src].T
    for read in (copy.deepcopy, torch.nn.Parameter, lambda own: pickle.loads(pickle.dumps(own))):
        with ew.accelerated(min_edges=0):
            actual = read(x[src].T)
        assert torch.equal(actual, expected) and actual.stride() == expected.stride()
    with ew.accelerated(min_edges=0):
        assert (repr(x[src].T), x[src].T.tolist()) == (repr(expected), expected.tolist())
        assert (x[src].T.stride(), len(x[src])) == (expected.stride(), EDGES)


def test_the_module_is_the_same():
    layer, x, edges = Layer(), draw(NODES, WIDTH), draw_edges()
    names, signature, expected = (
        list(layer.state_dict()),
        inspect.signature(layer.forward),
        layer(x, edges),
    )
    assert ew.accelerate(layer, min_edges=0) is layer
    assert (list(layer.state_dict()), inspect.signature(layer.forward)) == (names, signature)
    file = io.BytesIO()
    torch.save(layer, file)
    copies = [copy.deepcopy(layer), torch.load(io.BytesIO(file.getvalue()), weights_only=False)]
    torch.nn.init.zeros_(layer.linear.weight)
    for own in copies:
        torch.testing.assert_close(own(x, edges), expected)
        assert ew.explain(own, x, edges).kernels == 1
    assert "forward" not in vars(ew.accelerate(layer, enabled=False))


def test_nothing_is_kept_after_a_call():
    x, edges = draw(NODES, WIDTH).requires_grad_(), draw_edges()
    hidden = []

    def function(x, src, dst):
        x = x * 2
        hidden.append(weakref.ref(x.untyped_storage()))
        messages = x[src].view(-1, 2, 2)
        return add_up(messages, dst).view(NODES, -1).cumsum(0)

    gc.disable()
    try:
        result = ew.accelerate(function, min_edges=0)(x, *edges)
        assert hidden[0]() is None and result.requires_grad
    finally:
        gc.enable()


def test_what_is_remembered_of_graphs_is_bounded():
    from edgewise._accelerate import indices

    fast, x = ew.accelerate(pass_messages, min_edges=0), draw(NODES, WIDTH)
    for _ in range(100):
        edges = draw_edges()
        fast(x, *edges)
    known = list(indices._known.values())
    assert len(known) <= 128
    fast(x, *edges.clone())
    assert set(indices._known.values()) == set(known)


def test_a_step_leaves_no_cycles():
    model = ew.accelerate(torch.nn.ModuleList([Layer(), Layer()]), min_edges=0)
    x, edges = draw(NODES, WIDTH), torch.stack(list(draw_edges()))
    step = ew.accelerate(lambda: model[1](model[0](x, edges), edges).sum().backward(), min_edges=0)
    assert list_garbage(step) == []
