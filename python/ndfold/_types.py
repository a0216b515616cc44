"""The types of arguments that many functions share."""

from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Scalar: TypeAlias = complex | np.generic
Out: TypeAlias = Array | None
Dtype: TypeAlias = DTypeLike | None
