"""The two families of GPU reductions: plain, and the rest."""

from dataclasses import replace
from functools import partial
from random import Random

from . import gpu, shapes
from .case import Case, gappy
from .family import bandwidth_share, mean_lead, worst_lead
from .gpu_reduction_ways import reduction_family

_PLAIN = ("sum", "max", "argmax")
_NAN_FORMS = ("nansum", "nanmean", "nanvar", "nanmax")
_FLOATS = ("float32", "float64")
_WIDE = (*_FLOATS, "int32")
_NARROW = ("float16", "bfloat16", "int8", "uint8", "int16")
_CONTIGUOUS = (shapes.whole, shapes.rows)
_STRIDED = (shapes.columns, shapes.middle, shapes.several)
_SHORT = (shapes.short_rows, shapes.few_columns, shapes.short_columns, shapes.few_rows)
_EVERY = _CONTIGUOUS + _STRIDED + _SHORT
_draw = partial(shapes.draw, megabytes=gpu.MEGABYTES)


def plain_cases(rng: Random) -> list[Case]:
    return _draw(rng, None, _PLAIN, _WIDE, _CONTIGUOUS)


def rest_cases(rng: Random) -> list[Case]:
    one_axis = [form for form in _EVERY if form is not shapes.several]
    marks = _draw(rng, 8, ["ismax"], _WIDE, one_axis)
    return [
        *_draw(rng, 9, _PLAIN, _WIDE, _STRIDED),
        *_draw(rng, 12, _PLAIN, _WIDE, _SHORT),
        *_draw(rng, 18, (*_PLAIN, "mean"), _NARROW, _EVERY),
        *_draw(rng, 9, ("var", "std"), (*_FLOATS, "float16"), _EVERY),
        *_draw(rng, 9, _NAN_FORMS, _FLOATS, _EVERY, values=gappy),
        *marks[:5],
        *(replace(case, options={"ties": "all"}) for case in marks[5:]),
    ]


FAMILIES = (
    reduction_family(
        "gpu-plain", plain_cases, targets=(bandwidth_share(0.9), worst_lead(0.95)), bandwidth=True
    ),
    reduction_family("gpu-rest", rest_cases, targets=(mean_lead(2),)),
)
