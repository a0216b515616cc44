"""One job to time, and the array that it reads."""

import importlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .layouts import LAYOUTS

Array = NDArray[Any]
Axis = int | tuple[int, ...] | None
Layout = str
"""A key of LAYOUTS."""
Values = Callable[[np.random.Generator, int, np.dtype[Any]], Array]
"""Makes a flat array of a given length. Cases read its prefixes, so each must be typical."""


def uniform(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    """Floats in (-1, 1); integers short of their limits, so that no search can stop early."""
    if dtype.kind in "iu":
        high = min(np.iinfo(dtype).max, 10**6)
        return rng.integers(-high if dtype.kind == "i" else 1, high, count, dtype=dtype)
    if dtype.kind == "c":
        return uniform(rng, 2 * count, np.finfo(dtype).dtype).view(dtype)
    values: Array = rng.random(count, np.float64 if dtype.itemsize == 8 else np.float32)
    values *= 2
    values -= 1
    return values.astype(dtype, copy=False)


def gappy(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    """Uniform floats, of which one in ten is NaN."""
    values = uniform(rng, count, dtype)
    values[rng.integers(0, 10, count, dtype=np.uint8) == 0] = np.nan
    return values


@dataclass(frozen=True)
class Case:
    """The call ``function(array, *args, axis=axis, **options)``, and how its array is made."""

    function: str
    dtype_name: str
    shape: tuple[int, ...]
    axis: Axis = None
    args: tuple[Any, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    layout: Layout = "c"
    values: Values = uniform

    @property
    def name(self) -> str:
        words = [self.function, self.dtype_name, "x".join(map(str, self.shape))]
        words += [f"axis={self.axis}".replace(" ", ""), *map(str, self.args)]
        words += [f"{key}={value}" for key, value in self.options.items()]
        words += [word for word in (self.layout, self.values.__name__) if word not in ("c", "uniform")]
        return " ".join(words)

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.dtype_name == "bfloat16":
            importlib.import_module("ml_dtypes")
        return np.dtype(self.dtype_name)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * item_size(self.dtype_name)

    @property
    def axes(self) -> tuple[int, ...]:
        """The reduced axes, from 0 and ascending."""
        rank = len(self.shape)
        if self.axis is None:
            return tuple(range(rank))
        return tuple(sorted(np.lib.array_utils.normalize_axis_tuple(self.axis, rank)))

    @property
    def stored_shape(self) -> tuple[int, ...]:
        return LAYOUTS[self.layout].stored_shape(self.shape)

    def stored(self) -> Array:
        """The C-contiguous memory behind the input."""
        flat = _pool.take(self.values, self.dtype, math.prod(self.stored_shape))
        stored: Array = LAYOUTS[self.layout].encode(flat).reshape(self.stored_shape)
        return stored

    def view(self, stored: Any) -> Any:
        """The input as a view of its memory, in any array library."""
        return LAYOUTS[self.layout].view(stored, self.shape)


def item_size(dtype_name: str) -> int:
    """Bytes in one element, known without ml_dtypes so that a seed always draws the same cases."""
    return 2 if dtype_name == "bfloat16" else np.dtype(dtype_name).itemsize


def pool_order(case: Case) -> tuple[str, str, int]:
    """Sorts cases so that the values of each type and kind are generated once."""
    return case.dtype_name, case.values.__name__, -math.prod(case.stored_shape)


class _Pool:
    """Keeps the values made last: making them costs more than reducing them."""

    def __init__(self) -> None:
        self.made_by: Values = uniform
        self.values: Array = np.empty(0)

    def take(self, make: Values, dtype: np.dtype[Any], count: int) -> Array:
        if make is not self.made_by or dtype != self.values.dtype or count > self.values.size:
            self.made_by, self.values = make, make(np.random.default_rng(0), count, dtype)
        return self.values[:count]


_pool = _Pool()
