"""The core's CUDA runtime: its settings, and the commands of ndfold_cuda.h."""

import contextlib
import functools
import importlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ndfold import _native
from ndfold._errors import DeviceError

LEGACY_STREAM = 1  # the same number to the driver and to DLPack
_SETTINGS = {
    "cache_dir": "NDFOLD_CACHE_DIR",
    "kernel_dir": "NDFOLD_KERNEL_DIR",
    "tuning": "NDFOLD_CUDA_TUNING",
}

_started_in = 0  # the process in which the driver was started
_tunings: list[str] = []


def configure(name: str, value: str) -> None:
    _native.cuda("configure", f"{name}={value}")


@functools.cache
def gpus() -> list[str]:
    """Starts the driver, and describes each GPU."""
    global _started_in
    if _started_in not in (0, os.getpid()):
        raise DeviceError(
            "CUDA cannot be used in a process forked from one that had used it: "
            "start workers with the 'spawn' or 'forkserver' method"
        )
    descriptions: list[str] = _native.cuda("devices", "").splitlines()
    _started_in = os.getpid()
    return descriptions


def devices() -> list[str]:
    """Lists the devices that can be used here: ``"cpu"``, then ``"cuda:0"`` and so on.

    This starts the NVIDIA driver, if there is one, after which a forked child cannot use CUDA.

    >>> nf.devices()[0]
    'cpu'
    """
    try:
        return ["cpu", *(f"cuda:{ordinal}" for ordinal in range(len(gpus())))]
    except DeviceError:
        return ["cpu"]


def command(name: str, ordinal: int, stream: int, *numbers: int) -> Any:
    gpus()
    return _native.cuda(name, "", ordinal, stream, *numbers)


def _find_nvrtc() -> str:
    try:
        return str(importlib.import_module("cuda.pathfinder").load_nvidia_dynamic_lib("nvrtc").abs_path)
    except (ImportError, RuntimeError) as error:
        raise DeviceError(
            "CUDA kernels need NVRTC, and none was found. Install ndfold with its 'cuda' extra, "
            "or put the library's path in NDFOLD_NVRTC"
        ) from error


@functools.cache
def prepare_compiler() -> None:
    """Hands the settings to the core, which does not see changes to ``os.environ``."""
    configure("nvrtc", os.environ.get("NDFOLD_NVRTC") or _find_nvrtc())
    for name, variable in _SETTINGS.items():
        if variable in os.environ:
            configure(name, os.environ[variable])


def compile_log(file: str, instance: str, architecture: int) -> str:
    """Compiles a kernel, with no GPU, and returns what NVRTC says of its registers and spills."""
    prepare_compiler()
    return str(_native.cuda("compile", f"{file} {instance}", 0, architecture))


@contextlib.contextmanager
def tuning(values: Mapping[str, int]) -> Iterator[None]:
    """Overrides tunables for a while, in every thread."""

    def apply() -> None:
        configure("tuning", ",".join([os.environ.get(_SETTINGS["tuning"], ""), *_tunings]))

    prepare_compiler()
    _tunings.append(",".join(f"{name}={value}" for name, value in values.items()))
    try:
        apply()
        yield
    finally:
        _tunings.pop()
        apply()


files: dict[str, str] = {}
"""The source file of each instance that ``launched`` has reported."""


def launched() -> dict[str, int]:
    """Counts the launches of each kernel instance since this was last called."""
    counts = {}
    for line in _native.cuda("launched", "").splitlines():
        count, file, instance = line.split(" ", 2)
        counts[instance], files[instance] = int(count), file
    return counts


def _forget_core() -> None:
    gpus.cache_clear()
    prepare_compiler.cache_clear()


os.register_at_fork(after_in_child=_forget_core)
