"""The functions and element types that the sweep draws from, and the options that each function takes."""

from ..elementwise_ways import FUSED

REAL_TYPES = ("float16", "bfloat16", "float32", "float64")
INTEGER_TYPES = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
TYPES = ("bool", *INTEGER_TYPES, *REAL_TYPES, "complex64", "complex128")


def _and_nan_forms(*names: str) -> tuple[str, ...]:
    return (*names, *("nan" + name for name in names))


SUMS = _and_nan_forms("sum", "prod", "mean", "var", "std")
EXTREMES = _and_nan_forms("min", "max", "minmax")
INDICES = _and_nan_forms("argmin", "argmax")
MARKS = ("ismin", "ismax")
REDUCTIONS = (*SUMS, *EXTREMES, *INDICES, *MARKS, "ptp", "any", "all", "count_nonzero", "logsumexp")

QUANTILES = _and_nan_forms("median", "quantile", "percentile")
ALONG_ONE_AXIS = ("partition", "argpartition", "top_k")
SELECTIONS = (*QUANTILES, *ALONG_ONE_AXIS, "nth_element", "argnth_element")

TRANSCENDENTAL = ("sin", "cos", "exp", "exp2", "log", "log2")
ARITHMETIC = ("add", "subtract", "multiply", "divide", "power", "maximum", "minimum")
COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
BINARY = (*ARITHMETIC, *COMPARISONS, "logical_and", "logical_or", "isclose", "where")
UNARY = ("abs", "negative", "reciprocal", "square", "sqrt", "floor", "ceil", "rint", "isnan", "logical_not")
ELEMENTWISE = (*UNARY, *TRANSCENDENTAL, *BINARY, "relu", "clip", "astype")

FORMULAS = tuple(name for name in FUSED if name not in REDUCTIONS)
FUNCTIONS = (*REDUCTIONS, *SELECTIONS, *ELEMENTWISE)

_UFUNCS = set(ELEMENTWISE) - {"isclose", "where", "clip", "astype", "relu"}
_MASKABLE = ("sum", "prod", "mean", "var", "std", "min", "max", "ptp", "argmin", "argmax", "any", "all")
_LABELLED = (*SUMS, *INDICES, *MARKS, *_and_nan_forms("min", "max", "median", "quantile"))
TAKES = {
    "where": {*SUMS, *EXTREMES, *_UFUNCS, "any", "all"},
    "out": {*SUMS, *EXTREMES, *INDICES, *MARKS, *QUANTILES, *_UFUNCS, "ptp", "any", "all", "clip"},
    "dtype": {*SUMS, *MARKS, *ARITHMETIC, *TRANSCENDENTAL, "sqrt", "square"},
    "ties": set(MARKS),
    "masked": {*_MASKABLE, "median"},  # those that numpy.ma has
    "fuse": set(FUNCTIONS),
    "xarray": {*_LABELLED, "any", "all", "nth_element", "top_k"},
}
