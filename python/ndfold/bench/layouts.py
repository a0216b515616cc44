"""The ways in which an input may lie in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Arrangement:
    """An input as a view of a C-contiguous array."""

    stored_shape: Callable[[Shape], Shape] = lambda shape: shape
    view: Callable[[Any, Shape], Any] = lambda stored, shape: stored
    encode: Callable[[Any], Any] = lambda flat: flat
    least_rank: int = 1  # below it, the layout is impossible or the same as another


def _broadcast(stored: Any, shape: Shape) -> Any:
    return stored.__array_namespace__().broadcast_to(stored, shape)


def _unaligned(flat: Any) -> Any:
    moved = np.empty(flat.nbytes + 1, np.uint8)[1:].view(flat.dtype)
    moved[:] = flat
    return moved


LAYOUTS = {
    "c": Arrangement(),
    "fortran": Arrangement(lambda s: s[::-1], lambda x, s: x.T, least_rank=2),
    "rotated": Arrangement(
        lambda s: (*s[1:], s[0]), lambda x, s: x.transpose(len(s) - 1, *range(len(s) - 1)), least_rank=3
    ),
    "stepped": Arrangement(lambda s: (*s[:-1], 2 * s[-1]), lambda x, s: x[..., ::2]),
    "cropped": Arrangement(lambda s: (*s[:-1], s[-1] + 1), lambda x, s: x[..., 1:], least_rank=2),
    "reversed": Arrangement(view=lambda x, s: x[..., ::-1]),
    "flipped": Arrangement(view=lambda x, s: x[::-1], least_rank=2),
    "broadcast": Arrangement(lambda s: (1, *s[1:]), _broadcast),
    "repeated": Arrangement(lambda s: (*s[:-1], 1), _broadcast, least_rank=2),
    "windows": Arrangement(
        lambda s: (*s[:-2], s[-2] + s[-1] - 1), lambda x, s: sliding_window_view(x, s[-1], -1), least_rank=2
    ),
    "big-endian": Arrangement(encode=lambda flat: flat.astype(flat.dtype.newbyteorder(">"))),
    "unaligned": Arrangement(encode=_unaligned),
}
