"""One call for each way through the core, for tests of what must hold in all of them. Each takes a matrix."""

import re
from pathlib import Path

import numpy as np

import ndfold as nf


def status_bytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


@nf.fuse
def fused_mean(a):
    return nf.mean(nf.exp(a - 1) ** 2)


@nf.fuse
def fused_median(a):
    return nf.median(nf.abs(a - nf.mean(a)))


def striped(a):
    return np.ma.MaskedArray(a, np.broadcast_to(np.arange(a.shape[1]) % 3 == 1, a.shape))


def onto_one_row(function):
    """The result of an endless input needs no memory if every row of `out` is the same one.

    What that row ends up holding is a race, so the call gives only the shape.
    """

    def call(a):
        row = np.empty(a.shape[1], function(np.ones(1, a.dtype)).dtype)
        return function(a, out=np.ndarray(a.shape, row.dtype, row, strides=(0, row.itemsize))).shape

    return call


# The size of their results does not depend on the number of rows.
BOUNDED = {
    "sum": nf.sum,
    "columns": lambda a: nf.nanvar(a, 0),
    "where": lambda a: nf.prod(a, where=np.arange(a.shape[1]) > 0),
    "argmax": nf.argmax,
    "ptp": lambda a: nf.ptp(a, 0),
    "logsumexp": nf.logsumexp,
    "median": nf.median,
    "quantiles": lambda a: nf.nanquantile(a, np.linspace(0, 1, 9), 0),
    "argnth_element": lambda a: nf.argnth_element(a, 1, None),
    "top_k": lambda a: nf.top_k(a, 2, axis=0),
    "exp": onto_one_row(nf.exp),
    "ismax": onto_one_row(nf.ismax),
    "fused reduction": fused_mean,
    "fused selection": fused_median,
    "masked indices": lambda a: nf.argmin(striped(a), 0),
    "masked medians": lambda a: nf.median(striped(a), 0).filled(0),
}
CALLS = BOUNDED | {
    "rows": lambda a: nf.max(a, 1),
    "median of rows": lambda a: nf.median(a, 1),
    "partition": lambda a: nf.partition(a, 1, None),
    "argpartition": lambda a: nf.argpartition(a, [0, 1], 0),
    "add": lambda a: nf.add(a, a[::-1]),
    "astype": lambda a: nf.astype(a.T, np.int16),
    "fused map": nf.fuse(lambda a: a * a + 1),
}
