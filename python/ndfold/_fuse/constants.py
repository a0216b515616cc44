"""Decides whether a function would do the same again, so that its trace may be replayed."""

import dis
import functools
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ndfold import _tensors

_PURE_MODULES = frozenset(
    {"builtins", "cmath", "math", "ml_dtypes", "ndfold", "numpy", "operator", "_operator"}
)
# Names through which those modules reach the world.
_IMPURE_NAMES = frozenset(
    {
        "random",
        "load",
        "loadtxt",
        "genfromtxt",
        "fromfile",
        "fromregex",
        "memmap",
        "open",
        "input",
        "eval",
        "exec",
        "globals",
        "__import__",
    }
)
_MISSING = object()
_SAMPLE = 4096


def key_of(value: Any) -> Any:
    """Return what tells an immutable value from all that differ in any way, and None for a mutable one."""
    kind = type(value)
    if value is None or value is ... or kind in (bool, int, str) or isinstance(value, np.dtype):
        return kind, value
    if kind in (float, complex):
        return kind, repr(value)  # equality confuses the two zeros, and fails for NaN
    if isinstance(value, np.number | np.bool_):
        return kind, value.tobytes()
    if kind in (tuple, slice):
        keys = tuple(map(key_of, value if kind is tuple else (value.start, value.stop, value.step)))
        return None if None in keys else (kind, keys)
    return (kind, value) if _is_pure(value) else None


def fingerprint(value: Any) -> Any:
    """Return what shows a change in a list or an array. Of a large ndarray it reads only a sample."""
    if isinstance(value, list):
        return tuple(key_of(item) or fingerprint(item) for item in value)
    if not isinstance(value, np.ndarray):
        return _tensors.version(value)
    return np.asarray(value).flat[:: value.size // _SAMPLE | 1].tobytes()


def _is_pure(value: Any) -> bool:
    if isinstance(value, types.ModuleType):
        return value.__name__ in _PURE_MODULES
    if isinstance(value, types.BuiltinFunctionType) and not isinstance(value.__self__, types.ModuleType):
        return False  # a method of some object
    if not callable(value) or isinstance(value, types.MethodType):
        return False
    module = "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", None)
    return module in _PURE_MODULES and getattr(value, "__name__", "open") not in _IMPURE_NAMES


class Surroundings:
    """The globals and closure cells that a function reads, and those of the functions among them.

    They are `known` if each holds a constant, so that only binding the name anew can change it.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._names: list[tuple[dict[str, Any], str, Any]] = []
        self._cells: list[tuple[types.CellType, Any]] = []
        self._seen: set[Callable[..., Any]] = set()
        self.known = self._add(function)

    def unchanged(self) -> bool:
        for namespace, name, value in self._names:
            if namespace.get(name, _MISSING) is not value:
                return False
        return not self._cells or all(_contents(cell) is value for cell, value in self._cells)

    def _add(self, value: Any) -> bool:
        if value is _MISSING or key_of(value) is not None:
            return True
        if not isinstance(value, types.FunctionType):
            return False
        if value in self._seen:
            return True
        self._seen.add(value)
        if value.__code__.co_name == "fused" and "fuses" in vars(value):
            return self._add(vars(value)["fuses"])
        names = _globals_of(value.__code__)
        if names is None or vars(value).keys() - {"__wrapped__"}:
            return False
        found = [(value.__globals__, name, value.__globals__.get(name, _MISSING)) for name in names]
        cells = [(cell, _contents(cell)) for cell in value.__closure__ or ()]
        self._names += found
        self._cells += cells
        defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        return all(map(self._add, [*(entry[-1] for entry in [*found, *cells]), *defaults]))


def _contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not assigned yet
        return _MISSING


@functools.lru_cache(maxsize=256)
def _globals_of(code: types.CodeType) -> frozenset[str] | None:
    """Return the globals that code reads, or None if it imports or may reach the world."""
    steps = list(_instructions(code))
    if any(
        s.opname == "IMPORT_NAME" or (s.opcode in dis.hasname and s.argval in _IMPURE_NAMES) for s in steps
    ):
        return None
    return frozenset(step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)
