"""Ctrl-C, memory that vanishes, and other people's signal handlers."""

import numpy as np
import pytest

import ndfold as nf
from fresh import run_fresh

pytestmark = pytest.mark.host_only


def test_ctrl_c_stops_a_call_that_would_take_days():
    def script():
        import os
        import signal
        import threading

        def tolerate_one(*_):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            print("handled")
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()

        endless = np.broadcast_to(np.arange(1000.0), (1 << 40, 1000))
        nf.sum([1])
        signal.signal(signal.SIGINT, tolerate_one)
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            nf.var(endless)
        except KeyboardInterrupt:
            print("interrupted", nf.sum(np.arange(1 << 22)))

    assert run_fresh(script).split() == ["handled", "interrupted", str(2**21 * (2**22 - 1))]


def test_ctrl_c_stops_every_kind_of_call_and_the_next_one_is_right():
    def script():
        import os
        import signal
        import threading

        from driver.survey import BOUNDED

        endless = np.broadcast_to(np.arange(250, dtype=np.uint8), (1 << 28, 250))
        for name, call in BOUNDED.items():
            before = call(endless[:999])
            # Jupyter's interrupt is this signal too.
            threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                call(endless)
                print(name, "ran to its end")
            except KeyboardInterrupt:
                np.testing.assert_equal(call(endless[:999]), before)

    assert run_fresh(script) == ""


def test_ctrl_c_stops_a_call_that_has_only_where_to_read_out():
    def script():
        import os
        import signal
        import threading

        out = np.zeros(1 << 23, np.complex64)
        slow = np.broadcast_to(np.complex64(1.5 + 1j), out.shape)
        nf.sum([1])

        def interrupt_once_begun():
            while out[0] == 0:
                pass
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt_once_begun).start()
        try:
            nf.power(slow, slow, where=np.broadcast_to(True, out.shape), out=out)
        except KeyboardInterrupt:
            print(out[-1])

    assert run_fresh(script, NDFOLD_NUM_THREADS="1") == "0j"


def test_ctrl_c_stops_a_small_input_with_many_ranks():
    def script():
        import os
        import signal
        import threading

        q = np.random.default_rng(0).random(2_000_000)
        out = np.zeros(len(q))
        nf.sum([1])
        try:
            threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT]).start()
            nf.quantile(np.ones(9), q, out=out)
        except KeyboardInterrupt:
            print(out.any())

    assert run_fresh(script) == "False"


def test_ctrl_c_leaves_no_update_in_place_half_done():
    def script():
        import os
        import signal
        import threading

        counts = nf.abs(np.zeros(1 << 23))
        try:
            threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT]).start()
            while True:
                nf.add(counts, 1, out=counts)
        except KeyboardInterrupt:
            assert counts.min() == counts.max()

    run_fresh(script)


def test_a_call_whose_interrupts_are_handled_still_gives_its_answer():
    def script():
        import os
        import signal
        import threading

        def interrupt():
            for _ in range(20):
                os.kill(os.getpid(), signal.SIGINT)
                threading.Event().wait(0.003)

        signal.signal(signal.SIGINT, lambda *_: None)
        values = np.arange(1 << 22).reshape(4, -1)
        expected = values.sum(axis=0)
        thread = threading.Thread(target=interrupt)
        thread.start()
        while thread.is_alive():
            a = values.copy()
            assert np.array_equal(nf.sum(a, axis=0), expected)
            assert np.array_equal(nf.sum(a, axis=0, out=a[1]), expected)

    run_fresh(script)


@pytest.mark.parametrize("faulthandler", ["never on", "on before", "on after", "off after"])
def test_a_truncated_memory_map_raises(tmp_path, faulthandler):
    def script(path, order):
        import faulthandler
        import os
        from functools import partial

        from driver.survey import CALLS

        if order in ("on before", "off after"):
            faulthandler.enable()
        nf.sum([1])
        if order == "on after":
            faulthandler.enable()
        if order == "off after":
            faulthandler.disable()
        mapped = np.memmap(path, np.float32, "w+", shape=(2048, 2048))
        os.truncate(path, 4096)
        for call in (
            *(partial(call, part) for call in CALLS.values() for part in (mapped, mapped[-9:, :9])),
            lambda: nf.exp(0.0, out=mapped),
            lambda: nf.median(np.ones((2, 2048), np.float32), axis=0, out=mapped[-1]),
            lambda: nf.quantile([1.0], mapped[-1]),
            lambda: nf.sum(np.asarray(mapped)[-1, :10]),
            lambda: nf.sum(np.ones((2, 2048), np.float32), axis=0, out=mapped[-1]),
        ):
            try:
                print(call, "gave", call())
            except OSError as error:
                assert "truncated" in str(error)
        print(nf.sum(mapped[0, :1024]) == np.sum(mapped[0, :1024]))

    assert run_fresh(script, str(tmp_path / "map"), faulthandler) == "True"


def test_a_profilers_handler_is_moved_to_the_signal_stack():
    def script():
        import ctypes
        import signal

        from driver.survey import CALLS

        libc = ctypes.CDLL(None)
        values = np.random.default_rng(0).random((2048, 1024), np.float32)
        expected = [call(values) for call in CALLS.values()]
        libc.signal(signal.SIGPROF, libc.getpid)  # any harmless C function, installed without SA_ONSTACK
        signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
        answers = [call(values) for call in CALLS.values()]
        assert all(map(np.array_equal, answers, expected))
        signal.setitimer(signal.ITIMER_PROF, 0)
        action = (ctypes.c_int * 64)()
        libc.sigaction(signal.SIGPROF, None, action)
        flags, sa_onstack = action[34], 0x08000000
        assert flags & sa_onstack

    run_fresh(script)


def test_the_cores_threads_do_not_take_a_signal_that_the_program_waits_for():
    def script():
        import os
        import signal

        nf.sum(np.ones(1 << 22))
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        os.kill(os.getpid(), signal.SIGTERM)
        print(signal.sigwait([signal.SIGTERM]).name)

    assert run_fresh(script, OPENBLAS_NUM_THREADS="1") == "SIGTERM"
