"""Puts slices together, for selection from those that are short enough to handle whole."""

import itertools
import math
import operator
from typing import Any

import numpy as np

from ndfold._dask.graph import Blocks, Graph, size_limit
from ndfold._dask.job import Job
from ndfold._stages import Call, join

# A task takes this many chunks' worth of slices. Smaller tasks would need more pieces.
_CHUNKS_A_TASK = 4
# With more pieces than this in a group, Dask's own rechunking, in steps or peer to peer, scales better.
_MOST_PIECES = 1024
# A strip stays in the cache, but takes whole cache lines from each row of a chunk.
_STRIP_BYTES, _LINE_BYTES = 2 << 20, 64
# Slices longer than this are laid end to end, since the core would read each by itself.
_LONG_SLICE_BYTES = 128 << 10

_ALL = slice(None)


def kept_sides(job: Job) -> dict[int, int]:
    """The largest chunk's length on each axis that is not reduced, where that is known."""
    sides = enumerate(job.a.chunksize)
    return {axis: n for axis, n in sides if axis not in job.axes and not math.isnan(job.a.shape[axis])}


def cut_kept_axes(job: Job, most: int) -> dict[int, tuple[int, ...]]:
    """Finer chunks, with at most that many slices each, or one."""
    return _finer_chunks(job.a, _steps(kept_sides(job), most))


def rechunk_to_whole_slices(job: Job) -> None:
    most = size_limit() // (job.length * job.a.itemsize)
    job.a = job.a.rechunk({**cut_kept_axes(job, most), **dict.fromkeys(job.axes, -1)})


def select_gathered(job: Job) -> Blocks:
    """The result for each group of the job's array, which gets finer chunks on the axes that are kept."""
    if job.slices_are_whole:
        return job.on_whole_slices()
    a, slices = job.a, math.prod(kept_sides(job).values())
    chunks = math.prod(a.numblocks[axis] for axis in job.axes)
    most = min(math.ceil(slices * _CHUNKS_A_TASK / chunks), size_limit() // (job.length * a.itemsize))
    if chunks * slices > _MOST_PIECES * max(most, 1):
        rechunk_to_whole_slices(job)
        return job.on_whole_slices()
    if steps := _steps(kept_sides(job), most):
        job.a = _cut_into_views(job, steps)
    graph, results = job.graph, {}
    for group, indices in graph.groups.items():
        origins = [tuple(origin for origin, _ in graph.place(index).values()) for index in indices]
        extent = tuple(a.shape[axis] for axis in job.axes)
        results[group] = graph.add(
            "gather", group, _in_strips, job.call, origins, extent, *map(graph.chunk, indices)
        )
    return results


def _steps(sides: dict[int, int], most: int) -> dict[int, int]:
    """How finely to cut the outermost sides of a box, for parts of at most that size, or of one."""
    steps, size = {}, math.prod(sides.values())
    for axis, side in sides.items():
        if size > max(most, 1):
            size //= side
            steps[axis] = max(most // size, 1)
            size *= steps[axis]
    return steps


def _spans(n: int, step: int) -> list[slice]:
    """Even parts, of at most `step` each."""
    count = max(math.ceil(n / step), 1)
    return [slice(i * n // count, (i + 1) * n // count) for i in range(count)]


def _finer_chunks(a: Any, steps: dict[int, int]) -> dict[int, tuple[int, ...]]:
    return {
        axis: tuple(span.stop - span.start for n in a.chunks[axis] for span in _spans(n, step))
        for axis, step in steps.items()
    }


def _cut_into_views(job: Job, steps: dict[int, int]) -> Any:
    """As `rechunk` would, but for the copy that it makes of each piece."""
    a = job.a
    cuts = [
        [
            (i, span)
            for i, n in enumerate(sizes)
            for span in (_spans(n, steps[axis]) if axis in steps else [_ALL])
        ]
        for axis, sizes in enumerate(a.chunks)
    ]
    graph, views = Graph(f"{job.name}-cut", job.token, a, (), {}), {}
    for index in itertools.product(*(range(len(cut)) for cut in cuts)):
        parent, spans = zip(*(cut[i] for cut, i in zip(cuts, index, strict=True)), strict=True)
        views[index] = graph.add("view", index, operator.getitem, graph.chunk(parent), spans)
    finer = _finer_chunks(a, steps)
    return graph.array(views, tuple(finer.get(axis, sizes) for axis, sizes in enumerate(a.chunks)), a._meta)


def _in_strips(call: Call, origins: list[tuple[int, ...]], extent: tuple[int, ...], *pieces: Any) -> Any:
    """Join a few slices at a time, in one small buffer: joining all would take longer than selecting."""
    pieces = tuple(map(call.as_declared, pieces))
    model = max(pieces, key=operator.attrgetter("__array_priority__"))
    kept = {axis: n for axis, n in enumerate(model.shape) if axis not in call.axes}
    slice_bytes = math.prod(extent) * model.itemsize
    steps = _steps(kept, max(_STRIP_BYTES // slice_bytes, _LINE_BYTES // model.itemsize))
    shape = kept | steps | dict(zip(call.axes, extent, strict=True))
    order = list(shape) if slice_bytes > _LONG_SLICE_BYTES else sorted(shape)
    buffer = np.empty_like(model, shape=[shape[axis] for axis in order], order="C").transpose(
        np.argsort(order)
    )
    places = [
        _index(
            model.ndim,
            {axis: slice(at, at + piece.shape[axis]) for axis, at in zip(call.axes, origin, strict=True)},
        )
        for origin, piece in zip(origins, pieces, strict=True)
    ]
    strips = {axis: _spans(kept[axis], step) for axis, step in steps.items()}
    results = []
    for choice in itertools.product(*strips.values()):
        chosen = dict(zip(strips, choice, strict=True))
        source = _index(model.ndim, chosen)
        strip = buffer[_index(model.ndim, {axis: slice(s.stop - s.start) for axis, s in chosen.items()})]
        for place, piece in zip(places, pieces, strict=True):
            strip[place] = piece[source]
        results.append(call.whole(strip))
    # A result's axes are counted from its end, since those of q come first.
    keeps = call.options.get("keepdims") or "k" in call.options
    after = range(model.ndim) if keeps else list(kept)
    for axis, spans in reversed(strips.items()):
        runs = (results[first : first + len(spans)] for first in range(0, len(results), len(spans)))
        results = [join(run, after.index(axis) - len(after)) for run in runs]
    return results[0]


def _index(rank: int, spans: dict[int, slice]) -> tuple[slice, ...]:
    return tuple(spans.get(axis, _ALL) for axis in range(rank))
