"""Assertions on the screen and the process."""

from __future__ import annotations

import re
from functools import partial

from twinstrument.testing._engine import arguments, report
from twinstrument.testing._engine.errors import Never, NotYet
from twinstrument.testing._engine.queries import call
from twinstrument.testing._protocol.texts import (
    TextMatch,
    checked_text,
    contains,
    matches,
)
from twinstrument.testing._terminal.emulator import Screen
from twinstrument.testing.assertions.base import Timeout
from twinstrument.testing.assertions.terminal import TerminalAssertions

__tracebackhide__ = True

_SCROLLED_AWAY = (
    "It was printed, and has scrolled away or been cleared or covered. Look in app.transcript, or "
    "in the output that app.submit() returns."
)


class AppAssertions(TerminalAssertions):
    """Returned by `expect(app)`. Each retries until its timeout, in milliseconds."""

    def to_contain_text(
        self, text: TextMatch, *, ignore_case: bool = False, timeout: Timeout = None
    ) -> None:
        """Look for text on the screen, with wrapped rows joined. This needs no tree."""
        self._screen(True, text, ignore_case, timeout)

    def not_to_contain_text(
        self, text: TextMatch, *, ignore_case: bool = False, timeout: Timeout = None
    ) -> None:
        """The settled screen lacks this text."""
        self._screen(False, text, ignore_case, timeout)

    def to_exit(self, status: int = 0, *, timeout: Timeout = None) -> None:
        """Wait for this exit status. Death by a signal is minus its number."""
        with self._task(
            True, call("to_exit", arguments.integer("status", status)), timeout
        ) as task:
            task.claims_exit = True

            def exited() -> None:
                if (actual := task.session.exit_status) is None:
                    raise NotYet("the app is still running")
                if actual != status:
                    raise Never(report.ending(actual))

            task.until(exited)

    def not_to_exit(self, *, timeout: Timeout = None) -> None:
        """Pass if the app has dealt with the last input and goes on."""
        with self._task(False, "to_exit()", timeout) as task:

            def goes_on() -> None:
                task.require_settled()
                if task.session.exit_status is not None:
                    raise Never(report.ending(task.session.exit_status))

            task.until(goes_on)

    def to_crash(self, match: TextMatch = "", *, timeout: Timeout = None) -> None:
        """Wait for an unhandled exception or a fatal signal, which then fails no other step.

        `match` is looked for in the traceback.
        """
        label = call("to_crash", *[match] if checked_text(match) else [])
        with self._task(True, label, timeout) as task:
            task.minds_crashes, crashes = False, task.driver.crashes

            def crashed() -> None:
                if not (untold := crashes.untold() or crashes.all()[-1:] * crashes.ended_the_app()):
                    raise NotYet("the app has not crashed")
                crashes.mark_told()
                if not all(contains(match, crash.traceback) for crash in untold):
                    raise Never("it has crashed in another way")

            task.until(crashed)

    def not_to_crash(self, *, timeout: Timeout = None) -> None:
        """Pass if the app has dealt with the last input, and has not crashed."""
        with self._task(False, "to_crash()", timeout) as task:
            task.until(task.require_settled)
            if task.driver.crashes.ended_the_app():
                raise Never(report.ending(task.session.exit_status or 0))

    def _screen(self, wanted: bool, text: TextMatch, ignore_case: bool, timeout: Timeout) -> None:
        label = call("to_contain_text", checked_text(text), ignore_case=ignore_case or None)
        if ignore_case and isinstance(text, re.Pattern):
            text = re.compile(text.pattern, text.flags | re.IGNORECASE)
        is_in = partial(matches if ignore_case else contains, text)

        def check(screen: Screen) -> None:
            if (is_in(screen.text) or is_in(screen.unwrapped)) != wanted:
                raise NotYet(f"it is {'not ' if wanted else ''}on the screen")

        with self._task(wanted, label, timeout) as task:
            try:
                task.until_screen(check, is_negative=not wanted)
            except (NotYet, Never) as error:
                screen, transcript = task.session.screen(), task.session.emulator.transcript
                is_on_screen = is_in(screen.text) or is_in(screen.unwrapped)
                if wanted and not is_on_screen and any(map(is_in, transcript.pages())):
                    raise type(error)(f"{error}\n{_SCROLLED_AWAY}") from None
                raise
