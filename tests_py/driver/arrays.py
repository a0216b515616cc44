"""Element types, seeded values, and the shapes that reach each path of a kernel."""

import itertools

import ml_dtypes
import numpy as np

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("f2"), BFLOAT16, np.dtype("f4"), np.dtype("f8")]
COMPLEX = [np.dtype("c8"), np.dtype("c16")]
INEXACT = FLOATS + COMPLEX
REAL = [np.dtype(bool), *INTEGERS, *FLOATS]
DTYPES = REAL + COMPLEX

# One either side of each vector width, from 2 lanes to 64, and of its unrolled multiples.
EDGE_LENGTHS = sorted({2**power + step for power in range(1, 10) for step in (-1, 0, 1)})


def is_inexact(dtype):
    return np.dtype(dtype).newbyteorder("=") in INEXACT


def limits(dtype):
    """The lowest and highest values of a type, infinities included."""
    if dtype.kind == "b":
        return False, True
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return -np.inf, np.inf


def sample(dtype, shape, kind="spread", *, nan=0.0, seed=0):
    """A C-ordered array. ``nan`` is the share of NaN, where the type has it.

    spread: integers over their whole range, floats of both signs and several magnitudes
    ties: a handful of values
    factors: a long product of them neither vanishes nor overflows
    mostly_zero, mostly_nonzero: for any and all to give both answers
    """
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    count = int(np.prod(shape))
    values = _real_values(rng, dtype, count, "spread" if kind.startswith("mostly") else kind)
    if dtype.kind == "c" and kind == "factors":
        values = values * np.exp(2j * np.pi * rng.random(count))
    elif dtype.kind == "c":
        values = values + 1j * _real_values(rng, dtype, count, "ties" if kind == "ties" else "spread")
    values = values.astype(dtype)
    if kind.startswith("mostly"):
        rare = rng.random(count) < 0.5 / max(count, 1) ** 0.6
        values[values == 0] = 1
        values[rare == (kind == "mostly_nonzero")] = 0
    if nan and is_inexact(dtype):
        gaps = rng.random(count) < nan
        values[gaps] = np.nan
        if dtype.kind == "c":
            values[gaps & (rng.random(count) < 0.5)] = complex(1, np.nan)
    return values.reshape(shape)


def _real_values(rng, dtype, count, kind):
    if dtype.kind == "b":
        return rng.random(count) < (0.99 if kind == "factors" else 0.5)
    if kind == "ties":
        return rng.integers(0, 5, count) - (0 if dtype.kind == "u" else 2)
    if dtype.kind in "iu":
        values = rng.integers(*limits(dtype), count, dtype=dtype, endpoint=True)
        return values | 1 if kind == "factors" else values
    if kind == "factors":
        return np.exp(rng.normal(0, 0.01, count)) * rng.choice([-1, 1], count)
    return np.ldexp(rng.random(count) - 0.45, rng.integers(-4, 4, count, dtype=np.int32))


def every_axis(rank):
    """None, each axis from one end or the other, and each tuple, some of them unsorted."""
    singles = [axis - rank * (axis % 2) for axis in range(rank)]
    tuples = [axes for size in range(2, rank + 1) for axes in itertools.combinations(range(rank), size)]
    return [None, (), *singles, *(axes[:: (-1) ** i] for i, axes in enumerate(tuples))]


def axes_of(axis, rank):
    """The reduced axes, from 0 and ascending."""
    if axis is None:
        return tuple(range(rank))
    return tuple(sorted(np.lib.array_utils.normalize_axis_tuple(axis, rank)))


def slices(a, axis):
    """A matrix with a row for each output, holding that output's slice in logical order."""
    axes = axes_of(axis, a.ndim)
    kept = [i for i in range(a.ndim) if i not in axes]
    sides = [int(np.prod([a.shape[i] for i in group])) for group in (kept, axes)]
    return np.ascontiguousarray(a.transpose(*kept, *axes).reshape(sides))


def from_slices(rows, shape, axis):
    """The inverse of ``slices``."""
    axes = axes_of(axis, len(shape))
    order = [i for i in range(len(shape)) if i not in axes] + list(axes)
    return rows.reshape([shape[i] for i in order]).transpose(np.argsort(order).tolist())


def reduced_shape(shape, axis, keepdims=False):
    axes = axes_of(axis, len(shape))
    return tuple(1 if i in axes else n for i, n in enumerate(shape) if keepdims or i not in axes)
