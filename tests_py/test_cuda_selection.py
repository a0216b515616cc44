"""Every route of GPU selection against a full sort, with thresholds lowered so that small arrays take it."""

import contextlib

import numpy as np
import pytest

import ndfold
from driver import layouts
from driver.arrays import BFLOAT16, FLOATS, REAL, limits, sample
from driver.compare import assert_same, bits, widened
from driver.selection import METHODS, check_nth, check_partition, check_quantile, check_top_k
from ndfold._cuda import launched, tuning

F4, F8, U1 = map(np.dtype, ("f4", "f8", "u1"))
ONE_OF_EACH_WIDTH = [U1, BFLOAT16, F4, F8]

NOT_SHORT = {"short_keys_max": 0, "short_entries_max": 0, "stream_max": 0}
LONG = NOT_SHORT | {"long_min": 0, "long_finish_max": 40}
SIFTED = LONG | {"sift_min": 0, "bracket_reach": 10}

# The tunables, the length of a slice, and a kernel that must then run.
RANK_ROUTES = {
    "lane": ({}, 7, "short_ranks"),
    "lanes": ({}, 90, "short_ranks"),
    "block": (NOT_SHORT | {"block_threads_max": 64}, 1100, "block_ranks"),
    "long": (LONG, 1100, "long_ranks"),
    "sifted": (SIFTED, 1100, "sample_slices"),
}
# The same, with k.
TOP_ROUTES = {
    "network": ({}, 50, 20, "short_entries"),
    "streamed": ({}, 300, 3, "short_entries"),
    "whole": (NOT_SHORT, 300, 200, "top_entries"),
    "groups": (NOT_SHORT, 1500, 7, "top_entries"),
    "bounded": (NOT_SHORT, 1500, 150, "block_ranks"),
    "split": (NOT_SHORT | {"sort_max": 64, "split_span_min": 128}, 600, 150, "order_pairs"),
}
PARTITION_ROUTES = {
    "network": ({}, 50, "short_entries"),
    "split": (NOT_SHORT | {"split_span_min": 128}, 600, "split_spans"),
    "sort": (NOT_SHORT | {"split_pivots_max": 0, "sort_max": 128}, 300, "order_pairs"),
}


@contextlib.contextmanager
def route(tunables, *kernels):
    launched()
    with tuning({f"select.{name}": value for name, value in tunables.items()}):
        yield
    ran = launched()
    for kernel in kernels:
        assert any(kernel in instance for instance in ran), f"{kernel} is not among {list(ran)}"


def mixed_rows(dtype, length):
    """Spread values, ties with some NaN, and the type's extremes among both zeros."""
    spread, ties = sample(dtype, length), sample(dtype, length, "ties", nan=0.3)
    special = np.array([*limits(dtype), 0, -0.0 if dtype in FLOATS else 0, 1], dtype)
    return np.stack([spread, ties, np.random.default_rng(1).choice(special, length)])


def hostile_rows(dtype, length):
    place, rng = np.arange(length), np.random.default_rng(2)
    rows = [
        *(place, -place, np.ones(length), place % 2, place % 32, np.minimum(place, place[::-1])),
        np.where(place % 128 < 4, place, 0),  # one lane meets all that matters
        np.where(rng.random(length) < 0.7, 0, rng.exponential(size=length) ** 8),
        np.where(place % 50, 1 + place * np.finfo(dtype).eps, rng.standard_cauchy(length) * 1e30),
        np.where(place == length // 3, 5, np.nan),
        np.full(length, np.nan),
    ]
    return np.array(rows, dtype)


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize("name", RANK_ROUTES)
def test_ranks_of_every_type(nf, name, dtype):
    tunables, length, kernel = RANK_ROUTES[name]
    a = mixed_rows(dtype, length)
    with route(tunables, "long_ranks" if name == "sifted" and dtype.itemsize == 1 else kernel):
        check_nth(nf, a, length * 3 // 4, reverse=True)
        check_quantile(nf, "nanmedian", a, axis=1)


@pytest.mark.parametrize("dtype", [F4, F8])
@pytest.mark.parametrize("name", RANK_ROUTES)
def test_ranks_of_hostile_data(nf, name, dtype):
    tunables, length, kernel = RANK_ROUTES[name]
    a = hostile_rows(dtype, length)
    with route(tunables, kernel):
        for part in np.split(a, [3, 6, 9]):
            check_nth(nf, part, 0 if dtype == F4 else length - 1)
            check_quantile(nf, "median", part, axis=1)
            check_quantile(nf, "nanquantile", part, [0.9, 0.1, 0.5, 0.5], axis=1)


@pytest.mark.parametrize(
    "length", [1, 2, 4, 5, 16, 17, 24, 25, 33, 49, 64, 65, 200, 512, 513, 768, 1024, 1025]
)
def test_every_size_of_network(nf, length):
    a = sample(F4, (5, length), nan=0.1)
    for axis, held in ((1, a), (0, a.T.copy())):
        check_nth(nf, held, length // 2, axis)
        check_top_k(nf, held, min(length, 12), axis)


@pytest.mark.parametrize("method", METHODS)
def test_methods_round_as_on_the_cpu(nf, method):
    a = np.where(np.tri(12, dtype=bool), sample(F8, (12, 12)), np.nan)
    a[3, :2], a[4, :5] = (np.inf, -np.inf), (1.7e308, -1.7e308, 1.7e308, np.inf, np.inf)
    with route({}, "short_ranks"):
        options = {"q": np.linspace(0, 1, 25), "axis": 1, "method": method}
        assert_same(nf.nanquantile(a, **options), ndfold.nanquantile(a, **options))


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype("i8"), np.dtype("u8")])
def test_result_types(nf, dtype):
    a = sample(dtype, (9, 8))
    for q in (0.3, np.float32(0.3), [0.3]):
        assert_same(nf.quantile(a, q, axis=1), ndfold.quantile(a, q, axis=1))


@pytest.mark.parametrize("name", ["lanes", "block", "long"])
def test_more_quantiles_than_one_search_takes(nf, name):
    tunables, length, kernel = RANK_ROUTES[name]
    with route(tunables, kernel):
        check_quantile(nf, "quantile", sample(F4, (2, length)), np.linspace(1, 0, 140), axis=1)


@pytest.mark.parametrize("reach", [-30, 0, 35, 200], ids=["inverted", "missing", "usual", "overflowing"])
def test_brackets_shared_by_many_blocks(nf, reach):
    a = sample(F4, 50_000, nan=0.01)
    with route({"sift_min": 0, "bracket_reach": reach, "long_finish_max": 100}, "sample_slices"):
        check_nth(nf, a, 20_000)
        check_quantile(nf, "nanmedian", np.sort(a))


def test_several_ranks_shared_by_many_blocks(nf):
    with route({"long_min": 0, "long_finish_max": 8}, "long_ranks"):
        check_quantile(nf, "quantile", sample(F8, 50_000), [0.01, 0.5, 0.99])


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize("name", TOP_ROUTES)
def test_top_k_of_every_type(nf, name, dtype):
    tunables, length, k, kernel = TOP_ROUTES[name]
    with route(tunables, kernel):
        check_top_k(nf, mixed_rows(dtype, length), k, mode="smallest" if dtype.kind == "i" else "largest")


@pytest.mark.parametrize("name", TOP_ROUTES)
def test_top_k_of_hostile_data(nf, name):
    tunables, length, k, kernel = TOP_ROUTES[name]
    with route(tunables, kernel):
        for mode in ("largest", "smallest"):
            check_top_k(nf, hostile_rows(F4, length), k, mode=mode)


@pytest.mark.parametrize(("k", "groups"), [(5, 8), (40, 2), (40, 30), (300, 0)])
@pytest.mark.parametrize("dtype", [BFLOAT16, F8])
def test_top_k_shared_by_many_blocks(nf, dtype, k, groups):
    a = sample(dtype, 30_000, nan=0.01)
    with route({"top_part_min": 2048, "top_groups": groups, "top_threads_max": 32}, "top_entries"):
        for row in (a, np.sort(widened(a)).astype(dtype), np.zeros_like(a)):
            check_top_k(nf, row, k)


def test_unsorted_top_k_repeats(nf):
    tunables, length, k, _ = TOP_ROUTES["split"]
    a = mixed_rows(F4, length)
    with route(tunables, "split_spans"):
        check_top_k(nf, a, k, sorted=False)
        assert bits(nf.top_k(a, k, sorted=False)) == bits(nf.top_k(a, k, sorted=False))


@pytest.mark.parametrize("dtype", ONE_OF_EACH_WIDTH)
@pytest.mark.parametrize("name", PARTITION_ROUTES)
def test_partition(nf, name, dtype):
    tunables, length, kernel = PARTITION_ROUTES[name]
    with route(tunables, kernel):
        check_partition(nf, mixed_rows(dtype, length), [0, 7, 8, length // 2, length - 1])


def shifted(a):
    return layouts.at_offset(a, 3 * a.itemsize)


@pytest.mark.parametrize("tunables", [{}, NOT_SHORT, SIFTED], ids=["short", "block", "long"])
@pytest.mark.parametrize(
    "layout",
    [layouts.contiguous, layouts.fortran, layouts.reversed_, layouts.stepped, layouts.cropped, shifted],
)
def test_axes_and_strides(nf, layout, tunables):
    a, held = sample(BFLOAT16, (3, 2, 40), nan=0.05), {"layouts": [layout]}
    with route(tunables):
        for axis in (None, (0, 2)):
            check_nth(nf, a, 31, axis, **held)
        check_top_k(nf, a, 9, 2, **held)
        check_top_k(nf, a[:, 0, :5], 2, 0, **held)
        check_partition(nf, a, [17], None, **held)


@pytest.mark.parametrize("dtype", ONE_OF_EACH_WIDTH)
def test_columns_go_through_bounded_scratch(nf, dtype):
    a = sample(dtype, (2, 150, 21), nan=0.05)
    with route(NOT_SHORT | {"scratch_min": 2500 * dtype.itemsize}):
        check_quantile(nf, "nanmedian", a, axis=1)
        assert sum(count for instance, count in launched().items() if "turn_slices" in instance) > 1
        check_nth(nf, a, 100, 1)
        check_top_k(nf, a, 20, 1)


def test_long_slices_go_in_batches(nf):
    a = sample(F4, (3, 700))
    with route(SIFTED | {"scratch_min": 0, "split_span_min": 32}, "long_ranks", "find_first", "sum_counts"):
        check_nth(nf, a, 300)
        check_partition(nf, a, [5, 600])


def test_broadcast_slices(nf):
    a = np.broadcast_to(sample(F4, (3, 1)), (3, 1500))
    check_nth(nf, a, 700, layouts=[np.asarray])
    check_top_k(nf, a, 30, layouts=[np.asarray])


def test_positions_past_32_bits(nf, request):
    if request.config.getoption("device") != "cuda":
        pytest.skip("too many elements to simulate")
    row = np.zeros(2**16 + 1, np.uint8)
    row[-3:] = (1, 3, 2)
    a = np.lib.stride_tricks.sliding_window_view(np.concatenate([row * 0, row]), 2**16 + 1)
    assert nf.argnth_element(a, -1, axis=None) == a.size - row.size - 1 > 2**32
    assert nf.median(a) == 0
