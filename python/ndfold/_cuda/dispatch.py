"""Runs a function on the GPU that holds its input, on the stream that the input's library is using."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ndfold import _host, _native
from ndfold._cuda import runtime
from ndfold._cuda.array import DeviceArray, copy_span, upload
from ndfold._cuda.keeper import keeper
from ndfold._cuda.libraries import Library, library_of
from ndfold._errors import DeviceError
from ndfold._native import Expression, Span

Operand = tuple[Library, Any, Span]

_ON_DEVICE = ("out", "where", "mean", "an operand")
_ARRAY_ARGUMENTS = {*_ON_DEVICE, "q", "kth", "initial"}


def gpu_library(value: Any) -> Library | None:
    """Returns the library of an array on a GPU, and None for anything else."""
    library = library_of(value.__class__)
    return library if library and library.is_on_gpu(value) else None


def call(function: Callable[..., Any], arguments: dict[str, Any], library: Library, a: Any) -> Any:
    """Enqueues a call whose input, or the first GPU array of whose expression, is ``a`` of ``library``."""
    runtime.gpus()
    runtime.prepare_compiler()
    span = library.borrow(a)
    ordinal, stream = span.ordinal, span.stream
    operands = [(library, a, span)]
    out, given = arguments.get("out"), arguments["a"]
    if type(given) is Expression:
        arguments["a"] = Expression((given[0], tuple(_term(value, operands) for value in given[1]), given[2]))
    else:
        arguments["a"] = span
    for name in arguments.keys() & _ARRAY_ARGUMENTS:
        arguments[name] = _operand(name, arguments[name], operands)
    try:
        result = _native.call(function, arguments, functools.partial(library.allocate, a, ordinal))
    finally:
        _keep_alive(ordinal, stream, operands)
    if len(operands) > 1 and out is not None:
        return out[0] if isinstance(out, tuple) and len(out) == 1 else out
    if isinstance(result, tuple):
        return tuple.__new__(type(result), [library.adopt(a, part) for part in result])
    return library.adopt(a, result)


def _term(value: Any, operands: list[Operand]) -> Any:
    """Converts an operand of an expression. A scalar stays on the host."""
    if value is operands[0][1]:
        return operands[0][2]
    if type(value) in (float, int) or (not gpu_library(value) and np.ndim(value) == 0):
        return _host.as_term(value)
    span, first = _operand("an operand", value, operands), operands[0][2]
    if span.stream == first.stream:
        return span
    # The core runs on the stream of the first span that it meets, which may be an uploaded list's.
    return Span(span, span.address, span.ordinal, first.stream, *span.layout)


def _operand(name: str, value: Any, operands: list[Operand]) -> Any:
    """Converts an argument other than the input, and makes the input's stream wait for it."""
    if value is None or (name == "where" and value is True):
        return value
    if name == "out" and isinstance(value, tuple):
        return tuple(_operand(name, part, operands) for part in value)
    library, first = gpu_library(value), operands[0][2]
    if name not in _ON_DEVICE:
        if library:
            raise DeviceError(f"{name} is on a GPU, but must be in host memory")
        return _host.as_operand(name, value)
    if not library:
        if library_of(value.__class__):
            raise DeviceError(f"{name} is on cpu, but the input is on cuda:{first.ordinal}")
        if name == "out":
            raise TypeError(f"out must be an array, not {type(value)}")
        value = upload(np.asarray(_host.as_operand(name, value)), first.ordinal)  # a scalar or a list
        return _operand(name, value, operands)
    span = library.borrow_out(value) if name == "out" else library.borrow(value)
    if span.ordinal != first.ordinal:
        raise DeviceError(f"{name} is on cuda:{span.ordinal}, but the input is on cuda:{first.ordinal}")
    if span.stream != first.stream:
        runtime.command("precede", span.ordinal, span.stream, first.stream)
    operands.append((library, value, span))
    return span


def _keep_alive(ordinal: int, stream: int, operands: list[Operand]) -> None:
    unprotected = []
    for library, array, span in operands:
        if span.stream != stream:  # what its own library does next must come after this call
            runtime.command("precede", ordinal, stream, span.stream)
        if not library.protect(array, span):
            unprotected.append(span)
    if unprotected:
        keeper.hold(ordinal, stream, unprotected)


def to_device(a: Any, device: str = "cuda:0") -> DeviceArray:
    """Copies an array to a GPU, from the host or from any GPU, and waits for the copy.

    ``device`` is ``"cuda:N"``, or ``"cuda"`` for the first. Raises ``DeviceError``, which says what is
    missing, if that device cannot be used.

    >>> for device in nf.devices()[1:]:
    ...     assert nf.sum(nf.to_device([1, 2], device)).numpy() == 3
    """
    match = re.fullmatch(r"cuda(?::([0-9]{1,6}))?", str(device))
    if not match:
        raise ValueError(f"device must be 'cuda' or 'cuda:N', not {device!r}; numpy() copies to the host")
    ordinal = int(match[1] or 0)
    runtime.gpus()
    if library := gpu_library(a):
        return DeviceArray(copy_span(library.borrow(a), ordinal))
    return upload(_host.as_array("a", a), ordinal)
