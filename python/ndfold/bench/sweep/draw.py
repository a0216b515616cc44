"""Random cases, and the case that a name stands for."""

import ast
import functools
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from ..case import Array, Axis, Case, Values, gappy, uniform
from ..elementwise import positive
from ..layouts import LAYOUTS
from ..patterns import two_valued
from ..selection_ways import slice_length
from ..shapes import between
from . import catalogue as known
from .ways import numpy_function, operands

_FEWEST, _MOST = 10, 100_000_000
_MOST_AXES = 5
_SHORT = 16
_GROUPS = {known.REDUCTIONS: 45, known.SELECTIONS: 20, known.ELEMENTWISE: 28, known.FORMULAS: 7}
_USUAL_TYPES = ("float32", "float64")
_NEED_POSITIVE = ("sqrt", "log", "log2", "power", "divide", "reciprocal", "entropy")
_NEVER_ALL_NAN = 20  # of gappy values, a slice this long


def signs(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    """1 and -1, whose product stays clear of the subnormal numbers that slow NumPy down."""
    return np.array([1, -1]).astype(dtype)[rng.integers(0, 2, count, dtype=np.uint8)]


def digits(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    return rng.integers(1, 10, count, dtype=np.uint8).astype(dtype)


def rare(rng: np.random.Generator, count: int, dtype: np.dtype[Any]) -> Array:
    """Zeros but for one in 100,000, so that `any` has to search."""
    values = np.zeros(count, dtype)
    values[99_999::100_000] = 1
    return values


_VALUES = {values.__name__: values for values in (gappy, positive, two_valued, signs, digits, rare)}


def _shape(rng: Random) -> tuple[int, ...]:
    """Sides of very different lengths; often one is short, and often all are powers of two."""
    count = between(rng, _FEWEST, _MOST)
    rank = rng.randint(1, min(_MOST_AXES, int(math.log2(count))))
    sides = [between(rng, 2, min(_SHORT, count / 2))] if rank > 1 and rng.random() < 0.3 else []
    count //= math.prod(sides)
    shares = [0.2 + rng.random() for _ in range(rank - len(sides))]
    sides += [max(2, round(count ** (share / sum(shares)))) for share in shares]
    if rng.random() < 0.25:
        sides = [2 ** round(math.log2(side)) for side in sides]
    return tuple(rng.sample(sides, rank))


def _axis(rng: Random, function: str, rank: int) -> Axis:
    if function in known.ELEMENTWISE:
        return None
    choice = rng.random()
    if choice < 0.15 and function not in known.ALONG_ONE_AXIS:
        return None
    if choice < 0.5 and rank > 2 and function not in (*known.ALONG_ONE_AXIS, *known.FORMULAS):
        return tuple(sorted(rng.sample(range(rank), rng.randint(2, rank - 1))))
    return rng.randrange(rank)


def _arguments(rng: Random, case: Case) -> tuple[Any, ...]:
    name, length = case.function, slice_length(case)
    if name.endswith("quantile"):
        return (rng.choice([0.9, (0.25, 0.5, 0.75)]),)
    if name.endswith("percentile"):
        return (rng.choice([99, (5, 95)]),)
    if name == "top_k":
        return (between(rng, 1, length),)
    if name in known.SELECTIONS and name not in known.QUANTILES:
        return (rng.randrange(length),)
    if name == "astype":
        return (rng.choice(known.TYPES),)
    if name not in known.BINARY:
        return ()
    rank = len(case.shape)
    kinds = ["array", *["row"] * (rank > 1), *["column"] * (rank == 2)]
    if name != "where":
        kinds += ["scalar", *["transposed"] * (rank > 1)]
    return (rng.choice(kinds),)


def _options(rng: Random, case: Case) -> dict[str, Any]:
    """About half of the cases have none."""
    offered = {option for option, functions in known.TAKES.items() if case.function in functions}
    is_complex = case.dtype_name.startswith("complex")
    if is_complex or case.dtype_name in ("bool", "bfloat16"):
        offered.discard("masked")  # numpy.ma is no reference for these
    for option in ("fuse", "xarray", "masked"):
        if option in offered and rng.random() < 0.11:
            return {option: True}
    wide = "complex128" if is_complex else "float64"
    dtype = rng.choice(("uint8", "float32")) if case.function in known.MARKS else wide
    values = {"where": True, "out": True, "dtype": dtype, "ties": "all"}
    return {option: value for option, value in values.items() if option in offered and rng.random() < 0.15}


def _values(case: Case) -> Values:
    name, is_real = case.function, case.dtype_name in known.REAL_TYPES
    if name == "any":
        return rare
    if case.dtype_name == "bool":
        return digits if name in ("all", "reciprocal") else two_valued  # NumPy's integer 1 / 0 is undefined
    if name.endswith("prod"):
        return signs
    if (
        name in (*_NEED_POSITIVE, *known.TRANSCENDENTAL, "logsumexp")
        and case.dtype_name in known.INTEGER_TYPES
    ):
        return digits
    if name in _NEED_POSITIVE and is_real:
        return positive
    may_be_all_nan = slice_length(case) < _NEVER_ALL_NAN or case.layout in (
        "broadcast",
        "repeated",
        "windows",
    )
    if name.startswith("nan") and is_real and not (name in known.INDICES and may_be_all_nan):
        return gappy
    return uniform


@functools.cache
def _types_of(function: str) -> list[str]:
    """The element types that the function takes, in NumPy and here."""
    if function in known.FORMULAS:
        return list(_USUAL_TYPES)
    if function == "astype":
        return list(known.TYPES)

    def takes(dtype_name: str) -> bool:
        if dtype_name.startswith("complex") and function in (*known.SELECTIONS, "logsumexp", "relu"):
            return False
        case = Case(function, dtype_name.replace("bfloat", "float"), (2,), 0)
        case = replace(case, args=("array",) if function in known.BINARY else _arguments(Random(0), case))
        try:
            numpy_function(case)(*operands(case, np.ones(2, case.dtype)))
        except TypeError:
            return False
        return True

    return list(filter(takes, known.TYPES))


def _case(rng: Random) -> Case:
    (group,) = rng.choices(list(_GROUPS), list(_GROUPS.values()))
    function = rng.choice((*group, *["astype"] * 4) if group is known.ELEMENTWISE else group)
    dtype = rng.choice(_USUAL_TYPES if rng.random() < 0.2 else _types_of(function))
    shape = _shape(rng)
    layouts = [name for name, layout in LAYOUTS.items() if layout.least_rank <= len(shape)]
    if dtype == "bfloat16":
        layouts.remove("big-endian")  # ml_dtypes has none
    layout = "c" if rng.random() < 0.25 else rng.choice(layouts)
    case = Case(function, dtype, shape, _axis(rng, function, len(shape)), layout=layout)
    return replace(case, args=_arguments(rng, case), options=_options(rng, case), values=_values(case))


def draw(rng: Random) -> Iterator[Case]:
    """Cases without end."""
    while True:
        yield _case(rng)


def _literal(word: str) -> Any:
    return word if word[0].isalpha() and word not in ("None", "True") else ast.literal_eval(word)


def parse(name: str) -> Case:
    """The case of that name, whether or not a seed draws it."""
    function, dtype, sides, *words = re.findall(r"\(.*?\)|\S+", name)
    if function not in (*known.FUNCTIONS, *known.FORMULAS) or dtype not in known.TYPES:
        raise ValueError(f"{name!r} does not start with a function and an element type")
    case = Case(function, dtype, tuple(map(int, sides.split("x"))))
    for word in words:
        key, _, value = word.partition("=")
        if key == "axis":
            case = replace(case, axis=_literal(value))
        elif value:
            case = replace(case, options={**case.options, key: _literal(value)})
        elif word in LAYOUTS:
            case = replace(case, layout=word)
        elif word in _VALUES:
            case = replace(case, values=_VALUES[word])
        else:
            case = replace(case, args=(*case.args, _literal(word)))
    return case
