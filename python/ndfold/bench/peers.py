"""Hands a case's array to each peer, in the form in which that peer is fastest."""

import functools
import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .case import Array, Case
from .timing import Call

Job = Callable[[Any], Any]


@functools.cache
def load(name: str) -> Any:
    """Imports a peer at first use, since each is optional and some take seconds."""
    module = importlib.import_module(name)
    if name == "jax":
        module.config.update("jax_enable_x64", True)
    return module


def native_call(job: Job, array: Array) -> Call:
    """For a peer that needs native byte order: swapping is then part of its work."""
    if array.dtype.isnative:
        return functools.partial(job, array)
    return lambda: job(array.astype(array.dtype.newbyteorder("=")))


def to_torch(array: Array) -> Any:
    """A tensor on the same memory."""
    torch = load("torch")
    if not array.flags.aligned:
        raise ValueError("PyTorch can crash on unaligned data")
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def from_torch(tensor: Any) -> Any:
    if isinstance(tensor, tuple):
        return tuple(map(from_torch, tensor))
    return (tensor.float() if tensor.dtype == load("torch").bfloat16 else tensor).cpu().numpy()


def torch_call(job: Job, array: Array) -> Call:
    if array.dtype.isnative:
        return functools.partial(job, to_torch(array))
    return native_call(lambda native: job(to_torch(native)), array)


def jax_call(job: Job, case: Case) -> Call:
    """Compiles a job, with its input already placed.

    JAX has no views, so it gets the same memory as the others, and the transpose, step or byte
    swap goes inside ``jit``, where it can fuse.
    """
    jax = load("jax")
    stored, size = case.stored(), case.dtype.itemsize
    swapped = not stored.dtype.isnative

    def on_stored(x: Any) -> Any:
        if swapped:
            x = sum(((x >> 8 * i) & 0xFF) << 8 * (size - 1 - i) for i in range(size))
            x = jax.lax.bitcast_convert_type(x, case.dtype)
        return job(case.view(x))

    placed = jax.device_put(stored.view(f"u{size}") if swapped else stored, jax.devices("cpu")[0])
    compiled = jax.jit(on_stored).lower(placed).compile()
    return lambda: jax.block_until_ready(compiled(placed))


def on_one_axis(
    job: Callable[[Any, Any], Any], case: Case, moveaxis: Callable[..., Any] = np.moveaxis
) -> Job:
    """For ``job(x, axis)`` that takes no tuple of axes: merges them, in place where they adjoin."""
    if not isinstance(case.axis, tuple):
        return lambda x: job(x, case.axis)
    axes = case.axes
    target = tuple(range(axes[0], axes[0] + len(axes)))
    shape = [side for axis, side in enumerate(case.shape) if axis not in axes]
    shape.insert(axes[0], math.prod(case.shape[axis] for axis in axes))
    return lambda x: job(moveaxis(x, axes, target).reshape(shape), axes[0])
