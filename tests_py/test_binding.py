"""The functions as Python objects: signatures, docstrings, arguments of every kind, and references."""

import doctest
import gc
import inspect
import pickle
import sys
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

import ndfold as nf
from ndfold._binding import OPERANDS

pytestmark = pytest.mark.host_only

FUNCTIONS = [name for name in nf.__all__ if inspect.isroutine(getattr(nf, name))]
NOT_IN_NUMPY_2_5 = ("interpolation", "descending")
GRID = np.arange(6.0).reshape(2, 3)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_docstring_example(name):
    text = getattr(nf, name).__doc__
    example = doctest.DocTestParser().get_doctest(text, {"nf": nf, "np": np}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if hasattr(np, name) and name != "info"])
def test_parameters_are_numpys(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        if name in OPERANDS:  # of NumPy's many keywords these take a few, and all take out
            return [p.kind for p in found if p.kind <= p.POSITIONAL_OR_KEYWORD] if name != "astype" else []
        return [(p.name, p.kind) for p in found if p.name not in NOT_IN_NUMPY_2_5]

    assert parameters(nf) == parameters(np)


def test_functions_pickle_by_name():
    assert all(pickle.loads(pickle.dumps(getattr(nf, name))) is getattr(nf, name) for name in FUNCTIONS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nf.sum(), "missing the required argument 'a'"),
        (lambda: nf.sum(GRID, axes=0), "unexpected keyword argument 'axes'"),
        (lambda: nf.sum(GRID, 0, axis=0), "multiple values for argument 'axis'"),
        (lambda: nf.argmax(GRID, 0, None, True), "at most 3 positional arguments"),
        (lambda: nf.sum(GRID, axis=True), "axis must be"),
        (lambda: nf.sum(GRID, axis=(0, 1.0)), "axis must be"),
        (lambda: nf.sum(GRID, dtype=">f8"), "byte order"),
        (lambda: nf.sum(GRID, axis=0, out=[0, 0, 0]), "out must be an ndarray"),
        (lambda: nf.minmax(GRID, axis=0, out=np.empty(3)), "pair of arrays"),
        (lambda: nf.sum(np.array(["2020-01-01"], "M8[D]")), "datetime64"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_keywords_made_at_run_time_and_numpys_mark_for_no_value():
    options = {"".join("axis"): np.int8(1), "keepdims": np._NoValue, "initial": np._NoValue}
    assert nf.sum(a=GRID, **options).tolist() == nf.sum(GRID.tolist(), **options).tolist() == [3, 12]


@pytest.mark.parametrize(
    "value",
    [
        3,
        2.5,
        True,
        1j,
        2**63,
        np.float32(2),
        [1, 2],
        ((1.5,), (2,)),
        range(4),
        [GRID, GRID],
        bytearray(b"ab"),
    ],
)
def test_array_likes_read_as_numpy_reads_them(value):
    answer, expected = nf.sum(value), np.sum(value)
    assert isinstance(answer, np.generic)
    assert (answer, answer.dtype) == (expected, expected.dtype)


def test_a_plain_subclass_is_read_and_written_in_place(tmp_path):
    mapped = np.memmap(tmp_path / "map", float, "w+", shape=(2, 3))
    mapped[:] = GRID
    out = mapped[0]
    assert nf.sum(mapped, axis=0, out=out) is out
    assert mapped.tolist() == [[3, 5, 7], [3, 4, 5]]


class Metres(np.ndarray):
    def __array_function__(self, *_):
        return NotImplemented


class Readable:
    def __array__(self, dtype=None, copy=None):
        return GRID


class Lazy(Readable):
    def __dask_graph__(self):
        return {}


MASKED = np.ma.masked_greater(GRID, 3)


@pytest.mark.parametrize(
    ("value", "message"),
    [([[GRID.view(Metres)]], "units"), (GRID.view(Metres), "units"), (Lazy(), "compute")],
    ids=["list with units", "units", "dask"],
)
def test_what_asarray_would_lose_is_refused(value, message):
    with pytest.raises(TypeError, match=message):
        nf.sum(value)
    with pytest.raises(TypeError, match=message):
        nf.var(GRID, mean=value)


def test_no_call_keeps_a_reference_or_memory():
    small, large = np.asfortranarray(GRID), np.ones((2, 20_000))
    mask, out, axes, listed = small > 1, np.empty(3), (0,), GRID.tolist()
    fused = nf.fuse(lambda a, b: nf.sum(a * b))
    calls = [
        lambda: nf.sum(small, axes, small.dtype, out, where=mask, initial=1.5),
        lambda: nf.var(listed, axes, out=out, mean=small[:1]),
        lambda: nf.minmax(small, axis=axes),
        lambda: nf.minmax(large, axis=axes),
        lambda: nf.mean(small),
        lambda: nf.mean(large),
        lambda: nf.top_k(small, 1),
        lambda: nf.quantile(small, [0.5], axes),
        lambda: nf.where(mask, listed, 1.5),
        lambda: nf.add(small, large),
        lambda: fused(small, small),
        lambda: fused(small, large),
        lambda: nf.sum(small, axis=7),
        lambda: nf.sum(small, out=out),
        lambda: nf.sum(MASKED, where=mask),
        lambda: nf.minmax(MASKED, axes),
        lambda: nf.add(MASKED, small),
        lambda: nf.max(MASKED, 1, out),
        lambda: nf.max(small.astype("M8[s]"), axes),
        lambda: nf.nanargmax(large * np.nan, axis=axes),
    ]
    held = [
        MASKED,
        np.ma.getmask(MASKED),
        np.ma.masked,
        small,
        large,
        mask,
        out,
        axes,
        listed,
        small.dtype,
        np.float64,
        np.exceptions.AxisError,
    ]

    def measure(rounds):
        for call in calls * rounds:
            with suppress(TypeError, ValueError):
                call()
        gc.collect()  # empties the free lists too
        return [sys.getrefcount(value) for value in held], tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        (counts_before, bytes_before), (counts_after, bytes_after) = measure(20), measure(500)
    finally:
        tracemalloc.stop()
    assert counts_after == counts_before
    assert bytes_after - bytes_before < 8000  # one object lost by one of the calls would be 12,000


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_a_scalar_that_is_kept_is_never_reused(dtype):
    kept = []
    for value in range(12):
        result = nf.max(np.array([value], dtype))
        assert (result, type(result)) == (value, dtype)
        if value % 3 == 0:
            kept.append(memoryview(result) if value % 2 else result)
    assert [np.asarray(result).item() for result in kept] == [0, 3, 6, 9]
