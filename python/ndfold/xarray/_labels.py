"""Names of dimensions in, and labelled results out, where xarray's `reduce` does not serve."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from ndfold.xarray import _data


def is_several(dim: Any) -> bool:
    return dim is ... or (isinstance(dim, Iterable) and not isinstance(dim, str))


def dims_of(labelled: Any, dim: Any) -> list[Hashable]:
    dims = list(labelled.dims if dim is None or dim is ... else dim if is_several(dim) else [dim])
    if unknown := [name for name in dims if name not in labelled.dims]:
        raise ValueError(f"dimensions {unknown} are not among {list(labelled.dims)}")
    return dims


def axes_of(variable: Any, dims: Sequence[Hashable]) -> tuple[int, ...]:
    return tuple(axis for axis, name in enumerate(variable.dims) if name in dims)


def keeps(keep_attrs: bool | None) -> bool:
    return xr.get_options()["keep_attrs"] is not False if keep_attrs is None else keep_attrs


def rebuilt(
    labelled: Any, gone: Sequence[Hashable], keep_attrs: bool | None, make: Callable[[Any], Any]
) -> Any:
    """Each variable becomes `make(variable)`, or goes if that is None. Coordinates on `gone` go too."""
    coords = labelled.coords.to_dataset().drop_dims(gone, errors="ignore").coords
    attrs = labelled.attrs if keeps(keep_attrs) else {}
    if isinstance(labelled, xr.DataArray):
        return xr.DataArray(make(labelled.variable), coords, attrs=attrs).rename(labelled.name)
    variables = {}
    for name, array in labelled.data_vars.items():
        if (made := make(array.variable)) is not None:
            variables[name] = made
            if made is not array.variable:
                made.attrs = array.attrs if keeps(keep_attrs) else {}
    return xr.Dataset(variables, coords, attrs)


def unravelled(flat: xr.DataArray, array: xr.DataArray, dims: Sequence[Hashable]) -> dict[Hashable, Any]:
    indices = {}
    for name in reversed(dims):
        indices[name] = flat.copy(data=flat.data % array.sizes[name])
        flat = flat.copy(data=flat.data // array.sizes[name])
    return {name: indices[name] for name in dims}


def labels_of_extremes(
    array: xr.DataArray, dim: Any, end: str, skipna: bool | None, fill_value: Any, keep_attrs: bool | None
) -> Any:
    """`DataArray.idxmax` or `idxmin`."""
    if not _data.is_number(array.dtype) or array.dtype.kind == "c" or array.ndim == 0:
        return getattr(array, "idx" + end)(dim, skipna=skipna, fill_value=fill_value, keep_attrs=keep_attrs)
    several = is_several(dim) or (dim is None and array.ndim > 1)
    for name in array.dims if dim is None or dim is ... else dim if several else [dim]:
        if name not in array.dims or name not in array.coords:
            raise KeyError(f"{name!r} is not a dimension with a coordinate, as {list(array.indexes)} are")
    dims = dims_of(array, dim)
    array, found = array.transpose(..., *dims), None
    if _data.skips_nan(array.dtype, skipna):
        flat, found = _data.locate(array.data, len(dims), end)
    else:
        flat = _data.reduce(array.data, axes_of(array.variable, dims), name="arg" + end)
    kept = array.dims[: -len(dims)]
    flat = rebuilt(array, dims, False, lambda _: xr.Variable(kept, flat))
    labels = {}
    for name, index in unravelled(flat, array, dims).items():
        values = array[name].to_numpy()
        label = xr.apply_ufunc(
            _take, index, kwargs={"values": values}, dask="parallelized", output_dtypes=[values.dtype]
        )
        if found is not None and (array.chunks or not found.all()):
            label = label.where(xr.Variable(kept, found), fill_value)
        labels[name] = label.rename(name).assign_attrs(array[name].attrs if keeps(keep_attrs) else {})
    return labels if several else labels[dims[0]]


def _take(indices: Any, values: Any) -> Any:
    return values[np.ravel(indices)].reshape(np.shape(indices))  # a MultiIndex's labels are tuples
