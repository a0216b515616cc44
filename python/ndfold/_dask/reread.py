"""Computes an array's chunks anew for each pass over them.

Passes that shared their chunks would hold the whole array from the first until the last, and only a
cluster can spill it to disk. `dask.graph_manipulation.bind` has the same aim, but it also repeats small
results that are costly to make, and it does not rename the inputs of a `Task`, which slicing uses.
"""

import math
from typing import Any

from dask._task_spec import convert_legacy_graph
from dask.core import flatten, toposort
from dask.task_spec import Alias, DataNode, Task


class Recipe:
    """The tasks that make an array from data that is in memory, or that is small enough to stay there."""

    def __init__(self, a: Any, limit: int) -> None:
        graph = a.dask.cull(set(flatten(a.__dask_keys__())))
        large, self.needed_layers = _large_layers(a, limit)
        owners = {key: name for name in large for key in a.dask.layers[name].get_output_keys()}
        nodes = {key: node for key, node in convert_legacy_graph(dict(graph)).items() if key in owners}
        self.tasks: dict[Any, Any] = {}
        # A shuffle's tasks find each other by name, and annotations say where a task must run.
        if any(a.dask.layers[name].annotations for name in large) or any(map(_is_shuffle, nodes.values())):
            return
        for key in toposort(nodes, {key: node.dependencies & nodes.keys() for key, node in nodes.items()}):
            node = nodes[key]
            if not isinstance(node, DataNode) and (not isinstance(node, Alias) or node.target in self.tasks):
                self.tasks[key] = node
        inputs = {key for node in self.tasks.values() for key in node.dependencies}
        self.needed_layers |= {owners[key] for key in inputs - self.tasks.keys() if key in owners}

    def repeat(self, suffix: str, gate: Any) -> tuple[dict[Any, Any], dict[Any, Any]]:
        """Copies of the tasks that wait for `gate`, and the new key of each."""
        names = {
            key: (f"{key[0]}-{suffix}", *key[1:]) if isinstance(key, tuple) else f"{key}-{suffix}"
            for key in self.tasks
        }
        copies = {}
        for key, node in self.tasks.items():
            copy = node.substitute(names, key=names[key])
            is_first = names.keys().isdisjoint(node.dependencies)
            copies[names[key]] = Task(names[key], _after, gate, copy) if is_first else copy
        return copies, names


def _large_layers(a: Any, limit: int) -> tuple[set[str], set[str]]:
    """The layers behind an array as far as the small ones, and those small ones."""
    large: set[str] = set()
    small: set[str] = set()
    left = [a.name]
    while left:
        name = left.pop()
        notes = a.dask.layers[name].collection_annotations or {}
        if "shape" in notes and math.prod(notes["shape"]) * notes["dtype"].itemsize <= limit:
            small.add(name)
        elif name not in large:
            large.add(name)
            left += a.dask.dependencies[name]
    return large, small


def _is_shuffle(node: Any) -> bool:
    return type(node).__module__.startswith("distributed.")


def _after(gate: None, value: Any) -> Any:
    return value
