"""An app's crashes, each kept until a step has been told of it."""

from __future__ import annotations

import signal
from typing import NamedTuple

from twinstrument.testing._engine.session import Session
from twinstrument.testing._protocol.texts import printable

_TRACEBACK = "Traceback (most recent call last):"
# A test may send any other signal on purpose.
_FAULTS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGILL)


class Crash(NamedTuple):
    traceback: str  # with its causes; empty for a fatal signal
    is_fatal: bool


class Crashes:
    """Use it with the session's lock held."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._all: list[Crash] = []
        self._told = 0
        self._has_judged_exit = False

    def all(self) -> list[Crash]:
        session = self._session
        for message in session.control.take("error"):
            self._all.append(Crash(printable(message["traceback"]).rstrip(), message["fatal"]))
        if (status := session.exit_status) is not None and not self._has_judged_exit:
            self._has_judged_exit = True
            if -status in _FAULTS:
                self._all.append(Crash(printed_traceback(session), is_fatal=True))
            elif status == 1 and not session.control.has_connected:
                # Without a probe, this is how Python's own ending looks.
                self._all += [Crash(text, True) for text in [printed_traceback(session)] if text]
        return self._all

    def untold(self) -> list[Crash]:
        return self.all()[self._told :]

    def mark_told(self) -> None:
        self._told = len(self._all)

    def ended_the_app(self) -> bool:
        """Any death by a signal counts here, as it leaves the screen in no state to judge."""
        status = self._session.exit_status
        return status is not None and (status < 0 or any(each.is_fatal for each in self.all()))


def printed_traceback(session: Session) -> str:
    """Return the last traceback that the app printed, even if it has scrolled away."""
    _, heading, rest = session.emulator.contents().rpartition(_TRACEBACK)
    return printable(heading + rest).rstrip() if heading else ""
