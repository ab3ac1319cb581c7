"""Note from which of the app's lines each thread and child is started, and which children live."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress
from types import FrameType
from typing import Any
from weakref import WeakKeyDictionary

from twinstrument.channel import audit, detaching
from twinstrument.channel.census.activity import module_of, own_frames, place, stack_of

_SPAWNS = ("subprocess.Popen", "os.fork", "os.posix_spawn", "os.system")

_lines: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
count = 0
"""Of all that were started. One that has ended before a census has been work all the same."""


def watch() -> None:
    for event in ("_thread.start_new_thread", "_thread.start_joinable_thread", *_SPAWNS):
        audit.listen(event, lambda _: _note(sys._getframe(2)))
    if sys.version_info < (3, 12):  # it raises no event for a thread
        start = threading._start_new_thread  # type: ignore[attr-defined]

        def start_new_thread(*arguments: Any) -> object:
            _note(sys._getframe(1))
            return start(*arguments)

        detaching.replace(threading, "_start_new_thread", start_new_thread)


def note_task(task: object) -> None:
    """Note a task that a framework is starting for the app. asyncio has no event for that."""
    _remember(task, stack_of(sys._getframe())[:6])


def of(started: object) -> str | None:
    """Return the line that started a `Thread` or a task."""
    with suppress(TypeError):  # a subclass may not be hashable
        return _lines.get(started)
    return None


def of_children() -> dict[int, str]:
    """Return the line that started each child, by its process id."""
    lines = {getattr(each, "__dict__", {}).get("pid"): line for each, line in _lines.items()}
    return {pid: line for pid, line in lines.items() if type(pid) is int}


def may_have_children() -> bool:
    """Ask the system, without collecting any child's status."""
    if sys.platform != "linux":
        return True
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except OSError as error:
        return not isinstance(error, ChildProcessError)
    return True


def live_children() -> set[int]:
    """Return the children that have not ended, as far as the system tells."""
    children = set(of_children())
    with suppress(OSError):
        for thread in os.listdir("/proc/self/task"):
            with suppress(OSError), open(f"/proc/self/task/{thread}/children", "rb") as file:
                children.update(map(int, file.read().split()))
    return set(filter(_is_alive, children))


def _is_alive(child: int) -> bool:
    try:
        return os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None
    except (OSError, AttributeError):  # macOS has the call from Python 3.13
        return False


def _note(starter: FrameType) -> None:
    global count
    if module_of(starter).startswith("twinstrument."):
        return
    count += 1
    if module_of(starter).startswith(("threading", "subprocess", "multiprocessing")):
        _remember(starter.f_locals.get("self"), stack_of(starter))


def _remember(started: object, frames: list[FrameType]) -> None:
    for frame in own_frames(frames)[:1]:
        with suppress(TypeError):
            _lines[started] = place(frame.f_code, frame.f_lineno)
