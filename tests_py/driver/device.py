"""Runs the same tests on another device.

The ``nf`` fixture is the ndfold module. With ``pytest --device cuda`` or ``--device simulator`` it is
instead ``OnDevice(gpu)``. A device has two functions:

    place(array) -> the array on the device, with its strides where the device can hold them
    fetch(result) -> a NumPy array
"""

import functools

import numpy as np

import ndfold
from ndfold._binding import OPERANDS


class OnDevice:
    """ndfold's functions, with NumPy arrays going in and coming out as they do on the CPU."""

    def __init__(self, device):
        self.device = device

    def __getattr__(self, name):
        return functools.partial(self._call, getattr(ndfold, name))

    def fuse(self, function):
        return functools.partial(self._call, ndfold.fuse(function))

    def _call(self, function, a, *args, **options):
        if function.__name__ in OPERANDS or hasattr(function, "fuses"):  # every array is an operand
            if len(args) == len(OPERANDS.get(function.__name__, ())) > 0 and function.__name__ != "astype":
                *args, options["out"] = args
            first, args = self._place(a), self._place(tuple(args))
        else:
            first = self.device.place(np.asarray(a))
        placed = {key: self._place(options[key]) for key in ("out", "where", "mean") if key in options}
        out = options.get("out")
        try:
            result = function(first, *args, **options | placed)
        finally:
            self._copy_back(out, placed.get("out"))
        if out is None:
            return self._fetch(result)
        return out[0] if isinstance(out, tuple) and not isinstance(result, tuple) else out

    def _place(self, value):
        if isinstance(value, tuple):
            return tuple(map(self._place, value))
        return self.device.place(value) if isinstance(value, np.ndarray) else value

    def _copy_back(self, out, placed):
        if isinstance(out, tuple):
            for pair in zip(out, placed, strict=True):
                self._copy_back(*pair)
        elif isinstance(out, np.ndarray) and out.flags.writeable:
            out[...] = self.device.fetch(placed)

    def _fetch(self, result):
        if isinstance(result, tuple):
            return getattr(type(result), "_make", tuple)(map(self._fetch, result))
        array = self.device.fetch(result)
        return array if array.ndim else array[()]
