"""The C interface, called from C."""

import re
import shutil
from pathlib import Path

import pytest

import ndfold
from fresh import ROOT, run

pytestmark = pytest.mark.host_only

LIBRARY = Path(ndfold.__file__).parent
CHECKS = ROOT / "tests_py/c/abi_checks.c"


def test_the_documented_program_builds_and_runs_as_documented(tmp_path):
    program, commands = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/c-api.md").read_text(), re.DOTALL)
    (tmp_path / "best.c").write_text(program)
    shutil.copytree(ROOT / "cabi", tmp_path / "cabi")
    (tmp_path / "python").symlink_to(LIBRARY.parent)
    assert run("sh", "-ec", commands, cwd=tmp_path) == commands.split("#")[-1].strip() == "1 2"


@pytest.fixture(scope="module")
def abi_checks(tmp_path_factory):
    program = tmp_path_factory.mktemp("abi") / "abi_checks"
    flags = ["-std=c11", "-Wall", "-Werror", f"-I{ROOT}/cabi", f"-L{LIBRARY}", f"-Wl,-rpath,{LIBRARY}"]
    run("cc", CHECKS, *flags, "-lndfold", "-o", program)
    return program


@pytest.mark.parametrize("check", re.findall(r"CHECK\((?!name)(\w+)\)", CHECKS.read_text()))
def test_from_c(abi_checks, check):
    run("timeout", "60", abi_checks, check)
