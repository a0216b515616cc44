"""How ndfold and NumPy run any case of the sweep. The other peers run those that their families know."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .. import elementwise_ways, reduction_ways, selection_ways
from ..case import Array, Case
from ..family import Contender
from ..peers import load, on_one_axis
from ..timing import Call
from . import catalogue as known

Function = Callable[..., Any]

_FEW_SLICES = 100
_MASK_PERIOD = 10_007


def _nine_in_ten(shape: tuple[int, ...]) -> Array:
    return np.resize(np.random.default_rng(0).random(min(_MASK_PERIOD, math.prod(shape))) < 0.9, shape)


def operands(case: Case, array: Array) -> list[Any]:
    """The call's positional arguments."""
    if case.options.get("masked"):
        return [np.ma.MaskedArray(array, ~_nine_in_ten(case.shape))]
    if case.function == "astype":
        return [array, replace(case, dtype_name=case.args[0]).dtype]
    if case.function == "clip":
        return [array, 0, 99 if case.dtype.kind in "iu" else 0.5]
    if case.args == ("scalar",):
        return [array, 3 if case.dtype.kind in "biu" and case.function != "power" else 2.5]
    if case.function in known.BINARY:
        return elementwise_ways.operands(case, array)
    return [array, *case.args]


def keywords(case: Case, array: Array) -> dict[str, Any]:
    """The call's keyword arguments but `axis`, with an `out` of zeros."""
    given = {key: case.options[key] for key in ("dtype", "ties") if key in case.options}
    has_where = "where" in case.options
    if "out" in case.options or (has_where and case.function in known.ELEMENTWISE):
        answer = _ndfold_function(case)(*operands(case, array), **given)
        given["out"] = (
            tuple(map(np.zeros_like, answer)) if isinstance(answer, tuple) else np.zeros_like(answer)
        )
    if has_where:
        given["where"] = _nine_in_ten(case.shape)
        if case.function in known.EXTREMES:
            given["initial"] = 0
    return given


def _with_axis(function: Function, case: Case) -> Function:
    return function if case.function in known.ELEMENTWISE else partial(function, axis=case.axis)


def _ndfold_function(case: Case) -> Function:
    return _with_axis(getattr(load("ndfold"), case.function), case)


def _numpy_minmax(case: Case, a: Array, out: Any = (None, None), **options: Any) -> tuple[Any, ...]:
    prefix = case.function.removesuffix("minmax")
    ends = getattr(np, prefix + "min"), getattr(np, prefix + "max")
    return tuple(end(a, case.axis, out=part, **options) for end, part in zip(ends, out, strict=True))


def _numpy_marks(case: Case, a: Array, dtype: Any = bool, ties: str = "first", out: Any = None) -> Array:
    end, axes = case.function.removeprefix("is"), case.axes
    marks: Array = np.empty(a.shape, dtype) if out is None else out
    if ties == "all":
        np.equal(a, getattr(a, end)(axes, keepdims=True), marks)
        return marks
    marks[...] = 0
    index = on_one_axis(getattr(np, "arg" + end), case)(a)
    places: list[Any] = list(np.indices(np.shape(index), sparse=True))
    for axis, place in zip(axes, np.unravel_index(index, [a.shape[axis] for axis in axes]), strict=True):
        places.insert(axis, place)
    marks[tuple(places)] = 1
    return marks


def _numpy_name(case: Case) -> str:
    """NumPy's nanquantile loops over the slices in Python. Where they are many, the plain form stands in."""
    many = math.prod(case.shape) > _FEW_SLICES * selection_ways.slice_length(case)
    loops = many and case.function in ("nanquantile", "nanpercentile")
    fails = case.function == "nanmedian" and case.dtype_name == "bfloat16"
    return case.function.removeprefix("nan") if loops or fails else case.function


def numpy_function(case: Case) -> Function:
    """NumPy's way, under the arguments of ndfold's function."""
    name = _numpy_name(case)
    if name.endswith("minmax"):
        return partial(_numpy_minmax, case)
    if name in known.MARKS:
        return partial(_numpy_marks, case)
    if name == "top_k":
        return partial(selection_ways.numpy_top_k, axis=case.axis)
    if name.endswith("nth_element"):
        partition: Function = np.argpartition if "arg" in name else np.partition
        take = on_one_axis(lambda x, axis: partition(x, case.args[0], axis).take(case.args[0], axis), case)
        return lambda a, n: take(a)
    function = getattr(np.ma if "masked" in case.options else elementwise_ways.NUMPY_NAMES, name)
    if name in known.REDUCTIONS and "masked" not in case.options:
        function = getattr(np.ndarray, name, function)  # a method skips NumPy's dispatch
    if name in known.INDICES and isinstance(case.axis, tuple):
        return lambda a, **options: on_one_axis(partial(function, **options), case)(a)
    return _with_axis(function, case)


def _on_a_sum(function: Function, given: Sequence[Any]) -> tuple[Function, list[Any]]:
    """For fuse: the function with `a + a`, which is exact, for its first operand; and its arrays."""
    arrays = [operand for operand in given if isinstance(operand, np.ndarray)]
    rest = tuple(given[len(arrays) :])
    if not isinstance(function, partial):
        return lambda a, *others: function(a + a, *others, *rest), arrays
    # fuse replays its record only for a function that closes over constants, which a partial is not.
    inner, first, named = function.func, function.args, tuple(function.keywords.items())
    return lambda a, *others: inner(*first, a + a, *others, *rest, **dict(named)), arrays


def _labelled(case: Case, array: Array) -> tuple[Any, Any]:
    """A DataArray, and the dimensions to reduce."""
    load("ndfold.xarray")
    field = load("xarray").DataArray(array, dims=list("vwxyz"[: array.ndim]))
    dims = [field.dims[axis] for axis in case.axes]
    return field, dims if len(dims) > 1 else dims[0]


def _method(case: Case, name: str, owner: Any, dims: Any) -> Call:
    plain = name.removeprefix("nan")
    skipna = {} if plain in ("any", "all", "nth_element", "top_k") else {"skipna": plain != name}
    return partial(getattr(owner, plain), *case.args, dims, **skipna)


def _ndfold_call(case: Case, array: Array) -> Call:
    if case.function in known.FORMULAS:
        return next(iter(elementwise_ways.NDFOLD.ways(case, array)))
    if "xarray" in case.options:
        field, dims = _labelled(case, array)
        return _method(case, case.function, field.nf, dims)
    if "fuse" in case.options:
        function, arrays = _on_a_sum(_ndfold_function(case), operands(case, array))
        return partial(load("ndfold").fuse(function), *arrays)
    return partial(_ndfold_function(case), *operands(case, array), **keywords(case, array))


def _ndfold(case: Case, array: Array) -> Iterator[Call]:
    try:
        call = _ndfold_call(case, array)
        call()
    except ModuleNotFoundError:
        raise
    except Exception as error:  # it counts as a wrong answer, and the sweep goes on
        print(f"ndfold fails on {case.name}: {error!r:.200}")
        call = type(None)
    yield call


def _xarray(case: Case, array: Array) -> Iterator[Call]:
    """xarray's own method, held to NumPy. Where it has none, NumPy's answer is labelled."""
    xr, (field, dims) = load("xarray"), _labelled(case, array)
    if hasattr(field, case.function.removeprefix("nan")):
        with xr.set_options(use_bottleneck=False, use_numbagg=False):
            yield _method(case, _numpy_name(case), field, dims)
        return
    job, args = numpy_function(case), case.args
    if case.function == "nth_element":
        yield partial(field.reduce, lambda x, axis: job(x, *args), dims)
    elif case.function == "top_k":
        yield lambda: tuple(xr.DataArray(part, dims=field.dims) for part in job(field.data, *args))
    else:
        yield lambda: field.copy(data=job(field.data))


def _numpy(case: Case, array: Array) -> Iterator[Call]:
    if case.function in known.FORMULAS:
        yield from elementwise_ways.NUMPY.ways(case, array)
    elif "xarray" in case.options:
        yield from _xarray(case, array)
    elif "fuse" in case.options:
        function, arrays = _on_a_sum(numpy_function(case), operands(case, array))
        yield partial(function, *arrays)
    else:
        yield partial(numpy_function(case), *operands(case, array), **keywords(case, array))


def _borrowed(name: str) -> Contender:
    """A peer of the other families. They know no options but `ties`, and not every function or layout."""

    def ways(case: Case, array: Array) -> Iterator[Call]:
        peers: Sequence[Contender] = elementwise_ways.PEERS
        if case.function in known.SELECTIONS:
            peers = selection_ways.PEERS
        elif case.function in known.REDUCTIONS and case.function != "logsumexp":
            peers = reduction_ways.PEERS
        for peer in peers:
            if peer.name == name and case.options.keys() <= {"ties"}:
                yield from peer.ways(case, array)

    return Contender(name, ways)


def _tolerant(peer: Contender) -> Contender:
    """Leaves a peer out of the cases that it refuses. Its answers go unchecked."""

    def ways(case: Case, array: Array) -> Iterator[Call]:
        with contextlib.suppress(Exception):
            for call in peer.ways(case, array):
                call()
                yield call

    return Contender(peer.name, ways, lambda answer: NotImplemented)


NDFOLD = Contender("ndfold", _ndfold, lambda answer: answer)
_OTHERS = map(_borrowed, ("jax", "torch", "bottleneck", "numbagg", "numexpr"))
PEERS = tuple(map(_tolerant, (Contender("numpy", _numpy), *_OTHERS)))
