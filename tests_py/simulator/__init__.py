"""A stand-in for the NVIDIA driver and NVRTC that runs the kernels' own source on the CPU.

It shows wrong answers, overruns, misaligned loads, undefined arithmetic, missing barriers, missing stream
order and inputs freed too soon. It cannot show races between blocks, or speed.
"""

import ctypes
import fcntl
import functools
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

SOURCES = Path(__file__).parent
SUPPORTED = sys.platform == "linux" and platform.machine() == "x86_64"

# Most kernels run for less time than an optimiser would take over them.
KERNEL_FLAGS = (
    "-std=c++17 -O0 -pipe -fPIC -fvisibility=hidden -fno-exceptions -fno-rtti "
    "-fno-asynchronous-unwind-tables -ffp-contract=off -fno-strict-aliasing -fno-math-errno "
    "-mpopcnt -w -ftrivial-auto-var-init=pattern -fsanitize-undefined-trap-on-error "
    "-fsanitize=alignment,bounds,shift-exponent,signed-integer-overflow,float-cast-overflow"
)
KERNEL_COMMAND = f"g++ {KERNEL_FLAGS} -include ../prelude.h main.cpp -shared -nostdlib -s -lgcc -o kernel.so"


@functools.cache
def build():
    """Returns the folder of the built simulator, which every checkout with the same sources shares."""
    files = sorted(p for p in SOURCES.iterdir() if p.suffix in (".h", ".cpp"))
    digest = hashlib.sha256(b"".join(p.read_bytes() for p in files) + KERNEL_COMMAND.encode())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "ndfold-simulator" / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "libcuda.so.1").exists():
            compile_into(folder)
    return folder


def compile_into(folder):
    for header in ("prelude.h", "machine.h"):
        shutil.copy(SOURCES / header, folder)
    subprocess.run(["g++", *KERNEL_FLAGS.split(), "-x", "c++-header", "prelude.h"], cwd=folder, check=True)
    include = distribution("nvidia-cuda-runtime-cu12").locate_file("nvidia/cuda_runtime/include")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        library = Path(scratch, "libcuda.so.1")
        command = ["g++", "-std=c++17", "-O2", "-U_FORTIFY_SOURCE", "-fPIC", "-shared", f"-I{include}"]
        command += [f'-DSIMULATOR_DIR="{folder}"', f'-DKERNEL_COMMAND="{KERNEL_COMMAND}"']
        command += [*SOURCES.glob("*.cpp"), "-Wl,-soname,libcuda.so.1,-Bsymbolic", "-o", library]
        subprocess.run(command, check=True)
        library.rename(folder / library.name)


def environment():
    """Returns the variables under which a new process takes the simulator for the driver."""
    folder = build()
    return {
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])),
        "NDFOLD_NVRTC": str(folder / "libcuda.so.1"),
        "NDFOLD_CACHE_DIR": str(folder / "kernels"),
        "NDFOLD_CUDA_TUNING": "device.workspaces=0",  # so that scratch has guard pages too
    }


@functools.cache
def activate():
    """Makes the simulator this process's driver, and its children's. Call it before any use of CUDA."""
    os.environ.update(environment())
    library = ctypes.CDLL(str(build() / "libcuda.so.1"))
    library.simulator_bytes_in_use.restype = library.simulator_pending.restype = ctypes.c_size_t
    return library
