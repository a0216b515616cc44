"""`fuse`: runs a function on stand-ins for its arrays, so that their arithmetic needs no temporaries.

array.py is the stand-in, term.py the expression behind it, trace.py the record that later calls replay, and
constants.py decides when they may.
"""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from ndfold._fuse.array import Fused, finish, intercept
from ndfold._fuse.constants import Surroundings, key_of
from ndfold._fuse.term import evaluate
from ndfold._fuse.trace import Plan, Trace, active

__all__ = ["evaluate", "fuse", "intercept"]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_MOST_PLANS = 64


def fuse(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make operators and ndfold's functions on a function's array arguments run with no temporaries.

    An expression is computed in cache, as the input of the reduction or selection that uses it, or straight
    into the array that the function returns. Each step rounds as it would alone. The function cannot branch
    on an array's values. Its body runs once for each set of shapes, dtypes and other arguments, unless it
    reads something else that could change.

    >>> @nf.fuse
    ... def rmse(a, b):
    ...     return nf.sqrt(nf.mean((a - b) ** 2, axis=-1))
    >>> rmse(np.array([[1.0, 2.0], [0.0, 0.0]]), np.array([[1.0, 2.0], [3.0, -3.0]]))
    array([0., 3.])
    """
    if not callable(function):
        raise TypeError(f"fuse takes a function, not {type(function).__name__}")
    plans = _Plans()

    @functools.wraps(function)
    def fused(*args: Any, **named: Any) -> Any:
        return _call(function, plans, args, named)

    fused.fuses = function  # type: ignore[attr-defined]
    return fused


class _Plans(dict[tuple[Any, ...], Plan]):
    """A function that Dask or joblib sends to another process leaves its plans behind."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Plans, ()


def _call(function: Callable[..., Any], plans: _Plans, args: tuple[Any, ...], named: dict[str, Any]) -> Any:
    if active.get():
        return function(*args, **named)  # it becomes part of its caller
    values = [*args, *named.values()]
    key = (*[(v.dtype, v.shape) if type(v) is np.ndarray else _signature(v) for v in values], *named)
    plan = plans.get(key)
    if plan and plan.surroundings.unchanged():
        return plan.replay(values)

    surroundings = Surroundings(function)
    with Trace(values) as trace:
        given: Any = [Fused(trace.argument(i)) if _is_array(v) else v for i, v in enumerate(values)]
        keywords: Any = dict(zip(named, given[len(args) :], strict=True))
        returned = finish(function(*given[: len(args)], **keywords))
        result, plan = trace.conclude(returned, surroundings)
    if plan and surroundings.known and None not in key:
        if len(plans) >= _MOST_PLANS:
            plans.clear()
        plans[key] = plan
    return result


def _is_array(value: Any) -> bool:
    return hasattr(value, "shape") and hasattr(value, "dtype") and not isinstance(value, np.generic | type)


def _signature(value: Any) -> Any:
    return (type(value), value.dtype, tuple(value.shape)) if _is_array(value) else key_of(value)
