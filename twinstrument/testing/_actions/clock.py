"""Send a command to the app's clock, and wait until the app has settled again."""

from __future__ import annotations

from twinstrument.testing._protocol.messages import ClockReply
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._session import exits
from twinstrument.testing._steps import report
from twinstrument.testing._steps.step import Step

__tracebackhide__ = True

_SUPPORTED = "The clock works in urwid's select and asyncio loops, and in prompt_toolkit on asyncio"


def command(step: Step, name: str, **fields: object) -> None:
    session = step.session
    step.wait_until_ready()
    control = session.control
    if not step.observer.can_wake_loop:
        raise Never(f"{_why_out_of_reach(step)}. {_SUPPORTED}")
    if name == "run":  # so that a timer which repeats through the run is known for a heartbeat
        step.is_at_rest(ignores_timers=True)
        step.observer.tracker.advance(float(str(fields["ms"])) / 1000)
    number = control.sync
    control.command_clock(name, number, **fields)
    control.synchronize()
    answers: list[ClockReply] = []

    def attempt() -> None:
        is_settled = step.is_ready()
        answers.extend(each for each in control.take(ClockReply) if each.number == number)
        if not answers:
            if is_settled and session.exit_status is not None:
                raise Never(exits.ending(session.exit_status))
            raise NotYet("the app has not come back to its event loop")
        if refusal := answers[0].refusal:
            raise Never(f"the app's timers are out of reach, as {refusal}. {_SUPPORTED}")
        if name != "run":
            step.state.is_clock_paused = name == "pause"
        if is_settled and name == "run" and not step.is_at_rest(ignores_timers=True):
            raise NotYet(step.verdict.reason)
        if not is_settled:
            raise NotYet(
                "the app's timers were still at work. Each one fires, and draws if it would: "
                "run for less time, or give a longer timeout"
                if name == "run"
                else step.verdict.reason
            )

    step.restart_timer()
    try:
        step.until(attempt)
    finally:
        # What is left of a run must not go on behind the test's back, or in the app's next loop.
        if name == "run" and not step.observer.is_loop_idle:
            control.command_clock("stop")


def _why_out_of_reach(step: Step) -> str:
    if reasons := report.statuses(step.session, "uninstrumented"):
        return f"the app is not instrumented: {reasons[0]}"
    if step.observer.is_loop_idle:
        return "the app's timers are out of reach, as it runs another kind of event loop"
    return "the app is not in a framework's event loop"
