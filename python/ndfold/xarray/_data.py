"""ndfold's functions under xarray's rules, on the NumPy or Dask array of one variable."""

import math
from typing import Any

import numpy as np
import xarray as xr

import ndfold

# xarray leaves a variable as it is under these, if it has none of the dimensions.
_KEEP_VALUES = ("sum", "prod", "mean", "median", "min", "max")


def is_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and (dtype.kind in "biufc" or dtype.name == "bfloat16")


def skips_nan(dtype: np.dtype[Any], skipna: bool | None) -> bool:
    return dtype.kind not in "biumM" if skipna is None else skipna


def function(name: str, dtype: np.dtype[Any], skipna: bool | None) -> Any:
    return getattr(ndfold, "nan" + name if skips_nan(dtype, skipna) else name)


def reduce(data: Any, axis: Any = None, *, name: str, **options: Any) -> Any:
    if not is_number(data.dtype):
        # Dates, strings and objects, such as a Dataset's time bounds, follow rules that are xarray's own.
        return getattr(xr.Variable([f"dim_{i}" for i in range(data.ndim)], data), name)(
            axis=axis, **options
        ).data
    if axis == () and name in _KEEP_VALUES:
        return data
    skipna, min_count = options.pop("skipna", False), options.pop("min_count", None)
    result = function(name, data.dtype, skipna)(data, axis, **options)
    if min_count is None or not skips_nan(data.dtype, skipna):
        return result
    return ndfold.where(ndfold.count_nonzero(data == data, axis) < min_count, np.nan, result)


def locate(data: Any, count: int, end: str) -> tuple[Any, Any]:
    """The flat index of the extreme over the last axes, without NaN, and whether there is one."""
    rows = data.reshape(*data.shape[:-count], math.prod(data.shape[-count:]))
    # Unlike nanargmax, this takes a slice of nothing but NaN, and tells of it in the same pass.
    values, indices = ndfold.top_k(rows, 1, mode="largest" if end == "max" else "smallest")
    return indices[..., 0], (values == values)[..., 0]


def mark(data: Any, axis: Any, end: str, skipna: bool | None, dtype: Any, ties: Any) -> Any:
    if not skips_nan(data.dtype, skipna):
        return getattr(ndfold, "is" + end)(data, axis, dtype=dtype, ties=ties)
    extremes = data == getattr(ndfold, "nan" + end)(data, axis, keepdims=True)
    marks = extremes if ties == "all" else extremes & ndfold.ismax(extremes, axis, ties=ties)
    return marks.astype(dtype, copy=False)
