"""Reductions and marks of Dask arrays, which is to say the core's partial, merge and finish stages."""

import functools
import itertools

import dask.array as da
import numpy as np
import pytest

import ndfold as nf
from driver.arrays import BFLOAT16, DTYPES, every_axis, limits, sample
from driver.chunked import Chunked, compute, uneven
from driver.compare import assert_same, bits
from driver.reductions import EXTREMES, FUNCTIONS, INDICES, MARKS, MOMENTS, SPREADS, TOTALS, check, sample_for

pytestmark = pytest.mark.host_only

DEEP = Chunked(limit=1)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_dtype(name):
    for dtype, axis in zip(DTYPES, itertools.cycle([0, None, 1]), strict=False):
        chunks = {0: ((9, 0, 1, 13), (70,)), 1: ((23,), (1, 60, 9)), None: ((20, 3), (5, 65))}[axis]
        check(Chunked(chunks, limit=1), name, sample_for(name, dtype, (23, 70)), axis)


@pytest.mark.parametrize("name", ["nanmean", "std", "argmax", "nanargmin", "minmax", "ismax"])
def test_every_axis_with_ties(name):
    a = sample("f4", (6, 5, 7), "ties", nan=0.02)
    for seed, axis in enumerate(every_axis(3)):
        options = {} if name in MARKS else {"keepdims": seed % 2 == 1}
        check(Chunked(functools.partial(uneven, seed=seed, pieces=2 + seed % 2)), name, a, axis, **options)


@pytest.mark.parametrize("name", ["sum", "nanmean", "var", "prod", "minmax", "argmin"])
def test_more_slices_than_one_block_of_states(name):
    for dtype in ("f8", "c8"):
        check(Chunked((2, 3, 3000)), name, sample_for(name, dtype, (5, 3, 3000)), 0)


@pytest.mark.parametrize("name", [*INDICES, *MARKS, "max", "nanmin"])
def test_slices_of_nothing_but_a_limit(name):
    for dtype in map(np.dtype, ["?", "i1", "u8", "f4"]):
        for limit in limits(dtype):
            check(Chunked(((0, 2, 0, 3),)), name, np.full(5, limit, dtype))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_empty_and_all_nan_slices(name):
    check(Chunked(((0, 0), (2, 1))), name, np.zeros((0, 3)), 0)
    check(Chunked(((2, 1), (0,))), name, np.zeros((3, 0)), 0)
    check(Chunked(1), name, np.array([[np.nan, np.nan], [np.nan, -np.inf]]), 0)
    check(Chunked(1), name, np.array([np.nan, -np.inf, np.nan]))
    check(Chunked(()), name, np.array(2.5))


@pytest.mark.parametrize("name", MARKS)
def test_every_tie_is_marked(name):
    for dtype, mark in [("f4", "?"), ("i2", "f4"), (BFLOAT16, "u1"), ("c8", BFLOAT16)]:
        for ties in ("first", "all"):
            check(DEEP, name, sample(dtype, (9, 8), "ties", nan=0.05), 0, ties=ties, dtype=mark)


@pytest.mark.parametrize("name", [*TOTALS, *MOMENTS, *EXTREMES, "any", "all"])
def test_where_and_initial(name):
    options = {"initial": 3} if name in TOTALS + EXTREMES else {}
    for dtype, shape in [("f4", (12, 5)), ("i2", (12, 1)), ("c16", (5,))]:
        where = sample(bool, shape, seed=1)
        check(Chunked((4, 3), limit=1), name, sample_for(name, dtype, (12, 5)), 0, where=where, **options)


@pytest.mark.parametrize("name", [*TOTALS, *MOMENTS])
def test_dtype(name):
    for source, dtype in [("f4", "f8"), ("i1", "f4"), ("f2", "f4"), ("f8", "f4")]:
        check(Chunked((4, 5), limit=1), name, sample_for(name, source, (12, 5)), 0, dtype=dtype)


@pytest.mark.parametrize("name", SPREADS)
def test_ddof_and_a_given_mean(name):
    a = sample_for(name, "f4", (12, 5))
    check(DEEP, name, a, 0, ddof=1)
    for mean in (np.arange(5.0), np.float32(0.25), 1.5):
        lazy, expected = (getattr(module, name)(a, 0, mean=mean) for module in (DEEP, nf))
        assert lazy.dtype == expected.dtype
        np.testing.assert_allclose(lazy, expected, rtol=1e-6)


def test_where_and_mean_may_be_lazy():
    a = sample("f8", (12, 10))
    x = da.from_array(a, (5, 4))
    lazy = nf.var(x, 0, where=x.rechunk(3) > 0, mean=nf.mean(x, 0, keepdims=True))
    np.testing.assert_allclose(compute(lazy), np.var(a, 0, where=a > 0, mean=a.mean(0)), rtol=1e-13)


def test_known_values():
    assert Chunked((2, 1)).argmax(np.array([[0, 7], [7, 0]])) == 1
    assert Chunked(33_333).var(1e9 + np.tile([0.0, 1, 2, 3], 100_000)) == pytest.approx(1.25, rel=1e-14)
    assert Chunked(4000).prod(np.repeat([2.0, 0.5], 8000)) == 1
    assert Chunked(1).sum(np.array([1e16, 1, -1e16])) == 1
    assert Chunked(7).std(np.full(50, 0.1, "f4")) == 0
    assert Chunked(2).nansum(np.full(4, 2.5, ">f4")) == 10
    assert Chunked(1).var(np.array([1e154, -1e154] * 3)) == pytest.approx(1e308, rel=1e-14)
    assert Chunked(1).nanmax(np.array([5, 2**53 + 1])) == 2**53 + 1


@pytest.mark.parametrize("axis", every_axis(2), ids=str)
def test_logsumexp(axis):
    a = 900 + sample("f8", (12, 4))
    a[:, 1], a[3, 2] = -np.inf, np.inf if axis == 0 else 0
    lazy = Chunked(((5, 0, 1, 6), (3, 1)), limit=1).logsumexp(a, axis)
    np.testing.assert_allclose(lazy, nf.logsumexp(a, axis), rtol=1e-15, strict=True)


def test_a_mask_is_never_dropped():
    masked = np.ma.masked_less(np.arange(6.0), 2)
    x = da.from_array(masked, 3, asarray=False, meta=np.empty(0))
    for function in (nf.mean, nf.median, nf.argmin):
        with pytest.raises(TypeError, match="mask"):
            compute(function(x))


def test_the_schedule_does_not_change_a_bit():
    lazy = nf.nanstd(da.from_array(sample("f8", (400, 30), nan=0.1), (7, 30)), 0)
    assert bits(lazy.compute(scheduler="threads")) == bits(compute(lazy))


def test_chunks_of_unknown_size():
    a = sample("f8", 100)
    x = da.from_array(a, 13)
    x, a = x[x > 0], a[a > 0]
    assert compute(nf.mean(x)) == pytest.approx(a.mean(), rel=1e-15)
    assert_same(compute(nf.minmax(x)), nf.minmax(a))
    with pytest.raises(ValueError, match="zero-size"):
        compute(nf.max(x[x < 0]))
    for function in (nf.argmax, nf.ismax):
        with pytest.raises(ValueError, match="compute_chunk_sizes"):
            function(x)


def never_computed(dtype="f4"):
    return da.zeros((4, 6), chunks=2).map_blocks(lambda chunk: 1 / 0, meta=np.empty((0, 0), dtype))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: nf.sum(x, 2), np.exceptions.AxisError, "out of bounds"),
        (lambda x: nf.sum(x, (0, -2)), ValueError, "repeated"),
        (lambda x: nf.sum(x, out=np.zeros(())), TypeError, "takes no out"),
        (lambda x: nf.sum(x, where=np.ones(5, bool)), ValueError, "broadcast"),
        (lambda x: nf.sum(x, where=np.ones((1, 4, 6), bool)), ValueError, "broadcast"),
        (lambda x: nf.sum(x, where=x), TypeError, "bool"),
        (lambda x: nf.max(x, where=x > 0), ValueError, "initial"),
        (lambda x: nf.max(x[:0], 0), ValueError, "empty"),
        (lambda x: nf.sum(never_computed("U3")), TypeError, "U3"),
        (lambda x: nf.ismax(x, ties="last"), ValueError, "ties"),
        (lambda x: nf.quantile(x, 1.5), ValueError, "range"),
        (lambda x: nf.quantile(x, x[0]), TypeError, "lazy"),
        (lambda x: nf.median(never_computed("c8")), TypeError, "real"),
        (lambda x: nf.nth_element(x, 24, None), ValueError, "24 elements"),
        (lambda x: nf.top_k(x, 7), ValueError, "length 6"),
        (lambda x: nf.top_k(x, 1, axis=None), TypeError, "one integer"),
    ],
)
def test_bad_arguments_raise_before_anything_is_computed(call, error, words):
    with pytest.raises(error, match=words):
        call(never_computed())


def test_a_chunk_of_another_dtype_than_was_declared():
    x = da.from_array(np.array([0.5, 1.5, 2.5, 3.5], "f4"), 2)
    assert compute(nf.max(x.map_blocks(np.abs, dtype="f8"))) == 3.5
    with pytest.raises(TypeError, match="float32, but its array was declared as int32"):
        compute(nf.max(x.map_blocks(np.abs, dtype="i4")))


def test_equal_calls_share_their_tasks_and_others_do_not():
    x = never_computed()
    calls = [lambda: nf.var(x), lambda: nf.var(x, ddof=1), lambda: nf.var(x, 0), lambda: nf.std(x)]
    names = [call().name for call in calls]
    assert names == [call().name for call in calls]
    assert len(set(names)) == len(calls)
