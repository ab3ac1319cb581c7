"""Stand in for the alarm that a program may have set, and that the system does not show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from twinstrument.testing._process import alarms, threads
from twinstrument.testing._protocol.messages import Activity, ActivityState


class _Run(NamedTuple):
    """When a process was first seen to have run, after some input."""

    progress: Sequence[threads.Progress | None]
    after: object
    seen_at: float


class UnseenAlarms:
    """A process sets an alarm only while it runs, so one that an input has not woken has none."""

    def __init__(self, longest: float) -> None:
        """`longest` is how far ahead a timer may be due and still be work, in seconds."""
        self._longest = longest
        self._runs: dict[int, _Run] = {}

    def of(self, own: Sequence[Activity], last_input: object, now: float) -> list[Activity]:
        """Return the timer, if any, of the process that has these threads."""
        pid, reads_terminal = own[0].pid, any(each.on_terminal for each in own)
        if not alarms.may_be_set(pid, reads_terminal=reads_terminal):
            return []
        progress = [threads.progress_of(pid, each.native_id or pid) for each in own]
        run = self._runs.get(pid)
        if run is None or (run.after is not last_input and run.progress != progress):
            run = _Run(progress, last_input, now)
        self._runs[pid] = run._replace(progress=progress)
        if (due := run.seen_at + self._longest - now) <= 0:
            return []
        names, site = ["SIGALRM", *own[0].names], f"alarm {pid} {run.seen_at}"
        return [
            Activity("timer", ActivityState.SLEEPING, names, site, instance="", pid=pid)._replace(
                due=due, is_unmetered=True
            )
        ]
