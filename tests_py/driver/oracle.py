"""What each reduction must give.

Types come from NumPy. Rounded results are computed in long double, whose error is under a
hundredth of the promised bounds, and become the interval that those bounds allow.
"""

import warnings

import numpy as np

from .arrays import BFLOAT16, from_slices, is_inexact, limits, reduced_shape, slices
from .compare import widened


def expect(name, a, axis=None, *, keepdims=False, **options):
    """A (low, high) pair for each result. Raises what the call must raise."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if name in ("ismax", "ismin"):
            marks = _marks(name, a, axis, **options)[()]
            return [(marks, marks)]
        shape = reduced_shape(a.shape, axis, keepdims)
        if name.endswith("minmax"):
            both = (name.replace("minmax", end) for end in ("min", "max"))
            return [expect(end, a, axis, keepdims=keepdims, **options)[0] for end in both]
        dtype = result_type(name, a.dtype, options.get("dtype"), options.get("mean"))
        for key in options.keys() & {"where", "mean"}:
            options[key] = slices(np.broadcast_to(options[key], a.shape), axis)
        value, bound = _reduce(name, slices(a, axis), dtype, **options)
        ends = (value, value) if bound is None else _interval(value, bound)
        return [tuple(cast(end, dtype).reshape(shape)[()] for end in ends)]


def result_type(name, element, dtype=None, mean=None):
    """NumPy's, with bfloat16 following float16's rules."""

    def stand_in(dtype):
        return np.float16 if dtype == BFLOAT16 else dtype

    options = {} if dtype is None else {"dtype": stand_in(dtype)}
    if mean is not None:
        options["mean"] = np.ones(1, stand_in(mean.dtype))
    result = getattr(np, name)(np.ones((1, 1), stand_in(element)), axis=1, **options).dtype
    chosen_by = element if dtype is None else dtype
    return BFLOAT16 if result == np.float16 and chosen_by == BFLOAT16 else result


def cast(a, dtype):
    """``astype``, except that floats saturate on their way to integers, and NaN gives 0."""
    a, dtype = widened(np.asarray(a)), np.dtype(dtype)
    if a.dtype.kind == "c" and dtype.kind not in "cb":
        a = a.real
    if a.dtype.kind == "f" and dtype.kind in "iu":
        a = np.clip(np.nan_to_num(a.astype(np.longdouble)), *map(np.longdouble, limits(dtype)))
    with np.errstate(over="ignore"):
        return (a.astype(np.float64) if dtype == BFLOAT16 else a).astype(dtype)


def _interval(value, bound):
    bound = np.where(np.isfinite(value), bound, 0) * (1 + 1j if value.dtype.kind == "c" else 1)
    return value - bound, value + bound


def _reduce(name, x, result, dtype=None, **options):
    """The value for each row, and its error bound or None."""
    kind, skips_nan = name.removeprefix("nan"), name.startswith("nan") and is_inexact(x.dtype)
    x = widened(x)
    if kind in ("any", "all", "count_nonzero"):
        return getattr(np, kind)(x != 0, axis=1, **options), None
    if kind in ("argmin", "argmax"):
        return _index(kind[3:], x, skips_nan), None
    if kind == "ptp":
        return np.ptp(x, axis=1), None
    if kind in ("min", "max"):
        if "initial" in options:
            options["initial"] = widened(cast(options["initial"], result))[()]
        return _extreme(kind, x, skips_nan, **options), None

    used = options.pop("where", np.ones(x.shape, bool)) & ((x == x) | (not skips_nan))
    if dtype is not None and kind not in ("var", "std"):
        x = widened(cast(x, dtype))
    if not is_inexact(result):
        total = getattr(np, "prod" if kind == "prod" else "sum")(x, 1, result, where=used, **options)
        return (total / used.sum(1) if kind == "mean" else total), None
    is_wide = result in (np.float64, np.complex128)
    eps = np.finfo(np.float64 if is_wide else np.float32).eps
    x = np.where(used, x, kind == "prod").astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)
    if kind in ("var", "std"):
        value = _variance(x, used, skips_nan, **options)
        return (value := np.sqrt(value) if kind == "std" else value), 64 * eps * value
    initial = widened(cast(options.get("initial", kind == "prod"), result))
    if kind == "prod":
        value = x.prod(1) * initial
        return value, 2 * (x.shape[1] + 1) * np.longdouble(eps) * abs(value)
    count = used.sum(1) if kind == "mean" else 1
    magnitude = abs(x).sum(1) + abs(initial)
    return (x.sum(1) + initial) / count, (16 if is_wide else 4) * eps * magnitude / count


def _variance(x, used, skips_nan, ddof=0, correction=None, mean=None):
    count = used.sum(1)
    if mean is not None:
        x = np.where(used, x - widened(mean), 0)
    else:
        for _ in range(2):  # the second pass removes the rounding error of the first mean
            x = np.where(used, x - (x.sum(1) / count)[:, None], 0)
    freedom = count - (ddof if correction is None else correction)
    value = (abs(x) ** 2).sum(1) / np.maximum(freedom, 0)
    return np.where(freedom <= 0, np.nan, value) if skips_nan else value


def _extreme(kind, x, skips_nan, **options):
    if skips_nan:  # C's fmax does not skip a signalling NaN
        return getattr(np, "f" + kind).reduce(np.where(x == x, x, np.nan), axis=1, **options)
    return getattr(np, kind)(x, axis=1, **options)


def _winners(kind, x, skips_nan):
    best = _extreme(kind, x, skips_nan, keepdims=True)
    return np.where(best == best, x == best, (x != x) & (not skips_nan))


def _index(kind, x, skips_nan):
    winners = _winners(kind, x, skips_nan)
    if not winners.any(1).all():
        raise ValueError("All-NaN slice encountered")
    return winners.argmax(1)


def _marks(name, a, axis, dtype=bool, ties="first"):
    winners = _winners(name[2:], widened(slices(a, axis)), skips_nan=False)
    if ties == "first":
        winners = np.arange(winners.shape[1]) == winners.argmax(1)[:, None]
    return cast(from_slices(winners, a.shape, axis), dtype)
