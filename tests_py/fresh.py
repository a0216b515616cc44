"""Runs code in a new interpreter, for tests of what a process does once, or of what could end it."""

import inspect
import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent
SETTINGS = ("NDFOLD_NUM_THREADS", "OMP_NUM_THREADS", "NDFOLD_ISA")


def run(*command, **options):
    """Returns the output of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False, **options)
    assert done.returncode == 0, f"exit status {done.returncode}\n{done.stdout}\n{done.stderr[:4000]}"
    return done.stdout.strip()


def run_fresh(function, *arguments, **environment):
    """Calls a function whose only globals are `np` and `nf`, and returns what it printed."""
    script = "\n".join(
        [
            f"import sys; sys.path.append({str(ROOT / 'tests_py')!r}); del sys",
            "import numpy as np, ndfold as nf",
            textwrap.dedent(inspect.getsource(function)),
            f"{function.__name__}(*{arguments!r})",
        ]
    )
    inherited = {name: value for name, value in os.environ.items() if name not in SETTINGS}
    # timeout ends the whole process group, forked children too.
    return run("timeout", "--signal=KILL", "120", sys.executable, "-c", script, env=inherited | environment)
