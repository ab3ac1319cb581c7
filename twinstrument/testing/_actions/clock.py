"""Send a command to the app's clock, and wait until the app has settled again."""

from __future__ import annotations

from twinstrument.testing._protocol.messages import ClockReply
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._session import exits
from twinstrument.testing._steps import report
from twinstrument.testing._steps.step import Step

__tracebackhide__ = True

_SUPPORTED = "The clock works in urwid's select and asyncio loops, and in prompt_toolkit on asyncio"
_STILL_RUNNING = (
    "the app's timers were still at work. Each one fires, and draws if it would: "
    "run for less time, or give a longer timeout"
)


def set_paused(step: Step, is_paused: bool) -> None:
    _require_clock(step)
    _command(step, "pause" if is_paused else "resume")
    step.state.is_clock_paused = is_paused


def run(step: Step, ms: float) -> None:
    """Let time pass, and wait for the work that the timers start, but not for earlier work.

    A test may be running the clock to make a request time out.
    """
    _require_clock(step)
    step.is_at_rest(before_run=())
    earlier = {each.activity.key for each in step.verdict.work if not each.activity.is_turn}
    # So that a timer which repeats through the run is known for a heartbeat.
    step.observer.tracker.advance(ms / 1000)

    def require_work_done() -> None:
        if not step.is_at_rest(before_run=earlier):
            raise NotYet(step.verdict.reason)

    has_finished = False
    try:
        reply = _command(step, "run", ms=ms)
        step.until(require_work_done)
        while reply.is_interrupted and step.session.exit_status is None:
            reply = _command(step, "continue")
            step.until(require_work_done)
        has_finished = True
    finally:
        # What is left of a run must not go on behind the test's back, or in the app's next loop.
        # A loop that has yet to hear of the run is idle too.
        if not (has_finished and step.observer.is_loop_idle):
            step.session.control.command_clock("stop")


def _require_clock(step: Step) -> None:
    step.wait_until_ready()
    if not step.observer.can_wake_loop:
        raise Never(f"{_why_out_of_reach(step)}. {_SUPPORTED}")
    step.restart_timer()


def _command(step: Step, name: str, **fields: object) -> ClockReply:
    """Send a command, and return the last reply to it once the app has settled."""
    session, control = step.session, step.session.control
    number = control.sync
    control.command_clock(name, number, **fields)
    control.synchronize()
    replies: list[ClockReply] = []

    def attempt() -> ClockReply:
        is_settled = step.is_ready()
        replies.extend(each for each in control.take(ClockReply) if each.number == number)
        if not replies:
            if is_settled and session.exit_status is not None:
                raise Never(exits.ending(session.exit_status))
            raise NotYet("the app has not come back to its event loop")
        if refusal := replies[0].refusal:
            raise Never(f"the app's timers are out of reach, as {refusal}. {_SUPPORTED}")
        if not is_settled:
            raise NotYet(_STILL_RUNNING if name in ("run", "continue") else step.verdict.reason)
        return replies[-1]

    return step.until(attempt)


def _why_out_of_reach(step: Step) -> str:
    if reasons := report.statuses(step.session, "uninstrumented"):
        return f"the app is not instrumented: {reasons[0]}"
    if step.observer.is_loop_idle:
        return "the app's timers are out of reach, as it runs another kind of event loop"
    return "the app is not in a framework's event loop"
