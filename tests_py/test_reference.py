import doctest
from pathlib import Path

import pytest


@pytest.mark.host_only
@pytest.mark.parametrize("page", ["reference", "inputs", "selection", "elementwise", "coming-from"])
def test_the_examples_in_the_manual(page):
    outcome = doctest.testfile(str(Path(__file__).parents[1] / f"docs/{page}.md"), module_relative=False)
    assert outcome.attempted
    assert not outcome.failed
