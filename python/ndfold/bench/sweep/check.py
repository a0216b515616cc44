"""Compares an answer with NumPy's on a widened copy of the input, or with a full sort."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..case import Array, Case
from ..elementwise import FAMILIES
from ..family import Check
from ..selection import check_selection
from ..selection_ways import slice_length
from . import catalogue as known
from .ways import keywords, numpy_function, operands

_CHECK_FORMULA = next(family.check for family in FAMILIES if family.name == "fused")
_EPSILON = {"float16": 2.0**-10, "bfloat16": 2.0**-7, "float32": 2.0**-23, "complex64": 2.0**-23}
_REFERENCE_ERROR = 1e-10  # NumPy adds columns naively, even in float64


def _widened(operand: Any, to_double: bool = False) -> Any:
    """16-bit floats as float32, in which NumPy is quick and bfloat16 is at home."""
    if not isinstance(operand, np.ndarray | np.generic) or operand.dtype.kind in "biu":
        return operand
    narrowest = np.float64 if to_double else np.float32
    wide = narrowest if operand.dtype.itemsize == 2 else np.promote_types(operand.dtype, narrowest)
    return operand.astype(wide, copy=False)


def _parts(case: Case, answer: Any) -> list[Any]:
    """The answer's arrays, without xarray's labels."""
    if isinstance(answer, dict):  # an index on each dimension
        sides = [case.shape[axis] for axis in case.axes]
        return [np.ravel_multi_index([index.data for index in answer.values()], sides)]
    return [np.asanyarray(part) for part in (answer if isinstance(answer, tuple) else [answer])]


def _selected_rightly(case: Case, array: Array, parts: list[Any]) -> bool:
    """Lays the slices out as rows, which is what the selection family's check takes."""
    name, args, axes = case.function.replace("percentile", "quantile"), case.args, case.axes
    if name != case.function:
        args = (np.divide(args[0], 100),)
    if np.ma.isMaskedArray(array):
        array, *parts = (np.ma.filled(x.astype(float), np.nan) for x in (array, *parts))
    kept = tuple(side for axis, side in enumerate(case.shape) if axis not in axes)
    rows = np.moveaxis(array, axes, range(-len(axes), 0)).reshape(*kept, slice_length(case))
    if name in known.ALONG_ONE_AXIS:
        parts = [np.moveaxis(part, axes[0], -1) for part in parts]
    on_rows = replace(case, function=name, shape=rows.shape, axis=-1, args=args)
    return check_selection(on_rows, rows)(parts if name == "top_k" else _widened(parts[0]))


def _agree(case: Case, answer: Array, expected: Any, scale: float) -> bool:
    if answer.shape != np.shape(expected):
        return False
    counted = ~np.ma.getmaskarray(answer)
    answer, expected = np.ma.getdata(answer), np.ma.getdata(expected)
    if answer.dtype.kind in "biu":
        return bool(np.all(answer == expected, where=counted))
    epsilon = _EPSILON.get(answer.dtype.name, _REFERENCE_ERROR)
    relative = epsilon * (64 if answer.itemsize > 2 else 2)
    # Cancelling makes the error of a sum follow the size of its terms, not of its value.
    terms = slice_length(case) if case.function.endswith("sum") else 1
    absolute = 4 * min(epsilon, _EPSILON["float32"]) * scale * terms
    wanted = _widened(expected.astype(answer.dtype))
    return bool(np.all(np.isclose(_widened(answer), wanted, relative, absolute, True), where=counted))


def _is_right(case: Case, array: Array, answer: Any) -> bool:
    if case.function in known.FORMULAS:
        return _CHECK_FORMULA(case, array)(np.asarray(answer))
    given, parts = operands(case, array), _parts(case, answer)
    if "fuse" in case.options:
        given[0] = given[0] + given[0]
    if "masked" in case.options:
        empty = np.ma.getmaskarray(given[0]).all(case.axis)
        if not np.array_equal(np.ma.getmaskarray(parts[0]), empty):
            return False
    if case.function in known.SELECTIONS:
        return _selected_rightly(case, given[0], parts)

    rounds = case.function in (*known.SUMS, "logsumexp")
    given = [_widened(operand, rounds) for operand in given]
    if case.function == "logsumexp":
        given[0] = given[0].astype(float)
    if case.function == "astype" and given[1].kind == "u" and given[0].dtype.kind in "fc":
        given[0] = np.maximum(given[0].real, 0)  # NumPy wraps where ndfold saturates
    options = keywords(case, array)
    if "where" in options and case.function in known.ELEMENTWISE:
        options["out"] = _widened(options["out"])
    else:
        options.pop("out", None)
    expected = _parts(case, numpy_function(case)(*given, **options))
    scale = 1e6 if rounds and case.dtype.kind in "iu" else 1
    return all(_agree(case, *pair, scale) for pair in zip(parts, expected, strict=True))


def check(case: Case, array: Array) -> Check:
    """None is the answer of a call that raised, and NotImplemented that of a peer."""
    return lambda answer: answer is NotImplemented or (answer is not None and _is_right(case, array, answer))
