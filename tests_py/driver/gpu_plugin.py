"""The pytest options with which gpu_check.py bounds a run, and learns which kernels it launched."""

import json
import os
import time
import zlib
from pathlib import Path

import pytest

from ndfold._cuda import runtime


def pytest_addoption(parser):
    parser.addoption("--one-in", type=int, default=1, metavar="N", help="run a fixed sample of the tests")
    parser.addoption(
        "--until", type=float, metavar="EPOCH", help="shuffle, and start no test after this time"
    )
    parser.addoption("--kernels-to", type=Path, metavar="FOLDER", help="list the launched instances there")


def _lot(item):
    return zlib.crc32(item.nodeid.rpartition("/")[2].encode())


def pytest_collection_modifyitems(config, items):
    items[:] = [item for item in items if _lot(item) % config.getoption("one_in") == 0]
    if config.getoption("until"):
        items.sort(key=_lot)


def pytest_runtest_setup(item):
    if time.time() > (item.config.getoption("until") or float("inf")):
        pytest.skip("out of time")


def pytest_sessionfinish(session):
    if folder := session.config.getoption("kernels_to"):
        runtime.launched()
        (folder / f"{os.getpid()}.json").write_text(json.dumps(runtime.files))
