"""Builds the tasks of one job."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Alias, List, Task, TaskRef
from dask.utils import parse_bytes

from ndfold._dask.reread import Recipe

Index = tuple[int, ...]
Blocks = dict[Index, Any]
Reader = Callable[[Index], Any]
"""Gives a reference to the chunk at an index."""

_MOST_INPUTS = 32


def size_limit() -> int:
    """The bytes that the user lets one chunk take."""
    return parse_bytes(dask.config.get("array.chunk-size"))


class Graph:
    """A group is the chunks that share their slices. Its index is 0 on the reduced axes."""

    def __init__(self, name: str, token: str, a: Any, axes: Index, operands: dict[str, Any]) -> None:
        self.name, self.token, self.a, self.axes, self.operands = name, token, a, axes, operands
        self.tasks: dict[Any, Any] = {}
        self.needed_layers = {array.name for array in (a, *operands.values())}
        self.groups: dict[Index, list[Index]] = {}
        for index in itertools.product(*map(range, a.numblocks)):
            group = tuple(0 if axis in axes else i for axis, i in enumerate(index))
            self.groups.setdefault(group, []).append(index)
        self.starts = [(0, *itertools.accumulate(sizes)) for sizes in a.chunks]
        widest = (max(sizes) for axis, sizes in enumerate(a.chunks) if axis not in axes)
        self.slices: int = math.prod(n for n in widest if not math.isnan(n))  # in the largest group

    def add(self, step: str, index: Index, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        key: Any = (f"{self.name}-{step}-{self.token}", *index)
        self.tasks[key] = Task(key, function, *args, **kwargs)
        return TaskRef(key)

    def chunk(self, index: Index) -> Any:
        return TaskRef((self.a.name, *index))

    def place(self, index: Index) -> dict[int, tuple[int, int]]:
        """A chunk's origin, and the array's extent, on each reduced axis."""
        return {axis: (self.starts[axis][index[axis]], self.starts[axis][-1]) for axis in self.axes}

    def operands_at(self, index: Index) -> dict[str, Any]:
        blocks = {}
        for name, operand in self.operands.items():
            sides = zip(index[len(index) - operand.ndim :], operand.numblocks, strict=True)
            blocks[name] = TaskRef((operand.name, *(min(i, count - 1) for i, count in sides)))
        return blocks

    def tree(
        self,
        step: str,
        group: Index,
        parts: list[Any],
        slice_bytes: int,
        merge: Callable[..., Any],
        **kwargs: Any,
    ) -> Any:
        """Merge neighbouring parts, each of `slice_bytes` a slice, until one task can take the rest."""
        inputs = min(max(size_limit() // 4 // max(self.slices * slice_bytes, 1), 2), _MOST_INPUTS)
        level = 0
        while len(parts) > inputs:
            parts = [
                self.add(step, (level, first, *group), merge, List(*parts[first : first + inputs]), **kwargs)
                for first in range(0, len(parts), inputs)
            ]
            level += 1
        return List(*parts)

    def reread(self, step: str, after: Iterable[Any]) -> Reader:
        """The chunks for a further pass, computed anew once the blocks `after` are there."""
        if not self._recipe.tasks:
            return self.chunk
        gate = self.add(f"{step}-gate", (0,), _nothing, *after)
        tasks, names = self._recipe.repeat(f"{step}-{self.token}", gate)
        self.tasks.update(tasks)
        self.needed_layers |= self._recipe.needed_layers
        return lambda index: TaskRef(names.get((self.a.name, *index), (self.a.name, *index)))

    @functools.cached_property
    def _recipe(self) -> Recipe:
        return Recipe(self.a, size_limit())

    def array(self, blocks: Blocks, chunks: tuple[Any, ...], example: Any, part: int | None = None) -> Any:
        """A Dask array of these blocks, or of one part of each if they are pairs."""
        work, name = f"{self.name}-work-{self.token}", f"{self.name}{part or ''}-{self.token}"
        outputs: dict[Any, Any] = {}
        for index, block in blocks.items():
            key: Any = (name, *index)
            outputs[key] = Alias(key, block.key) if part is None else Task(key, operator.getitem, block, part)
        inputs = HighLevelGraph.merge(*(array.dask for array in (self.a, *self.operands.values())))
        graph = HighLevelGraph(
            {**inputs.layers, work: self.tasks, name: outputs},
            {**inputs.dependencies, work: self.needed_layers, name: {work}},
        )
        return da.Array(graph, name, chunks, meta=np.empty_like(example, shape=(0,) * len(chunks)))


def _nothing(*blocks: Any) -> None:
    pass
