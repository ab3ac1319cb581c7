"""Job control: Ctrl+Z, `fg` and `kill`."""

from __future__ import annotations

import signal
from contextlib import suppress

from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._session.session import Session
from twinstrument.testing._session.settling.rule import SIGNAL_KEYS, SUSPEND_KEY
from twinstrument.testing._steps.step import Step
from twinstrument.testing._terminal.keys import parse_keys

__tracebackhide__ = True


def suspend(step: Step) -> None:
    session, settling = step.session, step.settling
    if settling.is_suspended:
        raise Never("the app is suspended already")
    step.wait_until_ready(SUSPEND_KEY)
    session.send(session.emulator.keyboard.press(*parse_keys("Control+z")))

    def stopped() -> None:
        if not settling.is_suspended:
            raise NotYet(
                "Control+z has not stopped the app. One that reads it as a key must stop itself, "
                "as prompt_toolkit does only with enable_suspend=True or a binding"
            )

    step.restart_timer()
    step.until(stopped)
    session.drain()


def resume(step: Step) -> None:
    def stopped() -> None:
        if not (step.session.process.is_stopped and step.is_ready()):
            raise NotYet("the app is not suspended")

    step.until(stopped)
    step.session.continue_job()


def send_signal(step: Step, number: int) -> None:
    """Send a signal once the app is ready for it, or at least has begun what it is to interrupt."""
    step.wait_until_ready(SIGNAL_KEYS[0])
    step.session.send_signal(number)


def terminate(session: Session, seconds: float) -> None:
    """Ask the whole job to end, and give each Python in it the time to save its coverage."""
    for number in (signal.SIGTERM, signal.SIGCONT):
        session.process.send_signal(number, to_job=True)
    with suppress(TimeoutError):
        session.wait(lambda: session.exit_status is not None and not session.control.pids, seconds)
