"""dtype, out, where, initial, ddof, correction, mean and ties."""

import numpy as np
import pytest

from driver import layouts, oracle
from driver.arrays import BFLOAT16, DTYPES, FLOATS, INEXACT, INTEGERS, every_axis, reduced_shape, sample
from driver.compare import assert_same
from driver.layouts import LAYOUTS
from driver.reductions import (
    EXTREMES,
    FUNCTIONS,
    INDICES,
    MARKS,
    MOMENTS,
    SPREADS,
    TOTALS,
    TRUTHS,
    assert_meets,
    check,
    described,
    sample_for,
)

WITH_OUT = [name for name in FUNCTIONS if name != "count_nonzero" and "minmax" not in name]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["sum", "nansum", "prod", "mean", *MARKS])
def test_dtype_from_every_element_type(nf, name, dtype):
    for element in DTYPES:
        # Every type holds these exactly, so it does not matter when they are cast.
        a = sample("u1", (3, 9), "ties").astype(element)
        for axis in (None, 0, 1):
            check(nf, name, a, axis, dtype=dtype)


@pytest.mark.parametrize("name", [*TOTALS, *MOMENTS])
def test_a_wider_dtype_gives_its_accuracy(nf, name):
    for element in ("f2", BFLOAT16, "f4"):
        for axis in (None, 0, 1):
            check(nf, name, sample_for(name, element, (300, 70)), axis, dtype=np.dtype("f8"))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_an_integer_dtype_wraps_integers_and_saturates_floats(nf, dtype):
    for element in INTEGERS:
        check(nf, "sum", sample(element, (40, 50)), 1, dtype=dtype)
    floats = np.array([np.nan, -3.9, 2.9, 1e30, -1e30, np.inf, -np.inf])
    check(nf, "sum", floats[:, None], 1, dtype=dtype)
    check(nf, "sum", np.full(100, 0.75), dtype=dtype)


@pytest.mark.parametrize("dtype", [float, "float32", np.int16, np.dtype("u8"), complex, int, np.longlong])
def test_spellings_of_dtype(nf, dtype):
    assert_same(nf.sum(np.arange(5), dtype=dtype), np.sum(np.arange(5), dtype=dtype))


@pytest.mark.parametrize("name", WITH_OUT)
def test_out_in_every_layout(nf, name):
    for dtype in ("f4", "i8", "c16"):
        a = sample_for(name, dtype, (9, 12, 35))
        for axis in (None, 0, 2, (0, 1)):
            expected = oracle.expect(name, a, axis)
            for layout in LAYOUTS:
                out = layout(np.ones_like(expected[0][0]))
                with described(name, a, axis, "out", layout):
                    assert getattr(nf, name)(a, axis, out=out) is out
                    assert_meets(out.astype(out.dtype.newbyteorder("="))[()], expected)


@pytest.mark.parametrize("name", [name for name in WITH_OUT if name not in MARKS])
def test_out_with_keepdims_leaves_its_neighbours_alone(nf, name):
    a = sample_for(name, "f8", (12, 9, 35))
    for axis in (0, 1, 2):
        expected = oracle.expect(name, a, axis, keepdims=True)
        whole = np.ones(np.add(expected[0][0].shape, 2), expected[0][0].dtype)
        out = whole[1:-1, 1:-1, 1:-1]
        assert_meets(getattr(nf, name)(a, axis, out=out, keepdims=True), expected)
        out[...] = 1
        assert (whole == 1).all()


@pytest.mark.parametrize("out_type", ["i2", "i8", "u1", "f2", "f4", "f8", ">f4", "c16"])
@pytest.mark.parametrize("name", ["sum", "prod", "mean", "min", "max", "nansum", "nanmax", "ptp", "any"])
def test_out_of_another_type(nf, name, out_type):
    for element in ("i1", "i8", "f4", "f8"):
        a = sample("u1", (2, 70), "ties").astype(element)
        out = np.ones(70, out_type)
        if name == "ptp" and not np.can_cast(element, out_type, "same_kind"):
            with pytest.raises(TypeError, match="same_kind"):
                nf.ptp(a, 0, out=out)
            continue
        assert getattr(nf, name)(a, 0, out=out) is out
        assert (out == getattr(np, name)(a, 0).astype(out_type)).all()


def test_out_of_another_type_for_indices_spreads_and_marks(nf):
    a = sample("f4", (100, 30))
    for name in INDICES:
        assert_same(getattr(nf, name)(a, 0, out=np.ones(30, "i2")), getattr(np, name)(a, 0).astype("i2"))
    for name in SPREADS:
        assert getattr(nf, name)(a, 0, out=np.ones(30)) == pytest.approx(
            getattr(np, name)(a.astype(float), 0)
        )
    assert_same(nf.ismax(a, 0, out=np.ones(a.shape)), (a == a.max(0)).astype(float))


def test_out_of_minmax_is_a_pair(nf):
    a, out = sample("f4", (5, 40)), (np.ones(40, "f4"), np.ones(80, "f8")[::2])
    low, high = nf.minmax(a, 0, out=out)
    assert low is out[0]
    assert high is out[1]
    assert_same(out, (a.min(0), a.max(0).astype("f8")))


@pytest.mark.host_only
@pytest.mark.parametrize("side", [7, 700])
@pytest.mark.parametrize("name", ["sum", "mean", "var", "max", "nanmin", "ptp", "argmax"])
def test_out_inside_the_input(nf, name, side):
    original = sample("i8" if name == "argmax" else "f8", (side, side))
    parts = [np.s_[0], np.s_[-1, ::-1], np.s_[:, 0], np.s_[::-1, side // 2]]
    for axis in (0, 1):
        expected = oracle.expect(name, original, axis)
        for part in parts:
            a = original.copy()
            assert_meets(getattr(nf, name)(a, axis, out=a[part]), expected)
            a[part] = original[part]
            assert_same(a, original)


@pytest.mark.host_only
@pytest.mark.parametrize("ties", ["first", "all"])
@pytest.mark.parametrize("view", [lambda a: a, np.transpose, np.flip], ids=["same", "transposed", "flipped"])
def test_marks_written_over_their_input(nf, view, ties):
    for axis in (None, 0, 1):
        a = sample("f4", (400, 400), "ties")
        expected = oracle.expect("ismax", a, axis, dtype=a.dtype, ties=ties)
        assert_meets(nf.ismax(a, axis, dtype=a.dtype, ties=ties, out=view(a)), expected)


@pytest.mark.host_only
def test_out_over_where_or_mean(nf):
    a, where = sample("f8", (600, 600), "mostly_zero"), sample("?", (600, 600), seed=1)
    expected = oracle.expect("any", a, 1, where=where)
    assert_meets(nf.any(a, 1, where=where, out=where[-1]), expected)
    mean = sample("f8", (600, 1))
    expected = oracle.expect("var", a, 1, mean=mean)
    assert_meets(nf.var(a, 1, mean=mean, out=mean[::-1, 0]), expected)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", [*TOTALS, *MOMENTS, *EXTREMES, *TRUTHS])
def test_where(nf, name, dtype):
    a = sample_for(name, dtype, (4, 6, 45))
    options = {"initial": 1} if name in EXTREMES else {}
    masks = [sample("?", shape, seed=1) for shape in (a.shape, (45,), (4, 1, 1))]
    for where in (*masks, layouts.all_at_once(masks[0]), False):
        for axis in (None, 0, 2, (0, 1)):
            check(nf, name, a, axis, where=where, layouts=[None, layouts.fortran], **options)


@pytest.mark.parametrize("name", [*TOTALS, *MOMENTS, *EXTREMES])
def test_where_hides_nan_and_infinity(nf, name):
    options = {"initial": 1} if name in EXTREMES else {}
    for dtype in FLOATS:
        a, where = sample(dtype, (300, 310), "factors"), sample("?", (300, 310), seed=1)
        a[~where] = np.resize([np.nan, np.inf, -np.inf], (~where).sum())
        for axis in (None, 0, 1):
            check(nf, name, a, axis, where=where, **options)


@pytest.mark.parametrize("name", ["sum", "max", "mean", "any"])
def test_where_true_is_the_default(nf, name):
    a = sample("f8", 50)
    assert_same(getattr(nf, name)(a, where=True), getattr(nf, name)(a))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", TOTALS + EXTREMES)
def test_initial(nf, name, dtype):
    for shape in [(5, 40), (0, 3), (0, 0)]:
        a = sample_for(name, dtype, shape)
        for initial in (0, 3, np.float32(2), *([np.nan, -0.5] if dtype in INEXACT else [])):
            for axis in (None, 0, 1, ()):
                check(nf, name, a, axis, initial=initial)


def test_initial_counts_once_and_keeps_all_its_bits(nf):
    assert nf.sum(np.zeros(3_000_001, "i4"), initial=2**62 + 1) == 2**62 + 1
    assert nf.prod(np.ones(3_000_001, "f4"), initial=3) == 3
    assert nf.max(np.zeros(4, "u8"), initial=2**64 - 1) == 2**64 - 1
    assert nf.min(np.zeros(4, "i8"), initial=-(2**63)) == -(2**63)
    assert nf.max(np.zeros(4, "i1"), initial=7.9) == 7
    assert nf.sum(np.ones(4, "c8"), initial=2j) == 4 + 2j
    assert nf.nanmax(np.full(40, np.nan), initial=3) == 3
    assert nf.min(np.ones(4), initial=-np.inf) == -np.inf


@pytest.mark.parametrize("key", ["ddof", "correction"])
@pytest.mark.parametrize("name", SPREADS)
def test_degrees_of_freedom(nf, name, key):
    for dtype in ("i2", "f2", "f4", "f8", "c16"):
        a = sample_for(name, dtype, (4, 37))
        a[:, 0] = 1
        for value in (1, 0.5, -1, 4, 5):
            for axis in (None, 0, 1):
                check(nf, name, a, axis, **{key: value})


@pytest.mark.parametrize("name", SPREADS)
def test_a_given_mean(nf, name):
    for dtype in ("f4", "f8", "c16"):
        a = sample_for(name, dtype, (5, 6, 40))
        for axis in every_axis(3):
            mean = sample(dtype, reduced_shape(a.shape, axis, keepdims=True), seed=1)
            check(nf, name, a, axis, mean=mean, layouts=LAYOUTS[:2])
            check(nf, name, a, axis, mean=layouts.all_at_once(mean), ddof=1, where=a.real > -1)
    assert getattr(nf, name)(np.array([1, 3]), mean=1) == getattr(np, name)([1, 3], mean=1)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", MARKS)
def test_all_ties_are_marked(nf, name, dtype):
    a = sample(dtype, (5, 6, 40), "ties", nan=0.02)
    for axis in every_axis(3):
        check(nf, name, a, axis, ties="all", layouts=LAYOUTS)


@pytest.mark.host_only
def test_arguments_in_numpy_order(nf):
    a = np.arange(1.0, 7).reshape(2, 3)
    positional = {
        ("sum", "prod", "nansum", "nanprod"): (1, "f4", None, True, 2, a > 1),
        ("mean", "nanmean"): (1, "f4", None, True),
        ("var", "std", "nanvar", "nanstd"): (1, "f4", None, 1, True),
        ("min", "max", "nanmin", "nanmax"): (1, None, True, 2, a > 1),
        ("ptp", "any", "all"): (1, None, True),
        ("argmin", "argmax", "nanargmin", "nanargmax"): (np.int8(1), None),
    }
    for names, args in positional.items():
        for name in names:
            assert_same(getattr(nf, name)(a, *args), getattr(np, name)(a, *args))


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", ["f2", "f4", "c8", "i2"])
def test_only_a_python_number_as_mean_has_no_say_in_the_dtype(nf, dtype):
    a = np.array([1, 3], dtype)
    means = [1, 1.0, True, np.float64(1), np.array(1.0), np.int8(1), np.int64(1), np.ones(1, "i4"), [1.0]]
    for mean in [*means, 1j, np.complex128(1j)] if dtype == "c8" else means:
        for where in (True, [True, True]):
            expected = np.var(a, mean=mean)
            result = nf.var(a, mean=mean, where=where)
            assert (result.dtype, result) == (expected.dtype, pytest.approx(expected))
