"""Seeded odd shapes, and the drawing of cases from a cross product."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any

from .case import Axis, Case, Layout, Values, item_size, uniform

Shaped = tuple[tuple[int, ...], Axis]
Form = Callable[[Random, int], Shaped]
"""Gives a shape of about so many elements, and the axes to reduce."""


def between(rng: Random, low: float, high: float) -> int:
    """A whole number that is uniform in its logarithm."""
    return round(low * math.pow(high / low, rng.random()))


def _long_sides(rng: Random, count: int) -> tuple[int, int]:
    width = between(rng, 101, count / 101) | 1
    return (count // width) | 1, width


def _box(rng: Random, count: int, rank: int) -> tuple[int, ...]:
    side = math.pow(count, 1 / rank)
    sides = [between(rng, side / 2, side * 2) | 1 for _ in range(rank - 1)]
    return (max(count // math.prod(sides), 3) | 1, *sides)


def _long_and_short(rng: Random, count: int) -> tuple[int, int]:
    short = between(rng, 2, 100)
    return (count // short) | 1, short


def whole(rng: Random, count: int) -> Shaped:
    return (count | 1,), None


def rows(rng: Random, count: int) -> Shaped:
    return _long_sides(rng, count), 1


def columns(rng: Random, count: int) -> Shaped:
    return _long_sides(rng, count), 0


def middle(rng: Random, count: int) -> Shaped:
    return _box(rng, count, 3), 1


def several(rng: Random, count: int) -> Shaped:
    rank, axes = rng.choice([(3, (0, 1)), (3, (0, 2)), (4, (0, 2, 3)), (4, (1, 2)), (4, (1, 3))])
    return _box(rng, count, rank), axes


def short_rows(rng: Random, count: int) -> Shaped:
    return _long_and_short(rng, count), 1


def few_columns(rng: Random, count: int) -> Shaped:
    return _long_and_short(rng, count), 0


def short_columns(rng: Random, count: int) -> Shaped:
    return _long_and_short(rng, count)[::-1], 0


def few_rows(rng: Random, count: int) -> Shaped:
    return _long_and_short(rng, count)[::-1], 1


def _evenly(rng: Random, levels: Sequence[Any], count: int) -> list[Any]:
    """A random sequence in which every level is as frequent as the others."""
    cycle = itertools.cycle(rng.sample(levels, len(levels)))
    return rng.sample(list(itertools.islice(cycle, count)), count)


def draw(
    rng: Random,
    count: int | None,
    functions: Sequence[str],
    dtypes: Sequence[str],
    forms: Sequence[Form],
    *,
    layouts: Sequence[Layout] = ("c",),
    values: Values = uniform,
    megabytes: tuple[float, float] = (1, 100),
) -> list[Case]:
    """Takes ``count`` members of the cross product (None takes all), each at a size of its own."""
    factors: tuple[Sequence[Any], ...] = (functions, dtypes, forms, layouts)
    members: Iterable[tuple[Any, ...]] = itertools.product(*factors)
    if count is not None:
        members = zip(*(_evenly(rng, factor, count) for factor in factors), strict=True)
    cases = []
    for function, dtype, form, layout in members:
        nbytes = between(rng, megabytes[0] * 1e6, megabytes[1] * 1e6)
        shape, axis = form(rng, nbytes // item_size(dtype))
        cases.append(Case(function, dtype, shape, axis, layout=layout, values=values))
    return cases
