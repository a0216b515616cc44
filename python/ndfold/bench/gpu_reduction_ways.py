"""How CuPy does a reduction, and the check of any answer on the device."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from . import gpu
from .case import Case
from .family import Check
from .peers import Job, load, on_one_axis
from .reduction_ways import torch_jobs


def cupy_jobs(case: Case) -> Iterator[Job]:
    cupy, axis = load("cupy"), case.axis
    if case.function != "ismax":
        function = getattr(cupy, case.function)
        by_index = "arg" in case.function
        yield on_one_axis(function, case, cupy.moveaxis) if by_index else partial(function, axis=axis)
    elif case.options.get("ties") == "all":
        yield lambda x: x == x.max(axis, keepdims=True)
    else:
        (along,) = case.axes
        positions = cupy.arange(case.shape[along]).reshape(-1, *[1] * (len(case.shape) - along - 1))
        yield lambda x: positions == x.argmax(along, keepdims=True)


def check_reduction(case: Case, tensor: Any) -> Check:
    """Compares with PyTorch: exactly, or for rounded results with its answer in float64."""
    torch = load("torch")
    name, is_integer = case.function.removeprefix("nan"), case.dtype.kind in "iu"
    rounds = name in ("mean", "var", "std") or (name == "sum" and not is_integer)
    if rounds:
        tensor = tensor.double()
    elif case.dtype.kind == "u" and case.dtype.itemsize > 1:
        tensor = tensor.long()
    expected = next(torch_jobs(replace(case, dtype_name="float64")))(tensor)
    if name in ("min", "max") and name != case.function:  # the composed form gives an infinity for all NaN
        expected = expected.masked_fill(expected.isinf(), math.nan)

    summing = 1e-13 if is_integer or case.dtype_name == "float64" else 2.0**-21
    relative = 16 * summing + {"float16": 2.0**-10, "bfloat16": 2.0**-7}.get(case.dtype_name, 0)
    terms = math.prod(case.shape[axis] for axis in case.axes) if name == "sum" else 1
    slack = summing * terms * (1e6 if is_integer else 1)
    tolerance = (relative, slack) if rounds else (0, 0)

    def check(answer: Any) -> bool:
        if answer.shape != expected.shape:
            return False
        if expected.dtype == torch.bool:
            return bool(torch.equal(answer, expected))
        return bool(torch.allclose(answer.double(), expected.double(), *tolerance, equal_nan=True))

    return check


reduction_family = partial(gpu.family, torch_jobs=torch_jobs, cupy_jobs=cupy_jobs, check=check_reduction)
