"""The families of CPU selection: against the peers, on small calls, and on hostile data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

import numpy as np

from . import patterns, shapes
from .case import Array, Case, Values, gappy, uniform
from .family import Check, Contender, Family, Result, Target, mean_lead, worst_lead
from .reductions import SMALL_TARGETS, small_cases
from .selection_ways import NDFOLD, PEERS, ndfold_ways, slice_length
from .shapes import Form, Shaped, between
from .timing import Call

_FLOATS = ("float32", "float64")
_MIXED = (*_FLOATS, *_FLOATS, "int32", "int64", "float16", "uint16", "uint8")
_SCORES = ("float32", "bfloat16")
_QUANTILES = ((0.25, 0.5, 0.75), (0.05, 0.95), (0.01, 0.1, 0.5, 0.9, 0.99))
ORDERS = (patterns.ascending, patterns.descending, patterns.few_valued, patterns.heavy_tailed)
_HOSTILE = (
    patterns.all_equal,
    patterns.two_valued,
    patterns.organ_pipe,
    patterns.periodic,
    patterns.pivot_killer,
    patterns.ascending,
)


def slices_of(shortest: int, longest: int, axis: int) -> Form:
    def form(rng: Random, count: int) -> Shaped:
        length = between(rng, shortest, longest)
        shape = (count // length | 1, length)
        return (shape if axis else shape[::-1]), axis

    return form


_SHORT, _MIDDLING, _STACK = slices_of(3, 30, 1), slices_of(100, 10_000, 1), slices_of(5, 400, 0)
FORMS = (shapes.whole, _MIDDLING, _SHORT, _STACK)


def _with_arguments(rng: Random, case: Case) -> Case:
    length = slice_length(case)
    if "quantile" in case.function:
        return replace(case, args=(rng.choice(_QUANTILES),))
    if case.function == "top_k":
        return replace(case, args=(between(rng, 1, min(10_000, length / 2)),))
    return case if "median" in case.function else replace(case, args=(rng.randrange(length),))


def draw_selections(
    rng: Random,
    count: int,
    functions: Sequence[str],
    dtypes: Sequence[str],
    form: Form,
    values: Values = uniform,
    megabytes: tuple[float, float] = (10, 100),
) -> list[Case]:
    """Like shapes.draw, but a function and type may come up more than once."""
    cases = []
    for _ in range(count):
        cases += shapes.draw(rng, 1, functions, dtypes, [form], values=values, megabytes=megabytes)
    return [_with_arguments(rng, case) for case in cases]


def selection_cases(rng: Random) -> list[Case]:
    draw, cases = partial(draw_selections, rng), []
    for form in FORMS:
        cases += draw(6, ("median", "median", "nth_element"), _MIXED, form)
        cases += draw(4 if form is _STACK else 2, ["nanmedian"], _FLOATS, form, gappy)
        cases += draw(2, ["quantile"], _FLOATS, form)
        cases += draw(1, ["nanquantile"], _FLOATS, form, gappy)
        cases += draw(1, ["argnth_element"], _FLOATS, form)
        cases += draw(1, ("partition", "argpartition"), _FLOATS, form)
    for shortest, longest in ((16, 100), (100, 5_000), (5_000, 200_000)):
        cases += draw(6, ["top_k"], _SCORES, slices_of(shortest, longest, 1))
    for values in ORDERS:
        for form in (shapes.whole, _MIDDLING):
            cases += draw(1, ["median"], _FLOATS, form, values)
        cases += draw(1, ["top_k"], _SCORES, slices_of(1_000, 200_000, 1), values)
    return cases


def hostile_cases(rng: Random) -> list[Case]:
    """Each pattern in rows and in one slice, at 40 MB and at ten times that."""
    jobs: tuple[tuple[str, tuple[Any, ...]], ...] = (("median", ()), ("top_k", (100,)))
    sizes = ((10_000, 1024), (160, 65_536), (10_485_760,), (104_857_600,))
    return [
        Case(function, "float32", shape, len(shape) - 1, args, values=values)
        for values in _HOSTILE
        for function, args in jobs
        for shape in sizes
    ]


def _is_partition(rows: Array, ordered: Array, kth: int) -> bool:
    sides = np.sort(rows[..., :kth]), rows[..., kth : kth + 1], np.sort(rows[..., kth + 1 :])
    return np.array_equal(np.concatenate(sides, -1), ordered)


def _quantiles(ordered: Array, q: Any) -> Array:
    last = (~np.isnan(ordered)).sum(-1, keepdims=True) - 1
    position = np.maximum(last, 0) * np.atleast_1d(q)
    low, high = (
        np.take_along_axis(ordered, side(position).astype(int), -1).astype(float)
        for side in (np.floor, np.ceil)
    )
    values: Array = np.moveaxis(low + (high - low) * (position % 1), -1, 0)
    return values if np.ndim(q) else values[0]


def check_selection(case: Case, array: Array) -> Check:
    """Compares with a full sort."""
    name = case.function
    argument: Any = case.args[0] if case.args else 0.5

    def as_rows(x: Any) -> Array:
        x = np.asarray(x)
        x = x.astype(np.float32) if x.dtype.itemsize <= 2 else x
        rows: Array = x.reshape(-1) if case.axis is None else np.moveaxis(x, case.axes[0], -1)
        return rows

    rows = as_rows(array)
    ordered = np.sort(rows)

    def check(answer: Any) -> bool:
        if name == "top_k":
            values, indices = map(as_rows, answer)
            rises = (values[..., 1:] != values[..., :-1]) | (np.diff(indices) > 0)
            found = np.array_equal(np.take_along_axis(rows, indices, -1), values)
            return found and rises.all() and np.array_equal(values, ordered[..., ::-1][..., :argument])
        if name == "argpartition":
            return _is_partition(np.take_along_axis(rows, as_rows(answer), -1), ordered, argument)
        if name == "partition":
            return _is_partition(as_rows(answer), ordered, argument)
        if name == "argnth_element":
            return np.array_equal(answer, (rows == ordered[..., [argument]]).argmax(-1))
        if name == "nth_element":
            return np.array_equal(answer, ordered[..., argument])
        expected = _quantiles(ordered, argument)
        rounding = {"float16": 2.0**-10, "bfloat16": 2.0**-7}.get(case.dtype_name, 2.0**-20)
        same_shape = np.shape(answer) == expected.shape
        return same_shape and np.allclose(answer, expected, rounding, 1e-7, equal_nan=True)

    return check


def _on_random_data(case: Case, array: Array) -> Iterator[Call]:
    values = uniform(np.random.default_rng(0), array.size, array.dtype)
    yield from ndfold_ways(case, values.reshape(array.shape))


def _check_own(case: Case, array: Array) -> Check:
    """The run on random data has another answer, which its contender fetches as None."""
    check = check_selection(case, array)
    return lambda answer: answer is None or check(answer)


_family = partial(Family, ndfold=NDFOLD, peers=PEERS, check=check_selection)
FAMILIES = (
    _family("selection", selection_cases, targets=(mean_lead(8), worst_lead(2))),
    _family("small-median", partial(small_cases, functions=("median",) * 3), targets=SMALL_TARGETS),
    _family(
        "hostile",
        hostile_cases,
        peers=[Contender("ndfold", _on_random_data, lambda answer: None)],
        check=_check_own,
        targets=[Target("worst speed as a share of that on random data", Result.lead, min, 1 / 4)],
        by_default=False,
    ),
)
