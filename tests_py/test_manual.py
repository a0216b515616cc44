"""The manual's examples run."""

import doctest

import pytest

from fresh import ROOT

pytestmark = pytest.mark.host_only


@pytest.mark.parametrize(
    "page", ["reference", "inputs", "selection", "elementwise", "coming-from", "dask-xarray"]
)
def test_examples(page):
    if page == "dask-xarray":  # a plain install is tested too
        pytest.importorskip("xarray")
    outcome = doctest.testfile(str(ROOT / f"docs/{page}.md"), module_relative=False)
    assert outcome.attempted
    assert not outcome.failed
