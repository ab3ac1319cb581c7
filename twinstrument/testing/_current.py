"""The record of the test that is running.

pytest's plugin keeps one on each item and makes it current. `launch` and `expect.poll` are given
no item, so they find it here. Every pytest run imports this module, so it imports nothing of ours.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar
from weakref import WeakSet

T = TypeVar("T")


class RunSettings(NamedTuple):
    """What the test runner decides for every test. The defaults are for use without one."""

    timeout: float = 5000  # milliseconds, for a step that belongs to no app
    user_terminal: int = 0  # a descriptor, as a runner may have redirected standard input
    watch_ms: float | None = None  # how long each action is shown before it is done
    pauses_on_failure: bool = False


class RunningTest:
    """What the apps of one test share."""

    def __init__(self, settings: RunSettings, outer: RunningTest | None = None) -> None:
        self.settings = settings
        self.is_known = outer is not None  # without a runner, one record stands for all tests
        self.is_in_wide_fixture = False  # one that later tests share is being set up
        # An app that a wider fixture has launched stays open from test to test.
        self.drivers: WeakSet[Any] = outer.drivers if outer else WeakSet()
        # Those of `expect.soft` that are still to be reported. None if no runner will do that.
        self.soft_failures: list[AssertionError] | None = None
        self._shared: dict[object, Any] = {}

    def shared(self, kind: Callable[[], T]) -> T:
        """Return the test's one instance of a class, such as its secrets, made on demand."""
        if kind not in self._shared:
            self._shared.setdefault(kind, kind())
        instance: T = self._shared[kind]
        return instance

    def forget(self, kind: Callable[[], object]) -> None:
        """Let `shared` make a new instance."""
        self._shared.pop(kind, None)


test = RunningTest(RunSettings())
