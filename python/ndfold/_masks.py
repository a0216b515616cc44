"""Calls with masked arrays. The core gives the values in one call, and their mask in another."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ndfold import _native
from ndfold._native import Masked


def call(function: Callable[..., Any], arguments: dict[str, Any], inputs: tuple[Any, ...]) -> Any:
    """Return masked arrays. As in np.ma, a scalar result is a plain scalar, or `np.ma.masked`."""
    result = _native.call(function, arguments)
    masks = [value[1] for value in inputs if type(value) is Masked]
    # With no mask, only `where` or an axis of length 0 can leave a slice empty.
    is_whole = bool(masks) and all(mask is None for mask in masks) and _fills_every_slice(arguments)
    missing = np.ma.nomask if is_whole else _native.call(function, arguments | {"_missing": True})
    if isinstance(result, tuple):
        return tuple.__new__(type(result), [_join(result[0], missing), _join(result[1], missing.copy())])
    return _join(result, missing)


def call_into(function: Callable[..., Any], arguments: dict[str, Any], outs: tuple[Any, ...]) -> None:
    """Write the values to the views in `arguments`, and their mask to the arrays behind those."""
    # An element-wise function broadcasts to out, and leaves it as it was where `where` is false.
    before = np.ma.getmaskarray(outs[0]).copy() if function.__name__ == "evaluate" else None
    missing = _native.call(function, arguments | {"out": before, "_missing": True})
    if not all(map(np.ma.isMaskedArray, outs)) and missing.any():
        raise ValueError("some results are masked, so out must be a masked array, or the mask would be lost")
    _native.call(function, arguments)
    for out in filter(np.ma.isMaskedArray, outs):
        out.mask = missing


def _fills_every_slice(arguments: dict[str, Any]) -> bool:
    a = arguments["a"]
    return type(a) is Masked and a[0].size > 0 and arguments.get("where", True) is True


def _join(values: Any, missing: Any) -> Any:
    if isinstance(values, np.ndarray):
        return np.ma.MaskedArray(values, missing)
    return np.ma.masked if missing else values
