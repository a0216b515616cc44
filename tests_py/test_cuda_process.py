"""What only a fresh process shows: missing parts, the disk cache, the source folder, fork and exit."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

KERNELS = Path(__file__).parents[1] / "kernels"
PRELUDE = """
import ctypes, os, sys, warnings
import numpy as np
import ndfold as nf

def gpu_sum():
    return nf.sum(nf.to_device(np.arange(5.0))).numpy()

def refusal(call):
    try:
        call()
    except nf.DeviceError as error:
        return str(error)
"""


def start(script, **variables):
    environment = {name: str(value) for name, value in (os.environ | variables).items() if value is not None}
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def finish(process):
    output, _ = process.communicate(timeout=120)
    assert process.returncode == 0, output
    return output


def run(script, **variables):
    return finish(start(script, **variables))


def test_importing_and_cpu_calls_load_no_driver():
    assert run("print(nf.sum(np.ones(3)), 'libcuda' in open('/proc/self/maps').read())") == "3.0 False\n"


def test_without_a_driver_the_cpu_still_works(tmp_path):
    (tmp_path / "libcuda.so.1").touch()  # found before any real one, and not loadable
    output = run("print(refusal(gpu_sum), nf.devices(), nf.sum([1, 2]))", LD_LIBRARY_PATH=tmp_path)
    assert "needs an NVIDIA driver" in output
    assert output.endswith("['cpu'] 3\n")


def test_without_a_visible_gpu():
    assert "sees no GPU" in run("print(refusal(gpu_sum))", CUDA_VISIBLE_DEVICES="")


def test_without_nvrtc_and_then_with_it():
    script = """
        found = os.environ.pop("NDFOLD_NVRTC", None)
        sys.modules["cuda.pathfinder"] = None
        print(refusal(gpu_sum))
        del sys.modules["cuda.pathfinder"]
        os.environ["NDFOLD_NVRTC"] = found or ""
        print(gpu_sum())
    """
    output = run(script)
    assert "need NVRTC" in output
    assert output.endswith("10.0\n")
    assert "need NVRTC" in run("print(refusal(gpu_sum))", NDFOLD_NVRTC="/no/such/libnvrtc.so")


def test_the_cache_survives_racing_writers_and_damage(tmp_path):
    writers = [start("print(gpu_sum())", NDFOLD_CACHE_DIR=tmp_path) for _ in range(3)]
    assert [finish(writer) for writer in writers] == ["10.0\n"] * 3
    (entry,) = tmp_path.iterdir()
    written, sound = entry.stat().st_ino, entry.read_bytes()
    assert run("print(gpu_sum())", NDFOLD_CACHE_DIR=tmp_path) == "10.0\n"
    assert entry.stat().st_ino == written, "it was compiled again"
    for damaged in (sound[:9], sound[:-200] + bytes([sound[-200] ^ 1]) + sound[-199:]):
        entry.write_bytes(damaged)
        assert run("print(gpu_sum())", NDFOLD_CACHE_DIR=tmp_path) == "10.0\n"
        assert entry.read_bytes() != damaged


def test_a_cache_that_cannot_be_written_is_done_without():
    assert run("print(gpu_sum())", NDFOLD_CACHE_DIR="/dev/null/cache") == "10.0\n"


def test_sources_come_from_the_named_folder(tmp_path):
    shutil.copytree(KERNELS, tmp_path, dirs_exist_ok=True)
    with open(tmp_path / "hardware.cuh", "a") as header:
        header.write("#error a planted fault\n")
    script = """
        print(refusal(gpu_sum))
        nf._cuda.runtime.configure("kernel_dir", "")
        print(gpu_sum())
    """
    output = run(script, NDFOLD_KERNEL_DIR=tmp_path)
    assert "a planted fault" in output
    assert output.endswith("10.0\n")


FORK = """
    warnings.simplefilter("ignore", DeprecationWarning)
    {before}
    if not os.fork():
        print(refusal({child}) or "worked", nf.sum([1, 2]), flush=True)
        kept = None
        os._exit(0)
    assert os.wait()[1] == 0
    print(gpu_sum())
"""


@pytest.mark.parametrize(
    ("before", "child", "expected"),
    [
        ("nf.sum([1])", "gpu_sum", "worked"),
        ("kept = nf.to_device([1]); nf.sum(kept)", "gpu_sum", "'spawn'"),
        ("kept = nf.to_device([1])", "kept.numpy", "'spawn'"),
        ("ctypes.CDLL('libcuda.so.1').cuInit(0)", "gpu_sum", "'spawn'"),
    ],
)
def test_a_forked_child_has_cuda_only_if_its_parent_had_not(before, child, expected):
    output = run(FORK.format(before=before, child=child))
    assert expected in output
    assert output.endswith(" 3\n10.0\n")


def test_exit_is_quiet_with_work_and_exports_outstanding():
    script = """
        class Foreign:
            __dlpack_device__ = lambda self: (2, 0)
            __dlpack__ = lambda self, **options: nf.to_device(np.ones(9)).__dlpack__(stream=-1)
        total, capsule = nf.sum(Foreign()), Foreign().__dlpack__()
    """
    assert run(script) == ""
