"""Dates and durations are ordered, with NaT as NaN."""

import numpy as np
import pytest

import ndfold as nf

pytestmark = pytest.mark.host_only

DAYS = np.array([["2020-03-01", "NaT", "1969-12-31"], ["NaT", "NaT", "NaT"]], "M8[D]")
TICKS = np.array([1 - 2**63, -5, 0, 7, 2**63 - 1])


def as_floats(times):
    return np.where(np.isnat(times), np.nan, np.searchsorted(TICKS, times.astype("i8")))


@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", ["M8[ns]", ">m8[h]"])
@pytest.mark.parametrize(("shape", "axis"), [((7, 50), 0), ((50, 7), 1), ((3, 900), 1), ((2, 40_000), 1)])
def test_times_order_as_floats_do(dtype, shape, axis):
    rng = np.random.default_rng(0)
    a = rng.choice(TICKS, shape).view(np.dtype(dtype).newbyteorder("=")).astype(dtype)
    a[1:, 1:][rng.random(a[1:, 1:].shape) < 0.2] = "NaT"
    calls = [
        (name, (), {}) for name in ["min", "max", "nanmin", "nanmax", "minmax", "nanminmax", "ismin", "ismax"]
    ]
    calls += [(name, (), {}) for name in ["argmin", "argmax", "nanargmin", "nanargmax"]]
    calls += [(name, (n,), {"reverse": n > 0}) for name in ["nth_element", "argnth_element"] for n in (2, -1)]
    calls += [("top_k", (shape[axis],), {"mode": mode}) for mode in ["largest", "smallest"]]
    calls += [
        ("top_k", (2,), {}),
        ("ismax", (), {"ties": "all"}),
        ("partition", (3,), {}),
        ("argpartition", (3,), {}),
    ]
    for name, args, options in calls:
        got, expected = (getattr(nf, name)(x, *args, axis=axis, **options) for x in (a, as_floats(a)))
        for part, wanted in zip(*(x if isinstance(x, tuple) else (x,) for x in (got, expected)), strict=True):
            if wanted.dtype.kind == "f":
                assert part.dtype == a.dtype.newbyteorder("=")
                part = as_floats(part)
            np.testing.assert_array_equal(part, wanted, strict=True, err_msg=name)


def test_scalars_and_options():
    assert nf.nanmax(DAYS) == np.datetime64("2020-03-01")
    assert np.isnat(nf.max(DAYS))
    assert nf.nanmin(DAYS, 1).astype(str).tolist() == ["1969-12-31", "NaT"]
    assert nf.nanmin(DAYS, 1, initial=np.datetime64("2000")).astype(str).tolist() == [
        "1969-12-31",
        "2000-01-01",
    ]
    assert nf.max(DAYS, where=~np.isnat(DAYS), initial=np.datetime64("1900")) == DAYS[0, 0]
    assert nf.max(DAYS[0, 0]) == nf.max(list(DAYS[0, ::2])) == DAYS[0, 0]
    latest = nf.fuse(lambda days, rain: nf.max(days, where=rain > 0, initial=np.datetime64("1900")))
    assert latest(DAYS[0], np.array([0, 0, 2])) == DAYS[0, 2]
    out = np.empty(2, ">M8[D]")
    assert nf.nanmax(DAYS, 1, out).astype(str).tolist() == ["2020-03-01", "NaT"]
    with pytest.raises(ValueError, match="All-NaN"):
        nf.nanargmax(DAYS, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nf.mean(DAYS), "mean does not take datetime64"),
        (lambda: nf.median(DAYS), "median does not take datetime64"),
        (lambda: nf.ptp(DAYS), "ptp does not take datetime64"),
        (lambda: nf.maximum(DAYS, DAYS), "maximum does not take datetime64"),
        (lambda: nf.fuse(lambda a: nf.max(a + 1))(DAYS), "add does not take datetime64"),
        (
            lambda: nf.max(DAYS, 1, np.empty(2, "M8[s]")),
            r"convert between datetime64\[D\] and datetime64\[s\]",
        ),
        (lambda: nf.max(DAYS, initial=np.datetime64("2020-01-01T12")), "convert between"),
        (lambda: nf.add(DAYS[0, 0], np.timedelta64(3, "s")), r"datetime64\[D\] and timedelta64\[s\]"),
        (lambda: nf.max(DAYS, 1, np.empty(2, "i8")), "out must be datetime64"),
        (lambda: nf.max(DAYS, initial=0), "initial must be datetime64"),
        (lambda: nf.max([[1]], 1, np.empty(1, "M8[D]")), "out cannot be datetime64"),
        (lambda: nf.add(1, np.arange(2), out=np.empty(2, "M8[D]")), "out cannot be datetime64"),
        (lambda: nf.quantile([1], np.timedelta64(1, "s")), "q or kth cannot be"),
    ],
)
def test_no_unit_is_dropped(call, message):
    with pytest.raises(TypeError, match=message):
        call()
