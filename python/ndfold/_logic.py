"""Element-wise tests and choices, with NumPy's broadcasting and promotion."""

from typing import Any

from numpy.typing import ArrayLike

from ndfold._binding import native
from ndfold._types import Dtype, Out


@native
def isnan(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Test each element for NaN. A complex number is NaN if either part is.

    >>> nf.isnan([1.0, np.nan])
    array([False,  True])
    """


@native
def logical_not(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Test each element for zero.

    >>> nf.logical_not([0, 3])
    array([ True, False])
    """


@native
def logical_and(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Test whether neither of each pair is zero.

    >>> nf.logical_and([1, 0], 2.5)
    array([ True, False])
    """


@native
def logical_or(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Test whether either of each pair is not zero.

    >>> nf.logical_or([1, 0], 0)
    array([ True, False])
    """


@native
def less(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Test `x1 < x2`. Any two integers compare exactly, whatever their dtypes.

    >>> nf.less(np.uint8([1, 200]), [-1, 1000])
    array([False,  True])
    """


@native
def less_equal(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Test `x1 <= x2`.

    >>> nf.less_equal([1, 2, 3], 2)
    array([ True,  True, False])
    """


@native
def greater(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Test `x1 > x2`.

    >>> nf.greater([1, 2, 3], 2)
    array([False, False,  True])
    """


@native
def greater_equal(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Test `x1 >= x2`.

    >>> nf.greater_equal([1, 2, 3], 2)
    array([False,  True,  True])
    """


@native
def equal(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Test `x1 == x2`. NaN equals nothing, and -0.0 equals 0.0.

    >>> nf.equal([0.0, np.nan], [-0.0, np.nan])
    array([ True, False])
    """


@native
def not_equal(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Test `x1 != x2`.

    >>> nf.not_equal([1.0, np.nan], [1.0, np.nan])
    array([False,  True])
    """


@native
def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-05,
    atol: ArrayLike = 1e-08,
    equal_nan: bool = False,
    *,
    out: Out = None,
) -> Any:
    """Test `abs(a - b) <= atol + rtol * abs(b)`, as `numpy.isclose` does. An infinity is close to itself.

    >>> nf.isclose([1.0, 1.0, np.inf], [1.000001, 1.1, np.inf])
    array([ True, False,  True])
    """


@native
def where(condition: ArrayLike, x: ArrayLike, y: ArrayLike, /, *, out: Out = None) -> Any:
    """Take `x` where `condition` is not zero, and `y` elsewhere.

    >>> nf.where([True, False], [1, 2], -1)
    array([ 1, -1])
    """
