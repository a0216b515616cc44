"""Element-wise functions and fused expressions, each as one task for every chunk."""

import functools
from typing import Any

from dask.array.core import Array, elemwise

from ndfold._fuse.term import STEP, dtype_of_expression, evaluate
from ndfold._host import as_chunk, as_operand
from ndfold._native import Expression


def lazy(expression: Any, out: Any = None, where: Any = True) -> Any:
    """Return the Dask array of an Expression's values."""
    if out is not None:
        raise TypeError("a Dask array's result is lazy, so it cannot go to out")
    steps, operands, _ = expression
    operands = [x if isinstance(x, Array) else as_chunk(x) for x in operands]
    where = where if isinstance(where, Array) else as_operand("where", where)
    dtype = dtype_of_expression(steps, operands)
    return elemwise(functools.partial(_on_chunks, steps), where, *operands, dtype=dtype)


def lazy_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Replace a reduction's Expression with Dask arrays."""
    steps, operands, where_step = arguments["a"]
    mask = {"where": lazy((steps[: where_step * STEP.size], operands, 0))} if where_step else {}
    return arguments | {"a": lazy((steps, operands, 0))} | mask


def _on_chunks(steps: bytes, where: Any, *operands: Any) -> Any:
    return evaluate(Expression((steps, operands, 0)), where=where)
