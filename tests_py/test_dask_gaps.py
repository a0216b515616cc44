"""Masked chunks, and chunks of times, give the answer that the whole array gives in memory."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest

import ndfold as nf
from driver.chunked import Chunked
from driver.gaps import assert_same, hostile

pytestmark = pytest.mark.host_only

ORDERING = [
    *[(name, (), {}) for name in ["max", "nanmin", "minmax", "argmax", "argmin", "ismax"]],
    ("ismin", (), {"ties": "all"}),
    ("nth_element", (-2,), {}),
    ("argnth_element", (3,), {"reverse": True}),
]
ARITHMETIC = [
    *[(name, (), {}) for name in ["sum", "mean", "nanvar", "std", "all", "ptp", "logsumexp", "median"]],
    ("nanquantile", ([0.2, 1],), {}),
]


def agree(chunked, name, a, *args, **options):
    got, expected = (getattr(where, name)(a, *args, **options) for where in (chunked, nf))
    for part, wanted in zip(*(x if isinstance(x, tuple) else (x,) for x in (got, expected)), strict=True):
        assert_same(part, wanted, 1e-5)


@pytest.mark.parametrize("limit", ["128MiB", 1], ids=["gathered", "counted"])
@pytest.mark.parametrize("dtype", ["u1", "f4", "M8[s]"])
def test_masked_chunks(dtype, limit):
    a, chunked = hostile((9, 6), dtype), Chunked(((4, 0, 1, 4), (5, 1)), limit)
    for axis in [0, None]:
        for name, args, options in ORDERING + ARITHMETIC * (a.dtype.kind != "M"):
            agree(chunked, name, a, *args, axis=axis, **options)
    agree(chunked, "top_k", a, 5, axis=0)
    a.mask |= a.data != a.data
    agree(chunked, "nanargmax", a, 0)


def test_chunks_of_times():
    a = hostile((9, 6), "m8[s]").data
    for name, args, options in ORDERING:
        agree(Chunked((4, 5), 1), name, a, *args, axis=0, **options)
    agree(Chunked((4, 5)), "nanmin", a, 0, initial=np.timedelta64(-1, "m"))


def test_nothing_is_left_in_any_chunk():
    lazy = da.ma.masked_less(da.arange(6, chunks=2), 9)
    for function in (nf.sum, nf.argmax, nf.median):
        assert np.ma.is_masked(function(lazy).compute())
    assert nf.median(da.ma.masked_less(da.arange(6, chunks=2), 3)).compute() == 4
    assert nf.median(lazy.reshape(2, 3)[:0], 0).compute().tolist() == [None] * 3


@pytest.mark.parametrize("chunks", [2, -1])
def test_chunks_that_masked_arithmetic_widened(chunks):
    kelvin = da.from_array(np.ma.masked_equal(np.float32([274, 0, 276]), 0), chunks)
    for function in (nf.mean, nf.median):
        assert_same(function(kelvin - 273.0).compute(), np.float32(2))
    assert nf.ismax(kelvin - 273.1, ties="all").compute().tolist() == [False, False, True]
    assert_same(nf.max(kelvin.astype("i2") + 1).compute(), np.int16(277))
    with pytest.raises(TypeError, match="declared as int16"):
        nf.max(kelvin.astype("i2") * 1000).compute()


def test_an_operand_in_memory_keeps_its_mask():
    for other in ([1, np.ma.masked], pd.Series([1, None], dtype="Int64")):
        assert nf.add(da.arange(2, chunks=1), other).compute().tolist() == [1, None]
