"""Exact medians, quantiles and nth elements, and partitions.

Short slices are put together, and selected from as in memory. Long ones stay where they are: each pass
counts the next digit of the keys that can still be the answer.
"""

import math
from dataclasses import replace
from typing import Any

import dask.array as da
import numpy as np

import ndfold
from ndfold._dask import gather
from ndfold._dask.graph import Blocks, Graph, size_limit
from ndfold._dask.job import Job
from ndfold._dask.marks import mark_ties
from ndfold._dask.reductions import fold
from ndfold._stages import Call, add_counts

# Wider digits need fewer passes, and larger tables of counts.
_WIDE, _MEDIUM, _NARROW = 16, 11, 8


def select(job: Job) -> Any:
    if job.a.size == 0 or np.size(job.call.options.get("q", 0)) == 0:
        return _of_nothing(job)
    if bits := _choose_digit(job):
        return job.reduced(_narrow_down(job.graph, replace(job.call, digit_bits=bits)))
    return job.reduced(gather.select_gathered(job))


def find(job: Job) -> Any:
    """argnth_element: one more pass looks for the element."""
    if job.a.size == 0:
        return _of_nothing(job)
    if not (bits := _choose_digit(job)):
        return job.reduced(gather.select_gathered(job))
    job.require_sizes()
    options = job.call.options
    nth = replace(
        job.call, function=ndfold.nth_element, options=options | {"keepdims": True}, digit_bits=bits
    )
    ties = mark_ties(job.graph, nth, _narrow_down(job.graph, nth), np.dtype(bool))
    first = replace(
        job.call.of(ndfold.argmax, keepdims=options.get("keepdims", False)), source=np.dtype(bool)
    )
    return job.reduced(fold(job.graph, first, ties.__getitem__))


def partition(job: Job) -> Any:
    if job.a.size == 0:
        return _of_nothing(job)
    if not job.slices_are_whole:
        job.require_sizes()
        if job.length * job.a.itemsize > size_limit():
            raise ValueError(
                f"{job.name} needs each slice in one chunk, and {job.length} elements exceed Dask's "
                "array.chunk-size: rechunk the array yourself, or use nth_element or top_k"
            )
        gather.rechunk_to_whole_slices(job)
    return job.result(job.on_whole_slices(), job.a.chunks)


def _of_nothing(job: Job) -> Any:
    zeros = np.broadcast_to(np.zeros((), job.a.dtype), job.a.shape)
    return da.from_array(job.call.whole(np.ma.MaskedArray(zeros) if job.call.masked else zeros), chunks=-1)


def _choose_digit(job: Job) -> int | None:
    """The bits that a pass settles, or None if the slices had better be whole. It may rechunk the array."""
    a, limit = job.a, size_limit()
    if job.slices_are_whole:
        return None
    if math.isnan(job.length):
        return _MEDIUM
    slice_bytes = job.length * a.itemsize
    if slice_bytes * math.prod(gather.kept_sides(job).values()) <= limit:
        return None
    piece_bytes = math.prod(a.chunksize[axis] for axis in job.axes) * a.itemsize
    # Passes move no chunks, but they are slow where clearing and adding the tables outweighs the counting.
    margin = 2 if slice_bytes > limit else 16
    for bits in (_WIDE, _MEDIUM):
        if margin * _table_bytes(job.call, bits) <= piece_bytes:
            return bits
    if slice_bytes <= limit:
        return None
    job.a = a.rechunk(gather.cut_kept_axes(job, limit // _table_bytes(job.call, _NARROW)))
    return _NARROW


def _table_bytes(call: Call, bits: int) -> int:
    """What the counts of one slice take: a quantile may lie between two ranks."""
    ranks = 1 if "n" in call.options else 2 * np.size(call.options.get("q", 0))
    return ranks * 8 << min(bits, 8 * call.source.itemsize)


def _narrow_down(graph: Graph, call: Call) -> Blocks:
    key_bits = 8 * call.source.itemsize
    call = replace(call, digit_bits=min(call.digit_bits, key_bits))
    brackets: Blocks = dict.fromkeys(graph.groups)
    for settled in range(0, key_bits, call.digit_bits):
        read = graph.reread(f"pass{settled}", brackets.values()) if settled else graph.chunk
        for group, indices in graph.groups.items():
            counts = [graph.add(f"count{settled}", i, call.count, read(i), brackets[group]) for i in indices]
            last = graph.tree(f"add{settled}", group, counts, _table_bytes(call, call.digit_bits), add_counts)
            brackets[group] = graph.add(f"narrow{settled}", group, call.narrow, last, brackets[group])
    return {group: graph.add("pick", group, call.pick, block) for group, block in brackets.items()}
