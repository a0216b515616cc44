"""Masked elements are left out, and a result is masked exactly where nothing is left."""

from collections import deque

import ml_dtypes
import numpy as np
import pytest

import ndfold as nf
from driver.gaps import assert_same, best_left, hostile, left_out, slices_of

pytestmark = pytest.mark.host_only

REALS = ["?", "i1", "u1", "i2", "u4", "i8", "u8", "f2", ml_dtypes.bfloat16, "f4", ">f4", "f8"]
TIMES = ["M8[s]", ">m8[D]"]
# Each reaches other loops: across and along rows, networks, quickselect and brackets.
LAYOUTS = [((9, 37), 0), ((9, 37), 1), ((4, 5, 6), (0, 2)), ((4, 700), 1), ((700, 5), 0), ((5, 6), None)]
LONG = ((4, 40_000), 1)
GRID = np.ma.masked_invalid([[1.0, np.nan, 5.0], [np.nan, np.nan, np.nan], [4.0, 2.0, np.nan]])


def check(name, a, *args, rtol=0, **options):
    assert_same(getattr(nf, name)(a, *args, **options), left_out(name, a, *args, **options), rtol)


@pytest.mark.parametrize("dtype", [*REALS, "c8"], ids=str)
def test_arithmetic(dtype):
    names = ["sum", "mean", "var", "any", "all", "count_nonzero", "nansum", "nanmean", "nanstd", "logsumexp"]
    for shape, axis in LAYOUTS:
        a = hostile(shape, dtype)
        if a.dtype.kind == "c":
            a.data[np.isinf(a.data)] = 1j
        if a.dtype.kind == "i":
            a.data[a.data < 0] = -7  # or the two limits would cancel
        for name in names + ["prod", "nanprod"] * (a.size < 400):
            check(name, a, axis=axis, rtol=1e-2 if a.itemsize == 2 else 1e-5)


@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", [*REALS, *TIMES, "c8", "c16"], ids=str)
def test_extremes_and_their_indices(dtype):
    for shape, axis in LAYOUTS:
        a = hostile(shape, dtype)
        for name in ["min", "max", "nanmin", "nanmax", "argmin", "argmax"]:
            check(name, a, axis=axis)
        for prefix in ["", "nan"]:
            for got, end in zip(getattr(nf, prefix + "minmax")(a, axis), ["min", "max"], strict=True):
                assert_same(got, left_out(prefix + end, a, axis=axis))
        if a.dtype.kind not in "bmM":
            check("ptp", a, axis=axis)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "M8[s]"])
def test_indices_that_skip_nan(dtype):
    for shape, axis in LAYOUTS[:2]:
        a = hostile(shape, dtype)
        a.mask |= np.all(a.mask | (a.data != a.data), axis, keepdims=True)
        check("nanargmax", a, axis=axis)
        check("nanargmin", a, axis=axis)


def test_a_slice_left_with_nan_alone_has_no_index_and_out_stays():
    out = np.ma.MaskedArray([7, 7])
    with pytest.raises(ValueError, match="All-NaN"):
        nf.nanargmax(np.ma.MaskedArray([[1, 2], [np.nan, 3]], [[0, 0], [0, 1]]), 1, out)
    assert out.tolist() == [7, 7]


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f4", "c8", "M8[s]"])
@pytest.mark.parametrize("end", ["min", "max"])
def test_marks(dtype, end):
    for shape, axis in LAYOUTS:
        a = hostile(shape, dtype)
        rows, _ = slices_of(a, axis)
        empty = np.broadcast_to(rows.mask.all(1, keepdims=True), rows.shape)
        first = left_out("arg" + end, rows, axis=1).filled(-1)[:, None] == np.arange(rows.shape[1])
        value = left_out(end, rows, axis=1).data[:, None]
        every = ~rows.mask & ((rows.data == value) | (rows.data != rows.data))
        for ties, expected in [("first", first), ("all", every)]:
            marks, _ = slices_of(getattr(nf, "is" + end)(a, axis, ties=ties, dtype="f4"), axis)
            np.testing.assert_array_equal(marks.data, expected.astype("f4"), strict=True)
            np.testing.assert_array_equal(marks.mask, empty)


@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_quantiles(dtype):
    for shape, axis in [*LAYOUTS, LONG]:
        a = hostile(shape, dtype)
        check("median", a, axis=axis)
        check("nanmedian", a, axis=axis)
        check("quantile", a, [1, 0, 0.3, 0.9], axis=axis, method="lower")
        if dtype != "?":
            check("nanpercentile", a, [[10, 75]], axis=axis)


@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", [*REALS, *TIMES], ids=str)
def test_nth_element_and_top_k(dtype):
    for shape, axis in [*LAYOUTS, LONG]:
        a = hostile(shape, dtype)
        for n, reverse in [(0, False), (3, True), (-1, False), (-3, True)]:
            check("nth_element", a, n, axis=axis, reverse=reverse)
            check("argnth_element", a, n, axis=axis, reverse=reverse)
        for k, mode in [(2, "largest"), (8, "smallest"), (shape[0] * shape[1], "largest")] * (
            type(axis) is int
        ):
            k = min(k, shape[axis])
            for got, expected in zip(
                nf.top_k(a, k, axis=axis, mode=mode), best_left(a, k, axis, mode), strict=True
            ):
                assert_same(got, expected)


@pytest.mark.parametrize("axis", [0, 1])
def test_more_slices_than_one_batch(axis):
    rng = np.random.default_rng(1)
    a = np.ma.MaskedArray(rng.integers(0, 4, (3, 270_000), "u1"), rng.random((3, 270_000)) < 0.5)
    a = a.T.copy() if axis else a
    assert_same(nf.median(a, axis), np.ma.median(a, axis))
    assert_same(nf.ptp(a, axis), a.astype(int).ptp(axis).astype("u1"))
    assert_same(nf.argmax(a, axis), np.ma.MaskedArray(a.astype(int).argmax(axis), a.mask.all(axis)))
    assert_same(
        nf.top_k(a, 2, axis=axis, mode="smallest").values,
        np.ma.sort(a.astype(int), axis).take([0, 1], axis).astype("u1"),
    )
    assert_same(nf.ismax(a, axis).sum(axis), np.ma.MaskedArray(np.ones(270_000, int), a.mask.all(axis)))


def test_scalars_are_as_in_np_ma():
    assert type(nf.median(GRID)) is np.float64
    assert nf.sum(GRID[1]) is nf.argmax(GRID[1]) is nf.max(np.ma.masked) is np.ma.masked
    assert nf.sum(np.ma.MaskedArray([], [])) is nf.median(np.ma.MaskedArray([])) is np.ma.masked
    assert nf.max(np.ma.MaskedArray(3, False)) == 3


def test_an_array_that_hides_nothing_still_gives_a_masked_one():
    a = np.ma.MaskedArray([[3, 1, 2]], False)
    assert_same(nf.partition(a, 1), np.ma.MaskedArray([[1, 2, 3]]))
    assert type(nf.sum(a, 0)) is np.ma.MaskedArray
    assert nf.sum(a, 0, where=[True, False, True]).tolist() == [3, None, 2]


def test_options():
    assert nf.sum(GRID, 1, where=GRID < 5).tolist() == [1, None, 6]
    assert nf.mean(GRID, 1, where=[False, True, False]).tolist() == [None, None, 2]
    assert nf.max(GRID, 1, initial=4.5).tolist() == [5, 4.5, 4.5]
    assert nf.sum(GRID, 1, np.int8, keepdims=True).tolist() == [[6], [None], [6]]
    assert nf.var(GRID, 1, ddof=1, mean=nf.mean(GRID, 1, keepdims=True)).tolist() == [8, None, 2]
    assert nf.quantile(GRID, [0, 1], 1, keepdims=True).tolist() == [[[1], [None], [2]], [[5], [None], [4]]]
    assert nf.top_k(GRID, 0).values.shape == (3, 0)


def test_out():
    out = np.ma.masked_all(3, "f4")
    assert nf.median(GRID, 1, out) is out
    assert out.tolist() == [3, None, 3]
    assert nf.sum(np.ones((3, 2)), 1, out=out).tolist() == [2, 2, 2]
    assert nf.max(GRID, 0, np.zeros(3)).tolist() == [4, 2, 5]
    plain = np.zeros(3)
    with pytest.raises(ValueError, match="out must be a masked array"):
        nf.max(GRID, 1, plain)
    assert not plain.any()
    own = GRID.copy()
    nf.argmin(own, 1, out=np.ma.MaskedArray(own.data.view("i8")[0]))
    assert own.data.view("i8")[0, ::2].tolist() == [0, 1]
    flags = np.ma.MaskedArray(np.ones((2, 2), bool), [[0, 1], [0, 0]])
    assert nf.any(flags, 0, flags.mask[0]).tolist() == [True, True]


def test_views_and_masks_of_any_layout():
    a = hostile((6, 40), "f4")
    crosswise = np.ma.MaskedArray(a.data, np.asfortranarray(a.mask))
    for view in [a[::-1, ::3], a.T, crosswise]:
        for name in ["nanmean", "argmax", "nanmedian"]:
            check(name, view, axis=0, rtol=1e-6)
    records = np.ma.MaskedArray(np.array([(1, 2.0), (3, 4.0)], "i1,>f8"), [(0, 1), (1, 0)])
    assert (nf.sum(records["f0"]), nf.sum(records["f1"])) == (1, 4)


def test_lists_of_masked_arrays():
    assert nf.median(list(GRID), 0).tolist() == [2.5, 2, 5]
    assert nf.max([[GRID[0]], [np.zeros(3)]], (0, 1)).tolist() == [1, 0, 5]
    assert nf.median(deque(GRID), 0).tolist() == [2.5, 2, 5]
    assert nf.mean([1.0, np.ma.masked, 2.0]) == 1.5
    assert int(nf.max([np.ma.masked, 2**53 + 1])) == 2**53 + 1


def test_element_wise_functions_mask_as_np_ma_does():
    row = np.ma.MaskedArray([1, 2, 3], [1, 0, 0])
    assert_same(nf.add(GRID, row), GRID + row)
    assert_same(nf.less(GRID, np.arange(3)), np.arange(3) > GRID)
    assert_same(nf.multiply(row, np.ones((2, 1), int)), row * np.ones((2, 1), int))
    assert_same(nf.astype(row, "f4"), row.astype("f4"))
    assert_same(nf.where([True, False, True], GRID, row), np.ma.where([True, False, True], GRID, row))
    assert_same(nf.where(row > 2, 1, 0), np.ma.where(row > 2, 1, 0))
    assert nf.clip(row, None, 2).tolist() == [None, 2, 2]
    assert nf.power(2, np.ma.MaskedArray([-1, 3], [1, 0])).tolist() == [None, 8]
    out = np.ma.MaskedArray([7, 7, 7], [0, 1, 1])
    assert nf.negative(row, out=out, where=[True, True, False]).tolist() == [None, -2, None]


def test_fused_functions():
    @nf.fuse
    def spread(a, b):
        distance = nf.abs(a - nf.median(a, 1, keepdims=True))
        return nf.median(distance * b, 1), nf.sum(a, 0, where=b > 1), distance + 1

    b = np.ma.MaskedArray([1.0, 2.0, 3.0], [0, 0, 1])
    for _ in range(2):  # the second call replays the first
        middle, total, distance = spread(GRID, b)
        assert (middle.tolist(), total.tolist()) == ([2, None, 1.5], [None, 2, None])
        assert_same(distance, abs(GRID - np.ma.median(GRID, 1, keepdims=True)) + 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nf.partition(GRID, 1), "must place every element"),
        (lambda: nf.argpartition(GRID, 1), "must place every element"),
        (lambda: nf.quantile(GRID, GRID[0] / 9), "'q' has masked elements"),
        (lambda: nf.sum(np.ma.MaskedArray(["a"], [1])), "dtype <U1"),
        (lambda: nf.sum(np.ma.zeros(2, "i1,f8")), "does not support dtype"),
    ],
)
def test_what_cannot_keep_a_mask_is_refused(call, message):
    with pytest.raises(TypeError, match=message):
        call()
