"""Assertions on the terminal's state: the cursor, the title, bells and the clipboard."""

from __future__ import annotations

from collections.abc import Callable

from twinstrument.testing._query import arguments
from twinstrument.testing._query.checks import Verdict
from twinstrument.testing._query.source import call
from twinstrument.testing._terminal.screen import Screen
from twinstrument.testing._tree.texts import TextMatch, checked_text, matches, quoted
from twinstrument.testing.assertions.base import Assertions, Patience, Timeout, is_empty

__tracebackhide__ = True


class TerminalAssertions(Assertions):
    """The part of `expect(app)` that is about the terminal. It needs no tree."""

    def to_have_cursor(
        self,
        *,
        row: int | None = None,
        column: int | None = None,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """The cursor is shown, at this row and column if they are given. Both count from 0."""
        self._cursor(True, row, column, Patience(timeout, force))

    def not_to_have_cursor(
        self,
        *,
        row: int | None = None,
        column: int | None = None,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """The cursor is hidden, or is elsewhere."""
        self._cursor(False, row, column, Patience(timeout, force))

    def to_have_title(
        self, title: TextMatch, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The whole title that the app gave its window, or a pattern in it."""
        self._title(True, title, Patience(timeout, force))

    def not_to_have_title(
        self, title: TextMatch, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The window has another title."""
        self._title(False, title, Patience(timeout, force))

    def to_have_bell_count(
        self, count: int, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The app has rung the bell this many times since it started."""
        self._bells(True, count, Patience(timeout, force))

    def not_to_have_bell_count(
        self, count: int, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """It has rung the bell more often, or less."""
        self._bells(False, count, Patience(timeout, force))

    def to_have_clipboard(
        self, text: TextMatch, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The last text that the app copied through the terminal (OSC 52), or a pattern in it."""
        self._clipboard(True, text, Patience(timeout, force))

    def not_to_have_clipboard(
        self, text: TextMatch, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The app has copied another text, or none."""
        self._clipboard(False, text, Patience(timeout, force))

    def _cursor(
        self, wanted: bool, row: int | None, column: int | None, patience: Patience
    ) -> None:
        for name, number in (("row", row), ("column", column)):
            if number is not None:
                arguments.integer(name, number, least=0)

        def judge(screen: Screen) -> Verdict:
            if not screen.cursor_visible:
                return Verdict(False, "the cursor is hidden")
            at_row, at_column = screen.cursor
            is_there = row in (None, at_row) and column in (None, at_column)
            return Verdict(is_there, f"the cursor is at row {at_row}, column {at_column}")

        matcher = call("to_have_cursor", row=row, column=column)
        # On its way through a frame the cursor is anywhere.
        self._judge(wanted, matcher, judge, patience, only_finished=True)

    def _title(self, wanted: bool, title: TextMatch, patience: Patience) -> None:
        def judge(screen: Screen) -> Verdict:
            return Verdict(
                matches(title, screen.title, exact=True), f"the title is {quoted(screen.title)}"
            )

        self._judge(
            wanted,
            call("to_have_title", checked_text(title)),
            judge,
            patience,
            of_nothing=is_empty(title),
        )

    def _bells(self, wanted: bool, count: int, patience: Patience) -> None:
        arguments.integer("count", count, least=0)

        def judge(screen: Screen) -> Verdict:
            return Verdict(screen.bells == count, f"the count is {screen.bells}")

        self._judge(
            wanted,
            call("to_have_bell_count", count),
            judge,
            patience,
            only_finished=True,
            of_nothing=count == 0,
        )

    def _clipboard(self, wanted: bool, text: TextMatch, patience: Patience) -> None:
        def judge(screen: Screen) -> Verdict:
            if (copied := screen.clipboard) is None:
                return Verdict(False, "the app has copied nothing through the terminal")
            is_same = copied == text if isinstance(text, str) else matches(text, copied)
            return Verdict(is_same, f"the clipboard holds {quoted(copied)}")

        self._judge(
            wanted,
            call("to_have_clipboard", checked_text(text)),
            judge,
            patience,
            of_nothing=is_empty(text),
        )

    def _judge(
        self,
        wanted: bool,
        matcher: str,
        judge: Callable[[Screen], Verdict],
        patience: Patience,
        *,
        only_finished: bool = False,
        of_nothing: bool = False,
    ) -> None:
        with self._step(wanted, matcher, patience, is_absence=of_nothing or not wanted) as step:
            step.until_screen(
                lambda screen: judge(screen).require(wanted),
                is_negative=only_finished or not wanted,
            )
