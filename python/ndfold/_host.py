"""Makes ndarrays of arguments in host memory, with their masks, and refuses those that would lose meaning."""

import itertools
import sys
from array import ArrayType
from collections.abc import Sequence
from typing import Any

import numpy as np

from ndfold import _tensors
from ndfold._native import Expression, Masked
from ndfold._types import Array

_PLAIN_ITEMS = frozenset({bool, int, float, complex, np.ndarray})
_FLAT_SEQUENCES = (str, bytes, bytearray, memoryview, range, ArrayType)
_MOST_DIMENSIONS = 64


def as_operand(name: str, value: Any) -> Any:
    if type(value) is Expression:
        return Expression((value[0], tuple(map(as_term, value[1])), value[2]))
    if name == "where":
        if value is True:
            return value
        mask = _filled(read(name, value), False)
        return mask if isinstance(value, np.ndarray) else mask.astype(bool, copy=False)
    if value is None and name in ("mean", "initial"):
        return None
    if type(value) in (float, complex) or (type(value) is int and -(2**63) <= value < 2**63):
        return value  # the shim takes these itself, and tells the core that their type is weak
    if type(value) is int and name != "a" and not 0 <= value < 2**64:
        return float(value)
    if name == "mean":
        return _filled(read(name, value), np.nan)
    return read(name, value) if name == "a" else as_array(name, value)


def as_term(value: Any) -> Any:
    """Convert an operand of an expression. A Python number stays one, since its type is weak."""
    return value if type(value) in _PLAIN_ITEMS else read("operand", value)


def as_chunk(value: Any) -> Any:
    """As `as_term`, but an ordinary masked array where it has a mask, so that Dask can cut it."""
    term = as_term(value)
    if not isinstance(term, Masked):
        return term
    return np.ma.MaskedArray(term[0], np.ma.nomask if term[1] is None else term[1])


def as_output(value: Any) -> Array:
    if _tensors.is_tensor(value):
        return _tensors.view_for_writing(value)
    if not isinstance(value, np.ndarray):
        raise TypeError(f"out must be an ndarray, not {type(value).__name__}")
    return _parts(read("out", value))[0]


def as_array(name: str, value: Any) -> Array:
    """For an argument that has no way to carry a mask."""
    values, mask = _parts(read(name, value))
    if mask is not None:
        raise TypeError(f"'{name}' has masked elements, and its mask would be lost here: fill them first")
    return values


def read(name: str, value: Any) -> Array | Masked:
    """View anything array-like. A kind that can have a mask gives a Masked, even if it hides nothing."""
    if type(value) is np.ndarray:
        return value
    if type(value) in _PLAIN_ITEMS or isinstance(value, np.generic):
        return np.asarray(value)
    if isinstance(value, list | tuple):
        return _read_items(name, value)
    if _is_instance(value, "numpy.ma", "MaskedArray"):
        return _masked(as_array(name, np.ma.getdata(value)), np.ma.getmask(value))
    overrides = getattr(type(value), "__array_function__", None)
    if overrides is np.ndarray.__array_function__:
        return np.asarray(value)
    if hasattr(value, "__dask_graph__") and value.__dask_graph__() is not None:
        problem = "it is lazy, and may not fit in memory. Call .compute() first"
        problem += ", or use ndfold.xarray's .nf" if hasattr(value, "dims") else ""
    elif _tensors.is_tensor(value):
        return _tensors.view(value)
    elif overrides:
        problem = "its units, mask or other extras would be lost. Pass np.asarray(...) for the bare values"
    else:
        return _read_container(name, value)
    raise _refusal(name, value, problem)


def _refusal(name: str, value: Any, problem: str) -> TypeError:
    return TypeError(f"ndfold cannot take this {type(value).__name__} for '{name}': {problem}")


def _read_container(name: str, value: Any) -> Array | Masked:
    if _is_instance(value, "xarray", "DataArray") or _is_instance(value, "xarray", "Variable"):
        return read(name, value.data)
    if _is_instance(value, "pandas", "DataFrame"):
        if any(map(_is_nullable, value.dtypes)):
            values, mask = _parts(_read_items(name, [column for _, column in value.items()]))
            return _masked(values.T, np.transpose(False if mask is None else mask))
    elif _is_nullable(getattr(value, "dtype", None)):
        column = getattr(value, "array", value)
        if hasattr(column, "_mask"):  # pandas has no public way to these two that does not copy
            return _masked(column._data, column._mask)
        if (dtype := _arrow_element(column.dtype)) is not None:
            return _masked(column.to_numpy(dtype, na_value=np.zeros((), dtype)[()]), column.isna())
    if isinstance(value, Sequence) and not (
        isinstance(value, _FLAT_SEQUENCES) or hasattr(value, "__array__")
    ):
        return _read_items(name, list(value))  # NumPy would drop the masks of a deque's items
    array = np.asanyarray(value)  # a netCDF variable or a CCDData gives a masked array
    if array.dtype == object:
        raise _refusal(name, value, f"NumPy reads it as dtype object{_why_objects(value)}")
    return read(name, array)


def _arrow_element(dtype: Any) -> Any:
    """The dtype that holds all that the values of an Arrow-backed column mean, if one does."""
    arrow = getattr(dtype, "pyarrow_dtype", None)
    if arrow is None or getattr(arrow, "tz", None):
        return None
    return dtype.numpy_dtype if dtype.numpy_dtype.kind in "biufmM" and "date" not in str(arrow) else None


def _why_objects(value: Any) -> str:
    if _is_instance(value, "pandas", "DataFrame"):
        return f", since its columns are {', '.join(sorted(set(map(str, value.dtypes))))}"
    if hasattr(value, "toarray"):
        return ", since it is sparse. Pass .toarray()"
    dtype = getattr(value, "dtype", None)
    if dtype is None or isinstance(dtype, np.dtype):
        return ", not as an array of numbers"
    return f", since its dtype is {dtype}"


def _read_items(name: str, items: Any) -> Array | Masked:
    if _holds_only_plain(items):
        return np.asarray(items)
    arrays = [read(name, item) for item in items]
    parts = list(map(_parts, arrays))
    # The constant np.ma.masked is a float64, which must not widen the others.
    holes = [_is_instance(item, "numpy.ma.core", "MaskedConstant") for item in items]
    filler = np.zeros((), parts[holes.index(False) if False in holes else 0][0].dtype)
    values = np.asarray([filler if hole else part for hole, (part, _) in zip(holes, parts, strict=True)])
    if Masked not in map(type, arrays):
        return values
    masks = [np.broadcast_to(False, part.shape) if mask is None else mask for part, mask in parts]
    return _masked(values, np.asarray(masks))


def _holds_only_plain(items: Any) -> bool:
    """Look through nested lists a level at a time, which keeps the loops in C."""
    for _ in range(_MOST_DIMENSIONS):
        kinds = set(map(type, items))
        if not kinds or not kinds <= {list, tuple}:
            return all(kind in _PLAIN_ITEMS or issubclass(kind, np.generic) for kind in kinds)
        items = list(itertools.chain.from_iterable(items))
    return True  # NumPy has the error for it


def _masked(values: Array, mask: Any) -> Masked:
    # A record array has a mask for each field. The core refuses its dtype.
    return Masked((values, np.asarray(mask) if mask.dtype == bool and mask.any() else None))


def _parts(array: Array | Masked) -> tuple[Array, Array | None]:
    return array if isinstance(array, Masked) else (array, None)


def _filled(array: Array | Masked, fill: Any) -> Array:
    values, mask = _parts(array)
    return values if mask is None else np.where(mask, fill, values)


def _is_nullable(dtype: Any) -> bool:
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    return missing is not None and getattr(dtype, "na_value", None) is missing


def _is_instance(value: Any, module: str, name: str) -> bool:
    """Test for a class without importing its module: if that is not loaded, no value can be of it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
