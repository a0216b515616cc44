"""Selection against a full sort: every type, axis and layout, and lengths around each change of method."""

import numpy as np
import pytest

from driver.arrays import BFLOAT16, FLOATS, REAL, every_axis, limits, sample
from driver.compare import bits
from driver.layouts import GUARDED, LAYOUTS, contiguous, fortran, memory_mapped
from driver.selection import METHODS, check_nth, check_partition, check_quantile, check_top_k
from ndfold.bench import patterns

ONE_OF_EACH_WIDTH = [np.dtype("u1"), np.dtype("f2"), np.dtype("f4"), np.dtype("f8")]
# Slices by their number and length: across lanes, in memory, and sampled on one thread and on all.
SHAPES = [(70, 9), (37, 100), (3, 1500), (9, 40_000), (1, 300_000)]


def check_all(nf, a, axis, **options):
    length = a.shape[axis]
    check_quantile(nf, "median", a, None, axis, **options)
    check_quantile(nf, "nanquantile", a, [0.9, 0.1, 0.5], axis, method=method_for(a), **options)
    check_nth(nf, a, length // 3, axis, reverse=length % 2 == 0, **options)
    check_top_k(nf, a, min(length // 2 + 1, 20), axis, **options)
    check_partition(nf, a, length // 3, axis, **options)


def method_for(a):
    return "nearest" if a.dtype == bool else "linear"


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize("shape", [*SHAPES[:3], (1, 70000)])
def test_every_type(nf, dtype, shape):
    for kind, nan in (("spread", 0), ("ties", 0.2)):
        check_all(nf, sample(dtype, shape, kind, nan=nan), 1)


@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", ONE_OF_EACH_WIDTH)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_method_along_and_across(nf, dtype, shape):
    check_all(nf, sample(dtype, shape, nan=0.1), 1, layouts=[contiguous, fortran])


@pytest.mark.parametrize("dtype", ONE_OF_EACH_WIDTH)
@pytest.mark.parametrize("shape", [(3, 21, 7), (5, 2, 700), (2, 1, 35_000)])
def test_every_layout(nf, dtype, shape):
    check_all(nf, sample(dtype, shape, nan=0.05), 2, layouts=LAYOUTS)


@pytest.mark.host_only
@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", ONE_OF_EACH_WIDTH)
def test_nothing_outside_the_input_is_touched(nf, dtype):
    for shape, axis in [((1,), 0), ((13,), 0), ((67, 3), 1), ((5, 67), 0), ((601, 3), 0), ((40_001,), 0)]:
        check_all(nf, sample(dtype, shape), axis, layouts=[*GUARDED, memory_mapped])


@pytest.mark.parametrize("shape", [(), (4,), (3, 1, 5), (4, 5, 3, 6), (30, 3, 40)])
def test_every_axis(nf, shape):
    a = sample("f4", shape, "ties", nan=0.1)
    for i, axis in enumerate(every_axis(len(shape))):
        options = {"layouts": LAYOUTS[i % 2 : 6 : 2], "keepdims": i % 3 == 0}
        check_quantile(nf, "nanmedian", a, None, axis, **options)
        check_quantile(nf, "percentile", a, [[10, 50], [0, 100]], axis, **options)
        check_nth(nf, a, -1, axis, reverse=True, **options)
        if not isinstance(axis, tuple):
            check_partition(nf, a, 0, axis, layouts=LAYOUTS[:6])
        if isinstance(axis, int):
            check_top_k(nf, a, 1, axis, layouts=LAYOUTS[:6])


def test_a_long_slice_over_axes_that_do_not_merge(nf):
    a = sample("f8", (90, 2, 501), "ties", nan=0.01) + sample("f8", (90, 2, 501))
    for axis in (None, (0, 2)):
        check_quantile(nf, "nanmedian", a, None, axis, layouts=LAYOUTS)
        check_nth(nf, a.round(1), 30_000, axis, layouts=LAYOUTS)
    check_partition(nf, a, 30_000, None, layouts=LAYOUTS[:6])


def test_broadcast_and_overlapping_views(nf):
    row = sample("f4", 3000)
    for view in (np.broadcast_to(row[:50], (40, 50)), np.lib.stride_tricks.sliding_window_view(row, 11)):
        for axis in (0, 1):
            check_all(nf, view, axis, layouts=[lambda a: a])


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", ["f4", "i8"])
def test_lengths_around_each_change_of_method(nf, dtype):
    short = [*range(1, 20), 31, 32, 33, 47, 48, 49, 96, 97, 127, 128, 129, 256, 257, 511, 512, 513]
    for length in short:
        check_all(nf, sample(dtype, (17, length), nan=0.1 * (length % 2), seed=length), 1)
    for length in (2047, 2048, 8191, 8192, 8193, 16_384, 16_385, 32_768, 32_769):
        check_all(nf, sample(dtype, (2, length), seed=length), 1)


@pytest.mark.parametrize("method", METHODS)
def test_quantile_methods(nf, method):
    q = np.concatenate([np.arange(21) / 20, [1 / 3, 1e-300, 1 - 2.0**-53]])
    for shape in ((20, 1), (20, 2), (40, 10), (2, 1000), (1, 50_000)):
        check_quantile(nf, "nanquantile", sample("f8", shape, nan=0.3), q, 1, method=method)
    a = sample("f8", (9, 21))
    assert bits(nf.quantile(a, q, 1, method=method)) == bits(np.quantile(a, q, 1, method=method))


@pytest.mark.parametrize("dtype", [*FLOATS[:3:2], np.dtype("f8")])
def test_a_median_has_the_bits_of_numpys(nf, dtype):
    a = sample(dtype, (500, 6))
    assert bits(nf.median(a, 1)) == bits(np.median(a, 1))


@pytest.mark.parametrize("dtype", REAL[1:])
def test_result_types_follow_q(nf, dtype):
    a = sample(dtype, (3, 5), "ties")
    for q in (0.5, 1, np.float64(0.5), np.float32(0.5), [0.5], [0, 1], np.int8(1)):
        for name, method in (("quantile", "linear"), ("percentile", "hazen"), ("nanquantile", "lower")):
            check_quantile(nf, name, a, q, 1, method=method)


@pytest.mark.parametrize("dtype", REAL[1:])
@pytest.mark.parametrize("shape", [(40, 6), (2, 700), (1, 40_000)])
def test_the_limits_of_each_type(nf, dtype, shape):
    ends = np.array(limits(dtype), dtype)
    for share in (0, 0.5, 1):
        a = ends[(np.random.default_rng(0).random(shape) < share).astype(int)]
        check_all(nf, a, 1)
        check_top_k(nf, a, 5, mode="smallest")


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(40, 12), (2, 700), (1, 40_000)])
def test_all_nans_and_both_zeros_tie(nf, dtype, shape):
    raw = np.dtype(f"u{dtype.itemsize}")
    sign, infinity = 1 << 8 * raw.itemsize - 1, int(np.array(np.inf, dtype).view(raw))
    odd = np.array([0, sign, infinity + 1, sign + infinity + 1, sign - 1, 2 * sign - 1, 1, sign + 1], raw)
    a, length = np.random.default_rng(0).choice(odd, shape).view(dtype), shape[1]
    for n in (length // 4, -1):
        check_nth(nf, a, n)
        check_nth(nf, a, n, reverse=True)
        check_partition(nf, a, n)
    for mode in ("largest", "smallest"):
        check_top_k(nf, a, length * 3 // 4, mode=mode)
    check_quantile(nf, "nanquantile", a, [0, 0.5, 1], 1, method="lower")


@pytest.mark.parametrize("shape", [(40, 12), (2, 700), (2, 100_000)])
@pytest.mark.parametrize("share", [1e-4, 0.999, 1])
def test_few_nans_and_few_numbers(nf, shape, share):
    check_all(nf, sample("f4", shape, nan=share), 1)


@pytest.mark.parametrize(
    "pattern",
    [
        *(patterns.ascending, patterns.descending, patterns.all_equal, patterns.two_valued),
        *(patterns.organ_pipe, patterns.periodic, patterns.pivot_killer, patterns.heavy_tailed),
    ],
)
def test_patterns(nf, pattern):
    values = pattern(np.random.default_rng(0), 2**17, np.dtype("f4"))
    for length in (4096, values.size):
        check_all(nf, values.reshape(-1, length), 1)


@pytest.mark.parametrize("dtype", [np.dtype("i1"), BFLOAT16, np.dtype("f4"), np.dtype("i8")])
def test_top_k_from_none_to_all(nf, dtype):
    for shape in ((35, 16), (18, 130), (2, 3000), (1, 150_000)):
        a, length = sample(dtype, shape, nan=0.01), shape[1]
        for k in {0, 1, 7, min(65, length), length // 15, length}:
            check_top_k(nf, a, k, mode=("largest", "smallest")[k % 2], sorted=k != 7)


@pytest.mark.parametrize("dtype", ["u2", "f8"])
@pytest.mark.parametrize("shape", [(20, 40), (2, 900), (1, 200_000)])
def test_several_kth(nf, dtype, shape):
    a, length = sample(dtype, shape, nan=0.01), shape[1]
    for kth in ([-1, 0], [5, 6, 5, 30], np.arange(0, length, length // 40), np.array([], int)):
        check_partition(nf, a, kth)


@pytest.mark.parametrize("dtype", ONE_OF_EACH_WIDTH)
def test_many_quantiles_of_a_long_slice(nf, dtype):
    check_quantile(nf, "nanpercentile", sample(dtype, (2, 400_000), nan=0.01), np.arange(101), 1)


@pytest.mark.host_only
@pytest.mark.parametrize("shape", [(3000, 31), (50, 5000), (1, 600_000)])
def test_the_same_bits_with_any_number_of_threads(nf, set_threads, shape):
    a, answers = sample("f4", shape, nan=0.01).round(2), set()
    for threads in (1, 2, 7):
        set_threads(threads)
        top, kth = nf.top_k(a, 20, sorted=False), [3, shape[1] // 2]
        answers.add(bits((nf.nanmedian(a, 1), *top, nf.partition(a, kth), nf.argpartition(a, kth))))
    assert len(answers) == 1
