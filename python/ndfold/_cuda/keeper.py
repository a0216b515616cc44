"""Keeps memory alive until the GPU is done with it, without making the caller wait.

A thread lets go of what has finished. It runs only while there is something to watch.
"""

import atexit
import contextlib
import os
import threading
import time
from collections import deque
from typing import NamedTuple

from ndfold._cuda import runtime
from ndfold._errors import DeviceError
from ndfold._native import Span

_NAP_SECONDS = 0.005
_IDLE_NAPS = 40
# A host that runs ahead of the GPU with a new input each time would hold them all. Past this many
# bytes, and with enough work queued to keep the GPU busy, it waits for the oldest.
_MAX_BYTES = 2 << 30
_MIN_INPUTS = 4


class _Hold(NamedTuple):
    ordinal: int
    fence: int
    spans: list[Span]


class _Keeper:
    def __init__(self) -> None:
        # Reentrant, since a finaliser can run wherever memory is allocated.
        self.lock = threading.RLock()
        self.holds: dict[tuple[int, int], deque[_Hold]] = {}  # by device and stream, oldest first
        self.inputs: dict[int, list[int]] = {}  # by address: bytes, and the number of holds
        self.orphans: deque[tuple[int, int]] = deque()
        self.thread: threading.Thread | None = None
        self.ending = False

    def hold(self, ordinal: int, stream: int, spans: list[Span]) -> None:
        """Keeps spans until the work now on a stream has ended."""
        fence = runtime.command("fence", ordinal, stream)
        with self.lock:
            queue = self.holds.setdefault((ordinal, stream), deque())
            self._release(queue)
            queue.append(_Hold(ordinal, fence, spans))
            for span in spans:
                if (address := span.address) not in self.inputs:
                    self.inputs[address] = [extent(span)[1], 0]
                self.inputs[address][1] += 1
            while len(queue) > _MIN_INPUTS and self._holds_too_much():
                self._release(queue, wait=True)
            self._watch()

    def free_when_idle(self, ordinal: int, address: int) -> None:
        """Frees memory that was lent to other streams. They may be gone, so it waits for the device."""
        with self.lock:
            self.orphans.append((ordinal, address))
            self._watch()

    def release_finished(self) -> None:
        with self.lock:
            for key, queue in list(self.holds.items()):
                self._release(queue)
                if not queue:
                    del self.holds[key]
            orphans = [self.orphans.popleft() for _ in range(len(self.orphans))]
        for ordinal in {ordinal for ordinal, _ in orphans}:
            runtime.command("synchronize", ordinal, runtime.LEGACY_STREAM)
        for ordinal, address in orphans:
            runtime.command("free", ordinal, runtime.LEGACY_STREAM, address)

    def _holds_too_much(self) -> bool:
        return len(self.inputs) > _MIN_INPUTS and sum(size for size, _ in self.inputs.values()) > _MAX_BYTES

    def _release(self, queue: deque[_Hold], wait: bool = False) -> None:
        while queue and runtime.command(
            "passed", queue[0].ordinal, runtime.LEGACY_STREAM, queue[0].fence, wait
        ):
            for address in [span.address for span in queue.popleft().spans]:
                self.inputs[address][1] -= 1
                if not self.inputs[address][1]:
                    del self.inputs[address]
            wait = False

    def end(self) -> None:
        """Gets the thread out of the driver before the process unloads that."""
        self.ending = True
        if thread := self.thread:
            thread.join()

    def _watch(self) -> None:
        if not self.thread and not self.ending:
            thread = threading.Thread(target=self._run, name="ndfold-keeper", daemon=True)
            with contextlib.suppress(RuntimeError):  # with no thread to be had, the next call lets go
                thread.start()
                self.thread = thread

    def _run(self) -> None:
        idle = 0
        while not self.ending:
            time.sleep(_NAP_SECONDS)
            with contextlib.suppress(DeviceError):  # a broken context, which the user's next call reports
                self.release_finished()
            with self.lock:
                idle = 0 if self.holds or self.orphans else idle + 1
                if idle == _IDLE_NAPS:
                    self.thread = None
                    return


def extent(span: Span) -> tuple[int, int]:
    """Returns the offset in bytes of a span's lowest element, and how many bytes it covers."""
    shape, strides, _ = span.layout
    if 0 in shape:
        return 0, 0
    low = size = 0
    for length, stride in zip(shape, strides, strict=True):
        low += min((length - 1) * stride, 0)
        size += abs((length - 1) * stride)
    return low * span.itemsize, (size + 1) * span.itemsize


keeper = _Keeper()
_inherited: list[object] = []  # a forked child must not run their destructors, which would call the driver


def _start_afresh() -> None:
    _inherited.append(keeper.holds)
    _Keeper.__init__(keeper)


atexit.register(keeper.end)
os.register_at_fork(after_in_child=_start_afresh)
