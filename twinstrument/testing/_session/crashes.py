"""An app's crashes, each kept until a step has been told of it."""

from __future__ import annotations

import re
import signal
from collections.abc import Sequence
from typing import NamedTuple

from twinstrument.testing._process import threads
from twinstrument.testing._protocol.messages import UnhandledError
from twinstrument.testing._session.session import Session
from twinstrument.testing._session.settling.limits import LIMITS
from twinstrument.testing._tree.texts import TextMatch, contains, printable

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
    """Turns what the app's processes report, and how the command ends, into crashes.

    Use it with the session's lock held.
    """

    def __init__(self, session: Session) -> None:
        self._session, self._pid = session, session.process.pid
        self.known: Sequence[TextMatch] = ()  # these fail no step, if the command goes on
        self._all: list[Crash] = []
        self.reported = 0  # how many of them a step has been told of
        self._earlier = 0  # how many of them belong to earlier tests of a shared app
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
        if status == 0:  # as after a crash in Textual, which `to_exit(0)` must not accept
            self._all = [crash._replace(is_fatal=False) for crash in self._all]
        elif self._all[self.reported :] and self._all[-1].ends_a_descendant:
            self._all[-1] = self._all[-1]._replace(is_fatal=True)
        elif -status in _FAULTS or (not is_watched and status - _SIGNALLED in _FAULTS):
            self._all.append(Crash(printed_traceback(session), is_fatal=True))
        elif status == 1 and not (is_watched or any(c.ends_a_descendant for c in self._all)):
            # Without a probe, this is how Python's own ending looks.
            self._all += [Crash(text, True) for text in [printed_traceback(session)] if text]

    def collect_outstanding(self) -> None:
        """Count the exceptions that the app might yet have handled, such as a failed task's."""
        control = self._session.control
        pids = [pid for pid in control.census_pids if not threads.is_stopped(pid)]
        control.ask_for_crashes(pids, LIMITS.census)
        self._session.drain()

    def unreported(self, *, wanted: TextMatch | None = None) -> list[Crash]:
        """Return the crashes that no step has been told of. A known one counts only if `wanted`."""

        def counts(crash: Crash) -> bool:
            is_wanted = wanted is not None and contains(wanted, crash.traceback)
            return is_wanted or not self.is_tolerated(crash)

        return list(filter(counts, self.all()[self.reported :]))

    def is_tolerated(self, crash: Crash) -> bool:
        """Tell whether the launch has named this crash as known, and the command goes on."""
        return not crash.is_fatal and any(contains(each, crash.traceback) for each in self.known)

    def mark_reported(self) -> None:
        self.reported = len(self._all)

    def end_test(self) -> None:
        """Leave what this test has been told of, or has tolerated, out of later tests' reports."""
        if not self.unreported():
            self.mark_reported()
        self._earlier = self.reported

    def of_this_test(self) -> list[Crash]:
        """Return the crashes that a report shows. One that ended the app concerns every test."""
        return [each for at, each in enumerate(self.all()) if at >= self._earlier or each.is_fatal]

    def ended_the_app(self) -> bool:
        """Any death by a signal counts here, as it leaves the screen in no state to judge."""
        status = self._session.exit_status
        return status is not None and (status < 0 or any(each.is_fatal for each in self.all()))


def checked_known_crashes(given: Sequence[TextMatch] | TextMatch) -> Sequence[TextMatch]:
    known = [given] if isinstance(given, str | re.Pattern) else given
    if not isinstance(known, list | tuple) or not all(
        isinstance(getattr(each, "pattern", each), str) for each in known
    ):
        example = '["ConnectionError"]'
        raise TypeError(f"known_crashes lists texts or patterns, such as {example}, not {given!r}")
    if any(contains(each, "") for each in known):
        raise ValueError(f"known_crashes={given!r} would match any crash; quote its traceback")
    return known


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
