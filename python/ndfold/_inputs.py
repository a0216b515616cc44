"""The slow path: a call in which some array argument is not a plain ndarray."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ndfold import _cuda, _fuse, _native, _tensors
from ndfold._errors import DeviceError
from ndfold._host import as_operand, as_output

_OPERANDS = ("a", "where", "mean", "initial", "q", "kth")


def dispatch(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """Call `function` with the arguments that the user gave, by name, once their arrays are plain ones."""
    if arguments.get("dtype") is not None:
        arguments["dtype"] = _tensors.numpy_dtype(arguments["dtype"])
    if (result := _fuse.intercept(function, arguments)) is not NotImplemented:
        return result
    a = arguments["a"]
    lazy = getattr(sys.modules.get("dask.array"), "Array", ())
    if lazy and any(isinstance(array, lazy) for array in _inputs_of(arguments)):
        return importlib.import_module("ndfold._dask").call(function, arguments)
    for array in (*a[1], arguments.get("out")) if type(a) is _native.Expression else (a,):
        if library := _cuda.gpu_library(array):
            return _cuda.call(function, arguments, library, array)
    for name, value in arguments.items():
        if any(map(_cuda.gpu_library, value if name == "out" and isinstance(value, tuple) else [value])):
            raise DeviceError(f"{name} is on a GPU, but the input is on cpu")
    return _call_on_host(function, arguments)


def _call_on_host(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    tensor = next(filter(_tensors.is_tensor, _inputs_of(arguments)), None)
    for name in _OPERANDS:
        if name in arguments:
            arguments[name] = as_operand(name, arguments[name])
    inputs, stage = _inputs_of(arguments), arguments.get("_stage")
    if "initial" in arguments:
        arguments["initial"] = _in_unit_of(inputs[0], arguments["initial"], stage)
    masked = _native.Masked in map(type, inputs)
    out = arguments.get("out")
    outs = out if isinstance(out, tuple) else (out,)
    if all(array is None for array in outs):
        result = _native.call(function, arguments)
        return result if tensor is None or masked else _tensors.adopt(tensor, result)
    arguments["out"] = tuple(as_output(array) for array in outs)
    if masked or any(hasattr(array, "mask") for array in outs):
        _call_into_masked(function, arguments, outs)
    else:
        _native.call(function, arguments)
    return outs[0] if len(outs) == 1 else outs


def _call_into_masked(function: Callable[..., Any], arguments: dict[str, Any], outs: tuple[Any, ...]) -> None:
    """Write the values to the views in `arguments`, and their mask to the arrays behind those."""
    # An element-wise function broadcasts to out, and leaves it as it was where `where` is false.
    before = np.ma.getmaskarray(outs[0]).copy() if function is _fuse.evaluate else None
    missing = _native.call(function, arguments | {"out": before, "_missing": True})
    if not all(map(np.ma.isMaskedArray, outs)) and missing.any():
        raise ValueError("some results are masked, so out must be a masked array, or the mask would be lost")
    _native.call(function, arguments)
    for out in filter(np.ma.isMaskedArray, outs):
        out.mask = missing


def _inputs_of(arguments: dict[str, Any]) -> tuple[Any, ...]:
    a = arguments["a"]
    return a[1] if type(a) is _native.Expression else (a,)


def _in_unit_of(a: Any, initial: Any, stage: Any) -> Any:
    """Let NumPy put a date or a duration in the input's unit, which the core does not know."""
    if not isinstance(initial, np.ndarray) or initial.dtype.kind not in "mM":
        return initial
    dtype = stage.source if stage else np.asarray(a[0] if type(a) is _native.Masked else a).dtype
    return initial.astype(dtype) if np.can_cast(initial.dtype, dtype) else initial
