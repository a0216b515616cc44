"""Every reduction, over element types, axes and layouts."""

import numpy as np
import pytest

from driver.arrays import DTYPES, INEXACT, every_axis, sample
from driver.layouts import LAYOUTS, memory_mapped
from driver.reductions import EXTREMES, FUNCTIONS, INDICES, MARKS, REDUCTIONS, check, sample_for

every_dtype = pytest.mark.parametrize("dtype", DTYPES)
every_function = pytest.mark.parametrize("name", FUNCTIONS)


@every_dtype
@every_function
def test_every_axis_and_layout(nf, name, dtype):
    a = sample_for(name, dtype, (5, 7, 37))
    for axis in every_axis(3):
        check(nf, name, a, axis, layouts=LAYOUTS)


@every_function
def test_five_dimensions(nf, name):
    a = sample_for(name, "f4", (3, 4, 1, 5, 6))
    for axis in every_axis(5):
        check(nf, name, a, axis, layouts=LAYOUTS[:4])


@every_dtype
@pytest.mark.parametrize("name", INDICES + MARKS)
def test_ties_go_to_the_first_logical_index(nf, name, dtype):
    a = sample(dtype, (6, 5, 35), "ties", nan=0.02)
    for axis in every_axis(3):
        check(nf, name, a, axis, layouts=LAYOUTS[:5])


@pytest.mark.parametrize("dtype", INEXACT)
@every_function
def test_nan_in_some_slices_and_all_through_others(nf, name, dtype):
    a = sample(dtype, (9, 41), "factors", nan=0.03)
    for axis in (None, 0, 1):
        check(nf, name, a, axis)
    a[3] = a[:, 17] = np.nan
    for axis in (None, 0, 1):
        check(nf, name, a, axis)
    check(nf, name, np.full(70, np.nan, dtype))


@every_function
def test_broadcast_and_overlapping_views(nf, name):
    for dtype in ("f4", "i2", "f8"):
        a = sample_for(name, dtype, (6, 1, 45))
        views = [
            np.broadcast_to(a, (6, 11, 45)),
            np.broadcast_to(a[..., :1], (6, 3, 70)),
            np.broadcast_to(a[0, 0, 0], (3, 4, 50)),
            np.lib.stride_tricks.sliding_window_view(a[:, 0], 9, axis=1),
        ]
        for view in views:
            for axis in every_axis(3):
                check(nf, name, view, axis)


@every_dtype
def test_no_dimensions_and_single_elements(nf, dtype):
    for name in FUNCTIONS:
        for shape in [(), (1,), (1, 1)]:
            for axis in every_axis(len(shape)):
                check(nf, name, sample(dtype, shape), axis)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (0, 0), (2, 0, 4)], ids=str)
def test_empty_arrays(nf, shape):
    for name in FUNCTIONS:
        for dtype in ("?", "i4", "f2", "f8", "c8"):
            for axis in every_axis(len(shape)):
                check(nf, name, np.zeros(shape, dtype), axis)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_keepdims(nf, name):
    for shape in [(), (40,), (3, 4, 5)]:
        for axis in every_axis(len(shape)):
            check(nf, name, sample_for(name, "f8", shape), axis, keepdims=True, layouts=LAYOUTS[:2])


@pytest.mark.host_only
@every_function
def test_sixty_four_dimensions(nf, name):
    shape = [2 if i % 7 == 0 else 1 for i in range(64)]
    a = sample_for(name, "f4", shape)
    for axis in (None, 63, tuple(range(0, 64, 2)), tuple(range(1, 64))):
        check(nf, name, a, axis, layouts=LAYOUTS[:4])


@pytest.mark.host_only
@every_function
def test_read_only_memory_map(nf, name):
    for axis in (None, 0, 1):
        check(nf, name, sample_for(name, "f4", (50, 70)), axis, layouts=[memory_mapped])


@pytest.mark.host_only
@pytest.mark.parametrize(
    "value",
    [3, 2.5, True, 1 + 2j, np.float32(4), [1, 5, 2], [[1.5, 2], [0, -1]], (True, False), range(1, 5)],
    ids=repr,
)
def test_array_likes(nf, value):
    for name in ("sum", "mean", "max", "argmax", "var", "any", "count_nonzero"):
        result, expected = getattr(nf, name)(value), getattr(np, name)(value)
        assert result == pytest.approx(expected)
        assert result.dtype == np.asarray(expected).dtype


@pytest.mark.host_only
@pytest.mark.every_tier
@pytest.mark.parametrize("name", ["sum", "prod", "mean", "var", "count_nonzero", "all", *EXTREMES, *INDICES])
def test_any_nonzero_byte_is_true(nf, name):
    raw = sample("u1", (70, 70), "ties") * np.uint8(51)
    for axis in (None, 0, 1):
        result, expected = (getattr(nf, name)(a, axis) for a in (raw.view(bool), raw != 0))
        np.testing.assert_array_equal(result, expected)
