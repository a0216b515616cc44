"""The manual's examples run, and its links lead somewhere."""

import doctest
import re

import pytest

from fresh import ROOT

pytestmark = pytest.mark.host_only

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page", ["reference", "inputs", "selection", "elementwise", "coming-from", "dask-xarray"]
)
def test_examples(page):
    if page == "dask-xarray":  # a plain install is tested too
        pytest.importorskip("xarray")
    outcome = doctest.testfile(str(ROOT / f"docs/{page}.md"), module_relative=False)
    assert outcome.attempted
    assert not outcome.failed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
