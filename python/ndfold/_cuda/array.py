"""ndfold's own array in GPU memory."""

import math
import os
import sys
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ndfold import _html
from ndfold._cuda import runtime
from ndfold._cuda.keeper import extent, keeper
from ndfold._cuda.runtime import LEGACY_STREAM
from ndfold._native import Span
from ndfold._tensors import dtype_named

DLPACK_CUDA, DLPACK_CUDA_MANAGED = 2, 13
Shape = tuple[int, ...]


class Memory:
    """Bytes from a device's pool, in the order of the legacy default stream."""

    __slots__ = ("address", "lent", "ordinal", "process")

    def __init__(self, ordinal: int, size: int) -> None:
        self.process = 0
        try:
            self.address: int = runtime.command("allocate", ordinal, LEGACY_STREAM, size)
        except MemoryError:
            keeper.release_finished()
            self.address = runtime.command("allocate", ordinal, LEGACY_STREAM, size)
        self.ordinal, self.process = ordinal, os.getpid()
        self.lent = False  # to another stream

    def __del__(self, getpid: Any = os.getpid, is_finalizing: Any = sys.is_finalizing) -> None:
        if self.process != getpid() or is_finalizing():
            return
        if self.lent:
            keeper.free_when_idle(self.ordinal, self.address)
        else:
            runtime.command("free", self.ordinal, LEGACY_STREAM, self.address)


def byte_size(shape: Shape, dtype: str) -> int:
    return math.prod(shape) * (2 if dtype == "bfloat16" else np.dtype(dtype).itemsize)


class DeviceArray:
    """An array on a GPU, made by ``to_device`` or by a function that was given one.

    It has no operators. ``numpy()`` copies it to the host, and PyTorch, CuPy and JAX share its memory
    through their ``from_dlpack``.
    """

    __slots__ = ("__weakref__", "_span")
    __module__ = "ndfold"

    def __init__(self, span: Span) -> None:
        self._span = span

    @property
    def shape(self) -> Shape:
        return self._span.layout[0]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_named(self._span.layout[2])

    @property
    def device(self) -> str:
        return f"cuda:{self._span.ordinal}"

    def numpy(self) -> NDArray[Any]:
        """Waits for the array's values, and copies them to a new NumPy array."""
        return download(self._span)

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self._span.layout[2]}, device={self.device!r})"

    def _repr_html_(self) -> str:
        dtype = self._span.layout[2]
        facts = {"shape": self.shape, "dtype": dtype, "bytes": f"{byte_size(self.shape, dtype):,}"}
        return _html.table("DeviceArray", (facts | {"device": self.device}).items())

    def _refuse(self, *args: object, **options: object) -> NoReturn:
        raise TypeError(f"this array is on {self.device}: call its numpy() to copy it to the host")

    __array__ = __bool__ = __reduce_ex__ = _refuse

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self._span.ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError(f"this array is on {self.device}: move it with to_device or numpy()")
        span = copy_span(self._span, self._span.ordinal) if copy else self._span
        runtime.gpus()
        if stream not in (None, 0, LEGACY_STREAM):
            if isinstance(span.owner, Memory):
                span.owner.lent = True
            if stream != -1:
                runtime.command("precede", span.ordinal, LEGACY_STREAM, stream)
        return span.to_capsule(max_version is not None and max_version[0] >= 1)


def empty(ordinal: int, shape: Shape, strides: Shape, dtype: str) -> tuple[DeviceArray, int]:
    """Returns a new array with no gaps, and its address."""
    memory = Memory(ordinal, byte_size(shape, dtype))
    return DeviceArray(
        Span(memory, memory.address, ordinal, LEGACY_STREAM, shape, strides, dtype)
    ), memory.address


def copy_span(span: Span, ordinal: int) -> Span:
    """Copies all that a span covers, gaps too, so the copy has the same strides."""
    low, size = extent(span)
    memory = Memory(ordinal, size)
    runtime.command("copy", span.ordinal, span.stream, 0, 0, 0)  # waits for the values
    runtime.command("copy_from", ordinal, span.ordinal, memory.address, span.address + low, size)
    return Span(memory, memory.address - low, ordinal, LEGACY_STREAM, *span.layout)


def download(span: Span) -> NDArray[Any]:
    shape, strides, dtype = span.layout
    low, size = extent(span)
    host = np.empty(size, np.uint8)
    runtime.command("copy", span.ordinal, span.stream, host.ctypes.data, span.address + low, size)
    return np.ndarray(shape, dtype_named(dtype), host, -low, [stride * span.itemsize for stride in strides])


def upload(values: NDArray[Any], ordinal: int) -> DeviceArray:
    packed = np.asarray(values, values.dtype.newbyteorder("="), order="F" if values.flags.fnc else "C")
    strides = tuple(stride // max(packed.itemsize, 1) for stride in packed.strides)
    Span(None, 0, ordinal, LEGACY_STREAM, (), (), packed.dtype.name)  # refuses other dtypes
    array, address = empty(ordinal, packed.shape, strides, packed.dtype.name)
    runtime.command("copy", ordinal, LEGACY_STREAM, address, packed.ctypes.data, packed.nbytes)
    return array
