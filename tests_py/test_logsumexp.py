"""logsumexp against its definition in extended precision, and at the edges where SciPy sets the rule."""

import numpy as np
import pytest

from driver.arrays import COMPLEX, DTYPES, every_axis, is_inexact, sample
from driver.compare import assert_same, assert_same_form, widened
from driver.elementwise import assert_near, epsilon
from driver.layouts import LAYOUTS


def check(nf, a, axis, keepdims=False):
    wide = widened(a).astype(np.clongdouble if a.dtype.kind == "c" else np.longdouble)
    peak = wide.real.max(axis, keepdims=True)
    terms = np.exp(wide - peak)
    total = terms.sum(axis, keepdims=True)
    wanted = np.log(total) + peak
    # Terms that cancel, which only complex ones do, magnify their own rounding.
    slack = 1 + abs(wanted) + abs(terms).sum(axis, keepdims=True) / abs(total)
    dtype = a.dtype.newbyteorder("=") if is_inexact(a.dtype) else np.dtype("f8")
    actual = nf.logsumexp(a, axis, keepdims=keepdims)
    assert_same_form(actual, np.zeros(a.shape, dtype).max(axis, keepdims=keepdims))
    assert (abs(widened(np.reshape(actual, wanted.shape)) - wanted) <= 4 * epsilon(dtype) * slack).all()


@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_and_axis(nf, dtype, request):
    if request.config.getoption("device") and dtype not in ("f2", "f8", "c8"):
        pytest.skip("each type compiles kernels of its own")
    a = sample(dtype, (5, 70, 9), "spread" if is_inexact(dtype) else "ties")
    for i, axis in enumerate(every_axis(3)):
        check(nf, a, axis, keepdims=i % 2 == 0)


@pytest.mark.host_only
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(nf, layout):
    for axis in (None, 0, 1):
        check(nf, layout(sample("f4", (90, 301)) * 50), axis)


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("shape", "axis"), [((300_001, 2), 1), ((2, 400, 700), 0), ((3, 400_000), 1), ((500, 2, 701), 1)]
)
def test_large_inputs(nf, shape, axis):
    check(nf, sample("f4", shape) * 20, axis)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_infinities_and_nan(nf, dtype):
    inf, nan, large = np.inf, np.nan, np.finfo(dtype).max
    rows = [[-inf, -inf], [inf, 1], [inf, inf], [inf, -inf], [nan, 1], [nan, inf], [-inf, 3], [large, -large]]
    wanted = np.array([-inf, inf, inf, inf, nan, nan, 3, large], dtype)
    assert_same(nf.logsumexp(np.array(rows, dtype), 1), wanted)
    assert_same(nf.logsumexp(np.tile(np.array(rows, dtype).T, 40), 0), np.tile(wanted, 40))
    long = np.full((len(rows), 70_000), -inf, dtype)
    long[:, [300, 69_000]] = rows
    assert_same(nf.logsumexp(long, 1), wanted)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_small_rest_keeps_its_digits(nf, dtype):
    assert_near(
        nf.logsumexp(np.array([-40, 0, -41], dtype)), np.dtype(dtype).type(np.exp(-40) + np.exp(-41)), 4
    )
    assert_near(nf.logsumexp(np.array([0, 0, -40], dtype)), np.dtype(dtype).type(np.log(2)), 2)
    mixed = np.tile(np.array([5, 7], dtype), (150_000, 1))  # more slices than one batch
    mixed[-1] = 0, -40
    assert_near(nf.logsumexp(mixed, 1)[-2:], np.array([np.logaddexp(5, 7), np.exp(-40)], dtype), 4)


def test_empty_slices_and_scalars(nf):
    assert_same(nf.logsumexp(np.empty((2, 0), "f4"), 1), np.full(2, -np.inf, "f4"))
    assert_same(nf.logsumexp(np.empty((2, 0)), 0), np.empty(0))
    assert_same(nf.logsumexp(np.empty(0, COMPLEX[0])), np.complex64(-np.inf))
    assert_same(nf.logsumexp(np.array(3)), np.float64(3))
    with pytest.raises(np.exceptions.AxisError):
        nf.logsumexp(np.ones(3), 1)
