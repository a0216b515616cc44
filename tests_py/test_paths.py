"""Shapes that reach each way of walking an array: short axes, long rows, tall columns, threads."""

import math

import numpy as np
import pytest

from driver import layouts
from driver.arrays import DTYPES, limits, sample
from driver.reductions import FUNCTIONS, check, sample_for

# One function of each kind of state.
KINDS = ["sum", "nanmean", "prod", "var", "nanstd", "min", "nanminmax", "argmax", "nanargmin", "any", "ismax"]
SHORT = [*range(2, 18), 23, 24, 31, 32, 33, 48, 63, 64, 65, 100]
LARGE = [
    ((300_007,), None),
    ((3, 100_003), 1),
    ((3, 100_003), 0),
    ((100_003, 3), 1),
    ((100_003, 3), 0),
    ((557, 541), 1),
    ((557, 541), 0),
    ((64, 4096), 0),
    ((61, 71, 67), 1),
    ((61, 71, 67), (0, 2)),
    ((9001, 5, 7), 1),
    ((5, 9001, 7), (0, 2)),
    ((23, 19, 29, 21), (1, 3)),
]


@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", KINDS)
def test_short_axes_on_either_side(nf, name, dtype):
    values = sample_for(name, dtype, 203 * max(SHORT))
    for short in SHORT:
        for shape in [(203, short), (short, 203)]:
            for axis in (0, 1):
                check(nf, name, values[: 203 * short].reshape(shape), axis)


@pytest.mark.parametrize("name", ["sum", "var", "max", "argmin"])
def test_every_short_length(nf, name):
    for short in range(2, 101):
        a = sample_for(name, "f4", (531, short))
        for axis in (0, 1):
            check(nf, name, a, axis, layouts=[None, layouts.fortran])


SLABS = [
    ((701, 10, 3), 1),
    ((401, 25, 2), 1),
    ((101, 130, 2), 1),
    ((211, 37, 3), (0, 2)),
    ((19, 2100, 2), (0, 2)),
    ((1001, 16, 2), (0, 2)),
    ((3, 101, 17, 3), (0, 1, 3)),
    ((101, 3, 23, 5), 2),
]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in KINDS),
        ("ismax", {"ties": "all"}),
        ("mean", {"where": True}),
        ("var", {"where": True}),
    ],
)
def test_many_small_slabs(nf, name, options):
    for dtype in ("f4", "f8", "u1", "c8"):
        for shape, axis in SLABS:
            mask = {"where": sample("u1", shape) % 4 > 0} if "where" in options else {}
            held = [None, layouts.swapped] if dtype == "f4" else [None]
            check(nf, name, sample_for(name, dtype, shape), axis, layouts=held, **options | mask)


def check_large(nf, name, dtype, shapes, held=(None,), **options):
    values = sample_for(name, dtype, 320_000)
    for shape, axis in shapes:
        check(nf, name, values[: math.prod(shape)].reshape(shape), axis, layouts=held, **options)


@pytest.mark.every_tier
@pytest.mark.parametrize("name", FUNCTIONS)
def test_large_float32(nf, name):
    check_large(nf, name, "f4", LARGE)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", KINDS)
def test_large_of_every_type(nf, name, dtype):
    """Takes the shapes in turn, so that each meets every function and every type."""
    turn = (KINDS.index(name) + DTYPES.index(dtype)) % 4
    check_large(nf, name, dtype, LARGE[turn::4])


@pytest.mark.parametrize("name", ["sum", "nanvar", "max", "argmax", "ismin"])
def test_large_in_every_layout(nf, name):
    check_large(nf, name, "f8", LARGE, layouts.LAYOUTS[1:])


@pytest.mark.parametrize("name", ["argmax", "nanargmin", "ismax"])
def test_ties_across_chunks(nf, name):
    for shape, axis in [*LARGE, ((557, 541), None), ((61, 71, 67), None)]:
        a = sample("f4", shape, "mostly_zero" if "max" in name else "ties")
        check(nf, name, abs(a).clip(0, 0.01), axis, layouts=layouts.LAYOUTS[:4])


@pytest.mark.parametrize("name", ["sum", "mean", "var", "max", "all"])
def test_large_with_where(nf, name):
    options = {"initial": -1} if name == "max" else {}
    for shape, axis in LARGE:
        check_large(nf, name, "f4", [(shape, axis)], where=sample("?", shape, seed=1), **options)


@pytest.mark.parametrize("dtype", ["?", "i1", "i8"])
def test_stopping_early_keeps_the_first_index(nf, dtype):
    """The type's highest value decides a slice, but only once every earlier element has been seen."""
    top = limits(np.dtype(dtype))[1]
    for shape in [(3, 200_003), (701, 703), (100_003, 5), (61, 71, 67)]:
        a = np.where(sample("?", shape, "mostly_zero"), top, 0).astype(dtype)
        a.reshape(len(a), -1)[0, : a[0].size * 3 // 4] = 0
        for axis in (None, (0, 1)):
            check(nf, "argmax", a, axis, layouts=layouts.LAYOUTS[:6])
