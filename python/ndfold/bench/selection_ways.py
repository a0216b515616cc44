"""How ndfold and each peer select.

NumPy also races with ``np.partition`` at one rank, which is vectorised where ``np.median`` is not.
That is less than the whole job for an even length, several quantiles or data with NaN.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from .case import Array, Case
from .family import Contender
from .peers import from_torch, jax_call, load, native_call, on_one_axis, torch_call
from .timing import Call

_TORCH_QUANTILE_LIMIT = 2**24
_JAX_SORT_LIMIT = 100  # longer slices take JAX's sort seconds, far behind every other peer


def slice_length(case: Case) -> int:
    return math.prod(case.shape[axis] for axis in case.axes)


def ndfold_ways(case: Case, array: Array) -> Iterator[Call]:
    function = getattr(load("ndfold"), case.function)
    if case.function == "top_k":
        yield partial(function, array, *case.args, axis=case.axis, **case.options)
    else:
        yield partial(function, array, *case.args, case.axis, **case.options)


def numpy_top_k(array: Array, k: int, axis: Any) -> tuple[Array, Array]:
    rows = np.moveaxis(array, axis, -1)
    if k == 1:
        indices = rows.argmax(-1, keepdims=True)
    else:
        indices = np.argpartition(rows, -k)[..., -k:]
        order = np.take_along_axis(rows, indices, -1).argsort()[..., ::-1]
        indices = np.take_along_axis(indices, order, -1)
    values = np.take_along_axis(rows, indices, -1)
    return np.moveaxis(values, -1, axis), np.moveaxis(indices, -1, axis)


def _numpy(case: Case, array: Array) -> Iterator[Call]:
    name = case.function
    if name == "top_k":
        yield partial(numpy_top_k, array, case.args[0], case.axis)
        return
    partition: Any = np.argpartition if "arg" in name else np.partition
    if "partition" in name:
        yield partial(partition, array, *case.args, case.axis)
        return
    rank = case.args[0] if "nth" in name else slice_length(case) // 2
    take = on_one_axis(lambda x, axis: partition(x, rank, axis).take(rank, axis), case)
    if name != "median" or array.size > 1000:
        yield partial(take, array)
    else:  # the small calls compare like with like
        yield partial(np.median, array, case.axis)


def _bottleneck(case: Case, array: Array) -> Iterator[Call]:
    if case.dtype_name not in ("float32", "float64", "int32", "int64"):
        return  # it would call NumPy
    if "median" in case.function and not isinstance(case.axis, tuple) and array.dtype.isnative:
        yield partial(getattr(load("bottleneck"), case.function), array, case.axis)
    elif "partition" in case.function:
        function = getattr(load("bottleneck"), case.function)
        yield native_call(lambda x: function(x, *case.args, case.axis), array)


def _numbagg(case: Case, array: Array) -> Iterator[Call]:
    ranks = "median" in case.function or "quantile" in case.function
    if ranks and case.dtype_name in ("float32", "float64") and array.size > 1000:
        q = case.args[0] if case.args else 0.5
        yield native_call(lambda x: load("numbagg").nanquantile(x, q, axis=case.axis), array)


def _torch(case: Case, array: Array) -> Iterator[Call]:
    torch, name = load("torch"), case.function
    if case.dtype_name in ("uint16", "uint32", "uint64") or isinstance(case.axis, tuple):
        return
    dim = () if case.axis is None else (case.axis,)
    if name == "top_k":
        yield torch_call(lambda x: tuple(torch.topk(x, case.args[0], *dim)), array)
    elif "median" in name:
        median = getattr(torch, name)
        yield torch_call(lambda x: median(x, *dim)[0] if dim else median(x), array)
    elif "nth" in name:
        yield torch_call(lambda x: torch.kthvalue(x, case.args[0] + 1, *dim)["arg" in name], array)
    elif "quantile" in name and array.size < _TORCH_QUANTILE_LIMIT and array.dtype.kind == "f":
        q = torch.tensor(case.args[0], dtype=getattr(torch, case.dtype_name))
        yield torch_call(lambda x: getattr(torch, name)(x, q, *dim), array)


def _jax(case: Case, array: Array) -> Iterator[Call]:
    jax, name = load("jax"), case.function
    if name == "top_k":
        # XLA sorts whole rows of any type but float32.
        def top_k(x: Any) -> Any:
            rows = x.astype("float32") if x.dtype.itemsize == 2 else x
            values, indices = jax.lax.top_k(rows, case.args[0], axis=case.axis)
            return values.astype(x.dtype), indices

        yield jax_call(top_k, case)
    elif "median" in name and slice_length(case) <= _JAX_SORT_LIMIT:
        yield jax_call(lambda x: getattr(jax.numpy, name)(x, case.axis), case)


def _as_they_are(answer: Any) -> Any:
    return answer


NDFOLD = Contender("ndfold", ndfold_ways, _as_they_are)
PEERS = (
    Contender("numpy", _numpy, _as_they_are),
    Contender("bottleneck", _bottleneck),
    Contender("torch", _torch, from_torch),
    Contender("jax", _jax, lambda answer: load("jax").tree.map(np.asarray, answer)),
    Contender("numbagg", _numbagg),
)
