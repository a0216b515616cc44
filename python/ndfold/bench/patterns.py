"""Orders and distributions of values on which selection algorithms differ."""

from typing import Any

import numpy as np

from .case import Array, uniform


def ascending(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    wide = np.dtype(np.float32) if dtype.name == "bfloat16" else dtype
    return np.sort(uniform(rng, count, wide)).astype(dtype, copy=False)


def descending(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    return ascending(rng, count, dtype)[::-1].copy()


def few_valued(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    return rng.integers(0, 7, count, dtype=np.uint8).astype(dtype)


def heavy_tailed(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    return rng.standard_cauchy(count).astype(dtype, copy=False)


def all_equal(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    return np.ones(count, dtype)


def two_valued(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    """Evenly split, so that a median lies on the border between the values."""
    return rng.integers(0, 2, count, dtype=np.uint8).astype(dtype)


def organ_pipe(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    half = np.arange((count + 1) // 2, dtype=dtype)
    return np.concatenate([half, half[::-1]])[:count]


def periodic(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    """A sawtooth that any power-of-two sampling stride from 32 up sees as constant."""
    return np.resize(np.arange(32, dtype=dtype), count)


def pivot_killer(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    """Hides the smallest values at round positions, where fixed pivot rules look."""
    place = np.arange(1, count + 1, dtype=np.int32)
    return (place / (place & -place) ** 2.0).astype(dtype)
