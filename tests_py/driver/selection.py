"""Checks of the selection functions against a full sort. Each runs its call on every given layout."""

import numpy as np

from .arrays import BFLOAT16, is_inexact, reduced_shape, slices
from .compare import assert_between, assert_same, bits, widened
from .layouts import contiguous

PICKING = ["inverted_cdf", "closest_observation", "lower", "higher", "nearest"]
METHODS = [
    *PICKING,
    *("averaged_inverted_cdf", "interpolated_inverted_cdf", "hazen", "weibull"),
    *("linear", "median_unbiased", "normal_unbiased", "midpoint"),
]


def _answers(call, a, layouts):
    for layout in layouts:
        held = layout(a)
        before = bits(held)
        yield call(held)
        assert bits(held) == before, "the input was written"


def _ranking(rows, reverse):
    """The stable order of each row, with NaN last."""
    rows = widened(rows)
    if reverse:
        rows = -rows if is_inexact(rows.dtype) else ~rows
    return np.argsort(rows, kind="stable")


def check_nth(nf, a, n, axis=-1, *, layouts=(contiguous,), reverse=False, keepdims=False):
    rows, shape = slices(a, axis), reduced_shape(a.shape, axis, keepdims)
    values = np.take_along_axis(rows, _ranking(rows, reverse)[:, [n]], 1)
    wide, wanted = widened(rows), widened(values)
    first = ((wide == wanted) | ((wide != wide) & (wanted != wanted))).argmax(1)

    def call(x):
        functions = (nf.nth_element, nf.argnth_element)
        return tuple(function(x, n, axis, reverse=reverse, keepdims=keepdims) for function in functions)

    for answer in _answers(call, a, layouts):
        assert_same(answer, (values.reshape(shape)[()], first.reshape(shape)[()]))


def check_top_k(nf, a, k, axis=-1, *, layouts=(contiguous,), mode="largest", sorted=True):
    rows = np.moveaxis(a, axis, -1)
    expected = np.moveaxis(_ranking(rows, mode == "largest")[..., :k], -1, axis)
    for values, indices in _answers(
        lambda x: nf.top_k(x, k, axis=axis, mode=mode, sorted=sorted), a, layouts
    ):
        assert_same(*((indices, expected) if sorted else (np.sort(indices, axis), np.sort(expected, axis))))
        assert_same(values, np.take_along_axis(a, indices, axis))


def check_partition(nf, a, kth, axis=-1, *, layouts=(contiguous,)):
    rows = slices(a, axis)
    ordered, raw = np.sort(widened(rows)), f"u{a.itemsize}"
    places = np.unique(np.asarray(kth, int) % rows.shape[1])
    borders = np.stack([places, places + 1], 1).ravel()

    def call(x):
        return nf.partition(x, kth, axis), nf.argpartition(x, kth, axis)

    for values, indices in _answers(call, a, layouts):
        assert (values.dtype, indices.dtype) == (a.dtype, np.int64)
        assert values.shape == indices.shape == ((a.size,) if axis is None else a.shape)
        values, indices = slices(values, axis), slices(indices, axis)
        assert (np.sort(indices) == np.arange(rows.shape[1])).all()
        assert (np.sort(values.view(raw)) == np.sort(rows.view(raw))).all(), "bits were changed"
        for arranged in (values, np.take_along_axis(rows, indices, 1)):
            parts = np.split(widened(arranged), borders, axis=1)
            assert_same(np.concatenate([np.sort(part) for part in parts], 1), ordered)


def _quantile_type(name, dtype, q, method):
    """NumPy's, with bfloat16 under float16's rules."""
    one = np.ones(1, np.float16 if dtype == BFLOAT16 else dtype)
    result = np.median(one) if q is None else getattr(np, name)(one, q, method=method)
    return BFLOAT16 if dtype == BFLOAT16 and result.dtype == np.float16 else result.dtype


def _quantile_bounds(rows, q, method, skip_nan, dtype):
    """NumPy places each quantile among the ranks; the value there is worked out in long double."""
    ordered = np.sort(widened(rows))
    counts = (ordered == ordered).sum(1)
    position = np.zeros((len(rows), len(q)))
    for count in np.unique(counts[counts > 0]):
        position[counts == count] = np.quantile(np.arange(count, dtype=float), q, method=method)
    low, high = (np.take_along_axis(ordered, side(position).astype(int), 1) for side in (np.floor, np.ceil))
    if not is_inexact(dtype):
        return low.T, low.T
    low, high, weight = low.astype(np.longdouble), high.astype(np.longdouble), position % 1
    with np.errstate(invalid="ignore", over="ignore"):
        value = np.where(low == high, low, low * (1 - weight) + high * weight)
        # The position of a low rank was rounded no more than NumPy's arithmetic rounds it.
        slack = 2.0**-51 * (abs(low) + abs(high) + abs(high - low) * position)
        slack[(low == high) | ~np.isfinite(slack)] = 0
        if not skip_nan:
            value[counts < rows.shape[1]] = np.nan
        # ml_dtypes rounds float64 twice, through float32.
        slack *= 2.0**29 if dtype == BFLOAT16 else 1
        return ((value + side * slack).T.astype(float).astype(dtype) for side in (-1, 1))


def check_quantile(nf, name, a, q=None, axis=None, *, layouts=(contiguous,), keepdims=False, **options):
    """For medians too, which have no ``q``."""
    method = options.get("method", "linear")
    fractions = np.ravel(0.5 if q is None else q).astype(float) / (100 if "percentile" in name else 1)
    dtype = _quantile_type(name, a.dtype, q, method)
    shape = np.shape(q) + reduced_shape(a.shape, axis, keepdims)
    bounds = _quantile_bounds(slices(a, axis), fractions, method, name.startswith("nan"), dtype)
    low, high = (bound.reshape(shape)[()] for bound in bounds)
    arguments = (axis,) if q is None else (q, axis)

    def call(x):
        return getattr(nf, name)(x, *arguments, keepdims=keepdims, **options)

    for answer in _answers(call, a, layouts):
        assert_between(answer, low, high)
