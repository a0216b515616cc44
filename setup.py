"""Builds the two native parts: the Go core, a shared library, and the C shim that loads it."""

import os
import shlex
import shutil
import subprocess
import sys
from glob import glob
from importlib.metadata import distribution
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, PlatformError


def toolchain() -> dict[str, str]:
    lines = Path("toolchain.env").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))


class BuildNative(build_ext):
    def run(self) -> None:
        if not shutil.which("go"):
            raise PlatformError(
                "building ndfold needs Go, and there is no `go` on PATH. Install Go 1.21 or later "
                f"(https://go.dev/dl/); it fetches {toolchain()['GOTOOLCHAIN']} by itself."
            )
        super().run()
        self.build_core(Path(self.get_ext_fullpath(shim.name)).with_name("libndfold.so"))

    def build_extensions(self) -> None:
        compiler = self.compiler.compiler_so[0]
        if not shutil.which(compiler):
            raise PlatformError(
                f"building ndfold needs a C compiler, and there is no `{compiler}` on PATH. "
                "Install gcc or clang, or name one in CC."
            )
        super().build_extensions()

    def build_core(self, library: Path) -> None:
        environment = {"CC": self.compiler.compiler_so[0], **os.environ, **toolchain()}
        flags = ["-ldflags=-w"]
        if sys.platform == "linux":
            exports = Path("cabi/exports.map").resolve()
            flags = ["-tags=cuda,netgo", f"""-ldflags=-w -extldflags '"-Wl,--version-script={exports}"'"""]
            headers = distribution("nvidia-cuda-runtime-cu12").locate_file("nvidia/cuda_runtime/include")
            environment["CGO_CPPFLAGS"] = f"'-I{headers}' -Wno-deprecated-declarations"
        command = ["go", "build", "-buildmode=c-shared", *flags, "-o", str(library), "./cabi"]
        print(shlex.join(command), flush=True)
        if subprocess.run(command, env=environment, check=False).returncode:
            raise CompileError("the Go core did not build: see the output of `go build` above")
        library.with_suffix(".h").unlink(missing_ok=True)  # cgo's own header; ndfold.h is the public one


shim = Extension(
    "ndfold._native",
    sources=sorted(glob("python/shim/*.c")),
    depends=sorted(glob("python/shim/*.h") + glob("cabi/*.h")),
    include_dirs=["cabi", numpy.get_include()],
    extra_compile_args=["-std=gnu11", "-O2", "-Wall", "-fvisibility=hidden", "-fno-plt"],
    libraries=["dl", "pthread"],
    py_limited_api=True,
)

setup(
    ext_modules=[shim],
    cmdclass={"build_ext": BuildNative},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
