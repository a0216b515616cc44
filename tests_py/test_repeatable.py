"""The same bits with any number of threads, and at any address."""

import numpy as np
import pytest

from driver.arrays import sample
from driver.compare import bits
from driver.layouts import at_offset, fortran, stepped
from driver.reductions import described, sample_for

pytestmark = [pytest.mark.host_only, pytest.mark.every_tier]

ROUNDING = ["sum", "nanmean", "var", "nanstd", "prod"]


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
@pytest.mark.parametrize("name", [*ROUNDING, "argmax"])
def test_any_number_of_threads(nf, set_threads, name, dtype):
    values = sample_for(name, dtype, 2 * 3 * 5 * 7 * 11 * 13 * 17)
    square = values.reshape(714, 715)
    jobs = [
        (values, None),
        (values.reshape(7, -1, 11), (0, 2)),
        (fortran(square), None),
        (stepped(square), 0),
    ]
    jobs += [(a, axis) for a in (square, values.reshape(3, -1), values.reshape(-1, 3)) for axis in (0, 1)]
    for a, axis in jobs:
        seen = set()
        for threads in (1, 2, 7):
            set_threads(threads)
            seen.add(bits(getattr(nf, name)(a, axis)))
        with described(name, a, axis, {}):
            assert len(seen) == 1


def test_the_sign_of_a_zero_extreme_does_not_depend_on_threads(nf, set_threads):
    a, seen = sample("f4", 2_000_003) * 0, set()
    for threads in (1, 2, 7):
        set_threads(threads)
        seen.add(bits(nf.minmax(a)))
    assert len(seen) == 1


def test_a_mean_that_underflows_keeps_its_sign_on_every_path(nf):
    a = np.zeros((3, 4096), "f4")
    a[0] = -np.finfo("f4").smallest_subnormal
    assert np.signbit(nf.mean(a, 0)).all()
    a[0, 0] = np.nan  # sends the rest of a thread's work down another path
    assert np.signbit(nf.mean(a, 0)[1:]).all()


def test_the_sign_of_a_zero_quantile_does_not_depend_on_what_follows_the_array(nf):
    whole, seen = np.full((5, 64), -0.0, "f4"), set()
    for beyond in (1, np.nan):
        whole[:, 5:] = beyond
        seen.add(bits(nf.quantile(whole[:, :5], 0.5, 0)))
    assert len(seen) == 1


@pytest.mark.parametrize("k", [5000, 30_000])
def test_the_order_of_an_unsorted_top_k_does_not_depend_on_threads(nf, set_threads, k):
    a, seen = sample("f8", (8, 40_000)), set()
    for threads in (1, 2, 7):
        set_threads(threads)
        seen.add(bits(nf.top_k(a, k, sorted=False)))
    assert len(seen) == 1


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("name", ROUNDING)
def test_any_address(nf, name, dtype):
    for shape in [(77,), (3, 67), (40, 50), (67, 3), (70_001,), (131, 257), (2031, 3)]:
        a = sample_for(name, dtype, shape)
        moved = [at_offset(a, offset) for offset in (0, 1, a.itemsize, 16, 24, 32, 56)]
        for axis in range(a.ndim):
            with described(name, a, axis, {}):
                assert len({bits(getattr(nf, name)(copy, axis)) for copy in moved}) == 1
