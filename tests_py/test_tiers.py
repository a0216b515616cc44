"""The vector tiers below the one in use."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import ndfold

LOWER = {"avx512": ["avx2", "plain"], "avx2": ["plain"], "neon": ["plain"], "plain": []}


@pytest.mark.host_only
@pytest.mark.parametrize("isa", LOWER[ndfold.info()["isa"]])
def test_the_tests_marked_every_tier_pass_on_a_lower_one(isa):
    script = f"import ndfold, pytest; assert ndfold.info()['isa'] == {isa!r}; exit(pytest.console_main())"
    options = ["-q", "-m", "every_tier", "-p", "no:cacheprovider", "--maxfail=5", Path(__file__).parent]
    environment = os.environ | {"NDFOLD_ISA": isa}
    done = subprocess.run(
        [sys.executable, "-c", script, *options], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
