"""Expressions on the GPU beside the CPU: each primitive, cast, kind of operand and consuming kernel."""

import functools
import re

import numpy as np
import pytest

import ndfold
from driver import gpu
from driver.arrays import BFLOAT16, COMPLEX, DTYPES, is_inexact, sample
from driver.compare import assert_same, bits, widened
from driver.elementwise import assert_near, values
from driver.layouts import contiguous, cropped, fortran, reversed_, stepped
from ndfold._cuda import launched, tuning
from test_cuda_reductions import SMALL
from test_cuda_selection import PARTITION_ROUTES, RANK_ROUTES, TOP_ROUTES, route


def chosen(formulas, dtype):
    """One function for all the formulas, of which its first argument picks one, so one kernel is compiled."""

    def choose(which, *args):
        results = [formula(*args).astype(dtype) for formula in formulas]
        return functools.reduce(
            lambda a, i: ndfold.where(which == i, results[i], a), range(len(results)), results[0]
        )

    return choose, np.arange(len(formulas), dtype="u1")[:, None]


def on_first(name):
    return lambda a, b: getattr(ndfold, name)(a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_exact_primitives(nf, dtype):
    names = ["add", "maximum", "minimum", "less", "less_equal", "equal", "not_equal"]
    formulas = []
    if dtype.kind != "b":
        names += ["subtract"]
        formulas += [on_first("negative")]
    if dtype.kind != "c":
        names += ["multiply"]
        formulas += map(on_first, ["abs", "floor", "ceil"])
    if not is_inexact(dtype):
        formulas += [lambda a, b: a & b, lambda a, b: a | b, lambda a, b: a ^ b, lambda a, b: ~a]
    else:
        formulas += [on_first("rint")]
    if dtype.kind in "iu":
        formulas += [lambda a, b: a ** (b & int(np.iinfo(dtype).max))]
    elif dtype.kind in "fV":
        formulas += [on_first("sqrt"), ndfold.divide]
    function, which = chosen([*formulas, *(getattr(ndfold, name) for name in names)], dtype)
    args = which, values(dtype, 400), values(dtype, 400, seed=1)
    assert_same(nf.fuse(function)(*args), ndfold.fuse(function)(*args))


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_functions(nf, dtype):
    unary = map(on_first, ["abs", "sqrt", "sin", "cos", "exp", "exp2", "log", "log2"])
    function, which = chosen([*unary, ndfold.multiply, ndfold.divide, ndfold.power], dtype)
    a = np.r_[sample(dtype, 300), sample(dtype, 100, "ties")]
    b = np.r_[sample(dtype, 200, seed=1), sample("i1", 200, "ties").astype(dtype)]
    actual, wanted = nf.fuse(function)(which, a, b), ndfold.fuse(function)(which, a, b)
    assert_near(actual[:-1], wanted[:-1], 8)
    assert_near(actual[-1], wanted[-1], 200)

    parts = [0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan]
    edges = np.resize(np.array([complex(x, y) for x in parts for y in parts], dtype), a.size)
    actual, wanted = (side.fuse(function)(which, edges, b)[:8].view(a.real.dtype) for side in (nf, ndfold))
    assert_near(actual, wanted, 8)


def awkward(dtype):
    """Values that a cast must saturate, or would get wrong if it rounded twice."""
    if dtype.itemsize <= 2 and dtype.kind != "b":
        return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
    ties = [2**high + 2 ** (high - digits) + 1 for high in (30, 62) for digits in (8, 11, 24)]
    near = [1 + 2.0**-digits + 2.0**-40 for digits in (8, 11)]
    borders = [sign * 2.0**power for power in (7, 8, 15, 16, 31, 32, 63, 64, 127) for sign in (1, -1)]
    extra = np.array([*near, *borders, 65519.999, 2.0**-25 + 2.0**-70] if is_inexact(dtype) else ties)
    return np.r_[values(dtype, 300), extra.astype(dtype)]


@pytest.mark.parametrize("source", DTYPES)
def test_every_cast(nf, request, source):
    """Each result widens to a type that holds it exactly, which the CPU's casts are tested for."""
    a = awkward(source)
    a = a[:: 1 if request.config.getoption("device") == "cuda" else a.size // 2000 + 1]
    for wide in ("i8", "c16"):
        targets = [dtype for dtype in DTYPES if is_inexact(dtype) == (wide == "c16")]
        function, which = chosen([functools.partial(ndfold.astype, dtype=t) for t in targets], wide)
        assert_same(nf.fuse(function)(which, a), ndfold.fuse(function)(which, a))


def test_a_new_constant_length_or_address_compiles_nothing(nf):
    launched()
    for length, factor in [(1, 2.0), (1030, -0.5), (5001, 7.0)]:
        a = sample("f4", length)
        assert_same(nf.fuse(lambda a, k: a * k + k)(a, factor), a * factor + factor)
    assert [name.partition("<")[0] for name in launched()] == ["evaluate_dense"]


# The second operand of a (41, length) array, and how its packs then lie.
OPERANDS = {
    "dense": (64, lambda b: b, "Dense"),
    "row": (64, lambda b: b[0], r"Rows<.*true"),
    "column": (64, lambda b: b[:, :1].copy(), r"Column<.*true"),
    "one": (37, lambda b: b[:1, :1], r"Column<.*true"),
    "odd row": (37, lambda b: b[0], r"Rows<.*false"),
    "window": (17, cropped, r"Rows<.*false"),
    "odd column": (17, lambda b: b[:, :1].copy(), r"Column<.*false"),
    "turned": (64, fortran, "Scattered"),
    "backwards": (3, reversed_, "Scattered"),
}


@pytest.mark.parametrize("dtypes", [("f4", "f4"), ("u1", "i1"), ("f2", "f8")], ids="-".join)
@pytest.mark.parametrize("name", OPERANDS)
def test_each_way_to_read_an_operand(nf, name, dtypes):
    length, second, lie = OPERANDS[name]
    a, b = sample(dtypes[0], (41, length)), second(sample(dtypes[1], (41, length), seed=1))
    launched()
    assert_same(nf.less(a, b), a < b)
    assert re.search(lie, "".join(launched()))


@pytest.mark.parametrize("narrow_max", [0, 10**6])
@pytest.mark.parametrize("layout", [stepped, cropped, reversed_])
def test_many_axes_with_narrow_and_wide_positions(nf, layout, narrow_max):
    a, b = layout(sample("i2", (5, 6, 7, 16))), sample("i2", (6, 1, 16))
    with tuning({"expression.narrow_max": narrow_max}):
        assert_same(nf.subtract(a, b), a - b)


@pytest.mark.parametrize("length", [1, 3, 4, 5, 1023, 1024, 2049, 4099])
def test_ends_and_starts_off_a_border(length):
    a = sample("f4", length)
    for skews in [(0, 0), (1, 0), (0, 3)]:
        x, out = gpu.place(a, skew=skews[0]), gpu.place(np.zeros_like(a), skew=skews[1])
        assert ndfold.multiply(x, 3, out=out) is out
        assert_same(out.numpy(), a * 3)


def view_of(array, offset, shape, strides):
    span = array._span
    address = span.address + offset * span.itemsize
    return ndfold.DeviceArray(type(span)(span, address, 0, span.stream, shape, strides, span.layout[2]))


@pytest.mark.parametrize(("offset", "strides"), [(0, (70, 1)), (4, (70, 1)), (0, (1, 70)), (0, (0, 1))])
def test_an_out_that_overlaps_an_operand(offset, strides):
    flat = sample("f4", 70 * 70 + 4)
    memory = gpu.place(flat)
    out, other = view_of(memory, 0, (70, 70), (70, 1)), view_of(memory, offset, (70, 70), strides)
    wanted = out.numpy() + other.numpy()
    ndfold.add(out, other, out=out)
    assert_same(out.numpy(), wanted)


@pytest.mark.parametrize(
    ("kernel", "shape", "axis"),
    [
        ("reduce_rows", (3, 9001), 1),
        ("reduce_rows", (70, 64), 1),
        ("reduce_rows", (45, 3, 515), (0, 2)),
        ("reduce_columns", (7001, 3), 0),
        ("reduce_columns", (150, 272), 0),
        ("reduce_columns", (2, 70, 301), 1),
        ("reduce_slabs", (6001, 3), 1),
        ("reduce_slabs", (130, 41, 5), 1),
        ("reduce_strided", (2,) * 11, (0, 2, 4, 6, 8, 10)),
    ],
)
def test_each_reduction_kernel_computes_its_input(nf, kernel, shape, axis):
    a = sample("f4", shape)
    for b in (a[..., :1].copy(), a[::-1].copy(), a.reshape(-1)[: shape[-1]]):
        with tuning(SMALL):
            alone = nf.sum((a - b) ** 2, axis)
            launched()
            fused = nf.fuse(lambda a, b: ndfold.sum((a - b) ** 2, axis))(a, b)
            assert [name.partition("<")[0] for name in launched()] == [kernel]
            assert bits(fused) == bits(alone)
    with tuning(SMALL):
        assert_same(nf.fuse(lambda a, b: ndfold.count_nonzero(a > b, axis))(a, b), np.sum(a > b, axis))


@pytest.mark.parametrize("layout", [contiguous, fortran, reversed_])
def test_positions_are_logical_in_any_layout(nf, layout):
    def find(a):
        return ndfold.argmax(abs(a)), ndfold.ismax(abs(a), 0), ndfold.ismax(abs(a), 1, ties="all")

    a = layout(sample("i2", (37, 90), "ties"))
    assert_same(nf.fuse(find)(a), ndfold.fuse(find)(a))


def test_a_mask_is_computed_in_the_reduction_too(nf):
    a, b = sample("i4", (37, 90)), fortran(sample("f8", (37, 90)))
    launched()
    total = nf.fuse(lambda a, b: ndfold.sum(a * 3, axis=1, where=b > 0.5))(a, b)
    assert_same(total, np.sum(a * 3, axis=1, where=b > 0.5))
    assert sum(launched().values()) == 1


TURNED = {"turn_slices_min": 2}


def select_both_ways(nf, select, length, dtype):
    """Operands of one type give an expression of a narrower one, on rows and on columns."""
    a, b = sample("f4", (3, length)) * 40, sample("f4", length, seed=1)

    def function(a, b, axis):
        return select((a - b).astype(dtype), axis)

    for args in [(a, b, 1), (a.T.copy(), b[:, None], 0)]:
        yield nf.fuse(function)(*args), ndfold.fuse(function)(*args)


@pytest.mark.parametrize("name", RANK_ROUTES)
def test_each_search_for_a_rank_computes_its_input(nf, name):
    tunables, length, kernel = RANK_ROUTES[name]

    def select(x, axis):
        return ndfold.median(x, axis), ndfold.argnth_element(x, 3, axis)

    with route(tunables | TURNED, kernel):
        for actual, wanted in select_both_ways(nf, select, length, "f2"):
            assert_same(actual, wanted)


@pytest.mark.parametrize("name", TOP_ROUTES)
def test_each_search_for_the_best_computes_its_input(nf, name):
    tunables, length, k, kernel = TOP_ROUTES[name]
    with route(tunables | TURNED, kernel):
        for actual, wanted in select_both_ways(
            nf, lambda x, axis: ndfold.top_k(x, k, axis=axis), length, "f4"
        ):
            assert_same(actual, wanted)


@pytest.mark.parametrize("name", PARTITION_ROUTES)
def test_each_partition_computes_its_input(nf, name):
    tunables, length, kernel = PARTITION_ROUTES[name]
    with route(tunables | TURNED, kernel):
        both = select_both_ways(nf, lambda x, axis: ndfold.partition(x, 20, axis), length, "f4")
        for axis, (actual, wanted) in zip((1, 0), both, strict=True):
            assert_same(actual.take(20, axis), wanted.take(20, axis))
            assert_same(np.sort(actual, axis), np.sort(wanted, axis))


@pytest.mark.parametrize("k", [4000, 9000])
def test_a_top_k_near_and_past_what_a_block_sorts(nf, k):
    a = sample("f4", 12_000)
    assert_same(nf.fuse(lambda a: ndfold.top_k(abs(a), k))(a), ndfold.top_k(abs(a), k))


def test_more_arguments_than_a_kernel_takes(nf):
    frames = [sample("i4", (5, 40), "ties", seed=seed) for seed in range(30)]

    def weighted(*frames):
        return sum(frame * (i + 2) for i, frame in enumerate(frames))

    launched()
    assert_same(nf.fuse(weighted)(*frames), weighted(*frames))
    assert "InMemory" in "".join(launched())


@pytest.mark.parametrize("axis", [0, 1])
def test_halves_round_at_every_step_of_a_reduction(nf, axis):
    a, b = sample(BFLOAT16, (40, 1001)), sample(BFLOAT16, 1001, seed=1)
    wanted = widened(a * b - a).max(axis).astype(BFLOAT16)
    assert_same(nf.fuse(lambda a, b: ndfold.max(a * b - a, axis))(a, b), wanted)


def test_operands_stay_on_one_device():
    a = gpu.place(np.arange(3.0))
    assert_same(ndfold.add([1, 2, 3], a).numpy(), np.array([1.0, 3, 5]))
    assert_same(ndfold.add(np.array(2.0), a).numpy(), np.array([2.0, 3, 4]))
    assert_same(ndfold.add(1, 2, out=a).numpy(), np.full(3, 3.0))
    for call in (ndfold.add, ndfold.fuse(lambda a, b: ndfold.sum(a * b))):
        for args in [(a, np.ones(3)), (np.ones(3), a)]:
            with pytest.raises(ndfold.DeviceError, match="cpu"):
                call(*args)
    with pytest.raises(ndfold.DeviceError, match="out is on cpu"):
        ndfold.abs(a, out=np.ones(3))
