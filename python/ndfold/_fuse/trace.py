"""The first call of a fused function: each reduction runs at once, and is noted for later calls to repeat."""

import contextvars
import copy
import dataclasses
import types
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from ndfold._fuse.constants import Surroundings, fingerprint, key_of
from ndfold._fuse.term import Flat, Leaf
from ndfold._native import Expression

active: contextvars.ContextVar["Trace | None"] = contextvars.ContextVar("ndfold.fuse", default=None)


class Stage(NamedTuple):
    """One call. Its slots count the arguments, then earlier results, and constants from the end."""

    function: Callable[..., Any]
    steps: bytes  # of the first argument; with none it is its one slot
    slots: list[int]
    where_step: int
    args: tuple[Any, ...]
    options: dict[str, Any]
    computed: dict[str, int]  # the options that come from slots


class Plan(NamedTuple):
    stages: list[Stage]
    spare: list[Any]  # the slots after the arguments
    returned: Any  # with a Slot for each array
    surroundings: Surroundings

    def replay(self, values: list[Any]) -> Any:
        free = len(values)
        values += self.spare
        for function, steps, slots, where_step, args, options, computed in self.stages:
            operands = tuple([values[slot] for slot in slots])
            a = Expression((steps, operands, where_step)) if steps else operands[0]
            named = options | {name: values[slot] for name, slot in computed.items()} if computed else options
            result = function(a, *args, **named)
            for values[free] in result if isinstance(result, tuple) else (result,):
                free += 1
        if type(self.returned) is Slot:
            return values[self.returned]
        return rebuild(self.returned, lambda part: values[part] if type(part) is Slot else part)


class Slot(int):
    """Stands for an array in what a plan returns."""


def rebuild(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Copy nested tuples, lists, dicts, dataclasses and namespaces, converting what is in them."""
    if isinstance(value, dict):
        rebuilt: Any = copy.copy(value)
        for name, part in value.items():
            rebuilt[name] = rebuild(part, convert)
        return rebuilt
    if isinstance(value, tuple) or type(value) is list:
        return getattr(type(value), "_make", type(value))([rebuild(part, convert) for part in value])
    if type(value) is types.SimpleNamespace:
        return types.SimpleNamespace(**rebuild(vars(value), convert))
    if dataclasses.is_dataclass(type(value)):
        rebuilt = copy.copy(value)
        for field in dataclasses.fields(value):  # it may be frozen
            object.__setattr__(rebuilt, field.name, rebuild(getattr(value, field.name), convert))
        return rebuilt
    return convert(value)


class Trace:
    def __init__(self, arguments: list[Any]) -> None:
        self._arguments = arguments
        self._stages: list[Stage] = []
        self._constants: list[Any] = []
        self._leaves: dict[Any, Leaf] = {}
        self._fingerprints: dict[Leaf, Any] = {}
        self._results = 0
        self._repeatable = True

    def __enter__(self) -> Self:
        self._token = active.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        active.reset(self._token)
        self._fingerprints.clear()
        self._leaves.clear()  # they refer back to the trace, and would keep arrays alive

    def argument(self, index: int) -> Leaf:
        return Leaf(self._arguments[index], self, index)

    def outsider(self, value: Any) -> Leaf:
        """Return the leaf of a value that is no argument. One used many times counts as one operand."""
        if key := key_of(value):
            return self._leaves.setdefault(key, Leaf(value))
        seen = fingerprint(value)
        leaf = self._leaves.setdefault((id(value), seen), Leaf(value))
        self._fingerprints[leaf] = seen
        return leaf

    def is_argument(self, leaf: Leaf) -> bool:
        return 0 <= leaf.slot < len(self._arguments)

    def run(self, function: Callable[..., Any], first: Flat, *args: Any, **options: Any) -> Any:
        """Call a function, some of whose options may be leaves, and return its results as leaves."""
        for leaf in first.leaves:
            if leaf in self._fingerprints and self._fingerprints[leaf] != fingerprint(leaf.value):
                raise TypeError(
                    "an array or a list changed after a fused expression took it, and before that was "
                    "computed: give the expression a copy"
                )
        computed = {name: value for name, value in options.items() if isinstance(value, Leaf)}
        fixed = {name: value for name, value in options.items() if name not in computed}
        result = function(
            first.argument(), *args, **fixed, **{name: leaf.value for name, leaf in computed.items()}
        )
        self._repeatable &= all(map(_is_constant, [*args, *fixed.values()]))
        slots = [self._slot(leaf) for leaf in first.leaves]
        named = {name: self._slot(leaf) for name, leaf in computed.items()}
        self._stages.append(Stage(function, first.steps, slots, first.where_step, args, fixed, named))
        return rebuild(result, self._result) if isinstance(result, tuple) else self._result(result)

    def conclude(self, returned: Any, surroundings: Surroundings) -> tuple[Any, Plan | None]:
        """Take what the function returned, with leaves for arrays, and give the result and its plan."""
        template = rebuild(
            returned, lambda part: Slot(self._slot(part)) if isinstance(part, Leaf) else self._fixed(part)
        )
        plan = Plan(self._stages, [None] * self._results + self._constants[::-1], template, surroundings)
        result = rebuild(returned, lambda part: part.value if isinstance(part, Leaf) else part)
        return result, plan if self._repeatable else None

    def _result(self, value: Any) -> Leaf:
        self._results += 1
        return Leaf(value, self, len(self._arguments) + self._results - 1)

    def _slot(self, leaf: Leaf) -> int:
        if leaf.trace is self:
            return leaf.slot
        self._repeatable &= leaf.slot < 0  # else it escaped from another call
        self._constants.append(self._fixed(leaf.value))
        return -len(self._constants)

    def _fixed(self, value: Any) -> Any:
        self._repeatable &= key_of(value) is not None
        return value


def _is_constant(value: Any) -> bool:
    # A list can only have been written in the function, since no plan is kept if one comes from outside.
    return key_of(tuple(value) if type(value) is list else value) is not None
