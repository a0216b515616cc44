"""What the element-wise functions must give: NumPy's answers, with the differences that ndfold documents."""

import numpy as np

from .arrays import BFLOAT16, is_inexact, limits, sample
from .compare import assert_same, assert_same_form, widened

ROUNDED = ["sin", "cos", "exp", "exp2", "log", "log2", "power"]
UNARY = [
    *("abs", "negative", "reciprocal", "square", "sqrt", "floor", "ceil", "rint", "relu"),
    *("isnan", "logical_not", *ROUNDED[:-1]),
]
COMPARISONS = ["less", "less_equal", "greater", "greater_equal", "equal", "not_equal"]
BINARY = [
    *("add", "subtract", "multiply", "divide", "power", "maximum", "minimum"),
    *("logical_and", "logical_or", "isclose", *COMPARISONS),
]
_ROUNDED_IF_COMPLEX = ["abs", "reciprocal", "square", "sqrt", "multiply", "divide"]


def values(dtype, count, seed=0):
    """Ordinary values, ties and, for real types, the extremes, shuffled."""
    dtype = np.dtype(dtype)
    a = np.concatenate([sample(dtype, count, seed=seed), sample(dtype, count, "ties", seed=seed)])
    if dtype.kind != "c":
        special = [*limits(dtype), *([np.nan, -0.0, 0.5, 1.5, -2.5] if is_inexact(dtype) else [])]
        a[: 4 * len(special)] = np.array(special * 4, dtype)[: a.size]
    return np.random.default_rng(seed).permutation(a)[:count]


def _numpy(name, *args):
    if name == "relu":
        return np.maximum(args[0], np.zeros((), args[0].dtype))
    if name == "reciprocal" and not is_inexact(args[0].dtype):
        result = np.reciprocal(args[0])
        return np.where(args[0] == 0, limits(result.dtype)[1], result)
    return getattr(np, name)(*args)


def _recast(args, old, new):
    return [arg.astype(new) if getattr(arg, "dtype", None) == old else arg for arg in args]


def expected(name, *args):
    """NumPy's answer. bfloat16 promotes as float16 does, and the two meet in float32."""
    if name == "where":
        args = (np.asarray(args[0], bool), *args[1:])
    dtypes = [arg.dtype for arg in args if hasattr(arg, "dtype")]
    with np.errstate(all="ignore"):
        if BFLOAT16 not in dtypes:
            return _numpy(name, *args)
        if np.dtype("f2") in dtypes:
            return _numpy(name, *_recast(args, BFLOAT16, "f4"))
        like = _numpy(name, *_recast(args, BFLOAT16, "f2")).dtype
        if np.result_type(*_recast(args, BFLOAT16, "f2")) == "f2":  # Python numbers round to bfloat16 first
            args = [BFLOAT16.type(float(arg)) if type(arg) in (int, float) else arg for arg in args]
        return _numpy(name, *_recast(args, BFLOAT16, "f4")).astype(BFLOAT16 if like == "f2" else like)


def epsilon(dtype):
    return 2.0**-7 if dtype == BFLOAT16 else float(np.finfo(dtype).eps)


def assert_near(actual, wanted, epsilons):
    assert_same_form(actual, wanted)
    tiny = 2.0**-126 if wanted.dtype == BFLOAT16 else float(np.finfo(wanted.dtype).tiny)
    relative = epsilons * epsilon(wanted.dtype)
    actual, wanted = (widened(np.asarray(x)) for x in (actual, wanted))
    if wanted.dtype.kind == "c":  # any complex number that is not finite is as good as another
        actual, wanted = (np.where(np.isfinite(z), z, np.nan) for z in (actual, wanted))
    np.testing.assert_allclose(actual, wanted, relative, tiny * relative)


def check(nf, name, *args):
    """Compares one call with NumPy's: its result, or the type of its exception."""
    try:
        wanted = expected(name, *args)
    except (TypeError, ValueError, OverflowError) as error:
        kind = next(k for k in (TypeError, ValueError, OverflowError) if isinstance(error, k))
        try:
            getattr(nf, name)(*args)
        except kind:
            return
        raise AssertionError(f"{name}{_described(args)} should raise {error!r}") from None
    try:
        actual = getattr(nf, name)(*args)
        is_complex = any(np.iscomplexobj(arg) for arg in args)
        if is_inexact(wanted.dtype) and (name in ROUNDED or (is_complex and name in _ROUNDED_IF_COMPLEX)):
            assert_near(actual, wanted, 1000 if is_complex and name == "power" else 8)
        else:
            assert_same(actual, wanted)
    except Exception as error:
        error.add_note(f"in {name}{_described(args)}")
        raise


def _described(args):
    return tuple(f"{arg.dtype}{arg.shape}" if isinstance(arg, np.ndarray) else arg for arg in args)
