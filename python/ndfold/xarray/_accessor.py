"""The methods of `.nf`. Those with xarray's names take its arguments, and give its dtypes and coordinates."""

from collections.abc import Hashable, Iterable
from types import EllipsisType
from typing import Any, Literal, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, DTypeLike
from xarray.core.dtypes import NA

import ndfold
from ndfold._quantiles import Method
from ndfold.xarray import _data, _labels

Dims: TypeAlias = Hashable | Iterable[Hashable] | EllipsisType
Flag: TypeAlias = bool | None
Ties: TypeAlias = Literal["first", "all"]


class Accessor:
    """ndfold's reductions and selection over named dimensions, for NumPy- and Dask-backed data."""

    def __init__(self, labelled: xr.DataArray | xr.Dataset) -> None:
        self._labelled: Any = labelled

    def sum(
        self,
        dim: Dims = None,
        *,
        skipna: Flag = None,
        min_count: int | None = None,
        keep_attrs: Flag = None,
        **kwargs: Any,
    ) -> Any:
        """The sum; NaN where fewer than `min_count` values were added.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.sum("x", min_count=3).item()
        12.0
        """
        return self._reduce("sum", dim, keep_attrs, skipna=skipna, min_count=min_count, **kwargs)

    def prod(
        self,
        dim: Dims = None,
        *,
        skipna: Flag = None,
        min_count: int | None = None,
        keep_attrs: Flag = None,
        **kwargs: Any,
    ) -> Any:
        """The product; NaN where fewer than `min_count` values were multiplied.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.prod("x").item()
        24.0
        """
        return self._reduce("prod", dim, keep_attrs, skipna=skipna, min_count=min_count, **kwargs)

    def mean(self, dim: Dims = None, *, skipna: Flag = None, keep_attrs: Flag = None, **kwargs: Any) -> Any:
        """The mean.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.mean("x").item()
        4.0
        """
        return self._reduce("mean", dim, keep_attrs, skipna=skipna, **kwargs)

    def var(
        self, dim: Dims = None, *, skipna: Flag = None, ddof: int = 0, keep_attrs: Flag = None, **kwargs: Any
    ) -> Any:
        """The variance.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.var("x", ddof=1).item()
        13.0
        """
        return self._reduce("var", dim, keep_attrs, skipna=skipna, ddof=ddof, **kwargs)

    def std(
        self, dim: Dims = None, *, skipna: Flag = None, ddof: int = 0, keep_attrs: Flag = None, **kwargs: Any
    ) -> Any:
        """The standard deviation.

        >>> xr.DataArray([0, 2], dims="x").nf.std("x").item()
        1.0
        """
        return self._reduce("std", dim, keep_attrs, skipna=skipna, ddof=ddof, **kwargs)

    def min(self, dim: Dims = None, *, skipna: Flag = None, keep_attrs: Flag = None, **kwargs: Any) -> Any:
        """The least value.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.min("x").item()
        1.0
        """
        return self._reduce("min", dim, keep_attrs, skipna=skipna, **kwargs)

    def max(self, dim: Dims = None, *, skipna: Flag = None, keep_attrs: Flag = None, **kwargs: Any) -> Any:
        """The greatest value.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.max("x", skipna=False).item()
        nan
        """
        return self._reduce("max", dim, keep_attrs, skipna=skipna, **kwargs)

    def median(self, dim: Dims = None, *, skipna: Flag = None, keep_attrs: Flag = None, **kwargs: Any) -> Any:
        """The median, which is exact across chunks.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.median("x").item()
        3.0
        """
        return self._reduce("median", dim, keep_attrs, skipna=skipna, **kwargs)

    def any(self, dim: Dims = None, *, keep_attrs: Flag = None, **kwargs: Any) -> Any:
        """Whether some value is not zero.

        >>> xr.DataArray([0, 2], dims="x").nf.any("x").item()
        True
        """
        return self._reduce("any", dim, keep_attrs, **kwargs)

    def all(self, dim: Dims = None, *, keep_attrs: Flag = None, **kwargs: Any) -> Any:
        """Whether no value is zero.

        >>> xr.DataArray([0, 2], dims="x").nf.all("x").item()
        False
        """
        return self._reduce("all", dim, keep_attrs, **kwargs)

    def argmin(
        self, dim: Dims = None, *, axis: int | None = None, skipna: Flag = None, keep_attrs: Flag = None
    ) -> Any:
        """The index of the first least value; for a list of dimensions, a dict with the index on each.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.argmin("x").item()
        2
        """
        return self._index("argmin", dim, axis, skipna, keep_attrs)

    def argmax(
        self, dim: Dims = None, *, axis: int | None = None, skipna: Flag = None, keep_attrs: Flag = None
    ) -> Any:
        """The index of the first greatest value; for a list of dimensions, a dict with the index on each.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.argmax("x").item()
        3
        """
        return self._index("argmax", dim, axis, skipna, keep_attrs)

    def idxmin(
        self, dim: Dims = None, *, skipna: Flag = None, fill_value: Any = NA, keep_attrs: Flag = None
    ) -> Any:
        """The coordinate of the first least value, or `fill_value` where all are NaN.

        >>> xr.DataArray([3.0, np.nan, 1.0], {"x": ["a", "b", "c"]}).nf.idxmin("x").item()
        'c'
        """
        return self._label("min", dim, skipna, fill_value, keep_attrs)

    def idxmax(
        self, dim: Dims = None, *, skipna: Flag = None, fill_value: Any = NA, keep_attrs: Flag = None
    ) -> Any:
        """The coordinate of the first greatest value, or `fill_value` where all are NaN.

        >>> xr.DataArray([3.0, np.nan, 1.0], {"x": ["a", "b", "c"]}).nf.idxmax("x").item()
        'a'
        """
        return self._label("max", dim, skipna, fill_value, keep_attrs)

    def ismin(
        self,
        dim: Dims = None,
        *,
        skipna: Flag = None,
        dtype: DTypeLike = bool,
        ties: Ties = "first",
        keep_attrs: Flag = None,
    ) -> Any:
        """Marks on the least values, as `ndfold.ismin` sets them. A skipped NaN is never marked.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.ismin("x", dtype=int).values
        array([0, 0, 1, 0])
        """
        return self._mark("min", dim, skipna, dtype, ties, keep_attrs)

    def ismax(
        self,
        dim: Dims = None,
        *,
        skipna: Flag = None,
        dtype: DTypeLike = bool,
        ties: Ties = "first",
        keep_attrs: Flag = None,
    ) -> Any:
        """Marks on the greatest values, as `ndfold.ismax` sets them. A skipped NaN is never marked.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.ismax("x", dtype=int).values
        array([0, 0, 0, 1])
        """
        return self._mark("max", dim, skipna, dtype, ties, keep_attrs)

    def quantile(
        self,
        q: ArrayLike,
        dim: Dims = None,
        *,
        method: Method = "linear",
        numeric_only: bool = False,
        keep_attrs: Flag = None,
        skipna: Flag = None,
    ) -> Any:
        """The quantiles `q`, which are exact across chunks. Several come first, along "quantile".

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.quantile([0.25, 0.5], "x").values
        array([2., 3.])
        """
        dims, fractions = _labels.dims_of(self._labelled, dim), np.asarray(q, np.float64)

        def make(variable: Any) -> Any:
            axes = _labels.axes_of(variable, dims)
            if not axes and variable.ndim and isinstance(self._labelled, xr.Dataset):
                return variable
            gone = [variable.dims[axis] for axis in axes]
            if not _data.is_number(variable.dtype):
                return None if numeric_only else variable.quantile(fractions, gone, method, skipna=skipna)
            data = _data.function("quantile", variable.dtype, skipna)(
                variable.data, fractions, axes, method=method
            )
            kept = [name for name in variable.dims if name not in gone]
            return xr.Variable(["quantile"] * fractions.ndim + kept, data)

        # xarray's quantile, alone of its reductions, drops the coordinates that have no dimension.
        scalars = [name for name, coord in self._labelled.coords.items() if coord.ndim == 0]
        result = _labels.rebuilt(self._labelled.drop_vars(scalars), dims, keep_attrs, make)
        return result.assign_coords(quantile=fractions)

    def nth_element(self, n: int, dim: Dims = None, *, reverse: bool = False, keep_attrs: Flag = None) -> Any:
        """Element `n` of the sorted values, as `ndfold.nth_element` gives it. NaN ranks last.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.nth_element(1, "x").item()
        3.0
        """
        dims = _labels.dims_of(self._labelled, dim)

        def make(variable: Any) -> Any:
            if not (axes := _labels.axes_of(variable, dims)) and isinstance(self._labelled, xr.Dataset):
                return variable
            kept = [name for name in variable.dims if name not in dims]
            return xr.Variable(kept, ndfold.nth_element(variable.data, n, axes, reverse=reverse))

        return _labels.rebuilt(self._labelled, dims, keep_attrs, make)

    def top_k(
        self,
        k: int,
        dim: Hashable,
        *,
        mode: Literal["largest", "smallest"] = "largest",
        sorted: bool = True,
        keep_attrs: Flag = None,
    ) -> ndfold.TopK:
        """The `k` best values and their indices, as from `ndfold.top_k`. `dim` loses its coordinates.

        >>> xr.DataArray([3.0, np.nan, 1.0, 8.0], dims="x").nf.top_k(2, "x").indices.values
        array([3, 0])
        """
        labelled, dims = self._labelled, _labels.dims_of(self._labelled, [dim])
        variables = [labelled] if isinstance(labelled, xr.DataArray) else labelled.data_vars.values()
        best = {
            id(array.variable): ndfold.top_k(
                array.data, k, axis=array.dims.index(dim), mode=mode, sorted=sorted
            )
            for array in variables
            if dim in array.dims
        }

        def part(i: int, variable: Any) -> Any:
            return xr.Variable(variable.dims, best[id(variable)][i]) if dim in variable.dims else variable

        return ndfold.TopK(
            _labels.rebuilt(labelled, dims, keep_attrs, lambda variable: part(0, variable)),
            _labels.rebuilt(
                labelled, dims, False, lambda variable: part(1, variable) if dim in variable.dims else None
            ),
        )

    def _reduce(self, name: str, dim: Dims, keep_attrs: Flag, **options: Any) -> Any:
        if isinstance(self._labelled, xr.Dataset):
            options.setdefault("numeric_only", name in ("sum", "prod", "mean", "var", "std", "median"))
        return self._labelled.reduce(_data.reduce, dim, keep_attrs=keep_attrs, name=name, **options)

    def _index(self, name: str, dim: Dims, axis: int | None, skipna: Flag, keep_attrs: Flag) -> Any:
        if axis is not None:
            return self._reduce(name, dim, keep_attrs, skipna=skipna, axis=axis)
        if not _labels.is_several(dim):
            return self._reduce(name, dim, keep_attrs, skipna=skipna)
        self._refuse_dataset(name)
        # Of equal values, the first in the order in which the dimensions are named wins.
        dims = _labels.dims_of(self._labelled, dim)
        array = self._labelled.transpose(..., *dims)
        flat = Accessor(array)._reduce(name, dims, keep_attrs, skipna=skipna)
        return _labels.unravelled(flat, array, dims)

    def _label(self, end: str, dim: Dims, *options: Any) -> Any:
        labelled = self._labelled
        if isinstance(labelled, xr.DataArray):
            return _labels.labels_of_extremes(labelled, dim, end, *options)
        if _labels.is_several(dim) or (dim is None and any(v.ndim > 1 for v in labelled.data_vars.values())):
            self._refuse_dataset("idx" + end)
        return labelled.map(_labels.labels_of_extremes, args=(dim, end, *options))

    def _mark(self, end: str, dim: Dims, skipna: Flag, dtype: Any, ties: Ties, keep_attrs: Flag) -> Any:
        dims = _labels.dims_of(self._labelled, dim)

        def make(variable: Any) -> Any:
            axes = _labels.axes_of(variable, dims)
            if not axes and isinstance(self._labelled, xr.Dataset):
                return variable
            return xr.Variable(variable.dims, _data.mark(variable.data, axes, end, skipna, dtype, ties))

        return _labels.rebuilt(self._labelled, [], keep_attrs, make)

    def _refuse_dataset(self, name: str) -> None:
        if isinstance(self._labelled, xr.Dataset):
            raise ValueError(f"{name} over several dimensions gives a dict, which a Dataset cannot hold")
