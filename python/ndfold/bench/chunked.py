"""Dask arrays whose chunks are in memory. A call builds its graph, and computes it on Dask's threads."""

import functools
import math
from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from . import shapes
from .case import Array, Case, gappy
from .family import Check, Contender, Family, mean_lead, worst_lead
from .peers import load
from .timing import Call

_MEGABYTES = (100, 400)
_FLOATS = ("float32", "float64")
_ONE_AXIS = (shapes.rows, shapes.columns, shapes.middle)


def _cut(rng: Random, case: Case) -> Case:
    """Cuts the first axis, or the first two, into 6 to 24 chunks in all."""
    count = shapes.between(rng, 6, 24)
    counts = [count] if len(case.shape) == 1 or rng.random() < 0.5 else [round(count / 3), 3]
    sides = [math.ceil(side / count) for side, count in zip(case.shape, counts, strict=False)]
    return replace(case, options={"chunks": "x".join(map(str, (*sides, *case.shape[len(sides) :])))})


def reduction_cases(rng: Random) -> list[Case]:
    forms = (shapes.whole, *_ONE_AXIS)
    cases = shapes.draw(rng, None, ["nanmean", "nanstd"], _FLOATS, forms, values=gappy, megabytes=_MEGABYTES)
    cases += shapes.draw(rng, None, ["argmax", "top_k"], _FLOATS, forms, megabytes=_MEGABYTES)
    ranked = (
        replace(c, axis=c.axis or 0, args=(shapes.between(rng, 2, 50),)) if c.function == "top_k" else c
        for c in cases
    )
    return [_cut(rng, case) for case in ranked]


def median_cases(rng: Random) -> list[Case]:
    forms = (*_ONE_AXIS, shapes.short_columns, shapes.few_columns)
    cases = shapes.draw(rng, None, ["nanmedian"], _FLOATS, forms, values=gappy, megabytes=(50, 200))
    return [_cut(rng, case) for case in cases]


def _place(case: Case) -> tuple[Array, Any]:
    """The array, and a copy of it in contiguous chunks."""
    array, chunks = case.stored(), tuple(map(int, case.options["chunks"].split("x")))
    chunked = load("dask.array").from_array(array, chunks, name=False)
    return array, chunked.map_blocks(np.ascontiguousarray).persist(scheduler="threads")


def _ways(library: str, case: Case, placed: Any) -> Iterator[Call]:
    name = case.function.replace("_", "") if library == "dask.array" else case.function
    function, compute = getattr(load(library), name), load("dask").compute
    yield lambda: compute(function(placed[1], *case.args, axis=case.axis), scheduler="threads")[0]


def _check(case: Case, placed: Any) -> Check:
    """The answer in memory is the reference: the other families check that one."""
    expected = getattr(load("ndfold"), case.function)(placed[0], *case.args, axis=case.axis)
    if case.function in ("nanmean", "nanstd"):  # of values under 1, so that this bounds both errors
        return lambda answer: np.allclose(answer, expected, rtol=0, atol=64 * np.finfo(case.dtype).eps)
    if case.function == "top_k":  # Dask's has no indices
        return lambda answer: all(
            map(np.array_equal, answer if isinstance(answer, tuple) else [answer], expected)
        )
    return lambda answer: np.allclose(answer, expected, rtol=0, atol=0, equal_nan=True)


def _family(name: str, cases: Any, lead: float) -> Family:
    ndfold, dask = (
        Contender(library.partition(".")[0], functools.partial(_ways, library), fetch=lambda answer: answer)
        for library in ("ndfold", "dask.array")
    )
    targets = [mean_lead(lead), worst_lead(1)]
    return Family(name, cases, ndfold, [dask], _check, targets, by_default=False, make_input=_place)


FAMILIES = (_family("dask", reduction_cases, 2), _family("dask-median", median_cases, 5))
