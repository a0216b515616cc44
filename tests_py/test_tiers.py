"""Runs the tests marked every_tier on each vector tier below the one in use."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import ndfold

LOWER = {"avx512": ["avx2", "plain"], "avx2": ["plain"], "neon": ["plain"], "plain": []}


@pytest.mark.host_only
@pytest.mark.parametrize("isa", LOWER[ndfold.info()["isa"]])
def test_lower_tier(isa):
    script = f"import ndfold, pytest; assert ndfold.info()['isa'] == {isa!r}; exit(pytest.console_main())"
    options = ["-q", "-m", "every_tier", "-p", "no:cacheprovider", "--maxfail=5", Path(__file__).parent]
    environment = os.environ | {"NDFOLD_ISA": isa}
    run = subprocess.run(
        [sys.executable, "-c", script, *options], env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
