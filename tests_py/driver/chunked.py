"""Runs the differential checks on Dask arrays."""

import functools

import dask
import dask.array as da
import numpy as np

import ndfold


def uneven(shape, seed=0, pieces=3):
    """Chunks of random sizes, of which some are empty."""
    rng = np.random.default_rng(seed)
    return tuple(tuple(np.diff([0, *np.sort(rng.integers(0, n + 1, pieces - 1)), n]).tolist()) for n in shape)


def compute(result):
    """The values of a lazy result, which must have announced their dtype and shape."""
    lazy = result if isinstance(result, tuple) else (result,)
    values = dask.compute(*lazy, scheduler="synchronous")
    for array, value in zip(lazy, values, strict=True):
        assert isinstance(array, da.Array)
        assert array.dtype == value.dtype or value is np.ma.masked
        assert np.isnan(array.size) or array.shape == value.shape
    return getattr(result, "_make", tuple)(values) if isinstance(result, tuple) else values[0]


class Chunked:
    """ndfold's functions, with each input cut into chunks on the way in.

    ``limit`` is Dask's chunk size. A small one makes every slice count as long, and every tree deep.
    """

    def __init__(self, chunks=uneven, limit="128MiB"):
        self.chunks, self.limit = chunks, limit

    def __getattr__(self, name):
        return functools.partial(self._call, getattr(ndfold, name))

    def _call(self, function, a, *args, **options):
        chunks = self.chunks(a.shape) if callable(self.chunks) else self.chunks
        with dask.config.set({"array.chunk-size": self.limit}):
            return compute(function(da.from_array(a, chunks, name=False), *args, **options))
