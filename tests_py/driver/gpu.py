"""Puts test arrays on cuda:0, real or simulated."""

import numpy as np

import ndfold
from ndfold._cuda import runtime
from ndfold._cuda.array import Memory
from ndfold._native import Span


def place(array, ordinal=0):
    """A DeviceArray with the same strides, unless they are ones that only host memory can have."""
    size = array.itemsize
    if not (array.dtype.isnative and array.nbytes) or any(stride % size for stride in array.strides):
        return ndfold.to_device(array, f"cuda:{ordinal}")
    layout = array.shape, tuple(stride // size for stride in array.strides), array.dtype.name
    low, high = np.lib.array_utils.byte_bounds(array)
    memory = Memory(ordinal, high - low)
    address = memory.address + array.ctypes.data - low
    span = Span(memory, address, ordinal, runtime.LEGACY_STREAM, *layout, not array.flags.writeable)
    runtime.command("copy", ordinal, runtime.LEGACY_STREAM, memory.address, low, high - low)
    return ndfold.DeviceArray(span)


def fetch(result):
    return result.numpy()
