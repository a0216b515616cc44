"""Casts between the element types, and facts about them."""

import importlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ndfold import _native
from ndfold._binding import native
from ndfold._tensors import numpy_dtype
from ndfold._types import Array, Out, TensorDtype


@native
def astype(a: ArrayLike, dtype: DTypeLike | TensorDtype, *, out: Out = None) -> Any:
    """Cast to any element type, in a new array. Floats round once, to nearest even.

    A float becomes an integer by truncation: it saturates, and NaN gives 0. Integers wrap. A complex number
    keeps its real part, and anything that is not zero becomes True.

    >>> nf.astype([np.nan, -3.7, 1e10], np.int32)
    array([         0,         -3, 2147483647], dtype=int32)
    """


def supported(dtype: DTypeLike | TensorDtype) -> np.dtype[Any]:
    """Return one of the element types, in this machine's byte order, or raise."""
    element = numpy_dtype(dtype)
    if element.name not in _native.DTYPES:
        raise TypeError(f"ndfold does not support dtype {element}: it takes {', '.join(_native.DTYPES)}")
    return element if element.isnative else element.newbyteorder("=")


def from_le_bytes(buffer: Any, dtype: DTypeLike | TensorDtype) -> Array:
    """View a buffer of little-endian elements as a 1-D array, without a copy.

    >>> nf.from_le_bytes(bytes([1, 0, 0, 1]), np.uint16)
    array([  1, 256], dtype=uint16)
    """
    element = supported(dtype)
    return np.frombuffer(buffer, element if np.little_endian else element.newbyteorder("<"))


class DtypeInfo(NamedTuple):
    """What `dtype_info` returns. The limits are finite, and a complex type has those of its parts."""

    itemsize: int
    zero: np.generic
    one: np.generic
    min: np.generic
    max: np.generic
    eps: np.generic


def dtype_info(dtype: DTypeLike | TensorDtype) -> DtypeInfo:
    """Return an element type's size, zero, one, limits and machine epsilon, which is 0 for integers and bool.

    >>> nf.dtype_info(np.int8).min, nf.dtype_info(np.complex64).eps
    (np.int8(-128), np.float32(1.1920929e-07))
    """
    element = supported(dtype)
    zero, one = element.type(0), element.type(1)
    if element.kind == "b":
        limits = zero, one, zero
    elif element.kind in "iu":
        limits = element.type(np.iinfo(element).min), element.type(np.iinfo(element).max), zero
    else:
        floats = (importlib.import_module("ml_dtypes") if element.name == "bfloat16" else np).finfo(element)
        limits = floats.min, floats.max, floats.eps
    return DtypeInfo(element.itemsize, zero, one, *limits)
