"""The oracle for masks: each slice's remaining elements go through the plain call."""

import math

import numpy as np

import ndfold as nf


def slices_of(a, axis):
    """The array as rows, one for each slice in C order, and the shape of a reduction's result."""
    axes = sorted(np.arange(a.ndim) if axis is None else np.atleast_1d(axis) % a.ndim)
    kept = [i for i in range(a.ndim) if i not in axes]
    shape = [a.shape[i] for i in kept]
    return a.transpose(kept + axes).reshape(math.prod(shape), -1), shape


def left_out(name, a, *args, axis=None, **options):
    """What a function with one result for each slice should give for a masked array."""
    function, (rows, shape) = getattr(nf, name), slices_of(a, axis)
    model = function(np.ones((1, a.size + 1), a.dtype), *args, axis=1, **options)
    expected = np.ma.masked_all((*model.shape[:-1], len(rows)), model.dtype)
    for i, row in enumerate(rows):
        places = np.flatnonzero(~np.ma.getmaskarray(row))
        if len(places) > (max(args[0], -1 - args[0]) if "nth" in name else 0):
            result = function(np.ma.getdata(row)[places], *args, axis=0, **options)
            expected[..., i] = places[result] if "arg" in name else result
    return expected.reshape((*model.shape[:-1], *shape))


def best_left(a, k, axis, mode):
    moved = np.moveaxis(a, axis, -1)
    values = np.ma.masked_all((*moved.shape[:-1], k), a.dtype.newbyteorder("="))
    indices = np.ma.masked_all(values.shape, np.int64)
    for at in np.ndindex(moved.shape[:-1]):
        places = np.flatnonzero(~np.ma.getmaskarray(moved[at]))
        best = nf.top_k(np.ma.getdata(moved[at])[places], min(k, len(places)), mode=mode)
        values[at][: len(best.values)], indices[at][: len(best.values)] = best.values, places[best.indices]
    return np.moveaxis(values, -1, axis), np.moveaxis(indices, -1, axis)


def assert_same(result, expected, rtol=0):
    assert np.shape(result) == np.shape(expected)
    mask = np.ma.getmaskarray(expected)
    np.testing.assert_array_equal(np.ma.getmaskarray(result), mask)
    if np.ndim(result) or not mask:
        assert result.dtype == expected.dtype
        got, wanted = np.ma.getdata(result)[~mask], np.ma.getdata(expected)[~mask]
        if got.dtype.kind in "biumM":
            np.testing.assert_array_equal(got, wanted)
        else:
            np.testing.assert_allclose(got.astype(complex), wanted.astype(complex), rtol, rtol)


def hostile(shape, dtype, seed=0):
    """Few values, the limits and NaN among them, under a mask that hides some slices whole."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "mM":
        values = (
            rng.choice([-(2**63), 1 - 2**63, -5, 0, 7, 2**63 - 1], shape)
            .astype(dtype.str[0] + "i8")
            .view(dtype)
        )
    else:
        info = nf.dtype_info(dtype)
        ends = [info.min, info.max] if dtype.kind in "biu" else [-np.inf, np.inf, np.nan]
        pool = np.array([*ends, 0, 1, 2, 3, 5], dtype)
        odds = np.array([1.0 / min(max(shape), 40)] * len(ends) + [1.0] * 5)
        values = rng.choice(pool, shape, p=odds / odds.sum())
        for i, end in enumerate(ends):
            values[..., i % shape[-1]][rng.random(shape[:-1]) < 0.7] = end
            values[i % shape[0]] = end
    mask = rng.random(shape) < rng.choice([0.1, 0.5, 0.9], (*shape[:-1], 1))
    if len(shape) > 1:
        mask[-1] = mask[..., -1] = True
    return np.ma.MaskedArray(values, mask)
