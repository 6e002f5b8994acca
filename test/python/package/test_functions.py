"""The functions of paddle.geometric, through Python."""

import edgewise as ew
import ml_dtypes
import numpy as np
import pytest
import torch
from sampling import choose_seeds
from torch._subclasses import FakeTensorMode

pytestmark = pytest.mark.on_test_device

MESSAGES, REDUCES = ["add", "sub", "mul", "div"], ["sum", "mean", "max", "min"]
FEATURES = [((), ()), ((5,), ()), ((5,), (5,)), ((1,), (3,)), ((2, 3), (2, 1)), ((2, 3), (3,))]
X = np.array([[0, 2, 3], [1, 4, 5], [2, 6, 7]], np.float32)
SRC, DST = [0, 1, 2, 0], [1, 2, 1, 0]
SUMS = [[0, 2, 3], [2, 8, 10], [1, 4, 5]]


def draw(rng, *shape):
    """Few distinct values, so that maxima tie; and powers of two, so that Paddle divides exactly."""
    return rng.choice([-2.0, -1.0, 0.5, 1.0, 4.0], shape).astype(np.float32)


def run_in(framework, function, floats, indices, options):
    """Returns the result and the gradients, as NumPy's arrays."""
    is_torch = framework is torch
    if is_torch:
        leaves = [torch.tensor(each, requires_grad=True) for each in floats]
    else:
        leaves = [framework.to_tensor(each, stop_gradient=False) for each in floats]
    convert = torch.tensor if is_torch else framework.to_tensor
    out = function(*leaves, *map(convert, indices), **options)
    assert type(out) is type(leaves[0])
    cotangent = draw(np.random.default_rng(0), *out.shape)
    (out * convert(cotangent)).sum().backward()
    return [out.detach().numpy(), *(leaf.grad.numpy() for leaf in leaves)]


def compare_with_paddle(paddle, name, floats, indices, **options):
    expected = run_in(paddle, getattr(paddle.geometric, name), floats, indices, options)
    for framework in (paddle, torch):
        actual = run_in(framework, getattr(ew, name), floats, indices, options)
        for mine, theirs, like in zip(actual, expected, [expected[0], *floats], strict=True):
            assert mine.shape == like.shape
            np.testing.assert_allclose(mine, theirs.reshape(like.shape), rtol=1e-5, atol=1e-5)
    plain = getattr(ew, name)(*floats, *indices, **options)
    np.testing.assert_array_equal(plain, actual[0], strict=True)


@pytest.mark.parametrize("seed", choose_seeds(48))
def test_agrees_with_paddle(paddle, seed):
    rng = np.random.default_rng(seed)
    nodes, edges = rng.integers(2, 12), rng.integers(2, 40)
    src, dst = rng.integers(0, nodes, (2, edges)).astype(rng.choice([np.int32, np.int64]))
    x_shape, y_shape = FEATURES[seed // 4 % len(FEATURES)]
    x, message, reduce = draw(rng, nodes, *x_shape), rng.choice(MESSAGES), rng.choice(REDUCES)
    out_size = [None, 0, int(nodes + 3)][rng.integers(3)]
    if seed % 4 == 0:
        floats = [x, draw(rng, edges, *y_shape)]
        options = {"message_op": message, "reduce_op": reduce, "out_size": out_size}
        compare_with_paddle(paddle, "send_ue_recv", floats, [src, dst], **options)
    elif seed % 4 == 1:
        compare_with_paddle(
            paddle, "send_u_recv", [x], [src, dst], reduce_op=reduce, out_size=out_size
        )
    elif seed % 4 == 2:
        floats = [x, draw(rng, nodes, *y_shape)]
        compare_with_paddle(paddle, "send_uv", floats, [src, dst], message_op=message)
    else:
        compare_with_paddle(
            paddle, f"segment_{reduce}", [draw(rng, edges, *x_shape)], [np.sort(dst)]
        )


@pytest.mark.parametrize(
    "name", ["send_ue_recv", "send_u_recv", "send_uv", *(f"segment_{each}" for each in REDUCES)]
)
def test_signature_is_paddles(paddle, name):
    from inspect import Parameter, signature

    mine, theirs = (
        [
            (each.name, each.default)
            for each in signature(getattr(owner, name)).parameters.values()
            if each.kind is not Parameter.KEYWORD_ONLY
        ]
        for owner in (ew, paddle.geometric)
    )
    assert mine == theirs


def test_forms_of_indices_and_out_size(paddle):
    column = np.array(SRC, np.uint8)[:, None]
    for src, dst in [(SRC, DST), (column, np.array(DST)), (tuple(SRC), np.int32(DST)[:, None])]:
        assert ew.send_u_recv(X, src, dst).tolist() == SUMS
    for size in [4, np.int32(4), np.array([4]), torch.tensor(4), paddle.to_tensor([4])]:
        assert ew.send_u_recv(X, SRC, DST, out_size=size).tolist() == [*SUMS, [0, 0, 0]]
    assert ew.send_u_recv(X, SRC, DST, out_size=-1).tolist() == SUMS
    assert ew.segment_sum(X, [0, 0, 1], num_segments=3).tolist() == [
        [1, 6, 8],
        [2, 6, 7],
        [0, 0, 0],
    ]


def test_nothing_at_all(paddle):
    for convert in (np.asarray, torch.tensor, paddle.to_tensor):
        assert ew.send_u_recv(convert(X), [], []).tolist() == np.zeros((3, 3)).tolist()
        assert tuple(ew.send_uv(convert(X), convert(X), [], []).shape) == (0, 3)
        assert tuple(ew.segment_max(convert(X[:0]), []).shape) == (0, 3)


def test_any_storage(paddle):
    frozen = X.copy()
    frozen.flags.writeable = False
    misaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(3, 3)
    wide = np.repeat(X, 2, axis=1)
    forms = [
        frozen,
        misaligned,
        np.asfortranarray(X),
        X.astype(">f4"),
        wide[:, ::2],
        X[::-1].copy()[::-1],
    ]
    forms += [X.astype(ml_dtypes.bfloat16), X.astype(np.float16), X.astype(np.int64)]
    forms += [
        torch.tensor(wide)[:, ::2],
        torch.tensor(X).bfloat16(),
        torch.nn.Parameter(torch.tensor(X)),
    ]
    forms += [paddle.to_tensor(X.T.copy()).T, paddle.to_tensor(X).astype("bfloat16")]
    for x in forms:
        out = ew.send_u_recv(x, SRC, DST)
        assert str(out.dtype) == str(x.dtype).replace(">f4", "float32")
        assert ew.cast(out, "float32").tolist() == SUMS


def test_mixed_types_promote_as_in_torch():
    types = [torch.int32, torch.int64, torch.float16, torch.bfloat16, torch.float64]
    for first, second in zip(types, [*types[1:], types[0]], strict=True):
        x, y = torch.tensor(X).to(first), torch.tensor(X).to(second)
        torch.testing.assert_close(ew.send_uv(x, y, SRC, DST), x[SRC] + y[DST])


def test_ties():
    for ties, share in [("all", 1), ("split", 0.5)]:
        x = torch.ones(2, requires_grad=True)
        ew.segment_max(x, [0, 0], ties=ties).sum().backward()
        assert x.grad.tolist() == [share, share]


def test_edge_softmax(pyg):
    logits, dst = torch.randn(30, 4, requires_grad=True), torch.randint(7, (30,))
    mine, theirs, weights = (
        ew.edge_softmax(logits, dst),
        pyg.utils.softmax(logits, dst),
        torch.randn(30, 4),
    )
    torch.testing.assert_close(mine, theirs)
    torch.testing.assert_close(
        *(torch.autograd.grad(each, logits, weights) for each in (mine, theirs))
    )


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ew.send_u_recv(X, [0, 3], [0, 0]), IndexError, r"src\[1\].* 3"),
        (lambda: ew.send_u_recv(X, [0, 1], [0, -1]), IndexError, r"dst\[1\].* -1"),
        (lambda: ew.send_u_recv(X, SRC, DST, out_size=2), IndexError, r"dst\[1\].* 2"),
        (lambda: ew.send_u_recv(X, SRC, DST[:3]), ValueError, "4 indices, but dst_index has 3"),
        (lambda: ew.send_u_recv(X, [0.5], [0]), TypeError, "src_index is float64"),
        (lambda: ew.send_u_recv(X, [[0, 1]], [0]), ValueError, r"\(1, 2\), but must be \[E\]"),
        (lambda: ew.send_u_recv(X, SRC, DST, "prod"), ValueError, "'prod', but must be one of sum"),
        (
            lambda: ew.send_u_recv(X, SRC, DST, out_size=2.5),
            TypeError,
            "out_size must be an integer",
        ),
        (lambda: ew.send_u_recv(X, SRC, DST, out_size=np.arange(2)), ValueError, "one integer"),
        (lambda: ew.send_u_recv(X, SRC, DST, out_size=2**61), MemoryError, "bytes"),
        (lambda: ew.send_u_recv(X.tolist(), SRC, DST), TypeError, "x must be a tensor"),
        (lambda: ew.send_u_recv(X > 0, SRC, DST), TypeError, "x is bool"),
        (lambda: ew.send_u_recv(X + 1j, SRC, DST), TypeError, "complex64"),
        (lambda: ew.send_u_recv(np.ma.array(X), SRC, DST), TypeError, "mask"),
        (lambda: ew.send_u_recv(torch.eye(3).to_sparse(), SRC, DST), TypeError, "dense"),
        (lambda: ew.send_u_recv(torch.eye(3, device="meta"), SRC, DST), ValueError, "on meta"),
        (
            lambda: ew.send_ue_recv(X, X, SRC, DST),
            ValueError,
            "y has 3 rows, but there are 4 edges",
        ),
        (lambda: ew.send_uv(X, X[:, :2], SRC, DST), ValueError, "do not broadcast"),
        (lambda: ew.send_uv(np.int32(X), np.int32(X), SRC, DST, "div"), ValueError, "zero"),
        (lambda: ew.segment_sum(X, [0, 2, 1]), ValueError, r"segment_ids\[2\] is 1, after 2"),
        (lambda: ew.segment_sum(X, [-1, -1, -1]), IndexError, "-1"),
        (lambda: ew.segment_sum(X, [0, 0, 0], num_segments=0), ValueError, "num_segments is 0"),
        (lambda: ew.edge_softmax(np.int32(X), [0, 0, 0]), TypeError, "logits is int32"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


class Wrapper(torch.Tensor):
    """Like many subclasses, it has a shape, and keeps its elements elsewhere."""

    def __new__(cls, inner):
        return torch.Tensor._make_wrapper_subclass(cls, inner.shape, dtype=inner.dtype)

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return cls(
            op(*(torch.zeros(a.shape, dtype=a.dtype) if type(a) is cls else a for a in args))
        )


def make_freed(tensor):
    tensor.untyped_storage().resize_(0)
    return tensor


@pytest.mark.parametrize(
    "make",
    [
        Wrapper,
        make_freed,
        lambda tensor: tensor.to("meta"),
        lambda tensor: FakeTensorMode().from_tensor(tensor),
        lambda tensor: torch._efficientzerotensor(tensor.shape, dtype=tensor.dtype),
    ],
)
def test_a_tensor_without_storage_is_refused(make):
    for call in (
        lambda: ew.relu(make(torch.ones(3))),
        lambda: ew.send_u_recv(torch.ones(3), make(torch.tensor([0, 1])), [0, 0]),
        lambda: ew.Graph(make(torch.tensor([0, 1])), [0, 0]),
    ):
        with pytest.raises(TypeError, match="no storage"):
            call()
