"""Turns a declaration, a `def` with only a docstring, into a built-in that calls the Go core.

The declaration's name picks the operation in pkg/ops/table.go, and each parameter's name picks a field of
the request in python/shim/arguments.c. No Python code runs when the arguments are plain arrays.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

from ndfold import _native

Function = TypeVar("Function", bound=Callable[..., Any])

# Every function also has these keywords, which no signature shows. See _stages.py and _inputs.py.
_HIDDEN = (("_stage", "stage", None), ("_missing", "missing", False))
# The operands of each element-wise function, in order, with their defaults.
OPERANDS: dict[str, dict[str, Any]] = {}
ALIASES = {"min": "a_min", "max": "a_max"}
_OPTIONS = ("out", "where", "dtype", *ALIASES)


@overload
def native(declaration: Function, /) -> Function: ...
@overload
def native(*, pair: type | None = None, axis_lists: bool = False) -> Callable[[Function], Function]: ...
def native(declaration: Any = None, /, *, pair: type | None = None, axis_lists: bool = False) -> Any:
    """`pair` is the named tuple for two results, and `axis_lists` lets `axis` be a list as well."""

    def bind(declaration: Function) -> Function:
        name = declaration.__name__
        parameters = list(inspect.signature(declaration).parameters.values())
        fields = {"axis": "axis_or_list"} if axis_lists else {}
        if name in _native.FUNCTIONS:
            OPERANDS[name] = {p.name: p.default for p in parameters if p.name not in _OPTIONS}
            fields = {operand: f"operand{i}" for i, operand in enumerate(OPERANDS[name])}
            fields |= dict.fromkeys(ALIASES, "alias")
        # A built-in's signature is the first line of its doc, and cannot hold annotations.
        signature = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
        builtin = _native.bind(
            name,
            f"{name}{signature}\n--\n\n{inspect.getdoc(declaration)}",
            (*(_declare(p, fields.get(p.name, p.name)) for p in parameters), *_HIDDEN),
            sum(p.kind == p.POSITIONAL_ONLY for p in parameters),
            sum(p.kind != p.KEYWORD_ONLY for p in parameters),
            pair,
        )
        return cast(Function, builtin)

    return bind(declaration) if declaration else bind


def _declare(parameter: inspect.Parameter, field: str) -> tuple[str, str] | tuple[str, str, object]:
    if parameter.default is parameter.empty:
        return parameter.name, field
    return parameter.name, field, parameter.default
