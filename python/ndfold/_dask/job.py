"""One call on a Dask array: its checked arguments, and the arrays that it returns."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from numpy.lib.array_utils import normalize_axis_tuple

from ndfold._dask.graph import Blocks, Graph, Index, size_limit
from ndfold._host import as_operand
from ndfold._stages import Call


class Job:
    def __init__(self, function: Callable[..., Any], arguments: dict[str, Any]) -> None:
        options = dict(arguments)
        self.name: str = function.__name__
        self.a: Any = options.pop("a")
        if options.pop("out", None) is not None:
            raise TypeError(f"{self.name} of a Dask array is lazy, so it takes no out")
        if not isinstance(self.a._meta, np.ndarray):
            raise TypeError(f"the chunks must be NumPy arrays, not {type(self.a._meta).__name__}")
        axis = options.get("axis", _default_axis(function))
        if axis is None and self.name.endswith("partition"):
            self.a, axis = self.a.ravel(), 0
        axes = normalize_axis_tuple(range(self.a.ndim) if axis is None else axis, self.a.ndim)
        self.axes = tuple(sorted(axes))
        single = axis is not None and not isinstance(axis, tuple | list)
        options["axis"] = self.axes[0] if single else self.axes
        self.operands = _take_operands(options)
        self.call = Call(function, options, self.axes, self.a.dtype, np.ma.isMaskedArray(self.a._meta))
        self.example = self._rehearse()
        self.operands = {name: self._aligned(operand) for name, operand in self.operands.items()}
        self.token = tokenize(self.name, self.a, options, self.operands, size_limit())

    @functools.cached_property
    def graph(self) -> Graph:
        return Graph(self.name, self.token, self.a, self.axes, self.operands)

    @property
    def length(self) -> Any:
        """The elements in a slice; NaN if the sizes of the chunks are unknown."""
        return math.prod(self.a.shape[axis] for axis in self.axes)

    @property
    def slices_are_whole(self) -> bool:
        return all(self.a.numblocks[axis] == 1 for axis in self.axes)

    def _rehearse(self) -> Any:
        """Run the call on none of many such arrays: that raises its errors, and shows its types."""
        axis = self.call.options["axis"]
        changes = {"axis": tuple(i + 1 for i in axis) if isinstance(axis, tuple) else axis + 1}
        if "n" in self.call.options and math.isnan(self.length):
            changes["n"] = 0
        for name, operand in self.operands.items():
            if operand.ndim > self.a.ndim:
                raise ValueError(
                    f"{name} has shape {operand.shape}, which does not broadcast to {self.a.shape}"
                )
            changes[name] = np.broadcast_to(np.zeros((), operand.dtype), _known(operand.shape))
        return self.call.whole(np.empty_like(self.a._meta, shape=(0, *_known(self.a.shape))), **changes)

    def _aligned(self, operand: Any) -> Any:
        """The operand in the input's chunks, but for the axes on which it is broadcast."""
        sides = zip(operand.shape, self.a.chunks[self.a.ndim - operand.ndim :], strict=True)
        chunks = tuple((1,) if n == 1 else sizes for n, sizes in sides)
        return operand.rechunk(chunks) if isinstance(operand, da.Array) else da.from_array(operand, chunks)

    def require_sizes(self) -> None:
        if math.isnan(self.length):
            raise ValueError(f"{self.name} needs the sizes of the chunks: call compute_chunk_sizes() first")

    def on_whole_slices(self) -> Blocks:
        graph = self.graph
        return {
            index: graph.add("whole", index, self.call.alone, graph.chunk(index), **graph.operands_at(index))
            for index in graph.groups
        }

    def reduced(self, blocks: Blocks) -> Any:
        """The result, from a block for each group: without the reduced axes, and after those of q."""
        keepdims = self.call.options.get("keepdims")
        kept = [axis for axis in range(self.a.ndim) if keepdims or axis not in self.axes]
        leading = np.shape(self.call.options.get("q", 0))
        chunks = [(n,) for n in leading] + [(1,) if i in self.axes else self.a.chunks[i] for i in kept]

        def place(index: Index) -> Index:
            return (0,) * len(leading) + tuple(index[axis] for axis in kept)

        return self.result({place(index): block for index, block in blocks.items()}, tuple(chunks))

    def result(self, blocks: Blocks, chunks: tuple[tuple[int, ...], ...]) -> Any:
        example = self.example
        if not isinstance(example, tuple):
            return self.graph.array(blocks, chunks, example)
        parts = (self.graph.array(blocks, chunks, one, part) for part, one in enumerate(example))
        return getattr(example, "_make", tuple)(parts)


@functools.cache
def _default_axis(function: Callable[..., Any]) -> Any:
    return inspect.signature(function).parameters["axis"].default


def _take_operands(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the arguments that are cut into chunks with the input, and make the others plain."""
    operands: dict[str, Any] = {}
    for name in ("where", "mean", "initial", "q", "kth"):
        if name not in options:
            continue
        chunked = name in ("where", "mean")
        if not (chunked and isinstance(options[name], da.Array)):
            options[name] = as_operand(name, options[name])
        if isinstance(options[name], np.ndarray) and not chunked:
            options[name] = options[name].copy()  # the caller may change it before the graph runs
        elif isinstance(options[name], da.Array | np.ndarray):
            operands[name] = options.pop(name)
    return operands


def _known(shape: tuple[Any, ...]) -> tuple[int, ...]:
    return tuple(1 if math.isnan(n) else n for n in shape)
