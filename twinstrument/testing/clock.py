"""The app's clock, as a test sees it."""

from __future__ import annotations

from twinstrument.testing._actions import clock
from twinstrument.testing._steps.driver import Driver

__tracebackhide__ = True

_LONGEST_RUN = 100 * 365 * 24 * 3600 * 1000


class Clock:
    """`app.clock`. It moves the event loop's timers, and what `time` and `datetime` say."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    def run_for(self, ms: float, *, timeout: float | None = None) -> None:
        """Let this many milliseconds pass at once, firing each timer that falls due, in order.

        When a timer starts work, such as a thread, that work ends before the next timer fires.
        Work that was already under way is not waited for. A paused clock stays paused.
        """
        if isinstance(ms, bool) or not isinstance(ms, int | float) or not 0 <= ms <= _LONGEST_RUN:
            raise ValueError(f"run_for takes milliseconds, from 0 to 100 years, not {ms!r}")
        with self._driver.step("action", f"app.clock.run_for({ms})", timeout) as step:
            clock.run(step, ms)

    def pause(self, *, timeout: float | None = None) -> None:
        """Stop the time. The app still takes input and draws, but only `run_for` fires a timer."""
        with self._driver.step("action", "app.clock.pause()", timeout) as step:
            clock.set_paused(step, True)

    def resume(self, *, timeout: float | None = None) -> None:
        """Let the time go on from where it stands."""
        with self._driver.step("action", "app.clock.resume()", timeout) as step:
            clock.set_paused(step, False)
