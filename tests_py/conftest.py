import pkgutil

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import ndfold
from driver.device import OnDevice

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--device", metavar="MODULE:NAME", help="run on a device: see driver/device.py")


def pytest_configure(config):
    config.addinivalue_line("markers", "every_tier: also run on each lower vector tier")
    config.addinivalue_line("markers", "host_only: means nothing under --device")


def pytest_make_parametrize_id(val):
    return val.name if isinstance(val, np.dtype) else None


def pytest_runtest_setup(item):
    if item.config.getoption("device") and item.get_closest_marker("host_only"):
        pytest.skip("about arrays in host memory")


@pytest.fixture(scope="session")
def nf(request):
    device = request.config.getoption("device")
    return OnDevice(pkgutil.resolve_name(device)) if device else ndfold


@pytest.fixture
def set_threads():
    """``ndfold.set_num_threads``, undone after the test."""
    before = ndfold.get_num_threads()
    yield ndfold.set_num_threads
    ndfold.set_num_threads(before)
