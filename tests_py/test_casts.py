"""astype against exact arithmetic: all pairs of types, on the values where a cast can go wrong."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from driver.arrays import BFLOAT16, DTYPES, EDGE_LENGTHS, sample
from driver.compare import assert_same, bits
from driver.layouts import GUARDED

pytestmark = pytest.mark.every_tier

HALVES = [np.dtype("f2"), BFLOAT16]


def nearest(x, dtype):
    """x rounded once to a float type, ties to even."""
    if x == 0 or not math.isfinite(x):
        return float(x)
    info = ml_dtypes.finfo(dtype)
    exponent = abs(x).bit_length() if isinstance(x, int) else math.frexp(x)[1]
    step = Fraction(2) ** (max(exponent - 1, info.minexp) - info.nmant)
    size = round(abs(Fraction(x)) / step) * step
    return math.copysign(size if size < 2**info.maxexp else math.inf, x)


def cast(x, dtype):
    if dtype.kind == "b":
        return x != 0
    if dtype.kind == "c":
        return complex(nearest(x.real, dtype), nearest(x.imag, dtype))
    if dtype.kind not in "iu":
        return nearest(x.real, dtype)
    info = np.iinfo(dtype)
    if isinstance(x, int):
        return (x - info.min) % 2**info.bits + info.min
    return 0 if math.isnan(x.real) else int(max(info.min, min(x.real, info.max)))


def traps(dtype):
    """The ends of every integer type, and values at and just beside a tie of every float type."""
    ends = [
        2**power + step for power in (0, 7, 8, 15, 16, 31, 32, 50, 51, 52, 53, 63, 64) for step in (-1, 0, 1)
    ]
    ties = [(2**digits + odd) for digits in (8, 11, 24, 53) for odd in (1, 3)]
    if dtype.kind in "biu":
        moved = [
            tie << max(length - tie.bit_length(), 0) for tie in ties for length in (15, 31, 32, 52, 63, 64)
        ]
        whole = [*ends, 65519, 65520, *(tie + step for tie in moved for step in (-1, 0, 1))]
        return np.array([sign * x % 2**64 for x in whole for sign in (1, -1)], "u8").astype(dtype)
    tiny = [odd * 2.0**power for odd in (1, 3) for power in (-25, -134, -150)]
    x = np.array(
        [*ends, *ties, *tiny, 0.5, 255.9, 65520, 511 * 2.0**119, 2.0**128 - 2.0**103, np.inf, np.nan], "f8"
    )
    with np.errstate(all="ignore"):
        x = x.astype(np.finfo(dtype).dtype if dtype.itemsize > 2 else "f4")
        x = np.concatenate([x, np.nextafter(x, np.inf), np.nextafter(x, 0)])
        x = np.r_[x, -x]
        return (
            np.column_stack([x, np.roll(x, 5)]).ravel().view(dtype) if dtype.kind == "c" else x.astype(dtype)
        )


def numbers(a):
    return (a.astype("f4") if a.dtype == BFLOAT16 else a).tolist()


@pytest.mark.parametrize("source", DTYPES)
def test_every_pair_rounds_once(nf, source, request):
    a = np.concatenate([traps(source), sample(source, 70)])
    for target in DTYPES[DTYPES.index(source) % 5 :: 5] if request.config.getoption("device") else DTYPES:
        wanted = np.array([cast(x, target) for x in numbers(a)], target)
        actual = nf.astype(np.tile(a, 5), target)
        assert_same(actual, np.tile(wanted, 5))
        if target.kind == "f":
            assert_same(np.signbit(actual[: a.size]) & (wanted == 0), np.signbit(wanted) & (wanted == 0))


@pytest.mark.parametrize("half", HALVES)
def test_every_sixteen_bit_pattern(nf, half):
    a = np.arange(2**16, dtype="u2").view(half)
    with np.errstate(all="ignore"):
        wide = a.astype("f4").astype("f8")
        for target in DTYPES:
            if target.kind in "iu":
                info, whole = np.iinfo(target), np.nan_to_num(wide)
                wanted = np.where(whole >= info.max, info.max, np.maximum(whole, info.min).astype(target))
            else:
                wanted = wide.astype(target)  # exact in float32, so there is one rounding
            assert_same(nf.astype(a, target), wanted)


@pytest.mark.parametrize("source", ["f4", "f8"])
@pytest.mark.parametrize("half", HALVES)
def test_every_tie_between_sixteen_bit_floats(nf, half, source):
    below = np.arange(np.array(np.inf, half).view("u2"), dtype="u2")
    values = below.view(half).astype("f8")
    ties = (values + np.r_[np.diff(values), values[-1] - values[-2]] / 2).astype(source)
    for x, wanted in [
        (np.nextafter(ties, 0), below),
        (ties, below + below % 2),
        (np.nextafter(ties, np.inf), below + 1),
    ]:
        assert bits(nf.astype(x, half)) == bits(wanted)
        assert bits(nf.astype(-x, half)) == bits(wanted | 0x8000)


@pytest.mark.parametrize("half", HALVES)
def test_a_nan_with_its_payload_in_the_last_bits_stays_nan(nf, half):
    for a in (
        np.uint32([0x7F800001, 0xFFFFFFFF]).view("f4"),
        np.uint64([0x7FF << 52 | 1, 2**64 - 1]).view("f8"),
    ):
        assert np.isnan(nf.astype(a, half).astype("f4")).all()


@pytest.mark.host_only
@pytest.mark.parametrize("source", DTYPES)
def test_every_length_stays_inside_its_arrays(nf, source):
    whole = np.abs(sample("i1", 1100, "ties")).astype("f4")
    for length in [*EDGE_LENGTHS[::3], 1025]:
        for guard in GUARDED:
            a = guard(whole[:length].astype(source))
            for target in DTYPES:
                out = nf.astype(a, target, out=guard(np.zeros(length, target)))
                assert bits(out) == bits(a.real.astype("f4").astype(target))
