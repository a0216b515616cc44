"""The vector tiers below the one in use."""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ndfold
from fresh import run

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


@pytest.mark.host_only
@pytest.mark.skipif(platform.machine() != "x86_64", reason="about x86")
def test_only_the_avx512_tier_has_avx512_instructions():
    """An emulated Haswell traps one only in a loop that some test reaches."""
    listing = run("objdump", "-d", "--insn-width=15", Path(ndfold.__file__).with_name("libndfold.so"))
    parts = re.split(r"\n[0-9a-f]+ <(.+)>:\n", listing)
    functions = {name: code for name, code in zip(parts[1::2], parts[2::2], strict=True) if "ndfold/" in name}
    # Such an instruction starts with the EVEX prefix, or names a mask register.
    users = {name for name, code in functions.items() if ":\t62 " in code or "%k" in code}
    assert len(users) > 100
    assert sum("_avx2" in name for name in functions) > 100
    strays = [name.rpartition("/")[2] for name in users if "avx512" not in name]
    assert strays == ["kernel.compiledRight"]  # which runs only once AVX-512 has been found
