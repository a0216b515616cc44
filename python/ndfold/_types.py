"""The types of arguments that many functions share."""

from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike


class Tensor(Protocol):
    """An array of PyTorch, CuPy or JAX, or a DeviceArray."""

    def __dlpack_device__(self) -> Any: ...


class TensorDtype(Protocol):
    """One of PyTorch's."""

    @property
    def is_floating_point(self) -> bool: ...


Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Scalar: TypeAlias = complex | np.generic
Out: TypeAlias = Array | Tensor | None
Dtype: TypeAlias = DTypeLike | TensorDtype | None
