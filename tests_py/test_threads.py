"""Many Python threads at once, and the settings."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ndfold as nf
from fresh import run_fresh

pytestmark = pytest.mark.host_only


def test_each_of_many_threads_gets_its_own_answers():
    def work(seed):
        rng = np.random.default_rng(seed)
        for length in (5, 1000, 100_000):
            a = rng.integers(-1000, 1000, (length, 4))
            expected = a.sum(axis=0), a.argmax(axis=1), a.min()
            for _ in range(10):
                answers = nf.sum(a, axis=0), nf.argmax(a, axis=1), nf.min(a)
                assert all(map(np.array_equal, answers, expected))
                with pytest.raises(np.exceptions.AxisError, match=f"axis {seed + 2} "):
                    nf.sum(a, axis=seed + 2)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))


def test_32_callers_do_not_multiply_the_workers():
    def script():
        import os
        import threading

        from driver.survey import CALLS

        def work():
            start.wait()
            right.append(all(map(np.array_equal, (call(values) for call in CALLS.values()), expected)))
            start.wait()

        values, start, right = np.random.default_rng(0).random((256, 256)), threading.Barrier(33), []
        expected = [call(values) for call in CALLS.values()]
        for _ in range(32):
            threading.Thread(target=work).start()
        start.wait()
        while len(right) < 32:
            threading.Event().wait(0.01)
        print(all(right), len(os.listdir("/proc/self/task")) - 33)
        start.wait()

    right, others = run_fresh(
        script, NDFOLD_NUM_THREADS="2", GOMAXPROCS="2", OPENBLAS_NUM_THREADS="1"
    ).split()
    assert right == "True"
    assert int(others) <= 2 + 8  # Go's runtime keeps a few of its own


@pytest.mark.parametrize("dtype", ["f4", "f8", "u1"])
def test_an_input_that_is_being_written_gives_indices_in_range(dtype):
    def script(dtype, rounds):
        import threading

        def write():
            while True:
                for state in states:
                    np.copyto(values, state)

        def attempt(function, *args, **options):
            try:
                return function(*args, **options)
            except ValueError as error:
                assert "changed during the call" in str(error) or "NaN" in str(error)
                return np.zeros(1, int)

        rng, size = np.random.default_rng(0), 3 << 16
        states = [rng.integers(0, 255, size), np.zeros(size), np.arange(size), np.full(size, np.nan)]
        states = [nf.astype(state, dtype) for state in states]
        values = states[0].copy()
        threading.Thread(target=write, daemon=True).start()
        for length in (3, 64, 1024, size) * rounds:
            for a, axis in ((values.reshape(-1, length), 1), (values.reshape(length, -1), 0)):
                top = attempt(nf.top_k, a, min(length // 2, 999), axis=axis)
                for indices in (
                    top[-1],
                    nf.argmax(a, axis),
                    attempt(nf.nanargmin, a, axis),
                    nf.fuse(lambda x, axis: nf.argmin(x + x, axis))(a, axis),
                    attempt(nf.argnth_element, a, length // 2, axis),
                    attempt(nf.argpartition, a, [1, length // 2], axis),
                ):
                    assert 0 <= indices.min() <= indices.max() < length
                assert (nf.ismax(a, axis).sum(axis) == 1).all()
                attempt(nf.partition, a, length // 2, axis)
                attempt(nf.nanquantile, a, np.linspace(0, 1, 9), axis)
                attempt(nf.median, a, axis)
                nf.nanvar(a, axis), nf.logsumexp(a, axis), nf.sin(a)

    run_fresh(script, dtype, 3)


def test_a_long_call_releases_the_gil_and_does_not_hold_up_exit():
    def script():
        import threading
        import time

        from driver.survey import BOUNDED

        endless = np.broadcast_to(np.arange(250, dtype=np.uint8), (1 << 28, 250))
        calls = [BOUNDED[name] for name in ("columns", "quantiles", "exp", "fused reduction")]
        threads = [threading.Thread(target=call, args=[endless], daemon=True) for call in calls]
        for thread in threads:
            thread.start()
        time.sleep(0.1)
        print(nf.sum(np.ones(1 << 20)), all(thread.is_alive() for thread in threads))

    assert run_fresh(script) == "1048576.0 True"


def print_threads():
    print(nf.get_num_threads(), nf.info()["threads"])


@pytest.mark.parametrize(
    ("environment", "threads"),
    [
        ({"NDFOLD_NUM_THREADS": "3", "OMP_NUM_THREADS": "5"}, 3),
        ({"NDFOLD_NUM_THREADS": "", "OMP_NUM_THREADS": "5,2"}, 5),
    ],
)
def test_threads_from_the_environment(environment, threads):
    assert run_fresh(print_threads, **environment) == f"{threads} {threads}"


def test_the_default_follows_affinity_past_a_senseless_omp_value():
    def script(cpu):
        import os

        os.sched_setaffinity(0, [cpu])
        os.environ["OMP_NUM_THREADS"] = "many"  # some builds of NumPy cannot be imported with it
        print(nf.get_num_threads())

    assert run_fresh(script, min(os.sched_getaffinity(0))) == "1"


@pytest.mark.parametrize(
    ("name", "bad", "good", "key"),
    [("NDFOLD_NUM_THREADS", "0", "4", "threads"), ("NDFOLD_ISA", "mmx", "plain", "isa")],
)
def test_a_bad_variable_is_named_until_os_environ_corrects_it(name, bad, good, key):
    def script(name, bad, good, key):
        import os

        os.environ[name] = bad
        for _ in range(2):
            try:
                nf.sum([1])
            except ValueError as error:
                print(name in str(error) and bad in str(error))
        os.environ[name] = good
        print(nf.info()[key])

    assert run_fresh(script, name, bad, good, key).split() == ["True", "True", good]


def test_a_bad_thread_count_changes_nothing(set_threads):
    set_threads(np.int8(3))
    for bad in (0, -1, 10**30):
        with pytest.raises(ValueError, match="number of threads"):
            nf.set_num_threads(bad)
    with pytest.raises(TypeError):
        nf.set_num_threads(2.0)
    assert nf.get_num_threads() == 3


def test_import_starts_nothing_and_brings_no_optional_module():
    def script():
        import sys
        from pathlib import Path

        print(len(list(Path("/proc/self/task").iterdir())))
        nf.sum([1.0])
        print(*sorted({"ml_dtypes", "numpy.ma", "pandas", "dask", "torch"} & sys.modules.keys()))

    assert run_fresh(script, OPENBLAS_NUM_THREADS="1") == "1"
