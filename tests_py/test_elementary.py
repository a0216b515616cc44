"""sin, cos, exp, exp2, log, log2 and power are within 2 ULP of mpmath's values over their whole domain."""

import itertools

import mpmath
import numpy as np
import pytest

from driver.arrays import BFLOAT16
from driver.compare import assert_same, bits

pytestmark = pytest.mark.every_tier

EXACT = {
    **{name: getattr(mpmath, name) for name in ("sin", "cos", "exp", "log", "power")},
    "exp2": lambda x: mpmath.power(2, x),
    "log2": lambda x: mpmath.log(x, 2),
}
UNARY = [name for name in EXACT if name != "power"]
WIDE_FLOATS = [np.dtype("f4"), np.dtype("f8")]
COUNT = 400
# The floats that lie nearest to a multiple of pi/2.
HARDEST_ANGLES = {
    4: [16367173 * 2.0**72, 252.89820861816406],
    8: [6381956970095103 * 2.0**797, 45.553093477052],
}


def any_magnitude(rng, dtype, count=COUNT):
    """Positive finite floats, of every exponent alike."""
    whole = np.dtype(f"u{dtype.itemsize}")
    return rng.integers(1, np.array(np.inf, dtype).view(whole), count, whole).view(dtype)


def neighbours(points, dtype):
    points = np.asarray(points, dtype)
    return np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)])


def arguments(name, dtype):
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    anywhere, spread = any_magnitude(rng, dtype), rng.uniform(-1, 1, COUNT)
    if name in ("sin", "cos"):
        quarters = np.rint(2 ** rng.uniform(0, info.nmant, COUNT // 4))
        hard = neighbours([*quarters * np.pi / 2, *HARDEST_ANGLES[dtype.itemsize], 2**18, 2**40], dtype)
        parts = [anywhere * np.sign(spread), 10 * spread, spread * 2 ** rng.uniform(0, 44, COUNT), hard]
    elif name in ("log", "log2"):
        near_one, subnormal = 1 + spread * 2 ** rng.uniform(-info.nmant, 0, COUNT), abs(spread) * info.tiny
        parts = [
            anywhere,
            1.25 + 0.75 * spread,
            near_one,
            subnormal,
            neighbours([0.5**0.5, 2**0.5, info.tiny], dtype),
        ]
    else:
        doubling, least = np.log(2) if name == "exp" else 1, info.minexp - info.nmant
        edges = neighbours(np.array([info.maxexp, info.minexp, least, least - 1, 0.5]) * doubling, dtype)
        small = anywhere[anywhere < 1e4]
        parts = [small, -small, spread, rng.uniform(least - 3, info.maxexp + 2, 2 * COUNT) * doubling, edges]
    return np.concatenate(parts).astype(dtype)


def assert_within_two_ulp(name, actual, *args):
    info = np.finfo(actual.dtype)
    with mpmath.workprec(120):
        beyond = mpmath.ldexp(1, info.maxexp)  # stands for an infinity
        for got, *given in zip(actual.tolist(), *(arg.tolist() for arg in args), strict=True):
            got, exact = (max(-beyond, min(mpmath.mpf(x), beyond)) for x in (got, EXACT[name](*given)))
            exponent = max(mpmath.frexp(exact)[1] - 1, info.minexp) if exact else info.minexp
            assert abs(got - exact) <= mpmath.ldexp(2, exponent - info.nmant), f"{name}{tuple(given)}"
    assert not np.isnan(actual).any()


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
@pytest.mark.parametrize("name", UNARY)
def test_within_two_ulp(nf, name, dtype):
    x = arguments(name, dtype)
    assert_within_two_ulp(name, getattr(nf, name)(x), x)


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
def test_power_within_two_ulp(nf, dtype):
    rng, info = np.random.default_rng(1), np.finfo(dtype)
    x = arguments("log", dtype)
    x = x[x != 1]
    y = (rng.uniform(info.minexp - info.nmant - 3, info.maxexp + 2, x.size) / np.log2(x)).astype(dtype)
    x, y = np.r_[x, x[:COUNT], -x[::4]], np.r_[y, rng.uniform(-2, 2, COUNT).astype(dtype), np.rint(y[::4])]
    assert_within_two_ulp("power", nf.power(x, y), x, y)


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
def test_exact_results_are_exact(nf, dtype):
    info = np.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp).astype(dtype)
    powers = np.ldexp(dtype.type(1), exponents.astype(int))
    assert_same(nf.exp2(exponents), powers)
    assert_same(nf.log2(powers), exponents)


def specials(dtype):
    positive = np.array(
        [0, np.finfo(dtype).smallest_subnormal, 1, np.finfo(dtype).max, np.inf, np.nan], dtype
    )
    return np.r_[positive, -positive]


def assert_same_class(actual, wanted):
    """NaN, infinities and zeros agree, signs included, and all else is close."""
    np.testing.assert_allclose(actual, wanted, 4 * np.finfo(wanted.dtype).eps)
    assert_same(np.signbit(actual) | np.isnan(actual), np.signbit(wanted) | np.isnan(wanted))


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
def test_special_values_follow_c99(nf, dtype):
    x = specials(dtype)
    with np.errstate(all="ignore"):
        for name in UNARY:
            assert_same_class(getattr(nf, name)(x), getattr(np, name)(x.astype("g")).astype(dtype))
        whole = 2.0 ** np.finfo(dtype).nmant
        x = np.r_[x, np.array([0.5, -0.5, 2, -2, 3, -3, whole + 1, -whole - 1, 2 * whole], dtype)]
        x, y = np.array(list(itertools.product(x, x))).T
        assert_same_class(nf.power(x, y), np.power(x.astype("g"), y.astype("g")).astype(dtype))


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
@pytest.mark.parametrize("name", EXACT)
def test_neighbours_change_no_bit(nf, name, dtype):
    rng, function = np.random.default_rng(2), getattr(nf, name)
    args = [rng.uniform(0.1, 9, 999).astype(dtype) for _ in range(1 + (name == "power"))]
    if name == "power":
        args[0][::5], args[1][::5] = np.finfo(dtype).max, -1.01
    mixed = [np.column_stack([arg, rng.choice(specials(dtype), arg.size)]) for arg in args]
    assert bits(function(*mixed)[:, 0].copy()) == bits(function(*args))


@pytest.mark.parametrize("dtype", [np.dtype("f2"), BFLOAT16])
@pytest.mark.parametrize("name", UNARY)
def test_every_sixteen_bit_float(nf, name, dtype):
    x = np.arange(2**16, dtype="u2").view(dtype)
    with np.errstate(all="ignore"):
        actual, wanted = getattr(nf, name)(x), getattr(np, name)(x.astype("f8")).astype(dtype)
        gaps = np.isnan(wanted)
        assert_same(np.isnan(actual), gaps)
    assert np.abs(actual.view("u2").astype(int) - wanted.view("u2"))[~gaps].max() <= 1
