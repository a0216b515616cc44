"""Types, streams and lifetimes with real PyTorch, CuPy and JAX arrays. These need a GPU."""

import gc

import numpy as np
import pytest

import ndfold as nf
from driver.arrays import BFLOAT16, DTYPES
from driver.gpu import eventually

torch = pytest.importorskip("torch")
cupy = pytest.importorskip("cupy")

COUNT = 1 << 22
VALUES = np.arange(24).reshape(2, 3, 4) % 7


def stall():
    """Keeps PyTorch's current stream busy for about a tenth of a second."""
    torch.cuda._sleep(200_000_000)


@pytest.fixture(autouse=True)
def _compiled():
    """Loading a kernel waits for the device, which would hide a missing order."""
    nf.sum(torch.ones(COUNT, device="cuda").fill_(1))
    torch.cuda.synchronize()


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype != BFLOAT16])
def test_each_type_comes_back_in_the_caller_s_own(dtype):
    values = VALUES.astype(dtype)
    expected = values.T.max(1)
    tensor = nf.max(torch.from_numpy(values).cuda().permute(2, 1, 0), 1)
    assert tensor.is_cuda
    np.testing.assert_array_equal(tensor.cpu().numpy(), expected, strict=True)
    array = nf.max(cupy.asarray(values).T[:, ::-1], 1)
    assert type(array) is cupy.ndarray
    np.testing.assert_array_equal(array.get(), expected, strict=True)


def test_bfloat16_scalars_pairs_and_empty_results():
    x = torch.ones(1000, dtype=torch.bfloat16, device="cuda")
    total = nf.sum(x)
    assert (total.dtype, total.shape, total.item()) == (torch.bfloat16, (), 1000)
    assert [part.item() for part in nf.minmax(cupy.arange(5.0))] == [0, 4]
    assert nf.sum(torch.empty(0, 3, device="cuda"), 1).shape == (0,)
    assert nf.sum(cupy.empty((0, 3), "f4"), 1).shape == (0,)
    assert nf.sum(cupy.empty((0, 3), "f4"), 0).tolist() == [0, 0, 0]


def test_lazy_views_and_gradients():
    z = torch.tensor([1 + 2j, 3 + 4j], device="cuda")
    assert nf.sum(z.conj()).item() == 4 - 6j
    assert nf.sum(z.conj().imag).item() == -6
    weights = torch.nn.Parameter(torch.ones(4, device="cuda"))
    total = nf.sum(weights)
    assert (total.item(), total.requires_grad) == (4, False)
    with pytest.raises(ValueError, match="gradient"):
        nf.sum(weights, (), out=weights)
    with torch.inference_mode():
        assert nf.sum(weights, out=torch.empty((), device="cuda")).item() == 4


def test_libraries_mix_on_one_device_but_not_with_the_host():
    x, mask, out = torch.arange(6.0, device="cuda"), cupy.arange(6) % 2 == 0, cupy.zeros((), "f4")
    assert nf.sum(x, where=mask, out=out) is out
    assert out.item() == 6
    with pytest.raises(nf.DeviceError, match="where is on cpu"):
        nf.sum(x, where=torch.ones(6, dtype=torch.bool))


def test_device_arrays_are_shared_both_ways():
    a = nf.to_device(np.arange(6.0))
    torch.from_dlpack(a)[0] = 10
    cupy.from_dlpack(a)[1] = 20
    assert a.numpy().tolist() == [10, 20, 2, 3, 4, 5]
    assert nf.to_device(cupy.arange(4)[::-1]).numpy().tolist() == [3, 2, 1, 0]


def test_work_follows_pytorch_s_stream_and_the_host_does_not_wait():
    x, side = torch.zeros(COUNT, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        stall()
        total = nf.sum(x.fill_(1))
        assert not side.query()
        assert total.item() == COUNT


def test_work_follows_cupy_s_stream_and_its_input_outlives_it():
    side, pool = cupy.cuda.Stream(non_blocking=True), cupy.get_default_memory_pool()
    x = cupy.zeros(COUNT, "f4")
    x.fill(2)
    torch.cuda.synchronize()
    used = pool.used_bytes()
    with side, torch.cuda.stream(torch.cuda.ExternalStream(side.ptr)):
        stall()
        x.fill(1)
        total = nf.sum(x)
    del x
    cupy.zeros(COUNT, "f4")  # would take the same memory, on another stream
    assert not side.done
    side.synchronize()
    assert total.item() == COUNT
    assert eventually(lambda: pool.used_bytes() < used)


@pytest.mark.parametrize("borrowed", [False, True])
def test_a_tensor_from_another_stream_outlives_its_kernels(borrowed):
    x = torch.from_dlpack(cupy.ones(COUNT, "f4")) if borrowed else torch.ones(COUNT, device="cuda")
    side = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        stall()
        total = nf.sum(x)
    del x
    cupy.zeros(COUNT, "f4"), torch.empty(COUNT, device="cuda").fill_(0)
    side.synchronize()
    assert total.item() == COUNT


def test_a_deleted_tensor_is_free_at_once():
    before = torch.cuda.memory_allocated()
    nf.sum(torch.ones(COUNT, device="cuda")).item()
    assert torch.cuda.memory_allocated() == before


def test_a_consumer_s_stream_waits_for_a_device_array():
    a, side = nf.to_device(np.ones(COUNT, np.float32)), torch.cuda.Stream()
    stall()
    total = nf.sum(a)
    with torch.cuda.stream(side):
        assert torch.from_dlpack(total).item() == COUNT


def test_calls_can_be_recorded_in_a_graph():
    x, graph = torch.ones(COUNT, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = nf.sum(x)
    for value in (2, 3):
        x.fill_(value)
        graph.replay()
        assert total.item() == value * COUNT


def test_an_index_past_32_bits():
    x = torch.zeros(2**32 + 9, dtype=torch.uint8, device="cuda")
    x[-1] = 1
    assert (nf.argmax(x).item(), nf.sum(x).item()) == (2**32 + 8, 1)


def test_jax():
    jax = pytest.importorskip("jax")
    x = jax.numpy.asarray(np.full((4, 3), 2**30, np.int32))
    total = nf.sum(x, 0)
    assert isinstance(total, jax.Array)
    assert total.devices() == x.devices()
    np.testing.assert_array_equal(np.asarray(total), np.full(3, 2**32), strict=True)
    marks = nf.ismax(jax.numpy.asarray(VALUES.astype(jax.numpy.bfloat16)), 1, ties="all")
    np.testing.assert_array_equal(np.asarray(marks), VALUES.max(1, keepdims=True) == VALUES)
    low, high = nf.minmax(jax.numpy.asarray(VALUES.astype(jax.numpy.bfloat16)))
    assert (low.dtype, low.item(), high.item()) == (jax.numpy.bfloat16, 0, 6)
    with pytest.raises(TypeError, match="immutable"):
        nf.sum(x, (), out=x)
    del total, marks, low, high
    gc.collect()
    assert eventually(lambda: not nf._cuda.keeper.keeper.holds and not nf._cuda.keeper.keeper.orphans)


def rmse(a, b):
    return nf.sqrt(nf.mean((a - b) ** 2, axis=-1))


def test_expressions_come_back_in_the_first_array_s_type():
    values = VALUES.astype("f4")
    x, y, fused = torch.from_numpy(values).cuda(), cupy.asarray(values[0, 0]), nf.fuse(rmse)
    for _ in range(2):  # the second call is a replay
        for a, b, kind in [(x, y, torch.Tensor), (y, x, cupy.ndarray)]:
            total, error = nf.add(a, b), fused(a, b)
            assert type(total) is type(error) is kind
            np.testing.assert_array_equal(cupy.from_dlpack(total).get(), values + values[0, 0], strict=True)
            np.testing.assert_allclose(cupy.from_dlpack(error).get(), fused(values, values[0, 0]), 1e-6)
    assert nf.astype(x, torch.bfloat16).dtype == torch.bfloat16
    assert nf.multiply(x.bfloat16(), 0.5).dtype == torch.bfloat16
    assert torch.allclose(nf.logsumexp(x, 1), torch.logsumexp(x, 1))
    with pytest.raises(nf.DeviceError, match="cpu"):
        nf.add(x, torch.ones(4))


def test_a_fused_function_takes_views_of_its_arguments():
    distances = nf.fuse(lambda a, b: nf.sum(abs(a[:, None] - b.T[None]), axis=-1))
    a, b = VALUES[0].astype("f4"), VALUES[1].T.astype("f4")
    assert distances(cupy.asarray(a), cupy.asarray(b)).tolist() == distances(a, b).tolist()
    assert distances(torch.tensor(a).cuda(), torch.tensor(b).cuda()).tolist() == distances(a, b).tolist()


def test_an_out_that_is_an_operand_or_overlaps_one():
    x = torch.arange(COUNT, device="cuda")
    assert nf.add(x, x, out=x) is x
    nf.subtract(x[1:], x[:-1], out=x[1:])
    assert (x[1:] == 2).all()


def test_an_expression_follows_its_stream_whatever_comes_first():
    x, side = torch.zeros(COUNT, 1, device="cuda"), torch.cuda.Stream()
    nf.add([1.0, 2.0], x)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        stall()
        assert nf.add([1.0, 2.0], x.fill_(1)).sum().item() == 5 * COUNT


def test_a_second_operand_outlives_its_kernel():
    x, y, side = torch.ones(COUNT, device="cuda"), cupy.ones(COUNT, "f4"), torch.cuda.Stream()
    nf.add(x, y)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        stall()
        total = nf.add(x, y)
        assert not side.query()
    del y
    cupy.zeros(COUNT, "f4")
    side.synchronize()
    assert (total == 2).all()


def test_a_fused_function_can_be_recorded_in_a_graph():
    x, graph, fused = torch.ones(4, COUNT, device="cuda"), torch.cuda.CUDAGraph(), nf.fuse(rmse)
    fused(x, 1.0)
    with torch.cuda.graph(graph):
        errors = fused(x, 1.0)
    x.fill_(4)
    graph.replay()
    assert errors.tolist() == [3] * 4


def test_an_expression_past_32_bits():
    a, b = (torch.zeros(n, dtype=torch.uint8, device="cuda") for n in (2**16 + 1, 2**16))
    a[-1], b[-3] = 1, 2
    assert nf.fuse(lambda a, b: nf.argmax(a[:, None] + b))(a, b).item() == 2**32 + 2**16 - 3
    assert nf.add(a[:, None], b)[-1, -4:].tolist() == [1, 3, 1, 1]


def test_jax_expressions():
    jax = pytest.importorskip("jax")
    values = VALUES.astype("f4")
    x = jax.numpy.asarray(values)
    doubled, error = nf.add(x, x), nf.fuse(rmse)(x, x[0])
    assert isinstance(doubled, jax.Array)
    np.testing.assert_array_equal(np.asarray(doubled), 2 * values, strict=True)
    np.testing.assert_allclose(np.asarray(error), nf.fuse(rmse)(values, values[0]), 1e-6)
