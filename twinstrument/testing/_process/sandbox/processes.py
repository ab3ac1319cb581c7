"""Decide which processes a sandboxed app may signal or adjust: only its own."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from twinstrument.testing._process.sandbox import seccomp
from twinstrument.testing._process.sandbox.caller import Caller
from twinstrument.testing._process.sandbox.denials import Denied

_SIGNALLING = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
_SCHEDULING = ("sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler")
# These take a kind of target first. Each has its numbers for a process and for a group.
_PRIORITIES = {"setpriority": (0, 1), "ioprio_set": (1, 2)}
# Any process of the user may share these objects, and nothing says whose one is.
_SHARED = ("shmat", "shmctl", "msgsnd", "msgrcv", "msgctl", "semop", "semtimedop", "semctl")
HELD = {
    **dict.fromkeys((*_SIGNALLING, "pidfd_send_signal", *_PRIORITIES, *_SHARED, "mq_unlink"), ()),
    **{name: [seccomp.is_not(0, 0)] for name in (*_SCHEDULING, "prlimit64")},
}


class ProcessRules:
    """The processes of one sandbox: the descendants of its session's leader."""

    def __init__(self, leader: int) -> None:
        self._leader = leader

    def check(self, name: str, caller: Caller) -> None:
        """Raise Denied if the call would reach another process."""
        if name in (*_SHARED, "mq_unlink"):
            raise Denied(f"use System V or POSIX IPC ({name})")
        if name == "prlimit64" and not caller.arguments[2]:  # it only reads
            return
        verb = "signal" if name in (*_SIGNALLING, "pidfd_send_signal") else "adjust"
        if (target := _target(name, caller)) == -1:
            raise Denied(f"{verb} every process", error=errno.EPERM)
        for pid in _members(-target) if target < 0 else filter(None, [target]):
            with suppress(FileNotFoundError, ProcessLookupError):  # the kernel will say so
                if not self._is_own(pid):
                    raise Denied(f"{verb} process {pid}", error=errno.EPERM)

    def _is_own(self, pid: int) -> bool:
        while pid > 1:
            pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
            if pid == self._leader:
                return True
        return False


def _target(name: str, caller: Caller) -> int:
    """Return a call's target as `kill` takes it: 0 is the caller's own, and a group is negative."""
    first = caller.integer(0)
    if name == "pidfd_send_signal":  # it takes a pidfd, or a process's folder in /proc
        return max(int(caller.described(first, "Pid") or caller.resolve("", first).name), 0)
    if name in _PRIORITIES:
        process, group = _PRIORITIES[name]
        return {process: caller.integer(1), group: -caller.integer(1)}.get(first, -1)
    return first


def _members(group: int) -> Iterator[int]:
    for pid in psutil.pids():
        with suppress(ProcessLookupError):
            if os.getpgid(pid) == group:
                yield pid
