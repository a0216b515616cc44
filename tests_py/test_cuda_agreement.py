"""GPU results beside ndfold's CPU results, at the sizes where the default thresholds choose each kernel.

Selected values and indices are equal. Sums are within twice their bound of each other.
"""

import numpy as np
import pytest

import ndfold
from driver.arrays import BFLOAT16
from driver.compare import assert_same, assert_same_form, bits, widened
from driver.reductions import sample_for

EXACT = [
    (name,) for name in ("max", "nanmin", "minmax", "argmax", "nanargmin", "ismax", "count_nonzero", "any")
]
ROUNDED = [(name,) for name in ("sum", "nanmean", "var", "nanstd")]
SELECTION = [
    ("median",),
    ("nanquantile", [0.05, 0.5, 0.999]),
    ("nth_element", 2),
    ("argnth_element", -2),
    ("top_k", 3),
]
TYPES = [np.dtype("f4"), np.dtype("f8"), BFLOAT16, np.dtype("i4"), np.dtype("u1")]


def shapes(count):
    side = int(count**0.5)
    yield (count + 3,), 0
    yield (side + 1, side - 3), 1
    yield (side + 1, side - 3), 0
    yield (count // 11, 11), 1
    yield (count // 11, 11), 0
    yield (9, count // 9), 0
    yield (7, count // 7), 1
    yield (13, count // 13 // 40, 40), 1


def compare(nf, call, dtype, count):
    name, *arguments = call
    flat = sample_for(name, dtype, count + 3)
    for shape, axis in shapes(count):
        a = flat[: np.prod(shape)].reshape(shape)
        if name == "nanargmin":
            np.moveaxis(a, axis, 0)[0] = 1  # it refuses a slice of only NaN
        expected, actual, again = (getattr(side, name)(a, *arguments, axis=axis) for side in (ndfold, nf, nf))
        assert bits(actual) == bits(again), f"{shape} does not repeat"
        if call not in ROUNDED or expected.dtype.kind in "iu":
            assert_same(actual, expected)
            continue
        assert_same_form(actual, expected)
        eps = np.finfo(np.float64 if expected.dtype == np.float64 else np.float32).eps
        actual, expected = (widened(np.asarray(x)).astype(float) for x in (actual, expected))
        scale = (
            getattr(np, name)(np.abs(a.astype(float)), axis) if name in ("sum", "nanmean") else 4 * expected
        )
        bound = 32 * eps * scale + np.abs(expected) * (2.0**-7 if dtype == BFLOAT16 else eps)
        assert np.all((np.abs(actual - expected) <= bound) | np.isnan(expected) & np.isnan(actual)), shape


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("call", EXACT + ROUNDED + SELECTION, ids=lambda call: call[0])
def test_large_arrays(request, nf, call, dtype):
    compare(nf, call, dtype, 3_000_000 if request.config.getoption("device") == "cuda" else 10_000)


@pytest.mark.parametrize("call", [("var",), ("ismax",), ("median",), ("top_k", 3)], ids=lambda call: call[0])
def test_a_short_set_for_the_sanitizer(request, nf, call):
    compare(nf, call, np.dtype("f4"), 100_000 if request.config.getoption("device") == "cuda" else 2_000)


def test_a_short_set_of_expressions(request, nf):
    def function(a, b, axis):
        gap = abs(a - b)
        return gap, ndfold.argmax(gap, axis), ndfold.median(gap, axis)

    count = 100_000 if request.config.getoption("device") == "cuda" else 2_000
    for shape, axis in list(shapes(count))[:4]:
        a = sample_for("median", np.dtype("f4"), shape)
        args = a, a[:1].copy(), axis
        assert_same(nf.fuse(function)(*args), ndfold.fuse(function)(*args))
