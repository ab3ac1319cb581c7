"""The assertions that every subject has."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager

from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._query import arguments
from twinstrument.testing._query.queries import Query
from twinstrument.testing._query.source import call
from twinstrument.testing._steps.screen_assertions import match_screen
from twinstrument.testing._steps.step import Step
from twinstrument.testing._steps.tree_assertions import match_tree
from twinstrument.testing.locator import Locator, Scope

__tracebackhide__ = True

Timeout = float | None


class Assertions:
    """What can be asserted of an app and of a locator alike."""

    def __init__(self, scope: Scope, message: str | None = None) -> None:
        self._scope, self._query, self._message = scope, scope._query, message
        self._driver = scope._driver

    def to_match_tree(
        self, outline: StrPath, *, partial: bool = False, timeout: Timeout = None
    ) -> None:
        """Compare with an outline, or with the file at a Path: exactly, unless `partial`."""
        with self._step(True, "to_match_tree(…)", timeout) as step:
            match_tree(
                step, self._driver.runner, self._query, outline, partial=partial, wanted=True
            )

    def not_to_match_tree(
        self, outline: StrPath, *, partial: bool = False, timeout: Timeout = None
    ) -> None:
        """The tree is known to differ from the outline."""
        with self._step(False, "to_match_tree(…)", timeout) as step:
            match_tree(
                step, self._driver.runner, self._query, outline, partial=partial, wanted=False
            )

    def to_match_screen(
        self,
        path: StrPath,
        *,
        mask: Sequence[Locator] = (),
        styles: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """Compare what the terminal shows with a file, apart from what the locators `mask`."""
        self._match_screen(True, path, mask, styles, timeout)

    def not_to_match_screen(
        self,
        path: StrPath,
        *,
        mask: Sequence[Locator] = (),
        styles: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """What the terminal shows differs from the file."""
        self._match_screen(False, path, mask, styles, timeout)

    def _match_screen(
        self, wanted: bool, path: StrPath, mask: Sequence[Locator], styles: bool, timeout: Timeout
    ) -> None:
        if not isinstance(path, str | os.PathLike) or "\n" in str(path):
            raise TypeError("to_match_screen takes the path of a file")
        if not isinstance(mask, list | tuple) or not all(isinstance(m, Locator) for m in mask):
            raise TypeError(f"`mask` is a list of locators, not {mask!r}")
        masks, styles = [each._query for each in mask], arguments.flag("styles", styles)
        with self._step(wanted, call("to_match_screen", str(path)), timeout, cells=masks) as step:
            match_screen(
                step, self._driver.runner, self._query, path, masks, styles=styles, wanted=wanted
            )

    def _step(
        self, wanted: bool, matcher: str, timeout: Timeout, *, cells: Sequence[Query] | None = None
    ) -> AbstractContextManager[Step]:
        label = f"expect({self._scope!r}).{'' if wanted else 'not_'}{matcher}"
        return self._driver.step(
            "assertion", label, timeout, self._query, cells=cells, message=self._message
        )
