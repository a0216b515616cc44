"""Makes plain ndarrays of arguments in host memory, and refuses those that would lose meaning."""

import sys
from typing import Any

import numpy as np

from ndfold._native import Expression
from ndfold._types import Array

_PLAIN_ITEMS = frozenset({bool, int, float, complex, np.ndarray})


def as_operand(name: str, value: Any) -> Any:
    if type(value) is Expression:
        return Expression((value[0], tuple(map(as_term, value[1])), value[2]))
    if name == "where":
        if value is True:
            return value
        mask = as_array(name, value)
        return mask if isinstance(value, np.ndarray) else mask.astype(bool, copy=False)
    if value is None and name in ("mean", "initial"):
        return None
    if type(value) is float or (type(value) is int and -(2**63) <= value < 2**63):
        return value  # the shim takes these itself, and tells the core that their type is weak
    if type(value) is int and name != "a" and not 0 <= value < 2**64:
        return float(value)
    return as_array(name, value)


def as_term(value: Any) -> Any:
    """Convert an operand of an expression. A Python number stays one, since its type is weak."""
    return value if type(value) in _PLAIN_ITEMS else as_array("an operand", value)


def as_output(value: Any) -> Array:
    if not isinstance(value, np.ndarray):
        raise TypeError(f"out must be an ndarray, not {type(value).__name__}")
    return as_array("out", value)


def as_array(name: str, value: Any) -> Array:
    if type(value) is np.ndarray:
        return value
    _refuse_lossy(name, value)
    return np.asarray(value)


def _refuse_lossy(name: str, value: Any) -> None:
    """Raise for a value that `np.asarray` would strip of meaning, or would move or compute in silence."""
    if type(value) in _PLAIN_ITEMS or isinstance(value, np.generic):
        return
    if isinstance(value, list | tuple):
        if not _PLAIN_ITEMS.issuperset(map(type, value)):
            for item in value:
                _refuse_lossy(name, item)
    elif problem := _problem(value):
        raise TypeError(f"ndfold cannot take a {type(value).__name__} for '{name}': {problem}")


def _problem(value: Any) -> str | None:
    if _is_instance(value, "numpy.ma", "MaskedArray"):
        return "its mask would be lost. Fill it with NaN, by .filled(np.nan), and call a nan function"
    overrides = getattr(type(value), "__array_function__", None)
    if overrides is np.ndarray.__array_function__:
        return None
    if _is_nullable(value):
        return "its missing values would be lost. Pass .to_numpy(float, na_value=np.nan) to a nan function"
    if hasattr(value, "__dask_graph__") and value.__dask_graph__() is not None:
        return "it is lazy, and may not fit in memory. Call .compute() first, or use ndfold.xarray's .nf"
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        return "tensors are not supported. Pass np.from_dlpack(...) for a view of one on the CPU"
    if overrides:
        return "what it adds, such as units, would be lost. Pass np.asarray(...) for the bare values"
    return None


def _is_nullable(value: Any) -> bool:
    if _is_instance(value, "pandas", "DataFrame"):
        dtypes = list(value.dtypes)
    else:
        dtypes = [getattr(value, "dtype", None)]
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    return missing is not None and any(getattr(dtype, "na_value", None) is missing for dtype in dtypes)


def _is_instance(value: Any, module: str, name: str) -> bool:
    """Test for a class without importing its module: if that is not loaded, no value can be of it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
