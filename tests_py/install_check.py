"""Installs what `make wheel` built, and the last commit, in new environments, and runs the README in each.

The arguments are the Pythons to try.
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from fresh import ROOT, run

# The oldest NumPy that has wheels for each Python.
OLDEST_NUMPY = {"3.11": "2.0", "3.12": "2.0", "3.13": "2.1"}
TESTS = ["test_known_values.py", "test_masked.py", "test_times.py", "test_manual.py"]
REPORT = (
    "import ndfold as nf, numpy as np; print(nf.info()['isa'], 'NumPy', np.__version__, nf.median([1, 9, 2]))"
)


def run_readme(python, **options):
    block = re.search(r"```(?:python|pycon)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert block, "the README has no example"
    example = Path(options["cwd"], "example.txt")
    example.write_text(block[1])
    run(python, *["-m", "doctest"] * block[1].startswith(">>>"), example, **options)


def check(base, source, numpy):
    is_wheel = source.endswith(".whl")
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "CGO_"))
    }
    for name in re.findall(r"^(\w+)=", (ROOT / "toolchain.env").read_text(), re.MULTILINE):
        environment.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        run(base, "-m", "venv", Path(folder, "venv"))
        python, options = Path(folder, "venv/bin/python"), {"cwd": folder, "env": environment}
        if is_wheel:
            environment["PATH"] = str(python.parent)
            assert not shutil.which("go", path=environment["PATH"])
        run(python, "-m", "pip", "install", "--no-compile", source, numpy, **options)
        run_readme(python, **options)
        print(base, source.replace(str(ROOT), "."), run(python, "-c", REPORT, **options), flush=True)
        if is_wheel:
            run(python, "-m", "pip", "install", "--no-compile", "hypothesis", "pytest", **options)
            run(python, "-m", "pytest", *(ROOT / "tests_py" / name for name in TESTS), **options)


if __name__ == "__main__":
    (wheel,), (sdist,) = (list(map(str, (ROOT / "dist").glob(pattern))) for pattern in ("*.whl", "*.tar.gz"))
    commit = f"git+{ROOT.resolve().as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=ROOT)}"
    for base in sys.argv[1:]:
        version = run(base, "-c", "import sys; print('%d.%d' % sys.version_info[:2])")
        oldest = f"numpy=={OLDEST_NUMPY.get(version, '2')}.*"
        for source, numpy in [(wheel, oldest), (wheel, "numpy"), (sdist, oldest), (commit, "numpy")]:
            check(base, source, numpy)
