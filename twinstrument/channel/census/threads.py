"""Take the census: list each of the app's threads, and the tasks and timers of their loops."""

from __future__ import annotations

import gc
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from time import CLOCK_MONOTONIC, clock_gettime_ns
from types import FrameType
from typing import Any

from twinstrument.channel.census import native, origins
from twinstrument.channel.census.activity import (
    PARKED,
    RUNNING,
    SLEEPING,
    UNKNOWN,
    Activity,
    is_in,
    module_of,
    of_callback,
    of_stack,
    own_frames,
    stack_of,
)
from twinstrument.channel.census.loops import Loops
from twinstrument.channel.census.waits import Wait, wait_of

# What these leave to do in a loop is a frame that is owed, or a hand-off that is under way.
_FRAMEWORKS = ("urwid", "prompt_toolkit", "twinstrument")
_OWN_TIMERS = (*_FRAMEWORKS, "asyncio", "concurrent")

first_thread: dict[int, int] = {}
"""The system's id for the thread that began this process. `threading` keeps a forked one's old."""


def take(loop_thread: int | None, *, is_in_loop: bool, with_native: bool) -> list[Activity]:
    """Return what every thread does. `loop_thread` is the one in which a framework has its loop.

    With `is_in_loop`, that is the caller, and the framework is known to owe nothing.
    """
    known: dict[int, Any] = dict(threading._active)  # type: ignore[attr-defined]
    found: list[Activity] = []
    # First, as a thread that has been started has no frame until it runs.
    for thread in list(threading._limbo):  # type: ignore[attr-defined]
        target = getattr(thread, "_target", None) or type(thread).run
        found.append({"kind": "thread", "state": RUNNING} | of_callback(target))
    ours = []
    for ident, top in _current_frames().items():
        frames = stack_of(top)
        if module_of(frames[-1]) == "twinstrument.channel.socket_thread":
            ours.append(frames[-1].f_locals["self"].native_id)
            continue
        is_loop = ident == loop_thread
        for activity in _of_thread(
            ident, known.get(ident), frames, is_loop, is_loop and is_in_loop
        ):
            library = str(activity.get("library"))
            if activity["kind"] == "timer" and library.startswith(_OWN_TIMERS):
                if is_in_loop and is_loop and library.startswith(_FRAMEWORKS):
                    continue
                if activity.get("due", 0) < 0.5:
                    activity |= {"state": RUNNING, "is_turn": True}
            activity["is_in_loop"] = is_loop
            found.append(activity)
    found += _alarm()
    if with_native:
        found += native.beside([*ours, *(each.get("native_id") for each in found)])
    for activity in found:
        activity.pop("library", None)
    return found


def _alarm() -> Iterator[Activity]:
    """Yield the timer of `signal.alarm` or `signal.setitimer`, if one is set."""
    due, period = signal.getitimer(signal.ITIMER_REAL)
    if due:
        instance = f"{clock_gettime_ns(CLOCK_MONOTONIC) / 1e9 + due:.2f}"
        fields = {"kind": "timer", "state": SLEEPING, "due": due, "period": period or None}
        yield fields | {"instance": instance} | of_callback(signal.getsignal(signal.SIGALRM))


def _of_thread(
    ident: int, thread: Any, frames: Sequence[FrameType], is_loop: bool, is_settled: bool
) -> Iterator[Activity]:
    position = frames[0].f_lasti
    wait = Wait(PARKED) if is_settled else wait_of(frames)
    loops = Loops(frames)
    # A handler that asks the user, or runs an editor, holds its loop up until the next input.
    is_asking = wait.on_process or (wait.on_terminal and wait.watched is None)
    holds_loop = wait.state == PARKED and is_asking and not loops.is_in_loop_code
    if not holds_loop:
        yield from loops.activities
    is_held = is_in(frames[0], "twinstrument.probes.settling", "_wait_for")
    is_idle = loops.is_in_loop_code and (wait.watched is not None or wait.on_terminal or is_held)
    is_idle |= loops.is_asleep_in_c and wait.state == UNKNOWN
    if is_settled or (is_idle and wait.state != RUNNING):
        # A loop's timeout only stands for its timers, which are listed.
        yield from loops.connections(wait.watched or ())
        wait = Wait(PARKED, None, wait.on_terminal, wait.state == UNKNOWN)
    if is_settled and loops.is_woken():
        wait = Wait(RUNNING)
    if not is_settled and (_current_frames().get(ident), frames[0].f_lasti) != (
        frames[0],
        position,
    ):
        wait = Wait(RUNNING)  # it has moved while we looked
    fields: Activity = {
        "kind": "thread",
        "id": str(ident),
        "native_id": first_thread.get(ident) or getattr(thread, "_native_id", None),
        "state": wait.state,
        # In a loop of the app's own, a sleep between two polls is a wait on the terminal.
        "on_terminal": wait.on_terminal or (is_loop and not loops.are_present),
        "is_unsure": wait.is_unsure,
        "is_main": thread is threading.main_thread(),
    }
    if wait.state == PARKED:
        fields["is_turn"] = holds_loop and loops.are_present
        fields["cpu"] = _cpu_of(fields["native_id"]) if not loops.are_present else None
        yield fields
        return
    fields["is_turn"] = wait.state == RUNNING and loops.are_present
    fields["origin"] = origins.of(thread)
    fields |= {"period": wait.period} | of_stack(frames)
    is_timer = isinstance(thread, threading.Timer) and len(frames) == 5  # `run`, and its two waits
    if is_timer and wait.period is not None and is_in(frames[2], "threading", "run"):
        fields |= {"kind": "timer", "id": "", "instance": f"{id(thread)}@{thread._native_id}"}
        fields |= of_callback(thread.function, *thread.args) | {"library": None, "where": None}
    is_named = fields["kind"] == "timer" or own_frames(frames)
    if thread is not None:  # with none of the app's code on its stack, only its name says which
        fields["names"].insert(len(fields["names"]) if is_named else 0, thread.name)
    yield fields


def _current_frames() -> dict[int, FrameType]:
    """Return each thread's innermost frame. Before 3.11.8, a collection in there can deadlock."""
    if sys.version_info >= (3, 11, 8) or not gc.isenabled():
        return sys._current_frames()
    gc.disable()
    try:
        return sys._current_frames()
    finally:
        gc.enable()


def _cpu_of(native_id: int | None) -> int | None:
    """Return a thread's processor time, which shows that it has run between two censuses."""
    if native_id is None or sys.platform != "linux":
        return None
    try:
        return clock_gettime_ns(~native_id << 3 | 6)  # as `pthread_getcpuclockid`, but safe
    except OSError:
        return None
