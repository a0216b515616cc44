"""A small call with no options takes a short cut, which must not show in its result."""

import numpy as np
import pytest

import ndfold as nf
from driver.arrays import REAL
from driver.layouts import GUARDED

pytestmark = pytest.mark.host_only

NAMES = [
    "sum",
    "prod",
    "nanmean",
    "std",
    "minmax",
    "ptp",
    "argmin",
    "nanargmax",
    "all",
    "count_nonzero",
    "nanmedian",
]
SHAPES = [(), (1,), (11,), (70,), (4095,), (4096,), (3, 50), (50, 3), (2, 1, 7), (5, 6, 4)]


def views(a):
    yield from (a, a.T, np.broadcast_to(a, (2, *a.shape)))
    yield from (place(a) for place in GUARDED)
    if a.ndim:
        yield from (a[::-1], a[..., ::2], np.swapaxes(a, 0, a.ndim // 2))


@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", REAL)
def test_the_short_cut_equals_the_general_path(dtype):
    rng = np.random.default_rng(0)
    for shape in SHAPES:
        # These few values make sums and products exact, in any order.
        values = np.asarray(rng.choice([-1, 0, 1, 1, 1, 1], shape)).astype(dtype)
        for a in views(values):
            for axis in (None, *range(-a.ndim, 0)):
                keepdims = bool(rng.integers(2))
                for name in NAMES:
                    if (name, dtype) != ("ptp", bool):
                        check(getattr(nf, name), a, axis, keepdims)


def check(function, a, axis, keepdims):
    # A tuple of several axes, here with a new one of length 1, is left to the general path.
    axes = tuple(range(a.ndim + 1)) if axis is None else (0, axis)
    general = np.asarray(function(a[None], axis=axes, keepdims=keepdims))
    short = np.asarray(function(a, axis=axis, keepdims=keepdims))
    where = f"{function.__name__} of {a.shape} {a.strides} over {axis}"
    assert short.dtype == general.dtype, where
    kept = np.sum(np.zeros(a.shape, bool), axis, keepdims=keepdims).shape
    assert short.shape == ((2, *kept) if function is nf.minmax else kept), where
    if function is nf.std:
        assert np.allclose(short.astype(float).ravel(), general.astype(float).ravel(), 2.0**-7), where
    else:
        assert np.array_equal(short.ravel(), general.ravel()), where


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_marks_in_zeroed_memory_lie_as_the_input_does(order):
    a = np.random.default_rng(0).random((40, 50, 30)).transpose(order)
    marks = nf.ismax(a, axis=1, dtype=float)
    assert np.array_equal(marks, a == a.max(axis=1, keepdims=True))
    assert (marks.strides, marks.flags.c_contiguous, marks.flags.f_contiguous) == (
        a.strides,
        a.flags.c_contiguous,
        a.flags.f_contiguous,
    )
