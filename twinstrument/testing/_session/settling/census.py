"""Take the census of an app: ask each Python that we are in, and read /proc for the rest."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._process import commands, threads
from twinstrument.testing._process.foreground import MULTIPLEXERS, ReadingThread
from twinstrument.testing._protocol.control import CensusRequest
from twinstrument.testing._protocol.messages import Activity, ActivityState, CensusReply
from twinstrument.testing._session.settling.alarms import UnseenAlarms
from twinstrument.testing._session.settling.limits import Limits
from twinstrument.testing._session.transport import Transport

_RUNNING, _SLEEPING = ActivityState.RUNNING, ActivityState.SLEEPING
_Progress = Mapping[tuple[int, int], threads.Progress | None]  # by process id and thread id
_Begun = tuple[dict[int, int], _Progress | None, CensusRequest]  # with what was seen before it
_MOST_UNANSWERED = 64  # requests, whose answer from the app's loop may be still to come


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
        self._transport, self._alarms = transport, UnseenAlarms(limits.timer)
        self._origins: dict[int, str] = {}
        self._childless: list[int] = []  # the app's one process, if its last census said so
        self._begun: _Begun | None = None
        self._needs_system = False  # by the last census, which the next is likely to resemble
        self._before: dict[int, _Progress] = {}  # by the number of the request that followed
        self._processor_time = (0.0, 0.0)  # how much our Pythons had used, and when

    def glance(self) -> Census:
        """Return what is under way, quickly. It shows when work began, and proves no rest."""
        replies = self._ask(self._limits.census_glance, for_rest=False)
        has_proc = threads.is_available(leader := self._process.leader_pid)
        parents = self._alone() or (threads.descendants(leader) if has_proc else {})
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

    @contextmanager
    def ahead(self) -> Iterator[None]:
        """Have the app answer meanwhile, for a `take` inside the context. A later one asks anew."""
        self._begun = None if self._needs_system else self._begin()
        try:
            yield
        finally:
            self._begun = None

    def take(self) -> Census:
        """Return a census in which no hand-off between two threads or processes is lost.

        A Python sees for itself that a thread has moved. What it cannot see, a call in C or another
        process, counts as asleep only if the system saw it sleep from before the request until now.
        """
        (parents, before, request), self._begun = self._begun or self._begin(), None
        was_childless, replies = self._childless, self._replies(request, self._limits.census)
        if was_childless and not self._childless:  # its children have not been looked for
            return self.take()
        is_unsure = any(each.is_unsure for reply in replies.values() for each in reply.activities)
        self._needs_system = is_unsure or len(parents) > 1 or parents.keys() != replies.keys()
        if not self._needs_system:
            return _joined(replies, () if self._alone() else self._changed(parents, replies))
        if before is None or (before := self._before_oldest(replies, before)) is None:
            return self.take()
        return self._confirmed(parents, replies, before)

    def _begin(self) -> _Begun:
        parents = self._alone() or self._parents()
        before = self._progress(parents) if self._needs_system else None
        return parents, before, self._request(for_rest=True)

    def _alone(self) -> dict[int, int]:
        """Return the app's process if the leader has no other, and it last had no child."""
        leader = self._process.leader_pid
        is_alone = self._childless and threads.children_of_leader(leader) == self._childless
        return dict.fromkeys(self._childless, leader) if is_alone else {}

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

    def _progress(self, pids: Iterable[int]) -> _Progress:
        watched = [(pid, each) for pid in pids for each in threads.threads_of(pid)]
        return {each: threads.progress_of(*each) for each in watched}

    def _before_oldest(
        self, replies: Mapping[int, CensusReply], before_last: _Progress
    ) -> _Progress | None:
        """Return what was seen before all the replies. A loop's answers an earlier request."""
        for reply in replies.values():
            if not reply.is_from_loop:
                self._before[reply.number] = before_last
        for number in list(self._before)[:-_MOST_UNANSWERED]:
            del self._before[number]
        late = [reply.number for reply in replies.values() if reply.is_from_loop]
        return self._before.get(min(late)) if late else before_last

    def _confirmed(
        self, parents: dict[int, int], replies: Mapping[int, CensusReply], before: _Progress
    ) -> Census:
        has_proc = threads.is_available(self._process.leader_pid)
        others = [each for pid in parents if pid not in replies for each in self._of(pid, parents)]
        if not has_proc:  # two censuses have to agree
            others += (each for each in _joined(replies, ()).activities if each.state is _RUNNING)
            replies = self._ask(self._limits.census, for_rest=True)
        census = _joined(replies, others)

        def confirmed(activity: Activity) -> Activity:
            if activity.state is ActivityState.UNKNOWN:
                activity = self._resolved(activity, parents)
            if activity.state is not ActivityState.PARKED or not (has_proc and activity.native_id):
                return activity
            # Two Pythons answer at two moments, and one may hand work to the other in between.
            is_restless = activity.is_in_loop and replies[activity.pid].is_from_loop
            if activity.is_unsure or (len(replies) > 1 and not is_restless):
                progress = threads.progress_of(*(thread := (activity.pid, activity.native_id)))
                if progress is None or progress.is_running or progress != before.get(thread):
                    return activity._replace(state=_RUNNING, is_turn=activity.is_in_loop)
            return activity

        activities = [*map(confirmed, census.activities), *self._changed(parents, replies)]
        return census._replace(activities=activities)

    def _ask(self, seconds: float, *, for_rest: bool) -> dict[int, CensusReply]:
        return self._replies(self._request(for_rest=for_rest), seconds)

    def _request(self, *, for_rest: bool) -> CensusRequest:
        pids = [pid for pid in self._control.census_pids if not threads.is_stopped(pid)]
        return self._control.request_census(pids, for_rest=for_rest)

    def _replies(self, request: CensusRequest, seconds: float) -> dict[int, CensusReply]:
        replies = self._control.await_census(request, seconds)
        for pid in set(request.pids) & set(self._control.census_pids) - replies.keys():
            silent = Activity("process", _RUNNING, _programs(pid), f"silent {pid}", pid=pid)
            replies[pid] = CensusReply(0, [silent], {}, 0)
        for reply in replies.values():
            self._origins |= {int(pid): line for pid, line in reply.children.items()}
        is_childless = len(replies) == 1 and all(each.is_childless for each in replies.values())
        self._childless = list(replies) * is_childless
        return replies

    def _parents(self) -> dict[int, int]:
        if threads.is_available(self._process.leader_pid):
            return threads.descendants(self._process.leader_pid)
        parents = {}
        for pid in self._process.family():
            with suppress(psutil.Error):
                parents[pid] = psutil.Process(pid).ppid()
        return parents

    def _changed(
        self, parents: Mapping[int, int], replies: Mapping[int, CensusReply]
    ) -> list[Activity]:
        """Return the processes that have begun or ended during the census.

        A child may have lived only between two of our looks, and left an answer after the reply.
        """
        changed = parents.keys() ^ self._parents().keys()
        children = {pid for reply in replies.values() for pid in reply.live_children}
        changed |= set(filter(_has_ended, children - parents.keys()))
        return [Activity("process", _RUNNING, _programs(pid), str(pid), pid=pid) for pid in changed]

    def _of(self, pid: int, parents: Mapping[int, int]) -> Iterator[Activity]:
        """Yield the threads of a process that cannot speak for itself, and its alarm."""
        names, ancestor = _programs(pid), parents[pid]
        is_multiplexer = any(name in MULTIPLEXERS for name in names)
        origin = self._origins.get(pid)
        while ancestor in parents and ancestor != self._process.pid:
            origin = origin or self._origins.get(ancestor)
            names, ancestor = [*names, *_programs(ancestor)], parents[ancestor]
        # A script that keeps running `sleep` must not hide a `sleep` that another line has started.
        site = f"process {' '.join(names)} {origin}"
        process = Activity("process", ActivityState.UNKNOWN, names, site, pid=pid)
        process = process._replace(
            origin=origin, is_unsure=True, is_launched=pid == self._process.pid
        )
        if threads.is_available(self._process.leader_pid):
            own = []
            for thread in threads.threads_of(pid):
                # One thread's heartbeat must not hide another thread's sleep.
                site = process.site + f" thread {thread}" * (thread != pid)
                one = process._replace(site=site, id=str(thread), native_id=thread)
                one = self._resolved(one._replace(is_main=thread == pid), parents)
                if is_multiplexer and (one.period or 0) > self._limits.deferred_drawing:
                    one = one._replace(state=ActivityState.PARKED)  # until it names a window anew
                own.append(one)
                yield one if one.is_main or one.state is ActivityState.PARKED else _named(one)
            if own:
                yield from self._alarms.of(own, self._transport.last_input, monotonic())
        elif not (pid in parents.values() or "multiprocessing" in names or _is_stopped(pid)):
            yield self._hidden(process._replace(id=str(pid)), parents)

    def _hidden(self, activity: Activity, parents: Mapping[int, int]) -> Activity:
        """Such a process may be waiting at a prompt, unless it is a shell's background job.

        A job is known by its last descendants, as sudo gives the terminal away to its shell.
        """
        pid, is_job = activity.pid, False
        with suppress(OSError):
            is_in_session = os.getsid(pid) == os.getsid(self._process.pid)
            is_leaf = pid not in parents.values()
            is_job = is_in_session and is_leaf and not self._process.is_in_foreground(pid)
        return activity._replace(state=ActivityState.HIDDEN, on_terminal=not is_job)

    def _resolved(self, activity: Activity, parents: Mapping[int, int]) -> Activity:
        """Ask the system about a thread that is in a call which Python cannot see into."""
        pid, thread = activity.pid, activity.native_id
        if thread is None or not threads.is_available(self._process.leader_pid):
            return activity._replace(
                state=ActivityState.PARKED if activity.on_terminal else _RUNNING
            )
        if (progress := threads.progress_of(pid, thread)) is None or progress.is_running:
            return activity._replace(state=_RUNNING)
        try:
            wait = threads.wait_of(pid, thread, parents, self._control.descriptors())
        except PermissionError:
            return self._hidden(activity, parents)
        is_brief = wait.timeout is not None and wait.timeout <= self._limits.switch_interval
        awaits_interpreter = activity.kind == "thread" and wait.call == "futex" and is_brief
        if awaits_interpreter or (wait.is_unknown and threads.progress_of(pid, thread) != progress):
            return activity._replace(state=_RUNNING)
        if wait.is_unknown or wait.on_connection:
            state = ActivityState.WAITING
        else:
            state = ActivityState.PARKED if wait.timeout is None else _SLEEPING
        instance = f"{thread}@{progress.switches}" if activity.kind == "process" else None
        return activity._replace(
            state=state,
            on_terminal=wait.on_terminal,
            period=wait.timeout,
            instance=instance,
            call=wait.call,
        )


def _named(thread: Activity) -> Activity:
    """Let `background=` name one thread of another program, if that has given it a name."""
    name = threads.name_of(thread.pid, thread.native_id or 0)
    if not name or name in thread.names:
        return thread
    return thread._replace(names=[name, *thread.names], is_launched=False)


def _is_stopped(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    except psutil.Error:
        return False


def _has_ended(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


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
    program = os.path.basename(words[0]) if words else name
    if any("from multiprocessing.resource_tracker" in word for word in words):
        return ["multiprocessing", program]
    script = os.path.basename(commands.script_of(program, words[1:]))
    return list(dict.fromkeys(filter(None, [script, program, name])))
