"""Find the processes that we started, in Linux's /proc. Elsewhere, nothing is known."""

from __future__ import annotations

import os
from glob import glob

# Indexes into the fields of /proc/PID/stat that follow the command's name.
_STATE, _PARENT, _SESSION, _START_TIME = 0, 1, 3, 19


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


def descendants(pid: int) -> dict[int, str]:
    """Return the name of each live process under this one that has not left its session."""
    found: dict[int, str] = {}
    session, waiting = _stat(f"/proc/{pid}")[_SESSION : _SESSION + 1], [pid]
    while waiting:
        for listing in glob(f"/proc/{waiting.pop()}/task/*/children"):
            for child in map(int, _read(listing).split()):
                stat = _stat(f"/proc/{child}")
                if stat and stat[_STATE] != b"Z" and [stat[_SESSION]] == session:
                    found[child] = _read(f"/proc/{child}/comm").decode(errors="replace").strip()
                    waiting.append(child)
    return found


def _stat(folder: str) -> list[bytes]:
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    """Return a file's content, or nothing once its process has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""
