"""A job in xarray: the 90th percentile for each day of the year, over a 5-day window of 20 years."""

from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np

from .case import Array, Case, gappy, uniform
from .family import Check, Contender, Family, mean_lead
from .peers import load
from .shapes import between
from .timing import Call

_DAYS = np.arange("2001-01-01", "2021-01-01", dtype="datetime64[D]")
_WINDOW, _Q = 5, 0.9
_OVER = ["time", "window"]


def cases(rng: Random) -> list[Case]:
    grids = [(between(rng, 30, 45), between(rng, 50, 90)) for _ in range(2)]
    return [
        Case("nanquantile", "float32", (len(_DAYS), *grid), 0, (_Q,), {"window": _WINDOW}, values=values)
        for grid, values in zip(grids, (uniform, gappy), strict=True)
    ]


def _by_day(array: Array) -> Any:
    field = load("xarray").DataArray(array, {"time": _DAYS}, ("time", "lat", "lon"))
    return field.rolling(time=_WINDOW, center=True).construct("window").groupby("time.dayofyear")


def _ndfold(case: Case, array: Array) -> Iterator[Call]:
    yield lambda: _by_day(array).reduce(load("ndfold").nanquantile, _OVER, q=_Q)


def _numbagg(case: Case, array: Array) -> Iterator[Call]:
    _by_day(array[:, :2, :2]).quantile(_Q, _OVER)  # compiles
    yield lambda: _by_day(array).quantile(_Q, _OVER)


def _check(case: Case, array: Array) -> Check:
    """NumPy is too slow for more than a few points of the grid."""
    points = np.s_[:, ::23, ::31]
    expected = _by_day(array[points]).reduce(np.nanquantile, _OVER, q=_Q)
    return lambda answer: np.allclose(answer[points], expected, rtol=0, atol=1e-6)


FAMILIES = (
    Family(
        "xarray",
        cases,
        Contender("ndfold", _ndfold),
        [Contender("numbagg", _numbagg)],
        _check,
        [mean_lead(5)],
        by_default=False,
    ),
)
