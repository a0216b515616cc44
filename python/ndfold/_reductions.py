"""The reductions in which a NaN spreads to the result."""

from typing import Any, Literal

from numpy.typing import ArrayLike, DTypeLike

from ndfold._binding import native
from ndfold._types import Axis, Dtype, Out, Scalar


@native
def sum(
    a: ArrayLike,
    axis: Axis = None,
    dtype: Dtype = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: ArrayLike = True,
) -> Any:
    """Add the elements along the given axes, as `numpy.sum` does.

    The error is at most a few eps times `sum(abs(a))`, at any length and on any axis. Integers add up in
    64 bits, and float16 and bfloat16 in float32 or wider.

    >>> nf.sum([[1, 2], [3, 4]], axis=0)
    array([4, 6])
    >>> nf.sum([1.0, 2.0, 4.0], where=[True, False, True], initial=10)
    np.float64(15.0)
    """


@native
def prod(
    a: ArrayLike,
    axis: Axis = None,
    dtype: Dtype = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: ArrayLike = True,
) -> Any:
    """Multiply the elements along the given axes, as `numpy.prod` does.

    A real product overflows or underflows only if its final value does.

    >>> nf.prod([[1, 2], [3, 4]], axis=1)
    array([ 2, 12])
    >>> nf.prod([2.0**600, 2.0**600, 2.0**-600, 2.0**-600])
    np.float64(1.0)
    """


@native
def mean(
    a: ArrayLike,
    axis: Axis = None,
    dtype: Dtype = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Any:
    """Average the elements along the given axes, as `numpy.mean` does.

    It is as accurate as `sum`. An empty slice gives NaN, with no warning.

    >>> nf.mean([[1, 2], [3, 4]], axis=0)
    array([2., 3.])
    """


@native
def var(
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
    """Return the variance along the given axes, as `numpy.var` does.

    The divisor is the slice's length less `ddof`, whose other name is `correction`. Deviations are taken from
    `mean` if that is given, in the shape that `keepdims=True` gives. A large offset costs no accuracy, and
    a constant slice gives exactly 0.

    >>> nf.var(1e9 + np.arange(4))
    np.float64(1.25)
    >>> nf.var([[1, 2], [3, 6]], axis=0, ddof=1)
    array([2., 8.])
    """


@native
def std(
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
    """Return the standard deviation, the square root of `var`, as `numpy.std` does.

    >>> nf.std([[1, 2], [3, 6]], axis=0)
    array([1., 2.])
    """


@native
def min(
    a: ArrayLike,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: ArrayLike = True,
) -> Any:
    """Return the least element along the given axes, as `numpy.min` does.

    A slice that has a NaN gives NaN. An empty slice, or `where`, needs `initial`.

    >>> nf.min([[3, 1], [2, 4]], axis=1)
    array([1, 2])
    """


@native
def max(
    a: ArrayLike,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: ArrayLike = True,
) -> Any:
    """Return the greatest element along the given axes, as `numpy.max` does.

    A slice that has a NaN gives NaN. An empty slice, or `where`, needs `initial`.

    >>> nf.max([[3, 1], [2, 4]], axis=1)
    array([3, 4])
    """


@native
def minmax(
    a: ArrayLike,
    axis: Axis = None,
    out: tuple[Out, Out] | None = None,
    keepdims: bool = False,
    initial: Scalar | None = None,
    where: ArrayLike = True,
) -> Any:
    """Return the pair `(min(a, ...), max(a, ...))` from one pass over the data.

    `out` is a pair of arrays, and `initial` counts for both results.

    >>> nf.minmax([[3, 1], [2, 4]], axis=1)
    (array([1, 2]), array([3, 4]))
    """


@native
def ptp(a: ArrayLike, axis: Axis = None, out: Out = None, keepdims: bool = False) -> Any:
    """Return `max - min` along the given axes, in `a`'s dtype, as `numpy.ptp` does.

    >>> nf.ptp([[3, 1], [2, 7]], axis=1)
    array([2, 5])
    """


@native
def argmin(a: ArrayLike, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> Any:
    """Return the index of the first least element, or of the first NaN, as `numpy.argmin` does.

    `axis` may be a tuple: the index is then flat, in C order over those axes taken in ascending order.

    >>> nf.argmin([[3, 1, 1], [2, 4, 5]], axis=1)
    array([1, 0])
    """


@native
def argmax(a: ArrayLike, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> Any:
    """Return the index of the first greatest element, or of the first NaN, as `numpy.argmax` does.

    `axis` may be a tuple: the index is then flat, in C order over those axes taken in ascending order.

    >>> nf.argmax([4, 9, 9])
    np.int64(1)
    >>> nf.argmax(np.arange(24).reshape(2, 3, 4), axis=(0, 1))
    array([5, 5, 5, 5])
    """


@native
def ismin(
    a: ArrayLike,
    axis: Axis = None,
    *,
    dtype: DTypeLike = "bool",
    ties: Literal["first", "all"] = "first",
    out: Out = None,
) -> Any:
    """Return an array of `a`'s shape that is 1 where `argmin` points and 0 elsewhere.

    The arguments are those of `ismax`.

    >>> nf.ismin([[3, 1, 1], [2, 4, 5]], axis=1)
    array([[False,  True, False],
           [ True, False, False]])
    """


@native
def ismax(
    a: ArrayLike,
    axis: Axis = None,
    *,
    dtype: DTypeLike = "bool",
    ties: Literal["first", "all"] = "first",
    out: Out = None,
) -> Any:
    """Return an array of `a`'s shape that is 1 where `argmax` points and 0 elsewhere.

    `dtype` is the result's, and may be any element type. With `ties="all"`, every element that equals its
    slice's maximum is marked, or every NaN in a slice that has one.

    >>> nf.ismax([[1, 7, 7], [5, 2, 0]], axis=1, dtype="uint8")
    array([[0, 1, 0],
           [1, 0, 0]], dtype=uint8)
    >>> nf.ismax([1, 7, 7], ties="all")
    array([False,  True,  True])
    """


@native
def any(
    a: ArrayLike,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Any:
    """Tell whether some element along the given axes is not zero, as `numpy.any` does.

    It stops reading once the answer is known.

    >>> nf.any([[0, 0], [0, 3]], axis=1)
    array([False,  True])
    """


@native
def all(
    a: ArrayLike,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Any:
    """Tell whether no element along the given axes is zero, as `numpy.all` does.

    It stops reading once the answer is known.

    >>> nf.all([[1, 2], [0, 3]], axis=1)
    array([ True, False])
    """


@native
def count_nonzero(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """Count the elements along the given axes that are not zero, as `numpy.count_nonzero` does.

    >>> nf.count_nonzero([[1, 2], [0, 3]], axis=0)
    array([1, 2])
    """
