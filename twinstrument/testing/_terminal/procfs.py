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
_LISTENING_CALLS = (b"ep_poll", b"epoll_wait", b"wait_woken", b"tty_read")


class Doing(Enum):
    """What a process's main thread is doing."""

    RUNNING = "running"
    LISTENING = "listening"  # in its event loop, or in a plain read as `input()` is
    DELEGATING = "delegating"  # held up, while another of its threads is in an event loop
    BLOCKED = "blocked"  # in a sleep, or waiting for a lock, a child or a socket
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
    if place in (b"", b"0"):  # it has just woken, or this kernel does not tell
        is_asleep = _stat(f"/proc/{pid}")[:1] == [b"S"] and _read(f"/proc/{pid}/wchan") == place
        return Activity(Doing.UNKNOWN if is_asleep else Doing.RUNNING, None)
    threads = list(_threads(pid))
    if _listens(place):
        main = Doing.LISTENING
    elif any(_listens(_read(f"{thread}/wchan")) for thread in threads):
        main = Doing.DELEGATING
    else:
        main = Doing.BLOCKED
    turns = []
    for thread in threads:
        turns.append(_read(f"{thread}/schedstat"))
        if not (stat := _stat(thread)) or stat[_STATE] in _RUNNABLE:
            return Activity(main, None)
    return Activity(main, tuple(turns))


def _listens(place: bytes) -> bool:
    return any(call in place for call in _LISTENING_CALLS)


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
