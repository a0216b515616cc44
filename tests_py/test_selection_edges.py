"""Selection's known values, its `out`, and what it refuses."""

import numpy as np
import pytest
from numpy import inf, nan

from driver.arrays import BFLOAT16, sample
from driver.compare import assert_same
from driver.layouts import LAYOUTS

HUGE = np.finfo(float).max


@pytest.mark.parametrize(
    ("values", "q", "expected"),
    [
        (np.array([-100, 100], "i1"), 0.5, 0.0),
        (np.array([0, 2**64 - 1], "u8"), 0.5, 2.0**63),
        ([1, 2, inf], 0.5, 2.0),
        ([1, inf, inf], 0.75, inf),
        ([-inf, 1], 0.5, -inf),
        ([-inf, inf], 0.5, nan),
        ([-HUGE, HUGE], 0.5, 0.0),
        ([HUGE, HUGE], 0.5, HUGE),
        ([5e-324, 5e-324], 0.5, 5e-324),
    ],
)
def test_quantiles_do_not_overflow(nf, values, q, expected):
    assert_same(nf.quantile(np.array(values), q), np.float64(expected))
    if q == 0.5:
        assert_same(nf.median(np.array(values)), np.float64(expected))


def test_known_values(nf):
    assert np.isnan(float(nf.median(np.array([1, nan, 2], BFLOAT16))))
    assert nf.median(np.full(2, 60_000, "f2")) == 60_000
    assert nf.quantile(np.array([2**53 + 1, 0]), 1) == 2**53 + 1
    assert nf.top_k(np.array([9, 1, 9, 9, 1, 9]), 2).indices.tolist() == [0, 2]
    gappy = np.array([1, nan, 3])
    for reverse, expected in ((False, [1, 3, nan]), (True, [3, 1, nan])):
        np.testing.assert_equal([nf.nth_element(gappy, n, reverse=reverse) for n in range(3)], expected)


@pytest.mark.parametrize("shape", [(40, 3), (1, 3000), (1, 90_000)])
def test_any_nonzero_byte_is_true(nf, shape):
    a = np.resize(np.array([0, 2, 255], "u1"), shape).view(bool)
    assert (nf.median(a, 1) == 1).all()
    assert (nf.top_k(a, 2).indices == [1, 2]).all()


def test_empty_inputs(nf):
    empty = np.zeros((3, 0), "f4")
    assert_same(nf.median(empty, 1), np.full(3, nan, "f4"))
    assert_same(nf.nanmedian(empty.astype(int)), np.float64(nan))
    assert_same(nf.nanquantile(empty, [0.1, 0.2], 1), np.full((2, 3), nan))
    assert_same(nf.quantile(empty, 0.5, 0), np.zeros(0, "f4"))
    assert_same(nf.quantile(np.ones(3), []), np.zeros(0))
    assert_same(nf.nth_element(empty, 2, 0), np.zeros(0, "f4"))
    assert_same(nf.top_k(empty, 0), (empty, empty.astype(int)))
    assert_same(nf.argpartition(empty, 5), empty.astype(int))


@pytest.mark.host_only
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_out(nf, layout, dtype):
    a = sample("f8", (4, 9, 20))
    for q in (0.3, [0.1, 0.7], [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]]):
        expected = np.quantile(a, q, 1).astype(dtype)
        out = layout(np.zeros_like(expected))
        assert nf.quantile(a, q, 1, out=out) is out
        np.testing.assert_array_equal(out, expected)


@pytest.mark.host_only
def test_out_may_be_part_of_the_input(nf):
    a = sample("f8", (50, 50))
    expected = np.median(a, 1)
    assert_same(nf.median(a, 1, out=a[-1], overwrite_input=True), expected)


@pytest.mark.parametrize(
    ("name", "arguments", "options", "error", "cause"),
    [
        ("nth_element", (4,), {}, ValueError, "n = 4 is out of range"),
        ("argnth_element", (-5,), {}, ValueError, "n = -5 is out of range"),
        ("nth_element", (2**70,), {}, ValueError, "out of range"),
        ("nth_element", (nan,), {}, TypeError, "n must be an integer"),
        ("top_k", (5,), {}, ValueError, "k = 5 is out of range"),
        ("top_k", (-1,), {}, ValueError, "k = -1 is out of range"),
        ("top_k", (1,), {"mode": "best"}, ValueError, "mode.*best"),
        ("top_k", (1,), {"axis": None}, TypeError, "axis"),
        ("top_k", (1,), {"axis": 2}, np.exceptions.AxisError, "axis 2"),
        ("partition", ([0, 4],), {}, ValueError, "kth = 4 is out of bounds"),
        ("argpartition", (np.uint64(2**64 - 1),), {}, ValueError, "out of bounds"),
        ("partition", (nan,), {}, TypeError, "kth must be an integer"),
        ("partition", (True,), {}, ValueError, "not a bool"),
        ("partition", ([[1]],), {}, ValueError, "kth must be a scalar or 1d"),
        ("partition", (1,), {"axis": (0, 1)}, TypeError, "axis"),
        ("partition", (1,), {"order": "x"}, NotImplementedError, "order"),
        ("quantile", (1.5,), {}, ValueError, r"\[0, 1\], but is 1.5"),
        ("nanquantile", ([0.5, nan],), {}, ValueError, "but is NaN"),
        ("percentile", (-1,), {}, ValueError, r"\[0, 100\]"),
        ("quantile", (1j,), {}, TypeError, "q must be real"),
        ("quantile", (0.5,), {"method": "cubic"}, ValueError, "cubic.*hazen"),
        ("quantile", (0.5,), {"weights": [1, 2, 3]}, NotImplementedError, "weights"),
        ("quantile", (0.5,), {"axis": 0, "out": np.zeros(4, int)}, TypeError, "out is int64"),
        ("median", (), {"axis": 0, "out": np.zeros(3)}, ValueError, "out has shape"),
        ("median", (), {"axis": (0, 0)}, ValueError, "repeated"),
    ],
)
def test_bad_arguments(nf, name, arguments, options, error, cause):
    with pytest.raises(error, match=cause):
        getattr(nf, name)(np.ones((3, 4)), *arguments, **options)
    assert not np.any(options.get("out"))


@pytest.mark.parametrize("name", ["median", "nanquantile", "nth_element", "top_k", "argpartition"])
def test_complex_input_is_refused(nf, name):
    with pytest.raises(TypeError, match="complex64"):
        getattr(nf, name)(np.ones(3, "c8"), 0)


def test_what_has_no_answer(nf):
    for function in (nf.nth_element, nf.quantile):
        with pytest.raises(ValueError, match="empty slice"):
            function(np.zeros(0), 0)
    with pytest.raises(TypeError, match="bool"):
        nf.quantile(np.ones(3, bool), 0.5)


@pytest.mark.host_only
@pytest.mark.parametrize("axes", [[0, 1], range(2), np.arange(2)], ids=repr)
def test_the_axes_of_a_median_may_be_any_sequence(nf, axes):
    assert nf.median(np.arange(12).reshape(2, 3, 2), axes).tolist() == [5, 6]
