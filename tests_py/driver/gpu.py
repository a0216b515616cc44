"""Puts test arrays on cuda:0, real or simulated."""

import ctypes
import functools
import time

import numpy as np

import ndfold
from ndfold._cuda import runtime
from ndfold._cuda.array import Memory
from ndfold._native import Span


def place(array, ordinal=0, skew=0):
    """A DeviceArray with the same strides, unless they are ones that only host memory can have.

    Its memory starts ``skew`` elements past an aligned address.
    """
    size = array.itemsize
    if not (array.dtype.isnative and array.nbytes) or any(stride % size for stride in array.strides):
        return ndfold.to_device(array, f"cuda:{ordinal}")
    layout = array.shape, tuple(stride // size for stride in array.strides), array.dtype.name
    low, high = np.lib.array_utils.byte_bounds(array)
    memory = Memory(ordinal, skew * size + high - low)
    start = memory.address + skew * size
    address = start + array.ctypes.data - low
    span = Span(memory, address, ordinal, runtime.LEGACY_STREAM, *layout, not array.flags.writeable)
    runtime.command("copy", ordinal, runtime.LEGACY_STREAM, start, low, high - low)
    return ndfold.DeviceArray(span)


def fetch(result):
    return result.numpy()


@functools.cache
def driver():
    """The driver that ndfold uses, for tests that play the part of another library."""
    runtime.gpus()
    return ctypes.CDLL("libcuda.so.1")


def call_driver(name, *arguments):
    """Calls the driver in the primary context of cuda:0. Integers go as 64 bits."""
    context = ctypes.c_void_p()
    assert driver().cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver().cuCtxPushCurrent_v2(context) == 0
    status = getattr(driver(), name)(*(ctypes.c_uint64(x) if isinstance(x, int) else x for x in arguments))
    assert driver().cuCtxPopCurrent_v2(ctypes.byref(context)) == 0
    return status


def new_stream():
    """A stream that does not synchronise with the default one."""
    stream = ctypes.c_void_p()
    assert call_driver("cuStreamCreate", ctypes.byref(stream), 1) == 0
    return stream.value


def eventually(condition):
    """Waits for something that the keeper's thread brings about."""
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()
