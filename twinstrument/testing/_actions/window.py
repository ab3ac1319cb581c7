"""What a user does to the terminal's window: resize it, leave it, come back to it, and close it."""

from __future__ import annotations

import os
import signal
from contextlib import suppress

from twinstrument.testing._query.errors import NotYet
from twinstrument.testing._session.settling.rule import SIGNAL_KEYS
from twinstrument.testing._steps.step import Step

__tracebackhide__ = True


def resize(step: Step, columns: int, rows: int) -> None:
    """Resize the terminal once the app sleeps.

    The probe speaks just before that, and curses notices only a SIGWINCH that interrupts its read.
    """

    def asleep() -> None:
        found = step.session.process.foreground()
        if found.is_known and not found.readers:
            raise NotYet("the app is not yet reading")

    step.wait_until_ready()
    if step.observer.is_loop_idle and not step.observer.can_wake_loop:
        with suppress(NotYet):
            step.until(asleep, at_most=step.limits.falling_asleep)
    step.session.resize(columns, rows)


def set_focus(step: Step, *, has_focus: bool) -> None:
    step.wait_until_ready()
    step.session.require_terminal()
    if report := step.session.emulator.focus_report(has_focus=has_focus):
        step.session.send(report)


def hang_up(step: Step) -> None:
    """Close the terminal, and signal the job as its shell would. The app may be busy.

    The job is stopped meanwhile. Otherwise chance would decide which of the two it meets first.
    """
    process = step.session.process

    def disconnected() -> None:
        if not process.is_disconnected:
            raise NotYet("the terminal is still open in a process that the test has forked")

    if not step.settling.is_suspended:
        step.wait_until_ready(SIGNAL_KEYS[0])
    step.session.require_terminal()
    groups = list(dict.fromkeys([process.foreground_group, process.pid]))
    _signal(groups[::-1], signal.SIGSTOP)  # a shell must not see that its own job has stopped
    try:
        step.session.close_terminal()
        step.restart_timer()
        step.until(disconnected)
    finally:
        _signal(groups, signal.SIGHUP)
        _signal(groups, signal.SIGCONT)


def _signal(groups: list[int], number: int) -> None:
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
