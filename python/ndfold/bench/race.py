"""Checks and times one case."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from .case import Case
from .family import Contender, Family, Result
from .timing import Call, brief_clock, let_threads_rest, wall_clock

# A first call this long, and this far behind the fastest peer, is not repeated: it cannot win.
_HOPELESS_SECONDS = 0.02
_HOPELESS_RATIO = 4


def _fastest(family: Family, ways: Iterable[Call], to_beat: float = math.inf) -> tuple[float, Any]:
    """The seconds and the answer of the fastest way; infinity when there is none."""
    best, best_answer = math.inf, None
    for call in ways:
        let_threads_rest()
        start = time.perf_counter()
        answer = call()
        seconds = time.perf_counter() - start
        hopeless = seconds > max(_HOPELESS_SECONDS, _HOPELESS_RATIO * min(best, to_beat))
        on_gpu = family.timer not in (wall_clock, brief_clock)  # there a first call may be compiling
        if on_gpu or not hopeless:
            seconds = family.timer(call)
        if seconds < best:
            best, best_answer = seconds, answer
    return best, best_answer


def _heat(family: Family, case: Case, peers: Sequence[Contender], checked: bool) -> Result:
    array = family.make_input(case)
    is_right = family.check(case, array) if checked else lambda answer: True
    seconds, answer = _fastest(family, family.ndfold.ways(case, array))
    result = Result(family.name, case.name, case.nbytes, seconds)
    result.wrong = not is_right(family.ndfold.fetch(answer))
    for peer in peers:
        to_beat = min(result.peers.values(), default=math.inf)
        try:
            seconds, answer = _fastest(family, peer.ways(case, array), to_beat)
        except (MemoryError, RuntimeError) as error:  # as when a sort does not fit on a GPU
            print(f"{peer.name} fails on {case.name}: {error!r:.200}")
            continue
        if seconds < math.inf:
            result.peers[peer.name] = seconds
        if seconds < to_beat and not is_right(peer.fetch(answer)):
            result.inexact_peers.append(peer.name)
    if family.readers and peers:
        result.read_seconds, _ = _fastest(family, family.readers(case, array))
    return result


def race(family: Family, case: Case, peers: Sequence[Contender], *, checked: bool = True) -> Result:
    """Times ndfold and the peers. A peer counts even when its answer is less accurate."""
    result = _heat(family, case, peers, checked)
    if family.doubtful(result):
        again = _heat(replace(family, timer=wall_clock), case, peers, checked=False)
        result.seconds = min(result.seconds, again.seconds)
        result.peers = {
            name: min(first, again.peers.get(name, first)) for name, first in result.peers.items()
        }
    return result
