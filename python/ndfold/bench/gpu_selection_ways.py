"""How PyTorch and CuPy select on a GPU, and the check of the answers.

``torch.median`` gives the lower of two middle elements, and a sort here is followed by no interpolation
and no search for NaN. That is less than the whole job, but it counts.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from . import gpu
from .case import Case, uniform
from .family import Check
from .peers import Job, load
from .selection_ways import slice_length

_TORCH_QUANTILE_LIMIT = 2**24
_TRIAL_BYTES = 20e6
_HOPELESS_RATIO = 3
_CHECKED_ELEMENTS = 2**24
_shortlists: dict[str, set[tuple[str, int]]] = {}


def _fractions(case: Case) -> tuple[float, ...]:
    return tuple(case.args[0]) if "quantile" in case.function else (0.5,)


def _ranks(case: Case) -> list[int]:
    return (
        [case.args[0]]
        if "nth" in case.function
        else [int(q * (slice_length(case) - 1)) for q in _fractions(case)]
    )


def _torch_along(case: Case, dim: int) -> Iterator[Job]:
    torch, name = load("torch"), case.function
    if name == "top_k":
        k = case.args[0]
        yield lambda x: tuple(torch.topk(x, k, dim))
        yield lambda x: tuple(part.narrow(dim, 0, k) for part in torch.sort(x, dim, descending=True))
        if k == 1:
            yield lambda x: tuple(x.max(dim, keepdim=True))
        return
    part, ranks = int("arg" in name), torch.tensor(_ranks(case), device="cuda")
    yield lambda x: torch.sort(x, dim)[part].index_select(dim, ranks).movedim(dim, 0).squeeze(0)
    if "nth" in name:
        yield lambda x: torch.kthvalue(x, case.args[0] + 1, dim)[part]
    elif "median" in name:
        median = getattr(torch, name)
        yield median if case.axis is None else lambda x: median(x, dim).values
    elif slice_length(case) <= _TORCH_QUANTILE_LIMIT:
        q = torch.tensor(case.args[0], dtype=getattr(torch, case.dtype_name), device="cuda")
        yield lambda x: getattr(torch, name)(x, q, dim)


def _on_rows(job: Job, axis: int, x: Any) -> Any:
    answer = job(x.movedim(axis, -1).contiguous())
    return tuple(part.movedim(-1, axis) for part in answer) if isinstance(answer, tuple) else answer


def _torch_ways(case: Case) -> Iterator[Job]:
    (axis,) = case.axes
    yield from _torch_along(case, axis)
    if axis < len(case.shape) - 1:
        yield from (partial(_on_rows, job, axis) for job in _torch_along(case, -1))


def _cupy_ways(case: Case) -> Iterator[Job]:
    cupy, name, (axis,) = load("cupy"), case.function, case.axes
    if case.dtype_name == "bfloat16":
        return
    if name == "top_k":

        def top_k(x: Any) -> Any:
            indices = cupy.argsort(x, axis).take(cupy.arange(-1, -1 - case.args[0], -1), axis)
            return cupy.take_along_axis(x, indices, axis), indices

        yield top_k
        return
    sort, ranks = cupy.argsort if "arg" in name else cupy.sort, cupy.asarray(_ranks(case))
    yield lambda x: cupy.moveaxis(sort(x, axis).take(ranks, axis), axis, 0).squeeze()
    if hasattr(cupy, name):
        yield lambda x: getattr(cupy, name)(x, *case.args, axis=case.axis)


_WAYS = {"torch": _torch_ways, "cupy": _cupy_ways}


def _trial(case: Case) -> Case:
    """A small case with fewer of the same slices, or else with one shorter slice."""
    share, shape = _TRIAL_BYTES / case.nbytes, list(case.shape)
    cut = 0 if len(shape) == 1 else 1 - case.axes[0]
    shape[cut] = min(max(int(shape[cut] * share), 2), shape[cut])
    args = (int(case.args[0] * share),) if len(shape) == 1 and "nth" in case.function else case.args
    return replace(case, shape=tuple(shape), args=args, values=uniform)


def _shortlist(case: Case) -> set[tuple[str, int]]:
    """Each peer's ways that are near the best on a small trial. The others can take minutes at full size."""
    trial, seconds = _trial(case), {}
    tensor = gpu.MAKERS[uniform](math.prod(trial.shape), trial.dtype).view(trial.shape)
    for peer, ways in _WAYS.items():
        for number, job in enumerate(ways(trial)):
            call = partial(job, load(peer).from_dlpack(tensor))
            call()
            seconds[peer, number] = gpu.device_clock(call)
    best = min(seconds.values())
    # One block to a slice is slow on a trial's few slices, but may win on all of them.
    is_starved = len(case.shape) > 1 and math.prod(trial.shape) < 256 * slice_length(trial)
    return {
        way for way in seconds if seconds[way] <= _HOPELESS_RATIO * best or (is_starved and way[0] == "torch")
    }


def _promising(peer: str, case: Case) -> Iterator[Job]:
    if case.nbytes <= gpu.MEGABYTES[0] * 1e6:
        yield from _WAYS[peer](case)
        return
    if case.name not in _shortlists:
        _shortlists[case.name] = _shortlist(case)
    yield from (
        job for number, job in enumerate(_WAYS[peer](case)) if (peer, number) in _shortlists[case.name]
    )


torch_jobs, cupy_jobs = partial(_promising, "torch"), partial(_promising, "cupy")


def _quantiles(ordered: Any, fractions: tuple[float, ...]) -> Any:
    last = (ordered == ordered).sum(1, keepdim=True).sub(1).clamp(min=0)
    position = last * ordered.new_tensor(fractions, dtype=load("torch").float64)
    low, high = (ordered.gather(1, side.long()).double() for side in (position.floor(), position.ceil()))
    return (low + (high - low) * position.frac()).T


def check_selection(case: Case, tensor: Any) -> Check:
    """Compares with a stable sort of slices spread from the first to the last."""
    torch, name, (axis,), length = load("torch"), case.function, case.axes, slice_length(case)
    count = tensor.numel() // length
    checked = min(count, max(_CHECKED_ELEMENTS // length, 2))
    picks = torch.arange(checked, device=tensor.device) * (count - 1) // max(checked - 1, 1)

    def picked_rows(x: Any) -> Any:
        return x.movedim(axis, -1).reshape(count, -1)[picks]

    rows = picked_rows(tensor)
    ordered, order = rows.sort(dim=1, stable=True, descending=name == "top_k")
    if name == "top_k":
        expected = [part[:, : case.args[0]].clone() for part in (ordered, order)]
        return lambda answer: all(map(torch.equal, map(picked_rows, answer), expected))
    if "nth" in name:
        value = ordered[:, [case.args[0]]]
        wanted = (rows == value).byte().argmax(1) if "arg" in name else value[:, 0]
        return lambda answer: bool(torch.equal(answer.reshape(count)[picks], wanted))
    wanted = _quantiles(ordered, _fractions(case))

    def check(answer: Any) -> bool:
        rounding = max(torch.finfo(answer.dtype).eps, 1e-12) if answer.is_floating_point() else 0
        got = answer.reshape(-1, count)[:, picks].double()
        return bool(torch.allclose(got, wanted, rounding, rounding * 1e-3, equal_nan=True))

    return check
