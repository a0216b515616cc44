"""What differs between array libraries: their current stream, their allocator, and how they keep memory."""

import functools
import sys
from typing import Any

from ndfold._cuda import array as own
from ndfold._cuda.array import DLPACK_CUDA, DLPACK_CUDA_MANAGED, DeviceArray, Shape
from ndfold._cuda.keeper import keeper
from ndfold._cuda.runtime import LEGACY_STREAM
from ndfold._native import Span, span_from_capsule
from ndfold._tensors import dtype_named, prepare_torch_out


class Library:
    """Any producer of DLPack. Work goes on the legacy default stream, into ndfold's own memory."""

    def is_on_gpu(self, array: Any) -> bool:
        return array.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_CUDA_MANAGED)

    def borrow(self, array: Any) -> Span:
        """Describes an array, with a stream on which its values are ready."""
        try:
            capsule = array.__dlpack__(stream=LEGACY_STREAM, max_version=(1, 0))
        except TypeError:  # DLPack's way to ask a producer from before version 1
            capsule = array.__dlpack__(stream=LEGACY_STREAM)
        return span_from_capsule(capsule, LEGACY_STREAM)

    def borrow_out(self, array: Any) -> Span:
        return self.borrow(array)

    def protect(self, array: Any, span: Span) -> bool:
        """Keeps the memory from reuse until the work now on the span's stream ends, if this library can."""
        return False

    def allocate(self, like: Any, ordinal: int, shape: Shape, strides: Shape, dtype: str) -> tuple[Any, int]:
        return own.empty(ordinal, shape, strides, dtype)

    def adopt(self, like: Any, result: Any) -> Any:
        """Gives what ``allocate`` made, now that its kernels are enqueued, the type of the caller's array."""
        return (
            like.__array_namespace__().from_dlpack(result) if hasattr(like, "__array_namespace__") else result
        )


class _Allocating(Library):
    """A library whose own allocator makes the results."""

    def adopt(self, like: Any, result: Any) -> Any:
        return result


class _Own(_Allocating):
    def is_on_gpu(self, array: Any) -> bool:
        return True

    def borrow(self, array: DeviceArray) -> Span:
        return array._span

    def protect(self, array: Any, span: Span) -> bool:
        return True  # it is freed in the order of that stream


class _Torch(_Allocating):
    """Takes the direct calls: ``__dlpack__`` and ``current_stream`` do much of their work in Python."""

    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        self.streams: dict[tuple[int, int], Any] = {}

    def is_on_gpu(self, array: Any) -> bool:
        return bool(array.is_cuda) and self.torch.version.hip is None

    def borrow(self, array: Any) -> Span:
        if array.is_conj() or array.is_neg():
            array = array.detach().resolve_conj().resolve_neg()
        stream = self.torch._C._cuda_getCurrentRawStream(array.get_device())
        return span_from_capsule(self.torch.to_dlpack(array), stream or LEGACY_STREAM)

    def borrow_out(self, array: Any) -> Span:
        prepare_torch_out(array)
        return self.borrow(array)

    def protect(self, array: Any, span: Span) -> bool:
        if not array.untyped_storage().resizable():  # another library's memory
            return False
        key = span.ordinal, span.stream
        if key not in self.streams:
            self.streams[key] = self.torch.cuda.current_stream(span.ordinal)
        array.record_stream(self.streams[key])
        return True

    def allocate(self, like: Any, ordinal: int, shape: Shape, strides: Shape, dtype: str) -> tuple[Any, int]:
        result = like.new_empty_strided(shape, strides, dtype=getattr(self.torch, dtype))
        return result, result.data_ptr()


class _CuPy(_Allocating):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def is_on_gpu(self, array: Any) -> bool:
        return not self.cupy.cuda.runtime.is_hip

    def borrow(self, array: Any) -> Span:
        if any(stride % array.itemsize for stride in array.strides):
            raise BufferError("DLPack cannot describe strides that are no multiple of the item size")
        stream = self.cupy.cuda.get_current_stream(array.data.device_id).ptr or LEGACY_STREAM
        return span_from_capsule(array.__dlpack__(stream=-1), stream)

    def allocate(self, like: Any, ordinal: int, shape: Shape, strides: Shape, dtype: str) -> tuple[Any, int]:
        element = dtype_named(dtype)
        with like.device:
            memory = self.cupy.cuda.alloc(own.byte_size(shape, dtype))
            return self.cupy.ndarray(
                shape, element, memory, [s * element.itemsize for s in strides]
            ), memory.ptr


class _Jax(Library):
    """Keeps its streams to itself, so only its own allocator knows when a result's memory is free again."""

    def __init__(self) -> None:
        self.jax = sys.modules["jax"]

    def borrow_out(self, array: Any) -> Span:
        raise TypeError("out cannot be a JAX array, which is immutable")

    def allocate(self, like: Any, ordinal: int, shape: Shape, strides: Shape, dtype: str) -> tuple[Any, int]:
        size = max(own.byte_size(shape, dtype), 1)
        with self.jax.ensure_compile_time_eval():  # a jitted function may reduce an array that it closes over
            memory = self.borrow(self.jax.numpy.empty(size, "uint8", device=next(iter(like.devices()))))
        return Span(memory, memory.address, ordinal, LEGACY_STREAM, shape, strides, dtype), memory.address

    def adopt(self, like: Any, result: Span) -> Any:
        keeper.hold(result.ordinal, result.stream, [result])
        with self.jax.enable_x64(True):  # or JAX would cut a 64-bit sum or index down to 32 bits
            return self.jax.dlpack.from_dlpack(DeviceArray(result))


_LIBRARIES = {("torch", "Tensor"): _Torch, ("cupy", "ndarray"): _CuPy, ("jax", "Array"): _Jax}


@functools.lru_cache(maxsize=256)
def library_of(kind: Any) -> Library | None:
    """Returns None for a type that cannot be on a GPU."""
    if issubclass(kind, DeviceArray):
        return _Own()
    for (module, name), library in _LIBRARIES.items():
        if issubclass(kind, getattr(sys.modules.get(module), name, ())) and hasattr(
            kind, "__dlpack_device__"
        ):
            return library()
    return Library() if hasattr(kind, "__dlpack_device__") else None
