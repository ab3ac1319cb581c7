"""Assertions on the terminal's state: its cursor, title, bells, clipboard and modes."""

from __future__ import annotations

from collections.abc import Callable
from typing import get_args

from twinstrument.testing._query import arguments
from twinstrument.testing._query.checks import Judgement
from twinstrument.testing._query.source import call
from twinstrument.testing._terminal.screen import CursorShape, Screen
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
        shape: CursorShape | None = None,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """The cursor is shown, with whichever of these is given. Rows and columns count from 0.

        `shape` is "block", "bar" or "underline".
        """
        self._cursor(True, row, column, shape, Patience(timeout, force))

    def not_to_have_cursor(
        self,
        *,
        row: int | None = None,
        column: int | None = None,
        shape: CursorShape | None = None,
        force: bool = False,
        timeout: Timeout = None,
    ) -> None:
        """The cursor is hidden, or is elsewhere, or has another shape."""
        self._cursor(False, row, column, shape, Patience(timeout, force))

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

    def to_have_restored_terminal(self, *, force: bool = False, timeout: Timeout = None) -> None:
        """The terminal is fit for a shell again, as it should be once the app has ended or stopped.

        Echo and line editing are on, and the cursor is shown. The mouse, bracketed paste, the
        alternate screen and the like are off.
        """
        self._restored(True, Patience(timeout, force))

    def not_to_have_restored_terminal(
        self, *, force: bool = False, timeout: Timeout = None
    ) -> None:
        """The app has left some mode of the terminal changed."""
        self._restored(False, Patience(timeout, force))

    def _restored(self, wanted: bool, patience: Patience) -> None:
        with self._step(wanted, "to_have_restored_terminal()", patience, is_absence=True) as step:
            session = step.session

            def check() -> None:
                session.require_terminal()
                step.require_rest()
                left = [*session.process.changed_modes(), *session.emulator.unrestored()]
                Judgement(not left, ", ".join(left) or "it is restored").require(wanted)

            step.until(check)

    def _cursor(
        self,
        wanted: bool,
        row: int | None,
        column: int | None,
        shape: CursorShape | None,
        patience: Patience,
    ) -> None:
        if shape not in (None, *get_args(CursorShape)):
            raise ValueError(f'shape is "block", "bar" or "underline", not {shape!r}')
        for name, number in (("row", row), ("column", column)):
            if number is not None:
                arguments.integer(name, number, least=0)

        def judge(screen: Screen) -> Judgement:
            if not screen.cursor_visible:
                return Judgement(False, "the cursor is hidden")
            at_row, at_column = screen.cursor
            is_there = row in (None, at_row) and column in (None, at_column)
            seen = f"the cursor is at row {at_row}, column {at_column}"
            if shape is None:
                return Judgement(is_there, seen)
            has_shape = shape == screen.cursor_shape
            return Judgement(is_there and has_shape, f'{seen}, with shape "{screen.cursor_shape}"')

        matcher = call("to_have_cursor", row=row, column=column, shape=shape)
        # On its way through a frame the cursor is anywhere.
        self._judge(wanted, matcher, judge, patience, only_finished=True)

    def _title(self, wanted: bool, title: TextMatch, patience: Patience) -> None:
        def judge(screen: Screen) -> Judgement:
            return Judgement(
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

        def judge(screen: Screen) -> Judgement:
            return Judgement(screen.bells == count, f"the count is {screen.bells}")

        self._judge(
            wanted,
            call("to_have_bell_count", count),
            judge,
            patience,
            only_finished=True,
            of_nothing=count == 0,
        )

    def _clipboard(self, wanted: bool, text: TextMatch, patience: Patience) -> None:
        def judge(screen: Screen) -> Judgement:
            if (copied := screen.clipboard) is None:
                return Judgement(False, "the app has copied nothing through the terminal")
            is_same = copied == text if isinstance(text, str) else matches(text, copied)
            return Judgement(is_same, f"the clipboard holds {quoted(copied)}")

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
        judge: Callable[[Screen], Judgement],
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
