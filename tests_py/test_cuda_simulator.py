"""The simulator notices each kind of fault that the other tests count on it to notice."""

import ctypes

import numpy as np
import pytest

import ndfold as nf
from driver.gpu import call_driver, driver


@pytest.fixture(autouse=True)
def _simulated(request):
    if request.config.getoption("device") != "simulator":
        pytest.skip("about the simulator")


def run_kernel(body, blocks=1):
    """Runs 64 threads a block over a page of int32 zeros, and returns them, or None after a fault."""
    source = f"struct P {{ int* x; }}; __global__ void k(P p) {{ int* x = p.x; int t = threadIdx.x; {body} }}"
    program, module, function, size = (ctypes.c_void_p() for _ in range(4))
    driver().nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"k.cu", 0, None, None)
    driver().nvrtcAddNameExpression(program, b"k")
    assert driver().nvrtcCompileProgram(program, 0, None) == 0
    driver().nvrtcGetCUBINSize(program, ctypes.byref(size))
    image = ctypes.create_string_buffer(size.value)
    driver().nvrtcGetCUBIN(program, image)
    assert call_driver("cuModuleLoadData", ctypes.byref(module), image) == 0
    assert call_driver("cuModuleGetFunction", ctypes.byref(function), module, b"sim_kernel") == 0
    x = nf.to_device(np.zeros(1024, np.int32))
    params = ctypes.pointer(ctypes.pointer(ctypes.c_uint64(x._span.address)))
    assert call_driver("cuLaunchKernel", function, blocks, 1, 1, 64, 1, 1, 256, 0, params, None) == 0
    try:
        return x.numpy()
    except nf.DeviceError:
        return None


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("x[t + 961] = 1;", "outside any live allocation"),
        ("x[t - 1] = 1;", "outside any live allocation"),
        ("extern __shared__ int s[]; s[t + 1] = 1;", "outside any live allocation"),
        ("__shared__ int s[63]; s[t] = 1;", "outside an array"),
        ("int4 v = *(int4*)(x + 1); x[0] = v.x;", "misaligned"),
        ("x[t] = t + 0x7ffffff0;", "an overflow"),
        ("x[t] = 1u << t;", "an overflow"),
        ("if (t < 9) __syncthreads();\nelse __syncthreads();", "different barriers"),
        ("if (t < 9) __syncwarp(); __syncthreads();", "never reach"),
    ],
)
def test_a_planted_fault_is_reported(capfd, body, message):
    assert run_kernel(body) is None
    assert message in capfd.readouterr().err


def test_a_missing_barrier_gives_a_wrong_answer():
    body = "__shared__ int s[64]; s[t] = t; {} x[t] = s[63 - t];"
    assert run_kernel(body.format("__syncthreads();"))[:64].tolist() == list(range(63, -1, -1))
    assert run_kernel(body.format(""))[:64].tolist() != list(range(63, -1, -1))


def test_blocks_run_in_a_shuffled_order():
    order = run_kernel("if (t == 0) x[1 + atomicAdd(x, 1)] = blockIdx.x;", blocks=30)[1:31].tolist()
    assert order != sorted(order) == list(range(30))
