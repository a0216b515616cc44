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


def test_a_long_call_releases_the_gil_and_does_not_hold_up_exit():
    def script():
        import threading
        import time

        endless = np.broadcast_to(np.arange(1000.0), (1 << 40, 1000))
        thread = threading.Thread(target=nf.var, args=[endless], daemon=True)
        thread.start()
        time.sleep(0.1)
        print(nf.sum(np.ones(1 << 20)), thread.is_alive())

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
        print(nf.get_num_threads())

    assert run_fresh(script, min(os.sched_getaffinity(0)), OMP_NUM_THREADS="many") == "1"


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
