"""Decide which of an app's threads, tasks, timers and children are work. There is no I/O here.

Work is what an input has started or woken, until it ends or parks. The launch is an input too, so
everything that is not parked is work, but for the cases in `WorkTracker._is_work`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from twinstrument.testing._protocol.messages import Activity, ActivityState
from twinstrument.testing._session.settling.limits import Limits
from twinstrument.testing._session.settling.other_programs import OtherPrograms
from twinstrument.testing._session.settling.turns import OwedTurns

Label = Callable[[], str]
"""Names a step. It is called late, as an action learns what may be shown of its text as it goes."""


def launch() -> str:
    return "the launch"


class Work(NamedTuple):
    activity: Activity
    started_by: Label


class Exemptions(NamedTuple):
    """What a step and its test say is no work."""

    timeout: float  # of the step, in seconds
    background: Collection[str] = ()
    is_clock_paused: bool = False
    # For `run_for`, which deals with the loop's timers itself: the keys of the work that it found.
    before_run: Collection[str] | None = None


@dataclass
class _Sighting:
    """What one site has done since the last input."""

    first_seen: float
    first_due: float
    instances: set[str | None]
    has_repeated: bool = False


@dataclass
class _SinceInput:
    sightings: dict[str, _Sighting] = field(default_factory=dict)
    work_sites: set[str] = field(default_factory=set)  # since heartbeats last had a turn


class WorkTracker:
    """Remembers what the censuses of one app have shown. Times are in seconds."""

    def __init__(self, limits: Limits, launched_at: float) -> None:
        self._limits, self._launched_at = limits, launched_at
        self._step: Label = launch
        self._since_input = _SinceInput()
        self._activities: Sequence[Activity] = ()
        self._started_by: dict[str, Label] = {}
        self._periods: dict[str, float] = {}  # by site: the longest wait seen there
        self._heartbeats: dict[str, bool] = {}  # by site: whether it is one for good
        self._heartbeat_ids: set[str] = set()
        self._polls: set[str] = set()  # sites where the app's own loop slept before any input
        self._later: set[str] = set()  # timers that were far ahead, however near they come
        self._long_sleeps: set[str | None] = set()  # the instances that `_apart_from_beat` found
        self._programs, self._turns = OtherPrograms(), OwedTurns(limits)
        self._starts, self._cpu = 0, dict[str, int]()
        self.let_go: dict[str, tuple[Work, str]] = {}  # what an input began, and why it is no work

    def on_input(self, step: Label) -> None:
        self._step, self._since_input = step, _SinceInput()
        self._programs.on_input()
        for site in self._programs.timer_queues:
            self._heartbeats.pop(site, None)
        for activity in self._activities:
            if activity.instance is None and activity.on_terminal:  # the input ends that sleep
                self._later.discard(activity.run)
            if activity.is_unmetered or activity.site in self._programs.timer_queues:
                self._heartbeats.pop(activity.site, None)
                self._started_by[activity.key] = step
        self._turns.on_input(self._activities)

    @property
    def activities(self) -> Sequence[Activity]:
        """All that is not parked, by the last census, whether or not it is work."""
        return self._activities

    def beats(self, site: str) -> bool:
        """Tell whether what sleeps at this site has proved to be a heartbeat, and no more."""
        return site in self._heartbeats and site not in self._programs.timer_queues

    @property
    def has_seen_work(self) -> bool:
        """Whether a census has shown any work since the last input, even if it has ended."""
        return bool(self._turns.given_after_work or self._since_input.work_sites)

    def advance(self, seconds: float) -> None:
        """Take note that the app's clock has jumped, so that its timers are that much older."""
        for activity in self._activities:
            if activity.is_in_loop and (seen := self._since_input.sightings.get(activity.site)):
                seen.first_seen -= seconds

    def observe(self, activities: Sequence[Activity], starts: int, now: float) -> None:
        """Take a census. `starts` counts the threads and children that were ever started."""
        since = self._since_input
        parked = [each for each in activities if each.state is ActivityState.PARKED]
        cpu = {each.key: each.cpu for each in parked if each.cpu and not each.is_in_loop}
        has_woken = any(self._cpu.get(key, used) != used for key, used in cpu.items())
        if starts != self._starts or has_woken:  # work that has come and gone between two looks
            since.work_sites.add("")
        self._starts, self._cpu = starts, cpu
        # Another program's timers share one wait. If all were far ahead, what comes next is new.
        for each in self._activities:
            if each.kind == "process" and each.run in self._later:
                self._started_by.pop(each.key, None)
        for each in self._programs.observe(activities):
            self._heartbeats.pop(each.site, None)
            self._started_by[each.key] = self._step
        for key in _joined_by_another(self._activities, activities):
            self._started_by.pop(key, None)
        active = [each for each in activities if each.state is not ActivityState.PARKED]
        self._long_sleeps &= {each.instance for each in active}
        self._activities = [self._apart_from_beat(self._by_period(each)) for each in active]
        # A timer is in no list while it runs, nor is anything of a loop that a handler holds up.
        if not any(each.is_turn for each in activities):
            keys = {each.key for each in self._activities}
            sites = {each.site for each in (*active, *self._activities)}
            self._started_by = {key: by for key, by in self._started_by.items() if key in keys}
            if not any(map(_may_hide_heartbeats, self._activities)):
                self._heartbeats = {
                    s: old for s, old in self._heartbeats.items() if old or s in sites
                }
            self._later &= {each.run for each in self._activities}
        for activity in self._activities:
            self._started_by.setdefault(activity.key, self._step)
            if activity.state is ActivityState.SLEEPING:
                self._note_sleep(activity, now)

    def work(self, exemptions: Exemptions, now: float) -> list[Work]:
        """Return the work that is left, by the last census."""
        since = self._since_input
        left = [each for each in self._activities if self._is_work(each, exemptions)]
        since.work_sites |= {
            each.site for each in left if not (each.is_turn or each.key in self._heartbeat_ids)
        }
        if not left and exemptions.before_run is None:
            left = self._owed_turns(exemptions, now)
        return [self._as_work(each) for each in left]

    def _apart_from_beat(self, activity: Activity) -> Activity:
        """Give a site of its own to a sleep that is too long for its thread's heartbeat.

        The system does not tell where a thread sleeps, and one that polls a queue also does jobs.
        """
        if activity.kind != "process" or activity.is_main or activity.site not in self._heartbeats:
            return activity
        if (activity.wait or 0) > self._periods.get(activity.site, 0) + self._limits.late_sleep:
            self._long_sleeps.add(activity.instance)
        if activity.instance not in self._long_sleeps:
            return activity
        return activity._replace(site=f"{activity.site} job", id=f"{activity.id} job")

    def _by_period(self, activity: Activity) -> Activity:
        """Give a site of its own to a new sleeper that has a heartbeat's code but not its pace."""
        site, key = activity.site, activity.key
        if not activity.has_exact_period or site not in self._heartbeats:
            return activity
        if key in self._heartbeat_ids or self._started_by.get(key, self._step) is launch:
            return activity
        is_like = activity.period == self._periods.get(site)
        return activity if is_like else activity._replace(site=f"{site} every {activity.period}")

    def _as_work(self, activity: Activity) -> Work:
        is_handler = activity.is_main and activity.kind == "thread"
        return Work(activity, self._step if is_handler else self._started_by[activity.key])

    def _is_work(self, activity: Activity, exemptions: Exemptions) -> bool:
        if any(name in exemptions.background for name in activity.names):
            return False
        is_in_run = exemptions.before_run is not None
        if activity.key in (exemptions.before_run or ()):
            return False
        if activity.state is not ActivityState.SLEEPING:
            return True
        due = activity.due if activity.is_in_loop else None
        if due is not None and (is_in_run or (exemptions.is_clock_paused and due > 0)):
            return False
        if activity.site in self._heartbeats or activity.run in self._later:
            return False
        is_launchs = self._started_by[activity.key] is launch
        # The system shows a pool's idle worker in the same wait as most runtimes' sleeps.
        is_side_thread = activity.kind == "process" and not activity.is_main
        may_be_idle = is_side_thread and activity.call != "sleep"
        if (activity.kind == "task" or is_launchs or may_be_idle) and (activity.wait or 0) > max(
            exemptions.timeout, self._limits.timer
        ):
            self._let_go(
                activity,
                f"it sleeps for {round(activity.wait or 0, 1):g} s, past the step's timeout",
            )
            return False
        return True

    def _note_sleep(self, activity: Activity, now: float) -> None:
        limit, site, wait = self._limits.timer, activity.site, activity.wait or 0
        # A loop that polls is parked now and then, which does not make it the next input's work.
        is_poll = activity.kind == "thread" and activity.is_in_loop and activity.on_terminal
        if is_poll and self._step is launch:
            self._polls.add(site)
        is_launchs = self._started_by[activity.key] is launch or site in self._polls
        # A wait on the terminal with a timeout is how other programs keep their timers.
        is_timer = activity.kind in ("timer", "connection") or activity.on_terminal
        is_timer |= self._programs.keeps_timers(activity)
        is_job = activity.instance in self._long_sleeps and activity.call != "epoll"
        if (is_timer and wait > limit and not is_job) or (
            is_launchs and activity.loop and (activity.period or 0) > limit
        ):
            self._later.add(activity.run)
            if activity.kind == "timer":
                self._let_go(
                    activity, f"it is due in {round(wait, 1):g} s, more than {limit:g} s ahead"
                )
            return
        if activity.run not in self._later:  # it may share a heartbeat's function
            self._periods[site] = max(self._periods.get(site, 0), activity.period or wait)
        seen = self._since_input.sightings.setdefault(site, _Sighting(now, now + wait, set()))
        if seen.first_seen == now:
            seen.instances.add(activity.instance)
        elif activity.instance is not None:
            seen.has_repeated |= activity.instance not in seen.instances and (
                activity.due is None or now >= seen.first_due  # it has fired, and was not cancelled
            )
        elif activity.loop:  # a thread's sleeps cannot be told apart, but none lasts so long
            end = seen.first_due if activity.period is not None else seen.first_seen + limit
            seen.has_repeated |= now > end + self._limits.late_sleep
        # It has read an input since, so it has come round, even if its period does not show.
        seen.has_repeated |= site in self._polls and self._step is not launch
        is_old = now - seen.first_seen >= limit
        if activity.is_heartbeat or (seen.has_repeated and is_old and is_launchs):
            self._heartbeats[site] = True
        elif seen.has_repeated and is_old and is_timer:
            if site not in self._heartbeats and (
                activity.kind != "thread" or activity.loop != "for"
            ):
                self._heartbeats[site] = True
                self._let_go(activity, f"it kept setting itself for {limit:g} s")
        elif is_launchs:
            is_launch_old = now - self._launched_at >= limit
            if (seen.has_repeated and (activity.loop != "for" or is_launch_old)) or (
                activity.loop and activity.period is None and activity.kind == "thread" and is_old
            ):
                self._heartbeats.setdefault(site, site in self._polls)
        if site in self._heartbeats and activity.id:
            self._heartbeat_ids.add(activity.key)

    def _let_go(self, activity: Activity, why: str) -> None:
        if (work := self._as_work(activity)).started_by is not launch and activity.defined:
            self.let_go.setdefault(activity.site, (work, why))

    def _owed_turns(self, exemptions: Exemptions, now: float) -> list[Activity]:
        since = self._since_input
        has_worked = bool(since.work_sites - self._heartbeats.keys())
        since.work_sites = set()
        sleepers = [each for each in self._activities if not _is_exempt(each, exemptions)]
        beats = [e for e in sleepers if e.site in self._heartbeats and e.run not in self._later]
        return self._turns.left(
            sleepers, beats, self._periods, alive=self._started_by, has_worked=has_worked, now=now
        )


def _is_exempt(activity: Activity, exemptions: Exemptions) -> bool:
    return (activity.is_in_loop and exemptions.is_clock_paused) or any(
        name in exemptions.background for name in activity.names
    )


def _joined_by_another(before: Sequence[Activity], now: Sequence[Activity]) -> set[str]:
    """Return the keys of new timers that no earlier one of their site has set, as none has run."""
    old, new = (
        {(each.key, each.instance) for each in census if each.kind == "timer"}
        for census in (before, now)
    )
    return {key for key, _ in new - old} & {key for key, _ in old} - {key for key, _ in old - new}


def _may_hide_heartbeats(activity: Activity) -> bool:
    """A timer is in no list while it runs, nor is a connection while its loop is awake."""
    is_loop = activity.kind == "thread" and activity.is_in_loop
    return activity.state is ActivityState.RUNNING or (
        is_loop and activity.state is ActivityState.WAITING
    )
