"""The slow path: a call in which some array argument is not a plain ndarray."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

from ndfold import _cuda, _fuse, _native
from ndfold._errors import DeviceError
from ndfold._host import as_operand, as_output

_OPERANDS = ("a", "where", "mean", "initial", "q", "kth")


def dispatch(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """Call `function` with the arguments that the user gave, by name, once their arrays are plain ones."""
    if (result := _fuse.intercept(function, arguments)) is not NotImplemented:
        return result
    a = arguments["a"]
    if isinstance(a, getattr(sys.modules.get("dask.array"), "Array", ())):
        return importlib.import_module("ndfold._dask").call(function, arguments)
    for array in (*a[1], arguments.get("out")) if type(a) is _native.Expression else (a,):
        if library := _cuda.gpu_library(array):
            return _cuda.call(function, arguments, library, array)
    for name, value in arguments.items():
        if any(map(_cuda.gpu_library, value if name == "out" and isinstance(value, tuple) else [value])):
            raise DeviceError(f"{name} is on a GPU, but the input is on cpu")
    for name in _OPERANDS:
        if name in arguments:
            arguments[name] = as_operand(name, arguments[name])
    out = arguments.get("out")
    outs = out if isinstance(out, tuple) else (out,)
    if all(array is None for array in outs):
        return _native.call(function, arguments)
    arguments["out"] = tuple(as_output(array) for array in outs)
    _native.call(function, arguments)
    return outs[0] if len(outs) == 1 else outs
