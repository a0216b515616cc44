"""Medians and quantiles. None of them overflows, and none writes to its input."""

from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from ndfold._binding import native
from ndfold._types import Axis, Out

Method: TypeAlias = Literal[
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]


@native(axis_lists=True)
def median(
    a: ArrayLike,
    axis: Axis | list[int] = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Any:
    """Give the middle element along the given axes, or the mean of the middle two, as `numpy.median` does.

    A slice that is empty or has a NaN gives NaN, with no warning.

    >>> nf.median([[10, 7, 4], [3, 2, 1]], axis=1)
    array([7., 2.])
    """


@native(axis_lists=True)
def nanmedian(
    a: ArrayLike,
    axis: Axis | list[int] = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Any:
    """Give the `median` of the elements that are not NaN.

    >>> nf.nanmedian([[1.0, np.nan, 4.0], [np.nan, np.nan, np.nan]], axis=1)
    array([2.5, nan])
    """


@native(axis_lists=True)
def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axis | list[int] = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: None = None,
) -> Any:
    """Give the quantiles `q`, from 0 to 1, along the given axes, as `numpy.quantile` does.

    The axes of `q` come first in the result. Ask for several quantiles in one call: they share the passes.

    >>> nf.quantile([1, 2, 3, 4, 5], [0.25, 0.9])
    array([2. , 4.6])
    >>> nf.quantile([1.0, 2.0, np.inf], 0.5)
    np.float64(2.0)
    """


@native(axis_lists=True)
def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axis | list[int] = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: None = None,
) -> Any:
    """Give the `quantile` of the elements that are not NaN.

    >>> nf.nanquantile([1.0, np.nan, 2.0, 8.0], 0.75, method="higher")
    np.float64(8.0)
    """


@native(axis_lists=True)
def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axis | list[int] = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: None = None,
) -> Any:
    """Give the `quantile` for a `q` from 0 to 100.

    >>> nf.percentile([[1, 5], [3, 9]], 25, axis=0)
    array([1.5, 6. ])
    """


@native(axis_lists=True)
def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axis | list[int] = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: None = None,
) -> Any:
    """Give the `percentile` of the elements that are not NaN.

    >>> nf.nanpercentile([0.0, np.nan, 10.0], [10, 50])
    array([1., 5.])
    """
