"""Element-wise arithmetic, with NumPy's broadcasting and promotion."""

from typing import Any

from numpy.typing import ArrayLike

from ndfold._binding import native
from ndfold._types import Axis, Dtype, Out


@native
def abs(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Return each element's magnitude, as `numpy.abs` does. That of a complex number is real.

    >>> nf.abs([-1.5, 2.0])
    array([1.5, 2. ])
    """


@native
def negative(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Negate each element. Unsigned integers wrap, and bool is refused.

    >>> nf.negative([1, -2])
    array([-1,  2])
    """


@native
def reciprocal(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Return `1 / x`, in `x`'s dtype. The reciprocal of an integer 0 is the type's greatest value.

    >>> nf.reciprocal([2.0, 4.0])
    array([0.5 , 0.25])
    """


@native
def square(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Multiply each element by itself.

    >>> nf.square([3, -4])
    array([ 9, 16])
    """


@native
def sqrt(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Return each element's square root, correctly rounded.

    >>> nf.sqrt([4.0, -1.0])
    array([ 2., nan])
    """


@native
def floor(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Round down to a whole number. Integers keep their dtype.

    >>> nf.floor([1.5, -1.5])
    array([ 1., -2.])
    """


@native
def ceil(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Round up to a whole number. Integers keep their dtype.

    >>> nf.ceil([1.5, -1.5])
    array([ 2., -1.])
    """


@native
def rint(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Round to the nearest whole number, and halves to the even one.

    >>> nf.rint([0.5, 1.5, 2.6])
    array([0., 2., 3.])
    """


@native
def relu(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Return `maximum(x, 0)` in `x`'s dtype. NaN stays NaN.

    >>> nf.relu([-2, 3])
    array([0, 3])
    """


@native
def sin(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Return the sine of each angle in radians, within 2 ULP at any size.

    >>> nf.sin([0.0, np.pi / 2])
    array([0., 1.])
    """


@native
def cos(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Return the cosine of each angle in radians, within 2 ULP at any size.

    >>> nf.cos([0.0, np.pi])
    array([ 1., -1.])
    """


@native
def exp(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Raise e to each element, within 2 ULP.

    >>> nf.exp([0.0, -np.inf])
    array([1., 0.])
    """


@native
def exp2(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Raise 2 to each element, within 2 ULP.

    >>> nf.exp2([3.0, -1.0])
    array([8. , 0.5])
    """


@native
def log(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Return each element's natural logarithm, within 2 ULP.

    >>> nf.log([1.0, 0.0])
    array([  0., -inf])
    """


@native
def log2(x: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None) -> Any:
    """Return each element's logarithm to base 2, within 2 ULP.

    >>> nf.log2([8.0, 0.5])
    array([ 3., -1.])
    """


@native
def add(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Add, element by element. Integers wrap.

    >>> nf.add([[1], [2]], [10, 20])
    array([[11, 21],
           [12, 22]])
    """


@native
def subtract(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Subtract `x2` from `x1`. Integers wrap, and bool is refused.

    >>> nf.subtract([5, 7], 2)
    array([3, 5])
    """


@native
def multiply(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Multiply, element by element. A Python number does not widen an array's dtype.

    >>> nf.multiply(np.float32([1, 2]), 0.5)
    array([0.5, 1. ], dtype=float32)
    """


@native
def divide(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Divide `x1` by `x2`. Integers give float64.

    >>> nf.divide([1, 3], 2)
    array([0.5, 1.5])
    """


@native
def power(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Raise `x1` to `x2`, within 2 ULP. An integer to a negative integer power raises `ValueError`.

    >>> nf.power([2, 3], [10, 2])
    array([1024,    9])
    """


@native
def maximum(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Return the greater of each pair, or NaN if either is.

    >>> nf.maximum([1.0, np.nan], 2.0)
    array([ 2., nan])
    """


@native
def minimum(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: ArrayLike = True, dtype: Dtype = None
) -> Any:
    """Return the lesser of each pair, or NaN if either is.

    >>> nf.minimum([1.0, np.nan], 2.0)
    array([ 1., nan])
    """


@native
def clip(
    a: ArrayLike,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    out: Out = None,
    *,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    where: ArrayLike = True,
    dtype: Dtype = None,
) -> Any:
    """Return `minimum(maximum(a, a_min), a_max)`. A bound of None is left out.

    `min` and `max` are other names for the bounds.

    >>> nf.clip([1, 5, 9], 2, 8)
    array([2, 5, 8])
    """


@native
def logsumexp(a: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """Return `log(sum(exp(a)))` along the given axes, without overflow, as `scipy.special.logsumexp` does.

    >>> nf.logsumexp([[1000.0, 1000.0], [0.0, -np.inf]], axis=1)
    array([1000.69314718,    0.        ])
    """
