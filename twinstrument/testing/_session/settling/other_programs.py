"""Tell timers from sleeps in a program of which only the system's view of its threads is known."""

from __future__ import annotations

from collections.abc import Sequence

from twinstrument.testing._protocol.messages import Activity, ActivityState

_SELECTING = ("select", "poll", "epoll")
_SAME_LENGTH = 0.002  # seconds; a timeout may have been rounded to milliseconds


class OtherPrograms:
    """What the system's view of their threads has shown of programs that take no census."""

    def __init__(self) -> None:
        # Waits that stand for any number of timers, so that a heartbeat hides the rest.
        self.timer_queues: set[str] = set()
        self._first_lengths: dict[str, float] = {}
        self._threads: list[Activity] = []
        self._runtimes: dict[int, set[tuple[int | None, str]]] = {}  # by process

    def on_input(self) -> None:
        """Take the threads that a program keeps busy before its first input for its runtime's."""
        for pid in {each.pid for each in self._threads} - self._runtimes.keys():
            own = (each for each in self._threads if each.pid == pid)
            self._runtimes[pid] = {
                (each.native_id, call)
                for each in own
                if each.state is not ActivityState.PARKED
                for call in ([each.call] if each.call else ["futex", "sleep"])
            }

    def observe(self, activities: Sequence[Activity]) -> list[Activity]:
        """Return the waits that now prove to be queues. A plain poll has always the same length."""
        self._threads = [each for each in activities if each.kind == "process"]
        found = []
        for each in self._threads:
            is_timer = each.call in _SELECTING and (each.on_terminal or self.keeps_timers(each))
            if is_timer and each.period is not None and each.site not in self.timer_queues:
                first = self._first_lengths.setdefault(each.site, each.period)
                if each.call == "epoll" or abs(each.period - first) > _SAME_LENGTH:
                    self.timer_queues.add(each.site)
                    found.append(each)
        return found

    def keeps_timers(self, activity: Activity) -> bool:
        """Tell a side thread that waits for a timer from one that sleeps in an input's work."""
        if activity.kind != "process" or activity.is_main:
            return False
        if activity.call == "epoll" or (runtime := self._runtimes.get(activity.pid)) is None:
            return True
        return (activity.native_id, activity.call) in runtime
