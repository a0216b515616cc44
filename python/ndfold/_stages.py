"""The core's stages, which combine the chunks of an array that is never whole in memory.

docs/c-api.md says what each stage takes and gives. Here, joining arrays is all that Python does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ndfold._inputs import dispatch
from ndfold._selection import TopK
from ndfold._types import Array

PARTIAL, MERGE, FINISH, NARROW = range(1, 5)


class Stage(NamedTuple):
    """The fields of an ndfold_request that make a call one stage."""

    stage: int
    source: np.dtype[Any]
    masked: bool = False
    origin: tuple[int, ...] = ()
    extent: tuple[int, ...] = ()
    digit_bits: int = 0
    brackets: Array | None = None


@dataclass(frozen=True)
class Call:
    """A function with all arguments but its arrays. Its methods are the tasks that workers run."""

    function: Callable[..., Any]
    options: dict[str, Any]
    axes: tuple[int, ...]
    source: np.dtype[Any]
    masked: bool
    digit_bits: int = 0

    def of(self, function: Callable[..., Any], **options: Any) -> "Call":
        """Another function over the same axes."""
        return replace(self, function=function, options={"axis": self.axes, **options})

    def whole(self, a: Any, **more: Any) -> Any:
        return dispatch(self.function, {"a": a, **self.options, **more})

    def alone(self, chunk: Any, **more: Any) -> Any:
        """The result for one chunk by itself."""
        return self.whole(self.as_declared(chunk), **more)

    def partial(self, chunk: Any, place: dict[int, tuple[int, int]], **operands: Any) -> Any:
        """`place` has the chunk's origin and the array's extent on each axis that indices count."""
        chunk = self.as_declared(chunk)
        origin, extent = zip(*(place.get(axis, (0, n)) for axis, n in enumerate(chunk.shape)), strict=True)
        return self.whole(chunk, _stage=Stage(PARTIAL, self.source, self.masked, origin, extent), **operands)

    def merge(self, states: Sequence[Array], stage: int = MERGE, **operands: Any) -> Any:
        return self.whole(
            np.concatenate(states, self.axes[0]), _stage=Stage(stage, self.source, self.masked), **operands
        )

    def again(self, results: Sequence[Array], **more: Any) -> Any:
        return self.whole(join(results, self.axes[0]) if self.axes else results[0], **more)

    def count(self, chunk: Any, brackets: Array | None) -> Any:
        return self._select(PARTIAL, self.as_declared(chunk), brackets)

    def narrow(self, counts: Sequence[Array], brackets: Array | None) -> Any:
        return self._select(NARROW, add_counts(counts), brackets)

    def pick(self, brackets: Array) -> Any:
        return self._select(FINISH, brackets, None)

    def _select(self, stage: int, a: Any, brackets: Array | None) -> Any:
        return self.whole(
            a, _stage=Stage(stage, self.source, self.masked, digit_bits=self.digit_bits, brackets=brackets)
        )

    def as_declared(self, chunk: Any) -> Any:
        """States mean nothing unless all come from the type that the later stages are told of."""
        chunk = np.asanyarray(chunk)
        if not self.masked and np.ma.is_masked(chunk):
            raise TypeError("a chunk is masked, but its array was not declared so: give it a masked meta")
        if np.can_cast(chunk.dtype, self.source, "equiv"):
            return chunk
        # Arithmetic with a Python number widens a masked array, though Dask declares that it does not.
        if np.can_cast(chunk.dtype, self.source) or chunk.dtype.kind == self.source.kind == "f":
            return chunk.astype(self.source)
        is_integer = chunk.dtype.kind in "iu" and self.source.kind in "iu"
        if is_integer and np.ma.allequal(narrowed := chunk.astype(self.source), chunk):
            return narrowed
        raise TypeError(
            f"a chunk is {chunk.dtype}, but its array was declared as {self.source}: "
            f"call .astype('{chunk.dtype}') on the array first"
        )


def add_counts(counts: Sequence[Array]) -> Array:
    total = counts[0].copy()
    for more in counts[1:]:
        total += more
    return total


def join(parts: Sequence[Any], axis: int) -> Any:
    """Concatenate arrays, which may be masked, or the pairs that top_k gives."""
    if isinstance(parts[0], TopK):
        return TopK(*(join(arrays, axis) for arrays in zip(*parts, strict=True)))
    return (np.ma if any(map(np.ma.isMaskedArray, parts)) else np).concatenate(parts, axis)
