"""The promised error bounds, on data chosen to break them."""

import itertools
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from driver.arrays import BFLOAT16, COMPLEX, FLOATS, INTEGERS, limits, sample
from driver.reductions import SPREADS, check

pytestmark = pytest.mark.every_tier

WIDE = [np.dtype("f4"), np.dtype("f8")]
# Along one run, along rows, down wide columns and down narrow ones.
ARRANGEMENTS = [((-1,), None), ((4, -1), 1), ((-1, 40), 0), ((-1, 3), 0)]


def check_arranged(nf, names, values):
    for shape, axis in ARRANGEMENTS:
        for name in names:
            check(nf, name, values.reshape(shape), axis)


@pytest.mark.parametrize("dtype", WIDE)
def test_against_rational_arithmetic(nf, dtype):
    a = sample(dtype, 3001) + dtype.type(1000)
    exact, eps = [Fraction(x) for x in a.tolist()], Fraction(float(np.finfo(dtype).eps))
    total = sum(exact)
    variance = sum((x - total / a.size) ** 2 for x in exact) / a.size
    bound = (4 if dtype.itemsize == 4 else 16) + Fraction(1, 2)
    assert abs(Fraction(float(nf.sum(a))) / total - 1) <= bound * eps
    assert abs(Fraction(float(nf.mean(a))) / (total / a.size) - 1) <= bound * eps
    assert abs(Fraction(float(nf.var(a))) / variance - 1) <= 64 * eps


@pytest.mark.parametrize("dtype", WIDE + COMPLEX)
def test_rounding_errors_that_all_lean_one_way(nf, dtype):
    check_arranged(nf, ["sum", "nanmean"], np.full(480_000, 0.1, dtype))


@pytest.mark.parametrize("period", [120, 4800, 120_000])
@pytest.mark.parametrize("dtype", WIDE)
def test_small_terms_after_a_large_one(nf, dtype, period):
    """Each small term is just under half a unit in the last place of the large one."""
    a = np.full(120_000, 0.49 * np.finfo(dtype).eps, dtype)
    a[::period] = 1
    check_arranged(nf, ["sum", "nansum"], a)
    for length in (12, 24, 40, 100):
        rows = a[:length][None].repeat(70, 0)
        check(nf, "sum", rows, 1)
        check(nf, "sum", rows.T.copy(), 0)


@pytest.mark.parametrize(("dtype", "offset"), [("f4", 1e4), ("f4", -4e6), ("f8", 1e9), ("f8", -1e15)])
def test_variance_at_any_offset(nf, dtype, offset):
    a = (sample("f8", 120_000) + offset).astype(dtype)
    check_arranged(nf, ["var"], a)
    for length in (2, 5, 24):
        check(nf, "var", a[:2400].reshape(-1, length), 1)
    a[::7] = a[:300] = np.nan
    check_arranged(nf, ["nanvar"], a)


@pytest.mark.parametrize("dtype", WIDE)
def test_variance_with_an_outlier_a_drift_or_one_odd_value(nf, dtype):
    for at in (0, 60_001):
        a = sample(dtype, 120_000)
        a[at] = 1e7
        check_arranged(nf, ["var"], a)
    check_arranged(nf, ["var"], np.linspace(1e6, 1e6 + 100, 120_000).astype(dtype))
    a = np.full(120_000, 0.1, dtype)
    a[777] = np.nextafter(a[0], 1)
    check_arranged(nf, ["var"], a)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_at_their_limits(nf, dtype):
    """Narrow accumulators overflow here first."""
    for limit in limits(dtype):
        a = np.full(600_000, limit, dtype)
        for shape, axis in ARRANGEMENTS:
            length = a.reshape(shape).shape[axis or 0]
            assert (nf.sum(a.reshape(shape), axis) == a[:length].sum()).all()
            assert nf.mean(a.reshape(shape), axis) == pytest.approx(limit, rel=16 * 2.0**-52)
            assert (nf.count_nonzero(a.reshape(shape), axis) == length * bool(limit)).all()


@pytest.mark.parametrize("dtype", FLOATS + COMPLEX + INTEGERS)
def test_a_constant_slice_has_no_variance(nf, dtype):
    huge = limits(dtype)[1] if dtype in INTEGERS else ml_dtypes.finfo(dtype).max
    for value in (huge, 100 / 3):
        a = np.full(36_000, value).astype(dtype)
        for shape, axis in [*ARRANGEMENTS, ((-1, 3), 1), ((3, -1), 0)]:
            for name in SPREADS:
                assert (getattr(nf, name)(a.reshape(shape), axis) == 0).all(), (name, value, shape)


@pytest.mark.parametrize("dtype", FLOATS[:3])
def test_narrow_floats_do_not_overflow_on_the_way(nf, dtype):
    huge = ml_dtypes.finfo(dtype).max
    check_arranged(nf, ["mean", "nanmean", "sum"], np.full(12_000, huge, dtype))
    check_arranged(nf, ["mean", "std"], np.repeat(np.array([huge, -huge], dtype), 6000))


@pytest.mark.parametrize("dtype", FLOATS)
def test_subnormals_are_not_flushed(nf, dtype):
    a = (sample("u1", 12_000, "ties") * float(ml_dtypes.finfo(dtype).smallest_subnormal)).astype(dtype)
    check_arranged(nf, ["sum", "max", "argmax", "argmin", "count_nonzero", "all"], a)


@pytest.mark.parametrize("dtype", ["f4", "c8"])
def test_a_variance_has_the_digits_and_the_range_of_its_dtype(nf, dtype):
    for shape in [(5, 100), (5, 1000), (300, 40)]:
        a = sample(dtype, shape) * np.float32(1e30)
        for name, axis in itertools.product(SPREADS, (0, 1)):
            check(nf, name, a, axis, dtype=np.dtype("f8"))


@pytest.mark.parametrize(("dtype", "scale"), [("f4", 1e-25), ("f4", 1e25), ("f8", 1e-140), ("f8", 1e140)])
def test_spreads_of_tiny_and_huge_values(nf, dtype, scale):
    check_arranged(nf, ["std", "nanstd"], (sample("f8", 12_000) * scale).astype(dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_infinities(nf, dtype):
    names = ["sum", "nansum", "mean", "nanmean", "prod", "var", "nanstd", "ptp", "nanargmin", "nanmax"]
    for planted in ([np.inf], [-np.inf, np.inf], [np.inf, 0]):
        a = sample(dtype, 12_000, "factors")
        a[:: 12_000 // len(planted)] = planted
        check_arranged(nf, names, a)
    check_arranged(nf, names, np.full(1200, -np.inf, dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_product_overflows_only_if_its_value_does(nf, dtype):
    step = 2.0 ** (ml_dtypes.finfo(dtype).maxexp - 2)
    for count in (2, 9, 70, 40_000):
        for a in (np.repeat([step, 1 / step], count), np.tile([1 / step, step], count)):
            a = np.append(a, -3).astype(dtype)
            assert nf.prod(a) == nf.nanprod(a) == -3
            assert (nf.prod(a[:, None].repeat(9, 1), 0) == -3).all()
        assert nf.prod(np.full(count, step, dtype)) == np.inf
        assert nf.prod(np.full(count, 1 / step, dtype)) == 0
        assert nf.prod(np.append(np.full(count, step), 0).astype(dtype)) == 0


@pytest.mark.parametrize("dtype", FLOATS)
def test_subnormal_factors_and_products(nf, dtype):
    limit = ml_dtypes.finfo(dtype)
    a = np.ones((40, 50), dtype)
    a[0] = a[:, 0] = 3 * float(limit.smallest_subnormal)
    a[-1] = a[:, -1] = float(limit.max) / 2
    for axis in (0, 1):
        check(nf, "prod", a[:, 1:-1] if axis == 0 else a[1:-1], axis)
        check(nf, "prod", a[1:-1, 1:-1], axis, initial=limit.smallest_subnormal)


def test_variance_whose_squares_overflow_only_when_added(nf):
    check_arranged(nf, ["var", "nanstd"], np.tile([1e154, -1e154, 0, 1, 3e153], 2400))


@pytest.mark.parametrize("dtype", [np.dtype("f2"), BFLOAT16])
def test_every_16_bit_pattern(nf, dtype):
    a = np.arange(2**16, dtype="u2").view(dtype)
    pairs = np.stack([a, np.random.default_rng(0).permutation(a)])
    for name in ("sum", "nansum", "max", "nanmin", "argmin", "count_nonzero"):
        check(nf, name, pairs, 0)
        check(nf, name, a.reshape(-1, 128), 1)
