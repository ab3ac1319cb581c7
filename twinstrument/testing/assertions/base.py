"""The assertions that every subject has."""

from __future__ import annotations

from contextlib import AbstractContextManager

from twinstrument.testing._engine.task import Task
from twinstrument.testing._engine.tree_assertions import match_tree
from twinstrument.testing._terminal.environment import StrPath
from twinstrument.testing.locator import Scope

__tracebackhide__ = True

Timeout = float | None


class Assertions:
    """What can be asserted of an app and of a locator alike."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._query = scope, scope._query

    def to_match_tree(
        self, outline: StrPath, *, partial: bool = False, timeout: Timeout = None
    ) -> None:
        """Compare with an outline, or with the file at a Path: exactly, unless `partial`."""
        with self._task(True, "to_match_tree(…)", timeout) as task:
            match_tree(task, self._query, outline, partial=partial, wanted=True)

    def not_to_match_tree(
        self, outline: StrPath, *, partial: bool = False, timeout: Timeout = None
    ) -> None:
        """The tree is known to differ from the outline."""
        with self._task(False, "to_match_tree(…)", timeout) as task:
            match_tree(task, self._query, outline, partial=partial, wanted=False)

    def _task(self, wanted: bool, matcher: str, timeout: Timeout) -> AbstractContextManager[Task]:
        label = f"expect({self._scope!r}).{'' if wanted else 'not_'}{matcher}"
        return self._scope._driver.task("assertion", label, timeout, self._query)
