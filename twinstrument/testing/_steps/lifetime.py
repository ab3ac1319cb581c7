"""The waits that no test writes: for an app to be up, and for it to finish as the test ends."""

from __future__ import annotations

from contextlib import suppress

from twinstrument.testing._process import threads
from twinstrument.testing._query.errors import Never, NotYet
from twinstrument.testing._steps import report
from twinstrument.testing._steps.driver import Driver
from twinstrument.testing._steps.step import Step

__tracebackhide__ = True


def wait_for_start(driver: Driver) -> None:
    """Wait until the app is up. Raises FileNotFoundError if its script or module is missing."""
    state, session = driver.state, driver.session
    limits, clock = state.settling.limits, state.settling.clock
    step = Step(state, limits.starting * 1000)
    step.fails_on_crash = False
    last_seen_working, first_frame_at, has_written = clock(), 0.0, False
    judged_at = clock()

    def attempt() -> None:
        nonlocal last_seen_working, first_frame_at, has_written, judged_at
        is_due = state.has_shown_a_tree or clock() - judged_at > limits.while_computing
        if not is_due and _is_computing(session.process.pid):
            last_seen_working = clock()
            raise NotYet
        judged_at = clock()
        if step.is_ready():
            return
        if state.has_shown_a_tree:
            first_frame_at = first_frame_at or clock()
            waited = clock() - first_frame_at
            if waited > limits.after_first_frame or (
                waited > limits.asleep_after_frame and not session.process.foreground().is_running
            ):
                return
            raise NotYet
        found = session.process.foreground()
        is_first_output = bool(session.output_length) and not has_written
        has_written |= is_first_output
        if session.control.is_building or found.is_running or is_first_output:
            last_seen_working = clock()
        # Where the system does not tell who runs, a loop without a frame may be drawing one.
        is_drawing = not found.is_known and step.observer.is_in_loop
        is_silent = is_drawing or not has_written
        enough = limits.asleep_in_silence if is_silent else limits.asleep_after_output
        if clock() - last_seen_working < enough:
            raise NotYet

    with session.lock:
        with suppress(NotYet, Never):
            step.until(attempt)
        if missing := report.statuses(session, "missing"):
            raise FileNotFoundError(missing[0])


def _is_computing(pid: int) -> bool:
    """Tell whether a process's main thread is known to run, which is quick to find out."""
    return (progress := threads.progress_of(pid, pid)) is not None and progress.is_running


def finish(driver: Driver, *, force: bool = False) -> None:
    """Wait for rest, so that a crash is seen. Fail on one, or on a handler that hangs."""
    with driver.step("", "The end of the test", None) as step:
        last_input = step.session.last_input
        is_spent, last_input.is_given_up = force or last_input.is_given_up, True

        def has_no_work() -> None:
            if not (step.is_at_rest() or step.verdict.doubt):  # waiting would not end a doubt
                raise NotYet(step.verdict.reason)

        try:
            step.until(has_no_work, at_most=0 if is_spent else None)
        except NotYet:
            is_in_handler = step.observer.is_in_handler and not step.verdict.work
            if is_in_handler and not (is_spent or last_input.has_passed_assertion):
                raise NotYet(
                    "the handler of the last input has not returned. If it is meant to go on, "
                    "assert on what it shows, or end with app.close(force=True)"
                ) from None
        if not is_spent:
            step.until(step.crashes.collect_outstanding)
