"""Say which heartbeats have to run once more before a rest, as they may yet show a result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from twinstrument.testing._protocol.messages import Activity
from twinstrument.testing._session.settling.limits import Limits

_MOST_AFTER_WORK = 2  # each turn of a heartbeat may start work of its own


class OwedTurns:
    """Remembers the turns that are awaited, and those that were given since the last input."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._timer_counts = Counter[str]()  # by a heartbeat's site, at the last rest
        self.on_input(())

    def on_input(self, activities: Sequence[Activity]) -> None:
        self.given_after_work, self._is_first_rest = 0, True
        self._periods_before = {each.key: each.period for each in activities}
        self._awaited: list[tuple[Activity, float]] = []  # each with its due time

    def left(
        self,
        sleepers: Sequence[Activity],
        beats: Sequence[Activity],
        periods: Mapping[str, float],
        *,
        alive: Collection[str],
        has_worked: bool,
        now: float,
    ) -> list[Activity]:
        """Return those whose turn is still to come, of an app that has no work left.

        `beats` are the heartbeats among the `sleepers`, and `periods` has theirs by site. `alive`
        has the keys of all that has not ended. `has_worked` is about the time since the last call.
        """
        owed = [*self._crowded(beats), *self._rescheduled(sleepers)]
        # Apps poll for a worker's result with a timer, and paint at the next tick of a frame clock.
        if (has_worked and self.given_after_work < _MOST_AFTER_WORK) or self._is_first_rest:
            longest = self._limits.polling_period if has_worked else self._limits.frame_period
            owed += (each for each in beats if periods.get(each.site, 0) <= longest)
            self.given_after_work += has_worked
        self._is_first_rest = False
        pending = {(each.site, each.instance) for each in sleepers}
        self._awaited = [
            (each, due)
            for each, due in (*self._awaited, *((each, now + (each.wait or 0)) for each in owed))
            if each.key in alive
            and ((each.site, each.instance) in pending if each.instance else now < due)
        ]
        return [each._replace(is_turn=True) for each, _ in self._awaited]

    def _crowded(self, beats: Sequence[Activity]) -> list[Activity]:
        """Return the timers of each heartbeat that has got company since the last call.

        One function may serve both a clock and a timer that shows a result.
        """
        timers = [each for each in beats if each.kind == "timer"]
        before, counts = self._timer_counts, Counter(each.site for each in timers)
        self._timer_counts = counts
        return [each for each in timers if counts[each.site] > max(before[each.site], 1)]

    def _rescheduled(self, sleepers: Sequence[Activity]) -> list[Activity]:
        """Return, once, each sleeper whose timeout has changed since the input, and is near.

        A scheduler sleeps at one line for all its jobs, so only that shows that it has a new one.
        """
        changed = [
            each
            for each in sleepers
            if each.has_exact_period
            and self._periods_before.get(each.key, each.period) != each.period
            and (each.wait or 0) <= self._limits.timer
        ]
        for each in changed:
            self._periods_before.pop(each.key, None)
        return changed
