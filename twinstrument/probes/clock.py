"""`app.clock` inside the app: decide how long the event loop sleeps, or jump over its sleep.

The loop keeps its own timers and fires them itself, so their order is its own. A framework's waits
for the terminal (an escape sequence, a resize, a delayed redraw) stay in real time.
"""

from __future__ import annotations

import heapq
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from twinstrument.channel import census, control
from twinstrument.probes import timekeeping
from twinstrument.probes.timekeeping import NANOSECONDS

# A timer this much past the end of a run counts as at its end: the loops add up floats.
_TOLERANCE = 500_000  # ns
_BLIND_STEP = 10_000_000  # a loop that never sleeps does not say when its next timer is


class Timer(NamedTuple):
    """One of the framework's own, which a paused clock must not hold up."""

    left: float  # seconds
    reschedule: Callable[[float], object]  # to this many seconds from now


class Loop:
    """What the clock needs to know of a framework's event loop."""

    real_time_modules: tuple[str, ...] = ()

    def why_no_clock(self) -> str | None:
        return "its event loop is not known"

    def own_timers(self) -> list[Timer]:
        return []

    def awaits_reply(self) -> bool:
        """Tell whether the terminal has yet to answer a query, which a jump would time out."""
        return False


class _State:
    is_paused = False
    run_end: int | None = None
    interrupted_end: int | None = None  # of a run that waits for the work of its timers
    number: int | None = None  # of the command that began or continued the run
    earlier_work: set[object] = set()  # noqa: RUF012
    runs = 0
    woke = 0.0  # the real time up to which the framework's own timers have been moved


_state = _State()


def is_running() -> bool:
    """Tell whether `run_for` is in progress."""
    return _state.run_end is not None


def finished_runs() -> int:
    return _state.runs


def obey(message: dict[str, Any], loop: Loop) -> None:
    """Carry out "pause", "resume", "run", "continue" or "stop", and answer."""
    command, refusal = message["command"], None
    _state.number = message["number"]
    if command == "stop":
        _end_run(loop)
    elif (refusal := loop.why_no_clock()) is None:
        timekeeping.install(loop.real_time_modules)
        _end_run(loop)
        _state.woke = time.monotonic()
        now = timekeeping.now()
        timekeeping.set_time(now, stopped=command != "resume")
        if command in ("run", "continue"):
            end = now + round(message["ms"] * 1_000_000) if command == "run" else None
            _state.run_end = end or max(_state.interrupted_end or now, now)
            _state.earlier_work = census.outside_the_loop()
            _postpone(loop, (_state.run_end - now) / NANOSECONDS)
        else:
            _state.is_paused = command == "pause"
    control.send("clock", number=message["number"], refusal=refusal)


def interrupt_for_work(loop: Loop) -> None:
    """End the run if its timers have started work, which a jump would overtake.

    The driver waits for that work, and then has the run continue.
    """
    if is_running() and not census.outside_the_loop() <= _state.earlier_work:
        _state.interrupted_end = _state.run_end
        _end_run(loop)
        control.send("clock", number=_state.number, refusal=None, is_interrupted=True)


def deadline_after(timeout: float | None) -> int | None:
    if timeout is None:
        return None
    # Rounding takes out the error of a subtraction, but a timer must not stay just ahead for ever.
    rounded = round(timeout * 1_000_000) * 1000
    return timekeeping.now() + (rounded or math.ceil(timeout * NANOSECONDS))


def seconds_until(deadline: int | None) -> float | None:
    return None if deadline is None else max(deadline - timekeeping.now(), 0) / NANOSECONDS


def jump(deadline: int | None, loop: Loop, *, sleeps: bool) -> bool:
    """Go to the loop's next timer and return True, or end the run if that lies beyond it."""
    assert _state.run_end is not None
    now, end = timekeeping.now(), _state.run_end
    if not sleeps:
        deadline = min(now + _BLIND_STEP, end) if now < end else None
    is_due = deadline is not None and deadline <= end + _TOLERANCE
    timekeeping.set_time(max(now, deadline if deadline and is_due else end), stopped=True)
    if not is_due:
        _end_run(loop)
    return is_due


def sleep(
    wait: Callable[[float | None], list[Any]], deadline: int | None, loop: Loop
) -> tuple[list[Any], bool]:
    """Call `wait` with a timeout in real time. Return its events, and whether a timer is due."""
    left = seconds_until(deadline)
    if not timekeeping.is_stopped():
        return wait(left), seconds_until(deadline) == 0
    timers = loop.own_timers()
    # For a loop that never sleeps, the time passes between its turns.
    started = _state.woke if left == 0 else time.monotonic()
    first = left if left == 0 else min((timer.left for timer in timers), default=None)
    events = wait(first if first is None else max(first, 0))
    _state.woke = time.monotonic()
    slept = _state.woke - started
    for timer in timers:
        timer.reschedule(max(timer.left - slept, 0))
    return events, first is not None and first <= slept


@contextmanager
def in_real_time(selector: object) -> Iterator[None]:
    """An asyncio loop that does not hold the terminal cannot hear `resume`, so its timers run."""
    asyncio, started = sys.modules.get("asyncio"), time.monotonic()
    loop = asyncio and asyncio._get_running_loop()
    yield
    if loop and getattr(loop, "_selector", None) is selector and timekeeping.is_stopped():
        slept = time.monotonic() - started
        for handle in loop._scheduled:
            handle._when -= slept


def asyncio_timer(loop: Any, handle: Any) -> Timer:
    def reschedule(seconds: float) -> None:
        handle._when = timekeeping.now() / NANOSECONDS + seconds
        heapq.heapify(loop._scheduled)

    return Timer(handle.when() - timekeeping.now() / NANOSECONDS, reschedule)


def why_not_asyncio(loop: Any) -> str | None:
    """Only asyncio's own loop reads `time.monotonic` and sleeps where we can see it."""
    asyncio, kind = sys.modules["asyncio"], type(loop)
    if issubclass(kind, asyncio.SelectorEventLoop) and kind.time is asyncio.BaseEventLoop.time:
        return None
    return f"its asyncio loop is a {kind.__module__}.{kind.__name__}"


def _postpone(loop: Loop, seconds: float) -> None:
    """Otherwise prompt_toolkit's look at the size would cost 7,200 turns for each hour."""
    for timer in loop.own_timers():
        timer.reschedule(max(timer.left + seconds, 0))


def _end_run(loop: Loop) -> None:
    if (end := _state.run_end) is not None:
        _state.run_end, now = None, timekeeping.now()
        _state.runs += 1
        if now < end:
            _postpone(loop, (now - end) / NANOSECONDS)
        timekeeping.set_time(now, stopped=_state.is_paused)
