"""An app's crashes, each kept until a step has been told of it."""

from __future__ import annotations

import signal
from typing import NamedTuple

from twinstrument.testing._protocol.messages import UnhandledError
from twinstrument.testing._session.session import Session
from twinstrument.testing._tree.texts import printable

_TRACEBACK = "Traceback (most recent call last):"
_CHAINS = ("thefollowingexception:", "anotherexceptionoccurred:")
# A test may send any other signal on purpose.
_FAULTS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGILL)
_SIGNALLED = 128  # a shell adds the number of the signal that ended its command


class Crash(NamedTuple):
    traceback: str  # with its causes; empty for a fatal signal
    is_fatal: bool  # it ended the launched command
    ends_a_descendant: bool = False  # whether that ends the command is known once this has exited


class Crashes:
    """Use it with the session's lock held."""

    def __init__(self, session: Session) -> None:
        self._session, self._pid = session, session.process.pid
        self._all: list[Crash] = []
        self._reported = 0
        self._has_judged_exit = False

    def all(self) -> list[Crash]:
        session = self._session
        for message in session.control.take(UnhandledError):
            text, is_own = printable(message.traceback).rstrip(), message.pid == self._pid
            self._all.append(Crash(text, message.fatal and is_own, message.fatal and not is_own))
        if (status := session.exit_status) is not None and not self._has_judged_exit:
            self._has_judged_exit = True
            self._judge_exit(status)
        return self._all

    def _judge_exit(self, status: int) -> None:
        session = self._session
        is_watched = self._pid in session.control.reporters
        if status and self._all[self._reported :] and self._all[-1].ends_a_descendant:
            self._all[-1] = self._all[-1]._replace(is_fatal=True)
        elif -status in _FAULTS or (not is_watched and status - _SIGNALLED in _FAULTS):
            self._all.append(Crash(printed_traceback(session), is_fatal=True))
        elif status == 1 and not (is_watched or any(c.ends_a_descendant for c in self._all)):
            # Without a probe, this is how Python's own ending looks.
            self._all += [Crash(text, True) for text in [printed_traceback(session)] if text]

    def unreported(self) -> list[Crash]:
        return self.all()[self._reported :]

    def mark_reported(self) -> None:
        self._reported = len(self._all)

    def ended_the_app(self) -> bool:
        """Any death by a signal counts here, as it leaves the screen in no state to judge."""
        status = self._session.exit_status
        return status is not None and (status < 0 or any(each.is_fatal for each in self.all()))


def printed_traceback(session: Session) -> str:
    """Return the last traceback printed, with its causes, even if it has scrolled away."""
    text = session.emulator.contents()
    if (start := text.rfind(_TRACEBACK)) < 0:
        return ""
    # Blanks are left out, as the terminal may have wrapped the sentence.
    while "".join(text[max(start - 200, 0) : start].split()).endswith(_CHAINS):
        if (cause := text.rfind(_TRACEBACK, 0, start)) < 0:
            break
        start = cause
    return printable(text[start:]).rstrip()
