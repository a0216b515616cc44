"""What a fused function gets in place of each array."""

import math
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ndfold._binding import ALIASES, OPERANDS
from ndfold._fuse.term import Leaf, Step, Term, dtype_of, evaluate, flatten, one_step, shape_of, shapes_within
from ndfold._fuse.trace import Trace, active, rebuild

# In elements: a smaller expression does not repay another call, and a larger part would take too much memory.
_LEAST_HOISTING, _MOST_HOISTED = 1 << 15, 1 << 17

_NUMPY_NAMES = {"absolute": "abs", "amax": "max", "amin": "min"}
_METHODS = {
    "all",
    "any",
    "argmax",
    "argmin",
    "astype",
    "clip",
    "max",
    "mean",
    "min",
    "prod",
    "std",
    "sum",
    "var",
}
_OPERATORS = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "pow": "power"},
    **{"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"},
}
_ONE_WAY_OPERATORS = {
    **{"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"},
    **{"eq": "equal", "ne": "not_equal", "abs": "abs", "invert": "invert"},
    **{"neg": "negative", "pos": "positive"},
}
_REFUSED_OPERATORS = {
    "floordiv": "//",
    "mod": "%",
    "divmod": "divmod",
    "matmul": "@",
    "lshift": "<<",
    "rshift": ">>",
}


class CannotFuseError(TypeError, AttributeError):
    """It is an AttributeError too, so that `hasattr` gives False."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} cannot be fused: do it outside the function that nf.fuse wraps")


def _trace() -> Trace:
    if trace := active.get():
        return trace
    raise TypeError("a fused array was used after its function returned, or on another thread")


def _term(value: Any) -> Term:
    return value.term if isinstance(value, Fused) else _trace().outsider(value)


def _apply(name: str, *args: Any) -> "Fused":
    return Fused(Step(name, [_term(arg) for arg in args]))


def _stored(value: Any) -> Any:
    """Compute a fused array, and return its leaf."""
    if not isinstance(value, Fused):
        return value
    if isinstance(value.term, Step):
        value.term = _trace().run(evaluate, flatten(_hoisted(value.term)))
    return value.term


def _hoisted(root: Term) -> Term:
    """Compute the small parts of an expression ahead, which broadcasting would compute many times."""
    shapes = shapes_within(root)
    size = math.prod(shapes[root])
    stored: dict[Term, Term] = {}
    for step in reversed(shapes) if size >= _LEAST_HOISTING else ():
        if isinstance(step, Step) and math.prod(shapes[step]) > (most := min(size // 4, _MOST_HOISTED)):
            for i, arg in enumerate(step.args):
                if isinstance(arg, Step) and 1 < math.prod(shapes[arg]) <= most:
                    if arg not in stored:
                        stored[arg] = _trace().run(evaluate, flatten(arg))
                    step.args[i] = stored[arg]
    return root


def finish(returned: Any) -> Any:
    return rebuild(returned, _stored)


def intercept(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """Take a call of ndfold's that has a fused argument. Give any other an Expression, if it is element-wise.

    Returns the result, or NotImplemented if `arguments` are for the caller to go on with.
    """
    name = function.__name__
    fused = any(isinstance(value, Fused) for value in arguments.values())
    if active.get() and any(map(_holds_fused, arguments.values())):
        raise CannotFuseError("a list of arrays")
    if fused and (arguments.get("out") is not None):
        raise CannotFuseError(f"the out of {name}")
    if name not in OPERANDS:
        return _reduce(function, arguments) if fused else NotImplemented
    for alias, operand in ALIASES.items():
        if (value := arguments.pop(alias, None)) is not None:
            if arguments.get(operand) is not None:
                raise ValueError(f"{alias} and {operand} are two names for one thing: give only one")
            arguments[operand] = value
    values = [arguments.pop(operand, default) for operand, default in OPERANDS[name].items()]
    absent = [name == "clip" and i > 0 and value is None for i, value in enumerate(values)]
    dtype = arguments.pop("dtype", None)
    if not fused:
        return evaluate(one_step(name, values, absent, dtype), **arguments)
    terms = [None if gone else _term(value) for value, gone in zip(values, absent, strict=True)]
    step = Step(name, terms, dtype)
    if arguments.get("where", True) is not True:
        raise CannotFuseError(f"the where of {name}")
    return Fused(step)


def _holds_fused(value: Any) -> bool:
    return type(value) in (list, tuple) and any(isinstance(item, Fused) for item in value)


def _reduce(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    first, where = _term(arguments.pop("a")), arguments.get("where")
    mask = where.term if isinstance(where, Fused) and isinstance(where.term, Step) else None
    if mask:
        del arguments["where"]
        if np.broadcast_shapes(shape_of(mask), shape := shape_of(first)) != shape:
            raise ValueError(f"where has shape {shape_of(mask)}, which does not broadcast to {shape}")
    unnamed = [arguments.pop("k")] if function.__name__ == "top_k" else []
    options = {name: _stored(value) for name, value in arguments.items()}
    return rebuild(_trace().run(function, flatten(_hoisted(first), mask), *unnamed, **options), Fused)


class Fused:
    """An array whose elements are not computed yet."""

    __slots__ = ("term",)
    __hash__ = None  # type: ignore[assignment]
    __pandas_priority__ = 10_000  # so that a Series leaves `+` to it

    def __init__(self, term: Term) -> None:
        self.term = term

    @property
    def shape(self) -> tuple[int, ...]:
        return shape_of(self.term)

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self.term)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> "Fused":
        return self._view("the transpose", getattr, "T")

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __getitem__(self, index: Any) -> "Fused":
        for part in index if isinstance(index, tuple) else (index,):
            if not (part is None or part is ... or isinstance(part, slice | np.integer) or type(part) is int):
                raise CannotFuseError("indexing by an array or a list")
        return self._view("indexing", _by_position, index)

    def _view(self, what: str, function: Callable[..., Any], how: Any) -> "Fused":
        if isinstance(self.term, Step):
            raise TypeError(f"{what} of an expression cannot be fused: apply it to the operands")
        return Fused(_trace().run(function, flatten(self.term), how))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _METHODS:
            raise CannotFuseError(f"the attribute {name!r}")
        return lambda *args, **options: getattr(sys.modules["ndfold"], name)(self, *args, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        if method == "__call__" and ufunc.__name__ in (*_OPERATORS.values(), "invert") and not options:
            return _apply(ufunc.__name__, *args)
        return _counterpart(ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}")(
            *args, **options
        )

    def __array_function__(self, function: Callable[..., Any], types: Any, args: Any, options: Any) -> Any:
        if function in (np.shape, np.ndim, np.size):
            return function(np.broadcast_to(0, self.shape), *args[1:], **options)
        return _counterpart(function.__name__)(*args, **options)

    def __bool__(self) -> NoReturn:
        raise TypeError("a fused function cannot branch on the values of an array: use nf.where")

    def _refuse_values(self, *args: Any, **options: Any) -> NoReturn:
        raise CannotFuseError("taking the values out of an array")

    __array__ = __float__ = __int__ = __index__ = __complex__ = __iter__ = __round__ = _refuse_values

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise CannotFuseError("assigning to elements")

    def __repr__(self) -> str:
        return f"<fused array of shape {self.shape} and dtype {self.dtype}>"


def _by_position(array: Any, index: Any) -> Any:
    return getattr(array, "iloc", array)[index]


def _counterpart(name: str) -> Any:
    ndfold, ours = sys.modules["ndfold"], _NUMPY_NAMES.get(name, name)
    if ours not in ndfold.__all__:
        raise CannotFuseError(f"numpy.{name}")
    return getattr(ndfold, ours)


def _update(name: str, array: Fused, other: Any) -> Fused:
    """Do `+=` and its kin as NumPy does: shape and dtype stay, and the array's other names see it."""
    if array.shape == () and not (isinstance(array.term, Leaf) and _trace().is_argument(array.term)):
        return _apply(name, array, other)  # NumPy's scalars are immutable
    if isinstance(array.term, Leaf):
        raise TypeError("a stored array cannot be changed in a fused function: write x = x + y")
    result, shape, dtype = _apply(name, array, other), array.shape, array.dtype
    if result.shape != shape:
        raise ValueError(f"the result has shape {result.shape}, but is to replace an array of shape {shape}")
    evaluate(np.empty(0, result.dtype), np.empty(0, dtype))  # raises for an unsafe cast
    array.term = Step("astype", [result.term], dtype)
    return array


def _refuse(symbol: str) -> NoReturn:
    raise CannotFuseError(f"the operator {symbol}")


for _dunder, _name in _OPERATORS.items():
    setattr(Fused, f"__r{_dunder}__", lambda self, other, *, name=_name: _apply(name, other, self))
    setattr(Fused, f"__i{_dunder}__", lambda self, other, *, name=_name: _update(name, self, other))
for _dunder, _name in (_OPERATORS | _ONE_WAY_OPERATORS).items():
    setattr(Fused, f"__{_dunder}__", lambda *args, name=_name: _apply(name, *args))
for _dunder, _name in _REFUSED_OPERATORS.items():
    for _side in ("", "r"):
        setattr(Fused, f"__{_side}{_dunder}__", lambda *args, symbol=_name: _refuse(symbol))
