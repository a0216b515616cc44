"""The reductions that leave NaN out. None of them warns about a slice with nothing else in it."""

from typing import Any

from numpy.typing import ArrayLike

from ndfold._binding import native
from ndfold._types import Axis, Dtype, Out, Scalar


@native
def nansum(
    a: ArrayLike,
    axis: Axis = None,
    dtype: Dtype = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: ArrayLike = True,
) -> Any:
    """Return the `sum` of the elements that are not NaN, as `numpy.nansum` does: 0 if there are none.

    >>> nf.nansum([1, np.nan, 2])
    np.float64(3.0)
    """


@native
def nanprod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: Dtype = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: ArrayLike = True,
) -> Any:
    """Return the `prod` of the elements that are not NaN, as `numpy.nanprod` does: 1 if there are none.

    >>> nf.nanprod([3, np.nan, 2])
    np.float64(6.0)
    """


@native
def nanmean(
    a: ArrayLike,
    axis: Axis = None,
    dtype: Dtype = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Any:
    """Return the `mean` of the elements that are not NaN, as `numpy.nanmean` does: NaN if there are none.

    >>> nf.nanmean([[1, np.nan], [3, np.nan]], axis=0)
    array([ 2., nan])
    """


@native
def nanvar(
    a: ArrayLike,
    axis: Axis = None,
    dtype: Dtype = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Any:
    """Return the `var` of the elements that are not NaN, as `numpy.nanvar` does.

    A slice with no more than `ddof` such elements gives NaN.

    >>> nf.nanvar([1, np.nan, 5])
    np.float64(4.0)
    """


@native
def nanstd(
    a: ArrayLike,
    axis: Axis = None,
    dtype: Dtype = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Any:
    """Return the square root of `nanvar`, as `numpy.nanstd` does.

    >>> nf.nanstd([1, np.nan, 5])
    np.float64(2.0)
    """


@native
def nanmin(
    a: ArrayLike,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: ArrayLike = True,
) -> Any:
    """Return the least element that is not NaN, as `numpy.nanmin` does: NaN if there is none.

    >>> nf.nanmin([4, np.nan, 2])
    np.float64(2.0)
    """


@native
def nanmax(
    a: ArrayLike,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: ArrayLike = True,
) -> Any:
    """Return the greatest element that is not NaN, as `numpy.nanmax` does: NaN if there is none.

    >>> nf.nanmax([4, np.nan, 2])
    np.float64(4.0)
    """


@native
def nanminmax(
    a: ArrayLike,
    axis: Axis = None,
    out: tuple[Out, Out] | None = None,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: ArrayLike = True,
) -> Any:
    """Return the pair `(nanmin(a, ...), nanmax(a, ...))` from one pass over the data.

    >>> nf.nanminmax([4, np.nan, 2])
    (np.float64(2.0), np.float64(4.0))
    """


@native
def nanargmin(a: ArrayLike, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> Any:
    """Return the index of the first least element that is not NaN, as `numpy.nanargmin` does.

    `axis` may be a tuple, as in `argmin`. A slice of nothing but NaN raises `ValueError`.

    >>> nf.nanargmin([np.nan, 5, 2])
    np.int64(2)
    """


@native
def nanargmax(a: ArrayLike, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> Any:
    """Return the index of the first greatest element that is not NaN, as `numpy.nanargmax` does.

    `axis` may be a tuple, as in `argmax`. A slice of nothing but NaN raises `ValueError`.

    >>> nf.nanargmax([np.nan, -np.inf])
    np.int64(1)
    """
