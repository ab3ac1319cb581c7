"""What Linux tells about the processes that we started. Elsewhere, nothing is known."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

# Indexes into the fields of /proc/PID/stat that follow the command's name.
_STATE, _PARENT, _SESSION, _START_TIME = 0, 1, 3, 19
_RUNNABLE = (b"R", b"D")


class Doing(Enum):
    """What a process's main thread is doing."""

    RUNNING = "running"
    BLOCKED = "blocked"  # in a sleep, or waiting for a child or a pipe: it hears no key
    READING = "reading"  # in a plain read, as `input()` is
    WAITING = "waiting"  # in an event loop, or for another thread
    UNKNOWN = "unknown"


class Activity(NamedTuple):
    main: Doing
    # How often each thread of the process and of its descendants has run, or None while one can.
    # Two equal readings prove that all of them were asleep at once, in between.
    asleep: tuple[bytes, ...] | None


def activity(pid: int) -> Activity:
    if not (stat := _stat(f"/proc/{pid}")):
        return Activity(Doing.UNKNOWN, None)
    if stat[_STATE] in _RUNNABLE or stat[_STATE] == b"Z":
        return Activity(Doing.RUNNING, None)
    place = _read(f"/proc/{pid}/wchan")
    if any(call in place for call in (b"nanosleep", b"do_wait", b"pipe_read")):
        main = Doing.BLOCKED
    elif any(call in place for call in (b"wait_woken", b"tty_read")):
        main = Doing.READING
    else:
        main = Doing.WAITING
    turns = []
    for thread in _threads(pid):
        turns.append(_read(f"{thread}/schedstat"))
        if not (stat := _stat(thread)) or stat[_STATE] in _RUNNABLE:
            return Activity(main, None)
    return Activity(main, tuple(turns))


def start_time(pid: int) -> int | None:
    stat = _stat(f"/proc/{pid}")
    return int(stat[_START_TIME]) if stat else None


def family(leader: int, since: int | None, tag: str) -> set[int]:
    """Find the live processes that a session's leader started, however indirectly.

    A daemon has left both the session and its parent, and is known by the variable it inherited.
    """
    if since is None:
        return set()
    stats = {int(name): _stat(f"/proc/{name}") for name in os.listdir("/proc") if name.isdigit()}
    younger = {
        pid: stat
        for pid, stat in stats.items()
        if stat and int(stat[_START_TIME]) >= since and stat[_STATE] != b"Z"
    }
    found = {
        pid
        for pid, stat in younger.items()
        if int(stat[_SESSION]) == leader or tag.encode() in _read(f"/proc/{pid}/environ")
    }
    while children := {pid for pid, stat in younger.items() if int(stat[_PARENT]) in found} - found:
        found |= children
    return found


def _threads(pid: int) -> Iterator[str]:
    with suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/task"):
            thread = f"/proc/{pid}/task/{name}"
            yield thread
            for child in _read(f"{thread}/children").split():
                yield from _threads(int(child))


def _stat(folder: str) -> list[bytes]:
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    """Return a file's content, or nothing once its process has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""
