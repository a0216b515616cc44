"""Bad input raises NumPy's exception type, names the cause, and writes nothing."""

import numpy as np
import pytest
from numpy.exceptions import AxisError

from driver import oracle
from driver.reductions import EXTREMES, FUNCTIONS, INDICES, MARKS, SPREADS

A = np.arange(6.0).reshape(2, 3)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(
    ("axis", "error", "cause"),
    [
        (2, AxisError, "axis 2"),
        (-3, AxisError, "axis -3"),
        ((0, 5), AxisError, "axis 5"),
        ((0, 0), ValueError, "axis"),
        ((1, -1), ValueError, "axis"),
        ((0,) * 100, ValueError, "ax[ie]s"),
        (2**32, (ValueError, OverflowError), None),
        (2**70, (ValueError, OverflowError), None),
        (1.0, TypeError, "integer"),
        (True, TypeError, "integer"),
        ("0", TypeError, "integer"),
        ((0, None), TypeError, "integer"),
    ],
)
def test_bad_axis(nf, name, axis, error, cause):
    with pytest.raises(error, match=cause):
        getattr(nf, name)(A, axis)


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", ["O", "U3", "S2", "V2", "f4,i4", "g", "G", "T"])
def test_unsupported_element_type(nf, dtype):
    a = np.zeros(3, dtype)
    for name in ("sum", "var", "any"):
        with pytest.raises(TypeError) as raised:
            getattr(nf, name)(a)
        assert str(a.dtype) in str(raised.value)
    with pytest.raises(TypeError):
        nf.sum(A, dtype=dtype)
    with pytest.raises(TypeError):
        nf.sum(A, 0, out=a)


@pytest.mark.parametrize("name", [n for n in FUNCTIONS if n != "count_nonzero" and "minmax" not in n])
def test_bad_out(nf, name):
    ((good, _),) = oracle.expect(name, A, 0)
    for shape in [(), (1,), (4,), (1, 3), (3, 2)]:
        out = np.ones(shape, good.dtype)
        with pytest.raises(ValueError, match="out"):
            getattr(nf, name)(A, 0, out=out)
        assert (out == 1).all()
    with pytest.raises(TypeError, match="out"):
        getattr(nf, name)(A, 0, out=good.tolist())


@pytest.mark.host_only
@pytest.mark.parametrize("name", ["sum", "max", "argmax", "var", "ismax"])
def test_read_only_out(nf, name):
    out = np.ones_like(oracle.expect(name, A, 0)[0][0])
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        getattr(nf, name)(A, 0, out=out)
    assert (out == 1).all()


def test_one_bad_out_of_minmax_spares_the_other(nf):
    out = (np.full(3, 9.0), np.full(4, 9.0))
    with pytest.raises(ValueError, match="out"):
        nf.minmax(A, 0, out=out)
    assert (out[0] == 9).all()


@pytest.mark.parametrize("name", [*EXTREMES, *INDICES, *MARKS, "ptp"])
def test_empty_slice_without_identity(nf, name):
    with pytest.raises(ValueError, match=r"empty|zero-size"):
        getattr(nf, name)(np.zeros((0, 3)), 0)


@pytest.mark.parametrize("rows", [3, 30_000])
@pytest.mark.parametrize("name", ["nanargmin", "nanargmax"])
def test_all_nan_slice_has_no_index(nf, name, rows):
    a, out = np.ones((rows, 20)), np.full(rows, -7)
    a[-1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        getattr(nf, name)(a, 1, out=out)
    assert (out == -7).all()


BYTES = A.astype("i1")
REFUSED_LIKE_NUMPY = [
    ("sum", A, {"where": A}, "where"),
    ("sum", A, {"where": np.ones(4, bool)}, "where"),
    ("mean", A, {"where": np.ones((2, 2, 3), bool)}, "where"),
    ("max", A, {"where": A > 1}, "initial"),
    ("nanmin", A, {"where": A > 1}, "initial"),
    ("sum", A, {"initial": [1, 2]}, "initial"),
    ("sum", A, {"initial": 1j}, "complex"),
    ("max", BYTES, {"initial": 1000}, "1000"),
    ("max", BYTES.view("u1"), {"initial": -1}, "-1"),
    ("max", BYTES, {"initial": np.nan}, "NaN"),
    ("max", BYTES, {"initial": np.inf}, "[Ii]nf"),
    ("sum", BYTES, {"initial": 2**63}, "initial"),
    ("sum", A, {"dtype": "no such type"}, "no such type"),
    ("nanmean", A, {"dtype": "i4"}, "dtype"),
    ("nanvar", A, {"dtype": "i4"}, "dtype"),
    ("var", A, {"mean": np.ones(2)}, "mean"),
    ("var", A, {"ddof": "1"}, None),
    ("ptp", A > 1, {}, "bool"),
    ("argmax", A, {}, "out"),
    ("max", A, {"dtype": "f8"}, "dtype"),
    ("mean", A, {"initial": 0}, "initial"),
    ("sum", A, {"axes": 0}, "axes"),
    *((name, A, {"ddof": 1, "correction": 1}, "correction") for name in SPREADS),
]


@pytest.mark.parametrize(("name", "a", "options", "cause"), REFUSED_LIKE_NUMPY)
def test_bad_option(nf, name, a, options, cause):
    kinds = (TypeError, ValueError, OverflowError)
    with pytest.raises(kinds) as numpys:
        getattr(np, name)(a, 0, out=np.ones(3, a.dtype), **options)
    out = np.ones(3, a.dtype)
    with pytest.raises(next(kind for kind in kinds if isinstance(numpys.value, kind)), match=cause):
        getattr(nf, name)(a, 0, out=out, **options)
    assert (out == 1).all()


@pytest.mark.parametrize("name", MARKS)
def test_unknown_ties(nf, name):
    with pytest.raises(ValueError, match="last"):
        getattr(nf, name)(A, ties="last")


@pytest.mark.host_only
def test_bad_calls(nf):
    for call in (nf.sum, lambda: nf.sum(A, 0, axis=0), lambda: nf.count_nonzero(A, 0, True)):
        with pytest.raises(TypeError, match="argument"):
            call()
    with pytest.raises(ValueError, match="inhomogeneous"):
        nf.sum([[1, 2], [3]])


@pytest.mark.host_only
def test_a_subclass_with_units_is_not_stripped_in_silence(nf):
    class Metres(np.ndarray):
        def __array_function__(self, function, types, args, kwargs):
            return NotImplemented

    with pytest.raises(TypeError, match="Metres"):
        nf.sum(A.view(Metres))
