"""What a family of cases is made of: its contenders, its check and its targets."""

import importlib.util
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np

from .case import Array, Case
from .timing import Call, wall_clock

Ways = Callable[[Case, Array], Iterable[Call]]
"""Yields each good way to do a case's job, compiled and with its input placed; none if it cannot."""
Check = Callable[[Any], bool]
"""Says whether a fetched answer is right."""


@dataclass(frozen=True)
class Contender:
    """A library, named as it is imported, and timed by the fastest of its ways."""

    name: str
    ways: Ways
    fetch: Callable[[Any], Any] = np.asarray

    @property
    def installed(self) -> bool:
        return importlib.util.find_spec(self.name) is not None


@dataclass
class Result:
    """Seconds a call, for one case."""

    family: str
    case: str
    nbytes: int
    seconds: float
    wrong: bool = False
    peers: dict[str, float] = field(default_factory=dict)
    inexact_peers: list[str] = field(default_factory=list)
    read_seconds: float | None = None

    def lead(self, over: str | None = None) -> float | None:
        """How many times faster ndfold is than a named peer, or than the fastest."""
        peer = self.peers.get(over) if over else min(self.peers.values(), default=None)
        return None if peer is None else peer / self.seconds

    def bandwidth_share(self) -> float | None:
        """ndfold's speed as a share of the fastest read of these bytes, by anything."""
        if self.read_seconds is None:
            return None
        return min(self.read_seconds, self.seconds, *self.peers.values()) / self.seconds


@dataclass(frozen=True)
class Target:
    """A figure that must be at least ``bound``: ``combine`` of each case's ``measure``."""

    label: str
    measure: Callable[[Result], float | None]
    combine: Callable[[list[float]], float]
    bound: float | None
    form: str = "{:.2f}x"


def mean_lead(bound: float, over: str | None = None) -> Target:
    label = f"geometric mean lead over {over or 'the fastest peer'}"
    return Target(label, lambda result: result.lead(over), statistics.geometric_mean, bound)


def worst_lead(bound: float, over: str | None = None) -> Target:
    label = f"worst lead over {over or 'the fastest peer'}"
    return Target(label, lambda result: result.lead(over), min, bound)


def bandwidth_share(bound: float | None = None) -> Target:
    label = "geometric mean share of the best read bandwidth"
    return Target(label, Result.bandwidth_share, statistics.geometric_mean, bound, "{:.0%}")


@dataclass(frozen=True)
class Family:
    """Cases that share contenders and targets. List the peers that are usually fastest first."""

    name: str
    cases: Callable[[Random], list[Case]]
    ndfold: Contender
    peers: Sequence[Contender]
    check: Callable[[Case, Array], Check]
    targets: Sequence[Target]
    readers: Ways | None = None  # calls that only read the input, to measure bandwidth
    timer: Callable[[Call], float] = wall_clock
    by_default: bool = True
    make_input: Callable[[Case], Any] = lambda case: case.view(case.stored())
    doubtful: Callable[[Result], bool] = lambda result: False  # such a case is timed once more
    conclusion: Callable[[Sequence[Result]], Iterable[str]] = lambda results: ()
    rehearse: Callable[[Sequence[Contender], Sequence[Case]], None] = lambda contenders, cases: None
