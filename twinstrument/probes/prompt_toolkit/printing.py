"""Tell whether `patch_stdout` still holds text that a command, or a run of the clock, printed.

It writes from a thread, at most five times a second, so the text can come after the next prompt.
What the app prints later is not waited for: a thread that logs would never let it settle.
"""

from __future__ import annotations

import dis
import sys
import threading
from functools import cache
from types import CodeType
from typing import Any

from twinstrument.probes import clock

_THREAD_NAME = "patch-stdout-flush-thread"


class Printing:
    """One for each application."""

    def __init__(self) -> None:
        self._run: object = None
        self._enter_key: object = None
        self._clock_runs = 0
        self._awaited: list[tuple[threading.Thread, Any, int]] = []  # with a queue, and a count

    def is_pending(self, app: Any) -> bool:
        """Call this when the loop is about to sleep."""
        keys = app.key_processor._previous_key_sequence
        is_new_enter = keys is not self._enter_key and keys and keys[-1].key == "c-m"
        has_run_clock = self._clock_runs != clock.finished_runs()
        if app.future is not self._run or is_new_enter or has_run_clock:
            self._clock_runs = clock.finished_runs()
            self._run, self._enter_key = app.future, keys
            self._awaited = [
                (thread, proxy._flush_queue, proxy._flush_queue.unfinished_tasks)
                for thread in threading.enumerate()
                if thread.name == _THREAD_NAME
                and (proxy := getattr(getattr(thread, "_target", None), "__self__", None))
            ]
        if not self._awaited:
            return False
        self._awaited = [each for each in self._awaited if _holds_text(app, *each)]
        return bool(self._awaited) or bool(getattr(app.loop, "_ready", None))


def _holds_text(app: Any, thread: threading.Thread, queue: Any, count: int) -> bool:
    """`count` items had been put when the prompt came. Nobody calls the queue's `task_done`."""
    with queue.mutex:
        waiting = list(queue.queue)[: max(count - (queue.unfinished_tasks - len(queue.queue)), 0)]
    if any(waiting):
        return thread.is_alive()  # writing it will wake the loop
    frame = sys._current_frames().get(thread.ident or 0)
    if frame is None or frame.f_code.co_name == "wait":
        return False
    if frame.f_lineno in _sleeping_lines(frame.f_code):
        return False
    app.loop.call_soon_threadsafe(int)  # it may write past the loop, so come back to look
    return True


@cache
def _sleeping_lines(code: CodeType) -> frozenset[int | None]:
    steps = dis.get_instructions(code)
    return frozenset(s.positions.lineno for s in steps if s.positions and s.argval == "sleep")
