"""What `app.clock` needs to know of urwid's event loops."""

from __future__ import annotations

from functools import partial
from typing import Any

from twinstrument.probes import clock

REAL_TIME_MODULES = ("urwid.display", "urwid.vterm")


def _is_a(event_loop: object, name: str) -> bool:
    kinds = type(event_loop).__mro__
    return any(kind.__name__ == name and kind.__module__.startswith("urwid.") for kind in kinds)


def why_no_clock(main_loop: Any) -> str | None:
    if main_loop is None:
        return "it runs no urwid MainLoop"
    event_loop = main_loop.event_loop
    if _is_a(event_loop, "AsyncioEventLoop"):
        return clock.why_not_asyncio(event_loop._loop)
    if _is_a(event_loop, "SelectEventLoop"):
        return None
    return f"its event loop is a {type(event_loop).__name__}"


def own_timers(main_loop: Any) -> list[clock.Timer]:
    """The wait for the rest of an escape sequence, and the one for a resize to end."""
    if why_no_clock(main_loop):
        return []
    event_loop, timers = main_loop.event_loop, []
    for owner, name in ((main_loop.screen, "_input_timeout"), (main_loop, "_resize_alarm")):
        if (handle := getattr(owner, name, None)) is None:
            continue
        if _is_a(event_loop, "AsyncioEventLoop"):
            if handle._scheduled and not handle.cancelled():
                timers.append(clock.asyncio_timer(event_loop._loop, handle))
        elif handle in event_loop._alarms:
            reschedule = partial(_reschedule, event_loop, owner, name)
            timers.append(clock.Timer(handle[0] - _time_of(event_loop), reschedule))
    return timers


def _time_of(event_loop: Any) -> float:
    """Releases differ in which function of `time` their alarms go by."""
    handle = event_loop.alarm(0, lambda: None)
    event_loop.remove_alarm(handle)
    return float(handle[0])


def _reschedule(event_loop: Any, owner: object, name: str, seconds: float) -> None:
    handle = getattr(owner, name)
    if handle is not None and event_loop.remove_alarm(handle):
        setattr(owner, name, event_loop.alarm(seconds, handle[2]))
