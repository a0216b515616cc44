"""Huge inputs: 64-bit counts and indices, early exits, and the limit on extra memory."""

import ctypes
import multiprocessing
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import ndfold as nf
from driver.survey import CALLS, status_bytes

pytestmark = pytest.mark.host_only

SIDE = 2**16 + 1


def in_fresh_process(function):
    """Its result; a call that never ends fails the test instead of hanging it."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply_async(function).get(timeout=90)


def test_counts_past_32_bits():
    ones = np.broadcast_to(np.ones(SIDE, "u1"), (SIDE, SIDE))
    assert nf.sum(ones) == nf.count_nonzero(ones) == SIDE**2
    assert nf.mean(ones) == 1


def test_an_index_past_32_bits():
    line = np.zeros(2 * SIDE - 1, "i1")
    line[-1] = 1
    windows = np.lib.stride_tricks.sliding_window_view(line, SIDE)
    assert nf.argmax(windows) == SIDE**2 - 1
    assert nf.fuse(lambda a: nf.argmin(-a))(windows) == SIDE**2 - 1


def test_a_rank_past_32_bits():
    line = np.zeros(2 * SIDE - 1, "i1")
    line[-2:] = 1, 2
    windows = np.lib.stride_tricks.sliding_window_view(line, SIDE)
    assert nf.argnth_element(windows, SIDE**2 - 1, None) == SIDE**2 - 1


def test_strides_past_31_bits():
    sparse = np.zeros(2**30 + 2, "f4")[:: 2**29]
    sparse[:] = [1, 5, 2]
    assert (nf.sum(sparse), nf.argmax(sparse), nf.argmin(sparse[::-1])) == (8, 1, 2)


@pytest.mark.parametrize("name", CALLS)
def test_rows_that_lie_gigabytes_apart(name):
    rows = np.zeros((3, 2**29 + 1), "f4")[:, :40]
    rows[...] = np.random.default_rng(0).integers(0, 9, rows.shape)
    np.testing.assert_allclose(CALLS[name](rows[::-1]), CALLS[name](rows[::-1].copy()), 1e-6)


def test_64_dimensions():
    a = np.random.default_rng(0).permutation(64.0 * np.arange(64)).reshape(2, 2, 2, *[1] * 58, 2, 2, 2).T
    flat = a.reshape(2, 16, 2)
    middle = tuple(range(1, 63))
    for name in ("sum", "var", "argmax", "median", "ismax"):
        expected = getattr(nf, name)(flat, 1)
        assert np.allclose(getattr(nf, name)(a, middle).reshape(expected.shape), expected)
    assert np.array_equal(nf.top_k(a, 1).values, a.max(-1, keepdims=True))
    assert np.array_equal(nf.add(a, a.T), a + a.T)
    assert nf.fuse(lambda x, y: nf.max(x - y))(a, a.T) == (a - a.T).max()
    with pytest.raises(ValueError, match="dimensions"):
        nf.quantile(a, [0.5], 0, keepdims=True)


def decide_endless_arrays():
    """Each view has 2**51 elements, and only its first decides: reading all would take days."""

    def endless(first, rest, dtype):
        line = np.full(3 * 2**17, rest, dtype)
        line[0] = first
        return as_strided(line, (2**17,) * 3, (line.itemsize,) * 3)

    answers = [nf.argmax(endless(True, False, bool)) == 0, nf.argmin(endless(False, True, bool)) == 0]
    for dtype in (bool, "i4", "f8"):
        answers += [nf.any(endless(1, 0, dtype)), not nf.all(endless(0, 1, dtype))]
    return answers


def test_any_all_and_bool_indices_stop_once_decided():
    assert all(in_fresh_process(decide_endless_arrays))


def measure_extra_memory():
    nf.set_num_threads(4)
    flat = np.ones(24_000_000, "f4")
    square, wide, tall = (flat.reshape(rows, -1) for rows in (4000, 3, 8_000_000))
    where = np.ones(square.shape, bool)
    gaps = np.tile([False, True, False, False], flat.size // 4)
    masked = np.ma.MaskedArray(flat.view("i4"), gaps)
    calls = {
        "whole": lambda: nf.var(flat),
        "big-endian": lambda: nf.nanmean(flat.view(">f4")),
        "transposed": lambda: nf.argmax(square.T),
        "stepped": lambda: nf.nanstd(square[:, ::2], 0),
        "widened": lambda: nf.sum(flat.view("f2"), dtype="f8"),
        "where": lambda: nf.mean(square, 1, where=where),
        "many states": lambda: nf.nanvar(wide, 0),
        "states in chunks": lambda: nf.var(flat.reshape(100, -1), 0),
        "many indices": lambda: nf.nanargmax(tall, 1),
        "marks": lambda: nf.ismax(tall, 1),
        "tied marks": lambda: nf.ismax(wide, 0, ties="all"),
        "range": lambda: nf.ptp(wide, 0),
        "masked": lambda: nf.std(masked),
        "masked indices": lambda: nf.argmax(masked.reshape(3, -1), 0),
        "masked medians": lambda: nf.median(masked.reshape(3, -1), 0),
        "times": lambda: nf.max(wide.view("M8[s]"), 0),
    }
    nf.sum(flat[:10])
    extra, start = {}, status_bytes("VmRSS")
    for name, call in calls.items():
        ctypes.CDLL(None).malloc_trim(0)  # or earlier results would still count
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        result = call()
        result_bytes = result.nbytes + np.ma.getmask(result).nbytes
        del result
        extra[name] = status_bytes("VmHWM") - start - result_bytes
    return extra


def test_extra_memory_is_bounded():
    extra = in_fresh_process(measure_extra_memory)
    assert {name: size for name, size in extra.items() if size > (8 + 4) * 2**20} == {}
