"""Assertions on the screen and the process."""

from __future__ import annotations

from twinstrument.testing._engine import report
from twinstrument.testing._engine.errors import Never, NotYet
from twinstrument.testing._engine.queries import call
from twinstrument.testing._protocol.texts import (
    TextMatch,
    checked_text,
    contains,
)
from twinstrument.testing.assertions.base import Assertions, Timeout

__tracebackhide__ = True


class AppAssertions(Assertions):
    """Returned by `expect(app)`. Each retries until its timeout, in milliseconds."""

    def to_contain_text(self, text: TextMatch, *, timeout: Timeout = None) -> None:
        """Look for text on the screen. This needs no tree."""
        self._screen(True, text, timeout)

    def not_to_contain_text(self, text: TextMatch, *, timeout: Timeout = None) -> None:
        """The settled screen lacks this text."""
        self._screen(False, text, timeout)

    def to_exit(self, status: int = 0, *, timeout: Timeout = None) -> None:
        """Wait for this exit status. Death by a signal is minus its number."""
        with self._task(True, call("to_exit", status), timeout) as task:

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

    def _screen(self, wanted: bool, text: TextMatch, timeout: Timeout) -> None:
        with self._task(wanted, call("to_contain_text", checked_text(text)), timeout) as task:
            session, pace, frames = task.session, task.driver.pace, task.driver.arrivals

            def shown() -> None:
                if not pace.caught_up():
                    frames.clear()
                task.require_caught_up()
                if not wanted:  # half a frame, or a crash, lacks any text
                    task.require_settled()
                    if session.exit_status is not None and report.has_crashed(session):
                        raise Never(report.ending(session.exit_status))
                screens = [session.screen(), *(frame.screen for frame in frames if wanted)]
                frames.clear()
                if any(contains(text, screen.text) for screen in screens) != wanted:
                    raise NotYet(f"it is {'not ' if wanted else ''}on the screen")

            task.until(shown)
