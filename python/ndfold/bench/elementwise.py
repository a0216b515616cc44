"""Three families: single element-wise operations and casts, fused expressions, and small calls."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

import numpy as np

from . import shapes
from .case import Array, Case, uniform
from .elementwise_ways import FUSED, NDFOLD, NUMPY, PEERS, numpy_answer, operands
from .family import Check, Family, mean_lead, worst_lead
from .shapes import draw

_FLOATS = ("float32", "float64")
_OTHERS = ("float16", "bfloat16", "int8", "uint8", "int16", "int32", "int64")
_MATRICES = (shapes.rows, shapes.short_rows, shapes.few_rows)
_AXES = (shapes.whole, shapes.rows, shapes.columns, shapes.short_rows, shapes.few_columns, shapes.middle)
_NEED_POSITIVE = ("sqrt", "log", "log2", "power", "entropy", "divide", "reciprocal")
_MAPS = ("axpby", "polynomial", "hypotenuse", "leaky_relu", "sigmoid", "wave", "inside")
_REUSING = ("centre", "normalize", "softmax")


def positive(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    """Floats from 1/8 to a little over 1."""
    values: Array = np.abs(uniform(rng, count, dtype)) + dtype.type(0.125)
    return values


def _with(cases: list[Case], args: Sequence[str], *, reduces: bool = False) -> list[Case]:
    """Gives the cases their second arguments in turn, and values that their function can take."""
    return [
        replace(
            case,
            args=(arg,) if arg else (),
            axis=case.axis if reduces else None,
            values=positive if case.function in _NEED_POSITIVE else uniform,
        )
        for case, arg in zip(cases, itertools.cycle(args))
    ]


def single_cases(rng: Random) -> list[Case]:
    flat, arithmetic = [shapes.whole], ("add", "subtract", "multiply", "divide", "maximum", "less")
    simple = ("abs", "negative", "square", "reciprocal", "sqrt", "floor", "rint", "relu", "isnan", "clip")
    casts = draw(rng, 18, ["astype"], (*_FLOATS, *_OTHERS), flat)
    targets = [
        rng.choice([t for t in (*_FLOATS, *_FLOATS, *_OTHERS) if t != case.dtype_name]) for case in casts
    ]
    return [
        *_with(draw(rng, 10, simple, _FLOATS, flat), [""]),
        *_with(draw(rng, None, ("sin", "cos", "exp", "exp2", "log", "log2"), _FLOATS, flat), [""]),
        *_with(draw(rng, 8, (*arithmetic, "where", "isclose"), _FLOATS, flat), ["array"]),
        *_with(draw(rng, 4, ["power"], _FLOATS, flat), ["array", "scalar"]),
        *_with(draw(rng, 4, arithmetic, _FLOATS, flat), ["scalar"]),
        *_with(draw(rng, 10, ("add", "multiply", "maximum", "equal", "less"), _OTHERS, flat), ["array"]),
        *_with(draw(rng, 9, arithmetic, _FLOATS, _MATRICES), ["row", "column", "transposed"]),
        *_with(draw(rng, 2, ["multiply"], ("complex64", "complex128"), flat), ["array"]),
        *_with(draw(rng, 2, ["abs"], ("complex64", "complex128"), flat), [""]),
        *_with(casts, targets),
    ]


def fused_cases(rng: Random) -> list[Case]:
    reducing = [name for name in FUSED if name not in (*_MAPS, *_REUSING)]
    distances = ("rmse", "dot", "manhattan")
    return [
        *_with(draw(rng, 33, reducing, _FLOATS, _AXES), [""], reduces=True),
        *_with(draw(rng, 4, distances, _FLOATS, (shapes.rows, shapes.short_rows)), ["row"], reduces=True),
        *_with(draw(rng, None, _MAPS, _FLOATS, [shapes.whole]), [""]),
        *_with(
            draw(rng, 9, _REUSING, _FLOATS, (shapes.rows, shapes.columns, shapes.short_rows)),
            [""],
            reduces=True,
        ),
    ]


def small_cases(rng: Random) -> list[Case]:
    def hundreds(functions: Sequence[str]) -> list[Case]:
        return [Case(function, rng.choice(_FLOATS), (100,)) for function in functions]

    return [
        *_with(hundreds(("abs", "negative", "sqrt", "exp", "sin", "log", "isnan", "floor")), [""]),
        *_with(hundreds(("add", "multiply", "divide", "maximum", "less", "power", "where")), ["array"]),
        *_with(hundreds(("add", "less")), ["scalar"]),
        *_with(hundreds(("astype", "astype")), ["int32", "float16"]),
    ]


def _check(case: Case, array: Array) -> Check:
    """Compares with NumPy's answer. That of a reduction is found in extended precision."""
    arrays = operands(case, array)
    reduces = case.function in FUSED and case.function not in (*_MAPS, "count_between")
    expected = np.asarray(
        numpy_answer(case, [x.astype(np.longdouble) for x in arrays] if reduces else arrays)
    )
    if case.function == "astype" and expected.dtype.kind in "iu" and case.dtype.kind not in "iu":
        expected = np.clip(array.astype(float), np.iinfo(expected.dtype).min, None).astype(expected.dtype)
    if expected.dtype.kind not in "fc" or case.function == "astype":
        return partial(np.array_equal, expected)
    tolerance = 16 * float(np.finfo(case.dtype).eps)
    terms = array.size // expected.size  # the error of a sum follows the size of its terms
    return lambda answer: (
        answer.shape == expected.shape and np.allclose(answer, expected, tolerance, tolerance * terms)
    )


_family = partial(Family, ndfold=NDFOLD, check=_check)
FAMILIES = (
    _family("single", single_cases, peers=PEERS, targets=(mean_lead(1.1), worst_lead(0.8))),
    _family(
        "fused",
        fused_cases,
        peers=PEERS,
        targets=(mean_lead(1.3), mean_lead(5, over="numpy"), worst_lead(0.9)),
    ),
    _family("small-single", small_cases, peers=[NUMPY], targets=[worst_lead(0.5)]),
)
