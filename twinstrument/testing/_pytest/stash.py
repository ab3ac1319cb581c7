"""The keys under which the plugin keeps things on pytest's config, items and reports."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pytest

from twinstrument.testing import _current

if TYPE_CHECKING:
    from twinstrument.testing._trace.traced_test import TracedTest
    from twinstrument.testing.app import App
    from twinstrument.testing.launching import LaunchOptions


@dataclass
class Attempt:
    """One run of a test, from its setup to its teardown. A plugin may run a test again."""

    number: int = 0
    has_failed: bool = False
    apps: list[App] = field(default_factory=list)  # its own, and the shared ones that it has used
    traces: TracedTest | None = None


# Of the config.
SETTINGS = pytest.StashKey[_current.RunSettings]()
LAUNCH_OPTIONS: pytest.StashKey[LaunchOptions] = pytest.StashKey()  # from the settings
STDIN = pytest.StashKey[int]()  # the user's terminal, from before pytest captured it
ITEM = pytest.StashKey[pytest.Item | None]()  # the test that is running
FIXTURE = pytest.StashKey[pytest.FixtureRequest | None]()  # the one that is being set up

# Of an item.
ATTEMPT = pytest.StashKey[Attempt]()

# A report carries these from an xdist worker to the summary, and to JUnit's file.
CERTIFY_PROPERTY, COLD_PROPERTY = "terminal-certify", "terminal-cold"
TRACE_PROPERTY = "terminal-trace"


def attempt_of(item: pytest.Item) -> Attempt:
    """Return the attempt that is running, or that is to come."""
    return item.stash.setdefault(ATTEMPT, Attempt())
