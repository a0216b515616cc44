"""The element-wise functions against NumPy: every type and pair of types, layout, length and option."""

import itertools

import numpy as np
import pytest

from driver.arrays import BFLOAT16, COMPLEX, DTYPES, EDGE_LENGTHS, FLOATS, INTEGERS, is_inexact, sample
from driver.compare import assert_same, bits
from driver.elementwise import BINARY, COMPARISONS, UNARY, assert_near, check, values
from driver.layouts import GUARDED, LAYOUTS

PYTHON_NUMBERS = [True, 0, 1, 2, 3, -1, 7, -5, 200, 1000, 2**63, -(2**70), 0.5, -2.0, 0.1, 1e39, 1.5 - 2j]


def operands(name, first, second, count=331):
    a, b = values(first, count), values(second, count, seed=1)
    if name == "power" and "c" in (first.kind, second.kind):
        a, b = (sample(x.dtype, count, "ties" if x.dtype.kind != "c" else "spread") for x in (a, b))
    if (
        name == "power"
        and second.kind == "i"
        and np.result_type(first.char.replace("E", "e"), second).kind == "i"
    ):
        b = b & np.iinfo(second).max
    return a, b


def some(request, items, count):
    """On a GPU each combination compiles a kernel, so only a few are tried."""
    items = list(items)
    return items[:: len(items) // count + 1] if request.config.getoption("device") else items


@pytest.mark.every_tier
@pytest.mark.parametrize("name", UNARY)
def test_one_operand_of_every_type(nf, name, request):
    for dtype in some(request, DTYPES, 3):
        check(nf, name, values(dtype, 1203))


@pytest.mark.every_tier
@pytest.mark.parametrize("name", BINARY)
def test_two_operands_of_every_pair_of_types(nf, name, request):
    for first, second in some(request, itertools.product(DTYPES, DTYPES), 3):
        if name != "isclose" or BFLOAT16 not in (first, second):
            check(nf, name, *operands(name, first, second))


@pytest.mark.parametrize("name", BINARY)
def test_python_numbers_are_weak(nf, name, request):
    for dtype, number in some(request, itertools.product(DTYPES, PYTHON_NUMBERS), 2):
        a = sample(dtype, 150, "ties")
        is_huge = type(number) is int and abs(number) >= 2**63
        if is_huge and (name.startswith("logical") or (name in COMPARISONS and dtype.kind == "b")):
            continue  # NumPy overflows, where ndfold gives the answer
        if name == "isclose" and dtype == BFLOAT16:
            continue
        if name == "power" and abs(number) > 200 and (dtype.kind == "c" or is_inexact(dtype) is False):
            a = a[:0]
        check(nf, name, a, number)
        check(nf, name, number, a)


@pytest.mark.host_only
@pytest.mark.parametrize("name", ["add", "divide", "less", "isclose"])
def test_scalars_alone_give_a_scalar(nf, name):
    for a, b in itertools.product(
        [2, 2.5, True, 1j, np.float32(3), np.uint8(4), np.array(5, "i2")], repeat=2
    ):
        check(nf, name, a, b)
    check(nf, "where", True, 1, 2.0)
    check(nf, "add", [1, 2], (0.5, 1.5))
    check(nf, "negative", 2**63)


@pytest.mark.parametrize("name", COMPARISONS)
def test_integers_that_no_type_holds_compare_exactly(nf, name):
    signed = np.array([-1, 0, 2**63 - 1, 2**53 + 1, -(2**63)])
    unsigned = np.array([2**64 - 1, 0, 2**63, 2**53, 2**63], "u8")
    check(nf, name, signed[:, None], unsigned)
    check(nf, name, unsigned[:, None], signed)


@pytest.mark.every_tier
def test_where_and_clip(nf, request):
    for first, second in some(request, itertools.product(DTYPES, DTYPES), 3):
        x, y = values(first, 333), values(second, 333, seed=1)
        check(nf, "where", values(bool, 333, seed=2), x, y)
        check(nf, "where", x, 1, y)
        if "c" not in (first.kind, second.kind):
            check(nf, "clip", x, y, y[::-1])


@pytest.mark.parametrize(
    "bounds", [(1, 5), (None, 5), (1, None), (None, None), (5, 1), (-300, 300), (0.5, np.nan)]
)
def test_the_bounds_of_clip(nf, bounds):
    for dtype in ("u1", "f4"):
        a = values(dtype, 100)
        check(nf, "clip", a, *bounds)
        assert_same(nf.clip(a, min=bounds[0], max=bounds[1]), np.clip(a, *bounds))
    with pytest.raises(ValueError, match="a_min"):
        nf.clip(a, 1, 2, min=0)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8"])
def test_isclose_at_its_border(nf, dtype):
    b = values(dtype, 2000)
    with np.errstate(all="ignore"):
        a = (b * (1 + np.linspace(0.98e-2, 1.02e-2, b.size))).astype(dtype)
    for options in [(), (1e-2, 0.0), (np.full(b.shape, 1e-2), 1e-3, True)]:
        check(nf, "isclose", a, b, *options)
        check(nf, "isclose", a, 1.0, *options)


@pytest.mark.parametrize("dtype", FLOATS)
def test_constant_exponents_stay_within_two_ulp(nf, dtype):
    x = np.abs(sample(dtype, 3000)) + dtype.type(0.25)
    for exponent in (0, 1, 2, 3, 4, 7, 16, 17, -1, -2, -16, 0.5, 1.5):
        with np.errstate(over="ignore"):
            wanted = (x.astype(np.longdouble) ** exponent).astype(np.float64).astype(dtype)
        assert_near(nf.power(x, exponent), wanted, 2)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_extremes(nf, dtype):
    large, small = np.finfo(dtype).max / 4, np.finfo(dtype).tiny * 4
    z = np.array([large + large * 1j, small - small * 1j, 1 + 1e-9j, -4, complex(-4, -0.0), 0], dtype)
    for name in ("abs", "sqrt", "log", "log2"):
        check(nf, name, z)
    check(nf, "divide", z, z[0])
    gaps = np.array([1 + 2j, complex(1, np.nan), complex(np.nan, 0), 1 + 1j, 2], dtype)
    for name in ("maximum", "minimum", *COMPARISONS):
        check(nf, name, gaps[:, None], gaps)
    assert_same(nf.abs(np.array([complex(np.nan, np.inf)], dtype)), np.array([np.inf], z.real.dtype))


@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", [np.dtype("f2"), BFLOAT16])
def test_every_sixteen_bit_float_is_ordered(nf, dtype):
    a = np.arange(2**16, dtype="u2").view(dtype)
    for name, b in itertools.product(["maximum", "minimum", *COMPARISONS], [a, np.roll(a, 1), a[::-1], -a]):
        check(nf, name, a, b)


def test_any_byte_but_zero_is_true(nf):
    raw = np.array([0, 1, 2, 128, 255] * 40, "u1")
    odd, clean = raw.view(bool), raw != 0
    for name in ("add", "multiply", "equal", "less", "logical_and", "maximum"):
        assert bits(getattr(nf, name)(odd, odd[::-1])) == bits(getattr(np, name)(clean, clean[::-1]))
    assert bits(nf.logical_not(odd)) == bits(~clean)
    assert_same(nf.where(odd, 1, 2), np.where(clean, 1, 2))
    assert_same(nf.add(odd, 1), clean + 1)


@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "f8", "c16"])
def test_every_length_stays_inside_its_arrays(nf, dtype):
    for length, guard in itertools.product([0, *EDGE_LENGTHS, 1024, 4096 + 65], GUARDED):
        a, b = guard(sample(dtype, length)), guard(sample(dtype, length, seed=1))
        for name, out in (("add", guard(np.zeros_like(a))), ("less", guard(np.zeros(length, bool)))):
            assert getattr(nf, name)(a, b, out=out) is out
            assert_same(out, getattr(np, name)(a, b))


SHAPES = [
    *(
        ((70, 131), (131,)),
        ((70, 131), (70, 1)),
        ((70, 1), (1, 131)),
        ((3001, 3), (3,)),
        ((3001, 3), (3001, 1)),
    ),
    *(((5, 6, 7, 9, 2), (6, 1, 9, 1)), ((2, 5003), (2, 1)), ((300, 310), (300, 310)), ((4, 0, 3), (1, 3))),
    ((1,) * 63 + (5,), (2, 1)),
]


@pytest.mark.parametrize("shapes", SHAPES, ids=str)
@pytest.mark.parametrize("dtypes", [("f4", "f4"), ("u1", "f8"), ("c16", "i2")], ids="-".join)
def test_broadcasting_in_every_layout(nf, shapes, dtypes, request):
    a, b = (sample(dtype, shape, seed=len(shape)) for dtype, shape in zip(dtypes, shapes, strict=True))
    wanted = a - b
    layouts = LAYOUTS if a.size and a.ndim < 32 else LAYOUTS[:2]
    for i, first in enumerate(some(request, layouts, 2)):
        for second in (layouts[0], first, layouts[(3 * i + 1) % len(layouts)]):
            assert_same(nf.subtract(first(a), second(b)), wanted)
            out = second(np.zeros_like(wanted))
            nf.subtract(first(a), b, out=out)
            assert_same(out.astype(wanted.dtype), wanted)


@pytest.mark.host_only
@pytest.mark.every_tier
@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8", "c16"])
def test_rows_of_every_length_leave_their_neighbours_alone(nf, dtype):
    for rows, width in [(700, 2), (400, 5), (90, 16), (70, 47), (33, 130), (19, 601), (3, 4200)]:
        a, b = sample(dtype, (rows, width), "ties"), sample(dtype, (rows, width), "ties", seed=1)
        seconds = [b, b[0], b[:, :1], b[::-1], b[:, ::-1], np.asfortranarray(b)]
        for second, in_place, margin in itertools.product(seconds, [False, True], [0, 1]):
            frame, wanted = (np.pad(a, [(1, 1), (margin, margin)]) for _ in range(2))
            inside = np.s_[1:-1, margin : margin + width]
            nf.add(frame[inside] if in_place else a, second, out=frame[inside])
            wanted[inside] = a + second
            assert bits(frame) == bits(wanted)


@pytest.mark.host_only
def test_small_calls_do_not_mistake_one_another(nf):
    a = np.arange(1, 8, dtype="u1")
    seconds = [
        *range(40),
        2.0,
        2.5,
        -0.0,
        0.0,
        300,
        True,
        np.int64(2),
        np.float32(2),
        np.array(2),
        a,
        a[::-1],
    ]
    for _, name, second in itertools.product(range(2), ["multiply", "less", "power"], seconds):
        check(nf, name, a, second)
    assert [np.signbit(nf.multiply(a, zero)).all() for zero in (0.0, -0.0)] == [False, True]


@pytest.mark.host_only
def test_a_result_lies_in_memory_as_numpys_does(nf):
    c = sample("f4", (4, 5, 6))
    f, turned = np.asfortranarray(c), c.transpose(1, 2, 0).copy().transpose(2, 0, 1)
    for a, b in [(c, c), (f, f), (f, c), (f, 1), (turned, c[0, 0]), (c[:, :1, :1], c[0]), (f[::-1], f)]:
        assert nf.add(a, b).strides == np.add(a, b).strides


@pytest.mark.host_only
@pytest.mark.parametrize("threads", [1, 3])
def test_large_arrays_on_any_number_of_threads(nf, set_threads, threads):
    set_threads(threads)
    a = sample("f4", (701, 1003))
    for b in (a, a[0], a[:, :1], np.asfortranarray(a), 2.5):
        check(nf, "multiply", a, b)
    check(nf, "sqrt", a.reshape(701, 17, 59)[::-1, ::2, 1:])


OVERLAPS = [
    lambda x: (x, x, x),
    lambda x: (x[:-1], x[1:], x[1:]),
    lambda x: (x[1:], x[:-1], x[:-1]),
    lambda x: (x, x.T, x),
    lambda x: (x, x[0], x),
    lambda x: (x, x[:, :1], x),
    lambda x: (x, x[5, 5, ...], x),
    lambda x: (x, 1, x[::-1]),
    lambda x: (x.view("i4"), 1, x),
    lambda x: (x.reshape(-1).view("i2")[: x.size].reshape(x.shape), 1, x),
]


@pytest.mark.host_only
@pytest.mark.parametrize("views", OVERLAPS)
@pytest.mark.parametrize("side", [9, 600])
def test_an_out_that_overlaps_an_input(nf, views, side):
    a, b, out = views(sample("f4", (side, side)))
    wanted = np.add(a, b).astype(out.dtype)
    nf.add(a, b, out=out)
    assert_same(out, wanted)


def test_out_may_be_wider_in_type_and_shape(nf):
    a = sample("i1", 200)
    assert_same(nf.add(a, a, np.empty((3, 200), "f4")), np.tile(a + a, (3, 1)).astype("f4"))
    assert_same(nf.add(a, 0.5, out=(np.empty(200, "f2"),)), (a + 0.5).astype("f2"))
    assert_same(nf.astype(a, "u1", out=np.empty(200, "i4")), a.astype("u1").astype("i4"))


def test_dtype_and_where(nf):
    a, keep = sample("i1", (7, 50)), sample(bool, 50)
    assert_same(nf.add(a, a, dtype="i4"), np.add(a, a, dtype="i4"))
    assert_same(nf.divide(a, 3, dtype="f4"), np.divide(a, 3, dtype="f4"))
    assert_same(nf.negative(a, out=np.full(a.shape, 9.0), where=keep), np.where(keep, -a, 9.0))
    assert_same(nf.negative(a, where=keep), np.where(keep, -a, 0))
    assert_same(nf.power(a, a, out=a.copy(), where=a >= 0), np.power(a, a, out=a.copy(), where=a >= 0))


WRONG = [
    (ValueError, r"shapes \(6,\) \(4,\)", lambda nf, a, out: nf.add(a, a[:4], out=out)),
    (ValueError, "out has shape", lambda nf, a, out: nf.add(a[:, None], a, out=out)),
    (TypeError, "float64 to out's int64", lambda nf, a, out: nf.add(a, 0.5, out=out)),
    (TypeError, "floor is not defined for complex128", lambda nf, a, out: nf.floor(a * 1j, out=out)),
    (TypeError, "subtract is not defined for bool", lambda nf, a, out: nf.subtract(a > 0, True, out=out)),
    (TypeError, "same_kind", lambda nf, a, out: nf.add(a, a * 0.5, out=out, dtype="i8")),
    (TypeError, "no result of dtype int64", lambda nf, a, out: nf.sqrt(a, out=out, dtype="i8")),
    (TypeError, "gives bool", lambda nf, a, out: nf.less(a, a, out=out, dtype="i8")),
    (TypeError, "where must be", lambda nf, a, out: nf.abs(a, out=out, where=a)),
    (TypeError, "<U1", lambda nf, a, out: nf.add(a, "1", out=out)),
    (TypeError, "object", lambda nf, a, out: nf.add(a, None, out=out)),
    (TypeError, "datetime64", lambda nf, a, out: nf.add(a, np.datetime64("2020"), out=out)),
    (TypeError, "casting", lambda nf, a, out: nf.add(a, a, out=out, casting="unsafe")),
    (TypeError, "needs a dtype", lambda nf, a, out: nf.astype(a, None, out=out)),
    (OverflowError, "300 out of bounds for int8", lambda nf, a, out: nf.add(a.astype("i1"), 300, out=out)),
    (OverflowError, "too large", lambda nf, a, out: nf.less(a * 0.5, 10**400, out=out)),
    (ValueError, "negative integer powers", lambda nf, a, out: nf.power(a, -1, out=out)),
    (ValueError, "negative integer powers", lambda nf, a, out: nf.power(a, 4 - a, out=out)),
]


@pytest.mark.parametrize(("kind", "message", "call"), WRONG)
def test_a_wrong_call_writes_nothing(nf, kind, message, call):
    out = np.full(6, 77)
    with pytest.raises(kind, match=message):
        call(nf, np.arange(6), out)
    assert (out == 77).all()


@pytest.mark.host_only
def test_inputs_that_would_lose_meaning_are_refused(nf):
    with pytest.raises(TypeError, match="datetime64"):
        nf.add(np.arange(2).astype("M8[s]"), 1)
    with pytest.raises(ValueError, match="read-only"):
        nf.abs(np.arange(2), out=np.broadcast_to(0, 2))


def test_astype_reaches_every_pair(nf, request):
    for first, second in some(request, itertools.product(DTYPES, DTYPES), 4):
        a = np.abs(sample("i1", (9, 31), "ties")).astype(first)
        wanted = a.real.astype("f4").astype(second)
        assert_same(nf.astype(a, second), wanted)
        assert_same(nf.astype(a.T[::-1], second), wanted.T[::-1])


@pytest.mark.host_only
def test_astype_always_copies(nf):
    a = np.arange(5.0)
    assert not np.shares_memory(nf.astype(a, a.dtype), a)
    assert_same(nf.astype(np.array(2.5), "i4"), np.array(2, "i4"))


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", DTYPES)
def test_from_le_bytes(nf, dtype):
    a = sample(dtype, 9)
    memory = bytearray(b"\0" + a.tobytes())
    view = nf.from_le_bytes(memoryview(memory)[1:], dtype)
    assert_same(view, a)
    assert np.shares_memory(view, np.frombuffer(memory, "u1"))
    assert nf.from_le_bytes(b"", dtype).shape == (0,)
    if dtype.itemsize > 1:
        with pytest.raises(ValueError, match="multiple of element size"):
            nf.from_le_bytes(memory, dtype)


@pytest.mark.host_only
def test_from_le_bytes_ignores_the_byte_order_of_its_dtype(nf):
    assert_same(nf.from_le_bytes(b"\x01\x02", ">u2"), np.array([0x0201], "u2"))
    with pytest.raises(TypeError, match="object"):
        nf.from_le_bytes(bytes(8), object)


@pytest.mark.host_only
def test_dtype_info(nf):
    assert nf.dtype_info(bool) == (1, False, True, False, True, False)
    assert nf.dtype_info("u8") == (8, 0, 1, 0, 2**64 - 1, 0)
    assert nf.dtype_info("f2") == (2, 0, 1, -65504, 65504, 2.0**-10)
    assert nf.dtype_info(BFLOAT16) == (2, 0, 1, -255 * 2.0**120, 255 * 2.0**120, 2.0**-7)
    assert nf.dtype_info("c8")[3:] == nf.dtype_info("f4")[3:]
    assert all(nf.dtype_info(dtype).one.dtype == dtype for dtype in DTYPES)
    assert all(nf.dtype_info(dtype).min == np.iinfo(dtype).min for dtype in INTEGERS)
    with pytest.raises(TypeError, match="datetime64"):
        nf.dtype_info("M8[s]")
