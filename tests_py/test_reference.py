import doctest
from pathlib import Path

import pytest


@pytest.mark.host_only
def test_the_examples_in_the_reference():
    outcome = doctest.testfile(str(Path(__file__).parents[1] / "docs/reference.md"), module_relative=False)
    assert outcome.attempted
    assert not outcome.failed
