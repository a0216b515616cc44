"""The sweep's three criteria, and the misses grouped by what they have in common."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .. import report
from ..case import Case
from ..elementwise_ways import FUSED, NUMPY_NAMES
from ..family import Result
from . import catalogue as known
from .draw import parse

_ALLOWANCE_SECONDS = 100e-9
_LEAST_LEAD = 0.8
_MOST_GROUPS, _SHOWN_IN_GROUP = 15, 4


def _is_elementwise(case: Case) -> bool:
    if case.function not in known.FORMULAS:
        return case.function in known.ELEMENTWISE
    formula = FUSED[case.function]
    return bool(np.ndim(formula(NUMPY_NAMES, None, *[np.ones(2)] * (formula.__code__.co_argcount - 2))))


def _behind_numpy(result: Result) -> bool:
    return result.seconds > result.peers.get("numpy", math.inf) + _ALLOWANCE_SECONDS


def _behind_the_fastest(result: Result) -> bool:
    return (result.lead() or math.inf) < _LEAST_LEAD


# Which cases a criterion covers, and which results miss it.
_CRITERIA: dict[str, tuple[Callable[[Case], bool], Callable[[Result], bool]]] = {
    "reductions and selections over 100 ns behind NumPy": (
        lambda case: not _is_elementwise(case),
        _behind_numpy,
    ),
    "element-wise calls of 10,000 elements or more over 100 ns behind NumPy": (
        lambda case: _is_elementwise(case) and math.prod(case.shape) >= 10_000,
        _behind_numpy,
    ),
    "cases of 100,000 elements or more under 0.8x the fastest peer": (
        lambda case: math.prod(case.shape) >= 100_000,
        _behind_the_fastest,
    ),
}


def is_miss(result: Result) -> bool:
    case = parse(result.case)
    return any(covers(case) and misses(result) for covers, misses in _CRITERIA.values())


def _traits(case: Case) -> list[str]:
    """What a slow mechanism may depend on."""
    name, count = case.function, math.prod(case.shape)
    groups = {"selection": known.SELECTIONS, "formula": known.FORMULAS, "element-wise": known.ELEMENTWISE}
    traits = [next((group for group, names in groups.items() if name in names), "reduction"), name]
    traits += {case.dtype_name, case.dtype_name.rstrip("0123456789")}
    traits += [f"layout {case.layout}", *(case.options or ["no options"])]
    traits += [
        f"1e{int(math.log10(count))} elements",
        "under 1e4 elements" if count < 10_000 else "1e4 or more",
    ]
    traits += [f"with {arg}" for arg in case.args if isinstance(arg, str)]
    inner = 0 if case.layout in ("fortran", "rotated") else len(case.shape) - 1
    if case.shape[inner] <= 16:
        traits.append("short inner axis")
    if count.bit_count() == 1:
        traits.append("powers of two")
    if name not in known.ELEMENTWISE:
        traits.append("inner axis reduced" if inner in case.axes else "inner axis kept")
        traits += ["several axes"] * isinstance(case.axis, tuple)
        traits += ["short slices"] * (math.prod(case.shape[axis] for axis in case.axes) <= 16)
    return sorted(traits)


def _lead(result: Result) -> float:
    return result.lead() or math.inf


def _grouped(results: Sequence[Result]) -> Iterator[str]:
    """Again and again, takes out the trait or pair of traits that best tells the misses from the rest."""
    groups_of = {}
    for result in results:
        traits = _traits(parse(result.case))
        groups_of[result.case] = [*itertools.combinations(traits, 1), *itertools.combinations(traits, 2)]
    sizes = Counter(group for result in results for group in groups_of[result.case])
    misses = sorted(filter(is_miss, results), key=_lead)
    for _ in range(_MOST_GROUPS):
        if not misses:
            return
        counts = Counter(group for result in misses for group in groups_of[result.case])
        best = max(counts, key=lambda group: counts[group] ** 2 / (sizes[group] + 1))
        members = [result for result in misses if best in groups_of[result.case]]
        misses = [result for result in misses if best not in groups_of[result.case]]
        typical = statistics.median(map(_lead, members))
        yield f"\n  {', '.join(best)}: {len(members)} of {sizes[best]} miss, typically at {typical:.2f}x"
        yield from ("    " + report.row(result) for result in members[:_SHOWN_IN_GROUP])
    if misses:
        yield f"\n  {len(misses)} other misses"
        yield from ("    " + report.row(result) for result in misses[: 4 * _SHOWN_IN_GROUP])


def conclusion(results: Sequence[Result]) -> Iterator[str]:
    timed = [result for result in results if result.peers and not result.wrong]
    if timed:
        mean = statistics.geometric_mean(map(_lead, timed))
        yield f"  geometric mean lead over the fastest peer: {mean:.2f}x, in {len(timed)} cases"
    for label, (covers, misses) in _CRITERIA.items():
        covered = [result for result in timed if covers(parse(result.case))]
        missed = sum(map(misses, covered))
        if covered:
            yield f"  {label}: {missed} of {len(covered)} (target 0: {'MISSED' if missed else 'met'})"
    yield from _grouped(timed)
    yield from (f"  WRONG ANSWER: {result.case}" for result in results if result.wrong)
