"""Settings for every test, and the version marker."""

import os
from contextlib import contextmanager

import pytest

from tests.support import REPOSITORY
from twinstrument.build.requirements import parse_requirement
from twinstrument.catalog.copies import importable_copy

os.environ.setdefault("TWINSTRUMENT_CACHE_DIR", str(REPOSITORY / ".cache" / "twinstrument"))


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for wanted in map(parse_requirement, marker.args):
            copy = importable_copy(wanted.distribution)
            if copy is None or not wanted.admits(copy.version):
                pytest.skip(f"needs {wanted}")


@pytest.fixture
def fails():
    @contextmanager
    def fails(*fragments):
        with pytest.raises(AssertionError) as failure:
            yield
        for fragment in fragments:
            assert fragment in str(failure.value)

    return fails
