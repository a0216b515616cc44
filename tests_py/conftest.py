import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import ndfold
import simulator
from driver import gpu
from driver.device import OnDevice

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--device", choices=["cuda", "simulator"], help="run on a real or a simulated GPU")


def pytest_ignore_collect(collection_path, config):
    # A process keeps the first driver that it loads, so these run in one of their own.
    return True if collection_path.match("test_cuda_*.py") and not config.getoption("device") else None


def pytest_configure(config):
    if config.getoption("device") == "simulator":
        simulator.activate()
    config.addinivalue_line("markers", "every_tier: also run on each lower vector tier")
    config.addinivalue_line("markers", "host_only: means nothing under --device")


def pytest_make_parametrize_id(val):
    return val.name if isinstance(val, np.dtype) else None


def pytest_runtest_setup(item):
    if item.config.getoption("device") and item.get_closest_marker("host_only"):
        pytest.skip("about arrays in host memory")


@pytest.fixture(scope="session")
def nf(request):
    return OnDevice(gpu) if request.config.getoption("device") else ndfold


@pytest.fixture
def set_threads():
    """``ndfold.set_num_threads``, undone after the test."""
    before = ndfold.get_num_threads()
    yield ndfold.set_num_threads
    ndfold.set_num_threads(before)
