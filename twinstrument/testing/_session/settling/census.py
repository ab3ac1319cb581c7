"""Take the census of an app: ask each Python that we are in, and read /proc for the rest."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import psutil

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._process import threads
from twinstrument.testing._process.foreground import ReadingThread
from twinstrument.testing._protocol.messages import Activity, ActivityState, CensusReply
from twinstrument.testing._session.settling.limits import Limits
from twinstrument.testing._session.transport import Transport

_RUNNING, _SLEEPING = ActivityState.RUNNING, ActivityState.SLEEPING
_Thread = tuple[int, int]  # a process id, and the system's id of a thread


class Census(NamedTuple):
    activities: list[Activity]
    starts: int = 0  # how many threads and children the app's Pythons have started so far


class Hearsay(NamedTuple):
    readers: list[ReadingThread]  # the threads that wait for the terminal
    is_working: bool  # a main thread runs or sleeps, and no other program could be asking


class CensusTaker:
    """Call its methods with the transport's lock held."""

    def __init__(self, transport: Transport, limits: Limits) -> None:
        self._control, self._process, self._limits = transport.control, transport.process, limits
        self._origins: dict[int, str] = {}
        self._processor_time = (0.0, 0.0)  # how much our Pythons had used, and when

    def glance(self) -> Census:
        """Return what is under way, quickly. It shows when work began, and proves no rest."""
        has_proc = threads.is_available(self._process.leader_pid)
        parents = threads.descendants(self._process.leader_pid) if has_proc else {}
        replies = self._ask(self._limits.census_glance, for_rest=False)
        others = (each for pid in parents if pid not in replies for each in self._of(pid, parents))
        return _joined(replies, others)

    def hearsay(self) -> Hearsay:
        """Return what our Pythons say of themselves, for where the system tells nothing."""
        replies = self._ask(self._limits.census_glance, for_rest=False)
        found = [
            activity
            for pid, reply in replies.items()
            if self._process.is_in_foreground(pid)
            for activity in reply.activities
        ]
        readers = [reader for reader in map(_as_reader, found) if reader is not None]
        is_working = not readers and (
            self._have_computed(replies)
            or any(each.is_main and each.state in (_RUNNING, _SLEEPING) for each in found)
        )
        return Hearsay(readers, is_working and self._parents().keys() <= replies.keys())

    def take(self) -> Census:
        """Return a census in which no hand-off between two threads or processes is lost.

        Within one Python the interpreter's lock makes a census one moment. What lies outside it,
        a call in C or another process, counts as asleep only if the system saw it sleep throughout.
        """
        parents = self._parents()
        replies = self._ask(self._limits.census, for_rest=True)
        unsure = [each for reply in replies.values() for each in reply.activities if each.is_unsure]
        if len(parents) > 1 or parents.keys() != replies.keys() or unsure:
            return self._confirmed(parents, replies)
        return _joined(replies, self._newcomers(parents))

    def _have_computed(self, pids: Iterable[int]) -> bool:
        """Tell whether processes have just used a processor. A thread in a call may be blocked."""
        used, now = 0.0, monotonic()
        for pid in pids:
            with suppress(psutil.Error):
                used += sum(psutil.Process(pid).cpu_times()[:2])
        before, since = self._processor_time
        is_enough = used - before > self._limits.computing
        is_late = now - since > self._limits.quiet
        if is_enough or is_late:
            self._processor_time = used, now
        return is_enough and not is_late

    def _confirmed(self, parents: dict[int, int], first: Mapping[int, CensusReply]) -> Census:
        watched = [(pid, each) for pid in parents for each in threads.threads_of(pid)]
        before = {each: threads.progress_of(*each) for each in watched}
        replies = self._ask(self._limits.census, for_rest=True)
        others = [each for pid in parents if pid not in replies for each in self._of(pid, parents)]
        census = _joined(replies, others)
        earlier = _joined(first, ()).activities

        def confirmed(activity: Activity) -> Activity:
            if activity.state is ActivityState.UNKNOWN:
                activity = self._resolved(activity, parents)
            thread = activity.pid, activity.native_id or 0
            if activity.state is ActivityState.PARKED and activity.is_unsure and thread in before:
                progress = threads.progress_of(*thread)
                if progress is None or progress.is_running or progress != before[thread]:
                    return activity._replace(state=_RUNNING, is_turn=activity.is_in_loop)
            return activity

        activities = [*map(confirmed, census.activities), *self._newcomers(parents)]
        if not threads.is_available(self._process.leader_pid):  # two censuses have to agree
            activities += (each for each in earlier if each.state is _RUNNING)
        return census._replace(activities=activities)

    def _ask(self, seconds: float, *, for_rest: bool) -> dict[int, CensusReply]:
        pids = [pid for pid in self._control.census_pids if not threads.is_stopped(pid)]
        replies = self._control.ask_census(pids, seconds, for_rest=for_rest)
        for pid in set(pids) & set(self._control.census_pids) - replies.keys():
            silent = Activity("process", _RUNNING, _programs(pid), f"silent {pid}", pid=pid)
            replies[pid] = CensusReply(0, [silent], {}, 0)
        for reply in replies.values():
            self._origins |= {int(pid): line for pid, line in reply.children.items()}
        return replies

    def _parents(self) -> dict[int, int]:
        if threads.is_available(self._process.leader_pid):
            return threads.descendants(self._process.leader_pid)
        parents = {}
        for pid in self._process.family():
            with suppress(psutil.Error):
                parents[pid] = psutil.Process(pid).ppid()
        return parents

    def _newcomers(self, parents: Mapping[int, int]) -> list[Activity]:
        """Return the processes that have begun or ended during the census."""
        changed = parents.keys() ^ self._parents().keys()
        return [Activity("process", _RUNNING, _programs(pid), str(pid), pid=pid) for pid in changed]

    def _of(self, pid: int, parents: Mapping[int, int]) -> Iterator[Activity]:
        """Yield the threads of a process that cannot speak for itself."""
        names, ancestor = _programs(pid), parents[pid]
        while ancestor in parents and ancestor != self._process.pid:
            names, ancestor = [*names, *_programs(ancestor)], parents[ancestor]
        process = Activity("process", ActivityState.UNKNOWN, names, f"process {names[0]}", pid=pid)
        process = process._replace(origin=self._origins.get(pid), is_unsure=True)
        if threads.is_available(self._process.leader_pid):
            for thread in threads.threads_of(pid):
                # One thread's heartbeat must not hide another thread's sleep.
                site = process.site + f" thread {thread}" * (thread != pid)
                one = process._replace(site=site, id=str(thread), native_id=thread)
                yield self._resolved(one._replace(is_main=thread == pid), parents)
        elif pid not in parents.values() and "multiprocessing" not in names:
            yield process._replace(state=ActivityState.HIDDEN, id=str(pid))

    def _resolved(self, activity: Activity, family: Iterable[int]) -> Activity:
        """Ask the system about a thread that is in a call which Python cannot see into."""
        pid, thread = activity.pid, activity.native_id
        if thread is None or not threads.is_available(self._process.leader_pid):
            return activity._replace(
                state=ActivityState.PARKED if activity.on_terminal else _RUNNING
            )
        if (progress := threads.progress_of(pid, thread)) is None or progress.is_running:
            return activity._replace(state=_RUNNING)
        try:
            wait = threads.wait_of(pid, thread, family)
        except PermissionError:
            return activity._replace(state=ActivityState.HIDDEN)
        if wait.is_unknown or wait.on_connection:
            state = ActivityState.WAITING
        else:
            state = ActivityState.PARKED if wait.timeout is None else _SLEEPING
        instance = f"{thread}@{progress.switches}" if activity.kind == "process" else None
        return activity._replace(
            state=state, on_terminal=wait.on_terminal, period=wait.timeout, instance=instance
        )


def _as_reader(activity: Activity) -> ReadingThread | None:
    is_parked = activity.state is ActivityState.PARKED or (
        activity.state is ActivityState.UNKNOWN and not activity.is_in_loop  # as in curses
    )
    if activity.kind != "thread":
        return None
    if is_parked and activity.on_terminal and activity.is_unsure:  # as in `input` and `getpass`
        call = "read"
    elif is_parked and (activity.on_terminal or activity.is_in_loop):
        call = "epoll"  # an event loop, whose timeout stands for its timers
    elif activity.state is not _RUNNING and activity.on_terminal and not activity.is_in_loop:
        call = "select"
    else:
        return None
    return ReadingThread(activity.pid, call, activity.period, activity.is_main)


def _joined(replies: Mapping[int, CensusReply], others: Iterable[Activity]) -> Census:
    own = [each for reply in replies.values() for each in reply.activities]
    return Census([*own, *others], sum(reply.starts for reply in replies.values()))


def _programs(pid: int) -> list[str]:
    """Return what `background=` may call a process: its script or module first, if it has one."""
    try:
        process = psutil.Process(pid)
        name, words = process.name(), process.cmdline()
    except psutil.Error:
        return ["a program"]
    program, *arguments = (os.path.basename(word) for word in words or [name])
    if any("from multiprocessing.resource_tracker" in word for word in words):
        return ["multiprocessing", program]
    runs_another = program.startswith(("python", "pypy", "node")) or program.endswith("sh")
    script = next((each for each in arguments if not each.startswith("-")), "")
    is_named = runs_another and script and "-c" not in arguments
    return list(dict.fromkeys([script] * bool(is_named) + [program, name]))
