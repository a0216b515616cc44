"""Comparisons of a result with what was expected: its kind, type, shape and values."""

import numpy as np

from .arrays import BFLOAT16


def assert_same_form(actual, expected):
    """The same dtype and shape, and both scalars or both plain arrays."""
    assert type(actual) is type(expected) or (np.isscalar(expected) and isinstance(actual, np.generic)), (
        f"got a {type(actual).__name__}, expected a {type(expected).__name__}"
    )
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (
        f"got {actual.dtype} {actual.shape}, expected {expected.dtype} {expected.shape}"
    )


def assert_between(actual, low, high):
    """``actual`` has the form of ``low``, and is NaN where that is. Complex parts are bounded apart."""
    assert_same_form(actual, low)
    actual, low, high = (widened(np.asarray(x)) for x in (actual, low, high))
    with np.errstate(invalid="ignore"):
        good = (low.real <= actual.real) & (actual.real <= high.real)
        if actual.dtype.kind == "c":
            good &= (low.imag <= actual.imag) & (actual.imag <= high.imag)
        good |= (actual != actual) & (low != low)
    if not good.all():
        at = tuple(np.argwhere(~good)[0].tolist())
        wanted = low[at] if low[at] == high[at] else f"{low[at]} to {high[at]}"
        raise AssertionError(
            f"{good.size - good.sum()} of {good.size} wrong; at {at} got {actual[at]}, expected {wanted}"
        )


def assert_same(actual, expected):
    """Equal in form and value; any NaN equals any other, and -0.0 equals 0.0. Takes tuples too."""
    if isinstance(expected, tuple):
        assert isinstance(actual, tuple)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    else:
        assert_between(actual, expected, expected)


def bits(result):
    """For comparisons that allow no difference at all."""
    return b"".join(map(bits, result)) if isinstance(result, tuple) else np.asarray(result).tobytes()


def widened(a):
    """The same values in a native type that NumPy computes with quickly and rightly."""
    dtype = a.dtype if a.dtype.isnative else a.dtype.newbyteorder("=")
    with np.errstate(invalid="ignore"):
        return a.astype(np.float32 if dtype in (np.float16, BFLOAT16) else dtype, copy=False)
