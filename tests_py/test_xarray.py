"""ndfold under xarray's `reduce`, and the `.nf` accessor against xarray's own methods."""

import doctest

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ndfold as nf
import ndfold.xarray
from driver.arrays import BFLOAT16, sample

pytestmark = [pytest.mark.host_only, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

REDUCTIONS = ["sum", "prod", "mean", "var", "std", "min", "max", "median"]
TIMES = pd.date_range("2001-01-20", periods=24, freq="D")


@pytest.fixture(autouse=True)
def xarray_on_numpy_alone():
    with xr.set_options(use_bottleneck=False, use_numbagg=False), dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(params=["numpy", "dask"])
def held(request):
    return (lambda x: x) if request.param == "numpy" else (lambda x: x.chunk(time=15, x=2))


def field(dtype="f8", kind="spread", land=True):
    values = sample(dtype, (24, 3, 4), kind, nan=0.1)
    if land and values.dtype.kind == "f":
        values[:, 1, 2] = np.nan
    coords = {
        "time": ("time", TIMES, {"axis": "T"}),
        "y": ("y", [10, 20, 30], {"units": "km"}),
        "x": list("abcd"),
        "area": (("y", "x"), np.ones((3, 4))),
        "height": 2.0,
    }
    return xr.DataArray(values, coords, ("time", "y", "x"), "heat", {"units": "K"})


def dataset():
    bounds = np.stack([TIMES, TIMES + pd.Timedelta("1D")], 1)
    extras = {"bounds": (("time", "side"), bounds), "depth": ("y", [3, 1, 2], {"units": "m"}), "level": 7}
    return xr.Dataset({"heat": field(), "count": field("i2", "ties"), **extras}, attrs={"title": "sea"})


def assert_alike(actual, expected, lazy=False):
    """Identical, dtypes included, but for rounding."""
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        for name in expected:
            assert_alike(actual[name], expected[name], lazy)
        return
    assert not lazy or actual.chunks is not None
    actual, expected = actual.compute(), expected.compute()
    xr.testing.assert_allclose(actual, expected, rtol=2e-5)
    pairs = [(actual, expected)]
    if isinstance(expected, xr.Dataset):
        assert (list(actual), actual.attrs) == (list(expected), expected.attrs)
        pairs = [(actual[name], expected[name]) for name in expected]
    for one, other in pairs:
        assert (one.name, one.dtype, one.attrs) == (other.name, other.dtype, other.attrs)
        xr.testing.assert_identical(one.coords.to_dataset(), other.coords.to_dataset())


def agree(held, labelled, name, *args, **options):
    given = held(labelled)
    actual = getattr(given.nf, name)(*args, **options)
    assert_alike(actual, getattr(labelled, name)(*args, **options), lazy=bool(given.chunks))


@pytest.mark.parametrize("name", ["nanmedian", "nanmean", "nanstd", "max", "sum"])
@pytest.mark.parametrize(
    "through",
    [
        lambda x, f: x.reduce(f, "time"),
        lambda x, f: x.reduce(f, ["x", "time"]),
        lambda x, f: x.reduce(f, "y", keepdims=True),
        lambda x, f: x.reduce(f, []),
        lambda x, f: x.reduce(f),
        lambda x, f: x.groupby("time.month").reduce(f, "time"),
        lambda x, f: x.groupby("time.month").reduce(f, ...),
        lambda x, f: x.resample(time="10D").reduce(f),
        lambda x, f: x.rolling(time=5, center=True, min_periods=2).reduce(f),
        lambda x, f: x.rolling(time=3, x=2, min_periods=1).reduce(f),
        lambda x, f: x.coarsen(time=5, x=2, boundary="pad").reduce(f),
        lambda x, f: xr.Dataset({"a": x, "b": x.isel(time=0, drop=True)}).reduce(f, "time"),
    ],
)
def test_as_the_function_of_reduce(held, through, name):
    x = field().drop_vars("x")
    assert_alike(through(held(x), getattr(nf, name)), through(x, getattr(np, name)))


def test_a_percentile_for_each_day_of_the_year(held):
    x = field("f4")
    windows = held(x).rolling(time=5, center=True).construct("window").groupby("time.dayofweek")
    actual = windows.reduce(nf.nanquantile, ["time", "window"], q=0.9)
    windows = x.rolling(time=5, center=True).construct("window").groupby("time.dayofweek")
    assert_alike(actual, windows.reduce(np.nanquantile, ["time", "window"], q=0.9))


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(held, name):
    for dtype, dim, options in [
        ("f4", "time", {}),
        ("f8", ["x", "y"], {"skipna": False, "keep_attrs": False}),
        ("f8", None, {"keep_attrs": True}),
        ("i2", ..., {}),
        ("u1", "x", {"skipna": True}),
        ("f4", "y", {"keepdims": True}),
    ]:
        agree(held, field(dtype, "factors"), name, dim, **options)
    agree(held, dataset().drop_vars("bounds"), name, "time")
    agree(held, dataset().drop_vars("bounds"), name)


def test_further_arguments(held):
    for name in ("sum", "prod"):
        for x, options in [(field("f4"), {}), (field("i2"), {}), (field("i2"), {"skipna": True})]:
            agree(held, x, name, "y", min_count=3, **options)
    assert held(field(BFLOAT16)).nf.sum("y", min_count=3).dtype == BFLOAT16
    agree(held, field(), "std", "time", ddof=1)
    agree(held, field("f4"), "mean", "time", dtype="f8")
    agree(held, field("?"), "any", "x")
    agree(held, field("i1", "ties"), "all", ["x", "y"])


def test_variables_that_are_not_numbers(held):
    for name in ("mean", "max"):
        agree(held, dataset().assign(note=("y", list("pqr"))), name, "time")
    agree(held, dataset(), "quantile", 0.5, "time", numeric_only=True)


def test_quantiles(held):
    for dtype, q, dim, options in [
        ("f4", 0.9, "time", {}),
        ("f8", [0.1, 0.5], ["x", "time"], {"method": "hazen"}),
        ("f4", [0.3], None, {"skipna": False}),
        ("i2", [0, 0.7], "x", {"method": "lower"}),
        ("i2", 1, "y", {}),
    ]:
        agree(held, field(dtype), "quantile", q, dim, **options)
    agree(held, dataset().drop_vars("bounds"), "quantile", [0.2, 0.8], "time")


@pytest.mark.parametrize("name", ["argmin", "argmax"])
def test_indices(held, name):
    x = field("f4", "ties", land=False)
    for dim in ("time", ["x", "time"], ["y"], ...):
        agree(held, x.fillna(0) if dim == ["y"] else x, name, dim)
    agree(held, x, name, "x", skipna=False, keep_attrs=False)
    agree(held, dataset()[["count"]], name, "time")
    agree(held, x, name, axis=0)
    with pytest.raises(ValueError, match="All-NaN"):
        getattr(held(field()).nf, name)("time").compute()
    with pytest.raises(ValueError, match="cannot hold"):
        getattr(dataset().nf, name)(["x", "y"])


@pytest.mark.parametrize("name", ["idxmin", "idxmax"])
def test_coordinates_of_extremes(held, name):
    x = field("f4", "ties")
    for array, dim, options in [
        (x, "time", {}),
        (x, "time", {"skipna": False}),
        (x.where(x.time != TIMES[3]), "y", {"fill_value": -1}),
        (x.where(x.time != TIMES[3]), "y", {}),
        (field("i2"), "x", {}),
        (dataset()[["heat", "count"]], "time", {}),
    ]:
        agree(held, array, name, dim, keep_attrs=False, **options)
    # Before 2026.12, xarray gave these labels the attributes of the data.
    assert getattr(held(x).nf, name)("time", keep_attrs=True).attrs == x.time.attrs == {"axis": "T"}
    found = getattr(held(x).nf, name)(["time", "y"])
    flat = getattr(x.stack(both=["time", "y"]), "arg" + name[3:])("both")
    np.testing.assert_array_equal(found["time"], TIMES[flat.values // 3])
    np.testing.assert_array_equal(found["y"], x.y.values[flat.values % 3])
    with pytest.raises(KeyError, match="coordinate"):
        getattr(held(x).drop_vars("y").nf, name)("y")


def test_the_coordinate_of_a_stacked_dimension(held):
    x = field("i2").isel(time=0).drop_vars("area")
    found = held(x.expand_dims("time")).stack(site=["y", "x"]).squeeze().nf.idxmax("site")
    assert x.sel(dict(zip("yx", found.compute().item(), strict=True))) == x.max()


def test_a_skipped_nan_is_never_the_extreme(held):
    x = field().isel(y=0)
    x[0], x[1:] = np.nan, -np.inf
    assert (held(x).nf.idxmax("time").compute() == TIMES[1]).all()
    assert (held(x).nf.ismax("time") == (x.time == TIMES[1])).all()


def test_a_lazy_dataarray_is_sent_to_the_accessor():
    with pytest.raises(TypeError, match=r"\.nf"):
        nf.nanmean(field().chunk())


def test_nth_element(held):
    x = field()
    expected = x.reduce(lambda a, axis: -np.sort(-a, axis).take(2, axis), "time")
    assert_alike(held(x).nf.nth_element(2, "time", reverse=True), expected)
    both = held(dataset().drop_vars("bounds")).nf.nth_element(2, "time", reverse=True)
    assert_alike(both["heat"], expected)
    assert both["depth"].values.tolist() == [3, 1, 2]


def test_top_k(held):
    x = field()
    values, indices = held(x).nf.top_k(3, "time", mode="smallest")
    expected = x.isel(time=slice(3)).drop_vars("time")
    assert_alike(values, expected.copy(data=np.sort(x.values, 0)[:3]))
    assert_alike(indices, expected.copy(data=np.argsort(x.values, 0, stable=True)[:3]).drop_attrs(deep=False))
    both = held(dataset().drop_vars("bounds")).nf.top_k(3, "time", mode="smallest")
    assert_alike(both.values["heat"], values)
    assert (list(both.values), list(both.indices)) == (["heat", "count", "depth", "level"], ["heat", "count"])
    with pytest.raises(ValueError, match="not among"):
        x.nf.top_k(1, "depth")


def test_marks(held):
    x = field("f4", "ties")
    assert_alike(held(x).nf.ismax("time", ties="all"), x.copy(data=(x == x.max("time")).data))
    first = (x.time == x.idxmin("time")).transpose(*x.dims)
    assert_alike(held(x).nf.ismin("time", dtype="f4"), x.copy(data=first.data.astype("f4")))
    assert_alike(held(x).nf.ismax(["x", "y"], skipna=False), x.copy(data=nf.ismax(x.values, (1, 2))))
    assert_alike(held(dataset().drop_vars("bounds")).nf.ismax("time")["heat"], field().nf.ismax("time"))


@pytest.mark.parametrize("call", [("mean",), ("quantile", 0.5), ("idxmax",), ("ismax",), ("nth_element", 0)])
def test_attributes_are_dropped_on_request(call):
    method = getattr(field().nf, call[0])
    assert method(*call[1:], "time", keep_attrs=False).attrs == {}
    with xr.set_options(keep_attrs=False):
        assert method(*call[1:], "time").attrs == {}
        assert method(*call[1:], "time", keep_attrs=True).attrs


@pytest.mark.parametrize("name", [name for name in vars(ndfold.xarray.Accessor) if name[0] != "_"])
def test_docstring_example(name):
    text = getattr(ndfold.xarray.Accessor, name).__doc__
    example = doctest.DocTestParser().get_doctest(text, {"xr": xr, "np": np}, name, None, 0)
    assert doctest.DocTestRunner().run(example) == (0, 1)
