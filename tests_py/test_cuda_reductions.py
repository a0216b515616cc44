"""Each reduction kernel, with each fold and element width, on shapes that reach all of its branches."""

import numpy as np
import pytest

import ndfold
from driver import gpu, oracle
from driver.arrays import BFLOAT16, DTYPES, sample
from driver.compare import assert_same, bits
from driver.layouts import contiguous, cropped, fortran, reversed_, stepped
from driver.reductions import check, sample_for
from ndfold._cuda import launched, tuning

# Low enough that a few thousand elements are shared between blocks, and a short row is not staged.
SMALL = {
    "reduce.share_bytes": 1024,
    "reduce.merged_one_in": 1,
    "reduce.even_slab_bytes": 32,
    "reduce.uneven_slab_bytes": 300,
    "reduce.column_rows": 4,
}

# Shapes, axes and layouts for which each kernel is chosen, whatever the element type.
REACHES = {
    "reduce_rows": [
        ((40_003,), None, contiguous),  # one slice, in pieces
        ((3, 9001), 1, reversed_),
        ((37, 333), 1, contiguous),  # several slices to a block, each starting elsewhere in a pack
        ((70, 64), 1, contiguous),
        ((45, 3, 515), (0, 2), cropped),  # several runs to a share
        ((2, 3, 2, 2, 35), (1, 4), cropped),
    ],
    "reduce_columns": [
        ((7001, 3), 0, contiguous),  # whole rows, which end inside a load
        ((2, 1501, 13), 1, reversed_),
        ((150, 272), 0, contiguous),
        ((3, 8195), 0, contiguous),  # a last tile narrower than a load
        ((2, 70, 301), 1, cropped),
        ((5, 2, 21, 259), (0, 2), contiguous),
    ],
    "reduce_slabs": [
        ((6001, 3), 1, contiguous),
        ((300, 2), 1, reversed_),
        ((1100, 17), 1, contiguous),
        ((130, 41, 5), 1, contiguous),
        ((7, 3), 0, contiguous),
    ],
    "reduce_strided": [
        ((9001,), None, stepped),
        ((37, 333), 1, stepped),
        ((333, 37), 0, stepped),
        ((2,) * 11, (0, 2, 4, 6, 8, 10), contiguous),
    ],
}
every_kernel = pytest.mark.parametrize("kernel", REACHES)


@pytest.fixture(autouse=True)
def small_thresholds():
    with tuning(SMALL):
        yield


def check_kernel(nf, kernel, name, element, values=sample_for, **options):
    for shape, axis, layout in REACHES[kernel]:
        launched()
        check(nf, name, values(name, element, shape), axis, layouts=[layout], **options)
        reducers = {instance.partition("<")[0] for instance in launched()} - {"copy_strided"}
        assert reducers == {kernel}, (shape, axis)


def many_ties(name, dtype, shape):
    return sample(dtype, shape, "ties", nan=0.0005)


@every_kernel
@pytest.mark.parametrize(
    ("name", "dtype"),
    [("sum", "f4"), ("sum", "i1"), ("nanvar", "f8"), ("minmax", "f2"), ("nanprod", "c8")],
)
def test_values(nf, kernel, name, dtype):
    check_kernel(nf, kernel, name, dtype)


@every_kernel
def test_ties_go_to_the_first_logical_index(nf, kernel):
    check_kernel(nf, kernel, "argmax", "f4", many_ties)
    check_kernel(nf, kernel, "ismax", "f4", many_ties, dtype=np.float64)


@every_kernel
def test_marking_every_tie(nf, kernel):
    check_kernel(nf, kernel, "ismin", "u1", many_ties, ties="all")


@pytest.mark.parametrize("layout", [fortran, reversed_, stepped])
@pytest.mark.parametrize("axis", [None, (0, 2), 1])
def test_marks_follow_logical_order_in_any_output(nf, axis, layout):
    a = many_ties("ismax", "f4", (6, 5, 35))
    out = layout(np.full(a.shape, 7, np.float32))
    nf.ismax(a, axis, out=out)
    assert_same(out, oracle.expect("ismax", a, axis, dtype=np.float32)[0][0])


@every_kernel
@pytest.mark.parametrize(("name", "dtype"), [("sum", "f4"), ("nanvar", "f8"), ("sum", "i1")])
def test_same_bits_at_any_address(kernel, name, dtype):
    for shape, axis, layout in REACHES[kernel][:3]:
        a = layout(sample_for(name, dtype, shape))
        answers = {bits(gpu.fetch(getattr(ndfold, name)(gpu.place(a, skew=n), axis))) for n in (0, 1, 3)}
        assert len(answers) == 1, (shape, axis)


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [
        ("mean", "f4", {}),
        ("nanstd", BFLOAT16, {"ddof": 1}),
        ("prod", "i4", {"initial": 3}),
        ("max", "c8", {"initial": 1 + 2j}),
        ("all", "?", {}),
        ("nansum", "f4", {"dtype": np.int16}),
        ("var", "f4", {"mean": np.linspace(-1, 1, 37, dtype="f4")}),
    ],
    ids=str,
)
def test_options_under_a_mask(nf, name, dtype, options):
    a = sample_for(name, dtype, (400, 37))
    for where in (sample("?", a.shape), sample("?", (400, 1))[::-1], np.zeros(37, bool)):
        check(nf, name, a, 0, where=where, **options)


@pytest.mark.parametrize(
    ("name", "a", "expected"),
    [
        ("var", 1e9 + np.tile([0.0, 1, 2, 3], 5000), 1.25),
        ("var", 2**62 + np.tile([0, 1, 2, 3], 5000), 1.25),
        ("var", np.full(20_000, 0.1), 0),
        ("var", np.tile([1e308, -1e308], 5000), np.inf),
        ("var", np.r_[np.ones(9000), np.inf], np.nan),
        ("mean", np.full(20_000, 3e38, "f4"), np.float32(3e38)),
        ("sum", np.r_[np.ones(9000), np.inf], np.inf),
        ("prod", np.repeat([2.0**-1000, 2.0**1000], 5000), 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_values_that_plain_arithmetic_gets_wrong(nf, name, a, expected):
    np.testing.assert_equal(getattr(nf, name)(a), expected)


def test_variance_beside_an_outlying_pivot(nf):
    a = sample("f8", (30_000,))
    a[0] = 1e7
    check(nf, "var", a)


def test_all_nan_slice_has_no_index(nf):
    a = sample("f4", (5, 400))
    a[3] = np.nan
    with pytest.raises(ValueError, match="All-NaN"):
        nf.nanargmax(a, 1)


@pytest.mark.parametrize("dtype", DTYPES)
def test_out_of_another_type_is_rounded_once(nf, dtype):
    # The first two lie just past a tie of float16 and of bfloat16, and on it once rounded to float32.
    a = np.array([1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40, -3.7, 1e30, -1e30, np.nan, 0])
    out = stepped(np.zeros(a.shape, dtype))
    nf.max(a[:, None], 1, out=out)
    expected = oracle.cast(a, dtype)
    if dtype == BFLOAT16:
        expected[1] = 1 + 2**-7
    assert_same(out, expected)


def test_more_than_four_billion_elements(request):
    if request.config.getoption("device") == "simulator":
        pytest.skip("takes minutes without a GPU")
    a = np.zeros(2**32 + 9, np.uint8)
    a[-1] = 1
    assert gpu.fetch(ndfold.argmax(gpu.place(a))) == 2**32 + 8
