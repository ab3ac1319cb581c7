"""What `app.clock` needs to know of prompt_toolkit's tasks."""

from __future__ import annotations

import asyncio
from typing import Any

from twinstrument.probes import clock, timekeeping

# A redraw is put off while the loop is busy, and a double click is two clicks in quick succession.
REAL_TIME_MODULES = ("prompt_toolkit.eventloop", "prompt_toolkit.layout.controls")

# `auto_refresh` is not among them: that is the app's own animation.
_OWN_SLEEPERS = {
    "prompt_toolkit.application.application": (
        "redraw_in_future",
        "auto_flush_input",
        "_poll_output_size",
    ),
    "prompt_toolkit.renderer": ("timer", "wait_for_timeout"),
}


def own_timers(loop: Any) -> list[clock.Timer]:
    if clock.why_not_asyncio(loop):
        return []
    handles = [_alarm_of(task) for task in asyncio.all_tasks(loop) if _is_own(task)]
    return [clock.asyncio_timer(loop, handle) for handle in handles if handle is not None]


def waits_for_the_clock(task: asyncio.Task[Any]) -> bool:
    """A completer that is in `asyncio.sleep` does nothing more until the test moves the clock."""
    return timekeeping.is_stopped() and _alarm_of(task) is not None


def has_missed_a_size(poll: asyncio.Task[Any], app: Any) -> bool:
    """Tell whether the task that polls the terminal's size has yet to see the present one.

    It redraws after a resize, and off the main thread nothing else does. It compares each look
    with the last, so it would miss a resize before its first look.
    """
    if (frame := getattr(poll.get_coro(), "cr_frame", None)) is None:
        return False
    size = app.output.get_size()
    return bool(frame.f_locals.get("size", size) != size)


def _is_own(task: asyncio.Task[Any]) -> bool:
    frame = getattr(task.get_coro(), "cr_frame", None)
    sleepers = _OWN_SLEEPERS.get(frame.f_globals.get("__name__"), ()) if frame else ()
    return frame is not None and frame.f_code.co_name in sleepers


def _alarm_of(task: Any) -> asyncio.TimerHandle | None:
    """Return the timer that will wake a task from `asyncio.sleep`, if that is where it is."""
    awaited = task
    while isinstance(awaited, asyncio.Task):
        awaited = awaited._fut_waiter  # type: ignore[attr-defined]
    for handle in getattr(task.get_loop(), "_scheduled", ()):
        wakes = handle._callback is asyncio.futures._set_result_unless_cancelled  # type: ignore[attr-defined]
        if wakes and handle._args[0] is awaited:
            return handle  # type: ignore[no-any-return]
    return None
