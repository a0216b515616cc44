"""Views tensors in host memory as ndarrays, and gives results the caller's type. Neither copies."""

import importlib
import sys
from typing import Any

import numpy as np

from ndfold._types import Array

_DLPACK_HOST = (1, 3)  # ordinary and pinned memory


def is_tensor(value: Any) -> bool:
    # An Arrow array exports DLPack only if it holds plain numbers, and has no way to take a result back.
    is_other = isinstance(value, np.ndarray | np.generic) or hasattr(type(value), "__arrow_c_array__")
    return hasattr(type(value), "__dlpack__") and not is_other


def numpy_dtype(dtype: Any) -> np.dtype[Any]:
    """`np.dtype`, which also takes PyTorch's dtypes, pandas' and the name "bfloat16"."""
    if isinstance(dtype, str) or _library(dtype, "torch", "dtype"):
        return dtype_named(str(dtype).removeprefix("torch."))
    element: np.dtype[Any] = np.dtype(getattr(dtype, "numpy_dtype", dtype))
    return element


def dtype_named(name: str) -> np.dtype[Any]:
    return np.dtype(importlib.import_module("ml_dtypes").bfloat16 if name == "bfloat16" else name)


def view(tensor: Any) -> Array:
    if torch := _library(tensor, "torch", "Tensor"):
        tensor = tensor.detach().resolve_conj().resolve_neg()
        if tensor.dtype is torch.bfloat16:
            return np.asarray(tensor.view(torch.int16).numpy().view(numpy_dtype(torch.bfloat16)))
        return np.asarray(tensor.numpy())
    if _library(tensor, "jax.core", "Tracer"):
        raise TypeError("ndfold needs an array's values, which it lacks under JAX's jit, grad and vmap")
    if tensor.__dlpack_device__()[0] not in _DLPACK_HOST:
        raise TypeError(
            f"this {type(tensor).__name__} is not in host memory, and ndfold moves nothing unasked"
        )
    # NumPy's from_dlpack knows no bfloat16.
    return np.asarray(tensor) if _library(tensor, "jax", "Array") else np.from_dlpack(tensor)


def view_for_writing(tensor: Any) -> Array:
    if _library(tensor, "torch", "Tensor"):
        prepare_torch_out(tensor)
    elif _library(tensor, "jax", "Array"):
        raise TypeError("out cannot be a JAX array, which is immutable")
    return view(tensor)


def prepare_torch_out(tensor: Any) -> None:
    if tensor.requires_grad or tensor.is_conj() or tensor.is_neg():
        raise ValueError("out must not require a gradient, nor be a lazily negated or conjugated view")
    if not tensor.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(tensor)  # so that autograd sees the write


def version(value: Any) -> int | None:
    """How often a tensor has been written, where its library counts that."""
    return value._version if _library(value, "torch", "Tensor") and not value.is_inference() else None


def adopt(like: Any, result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple.__new__(type(result), [adopt(like, part) for part in result])
    array = np.asarray(result)
    if torch := _library(like, "torch", "Tensor"):
        if array.dtype.type.__name__ == "bfloat16":
            return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(array)
    if jax := _library(like, "jax", "Array"):
        with jax.enable_x64(True):  # or JAX would cut a 64-bit sum or index down to 32 bits
            return jax.device_put(array, next(iter(like.devices())), may_alias=True)
    return like.__array_namespace__().from_dlpack(array) if hasattr(like, "__array_namespace__") else result


def _library(value: Any, module: str, name: str) -> Any:
    """The module, if the value is of its class. One that is not loaded can have no such values."""
    library = sys.modules.get(module)
    return library if isinstance(value, getattr(library, name, ())) else None
