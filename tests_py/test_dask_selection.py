"""Selection from Dask arrays gives the bits that it gives in memory."""

import collections
import itertools

import dask
import dask.array as da
import numpy as np
import pytest

import ndfold as nf
from driver.arrays import FLOATS, REAL, every_axis, limits, sample
from driver.chunked import Chunked, compute, uneven
from driver.compare import assert_same
from driver.selection import METHODS, check_partition, check_top_k
from ndfold._stages import FINISH, MERGE, NARROW, PARTIAL, Stage

pytestmark = pytest.mark.host_only

IN_PASSES = Chunked(limit=1)
GATHERED = Chunked()


def agree(module, name, a, *args, **options):
    assert_same(getattr(module, name)(a, *args, **options), getattr(nf, name)(a, *args, **options))


def in_passes(function, a, bits, *args, **options):
    """The stages by themselves, on three chunks of the first axis."""
    chunks, brackets = np.split(a, [len(a) // 3] * 2), None
    for _ in range(0, 8 * a.itemsize, bits):
        stage = Stage(PARTIAL, a.dtype, digit_bits=bits, brackets=brackets)
        counts = sum(function(chunk, *args, axis=0, _stage=stage, **options) for chunk in chunks)
        brackets = function(counts, *args, axis=0, _stage=stage._replace(stage=NARROW), **options)
    return function(brackets, *args, axis=0, _stage=Stage(FINISH, a.dtype, digit_bits=bits), **options)


def with_limits(dtype, shape, kind, nan):
    a = sample(dtype, shape, kind, nan=nan)
    a[1::17], a[2::19] = limits(dtype)
    if dtype in FLOATS:
        a[3::23] = -0.0
        if nan:  # the NaNs with the least and the greatest keys
            a.view(f"i{dtype.itemsize}")[4::29] = -1
            a[5:6].view(f"u{dtype.itemsize}")[:] = np.array(-np.inf, dtype).view(f"u{dtype.itemsize}") + 1
    return a


@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", REAL)
def test_the_stages_at_every_width_of_digit(dtype):
    many = np.linspace(0, 1, 41)
    for bits, kind, nan in [(1, "spread", 0), (5, "ties", 0.2), (11, "spread", 0.2), (16, "ties", 0)]:
        a = with_limits(dtype, (301, 3), kind, nan)
        for function in (nf.median, nf.nanmedian):
            assert_same(in_passes(function, a, bits), function(a, 0))
        q, method = many[:: 20 if bits == 16 else 1], "lower" if dtype.kind == "b" else "linear"
        assert_same(
            in_passes(nf.nanquantile, a, bits, q, method=method), nf.nanquantile(a, q, 0, method=method)
        )
        for n, reverse in itertools.product([0, 150, -1, -100], [False, True]):
            expected = nf.nth_element(a, n, 0, reverse=reverse)
            assert_same(in_passes(nf.nth_element, a, bits, n, reverse=reverse), expected)


@pytest.mark.parametrize("method", METHODS)
def test_the_stages_with_every_method(method):
    q = [[0.9, 0.25, 0], [1, 0.25, 0.501]]
    for dtype in ("f4", "i8", ">f8"):
        a = sample(dtype, (9000, 2), nan=0.1) if dtype != ">f8" else sample("f8", (10, 2)).astype(dtype)
        assert_same(in_passes(nf.nanquantile, a, 8, q, method=method), nf.nanquantile(a, q, 0, method=method))


def test_stages_refuse_what_they_cannot_use():
    a = np.arange(9.0)
    first = Stage(PARTIAL, a.dtype, digit_bits=8)
    counts = nf.median(a, _stage=first)
    brackets = nf.median(counts, _stage=first._replace(stage=NARROW))
    for function, given, stage, words in [
        (nf.median, a, first._replace(digit_bits=17), "digit_bits"),
        (nf.median, a, first._replace(brackets=counts), "brackets must be int64 of shape"),
        (nf.median, a, first._replace(brackets=0 * brackets), "no pass follows"),
        (nf.median, counts, first._replace(stage=NARROW, digit_bits=9), "counts must be"),
        (nf.median, counts, first._replace(stage=MERGE), "add its counts"),
        (nf.median, brackets, first._replace(stage=FINISH), "more passes"),
        (nf.sum, counts, first._replace(stage=NARROW), "no narrow stage"),
        (nf.var, nf.sum(a, _stage=first), first._replace(stage=FINISH), "this reduction's states"),
        (nf.argmax, a, first._replace(origin=(2,), extent=(10,)), "does not lie in"),
    ]:
        with pytest.raises(ValueError, match=words):
            function(given, _stage=stage)


@pytest.mark.parametrize("dtype", REAL)
def test_every_dtype(dtype):
    a = with_limits(dtype, 200, "spread", 0.1)
    for module in (IN_PASSES, GATHERED):
        agree(module, "nanmedian", a)
        agree(module, "argnth_element", a, -30, reverse=True)
    check_top_k(IN_PASSES, a, 90)


@pytest.mark.parametrize("axis", every_axis(3), ids=str)
def test_every_axis(axis):
    a = sample("f2", (4, 3, 5), "ties", nan=0.1)
    halves = uneven(a.shape, seed=3, pieces=2)
    for module in (Chunked(halves, limit=1), Chunked(halves, limit=64), GATHERED):
        agree(module, "nanquantile", a, [[0.1, 0.6]], axis, keepdims=axis == 0)
    agree(Chunked(halves, limit=1), "argnth_element", a, -1, axis, keepdims=axis == 0)


@pytest.mark.parametrize(("length", "passes"), [(3000, 4), (60_000, 3), (1_200_000, 2)])
def test_longer_chunks_need_fewer_passes(length, passes):
    a, reads = sample("f4", length, nan=0.1), collections.Counter()

    def read(chunk, block_id):
        reads[block_id] += 1
        return chunk

    with dask.config.set({"array.chunk-size": 1000}):
        lazy = nf.nanpercentile(da.from_array(a, length // 2, name=False).map_blocks(read, meta=a[:0]), 90)
    assert_same(compute(lazy), nf.nanpercentile(a, 90))
    assert reads == {(0,): passes, (1,): passes}


@pytest.mark.parametrize(
    ("shape", "chunks", "axis"),
    [
        ((60, 3, 7001), (13, 3, 7001), 0),  # strips that cut two axes
        ((40_000, 50), (15_000, 50), 0),  # slices laid end to end
        ((9, 900, 70), (4, 900, 30), (0, 2)),
        ((70, 30), (1, 30), 0),  # too many pieces
    ],
)
def test_slices_that_are_put_together(shape, chunks, axis):
    a = sample("f4", shape, nan=0.1)
    agree(Chunked(chunks), "nanquantile", a, [0.2, 0.7], axis)
    agree(Chunked(chunks), "argnth_element", a, 5, axis, keepdims=True)
    agree(Chunked(chunks), "top_k", a, 3, axis=0)


def test_values_that_break_naive_merges():
    for a in ([1.0, 2, np.inf], [np.inf, -np.inf], [np.nan, np.nan], [1.7e308] * 4, [0.0, -0.0, np.nan]):
        for name in ("median", "nanmedian"):
            agree(Chunked(1, limit=1), name, np.array(a))
    assert Chunked(1, limit=1).quantile(np.array([-100, 100], "i1"), 0.5) == 0
    assert Chunked(2).top_k(np.array([9, 1, 9, 9, 1, 9]), 2).indices.tolist() == [0, 2]


def test_nothing_to_select():
    agree(IN_PASSES, "nanmedian", np.zeros((0, 3)), 0)
    agree(IN_PASSES, "median", np.zeros((0, 3)), 1)
    agree(IN_PASSES, "quantile", np.ones((4, 3)), [], 0)
    agree(IN_PASSES, "top_k", np.ones((4, 3)), 0)
    agree(Chunked(()), "median", np.array(3))


@pytest.mark.parametrize("mode", ["largest", "smallest"])
def test_top_k(mode):
    a = sample("f4", (40, 9), "ties", nan=0.3)
    for axis, k, in_order in [(0, 1, True), (0, 7, False), (0, 40, True), (1, 4, True)]:
        for module in (IN_PASSES, GATHERED, Chunked((3, 9), limit=1)):
            check_top_k(module, a, k, axis, mode=mode, sorted=in_order)


def test_partitions():
    a = sample("f4", (12, 9), nan=0.1)
    for axis in (0, -1, None):
        check_partition(Chunked((5, 4)), a, [2, 7], axis)
    with pytest.raises(ValueError, match="each slice in one chunk"):
        IN_PASSES.partition(a, 2)


def test_chunks_of_unknown_size():
    a = sample("f4", 500)
    x = da.from_array(a, 130)
    x, a = x[x > 0], a[a > 0]
    assert_same(compute(nf.quantile(x, [0.5, 0.9])), nf.quantile(a, [0.5, 0.9]))
    assert_same(compute(nf.nth_element(x, -7)), nf.nth_element(a, -7))
    assert np.isnan(compute(nf.median(x[x < 0])))
    with pytest.raises(ValueError, match=f"{len(a)} elements"):
        compute(nf.nth_element(x, 500))
    with pytest.raises(ValueError, match="empty slice"):
        compute(nf.quantile(x[x < 0], 0.5))


def test_an_array_with_a_history_is_computed_again():
    a = sample("f4", (60, 8))
    x = da.from_array(a, (7, 8))

    def history(x, concatenate):
        return concatenate([x[::-2, 1:], x[[5, 50, 3], :-1] * 2]).T

    with dask.config.set({"array.chunk-size": 100}):
        lazy = nf.median(history(x, da.concatenate).rechunk(5))
        joined = nf.median(da.concatenate([x.persist(scheduler="synchronous"), x + 1]))
    assert_same(compute(lazy), nf.median(history(a, np.concatenate)))
    assert_same(compute(joined), nf.median(np.concatenate([a, a + 1])))


def test_delayed_and_overlapping_chunks_are_computed_again():
    a = sample("f4", (60, 8))
    parts = [da.from_delayed(dask.delayed(np.abs)(part), part.shape, a.dtype) for part in np.split(a, 3)]
    x = da.concatenate(parts)
    with dask.config.set({"array.chunk-size": 100}):
        lazy = nf.median(x + x.map_overlap(np.roll, 1, boundary="periodic", shift=1, axis=0))
    assert_same(compute(lazy), nf.median(abs(a) + np.roll(abs(a), 1, 0)))


def test_a_small_result_in_the_history_is_computed_once():
    a, reads = sample("f2", 400), []
    x = da.from_array(a, 100).map_blocks(lambda chunk: reads.append(1) or chunk, meta=a[:0])
    with dask.config.set({"array.chunk-size": 100}):
        deviation = nf.median(abs(x - nf.median(x)))
    assert_same(compute(deviation), nf.median(abs(a - nf.median(a))))
    assert len(reads) == 4 * 3  # two passes for each median, and their first is shared


def test_chunks_that_change_between_passes_are_an_error():
    rng = np.random.default_rng(0)
    x = da.zeros(4000, chunks=1000).map_blocks(lambda chunk: rng.random(len(chunk)), meta=np.empty(0))
    with dask.config.set({"array.chunk-size": 100}):
        with pytest.raises(ValueError, match="persist them first"):
            compute(nf.median(x))
        x = x.persist(scheduler="synchronous")
        assert compute(nf.median(x)) == np.median(x.compute())
