"""Find out from Linux's /proc who waits for our terminal's input, behind a local relay too."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from twinstrument.testing._process import readers, threads

MULTIPLEXERS = ("tmux", "screen")

# Indexes into the fields of `stat` that follow the command's name.
_STATE, _GROUP, _TERMINAL, _FOREGROUND = 0, 2, 4, 5
_TTY_INDEX = re.compile(rb"tty-index:\s*(\d+)")
_MOST_RELAYS = 4  # one behind the other


class ReadingThread(NamedTuple):
    """A thread that sleeps until the terminal has input."""

    pid: int
    call: str  # read, select, poll or epoll
    timeout: float | None  # in seconds
    is_main_thread: bool


class Foreground(NamedTuple):
    """What the system says of the processes that own the terminal."""

    readers: Sequence[ReadingThread] = ()
    is_running: bool = False  # some thread of it is on a processor, or could be
    is_known: bool = True  # False where the system does not tell, or not of every thread
    shortest_sleep: float | None = None  # of a main thread that does not wait on the terminal
    is_relayed: bool = False  # the input is passed on, and `readers` are those behind the relay
    remote_relays: frozenset[int] = frozenset()  # processes that pass it on to where we cannot see


class _Thread(NamedTuple):
    pid: int
    folder: str


class _Stat(NamedTuple):
    state: bytes
    group: int
    terminal: int  # the controlling one
    foreground: int  # the group that owns that terminal


class _Wait(NamedTuple):
    thread: _Thread
    stat: _Stat
    call: str  # empty for a sleep
    timeout: float | None
    devices: dict[int, int]  # by descriptor

    @property
    def is_main_thread(self) -> bool:
        return self.thread.folder.endswith(f"/{self.thread.pid}")

    def reads(self, terminal: int) -> bool:
        """tmux's server reads a terminal that is not its own, and so has no turn to wait for."""
        if self.stat.terminal != terminal:
            return terminal in self.devices.values()
        is_open = not {terminal, readers.DEV_TTY}.isdisjoint(self.devices.values())
        return is_open and self.stat.group == self.stat.foreground


def foreground(leader: int, group: int, device: int, *, is_transparent: bool) -> Foreground:
    """Look at those descendants of a process that are in this process group.

    `is_transparent`: the terminal passes output on untouched, as every relay has it do. Only then
    are the other descendants looked at.
    """
    if not threads.is_available(leader):
        return Foreground(is_known=False)
    family = list(_threads(leader))

    def counts(stat: _Stat) -> bool:
        is_elsewhere = stat.terminal != device and stat.foreground in (stat.group, -1)
        return stat.group == group or (is_transparent and is_elsewhere)

    waits, is_known = list[_Wait](), True
    for thread in family:
        try:
            if (stat := _stat(thread)).state == b"S" and counts(stat):
                waits += filter(None, [_wait(thread, stat)])
        except PermissionError:
            is_known = False
        except (OSError, ValueError, IndexError, struct.error):  # it has gone, or moved on
            continue
    found = Foreground(_readers(waits, [device]), is_known=is_known)
    if is_transparent:
        found = _behind_relays(found, waits, {thread.pid for thread in family})
    sleeps = (w.timeout for w in waits if w.is_main_thread and w.timeout is not None)
    # Afterwards, since a reader wakes the thread that it hands input to before it sleeps again.
    is_running = False
    for thread in family:
        with suppress(OSError, IndexError):
            is_running = is_running or ((stat := _stat(thread)).state in b"RD" and counts(stat))
    return found._replace(is_running=is_running, shortest_sleep=min(sleeps, default=None))


def _behind_relays(found: Foreground, waits: Sequence[_Wait], family: set[int]) -> Foreground:
    """A relay waits on our terminal, and on a pseudo-terminal of its own or on a connection."""
    front = {wait.thread.pid for wait in waits if wait.stat.group == wait.stat.foreground}
    passed: set[int] = set()
    for _ in range(_MOST_RELAYS):
        pids = {reader.pid for reader in found.readers} - passed
        inner = [
            device for wait in waits if wait.thread.pid in pids for device in _inner_terminals(wait)
        ]
        if not inner:
            break
        passed |= pids
        found = found._replace(readers=_readers(waits, inner), is_relayed=True)
    # Behind a relay we do not know a terminal's modes, so there only a reader's own wait counts.
    suspects = [
        wait
        for wait in waits
        if (_as_reader(wait) in found.readers if found.is_relayed else wait.thread.pid in front)
    ]
    if remote := frozenset(w.thread.pid for w in suspects if _awaits_connection(w, family)):
        remote |= {reader.pid for reader in found.readers}
        return Foreground(is_known=False, is_relayed=True, remote_relays=remote)
    return found


def _inner_terminals(wait: _Wait) -> Iterator[int]:
    for descriptor, device in wait.devices.items():
        if device == readers.DEV_PTMX:
            with suppress(OSError):
                index = _TTY_INDEX.search(readers.read(f"{wait.thread.folder}/fdinfo/{descriptor}"))
                yield os.makedev(readers.PTS_MAJOR, int(index[1])) if index else -1


def _awaits_connection(wait: _Wait, family: set[int]) -> bool:
    try:  # a Python that we are in has connections to us
        return threads.awaits_connection(
            wait.thread.folder, wait.devices, {*family, os.getpid()}, any_tcp=True
        )
    except OSError:
        return False


def _readers(waits: Sequence[_Wait], terminals: Sequence[int]) -> list[ReadingThread]:
    return [_as_reader(wait) for wait in waits if any(map(wait.reads, terminals))]


def _as_reader(wait: _Wait) -> ReadingThread:
    return ReadingThread(wait.thread.pid, wait.call, wait.timeout, wait.is_main_thread)


def _threads(pid: int) -> Iterator[_Thread]:
    for number in threads.threads_of(pid):
        yield (thread := _Thread(pid, f"{readers.PROC}/{pid}/task/{number}"))
        with suppress(OSError):
            for child in readers.read(f"{thread.folder}/children").split():
                yield from _threads(int(child))


def _stat(thread: _Thread) -> _Stat:
    fields = readers.read(f"{thread.folder}/stat").rpartition(b")")[2].split()
    return _Stat(fields[_STATE], *(int(fields[each]) for each in (_GROUP, _TERMINAL, _FOREGROUND)))


def _wait(thread: _Thread, stat: _Stat) -> _Wait | None:
    folder = thread.folder
    name, arguments = readers.call_of(folder)
    if not (name in readers.WAITS or name in readers.SLEEPS):
        return None
    call = readers.WAITS.get(name, ("",))[0]
    descriptors = readers.awaited(folder, call, arguments) if call else []
    devices = {each: readers.device_of(folder, each) for each in descriptors}
    timeout = readers.timeout_of(folder, name, arguments)
    if readers.call_of(folder) != (name, arguments):  # the descriptors were another call's
        return None
    return _Wait(thread, stat, call, timeout, devices)
