"""The keys under which the plugin keeps things on pytest's config, items and reports."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from twinstrument.testing import _current

if TYPE_CHECKING:
    from twinstrument.testing._trace.traced_test import TracedTest
    from twinstrument.testing.app import App

SETTINGS = pytest.StashKey[_current.RunSettings]()
STDIN = pytest.StashKey[int]()  # the user's terminal, from before pytest captured it

TEST = pytest.StashKey[_current.RunningTest]()
FAILED = pytest.StashKey[bool]()
TRACES: pytest.StashKey[TracedTest] = pytest.StashKey()
APPS: pytest.StashKey[list[App]] = pytest.StashKey()

# A report carries these from an xdist worker to the summary.
CERTIFY_PROPERTY, COLD_PROPERTY = "terminal-certify", "terminal-cold"
