"""A deciding value at every position, at lengths around each vector width."""

import numpy as np
import pytest

from driver import oracle
from driver.arrays import DTYPES, EDGE_LENGTHS, FLOATS, REAL, limits
from driver.compare import assert_same
from driver.layouts import GUARDED
from driver.reductions import FUNCTIONS, assert_meets, check, described, sample_for

pytestmark = pytest.mark.every_tier


def planted(dtype, background, value, *, onwards=False):
    """Squares whose slice i holds ``value`` at position i, as rows and as columns."""
    for length in EDGE_LENGTHS[:-3]:
        a = np.full((length, length), background, dtype)
        a[np.triu_indices(length) if onwards else np.diag_indices(length)] = value
        yield a, 1
        yield a.T.copy(), 0


def assert_points_at_each(nf, name, squares):
    for a, axis in squares:
        with described(name, a, axis, {}):
            assert_same(getattr(nf, name)(a, axis), np.arange(len(a)))


def assert_each_gives(nf, name, squares, value):
    for a, axis in squares:
        with described(name, a, axis, {}):
            result = getattr(nf, name)(a, axis)
            assert_same(result, np.full(len(a), value, result.dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_extremes_and_their_ties(nf, dtype):
    low, high = limits(dtype)
    for end, background, value in [("max", low, high), ("min", high, low), ("max", 0, 1), ("min", 1, 0)]:
        assert_each_gives(nf, end, planted(dtype, background, value), value)
        for onwards in (False, True):
            assert_points_at_each(nf, "arg" + end, planted(dtype, background, value, onwards=onwards))


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_element_counts_once(nf, dtype):
    for name in ("sum", "any", "count_nonzero"):
        assert_each_gives(nf, name, planted(dtype, 0, 1), 1)
    for name in ("prod", "all"):
        assert_each_gives(nf, name, planted(dtype, 1, 0), 0)
    for a, axis in planted(dtype, 0, 1, onwards=True):
        assert_same(nf.ismax(a, axis), np.eye(len(a), dtype=bool))


def nan_patterns(dtype):
    """Quiet and signalling, of both signs, with the least and the most payload."""
    unsigned = np.dtype(f"u{dtype.itemsize}")
    sign, infinity = (int(np.array(x, dtype).view(unsigned)) for x in (-0.0, np.inf))
    return np.array([infinity + 1, sign + infinity + 1, sign - 1, 2 * sign - 1], unsigned).view(dtype)


@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_of_any_bit_pattern(nf, dtype):
    for nan in nan_patterns(dtype):
        for end, best in [("max", np.inf), ("min", -np.inf)]:
            assert_each_gives(nf, end, planted(dtype, best, nan), np.nan)
            assert_each_gives(nf, "nan" + end, planted(dtype, nan, -best), -best)
            assert_points_at_each(nf, "arg" + end, planted(dtype, best, nan, onwards=True))
            assert_points_at_each(nf, "nanarg" + end, planted(dtype, nan, -best))
        for name, value in [("nansum", 3), ("nanprod", 3), ("nanmean", 3), ("nanvar", 0)]:
            assert_each_gives(nf, name, planted(dtype, nan, 3), value)


@pytest.mark.parametrize("dtype", FLOATS)
def test_zeros_tie_and_so_do_nans(nf, dtype):
    nans = nan_patterns(dtype)
    for first, rest in [(0.0, -0.0), (-0.0, 0.0), *zip(nans, np.roll(nans, 1), strict=True)]:
        for shape, axis in [((70, 300), 1), ((300, 70), 0), ((70, 3), 1), ((300, 3), 0)]:
            a = np.full(shape, rest, dtype)
            np.moveaxis(a, axis, 0)[0] = first
            assert not nf.argmax(a, axis).any()
            assert not nf.argmin(a, axis).any()
            assert nf.ismax(a, axis, ties="all").all()
            assert (nf.any(a, axis) == (first != first)).all()


@pytest.mark.parametrize("dtype", REAL)
def test_an_extreme_anywhere_in_a_long_run(nf, dtype):
    """Past what an index in a narrow lane can hold, and across the borders between threads."""
    length = 600_011
    places = {2**power + step for power in range(7, 20) for step in (-1, 0)} | {length - 1, length // 2}
    a, tall = np.zeros(length, dtype), np.zeros((70_001, 17), dtype)
    for at in sorted(places, reverse=True):  # the earlier ones stay, as later ties
        a[at] = tall[at % len(tall), at % 17] = 1
        assert nf.argmax(a) == at
    assert_same(nf.argmax(tall, 0), tall.argmax(0))


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", DTYPES)
def test_nothing_is_read_past_either_end(nf, dtype):
    shapes = [(length,) for length in (1, 3, 7, 15, 31, 33, 63, 65, 129, 1023, 4099)]
    shapes += [(67, 2), (67, 3), (35, 7), (35, 13), (3, 67), (9, 133)]
    for name in ("sum", "nanprod", "nanvar", "minmax", "argmax", "nanargmin", "any", "ismax"):
        for shape in shapes:
            for axis in range(len(shape)):
                check(nf, name, sample_for(name, dtype, shape), axis, layouts=GUARDED)


@pytest.mark.host_only
@pytest.mark.parametrize("guarded", GUARDED)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_views_that_touch_a_guard_page(nf, name, guarded):
    a = guarded(sample_for(name, "f4", (21, 67)))
    for view in (a[::-1, ::-1], a[::2, ::2], a[:, ::3], a.T):
        for axis in (None, 0, 1):
            check(nf, name, view, axis)
    check(nf, name, guarded(a.astype(">f4")), 1)


@pytest.mark.host_only
@pytest.mark.parametrize("guarded", GUARDED)
@pytest.mark.parametrize("dtype", REAL)
def test_out_and_where_at_a_guard_page(nf, dtype, guarded):
    for shape in [(3, 67), (67, 3), (35, 35)]:
        a = sample_for("max", dtype, shape)
        for axis in (0, 1):
            for name in ("sum", "max", "argmax", "ismax"):
                expected = oracle.expect(name, a, axis)
                assert_meets(getattr(nf, name)(a, axis, out=guarded(np.ones_like(expected[0][0]))), expected)
            check(nf, "sum", a, axis, where=guarded(a > 0))
