"""The ways in which users hold an array. Each layout is a writable copy with the same values."""

import ctypes
import mmap
import tempfile

import numpy as np

from .arrays import BFLOAT16

# Bytes between elements read as a huge number in every type, so that reading one shows.
_POISON = 0x7B


def _poisoned(shape, dtype):
    raw = np.full(int(np.prod(shape)) * np.dtype(dtype).itemsize, _POISON, np.uint8)
    return np.ndarray(shape, dtype, raw)


def _filled(view, a):
    view[...] = a
    return view


def contiguous(a):
    return a.copy("C")


def fortran(a):
    return a.copy("F")


def rotated(a):
    """The first axis is the fastest, and the second the slowest."""
    return np.moveaxis(np.moveaxis(a, 0, -1).copy(), -1, 0) if a.ndim else a.copy()


def reversed_(a):
    every = (..., *[slice(None, None, -1)] * a.ndim)
    return a[every].copy()[every]


def stepped(a):
    steps = ([1] * a.ndim + [-2, 3])[2:] if a.ndim > 1 else [2] * a.ndim
    whole = _poisoned([n * abs(step) for n, step in zip(a.shape, steps, strict=True)], a.dtype)
    return _filled(whole[(..., *(slice(None, None, step) for step in steps))], a)


def cropped(a):
    """A window in a larger array: rows are contiguous, but do not follow one another."""
    whole = _poisoned([n + 2 for n in a.shape], a.dtype)
    return _filled(whole[(..., *(slice(1, n + 1) for n in a.shape))], a)


def swapped(a):
    """ml_dtypes has no big-endian bfloat16."""
    return a.astype(a.dtype if a.dtype == BFLOAT16 else a.dtype.newbyteorder())


def at_offset(a, offset):
    """Contiguous, starting so many bytes past a 64-byte border."""
    raw = _poisoned(a.nbytes + 128, np.uint8)
    return _filled(np.ndarray(a.shape, a.dtype, raw, -raw.ctypes.data % 64 + offset), a)


def unaligned(a):
    return at_offset(a, 1)


def record_field(a):
    """Strides that are no multiple of the item size."""
    return _filled(_poisoned(a.shape, [("flag", "u1"), ("value", a.dtype)])["value"], a)


def all_at_once(a):
    every = (..., *[slice(None, None, -1)] * a.ndim)
    return record_field(swapped(a[every].T)).T[every]


LAYOUTS = [
    *(contiguous, fortran, rotated, reversed_, stepped, cropped),
    *(swapped, unaligned, record_field, all_at_once),
]


def memory_mapped(a):
    """Read-only, down to the page protection."""
    with tempfile.TemporaryFile() as file:
        file.write(a.tobytes())
        file.flush()
        return np.memmap(file, a.dtype, "r", shape=a.shape)


_mprotect = ctypes.CDLL(None).mprotect
_mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]


def _guarded(a, at_end):
    page = mmap.PAGESIZE
    room = -(-a.nbytes // page) * page
    pages = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    pages[:] = _POISON
    for start in (0, page + room):
        assert _mprotect(pages.ctypes.data + start, page, 0) == 0
    return _filled(np.ndarray(a.shape, a.dtype, pages, page + at_end * (room - a.nbytes)), a)


def after_guard_page(a):
    """Touching the byte before the first element faults."""
    return _guarded(a, at_end=False)


def before_guard_page(a):
    """Touching the byte after the last element faults."""
    return _guarded(a, at_end=True)


GUARDED = [after_guard_page, before_guard_page]
