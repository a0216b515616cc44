"""Wall-clock timing of calls that finish before they return."""

import math
import time
import timeit
from collections.abc import Callable

Call = Callable[[], object]

_SAMPLE_SECONDS = 200e-6  # shorter calls are timed in a loop, to hide the clock's own cost
_BUDGET_SECONDS = 0.015
_MIN_SAMPLES = 3
_NAP_SECONDS = 0.004
_MAX_NAPS = 100


def wall_clock(call: Call, budget: float = _BUDGET_SECONDS, patience: float = math.inf) -> float:
    """Seconds for one warm call: the best of several samples, or the first if it outlasts `patience`."""
    timer = timeit.Timer(call)
    deadline = time.perf_counter() + budget
    best = timer.timeit(1)
    samples = 1
    while (samples < _MIN_SAMPLES and best < patience) or time.perf_counter() < deadline:
        loops = int(_SAMPLE_SECONDS / best) + 1
        best = min(best, timer.timeit(loops) / loops)
        samples += 1
    return best


def brief_clock(call: Call) -> float:
    """For thousands of cases."""
    return wall_clock(call, budget=0.002, patience=0.01)


def let_threads_rest() -> None:
    """Waits until the last contender's workers stop spinning, and so stop taking a core."""
    for _ in range(_MAX_NAPS):
        before = time.process_time()
        time.sleep(_NAP_SECONDS)
        if time.process_time() - before < _NAP_SECONDS / 10:
            return
