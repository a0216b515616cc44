"""Inputs on which other libraries have gone wrong, with the right answers written out."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from driver.arrays import BFLOAT16, sample
from driver.compare import assert_same, bits
from driver.reductions import FUNCTIONS, MOMENTS

NAN, INF = np.nan, np.inf
BOX = np.arange(24).reshape(2, 3, 4)


def test_counts_past_the_precision_of_float32(nf):
    assert_same(nf.nanmean(np.broadcast_to(np.float32(3), 2**25)), np.float32(3))


def test_tall_constant_columns(nf):
    a = np.full((600_000, 2), 250, "f4")
    assert_same(nf.mean(a, 0), np.array([250, 250], "f4"))
    assert_same(nf.std(a, 0), np.zeros(2, "f4"))


def test_bfloat16_accumulates_wide_and_knows_its_nan(nf):
    assert_same(nf.sum(np.ones(1000, BFLOAT16)), BFLOAT16.type(1000))
    assert_same(nf.mean(np.ones(1000, BFLOAT16)), BFLOAT16.type(1))
    assert_same(nf.nansum(np.array([1, NAN, 2], BFLOAT16)), BFLOAT16.type(3))


def test_nan_forms_keep_integers_whole(nf):
    assert_same(nf.nansum(np.full(4, 2**30, "i4")), np.int64(2**32))
    assert_same(nf.nanmax(np.array([2**53 + 1, 5])), np.int64(2**53 + 1))


def test_means_of_integers_do_not_wrap(nf):
    assert nf.mean(np.full(1000, 2**63 - 1)) == 2.0**63
    assert nf.mean(np.full(1000, 2**64 - 1, "u8")) == 2.0**64


def test_big_endian(nf):
    assert_same(nf.nansum(np.full(4, 2.5, ">f4")), np.float32(10))


def test_indices_beside_nan(nf):
    assert nf.argmax(np.array([4, NAN, 9])) == 1
    assert nf.nanargmax(np.array([NAN, -INF])) == 1
    assert nf.nanargmin(np.array([NAN, INF])) == 1


def test_several_axes(nf):
    assert_same(nf.argmax(BOX, (0, 1)), np.array([5, 5, 5, 5]))
    assert np.argwhere(nf.ismax(BOX, (0, 2))).tolist() == [[1, 0, 3], [1, 1, 3], [1, 2, 3]]
    assert nf.ismax(BOX, ()).all()


@pytest.mark.host_only
def test_an_index_past_int32(nf):
    a = np.zeros(2**31 + 9, "u1")
    a[-1] = 1
    assert nf.argmax(a) == 2**31 + 8


def test_products(nf):
    assert nf.prod(np.array([2.0, 3, 4])) == 24
    assert nf.prod(np.array([0.5, 2.0] * 40960)) == 1


def test_variance_far_from_zero(nf):
    assert nf.var(1e9 + np.tile([0, 1, 2, 3], 100_000)) == pytest.approx(1.25, rel=64 * 2.0**-52, abs=0)


def test_a_range_wraps_as_in_numpy(nf):
    assert_same(nf.ptp(np.array([-100, 100], "i1")), np.int8(-56))


def test_axis_zero_of_no_dimensions(nf):
    assert nf.sum(np.array(2.0), 0) == nf.max(np.array(2.0), -1) == 2
    assert nf.argmax(np.array(2.0), 0) == 0


@pytest.mark.parametrize("name", [*MOMENTS, "nanmax"])
def test_nan_comes_without_a_warning(nf, name):
    with warnings.catch_warnings(action="error"):
        assert np.isnan(getattr(nf, name)(np.full(3 * name.startswith("nan"), NAN)))


@pytest.mark.host_only
@pytest.mark.parametrize("name", FUNCTIONS)
def test_reference_counts_are_unchanged(nf, name):
    a = np.ones((30, 40), order="F")
    before = sys.getrefcount(a)
    for _ in range(5):
        getattr(nf, name)(a)
        getattr(nf, name)(a, axis=0)
        with pytest.raises(ValueError, match="axis"):
            getattr(nf, name)(a, 9)
    assert sys.getrefcount(a) == before


@pytest.mark.host_only
@pytest.mark.parametrize("name", ["sum", "argmax", "nanvar", "ismax"])
def test_four_python_threads_at_once(nf, name):
    function = getattr(nf, name)
    arrays = [sample("f4", shape, seed=seed) for seed in range(4) for shape in [(701, 503), (7, 5)]]
    jobs = [(a, axis) for a in arrays for axis in (None, 0, 1)] * 5
    alone = [bits(function(*job)) for job in jobs]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: bits(function(*job)), jobs)) == alone


def test_variance_of_small_negative_int64(nf):
    a = np.array([[-20, 7], [-3, 7], [57, 8]] * 3, np.int64)
    assert nf.var(a, axis=0) == pytest.approx([9818 / 9, 2 / 9], rel=1e-14)


def test_large_out_of_nanargmax_is_unwritten_after_an_all_nan_slice(nf):
    a = np.tile(np.float32([[1], [2]]), 600_000)
    out = np.full(600_000, -1)
    assert (nf.nanargmax(a, axis=0, out=out.copy()) == 1).all()
    a[:, -1] = np.nan
    with pytest.raises(ValueError, match="All-NaN"):
        nf.nanargmax(a, axis=0, out=out)
    assert (out == -1).all()
