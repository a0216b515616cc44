"""Runs a command on the simulator: `PYTHONPATH=tests_py python -m simulator COMMAND...`."""

import os
import sys

from simulator import environment

os.execvpe(sys.argv[1], sys.argv[1:], os.environ | environment())
