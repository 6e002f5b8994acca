"""The error bounds of docs/semantics.md, against NumPy in f64."""

import itertools

import edgewise as ew
import numpy as np
import pytest

pytestmark = [pytest.mark.on_test_device, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

COUNT = 20_000
SPECIAL = np.float32([0, 1, 2, 3, 0.5, 2.5, 1e-45, 1e-39, 3e38, 2**24, np.inf, np.nan])
SPECIAL = np.concatenate([SPECIAL, -SPECIAL])

# Each function's reference, and its bound in units in the last place.
UNARY = {
    "exp": (np.exp, 2),
    "log": (np.log, 2),
    "log1p": (np.log1p, 3),
    "sin": (np.sin, 2),
    "cos": (np.cos, 2),
    "tanh": (np.tanh, 8),
    "sigmoid": (lambda x: np.exp(-np.logaddexp(0, -x)), 4),
    "softplus": (lambda x: np.logaddexp(0, x), 5),
}
BINARY = {"atan2": (np.arctan2, 4), "pow": (np.power, 1)}
# These flush subnormal results to 0.
THROUGH_EXP = ("exp", "sigmoid", "softplus", "tanh")


def draw(seed):
    """Floats of every exponent, of everyday sizes, near 1, and near multiples of pi/2."""
    rng = np.random.default_rng(seed)
    kinds = [
        rng.integers(2**32, size=COUNT, dtype=np.uint32).view(np.float32),
        rng.normal(size=COUNT) * 10 ** rng.uniform(-3, 2, COUNT),
        1 + rng.normal(size=COUNT) * 10 ** rng.uniform(-7, -1, COUNT),
        np.pi / 2 * np.round(10 ** rng.uniform(0, 6, COUNT)),
    ]
    return rng.permutation(np.concatenate(kinds).astype(np.float32))


def check(name, function, bound, *operands):
    exact = function(*(each.astype(np.float64) for each in operands))
    rounded, ours = exact.astype(np.float32), getattr(ew, name)(*operands)
    is_number = np.isfinite(rounded) & (rounded != 0)
    np.testing.assert_array_equal(ours[~np.isfinite(rounded)], rounded[~np.isfinite(rounded)])
    assert not (np.signbit(ours) != np.signbit(rounded))[exact == 0].any()
    assert np.all(np.abs(ours[rounded == 0]) <= 2e-45)

    units = np.spacing(np.abs(rounded)).astype(np.float64)
    if name in THROUGH_EXP:
        units[np.abs(exact) < 2 * np.finfo(np.float32).tiny] = np.finfo(np.float32).tiny
    errors = np.where(is_number, np.abs(ours - exact) / units, 0)
    worst = np.argmax(errors)
    assert errors[worst] <= bound, [each[worst] for each in (*operands, ours, exact)]


@pytest.mark.parametrize("name", UNARY)
def test_functions_of_one_operand(name):
    check(name, *UNARY[name], np.concatenate([draw(0), SPECIAL]))


@pytest.mark.parametrize("name", BINARY)
def test_functions_of_two_operands(name):
    check(name, *BINARY[name], draw(1), draw(2))
    check(name, *BINARY[name], draw(3), np.round(np.clip(draw(4), -30, 30)))
    check(name, *BINARY[name], *np.float32(list(itertools.product(SPECIAL, SPECIAL))).T)


def test_a_large_angle_leaves_its_neighbours_alone():
    small = np.linspace(-1e4, 1e4, 1001, dtype=np.float32)
    mixed = np.stack([small, np.full_like(small, 1e30)], 1).ravel()
    np.testing.assert_array_equal(ew.sin(mixed)[::2], ew.sin(small))


@pytest.mark.cpu_only
def test_no_function_calls_the_c_library():
    @ew.jit
    def everything(x, y):
        return ew.atan2(ew.sin(x), ew.cos(y)) + ew.log(x) ** ew.log1p(y) + ew.softplus(x)

    x = np.ones((3, 40), np.float32)
    for dtype, calls in ((np.float32, False), (np.float64, True)):
        text = everything.emit("asm", x.astype(dtype), x.astype(dtype))
        assert [name in text for name in ("atan2", "log1p")] == [calls] * 2
