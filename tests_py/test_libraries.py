"""Arrays as other libraries hand them over, from files that those libraries wrote."""

import dask.array as da
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from astropy import units
from astropy.io import fits
from astropy.nddata import CCDData
from astropy.table import Table

import ndfold as nf
from driver.gaps import assert_same

pytestmark = pytest.mark.host_only

CUBE = np.random.default_rng(0).integers(-900, 900, (7, 5, 40))
LAND = np.ma.MaskedArray(CUBE / 4, (CUBE % 5 == 0) | (np.arange(40) < 3))


@pytest.mark.parametrize(("stored", "scale"), [("f4", None), ("i2", None), ("i2", 0.25)])
def test_netcdf(tmp_path, stored, scale):
    with netCDF4.Dataset(tmp_path / "sea.nc", "w") as file:
        sides = [file.createDimension(name, n) for name, n in zip("tyx", LAND.shape, strict=True)]
        variable = file.createVariable("heat", stored, sides, fill_value=32767)
        if scale:
            variable.scale_factor = scale
        variable[:] = LAND
    with netCDF4.Dataset(tmp_path / "sea.nc") as file:
        heat = file["heat"][:]
        expected = np.ma.median(heat, 0)
        for form in (heat, file["heat"], list(file["heat"])):
            assert_same(nf.median(form, 0), expected)
        lazy = nf.median(da.from_array(file["heat"], (3, 5, 20)).astype(heat.dtype), 0)  # if it is packed
        assert_same(lazy.compute(scheduler="synchronous"), expected)
    assert_same(nf.max(heat, (0, 1)), heat.max((0, 1)))
    assert_same(nf.mean(heat, 0).astype("f4"), heat.mean(0).astype("f4"), 1e-6)
    assert expected.mask[:, :3].all()


@pytest.mark.parametrize("dtype", ["i2", "u2", "f4", "f8"])
def test_fits_images(tmp_path, dtype):
    cube = np.abs(CUBE).astype(dtype)
    fits.writeto(tmp_path / "frames.fits", cube)
    with fits.open(tmp_path / "frames.fits") as file:
        frames = file[0].data
        assert frames.dtype.isnative == (dtype == "u2")
        for name in ["median", "sum", "argmax", "nanstd"]:
            np.testing.assert_array_equal(
                getattr(nf, name)(frames, 0), getattr(nf, name)(cube, 0), strict=True
            )


def test_fits_tables_and_frames_with_masks(tmp_path):
    flux, count = np.array([2.5, 9.5, 4.0], "f4"), np.ma.MaskedArray([5, 99, 7], [0, 1, 0])
    Table({"name": ["a", "b", "c"], "flux": flux, "count": count}).write(tmp_path / "stars.fits")
    with fits.open(tmp_path / "stars.fits") as file:
        assert nf.top_k(file[1].data["flux"], 2).indices.tolist() == [1, 2]
    assert nf.median(Table.read(tmp_path / "stars.fits")["count"]) == 6
    frames = [CCDData(frame.data, mask=frame.mask, unit="adu") for frame in LAND]
    assert_same(nf.median(frames, 0), np.ma.median(LAND, 0))


def test_units_are_never_dropped():
    lengths = np.arange(3) * units.m
    for value in (lengths, [lengths], np.ma.MaskedArray(lengths)):
        with pytest.raises(TypeError, match=r"Quantity.*units.*np\.asarray"):
            nf.mean(value)


def test_memory_maps_and_fields(tmp_path):
    records = np.zeros(CUBE.shape, [("flag", "u1"), ("value", ">f8"), ("when", "M8[s]")])
    records["value"], records["when"] = CUBE, CUBE
    np.save(tmp_path / "records.npy", records)
    mapped = np.load(tmp_path / "records.npy", mmap_mode="r")
    np.testing.assert_array_equal(nf.median(mapped["value"], 2), np.median(CUBE, 2), strict=True)
    np.testing.assert_array_equal(nf.max(mapped["when"], 0), CUBE.max(0).astype("M8[s]"), strict=True)
    assert type(nf.sum(mapped.view(np.recarray).value, 0)) is np.ndarray


def test_pandas(tmp_path):
    (tmp_path / "log.csv").write_text(
        f"n,x,ok,day\n{2**53 + 1},1.5,,2020-01-02\n,,True,\n3,2.5,False,2020-01-01\n"
    )
    plain = pd.read_csv(tmp_path / "log.csv", parse_dates=["day"])
    assert np.isnan(nf.mean(plain.x))
    assert (nf.nanmean(plain.x), nf.nanargmin(plain.day), nf.nanmin(plain.day)) == (2, 2, plain.day[2])
    nullable = pd.read_csv(tmp_path / "log.csv", dtype={"n": "Int64", "x": "Float64", "ok": "boolean"})
    assert nf.max(nullable.n) == 2**53 + 1
    assert (nf.mean(nullable.x.array), nf.argmin(nullable.n), nf.median(pd.Index(nullable.x))) == (2, 2, 2)
    assert nf.sum(np.arange(1, 4), where=nullable.ok) == 2
    assert nf.min(nullable[["x", "n"]], 1).tolist() == [1.5, None, 2.5]
    assert nf.sum(nullable[["x"]][::2], 0).tolist() == [4]
    with pytest.raises(TypeError, match="dtype object"):
        nf.max(nullable.day.astype("string"))


def test_arrow_columns():
    pa = pytest.importorskip("pyarrow")
    assert nf.max(pd.Series([None, 2**53 + 1], dtype="int64[pyarrow]")) == 2**53 + 1
    assert (nf.nansum(pa.array([1.0, None])), nf.sum(pa.array([True, True]))) == (1, 2)
    for dtype in (pa.timestamp("s", "UTC"), pa.date32()):
        with pytest.raises(TypeError, match=r"its dtype is .*\[pyarrow\]"):
            nf.max(pd.Series([None], dtype=pd.ArrowDtype(dtype)))


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (pd.Series(pd.date_range("2020", periods=2, tz="UTC")), r"Series.*datetime64\[.*UTC\]"),
        (pd.DataFrame({"a": [1], "b": [True]}), "columns are bool, int64"),
        ((n for n in range(3)), "generator.*not as an array"),
    ],
)
def test_what_numpy_reads_as_objects_is_named(value, cause):
    with pytest.raises(TypeError, match=cause):
        nf.max(value)


def test_xarray_objects_are_plain_values():
    heat = xr.DataArray([[1.0, np.nan], [3.0, 5.0]])
    np.testing.assert_array_equal(nf.mean(heat, 0), [2, np.nan])
    assert type(nf.nanmean(heat.variable, 0)) is np.ndarray
    with pytest.raises(TypeError, match=r"\.nf"):
        nf.mean(heat.chunk())
