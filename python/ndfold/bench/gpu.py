"""What the GPU families share: inputs made on the device, device timing, and the two peers.

The input of a case is a PyTorch tensor. ndfold and CuPy read that same memory, on the same stream.
"""

import contextlib
import math
import os
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

import numpy as np

from .case import Case, Values, gappy, uniform
from .family import Check, Contender, Family, Target, Ways
from .peers import Job, load, to_torch
from .timing import Call

Jobs = Callable[[Case], Iterable[Job]]
"""Yields each good way for a peer to do a case, as a function of the peer's own array."""

MEGABYTES = (100, 4000)
_SAMPLE_SECONDS = 2e-3
_SAMPLES = 3
_SLOW_SECONDS = 0.01  # such a call is timed once
_REHEARSAL_BYTES = 100e6


def _elapsed(call: Call, loops: int) -> float:
    start, end = (load("torch").cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(loops):
        call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / loops


def device_clock(call: Call) -> float:
    """Seconds for one of several calls in a row, between CUDA events: the median of a few samples.

    The host's share of a call counts wherever it keeps the device waiting.
    """
    seconds = _elapsed(call, 1)
    if seconds > _SLOW_SECONDS:
        return seconds
    loops = math.ceil(_SAMPLE_SECONDS / seconds)
    return statistics.median(_elapsed(call, loops) for _ in range(_SAMPLES))


def _uniform(count: int, dtype: np.dtype[Any]) -> Any:
    torch = load("torch")
    values = torch.empty(count, dtype=getattr(torch, dtype.name), device="cuda")
    if dtype.kind not in "iu":
        return values.uniform_(-1, 1)
    high = min(np.iinfo(dtype).max, 10**6)
    return values.random_(-high if dtype.kind == "i" else 1, high)


def _gappy(count: int, dtype: np.dtype[Any]) -> Any:
    gaps = _uniform(count, np.dtype(np.uint8)) <= 25
    return _uniform(count, dtype).masked_fill_(gaps, math.nan)


MAKERS: dict[Values, Callable[[int, np.dtype[Any]], Any]] = {uniform: _uniform, gappy: _gappy}
"""Device twins of the value generators. Without one, gigabytes are made on the host, slowly."""


def _tensor(case: Case) -> Any:
    if case.values not in MAKERS:
        return case.view(to_torch(case.stored()).cuda())
    return case.view(MAKERS[case.values](math.prod(case.stored_shape), case.dtype).view(case.stored_shape))


def _fresh_tensor(case: Case) -> Any:
    """Takes back what the last case's temporaries left in the peers' pools, which cannot share."""
    torch = load("torch")
    free, total = torch.cuda.mem_get_info()
    if free < total * 0.75:
        torch.cuda.empty_cache()
        with contextlib.suppress(ImportError):
            load("cupy").get_default_memory_pool().free_all_blocks()
    torch.manual_seed(0)
    return _tensor(case)


def as_tensor(answer: Any) -> Any:
    """Any contender's answer as a tensor, or a tuple of them, still on the device."""
    if isinstance(answer, tuple):
        return tuple(map(as_tensor, answer))
    return load("torch").from_dlpack(answer)


def _ndfold(case: Case, tensor: Any) -> Iterator[Call]:
    function = getattr(load("ndfold"), case.function)
    yield partial(function, tensor, *case.args, axis=case.axis, **case.options)


def _torch(jobs: Jobs, case: Case, tensor: Any) -> Iterator[Call]:
    if case.dtype.kind != "u" or case.dtype.itemsize == 1:  # it stores the others, but does not reduce them
        yield from (partial(job, tensor) for job in jobs(case))


def _cupy(jobs: Jobs, case: Case, tensor: Any) -> Iterator[Call]:
    if case.dtype_name != "bfloat16":
        yield from (partial(job, load("cupy").from_dlpack(tensor)) for job in jobs(case))


def _readers(case: Case, tensor: Any) -> Iterator[Call]:
    """Plain sums of the input's memory as float32, by each library."""
    torch = load("torch")
    words = torch.empty(0, dtype=torch.float32, device="cuda").set_(tensor.untyped_storage())
    yield words.sum
    yield partial(load("ndfold").sum, words)


def _rehearse(contenders: Sequence[Contender], cases: Sequence[Case]) -> None:
    """Runs smaller copies of the cases on many threads, since ndfold and CuPy compile at first use."""

    def rehearse(case: Case) -> None:
        shape, longest = list(case.shape), case.shape.index(max(case.shape))
        shape[longest] = max(int(shape[longest] * min(_REHEARSAL_BYTES / case.nbytes, 1)), 1)
        smaller = replace(case, shape=tuple(shape), values=case.values if case.values in MAKERS else uniform)
        tensor = _tensor(smaller)
        for contender in contenders:
            # The smaller slice may lack the rank, or the threads fill the device. The race shows real faults.
            with contextlib.suppress(ValueError, IndexError, MemoryError, RuntimeError):
                for call in contender.ways(smaller, tensor):
                    call()

    contenders = [contender for contender in contenders if contender.name != "torch"]
    for name in ("torch", *(contender.name for contender in contenders)):
        load(name)
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(rehearse, cases))


def family(
    name: str, cases: Callable[[Random], list[Case]], *, torch_jobs: Jobs, cupy_jobs: Jobs, **rest: Any
) -> Family:
    """A family whose cases are each one call on one array."""
    return family_of(name, cases, (_ndfold, partial(_torch, torch_jobs), partial(_cupy, cupy_jobs)), **rest)


def family_of(
    name: str,
    cases: Callable[[Random], list[Case]],
    ways: tuple[Ways, Ways, Ways],
    *,
    check: Callable[[Case, Any], Check],
    targets: Sequence[Target],
    bandwidth: bool = False,
) -> Family:
    """Takes the ways of ndfold, PyTorch and CuPy. ``check`` gets the input, then each answer, as tensors."""
    return Family(
        name,
        cases,
        Contender("ndfold", ways[0], as_tensor),
        (Contender("torch", ways[1], as_tensor), Contender("cupy", ways[2], as_tensor)),
        check,
        targets,
        readers=_readers if bandwidth else None,
        timer=device_clock,
        by_default=False,
        make_input=_fresh_tensor,
        rehearse=_rehearse,
    )
