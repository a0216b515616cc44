"""What ndfold runs on, and how many threads it uses."""

from typing import TypedDict, cast

from ndfold import _native
from ndfold._cuda import devices
from ndfold._html import Facts
from ndfold._version import __version__


class Info(TypedDict):
    version: str
    isa: str
    threads: int
    devices: list[str]


def set_num_threads(n: int) -> None:
    """Set the most threads that one call may use, the caller's included. Results do not depend on it.

    The setting holds for the whole process, and forked children inherit it.

    >>> before = nf.get_num_threads()
    >>> nf.set_num_threads(3)
    >>> nf.get_num_threads()
    3
    >>> nf.set_num_threads(before)
    """
    _native.set_num_threads(n)


def get_num_threads() -> int:
    """Return the most threads that one call may use.

    Until `set_num_threads` is called, that is `NDFOLD_NUM_THREADS`, or else `OMP_NUM_THREADS`, or else the
    number of CPUs that affinity and the cgroup allow. The variables are read at the first call.

    >>> nf.get_num_threads() >= 1
    True
    """
    threads, _ = _native.settings()
    return threads


def info() -> Info:
    """Return the version, the vector tier in use, the number of threads and the devices that can be used.

    `NDFOLD_ISA` caps the tier, at `avx512`, `avx2`, `neon` or `plain`.

    >>> list(nf.info())
    ['version', 'isa', 'threads', 'devices']
    """
    threads, isa = _native.settings()
    return cast(Info, Facts(Info(version=__version__, isa=isa, threads=threads, devices=devices())))
