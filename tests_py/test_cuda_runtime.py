"""DeviceArray, DLPack, streams, lifetimes and errors, with the tests playing the other library."""

import contextlib
import ctypes
import gc
import os
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ndfold as nf
from driver.arrays import DTYPES, sample
from driver.compare import assert_same
from driver.gpu import call_driver, driver, eventually, new_stream, place
from ndfold._cuda import libraries, runtime, tuning
from ndfold._native import span_from_capsule

VALUES = np.arange(12.0).reshape(3, 4)


@pytest.fixture
def simulated(request):
    """The simulated driver, idle, and with the scratch that stays on the default stream in place."""
    if request.config.getoption("device") != "simulator":
        pytest.skip("looks inside the simulator")
    nf.sum(nf.to_device(VALUES)).numpy()
    settle()
    return driver()


def settle():
    gc.collect()
    assert call_driver("cuCtxSynchronize") == 0
    nf._cuda.keeper.keeper.release_finished()


class Foreign:
    """An array of an unknown library, whose values are still on their way on a stream of its own."""

    def __init__(self, values):
        self.source, self.memory = nf.to_device(values), nf.to_device(np.full_like(values, -1))
        self.stream = new_stream()
        to, source = self.memory._span.address, self.source._span.address
        assert call_driver("cuMemcpyAsync", to, source, values.nbytes, self.stream) == 0

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream=None):
        runtime.command("precede", 0, self.stream, stream)
        return self.memory.__dlpack__()


class Streamed(Foreign):
    """An array of a library whose current stream ndfold knows, as it does CuPy's."""


class StreamedLibrary(libraries.Library):
    def borrow(self, array):
        return span_from_capsule(array.memory.__dlpack__(), array.stream)


@pytest.fixture
def streamed(monkeypatch):
    monkeypatch.setitem(libraries._LIBRARIES, (__name__, "Streamed"), StreamedLibrary)
    return Streamed


def read_on(stream, span):
    """What a consumer sees that waits for its own stream alone."""
    return nf._cuda.array.download(nf._native.Span(span, span.address, 0, stream, *span.layout))


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_round_trip_keeps_every_type_and_layout(dtype):
    a = sample(dtype, (5, 6))
    swapped = a.byteswap().view(dtype.newbyteorder())
    for held in (a, a.T, a[::-2, 1::2], a[:0], a[2, 3, ...], np.broadcast_to(a[0], (3, 6)), swapped):
        on_gpu = nf.to_device(held, "cuda:0")
        assert (on_gpu.shape, on_gpu.ndim, on_gpu.dtype, on_gpu.device) == (
            held.shape,
            held.ndim,
            dtype,
            "cuda:0",
        )
        expected = a if held is swapped else held
        assert_same(on_gpu.numpy(), np.array(expected))
        assert_same(nf.to_device(on_gpu).numpy(), np.array(expected))


def test_device_data_never_reaches_the_host_unasked():
    a = nf.to_device([1, 2])
    assert repr(a) == "DeviceArray(shape=(2,), dtype=int64, device='cuda:0')"
    for leak in (np.asarray, bool, pickle.dumps, lambda a: nf.sum([a, a])):
        with pytest.raises(TypeError):
            leak(a)
    with pytest.raises(nf.DeviceError, match="initial is on a GPU"):
        nf.sum(a, initial=nf.sum(a))


def test_to_device_refuses_what_it_cannot_do():
    for name in ("cpu", "cuda:-1", "cuda:x", "gpu", 0):
        with pytest.raises(ValueError, match="device must be"):
            nf.to_device(VALUES, name)
    with pytest.raises(nf.DeviceError, match="no device cuda:99"):
        nf.to_device(VALUES, "cuda:99")
    for values in (np.array(["a"]), np.array([None]), np.ma.array([1.0], mask=True)):
        with pytest.raises(TypeError):
            nf.to_device(values)


def test_every_device_works_and_they_do_not_mix():
    first = nf.to_device(VALUES)
    for device in nf.devices()[1:]:
        moved = nf.to_device(first, device)
        total = nf.sum(moved, 0)
        assert total.device == device
        assert_same(total.numpy(), VALUES.sum(0))
        if device != "cuda:0":
            with pytest.raises(nf.DeviceError, match=f"out is on {device}, but the input is on cuda:0"):
                nf.sum(first, 0, out=total)


def test_host_and_device_arrays_do_not_mix():
    a, mask, out = nf.to_device(VALUES), VALUES > 3, np.zeros(4)
    for arguments in ({"where": mask}, {"out": out}):
        with pytest.raises(nf.DeviceError, match="is on cpu, but the input is on cuda:0"):
            nf.sum(a, 0, **arguments)
        with pytest.raises(nf.DeviceError, match="is on a GPU, but the input is on cpu"):
            nf.sum(VALUES, 0, **{name: nf.to_device(value) for name, value in arguments.items()})
    assert not out.any()


def test_scalars_and_lists_go_with_the_input():
    a = nf.to_device(VALUES)
    assert_same(nf.sum(a, 1, where=[True, False, 1, 0], initial=5).numpy(), np.array([7.0, 15, 23]))
    assert nf.sum(a, where=False).numpy() == 0
    assert nf.var(a, mean=0.0).numpy() == pytest.approx(np.mean(VALUES**2))


def test_out_is_written_and_returned():
    a, low, high = nf.to_device(VALUES), place(np.zeros(8)[::-2]), nf.to_device(np.zeros(4))
    assert nf.sum(a, 0, out=high) is high
    assert_same(high.numpy(), VALUES.sum(0))
    assert nf.minmax(a, 0, out=(low, high)) == (low, high)
    assert_same((low.numpy(), high.numpy()), (VALUES[0], VALUES[2]))
    assert_same(nf.ismax(a, 1, dtype=float, out=a).numpy(), np.eye(4)[[3, 3, 3]])
    with pytest.raises(ValueError, match="read-only"):
        nf.sum(a, 0, out=place(np.broadcast_to(0.0, 4)))


def test_a_misaligned_array_is_refused_before_it_breaks_the_context():
    span = nf.to_device(VALUES)._span
    with pytest.raises(ValueError, match="aligned"):
        nf.sum(nf.DeviceArray(nf._native.Span(span, span.address + 4, 0, 1, (3,), (1,), "float64")))


def test_running_out_of_memory_leaves_the_device_usable():
    wide = place(np.broadcast_to(np.zeros(1), (2**20, 2**20, 2)))
    with pytest.raises(MemoryError, match="out of CUDA device memory"):
        nf.sum(wide, 2)
    assert nf.sum(nf.to_device(VALUES)).numpy() == 66


@pytest.mark.parametrize("max_version", [None, (1, 0), (2, 3)])
def test_an_export_keeps_the_memory_and_describes_it(max_version):
    a = place(VALUES[::-1, ::2])
    own = a._span
    references = sys.getrefcount(own)
    capsule = a.__dlpack__(max_version=max_version)
    assert ("dltensor_versioned" in repr(capsule)) == (max_version is not None)
    span = span_from_capsule(capsule, 1)
    assert (span.address, span.layout) == (own.address, ((3, 2), (-4, 2), "float64"))
    assert sys.getrefcount(own) == references + 1
    del capsule, span
    assert sys.getrefcount(own) == references


def test_an_export_can_be_a_copy_but_not_on_another_device():
    a = nf.to_device(VALUES)
    copy = span_from_capsule(a.__dlpack__(copy=True), 1)
    assert copy.address != a._span.address
    assert_same(read_on(1, copy), VALUES)
    with pytest.raises(BufferError):
        a.__dlpack__(dl_device=(1, 0))


def test_a_producer_is_asked_to_order_its_stream():
    assert nf.sum(Foreign(VALUES)).numpy() == 66


def test_a_consumer_waits_for_the_result_on_its_own_stream():
    stream = new_stream()
    span = span_from_capsule(nf.sum(nf.to_device(VALUES), 0).__dlpack__(stream=stream), stream)
    assert_same(read_on(stream, span), VALUES.sum(0))


def test_operands_on_other_streams_are_ordered_both_ways(streamed):
    a, mask, out = streamed(VALUES), streamed(VALUES > 3), streamed(np.zeros(4))
    assert nf.sum(a, 0, where=mask, out=out) is out
    assert_same(read_on(out.stream, out.memory._span), VALUES.sum(0, where=VALUES > 3))


@contextlib.contextmanager
def recording(*arrays):
    """Puts the arrays on one stream, and records a graph there. Gives a function that replays it."""
    settle()
    stream, graph, ready = new_stream(), ctypes.c_void_p(), ctypes.c_void_p()
    for array in arrays:
        array.stream = stream
    assert call_driver("cuStreamBeginCapture_v2", stream, 0) == 0
    try:
        yield lambda: (call_driver("cuGraphLaunch", ready, stream), call_driver("cuCtxSynchronize"))
    finally:
        assert call_driver("cuStreamEndCapture", stream, ctypes.byref(graph)) == 0
    assert call_driver("cuGraphInstantiateWithFlags", ctypes.byref(ready), graph, 0) == 0


def test_a_graph_keeps_its_tables_and_survives_loading_and_freeing(streamed):
    values, q = np.arange(101.0), np.linspace(0, 1, 101)
    a, out, dropped = streamed(np.zeros(101)), streamed(np.zeros(101)), nf.to_device(VALUES)
    with recording(a, out) as replay:
        runtime.configure("kernel_dir", os.environ.get("NDFOLD_KERNEL_DIR", ""))  # so kernels load afresh
        del dropped
        nf.quantile(a, q, out=out)
    for scale in (1, 3):
        nf.multiply(nf.to_device(values), scale, out=a.memory).numpy()
        assert replay() == (0, 0)
        np.testing.assert_allclose(out.memory.numpy(), values * scale)


def test_what_a_graph_cannot_record_is_refused_and_spoils_nothing(streamed):
    a, out, indices = streamed(VALUES), streamed(np.zeros(4)), streamed(np.zeros(4, int))
    with recording(a, out, indices) as replay:
        with pytest.raises(nf.DeviceError, match=r"graph cannot record.*a list"):
            nf.sum(a, 0, where=[True] * 4, out=out)
        with pytest.raises(nf.DeviceError, match=r"graph cannot record.*whether to fail"):
            nf.nanargmax(a, 0, out=indices)
        nf.sum(a, 0, out=out)
    assert replay() == (0, 0)
    assert_same(out.memory.numpy(), VALUES.sum(0))


def test_many_threads_share_streams_and_scratch():
    def work(seed):
        values = sample(np.dtype("i4"), 70_000, seed=seed)
        a = nf.to_device(values)
        return all(nf.sum(a).numpy() == values.sum() for _ in range(4))

    with tuning({"device.workspaces": 1}), ThreadPoolExecutor(4) as threads:
        assert all(threads.map(work, range(8)))


def test_a_call_does_not_wait_for_the_device(simulated):
    a = nf.to_device(VALUES)
    total = nf.sum(a)
    assert simulated.simulator_pending() > 0
    assert total.numpy() == 66


def test_an_input_lives_until_its_kernels_end_and_no_longer(simulated, streamed):
    a, out = streamed(VALUES), nf.to_device(np.zeros(4))
    before, source = simulated.simulator_bytes_in_use(), a.source
    nf.sum(a, 0, out=out)
    gone = weakref.ref(a)
    del a
    assert gone() is None
    nf._cuda.keeper.keeper.release_finished()
    assert simulated.simulator_bytes_in_use() == before
    assert_same(out.numpy(), source.numpy().sum(0))
    assert eventually(lambda: simulated.simulator_bytes_in_use() == before - VALUES.nbytes)


def test_a_host_that_runs_ahead_holds_a_bounded_number_of_inputs(simulated, monkeypatch):
    monkeypatch.setattr(nf._cuda.keeper, "_MAX_BYTES", 0)
    inputs = [Foreign(VALUES) for _ in range(20)]
    totals = [nf.sum(a) for a in inputs]
    assert 0 < len(nf._cuda.keeper.keeper.inputs) <= 4
    assert all(total.numpy() == 66 for total in totals)


def test_lent_memory_outlives_the_consumer_s_work(simulated):
    stream, a, copy = new_stream(), nf.to_device(VALUES), nf.to_device(np.zeros_like(VALUES))
    before = simulated.simulator_bytes_in_use()
    address = span_from_capsule(a.__dlpack__(stream=stream), stream).address
    assert call_driver("cuMemcpyAsync", copy._span.address, address, VALUES.nbytes, stream) == 0
    del a
    assert eventually(lambda: simulated.simulator_bytes_in_use() == before - VALUES.nbytes)
    assert_same(read_on(stream, copy._span), VALUES)


def test_neither_results_nor_errors_leak(simulated):
    a, blank = nf.to_device(VALUES), nf.to_device(np.full((2, 3), np.nan))
    wide, out = place(np.broadcast_to(np.zeros(1), (2**20, 2**20, 2))), nf.to_device(np.zeros(2, int))
    before = simulated.simulator_bytes_in_use(), sys.getrefcount(a), sys.getrefcount(a._span)
    failing = [
        lambda: nf.sum(a, 5),
        lambda: nf.sum(a, 0, out=out),
        lambda: nf.sum(a, where=VALUES > 0),
        lambda: nf.minmax(wide, 2),
        lambda: nf.nanargmax(blank, 1),
        lambda: nf.nanargmax(blank, 1, out=out),
    ]
    for call in failing:
        with pytest.raises((ValueError, MemoryError, nf.DeviceError)):
            call()
        nf.minmax(a, 0)
    settle()
    assert (simulated.simulator_bytes_in_use(), sys.getrefcount(a), sys.getrefcount(a._span)) == before
    assert not out.numpy().any()


def test_the_caller_s_context_is_left_as_it_was():
    def pop_after_a_call():
        nf.sum(nf.to_device(VALUES))
        return driver().cuCtxPopCurrent_v2(ctypes.byref(ctypes.c_void_p()))

    with ThreadPoolExecutor(1) as thread:  # on which no other library has made a context current
        assert thread.submit(pop_after_a_call).result() != 0


def test_a_bad_tunable_is_named():
    with pytest.raises(ValueError, match=r"no\.such"), tuning({"no.such": 1}):
        pass


def test_a_notebook_shows_a_device_array_as_a_table():
    page = nf.to_device(np.zeros((50, 30), "f4"))._repr_html_()
    assert all(f"<td>{text}</td>" in page for text in ["(50, 30)", "float32", "6,000", "cuda:0"])
