"""A Go runtime dies in a fork, and ndfold must work there all the same."""

import multiprocessing
import os
import shutil
import signal
import threading
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import ndfold as nf
from fresh import run_fresh

pytestmark = [pytest.mark.host_only, pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")]

THREADED = np.arange(1 << 21)


def is_right():
    return nf.sum(THREADED) == len(THREADED) * (len(THREADED) - 1) // 2


def start_child(check):
    pid = os.fork()
    if pid == 0:
        try:
            signal.alarm(60)
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return pid


def holds_in_child(check):
    return os.waitpid(start_child(check), 0)[1] == 0


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_pool(method):
    assert is_right()
    with multiprocessing.get_context(method).Pool(2) as pool:
        sums = pool.map_async(nf.sum, np.split(THREADED, 4)).get(60)
    assert sums == [part.sum() for part in np.split(THREADED, 4)]


def test_a_thousand_forks_from_a_parent_that_is_busy_in_other_threads():
    def script():
        import itertools
        import os
        import signal
        import sys
        import threading

        from driver.survey import CALLS

        def work():
            for name in itertools.cycle(CALLS):
                if done.is_set() or not is_right(name):
                    return stopped.append(done.is_set())

        def is_right(name):
            return np.array_equal(CALLS[name](values), expected[name])

        values, done, stopped = np.random.default_rng(0).random((256, 256)), threading.Event(), []
        expected = {name: call(values) for name, call in CALLS.items()}
        threads = [threading.Thread(target=work, daemon=True) for _ in range(2)]
        sys.setswitchinterval(1e-4)
        for thread in threads:
            thread.start()
        # Loading the core anew is what takes the time, so only some children call.
        for name in itertools.islice(itertools.cycle([*CALLS, *[None] * 480]), 1000):
            if os.fork() == 0:
                signal.alarm(60)
                os._exit(0 if name is None or is_right(name) else 1)
            assert os.wait()[1] == 0, name
        done.set()
        for thread in threads:
            thread.join()
        assert stopped == [True, True]

    run_fresh(script)


@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
def test_pytorch_data_loader_workers():
    def script():
        from torch.utils.data import DataLoader

        parts = np.split(np.arange(1 << 21), 4)
        medians = list(map(nf.median, parts))
        assert list(DataLoader(parts, None, num_workers=2, collate_fn=nf.median, timeout=60)) == medians

    run_fresh(script)


def test_twenty_generations_work_in_the_address_space_of_one():
    def address_space():
        return int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")

    def descend(depth):
        return (
            is_right()
            and address_space() < limit
            and (depth == 0 or holds_in_child(lambda: descend(depth - 1)))
        )

    assert is_right()
    limit = address_space() + (2 << 30)
    assert holds_in_child(lambda: descend(20))


def test_a_thread_that_called_before_the_fork_can_end_in_the_child():
    def exit_once_ended(thread):
        task = Path(f"/proc/self/task/{thread}/stat")
        while task.read_text().split()[2] != "Z":
            os.sched_yield()
        os._exit(0 if is_right() else 1)

    def call_and_fork():
        is_right()
        children.append(os.fork())
        if children == [0]:
            signal.alarm(60)
            threading.Thread(target=exit_once_ended, args=[os.getpid()]).start()

    children = []
    thread = threading.Thread(target=call_and_fork)
    thread.start()
    thread.join()
    assert os.waitpid(children[0], 0)[1] == 0


def test_the_thread_setting_is_inherited(set_threads):
    set_threads(5)
    assert holds_in_child(
        lambda: nf.get_num_threads() == 5 and holds_in_child(lambda: nf.get_num_threads() == 5)
    )


def test_a_signal_sent_at_once_to_the_child_is_survived():
    def script():
        import os
        import signal
        import time

        nf.sum(np.ones(3))
        signal.signal(signal.SIGUSR1, lambda *_: None)
        for _ in range(50):
            pid = os.fork()
            if pid == 0:
                time.sleep(0.001)
                os._exit(0)
            os.kill(pid, signal.SIGUSR1)
            os.kill(pid, signal.SIGURG)
            assert os.waitpid(pid, 0)[1] == 0

    run_fresh(script)


def test_an_upgrade_and_closed_descriptors_after_import_do_no_harm(tmp_path):
    def script():
        import os
        from pathlib import Path

        library = Path(nf.__file__).with_name("libndfold.so")
        library.unlink()
        library.write_text("another version")
        print(nf.sum([1, 2]), flush=True)
        if os.fork() == 0:
            os.closerange(3, 1024)
            print(nf.sum([3, 4]), flush=True)
            os._exit(0)
        os.wait()

    shutil.copytree(Path(nf.__file__).parent, tmp_path / "ndfold")
    assert run_fresh(script, PYTHONPATH=str(tmp_path)).split() == ["3", "7"]
