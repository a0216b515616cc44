"""Reductions: each chunk becomes the core's states, which the core merges and finishes."""

from typing import Any

from ndfold._dask.graph import Blocks, Graph, Reader
from ndfold._dask.job import Job
from ndfold._stages import FINISH, Call

_USUAL_STATE_BYTES = 32


def reduce(job: Job) -> Any:
    if job.slices_are_whole:
        return job.reduced(job.on_whole_slices())
    if "arg" in job.name:
        job.require_sizes()
    return job.reduced(fold(job.graph, job.call, job.graph.chunk))


def logsumexp(job: Job) -> Any:
    """It has no states, and needs none: the result for a slice is that for the results of its parts."""
    graph, results = job.graph, {}
    for group, indices in graph.groups.items():
        parts = [graph.add("partial", i, job.call.alone, graph.chunk(i), keepdims=True) for i in indices]
        last = graph.tree("merge", group, parts, job.example.itemsize, job.call.again, keepdims=True)
        results[group] = graph.add("finish", group, job.call.again, last)
    return job.reduced(results)


def fold(graph: Graph, call: Call, read: Reader) -> Blocks:
    """The result of each group."""
    indexed = "arg" in call.function.__name__
    results = {}
    for group, indices in graph.groups.items():
        states = [
            graph.add(
                "partial", i, call.partial, read(i), graph.place(i) if indexed else {}, **graph.operands_at(i)
            )
            for i in indices
        ]
        # A given mean has a say in the types, on which all stages must agree.
        mean = {name: block for name, block in graph.operands_at(group).items() if name == "mean"}
        last = graph.tree("merge", group, states, _USUAL_STATE_BYTES, call.merge, **mean)
        results[group] = graph.add("finish", group, call.merge, last, FINISH, **mean)
    return results
