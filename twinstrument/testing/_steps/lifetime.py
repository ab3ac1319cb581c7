"""The waits that no test writes: for an app to be up, and for it to finish as the test ends."""

from __future__ import annotations

from contextlib import suppress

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
    last_seen_working, first_frame_at = clock(), 0.0

    def attempt() -> None:
        nonlocal last_seen_working, first_frame_at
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
        if session.control.is_building or session.process.foreground().is_running:
            last_seen_working = clock()
        enough = limits.asleep_after_output if session.output_length else limits.asleep_in_silence
        if clock() - last_seen_working < enough:
            raise NotYet

    with session.lock:
        with suppress(NotYet, Never):
            step.until(attempt)
        if missing := report.statuses(session, "missing"):
            raise FileNotFoundError(missing[0])


def finish(driver: Driver) -> None:
    """Let the app deal with its last input, and fail if it has crashed unnoticed."""
    with driver.step("", "The end of the test", None) as step, suppress(NotYet):
        last_input = step.session.last_input
        # What a handler does is waited for. Any other work may go on for ever.
        is_in_handler = step.observer.is_in_loop and not last_input.is_answered
        patience = None if is_in_handler else step.limits.last_work
        if not step.session.has_had_input or last_input.is_given_up:
            patience = 0
        try:
            step.until(step.require_ready, at_most=patience)
        finally:
            last_input.is_given_up = True
