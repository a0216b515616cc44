"""The element-wise and fused jobs, each written once, and the way in which each library runs them."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import peers
from .case import Array, Case
from .family import Contender
from .timing import Call

# A job takes a namespace with NumPy's names, the axis, and its arrays.
FUSED: dict[str, Callable[..., Any]] = {
    "rmse": lambda xp, axis, a, b: xp.sqrt(xp.mean((a - b) ** 2, axis=axis)),
    "dot": lambda xp, axis, a, b: xp.sum(a * b, axis=axis),
    "manhattan": lambda xp, axis, a, b: xp.sum(xp.abs(a - b), axis=axis),
    "largest_gap": lambda xp, axis, a, b: xp.max(xp.abs(a - b), axis=axis),
    "argmax_abs": lambda xp, axis, a: xp.argmax(xp.abs(a), axis=axis),
    "count_between": lambda xp, axis, a: xp.sum((a > -0.25) & (a < 0.5), axis=axis),
    "hinge": lambda xp, axis, a, b: xp.mean(xp.relu(1 - a * b), axis=axis),
    "huber": lambda xp, axis, a: xp.sum(
        xp.where(xp.abs(a) < 0.5, 0.5 * a * a, 0.5 * xp.abs(a) - 0.125), axis=axis
    ),
    "gaussian": lambda xp, axis, a, b: xp.sum(xp.exp(-0.5 * (a - b) ** 2), axis=axis),
    "entropy": lambda xp, axis, a: -xp.sum(a * xp.log(a), axis=axis),
    "logsumexp": lambda xp, axis, a: xp.logsumexp(a, axis=axis),
    "axpby": lambda xp, axis, a, b: 2 * a + 3 * b,
    "polynomial": lambda xp, axis, a: ((0.25 * a + 0.75) * a - 1.5) * a - 2,
    "hypotenuse": lambda xp, axis, a, b: xp.sqrt(a**2 + b**2),
    "leaky_relu": lambda xp, axis, a: xp.where(a > 0, a, 0.125 * a),
    "sigmoid": lambda xp, axis, a: 1 / (1 + xp.exp(-a)),
    "wave": lambda xp, axis, a, b: xp.sin(a) * xp.cos(b) + 1,
    "inside": lambda xp, axis, a, b: a * a + b * b < 1,
    "centre": lambda xp, axis, a: a - xp.mean(a, axis=axis, keepdims=True),
    "normalize": lambda xp, axis, a: a / xp.sqrt(xp.sum(a * a, axis=axis, keepdims=True)),
    "softmax": lambda xp, axis, a: (
        (e := xp.exp(a - xp.max(a, axis=axis, keepdims=True))) / xp.sum(e, axis=axis, keepdims=True)
    ),
}


def _job(case: Case) -> Callable[..., Any]:
    """Returns a function of a namespace and the arrays."""
    name, axis = case.function, case.axis
    if name in FUSED:
        formula = FUSED[name]
        return lambda xp, *arrays: formula(xp, axis, *arrays)
    if name == "astype":
        if "bfloat16" in case.args:
            peers.load("ml_dtypes")  # which teaches NumPy the name
        return lambda xp, a: xp.astype(a, case.args[0])
    if name == "clip":
        return lambda xp, a: xp.clip(a, 0, 1 if case.dtype.kind != "i" else 99)
    return lambda xp, *arrays: getattr(xp, name)(*arrays, *[2.5] * (case.args == ("scalar",)))


def operands(case: Case, a: Array) -> list[Array]:
    """The input, and a second array of the kind that the case names, with values of the same sort."""
    if case.function in FUSED:
        wanted = len(inspect.signature(FUSED[case.function]).parameters) == 4
        kind = (*case.args, "array")[0] if wanted else None
    else:
        kind = case.args[0] if case.args else None
    others = a.reshape(-1)[::-1]
    shapes = {"array": a.shape, "transposed": a.shape[::-1], "row": a.shape[-1:], "column": (a.shape[0], 1)}
    if kind not in shapes:
        return [a]
    b = others[: np.prod(shapes[kind])].reshape(shapes[kind]).copy()
    return [*([a > b] if case.function == "where" else []), a, b.T if kind == "transposed" else b]


class Names:
    """A library under NumPy's names."""

    def __init__(self, module: Any, **own: Callable[..., Any]) -> None:
        vars(self).update(own, module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.module, name)


def _numpy_logsumexp(a: Array, axis: Any) -> Any:
    peak = a.max(axis, keepdims=True)
    return np.log(np.exp(a - peak).sum(axis)) + peak.squeeze(axis)


NUMPY_NAMES = Names(np, relu=lambda a: np.maximum(a, 0), logsumexp=_numpy_logsumexp)


def numpy_answer(case: Case, arrays: list[Array]) -> Any:
    return _job(case)(NUMPY_NAMES, *arrays)


def _direct(case: Case, names: Any, arrays: list[Any]) -> Call:
    """A single operation is called with nothing around it, which matters for small arrays."""
    if case.function in (*FUSED, "astype", "clip") or case.args == ("scalar",):
        return functools.partial(_job(case), names, *arrays)
    return functools.partial(getattr(names, case.function), *arrays)


def _ndfold(case: Case, a: Array) -> Iterator[Call]:
    nf, arrays, axis = peers.load("ndfold"), operands(case, a), case.axis
    if formula := FUSED.get(case.function):
        yield functools.partial(nf.fuse(lambda *given: formula(nf, axis, *given)), *arrays)
    else:
        yield _direct(case, nf, arrays)


def _numpy(case: Case, a: Array) -> Iterator[Call]:
    yield _direct(case, NUMPY_NAMES, operands(case, a))


def torch_names(rank: int) -> Names:
    torch = peers.load("torch")
    every = tuple(range(rank))
    return Names(
        torch,
        astype=lambda x, name: x.to(getattr(torch, name)),
        power=torch.pow,
        rint=torch.round,
        equal=torch.eq,
        maximum=lambda x, y: torch.clamp_min(x, y) if isinstance(y, float) else torch.maximum(x, y),
        max=lambda x, axis, keepdims=False: torch.amax(x, every if axis is None else axis, keepdims),
        logsumexp=lambda x, axis: torch.logsumexp(x, every if axis is None else axis),
    )


def _torch(case: Case, a: Array) -> Iterator[Call]:
    call = _direct(case, torch_names(a.ndim), list(map(peers.to_torch, operands(case, a))))
    with contextlib.suppress(NotImplementedError):  # it lacks most operations on unsigned types
        call()
        yield call


def _jax(case: Case, a: Array) -> Iterator[Call]:
    """JAX has no views, so a transpose goes inside ``jit``, where it can fuse."""
    jax, arrays, job = peers.load("jax"), operands(case, a), _job(case)
    names = Names(jax.numpy, relu=jax.nn.relu, logsumexp=jax.nn.logsumexp)
    turned = [not x.flags.c_contiguous for x in arrays]

    def on_stored(*stored: Any) -> Any:
        return job(names, *(x.T if turn else x for x, turn in zip(stored, turned, strict=True)))

    cpu = jax.devices("cpu")[0]
    placed = [jax.device_put(x.T if turn else x, cpu) for x, turn in zip(arrays, turned, strict=True)]
    compiled = jax.jit(on_stored).lower(*placed).compile()
    yield lambda: jax.block_until_ready(compiled(*placed))


# numexpr's text for the part of each job that it can do, and the reduction that NumPy adds. Its own
# reductions run on one thread, and are slower than that.
_NUMEXPR: dict[str, tuple[str, Callable[..., Any] | None]] = {
    **{name: (f"{name}(a)", None) for name in ("abs", "sqrt", "floor", "sin", "cos", "exp", "log", "log2")},
    **{"add": ("a + b", None), "subtract": ("a - b", None), "multiply": ("a * b", None)},
    **{"divide": ("a / b", None), "power": ("a ** b", None), "less": ("a < b", None)},
    **{"equal": ("a == b", None), "negative": ("-a", None), "square": ("a * a", None)},
    **{"maximum": ("maximum(a, b)", None), "where": ("where(c, a, b)", None)},
    "rmse": ("(a - b) ** 2", lambda x, axis: np.sqrt(np.mean(x, axis))),
    "dot": ("a * b", np.sum),
    "manhattan": ("abs(a - b)", np.sum),
    "largest_gap": ("abs(a - b)", np.max),
    "argmax_abs": ("abs(a)", np.argmax),
    "count_between": ("(a > -quarter) & (a < half)", np.sum),
    "hinge": ("maximum(1 - a * b, 0)", np.mean),
    "huber": ("where(abs(a) < half, half * a * a, half * abs(a) - eighth)", np.sum),
    "gaussian": ("exp(-half * (a - b) ** 2)", np.sum),
    "entropy": ("-a * log(a)", np.sum),
    "axpby": ("2 * a + 3 * b", None),
    "polynomial": ("((quarter * a + 3 * quarter) * a - 3 * half) * a - 2", None),
    "hypotenuse": ("sqrt(a**2 + b**2)", None),
    "leaky_relu": ("where(a > 0, a, eighth * a)", None),
    "sigmoid": ("1 / (1 + exp(-a))", None),
    "wave": ("sin(a) * cos(b) + 1", None),
    "inside": ("a * a + b * b < 1", None),
}


def _numexpr(case: Case, a: Array) -> Iterator[Call]:
    if case.function not in _NUMEXPR or case.dtype_name not in ("float32", "float64", "int32", "int64"):
        return
    text, reduction = _NUMEXPR[case.function]
    # A literal with a point would make it compute in float64.
    names: dict[str, Any] = {"half": 0.5, "quarter": 0.25, "eighth": 0.125, "b": 2.5}
    names = {name: np.array(value, np.result_type(a, 1.0)) for name, value in names.items()}
    names |= zip("cab" if case.function == "where" else "ab", operands(case, a), strict=False)
    evaluate = functools.partial(peers.load("numexpr").evaluate, text, names)
    yield (lambda: reduction(evaluate(), case.axis)) if reduction else evaluate


NDFOLD = Contender("ndfold", _ndfold)
NUMPY = Contender("numpy", _numpy)
PEERS = (
    Contender("jax", _jax),
    Contender("torch", _torch, peers.from_torch),
    Contender("numexpr", _numexpr),
    NUMPY,
)
