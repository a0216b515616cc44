"""The family of element-wise operations and fused expressions on the GPU."""

import contextlib
import inspect
import math
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import Any

from . import gpu, shapes
from .case import Case, item_size
from .elementwise_ways import FUSED, Names, torch_names
from .family import Check, mean_lead, worst_lead
from .peers import load
from .timing import Call

_SINGLE: dict[str, Callable[..., Any]] = {
    "add": lambda xp, axis, a, b: xp.add(a, b),
    "multiply": lambda xp, axis, a, b: xp.multiply(a, b),
    "less": lambda xp, axis, a, b: xp.less(a, b),
    "exp": lambda xp, axis, a: xp.exp(a),
    "sin": lambda xp, axis, a: xp.sin(a),
    "to_float16": lambda xp, axis, a: xp.astype(a, "float16"),
}
_JOBS: dict[str, Callable[..., Any]] = {
    **FUSED,
    **_SINGLE,
    "median_gap": lambda xp, axis, a, b: xp.median(xp.abs(a - b), axis=axis),
}
_MAPS = ("axpby", "sigmoid", "wave")
_MEGABYTES = (100, 1000)

# The job, the dtype, the form, and "row" if the second array is one row.
_CASES: list[tuple[Any, ...]] = [
    ("add", "float32", shapes.whole),
    ("add", "bfloat16", shapes.whole),
    ("multiply", "float32", shapes.rows, "row"),
    ("less", "float64", shapes.whole),
    ("exp", "float32", shapes.whole),
    ("sin", "float32", shapes.whole),
    ("to_float16", "uint8", shapes.whole),
    ("axpby", "float32", shapes.whole),
    ("sigmoid", "float16", shapes.whole),
    ("wave", "float64", shapes.whole),
    ("rmse", "float32", shapes.rows),
    ("rmse", "float32", shapes.short_rows, "row"),
    ("rmse", "float16", shapes.rows, "row"),
    ("dot", "float64", shapes.whole),
    ("manhattan", "float32", shapes.columns),
    ("argmax_abs", "float32", shapes.rows),
    ("count_between", "float32", shapes.middle),
    ("gaussian", "float32", shapes.few_columns),
    ("logsumexp", "float32", shapes.rows),
    ("centre", "float32", shapes.columns),
    ("softmax", "float32", shapes.rows),
    ("median_gap", "float32", shapes.rows),
]


def cases(rng: Random) -> list[Case]:
    drawn = []
    for job, dtype, form, *args in _CASES:
        nbytes = shapes.between(rng, _MEGABYTES[0] * 1e6, _MEGABYTES[1] * 1e6)
        shape, axis = form(rng, nbytes // item_size(dtype))
        drawn.append(Case(job, dtype, shape, None if job in _SINGLE else axis, tuple(args)))
    return drawn


def _operands(case: Case, a: Any) -> list[Any]:
    """The input, and for a job of two arrays its values backwards."""
    if "b" not in inspect.signature(_JOBS[case.function]).parameters:
        return [a]
    return [a, a[0].flip(0) if "row" in case.args else a.flatten().flip(0).view(a.shape)]


def _bound(case: Case, names: Any) -> Callable[..., Any]:
    job, axis = _JOBS[case.function], case.axis
    return lambda *arrays: job(names, axis, *arrays)


def _ndfold(case: Case, a: Any) -> Iterator[Call]:
    nf = load("ndfold")
    job = _bound(case, nf)
    yield partial(job if case.function in _SINGLE else nf.fuse(job), *_operands(case, a))


def _torch_job(case: Case) -> Callable[..., Any]:
    names = Names(torch_names(len(case.shape)), median=lambda x, axis: x.median(axis).values)
    return _bound(case, names)


def _torch(case: Case, a: Any) -> Iterator[Call]:
    torch, arrays = load("torch"), _operands(case, a)
    yield partial(_torch_job(case), *arrays)
    if case.function == "softmax":
        yield partial(torch.softmax, a, case.axis)
    if case.function == "sigmoid":
        yield a.sigmoid
    if case.function == "dot":
        yield partial(torch.dot, *arrays)


def _cupy(case: Case, a: Any) -> Iterator[Call]:
    if case.dtype_name == "bfloat16":
        return
    cupy = load("cupy")

    def logsumexp(x: Any, axis: Any) -> Any:
        peak = x.max(axis, keepdims=True)
        return cupy.log(cupy.exp(x - peak).sum(axis)) + peak.squeeze(axis)

    job = _bound(case, Names(cupy, astype=lambda x, dtype: x.astype(dtype), logsumexp=logsumexp))
    arrays = list(map(cupy.from_dlpack, _operands(case, a)))
    yield partial(job, *arrays)
    if case.function in _MAPS:
        with contextlib.suppress(Exception):  # what it cannot fuse raises errors of many types
            fused = partial(cupy.fuse(kernel_name=case.function)(job), *arrays)
            fused()
            yield fused


def _check(case: Case, a: Any) -> Check:
    """Compares with PyTorch's answer. That of a fused job is found in float64."""
    torch, arrays = load("torch"), _operands(case, a)
    expected = _torch_job(case)(*(x if case.function in _SINGLE else x.double() for x in arrays))
    if not expected.is_floating_point() or not a.is_floating_point():
        return partial(torch.equal, expected)
    tolerance = 8 * torch.finfo(a.dtype).eps
    scale = math.sqrt(a.numel()) if case.function == "dot" else float(expected.double().abs().mean())
    return lambda answer: (
        answer.shape == expected.shape
        and torch.allclose(answer.to(expected.dtype), expected, tolerance, tolerance * scale)
    )


FAMILIES = (
    gpu.family_of(
        "gpu-fused", cases, (_ndfold, _torch, _cupy), check=_check, targets=(mean_lead(1.3), worst_lead(0.9))
    ),
)
