"""Expressions as graphs, and their form for the core."""

import functools
import itertools
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ndfold import _native
from ndfold._binding import native
from ndfold._dtypes import supported
from ndfold._tensors import numpy_dtype
from ndfold._types import Out

STEP = struct.Struct("7i")  # an ndfold_step
_serials = itertools.count()


@native
def evaluate(a: Any, out: Out = None, where: ArrayLike = True) -> Any:
    """Store the elements of an Expression."""


class Leaf:
    """An array or a scalar that exists. `slot` is where a replay finds its counterpart."""

    __slots__ = ("serial", "slot", "trace", "value")

    def __init__(self, value: Any, trace: object = None, slot: int = -1) -> None:
        self.value, self.trace, self.slot, self.serial = value, trace, slot, next(_serials)


class Step:
    """An element-wise function of other terms. None stands for a bound that was left out."""

    __slots__ = ("args", "dtype", "function", "serial")

    def __init__(self, name: str, args: list["Term | None"], dtype: Any = None) -> None:
        self.function, self.args, self.serial = _native.FUNCTIONS[name], args, next(_serials)
        self.dtype = 0 if dtype is None else _dtype_code(dtype)


Term = Leaf | Step


@functools.lru_cache(maxsize=64)
def _dtype_code(dtype: Any) -> int:
    if not np.dtype(dtype).isnative:
        raise TypeError(f"dtype must be in this machine's byte order, which {np.dtype(dtype)} is not")
    return _native.DTYPES[supported(dtype).name]


class Flat(NamedTuple):
    """A term as the core takes it. A leaf alone has no steps."""

    steps: bytes
    leaves: list[Leaf]
    where_step: int

    def argument(self) -> Any:
        values = tuple(leaf.value for leaf in self.leaves)
        return _native.Expression((self.steps, values, self.where_step)) if self.steps else values[0]


def _in_order(waiting: list[Term]) -> list[Term]:
    """List some terms, and all that they are made of, from the first that was written."""
    found = set(waiting)
    while waiting:
        term = waiting.pop()
        for arg in term.args if isinstance(term, Step) else ():
            if arg is not None and arg not in found:
                found.add(arg)
                waiting.append(arg)
    return sorted(found, key=lambda term: term.serial)


def flatten(root: Term, mask: Step | None = None) -> Flat:
    """List the steps in the order that they were written, which ends with the root."""
    terms = _in_order([Step("positive", [root]), mask] if mask else [root])
    leaves = [term for term in terms if isinstance(term, Leaf)]
    steps = [term for term in terms if isinstance(term, Step)]
    numbers = {term: i for i, term in enumerate([None, *leaves, *steps], -1)}
    packed = (STEP.pack(s.function, s.dtype, *[*map(numbers.get, s.args), 0, 0, 0, 0][:5]) for s in steps)
    return Flat(b"".join(packed), leaves, steps.index(mask) + 1 if mask else 0)


def one_step(name: str, values: list[Any], absent: list[bool], dtype: Any) -> Any:
    """Return the Expression of one call, which needs no graph."""
    code = 0 if dtype is None else _dtype_code(dtype)
    given = [value for value, gone in zip(values, absent, strict=True) if not gone] if any(absent) else values
    return _native.Expression((_packed_step(name, code, *absent), tuple(given), 0))


@functools.cache
def _packed_step(name: str, dtype: int, *absent: bool) -> bytes:
    numbers = itertools.count()
    args = [-1 if gone else next(numbers) for gone in absent]
    return STEP.pack(_native.FUNCTIONS[name], dtype, *[*args, 0, 0, 0, 0][:5])


def shape_of(term: Term) -> tuple[int, ...]:
    return np.broadcast_shapes(*(tuple(np.shape(leaf.value)) for leaf in flatten(term).leaves))


def shapes_within(root: Term) -> dict[Term, tuple[int, ...]]:
    """Give each part of a term its operands' longest lengths. The core checks that they broadcast."""
    shapes: dict[Term, tuple[int, ...]] = {}
    for term in sorted(_in_order([root]), key=lambda term: isinstance(term, Step)):
        if isinstance(term, Leaf):
            shapes[term] = tuple(getattr(term.value, "shape", ()))
        else:
            backwards = (reversed(shapes[arg]) for arg in term.args if arg)
            shapes[term] = tuple(map(max, itertools.zip_longest(*backwards, fillvalue=1)))[::-1]
    return shapes


def dtype_of(term: Term) -> np.dtype[Any]:
    if isinstance(term, Leaf):
        return numpy_dtype(np.asarray(_emptied(term.value)).dtype).newbyteorder("=")
    flat = flatten(term)
    return dtype_of_expression(flat.steps, [leaf.value for leaf in flat.leaves])


def dtype_of_expression(steps: bytes, operands: list[Any]) -> np.dtype[Any]:
    """Ask the core, by evaluating the steps on no elements."""
    emptied = tuple(map(_emptied, operands))
    dtype: np.dtype[Any] = evaluate(_native.Expression((steps, emptied, 0))).dtype
    return dtype


def _emptied(value: Any) -> Any:
    if isinstance(value, int | float | complex | np.generic):
        return value
    dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
    return np.empty(0, numpy_dtype(dtype))
