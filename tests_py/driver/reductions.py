"""The list of reductions, and the one check that every test of them goes through."""

import contextlib

import pytest

from . import oracle
from .arrays import sample
from .compare import assert_between, bits


def _with_nan_forms(*names):
    return [*names, *("nan" + name for name in names)]


TOTALS = _with_nan_forms("sum", "prod")
SPREADS = _with_nan_forms("var", "std")
MOMENTS = _with_nan_forms("mean") + SPREADS
EXTREMES = _with_nan_forms("min", "max", "minmax")
INDICES = _with_nan_forms("argmin", "argmax")
MARKS = ["ismax", "ismin"]
TRUTHS = ["any", "all"]
REDUCTIONS = [*TOTALS, *MOMENTS, *EXTREMES, *INDICES, *TRUTHS, "ptp", "count_nonzero"]
FUNCTIONS = REDUCTIONS + MARKS


def sample_for(name, dtype, shape, seed=0):
    """Values on which a wrong answer of that function shows."""
    kinds = {"prod": "factors", "any": "mostly_zero", "all": "mostly_nonzero", "count_nonzero": "ties"}
    kind = kinds.get(name.removeprefix("nan"), "spread")
    return sample(dtype, shape, kind, nan=0.1 if name.startswith("nan") else 0, seed=seed)


@contextlib.contextmanager
def described(name, a, axis, options, layout=None):
    """Adds the call to the message of a failure."""
    try:
        yield
    except BaseException as error:
        held = f" as {layout.__name__}" if layout else ""
        error.add_note(f"in {name}({a.dtype} {a.shape}{held}, axis={axis}, {options})")
        raise


def check(nf, name, a, axis=None, *, layouts=(None,), **options):
    """Compares one call with the oracle, in each layout; None stands for ``a`` as it is."""
    function = getattr(nf, name)
    try:
        expected, refusal = oracle.expect(name, a, axis, **options), None
    except (ValueError, TypeError) as error:
        refusal = ValueError if isinstance(error, ValueError) else TypeError
    for layout in layouts:
        held = layout(a) if layout else a
        before = bits(held)
        with described(name, a, axis, options, layout):
            if refusal:
                with pytest.raises(refusal):
                    function(held, axis, **options)
            else:
                assert_meets(function(held, axis, **options), expected)
            assert bits(held) == before, "the input was written"


def assert_meets(result, expected):
    results = result if len(expected) > 1 else (result,)
    assert isinstance(results, tuple)
    for actual, (low, high) in zip(results, expected, strict=True):
        assert_between(actual, low, high)
