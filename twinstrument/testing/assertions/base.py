"""The assertions that every subject has."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from twinstrument.testing._process.environment import StrPath
from twinstrument.testing._query import arguments
from twinstrument.testing._query.queries import Query
from twinstrument.testing._query.source import call
from twinstrument.testing._session.settling.claims import Claim
from twinstrument.testing._steps.screen_assertions import match_screen
from twinstrument.testing._steps.step import Step
from twinstrument.testing._steps.tree_assertions import match_tree
from twinstrument.testing.locator import Locator, Scope

__tracebackhide__ = True

Timeout = float | None


class Patience(NamedTuple):
    """How long an assertion retries, and whether it takes the current frame as it is."""

    timeout: Timeout
    force: bool = False


class Assertions:
    """What can be asserted of an app and of a locator alike."""

    def __init__(self, scope: Scope, message: str | None = None) -> None:
        self._scope, self._query, self._message = scope, scope._query, message
        self._driver = scope._driver

    def to_match_tree(
        self,
        outline: StrPath,
        *,
        partial: bool = False,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """Compare with an outline, or with the file at a Path: exactly, unless `partial`."""
        with self._step(True, "to_match_tree(…)", Patience(timeout, force)) as step:
            match_tree(
                step, self._driver.runner, self._query, outline, partial=partial, wanted=True
            )

    def not_to_match_tree(
        self,
        outline: StrPath,
        *,
        partial: bool = False,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """The tree is known to differ from the outline."""
        with self._step(False, "to_match_tree(…)", Patience(timeout, force)) as step:
            match_tree(
                step, self._driver.runner, self._query, outline, partial=partial, wanted=False
            )

    def to_match_screen(
        self,
        path: StrPath,
        *,
        mask: Sequence[Locator] = (),
        styles: bool = False,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """Compare what the terminal shows with a file, apart from what the locators `mask`."""
        self._match_screen(True, path, mask, styles, Patience(timeout, force))

    def not_to_match_screen(
        self,
        path: StrPath,
        *,
        mask: Sequence[Locator] = (),
        styles: bool = False,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """What the terminal shows differs from the file."""
        self._match_screen(False, path, mask, styles, Patience(timeout, force))

    def _match_screen(
        self, wanted: bool, path: StrPath, mask: Sequence[Locator], styles: bool, patience: Patience
    ) -> None:
        if not isinstance(path, str | os.PathLike) or "\n" in str(path):
            raise TypeError("to_match_screen takes the path of a file")
        if not isinstance(mask, list | tuple) or not all(isinstance(m, Locator) for m in mask):
            raise TypeError(f"`mask` is a list of locators, not {mask!r}")
        masks, styles = [each._query for each in mask], arguments.flag("styles", styles)
        with self._step(wanted, call("to_match_screen", str(path)), patience, cells=masks) as step:
            match_screen(
                step, self._driver.runner, self._query, path, masks, styles=styles, wanted=wanted
            )

    def _step(
        self,
        wanted: bool,
        matcher: str,
        patience: Patience,
        *,
        cells: Sequence[Query] | None = None,
        is_absence: bool | None = None,
    ) -> AbstractContextManager[Step]:
        """Begin an assertion's step. By default a negation is an absence, and no other is."""
        label = f"expect({self._scope!r}).{'' if wanted else 'not_'}{matcher}"
        is_absence = not wanted if is_absence is None else is_absence
        return self._driver.step(
            "assertion",
            label,
            patience.timeout,
            self._query,
            cells=cells,
            message=self._message,
            force=patience.force,
            claim=Claim.ABSENCE if is_absence or self._query.is_negated else Claim.POSITIVE,
        )


def is_empty(text: object) -> bool:
    """Tell whether an expected text, or a list of them, is met by there being none."""
    if isinstance(text, re.Pattern):
        return text.search("") is not None
    if isinstance(text, list | tuple):
        return all(map(is_empty, text))
    return isinstance(text, str) and not text.strip()
