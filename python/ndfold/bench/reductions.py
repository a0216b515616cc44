"""The three families of CPU reductions: plain, the rest, and small calls."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

import numpy as np

from . import shapes
from .case import Array, Case, Layout, gappy
from .family import Check, Family, Result, Target, bandwidth_share, mean_lead, worst_lead
from .peers import load
from .reduction_ways import NDFOLD, PEERS, numpy_answer
from .shapes import between, draw
from .timing import Call

_PLAIN = ("sum", "mean", "min", "max", "argmax")
_NAN_VALUES = ("nansum", "nanmean", "nanvar", "nanstd", "nanmin", "nanmax")
_FLOATS = ("float32", "float64")
_WIDE = (*_FLOATS, "int32", "int64")
_NARROW = ("float16", "bfloat16", "int8", "uint8", "int16", "uint16")
_CONTIGUOUS = (shapes.whole, shapes.rows)
_STRIDED = (shapes.columns, shapes.middle, shapes.several)
_SHORT = (shapes.short_rows, shapes.few_columns, shapes.short_columns, shapes.few_rows)
_EVERY = _CONTIGUOUS + _STRIDED + _SHORT
_LAYOUTS: tuple[Layout, ...] = ("fortran", "stepped", "big-endian")


def plain_cases(rng: Random) -> list[Case]:
    return draw(rng, None, _PLAIN, _WIDE, _CONTIGUOUS, megabytes=(1, 500))


def rest_cases(rng: Random) -> list[Case]:
    one_axis = [form for form in _EVERY if form is not shapes.several]
    marks = draw(rng, 12, ["ismax"], (*_FLOATS, "int32"), one_axis)
    return [
        *draw(rng, 18, _PLAIN, _WIDE, _STRIDED),
        *draw(rng, 24, _PLAIN, _WIDE, _SHORT),
        *draw(rng, 14, ("var", "std"), _FLOATS, _EVERY),
        *draw(rng, 16, _NAN_VALUES, _FLOATS, _EVERY, values=gappy),
        # A short slice may be all NaN, which nanargmax refuses.
        *draw(rng, 4, ("nanargmin", "nanargmax"), _FLOATS, _CONTIGUOUS + _STRIDED, values=gappy),
        *marks[:8],
        *(replace(case, options={"ties": "all"}) for case in marks[8:]),
        *draw(rng, 24, (*_PLAIN, "std"), _NARROW, _EVERY),
        *draw(rng, 18, (*_PLAIN, "std"), (*_FLOATS, "int32"), _EVERY, layouts=_LAYOUTS),
    ]


def small_cases(rng: Random, functions: tuple[str, ...]) -> list[Case]:
    cases = []
    sizes = ((10, 30), (30, 300), (300, 1000))
    for function, size, has_axis in itertools.product(functions, sizes, (False, True)):
        count, dtype = between(rng, *size), rng.choice(_FLOATS)
        height = between(rng, 2, count / 2)
        shape = (height, count // height) if has_axis else (count,)
        cases.append(Case(function, dtype, shape, rng.randrange(2) if has_axis else None))
    return cases


def check_reduction(case: Case, array: Array) -> Check:
    """Compares with NumPy: exactly, or for rounded results with its answer in float64."""
    name, is_integer = case.function.removeprefix("nan"), case.dtype.kind in "iu"
    if case.dtype.itemsize == 2 and not is_integer:
        array = array.astype(np.float32)
    if name not in ("sum", "mean", "var", "std") or (name == "sum" and is_integer):
        return partial(np.array_equal, numpy_answer(case, array), equal_nan="nan" in case.function)

    expected = getattr(np, case.function)(array.astype(np.float64, copy=False), case.axis)
    summing = 1e-13 if is_integer or case.dtype_name == "float64" else 2.0**-21
    rounding = {"float16": 2.0**-10, "bfloat16": 2.0**-7}.get(case.dtype_name, 0)
    # Cancelling makes the error of a sum follow the size of its terms, not of its value.
    terms = math.prod(case.shape[axis] for axis in case.axes) if name == "sum" else 1
    slack = summing * terms * (1e6 if is_integer else 1)

    def check(answer: Any) -> bool:
        if answer.shape != expected.shape:
            return False
        return np.allclose(answer.astype(float), expected, rounding + 16 * summing, slack, True)

    return check


def _readers(case: Case, array: Array) -> Iterator[Call]:
    """The cheapest passes at hand: a threaded BLAS product, which reads several rows at once,
    and ndfold's maximum of the raw words."""
    words = array.reshape(-1).view(np.float32)
    width = 4096
    yield partial(np.dot, words[: words.size // width * width].reshape(-1, width), words[:width])
    yield partial(load("ndfold").max, words.view(np.int32))


def _nanoseconds_ahead_of_numpy(result: Result) -> float | None:
    return (result.peers["numpy"] - result.seconds) * 1e9 if "numpy" in result.peers else None


SMALL_TARGETS = (
    mean_lead(1, over="bottleneck"),
    worst_lead(1 / 3, over="bottleneck"),
    Target("least time ahead of numpy", _nanoseconds_ahead_of_numpy, min, -100, "{:+.0f} ns"),
)
_SMALL = ("sum", "mean", "std", "max", "argmax", "nanmean", "nanmin")
_family = partial(Family, ndfold=NDFOLD, peers=PEERS, check=check_reduction)
FAMILIES = (
    _family(
        "plain",
        plain_cases,
        targets=(mean_lead(1.2), worst_lead(0.9), bandwidth_share()),
        readers=_readers,
    ),
    _family("rest", rest_cases, targets=(mean_lead(3), worst_lead(0.9))),
    _family("small", partial(small_cases, functions=_SMALL), targets=SMALL_TARGETS),
)
