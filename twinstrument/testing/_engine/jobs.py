"""Job control: Ctrl+Z, `fg` and `kill`."""

from __future__ import annotations

import signal
from contextlib import suppress

from twinstrument.testing._engine.errors import Never, NotYet
from twinstrument.testing._engine.session import Session
from twinstrument.testing._engine.settling import SUSPEND_KEY
from twinstrument.testing._engine.task import Task
from twinstrument.testing._terminal.keys import parse_keys

__tracebackhide__ = True


def suspend(task: Task) -> None:
    session, settling = task.session, task.driver.settling
    if settling.is_suspended:
        raise Never("the app is suspended already")
    task.wait_until_ready(SUSPEND_KEY)
    session.send(session.emulator.keyboard.press(*parse_keys("Control+z")))

    def stopped() -> None:
        if not settling.is_suspended:
            raise NotYet(
                "Control+z has not stopped the app. One that reads it as a key must stop itself, "
                "as prompt_toolkit does only with enable_suspend=True or a binding"
            )

    task.restart_timer()
    task.until(stopped)
    session.drain()


def resume(task: Task) -> None:
    def stopped() -> None:
        if not (task.session.process.is_stopped and task.is_settled()):
            raise NotYet("the app is not suspended")

    task.until(stopped)
    task.session.continue_job()


def terminate(session: Session, seconds: float) -> None:
    """Ask the whole job to end, and give each Python in it the time to save its coverage."""
    for number in (signal.SIGTERM, signal.SIGCONT):
        session.process.send_signal(number, to_job=True)
    with suppress(TimeoutError):
        session.wait(lambda: session.exit_status is not None and not session.control.pids, seconds)
