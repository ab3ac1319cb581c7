"""Settings for every test, and the markers that skip one."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import REPOSITORY
from tests.support.processes import HAS_PROC
from tests.support.tiny_apps import command
from twinstrument.build.requirements import parse_requirement
from twinstrument.catalog.copies import importable_copy

os.environ.setdefault("TWINSTRUMENT_CACHE_DIR", str(REPOSITORY / ".cache" / "twinstrument"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_proc") and not HAS_PROC:
        pytest.skip("is about /proc")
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


@pytest.fixture
def runtime(monkeypatch):
    """A folder for the apps of `twinstrument start`, so that the user's own are left alone."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path has to be short
        monkeypatch.setenv("TWINSTRUMENT_RUNTIME_DIR", folder)
        yield Path(folder)
        for each in Path(folder).glob("*.sock"):
            command("stop", "--name", each.stem)
