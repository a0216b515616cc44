"""ismax and ismin: a reduction finds each slice's extreme, and then each chunk is marked."""

from typing import Any

import numpy as np

import ndfold
from ndfold._dask.graph import Blocks, Graph
from ndfold._dask.job import Job
from ndfold._dask.reductions import fold
from ndfold._stages import Call
from ndfold._types import Array


def mark(job: Job) -> Any:
    if job.slices_are_whole:
        return job.result(job.on_whole_slices(), job.a.chunks)
    graph, end, dtype = job.graph, job.name.removeprefix("is"), job.example.dtype
    if job.call.options.get("ties") == "all":
        extremes = fold(graph, job.call.of(getattr(ndfold, end), keepdims=True), graph.chunk)
        return job.result(mark_ties(graph, job.call, extremes, dtype), job.a.chunks)
    job.require_sizes()
    firsts = fold(graph, job.call.of(getattr(ndfold, "arg" + end), keepdims=True), graph.chunk)
    marks = {}
    for group, indices in graph.groups.items():
        for index in indices:
            sizes = {axis: job.a.chunks[axis][index[axis]] for axis in job.axes}
            marks[index] = graph.add(
                "mark", index, _mark_first, firsts[group], graph.place(index), sizes, dtype
            )
    return job.result(marks, job.a.chunks)


def mark_ties(graph: Graph, call: Call, values: Blocks, dtype: np.dtype[Any]) -> Blocks:
    """Marks on the elements that equal their slice's value."""
    read = graph.reread("ties", values.values())
    return {
        index: graph.add("mark", index, _mark_ties, call, read(index), values[group], dtype)
        for group, indices in graph.groups.items()
        for index in indices
    }


def _mark_ties(call: Call, chunk: Array, values: Array, dtype: np.dtype[Any]) -> Any:
    chunk = call.as_declared(chunk)
    elements, wanted = np.ma.getdata(chunk), np.ma.getdata(values)
    with np.errstate(invalid="ignore"):
        marks, missing = elements == wanted, wanted != wanted
        if missing.any():
            marks |= missing & (elements != elements)
    if np.ma.is_masked(chunk):
        marks &= ~np.ma.getmask(chunk)
    return _masked_with(values, marks.astype(dtype, copy=False))


def _masked_with(extremes: Array, marks: Array) -> Array:
    """A slice that has no element left is masked throughout."""
    if not np.ma.isMaskedArray(extremes):
        return marks
    return np.ma.MaskedArray(marks, np.broadcast_to(np.ma.getmaskarray(extremes), marks.shape).copy())


def _mark_first(
    firsts: Array, place: dict[int, tuple[int, int]], sizes: dict[int, int], dtype: np.dtype[Any]
) -> Array:
    """A chunk's marks, from the flat indices alone."""
    marks = np.zeros([sizes.get(axis, n) for axis, n in enumerate(firsts.shape)], dtype)
    spots: list[Array] = list(np.indices(firsts.shape, sparse=True))
    inside, flat = ~np.ma.getmaskarray(firsts), np.ma.getdata(firsts)
    for axis, (origin, extent) in reversed(place.items()):
        flat, spots[axis] = flat // extent, flat % extent - origin
        inside &= (spots[axis] >= 0) & (spots[axis] < sizes[axis])
    marks[tuple(np.broadcast_to(spot, inside.shape)[inside] for spot in spots)] = 1
    return _masked_with(firsts, marks)
