"""How ndfold and each peer do a reduction.

Bottleneck and numbagg have only NaN-skipping forms. They race in the plain cases too, whose data
has no NaN.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .case import Array, Case
from .family import Contender
from .peers import Job, from_torch, jax_call, load, native_call, on_one_axis, torch_call
from .timing import Call

_MOMENTS = ("mean", "var", "std")


def _ndfold(case: Case, array: Array) -> Iterator[Call]:
    yield partial(getattr(load("ndfold"), case.function), array, case.axis, **case.options)


def _marks_all(case: Case) -> bool:
    return case.options.get("ties") == "all"


def _ismax_by(case: Case, find: Callable[[str], Callable[[Any, Any], Any]]) -> Job:
    """ismax over one axis, from a library's max or argmax of NumPy arrays."""
    (axis,) = case.axes
    if _marks_all(case):
        largest = find("max")
        return lambda x: x == np.expand_dims(largest(x, axis), axis)
    argmax = find("argmax")

    def mark_first(x: Array) -> Array:
        marks = np.zeros(x.shape, bool)
        np.put_along_axis(marks, np.expand_dims(argmax(x, axis), axis), True, axis)
        return marks

    return mark_first


def _numpy(case: Case, array: Array) -> Iterator[Call]:
    name = case.function
    function: Any = getattr(np.ndarray, name, None) or getattr(np, name, None)
    if name == "ismax":
        yield partial(_ismax_by(case, partial(getattr, np)), array)
    elif "arg" in name and isinstance(case.axis, tuple):
        yield partial(on_one_axis(function, case), array)
    else:
        yield partial(function, array, case.axis)


def _nan_form(library: str, name: str) -> Any:
    return getattr(load(library), "nan" + name.removeprefix("nan"))


def _bottleneck(case: Case, array: Array) -> Iterator[Call]:
    if case.dtype_name not in ("float32", "float64", "int32", "int64"):
        return  # it would call NumPy
    find = partial(_nan_form, "bottleneck")
    if case.function == "ismax":
        yield native_call(_ismax_by(case, find), array)
    elif isinstance(case.axis, tuple) or not array.dtype.isnative:
        yield native_call(on_one_axis(find(case.function), case), array)
    else:
        yield partial(find(case.function), array, case.axis)


def _numbagg(case: Case, array: Array) -> Iterator[Call]:
    if case.dtype_name == "bfloat16":
        return

    def find(name: str) -> Callable[[Any, Any], Any]:
        function = _nan_form("numbagg", name)
        options = {"ddof": 0} if name.endswith(("var", "std")) else {}
        return lambda x, axis: function(x, axis=axis, **options)

    reduce = None if case.function == "ismax" else find(case.function)
    job = _ismax_by(case, find) if reduce is None else lambda x: reduce(x, case.axis)
    job(np.ones((2,) * array.ndim, case.dtype))  # compiles
    yield native_call(job, array)


def torch_jobs(case: Case) -> Iterator[Job]:
    """PyTorch's ways, on any device. It lacks most NaN-skipping forms, so those are composed."""
    torch = load("torch")
    name, dim = case.function.removeprefix("nan"), case.axes
    skips_nan = name != case.function
    if name == "ismax":
        yield from _torch_ismax(case)
    elif name.endswith(("min", "max")):
        fill = math.inf if name.endswith("min") else -math.inf
        for job in _torch_extremes(case, name):
            filled = partial(lambda job, x: job(x.nan_to_num(fill, math.inf, -math.inf)), job)
            yield filled if skips_nan else job
    elif name in ("var", "std") and skips_nan:
        power = 0.5 if name == "std" else 1
        yield lambda x: (x - x.nanmean(dim, keepdim=True)).square_().nanmean(dim).pow_(power)
    else:
        options = {"correction": 0} if name in ("var", "std") else {}
        reduce = partial(getattr(torch, case.function), dim=dim, **options)
        widens = name in _MOMENTS and case.dtype.kind in "iu"
        yield (lambda x: reduce(x.double())) if widens else reduce


def _torch_extremes(case: Case, name: str) -> Iterator[Job]:
    torch = load("torch")
    with_index = getattr(torch, name.removeprefix("arg"))
    if not name.startswith("arg"):
        yield with_index if case.axis is None else partial(getattr(torch, "a" + name), dim=case.axes)
    elif case.axis is None:
        yield getattr(torch, name)
        yield lambda x: with_index(x.reshape(-1), 0).indices
    else:
        yield on_one_axis(getattr(torch, name), case, torch.movedim)
        yield on_one_axis(lambda x, dim: with_index(x, dim).indices, case, torch.movedim)


def _torch_ismax(case: Case) -> Iterator[Job]:
    torch = load("torch")
    (dim,) = case.axes
    if _marks_all(case):
        yield lambda x: x == x.amax(dim, keepdim=True)
    else:
        blank = partial(torch.zeros_like, dtype=torch.bool)
        yield lambda x: blank(x).scatter_(dim, x.max(dim, keepdim=True).indices, True)


def _torch(case: Case, array: Array) -> Iterator[Call]:
    if case.dtype.kind == "u" and case.dtype.itemsize > 1:
        return  # PyTorch stores these types but does not reduce them
    for job in torch_jobs(case):
        yield torch_call(job, array)


def _jax(case: Case, array: Array) -> Iterator[Call]:
    jnp, name, axis = load("jax").numpy, case.function, case.axis
    job: Job
    if name == "ismax" and _marks_all(case):
        yield jax_call(lambda x: x == x.max(axis, keepdims=True), case)
        return
    if name == "ismax":
        (along,) = case.axes
        one_hot = partial(load("jax").nn.one_hot, dtype=bool, axis=along)
        yield jax_call(lambda x: one_hot(x.argmax(along), case.shape[along]), case)
        return
    if "arg" in name:
        job = on_one_axis(getattr(jnp, name), case, jnp.moveaxis)
    elif name in _MOMENTS and case.dtype.kind in "iu":
        job = partial(getattr(jnp, name), axis=axis, dtype=np.float64)
    else:
        job = partial(getattr(jnp, name), axis=axis)
    yield jax_call(job, case)


NDFOLD = Contender("ndfold", _ndfold)
PEERS = (
    Contender("jax", _jax),
    Contender("torch", _torch, from_torch),
    Contender("numpy", _numpy),
    Contender("bottleneck", _bottleneck),
    Contender("numbagg", _numbagg),
)


def numpy_answer(case: Case, array: Array) -> Array:
    return np.asarray(next(_numpy(case, array))())
