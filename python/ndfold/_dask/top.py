"""top_k: the best of each chunk, and then the best of those.

Candidates stay in the order of their chunks, so that among equal values the lowest index still wins.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ndfold._dask.gather import kept_sides, select_gathered
from ndfold._dask.graph import Blocks, size_limit
from ndfold._dask.job import Job
from ndfold._selection import TopK
from ndfold._stages import Call, join
from ndfold._types import Array

# Choosing from each chunk first pays if that leaves at most one element in this many.
_WORTHWHILE = 128
# Otherwise the slices are put together, provided that a group of chunks is this small.
_MOST_CHUNKS = 4


def top_k(job: Job) -> Any:
    job.require_sizes()
    (axis,), a = job.axes, job.a
    k = job.example.values.shape[axis + 1]
    fits = 0 < math.prod(kept_sides(job).values()) * job.length * a.itemsize <= _MOST_CHUNKS * size_limit()
    gathers = job.slices_are_whole or (fits and a.chunksize[axis] < _WORTHWHILE * k)
    best = select_gathered(job) if gathers else _merge(job, axis, k)
    return job.result(best, (*job.a.chunks[:axis], (k,), *job.a.chunks[axis + 1 :]))


def _merge(job: Job, axis: int, k: int) -> Blocks:
    graph, best = job.graph, {}
    for group, indices in graph.groups.items():
        parts = [
            graph.add("chunk", index, _best_in, graph.chunk(index), graph.place(index)[axis][0], job.call)
            for index in indices
        ]
        last = graph.tree("merge", group, parts, k * (job.a.itemsize + 8), _best_of, call=job.call)
        best[group] = graph.add("finish", group, _best_of, last, job.call)
    return best


def _best_in(chunk: Array, origin: int, call: Call) -> TopK:
    values, indices = call.alone(chunk, k=min(call.options["k"], chunk.shape[call.axes[0]]), sorted=True)
    indices += origin
    return TopK(values, indices)


def _best_of(parts: Sequence[TopK], call: Call) -> TopK:
    values, indices = join(parts, call.axes[0])
    values, places = _best_in(values, 0, call)
    indices = np.take_along_axis(np.ma.getdata(indices), np.ma.getdata(places), call.axes[0])
    return TopK(values, np.ma.MaskedArray(indices, places.mask) if np.ma.isMaskedArray(places) else indices)
