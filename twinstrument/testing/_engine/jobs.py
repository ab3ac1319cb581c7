"""Job control: Ctrl+Z and `fg`."""

from __future__ import annotations

from twinstrument.testing._engine.errors import Never, NotYet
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
