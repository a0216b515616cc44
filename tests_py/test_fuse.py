"""Fused functions give what the same steps give one by one."""

import collections
import dataclasses
import gc
import itertools
import pickle
import sys
import threading
import types
import weakref

import cloudpickle
import numpy as np
import pandas as pd
import pytest

import ndfold
import ndfold as nf
from driver.arrays import BFLOAT16, every_axis, sample
from driver.compare import assert_same, bits
from driver.elementwise import assert_near
from driver.layouts import GUARDED, LAYOUTS
from fresh import run_fresh

EXACT = ["min", "max", "minmax", "ptp", "argmin", "argmax", "any", "all", "count_nonzero", "ismax", "median"]
EXACT += ["nanmax", "nanargmin", "nanmedian"]
ROUNDED = ["sum", "mean", "var", "std", "nansum", "nanmean", "nanstd", "logsumexp"]
EXPRESSIONS = [
    lambda a, b: (a - b) ** 2,
    lambda a, b: a * b + a,  # an FMA would round differently
    lambda a, b: abs(a) / (1 + b * b) - 3,
    lambda a, b: np.where((a > b) & ~(b == 0) | (a < -3) ^ (b >= 1), a, -b),
    lambda a, b: np.sqrt(np.maximum(a, 0)).astype("f8") * np.float32(0.1) + (2 - b),
    lambda a, b: np.clip(+a, b, 2) * (a <= b) + np.isnan(a),
]


@pytest.mark.every_tier
@pytest.mark.parametrize("expression", EXPRESSIONS)
@pytest.mark.parametrize("dtypes", [("f4", "f4"), ("f2", "f2"), ("i2", "f8")], ids="-".join)
def test_each_step_rounds_as_it_would_alone(nf, expression, dtypes):
    fused = nf.fuse(expression)
    for shapes in [((5003,), (5003,)), ((40, 77), (77,)), ((900, 5), (900, 1)), ((), (3,))]:
        for seed in (0, 2):  # the second call is a replay
            a, b = (sample(t, s, seed=seed + i) for i, (t, s) in enumerate(zip(dtypes, shapes, strict=True)))
            with np.errstate(all="ignore"):
                assert_same(fused(a, b), expression(a, b))


def test_bfloat16_rounds_after_every_step(nf):
    a, b = sample(BFLOAT16, 999), sample(BFLOAT16, 999, seed=1)
    assert_same(nf.fuse(lambda a, b: abs(a * b - a) / b)(a, b), abs(a * b - a) / b)


def reduce_both_ways(nf, name, a, b, *args, **options):
    function = getattr(ndfold, name)
    fused = nf.fuse(lambda a, b: function(abs(a - b), *args, **options))(a, b)
    alone = getattr(nf, name)(np.abs(a - b), *args, **options)
    if name in ROUNDED:
        assert_near(fused, alone, 8)
    else:
        assert_same(fused, alone)


@pytest.mark.parametrize("name", EXACT + ROUNDED)
def test_an_expression_feeds_every_reduction(nf, name, request):
    a = sample("f4", (13, 150, 9), nan=0.001 if name.startswith("nan") else 0)
    others = [sample("f4", shape, seed=1) for shape in (a.shape, (150, 1), (13, 1, 9))]
    cases = list(itertools.product(others, every_axis(3)))
    for b, axis in cases[12:13] if request.config.getoption("device") else cases:
        if not (name == "nanargmin" and axis == ()):
            reduce_both_ways(nf, name, a, b, axis=axis)


SELECTIONS = [
    *(
        ("nth_element", 2),
        ("argnth_element", -2),
        ("top_k", 3),
        ("quantile", (0.1, 0.9)),
        ("nanpercentile", 30),
    ),
]


@pytest.mark.parametrize(("name", "rank"), SELECTIONS)
@pytest.mark.parametrize("shape", [(700, 7), (20, 3000), (3, 300_001)], ids=str)
def test_an_expression_feeds_every_selection(nf, name, rank, shape, request):
    if request.config.getoption("device") and shape[0] != 20:
        pytest.skip("the GPU's own tests reach its other routes")
    for dtype, axis in itertools.product(["f4", "i2"], [0, 1]):
        a = sample(dtype, shape)
        for b in (a[::-1], a[:, :1]):
            reduce_both_ways(nf, name, a, b, rank, axis=axis)


@pytest.mark.parametrize("shape", [(50, 9), (2, 70_001)], ids=str)
def test_an_expression_can_be_partitioned(nf, shape):
    a = sample("f8", shape)
    parted, order = nf.fuse(lambda a: (ndfold.partition(-a, 4), ndfold.argpartition(-a, 4)))(a)
    for result in (parted, np.take_along_axis(-a, order, 1)):
        assert_same(np.sort(result[:, :4]), np.sort(-a)[:, :4])
        assert_same(np.sort(result), np.sort(-a))


@pytest.mark.host_only
@pytest.mark.parametrize("layout", LAYOUTS + GUARDED)
@pytest.mark.parametrize("shape", [(300, 130), (9000, 3), (3, 9000), (6, 7, 5, 40)], ids=str)
def test_operands_in_every_layout(nf, layout, shape):
    a, b = sample("i4", shape, "ties"), sample("f8", shape, "ties", seed=1)
    for axis, name in itertools.product([None, 0, -1], ["sum", "argmax", "median"]):
        reduce_both_ways(nf, name, layout(a), b, axis=axis)
        reduce_both_ways(nf, name, layout(a), layout(b[:1]), axis=axis)


@pytest.mark.host_only
def test_the_same_bits_on_any_number_of_threads(nf, set_threads):
    a, rmse = sample("f4", (900, 1001)), nf.fuse(lambda a, b: ndfold.sqrt(ndfold.mean((a - b) ** 2, axis=0)))
    results = set()
    for threads in (1, 2, 5):
        set_threads(threads)
        results.add(bits(rmse(a, a[:, :1])))
    assert len(results) == 1


def test_reductions_are_used_again(nf):
    def standardized(x):
        centred = x - ndfold.mean(x, axis=1, keepdims=True)
        spread = ndfold.sqrt(ndfold.mean(centred**2, axis=1, keepdims=True))
        low, high = ndfold.minmax(centred / spread)
        return centred / spread, high - low, ndfold.top_k(-centred, 2).indices

    fused = nf.fuse(standardized)
    for seed in range(2):
        x = sample("f8", (30, 200), seed=seed)
        scaled, width, lowest = fused(x)
        np.testing.assert_allclose(scaled, (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True), 1e-9)
        assert width == np.ptp(scaled)
        assert_same(lowest, np.argsort(x, kind="stable")[:, :2])


def test_options_may_be_fused_too(nf):
    @nf.fuse
    def spread_of_positives(x):
        mean = ndfold.mean(2 * x, axis=1, keepdims=True, where=x > 0)
        return ndfold.var(2 * x, axis=1, mean=mean, where=x > 0), ndfold.sum(x, where=x[0] > 0)

    if nf is not ndfold:
        pytest.skip("a DeviceArray has no views")
    for seed in range(2):
        x = sample("f8", (30, 200), seed=seed)
        variance, total = spread_of_positives(x)
        np.testing.assert_allclose(variance, np.var(2 * x, axis=1, where=x > 0), 1e-12)
        np.testing.assert_allclose(total, x[:, x[0] > 0].sum(), 1e-12)


@pytest.mark.host_only
def test_what_a_function_may_ask_of_an_array(nf):
    def distances(a, b, *, weights):
        apart = (a[:, None, :] - b.T[None]) * weights
        assert (apart.shape, apart.ndim, apart.size, len(apart)) == ((5, 4, 3), 3, 60, 5)
        assert (a.dtype, apart.dtype, (a > 0).dtype, (a * 2.0).dtype) == ("f4", "f8", bool, "f4")
        total = apart * apart
        alias = total
        total += 1
        return {"nearest": alias.sum(-1).argmin(axis=1), "given": [a, 3]}

    a, b, weights = sample("f4", (5, 3)), sample("f4", (3, 4)), np.arange(3.0)
    for _ in range(2):
        result = nf.fuse(distances)(a, b, weights=weights)
        assert_same(result["nearest"], distances(a, b, weights=weights)["nearest"])
        assert result["given"][0] is a
        assert result["given"][1] == 3


@pytest.mark.host_only
def test_fused_functions_nest_and_take_outside_arrays(nf):
    weights = np.arange(4.0)
    weighted = nf.fuse(lambda x: (weights * 2) * x + [1, 2, 3, 4])
    total = nf.fuse(lambda x: nf.sum(weighted(x - 1)))
    assert total(np.full(4, 2.0)) == 22
    weights[0] = 10
    assert total(np.full(4, 2.0)) == 42


@pytest.mark.host_only
def test_the_body_runs_once_for_each_signature(nf, capsys):
    @nf.fuse
    def scaled(x, factor, axis=None):
        print("ran")
        return ndfold.sum(x * factor, axis)

    x = np.ones((2, 3), "f4")
    calls = [
        (x, 2),
        (x + 1, 2),
        (x, 2.0),
        (x, 0.0),
        (x, -0.0),
        (x, 2, 1),
        (x[:1], 2),
        (x.astype("i1"), 2),
        (x, 2),
    ]
    for args in calls:
        assert bits(scaled(*args)) == bits(np.sum(args[0] * args[1], *args[2:]))
    assert capsys.readouterr().out.count("ran") == len(calls) - 2


SCALE = 2


def helper(x):
    return x * SCALE


@pytest.mark.host_only
def test_nothing_outside_goes_stale(nf, monkeypatch):
    x, offset, settings, table = np.ones(3), 1, types.SimpleNamespace(gain=1), [1]
    functions = [
        *(lambda x: x * SCALE, lambda x: helper(x), lambda x: x + offset),
        *(lambda x: x * settings.gain, lambda x: x * table[0], lambda x, box=table: x * box[0]),
        lambda x: x * sys.modules[__name__].SCALE,
    ]
    fused = [nf.fuse(function) for function in functions]
    from_argument, drawn = nf.fuse(lambda x, s: x * s.gain), nf.fuse(lambda x: x * np.random.rand())
    for value in (2, 3):
        monkeypatch.setitem(globals(), "SCALE", value)
        offset = settings.gain = table[0] = value
        for function, fast in zip(functions, fused, strict=True):
            assert_same(fast(x), function(x))
        assert from_argument(x, settings)[0] == value
    assert drawn(x)[0] != drawn(x)[0]


@pytest.mark.host_only
def test_no_array_is_kept(nf):
    fused, x = nf.fuse(lambda x: (x - x.mean()) * 2), np.ones(5)
    alive = weakref.ref(x)
    gc.disable()
    try:
        fused(x), fused(x)
        del x
        assert alive() is None
    finally:
        gc.enable()


@pytest.mark.host_only
def test_from_several_threads_at_once(nf):
    fused, wrong = nf.fuse(lambda x, k: ndfold.sum((x - k) ** 2)), []

    def work(k):
        x = np.full(50_000, 7 * k)
        wrong.extend(k for i in range(100) if fused(x, i % 3) != x.size * (7 * k - i % 3) ** 2)

    threads = [threading.Thread(target=work, args=(k,)) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong


@nf.fuse
def energy(x):
    return nf.sum(x * x)


@pytest.mark.host_only
def test_a_function_can_be_sent_to_another_process():
    x, local = np.arange(3), nf.fuse(lambda x: nf.sum(x + 1))
    assert (energy(x), local(x)) == (5, 6)
    assert pickle.loads(pickle.dumps(energy)) is energy
    assert pickle.loads(cloudpickle.dumps(local))(x) == 6


@dataclasses.dataclass(frozen=True, slots=True)
class Record:
    doubled: object


@pytest.mark.host_only
@pytest.mark.parametrize("kind", [Record, types.SimpleNamespace, collections.OrderedDict])
def test_results_inside_records(kind):
    fused = nf.fuse(lambda x: kind(doubled=nf.sum(2 * x)))
    assert [fused(np.full(2, k)) for k in (1, 2)] == [kind(doubled=4), kind(doubled=8)]


@pytest.mark.host_only
def test_scalars_are_rebound_and_plus_copies():
    def halved(x):
        total = before = nf.sum(x)
        total /= 2
        return total, before, +x, np.size(x + 1), x[0].dtype

    x = np.arange(4)
    total, before, copy, *facts = nf.fuse(halved)(x)
    assert (total, type(total), before, copy.tolist(), facts) == (
        3,
        np.float64,
        6,
        [0, 1, 2, 3],
        [4, x.dtype],
    )
    assert not np.shares_memory(copy, x)


@pytest.mark.host_only
def test_masked_arrays_and_series_as_operands():
    weights, x = np.ma.masked_equal([2, 0, 3], 0), pd.Series([1, 4, 9], index=[2, 1, 0])
    assert nf.fuse(lambda y: y * weights + y[0])(x).tolist() == [3, None, 28]
    assert nf.fuse(lambda y: x - y)(np.ones(3)).tolist() == [0, 3, 8]


@pytest.mark.host_only
@pytest.mark.parametrize("make", [list, np.array])
@pytest.mark.parametrize("n", [3, 50_000])
def test_an_outside_array_may_change_only_once_its_expression_is_computed(make, n):
    @nf.fuse
    def rounds(x, reduce):
        buffer, total = make([0] * n), 0
        for k in (1, 2):
            buffer[:] = [k] * n
            total = total + reduce(x * buffer)
        return total

    assert rounds(np.ones(n), nf.sum) == 3 * n
    with pytest.raises(TypeError, match="changed after a fused expression took it"):
        rounds(np.ones(n), abs)


def add_in_place(x):
    x += 1


def assign(x):
    x[0] = 1


REFUSED = [
    (TypeError, "cannot branch", lambda x: x if x.sum() > 0 else -x),
    (TypeError, "cannot branch", lambda x: max(x, 0)),
    (TypeError, "numpy.cumsum cannot be fused", lambda x: np.cumsum(x)),
    (TypeError, "numpy.tan cannot be fused", lambda x: np.tan(x)),
    (TypeError, "numpy.add.reduce cannot be fused", lambda x: np.add.reduce(x)),
    (TypeError, "operator // cannot be fused", lambda x: 2 // x),
    (TypeError, "'reshape' cannot be fused", lambda x: x.reshape(2, 3)),
    (TypeError, "values out of an array cannot be fused", lambda x: float(x.sum())),
    (TypeError, "values out of an array cannot be fused", lambda x: np.asarray(x)),
    (TypeError, "a list of arrays cannot be fused", lambda x: ndfold.mean([x, x], 0)),
    (TypeError, "indexing by an array", lambda x: x[x > 0]),
    (TypeError, "indexing of an expression", lambda x: (x + 1)[1:]),
    (TypeError, "out of add cannot be fused", lambda x: ndfold.add(x, 1, out=np.empty(6))),
    (TypeError, "where of add cannot be fused", lambda x: ndfold.add(x, 1, where=x > 0)),
    (TypeError, "cannot be changed", add_in_place),
    (TypeError, "assigning to elements", assign),
    (TypeError, "bitwise_and is not defined for float64", lambda x: x & x),
    (ValueError, "could not be broadcast", lambda x: (x + x.max(keepdims=True) * 0) + ndfold.top_k(x, 2)[0]),
    (ValueError, "negative integer powers", lambda x: ndfold.sum(2 ** (1 - x.astype(int)))),
    (np.exceptions.AxisError, "axis 1", lambda x: ndfold.sum(x * 2, axis=1)),
]


@pytest.mark.parametrize(("kind", "message", "function"), REFUSED)
def test_what_cannot_be_fused_says_so(nf, kind, message, function):
    with pytest.raises(kind, match=message):
        nf.fuse(function)(np.arange(6.0))


@pytest.mark.host_only
def test_the_limits_of_an_expression(nf):
    def chain(x, steps, distinct=1):
        for i in range(steps):
            x = x + (1 + i % distinct)
        return x

    def all_alive(x):
        powers = list(itertools.accumulate([x] * 500, lambda power, x: power * x))
        return sum(powers[::-1])

    x, fused = np.zeros(300), nf.fuse(chain)
    assert (fused(x, 1024) == 1024).all()
    assert (fused(x, 255, 255) == 255 * 128).all()
    assert (nf.fuse(all_alive)(x + 1) == 500).all()
    assert (nf.fuse(lambda *frames: sum(frames))(*(x + i for i in range(64))) == 63 * 32).all()
    with pytest.raises(ValueError, match="1024 operations on 256 operands, but this one has 5000 on 2"):
        fused(x, 5000)
    with pytest.raises(ValueError, match="has 256 on 257"):
        fused(x, 256, 256)
    with pytest.raises(ValueError, match="may read 64 arrays"):
        nf.fuse(lambda *frames: sum(frames))(*(x + i for i in range(65)))


def kilobytes_for_two_gigabytes():
    import resource

    a, b = np.zeros((2, 16384, 16384), "f4")  # pages that are only read take no memory
    a[5, 7] = 128
    rmse = nf.fuse(lambda a, b: (nf.sqrt(nf.mean((a - b) ** 2, axis=1)), nf.sum(a, where=a > b)))
    rmse(a[:9], b[:9])
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    errors, total = rmse(a, b)
    assert (errors[5], errors.sum(), total) == (1, 1, 128)
    assert nf.logsumexp(a.reshape(-1, 4)[: 1 << 20], axis=1).nbytes == 4 << 20
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)


@pytest.mark.host_only
def test_two_gigabytes_take_no_temporaries():
    assert int(run_fresh(kilobytes_for_two_gigabytes, NDFOLD_NUM_THREADS="2")) < (10 + 4) << 10


def test_small_parts_of_an_expression_give_the_same_bits(nf):
    a, weights = sample("f4", (300, 200)), sample("f2", 200)

    def scaled(a, weights):
        norms = nf.sqrt(nf.sum(nf.square(a), axis=1, keepdims=True))
        terms = nf.multiply(nf.divide(a, norms), nf.exp(weights))
        return terms, nf.max(terms, axis=0), nf.add(norms, 1)

    fused = nf.fuse(scaled)
    for x in (a, a + 1):
        assert bits(fused(x, weights)) == bits(scaled(x, weights))


@pytest.mark.host_only
def test_dask_arrays_stay_lazy(nf):
    da = pytest.importorskip("dask.array")
    a, row = sample("f4", (40, 30)), sample("i2", 30)
    functions = [
        lambda a, row: nf.exp(a),
        lambda a, row: nf.clip(row, 0.5, a),
        lambda a, row: nf.add(a, [1] * 30, where=row > 0),
        nf.fuse(lambda a, row: nf.argmax(abs(a - row), axis=0)),
        nf.fuse(lambda a, row: nf.max(a * 2, axis=1, where=a < row, initial=0)),
        nf.fuse(lambda a, row: a - nf.median(-a, axis=1, keepdims=True)),
    ]
    for function, other in itertools.product(functions, [row, da.from_array(row, 11)]):
        result, wanted = function(da.from_array(a, (13, 7)), other), function(a, row)
        assert (type(result), result.dtype) == (da.Array, wanted.dtype)
        assert_same(result.compute(), wanted)
    with pytest.raises(TypeError, match="out"):
        nf.abs(da.from_array(a), out=a)
