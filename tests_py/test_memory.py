"""Running out of memory, and not using it up."""

import numpy as np
import pytest

import ndfold as nf
from fresh import run_fresh

pytestmark = pytest.mark.host_only
each_limit = pytest.mark.parametrize(("limit", "usage"), [("RLIMIT_AS", "VmSize"), ("RLIMIT_DATA", "VmData")])


@each_limit
def test_too_little_room_to_start_raises_and_can_be_put_right(limit, usage):
    def script(name, usage):
        import resource

        from driver.survey import status_bytes

        limit = getattr(resource, name)
        soft, hard = resource.getrlimit(limit)
        resource.setrlimit(limit, (status_bytes(usage) + (64 << 20), hard))
        try:
            nf.sum([1, 2])
        except MemoryError as error:
            print("address space" in str(error))
        resource.setrlimit(limit, (soft, hard))
        print(nf.sum([1, 2]))

    assert run_fresh(script, limit, usage, OPENBLAS_NUM_THREADS="1").split() == ["True", "3"]


@each_limit
def test_a_process_at_its_limit_gets_answers_or_memory_errors(limit, usage):
    def script(name, usage):
        import contextlib
        import resource
        import threading

        from driver.survey import CALLS, status_bytes

        def call_all():
            start.wait()
            for call in CALLS.values():
                with contextlib.suppress(MemoryError):
                    call(values)

        values, start = np.random.default_rng(0).random((512, 512)), threading.Event()
        nf.sum([1])
        threads = [threading.Thread(target=call_all) for _ in range(16)]
        for thread in threads:
            thread.start()
        limit = getattr(resource, name)
        soft, hard = resource.getrlimit(limit)
        resource.setrlimit(limit, (status_bytes(usage) + (2 << 20), hard))
        start.set()
        call_all()
        for thread in threads:
            thread.join()
        resource.setrlimit(limit, (soft, hard))
        assert nf.median(values) == np.median(values)

    run_fresh(script, limit, usage)


def test_what_cannot_be_allocated_is_refused_at_once():
    def script():
        import pytest

        endless = np.broadcast_to(np.float32(0.5), (1 << 46, 2))
        for call in (
            lambda: nf.sum(endless, 1),
            lambda: nf.ismax(endless),
            lambda: nf.median(endless, 1),
            lambda: nf.top_k(endless, 1),
            lambda: nf.partition(endless, 1),
            lambda: nf.exp(endless),
            lambda: nf.logsumexp(endless, 1),
            lambda: nf.fuse(lambda a: nf.sum(a + 1, 1))(endless),
            lambda: nf.quantile([1.0], endless[:, 0]),
            lambda: nf.partition([1.0], np.broadcast_to(0, 1 << 46)),
        ):
            with pytest.raises(MemoryError):
                call()

    run_fresh(script)


def test_a_million_calls_leave_the_process_no_larger():
    def script():
        from driver.survey import status_bytes

        a, out, fused = np.arange(12.0).reshape(3, 4), np.empty(4), nf.fuse(lambda x: nf.sum(x * x))
        calls = [
            lambda: nf.sum(a),
            lambda: nf.minmax(a, 0),
            lambda: nf.var(a, 0, out=out),
            lambda: nf.quantile(a, 0.5, 1),
            lambda: nf.top_k(a, 2),
            lambda: nf.add(a, 1),
            lambda: fused(a),
            lambda: nf.sum(a, 7),
            lambda: nf.top_k(a, 9),
            lambda: nf.add(a, out[:3]),
        ]

        def run(rounds):
            for _ in range(rounds):
                for call in calls:
                    try:  # noqa: SIM105, since suppress would double the time
                        call()
                    except ValueError:
                        pass
            return status_bytes("VmRSS")

        sizes = [run(10_000) for _ in range(10)]
        print(np.mean(sizes[-3:]) - np.mean(sizes[1:4]))

    # Go's heap swings by a megabyte or two, even with a low GOGC. test_binding.py is exact for Python's.
    assert float(run_fresh(script, GOGC="10")) < 3e6


def test_an_idle_process_uses_no_cpu():
    def script():
        import time

        nf.median(np.ones(1 << 21))
        time.sleep(0.1)
        before = time.process_time()
        time.sleep(0.5)
        print(time.process_time() - before)

    assert float(run_fresh(script, OPENBLAS_NUM_THREADS="1")) < 0.005
