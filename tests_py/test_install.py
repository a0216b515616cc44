"""Building and installing from source, as a user does."""

import os
import subprocess
import sys
import tarfile

import pytest

import ndfold
from fresh import ROOT, run

pytestmark = pytest.mark.host_only


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The unpacked sdist, so that a file missing from it fails the build."""
    folder = tmp_path_factory.mktemp("sdist")
    run(
        sys.executable,
        "-m",
        "build",
        "--sdist",
        "--no-isolation",
        "--skip-dependency-check",
        "-o",
        folder,
        ROOT,
    )
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        archive.extractall(folder, filter="data")
    return folder / f"ndfold-{ndfold.__version__}"


def test_pip_install_in_a_new_environment(source, tmp_path):
    unset = ("PYTHONPATH", "GOTOOLCHAIN", "GOEXPERIMENT", "GOAMD64")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(python, "-m", "pip", "install", "--no-compile", ".", cwd=source, env=environment)

    script = "import ndfold as nf; print(nf.argmax([[1, 9], [7, 3]], axis=0), nf.info()['isa'])"
    assert run(python, "-c", script, cwd=tmp_path, env=environment) == f"[1 0] {ndfold.info()['isa']}"
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    assert (packages / "ndfold/py.typed").exists()
    assert "Tag: cp311-abi3-" in next(packages.glob("ndfold-*.dist-info/WHEEL")).read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"PATH": "/nowhere"}, "needs Go"), ({"CC": "no-such-cc"}, "needs a C compiler")],
    ids=["go", "cc"],
)
def test_a_missing_tool_is_named(source, change, message):
    command = [sys.executable, "setup.py", "build_ext"]
    done = subprocess.run(command, cwd=source, env=os.environ | change, capture_output=True, text=True)
    assert done.returncode != 0
    assert message in done.stderr.splitlines()[-1]
