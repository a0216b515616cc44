"""top_k: the best of each chunk, and then the best of those.

Candidates stay in the order of their chunks, so that among equal values the lowest index still wins.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ndfold._dask.job import Job
from ndfold._selection import TopK
from ndfold._stages import Call
from ndfold._types import Array


def top_k(job: Job) -> Any:
    job.require_sizes()
    (axis,), graph = job.axes, job.graph
    k = job.example.values.shape[axis + 1]
    chunks = (*job.a.chunks[:axis], (k,), *job.a.chunks[axis + 1 :])
    if job.slices_are_whole:
        return job.result(job.on_whole_slices(), chunks)
    best = {}
    for group, indices in graph.groups.items():
        parts = [
            graph.add("chunk", index, _best_in, graph.chunk(index), graph.place(index)[axis][0], job.call)
            for index in indices
        ]
        last = graph.tree("merge", group, parts, k * (job.a.itemsize + 8), _best_of, call=job.call)
        best[group] = graph.add("finish", group, _best_of, last, job.call)
    return job.result(best, chunks)


def _best_in(chunk: Array, origin: int, call: Call) -> TopK:
    values, indices = call.whole(chunk, k=min(call.options["k"], chunk.shape[call.axes[0]]), sorted=True)
    indices += origin
    return TopK(values, indices)


def _best_of(parts: Sequence[TopK], call: Call) -> TopK:
    values, indices = (np.concatenate(arrays, call.axes[0]) for arrays in zip(*parts, strict=True))
    values, places = _best_in(values, 0, call)
    return TopK(values, np.take_along_axis(indices, places, call.axes[0]))
