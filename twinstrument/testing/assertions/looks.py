"""Assertions on what the terminal shows of a locator."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from itertools import groupby
from typing import Unpack

from twinstrument.testing._cells.grid import is_blank, text_of
from twinstrument.testing._cells.styles import StyleOptions, StylePattern, describe_style
from twinstrument.testing._query import cells
from twinstrument.testing._query.checks import Judgement
from twinstrument.testing._query.errors import NotYet
from twinstrument.testing._query.queries import only, unambiguous
from twinstrument.testing._query.source import call
from twinstrument.testing._terminal.screen import Cell
from twinstrument.testing._tree.outline import describe
from twinstrument.testing._tree.texts import quoted
from twinstrument.testing._tree.tree import Tree
from twinstrument.testing.assertions.base import Assertions, Patience, Timeout

__tracebackhide__ = True

_MOST_STYLES_LISTED, _LONGEST_SAMPLE = 12, 60


class LooksAssertions(Assertions):
    """The part of `expect(locator)` that is about the screen's cells."""

    def to_have_style(
        self, *, force: bool = False, timeout: Timeout = None, **style: Unpack[StyleOptions]
    ) -> None:
        """Every cell of it that is shown and is not blank has this style, and there is one.

        A colour is a name such as "red" or "bright-red", an index, "#rrggbb" or "default".
        `link` is the whole address of a hyperlink (OSC 8), a pattern in it, or False for no link.
        """
        self._style(True, style, Patience(timeout, force))

    def not_to_have_style(
        self, *, force: bool = False, timeout: Timeout = None, **style: Unpack[StyleOptions]
    ) -> None:
        """A cell of it that is shown and is not blank lacks this style."""
        self._style(False, style, Patience(timeout, force))

    def to_be_on_screen(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """It is visible, and some of it is not covered by a dialog, a menu or another float.

        For `get_by_text`, all of the text that was asked for has to be uncovered.
        """
        self._on_screen(True, Patience(timeout, force))

    def not_to_be_on_screen(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """Nothing matches, or it is hidden, or it is wholly covered."""
        self._on_screen(False, Patience(timeout, force))

    def _style(self, wanted: bool, options: Mapping[str, object], patience: Patience) -> None:
        pattern, secrets = StylePattern(options), self._driver.secrets

        def check(tree: Tree) -> None:
            node = only(self._query, tree)
            if not (places := cells.shown(tree, node)):
                raise NotYet(cells.why_unseen(node))
            rows = cells.screen_of(tree).cells
            found = [rows[row][column] for row, column in places]
            if not (filled := {cell for cell in found if not is_blank(cell)}):
                raise NotYet(f"{describe(node)} shows only blanks")
            if all(map(pattern.matches, filled)) != wanted:
                safe = secrets.hidden_on(rows)
                samples = [rows[r][c]._replace(text=safe[r][c].text) for r, c in places]
                raise NotYet(f"the styles are\n{_listing(samples)}")

        with self._step(wanted, call("to_have_style", **options), patience, cells=[]) as step:
            step.until_tree(check)

    def _on_screen(self, wanted: bool, patience: Patience) -> None:
        def check(tree: Tree) -> None:
            found = unambiguous(self._query, tree)
            visible = found.drawn().where(self._query.visibility(tree))
            is_on_screen = self._query.test_with_text(tree, partial(cells.is_on_screen, tree))
            answer = visible.where(is_on_screen).exists
            word = "on the screen" if answer is True else "hidden"
            word = "wholly covered" if answer is False and visible.nodes else word
            seen = f"{describe(found.nodes[0])} is {word}" if found.nodes else "nothing matches"
            Judgement(answer, seen).require(wanted)

        with self._step(wanted, "to_be_on_screen()", patience, cells=[]) as step:
            step.until_tree(check)


def _listing(found: list[Cell]) -> str:
    """Give each style, with the text that has it."""
    texts: dict[str, list[str]] = {}
    for style, run in groupby(found, _described):
        if words := text_of(run).split():
            texts.setdefault(style, []).extend(words)
    lines = [f"  {style}: {quoted(_shortened(' '.join(words)))}" for style, words in texts.items()]
    return "\n".join(lines[:_MOST_STYLES_LISTED] + ["  …"] * (len(lines) > _MOST_STYLES_LISTED))


def _described(cell: Cell) -> str:
    return describe_style(cell.style) + (f" link={quoted(cell.link)}" if cell.link else "")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SAMPLE else f"{text[:_LONGEST_SAMPLE]}…"
