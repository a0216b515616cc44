"""Selection of elements by their rank. NaN ranks last, in either direction."""

from typing import Any, Literal, NamedTuple, SupportsIndex

from numpy.typing import ArrayLike

from ndfold._binding import native
from ndfold._types import Axis


class TopK(NamedTuple):
    """The result of `top_k`."""

    values: Any
    indices: Any


@native
def nth_element(
    a: ArrayLike, n: SupportsIndex, axis: Axis = -1, *, reverse: bool = False, keepdims: bool = False
) -> Any:
    """Give element `n` of each sorted slice, without sorting.

    `n` counts from 0, or from the end if negative. With `reverse` the slice is sorted from the largest.
    NaN ranks last either way.

    >>> nf.nth_element([[5, 1, 3], [4, 8, 6]], 1)
    array([3, 6])
    >>> nf.nth_element([1.0, np.nan, 3.0], 0, reverse=True)
    np.float64(3.0)
    """


@native
def argnth_element(
    a: ArrayLike, n: SupportsIndex, axis: Axis = -1, *, reverse: bool = False, keepdims: bool = False
) -> Any:
    """Give the first index that holds the value of `nth_element`.

    Over several axes the index is flat, in C order.

    >>> nf.argnth_element([7, 2, 9, 7], 2)
    np.int64(0)
    """


@native(pair=TopK)
def top_k(
    a: ArrayLike,
    k: SupportsIndex,
    /,
    *,
    axis: SupportsIndex = -1,
    mode: Literal["largest", "smallest"] = "largest",
    sorted: bool = True,
) -> TopK:
    """Give the `k` largest or smallest elements along an axis, and their indices.

    The best comes first, unless `sorted` is false. Among equal values the lowest index is taken, and
    listed, first. NaN ranks last in both modes.

    >>> nf.top_k([9, 1, 9, 4, 9], 2)
    TopK(values=array([9, 9]), indices=array([0, 2]))
    >>> nf.top_k([3.0, np.nan, 1.0], 2, mode="smallest").values
    array([1., 3.])
    """


@native
def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Any:
    """Copy `a` so that each `kth` place holds what a sort would put there, as `numpy.partition` does.

    Nothing before such a place is larger, and nothing after it is smaller. `kind` has no effect.

    >>> nf.partition([7, 1, 7, 4, 1], 2)
    array([1, 1, 4, 7, 7])
    """


@native
def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Any:
    """Give the indices that would partition `a`, as `numpy.argpartition` does.

    >>> nf.argpartition([30, 10, 20], 1)
    array([1, 2, 0])
    """
