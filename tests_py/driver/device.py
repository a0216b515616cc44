"""Runs the same tests on another device.

The ``nf`` fixture is the ndfold module. With ``pytest --device cuda`` or ``--device simulator`` it is
instead ``OnDevice(gpu)``. A device has two functions:

    place(array) -> the array on the device, with its strides where the device can hold them
    fetch(result) -> a NumPy array
"""

import functools

import numpy as np

import ndfold


class OnDevice:
    """ndfold's functions, with NumPy arrays going in and coming out as they do on the CPU."""

    def __init__(self, device):
        self.device = device

    def __getattr__(self, name):
        return functools.partial(self._call, getattr(ndfold, name))

    def _call(self, function, a, *args, **options):
        placed = {key: self._place(options[key]) for key in ("out", "where", "mean") if key in options}
        out = options.get("out")
        try:
            result = function(self.device.place(np.asarray(a)), *args, **options | placed)
        finally:
            self._copy_back(out, placed.get("out"))
        return self._fetch(result) if out is None else out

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
