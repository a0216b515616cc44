"""The family of GPU selection: the CPU's kinds of case, at a GPU's sizes."""

from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np

from . import gpu, patterns, shapes
from .case import Case, Values, gappy, uniform
from .family import mean_lead, worst_lead
from .gpu_selection_ways import check_selection, cupy_jobs, torch_jobs
from .selection import FORMS, ORDERS, draw_selections, slices_of
from .shapes import Form

_FLOATS = ("float32", "float32", "float64")
_NARROW = ("float16", "bfloat16", "int16", "uint8")
_SCORES = ("float32", "bfloat16")
_LONG_ROWS, _LONG_COLUMNS = slices_of(10_000, 2_000_000, 1), slices_of(400, 20_000, 0)


def _uniform(count: int, dtype: np.dtype[Any]) -> Any:
    return gpu.MAKERS[uniform](count, dtype)


def _ascending(count: int, dtype: np.dtype[Any]) -> Any:
    return _uniform(count, dtype).sort().values


gpu.MAKERS |= {
    patterns.ascending: _ascending,
    patterns.descending: lambda count, dtype: _ascending(count, dtype).flip(0),
    patterns.few_valued: lambda count, dtype: _uniform(count, dtype).random_(0, 7),
    patterns.heavy_tailed: lambda count, dtype: _uniform(count, dtype).cauchy_(),
}


def selection_cases(rng: Random) -> list[Case]:
    def draw(
        count: int, functions: Sequence[str], dtypes: Sequence[str], form: Form, values: Values = uniform
    ) -> None:
        # The peers' sorts take 30 bytes an element, which a card does not have for gigabytes of narrow ones.
        largest = 1000 if dtypes in (_NARROW, _SCORES) else gpu.MEGABYTES[1]
        cases.extend(
            draw_selections(rng, count, functions, dtypes, form, values, (gpu.MEGABYTES[0], largest))
        )

    cases: list[Case] = []
    for form in (*FORMS, _LONG_ROWS, _LONG_COLUMNS):
        draw(1, ["median"], _FLOATS, form)
        draw(1, ("nth_element", "argnth_element"), (*_FLOATS, "int32", "int64"), form)
        draw(1, ("median", "nth_element"), _NARROW, form)
        draw(1, ["quantile"], _FLOATS, form)
        draw(1, ("nanmedian", "nanquantile"), _FLOATS, form, gappy)
    for shortest, longest in ((16, 100), (100, 5_000), (5_000, 200_000)):
        draw(5, ["top_k"], _SCORES, slices_of(shortest, longest, 1))
    draw(2, ["top_k"], _SCORES, lambda rng, count: (shapes.whole(rng, count)[0], 0))
    draw(1, ["top_k"], _SCORES, slices_of(20, 5_000, 0))
    for values in ORDERS:
        draw(1, ["median"], _FLOATS, rng.choice([shapes.whole, slices_of(1_000, 100_000, 1)]), values)
        draw(1, ["top_k"], _SCORES, slices_of(1_000, 200_000, 1), values)
    return cases


FAMILIES = (
    gpu.family(
        "gpu-selection",
        selection_cases,
        torch_jobs=torch_jobs,
        cupy_jobs=cupy_jobs,
        check=check_selection,
        targets=(mean_lead(5), worst_lead(1)),
    ),
)
