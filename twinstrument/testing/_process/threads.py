"""Find out from Linux's /proc what any program's threads are waiting for."""

from __future__ import annotations

import os
import socket
import stat
import struct
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from twinstrument.testing._process import readers, syscalls

_PARKED_IN = ("wait4", "waitid", "pause", "rt_sigsuspend", "rt_sigtimedwait", "accept", "accept4")
_IN_MILLISECONDS = ("poll", "epoll_wait", "epoll_pwait")
_TIMER_ABSTIME, _FUTEX_WAIT_BITSET, _FUTEX_CLOCK_REALTIME = 1, 9, 256
_TCP_LISTEN = "0A"
# From Linux's sock_diag and unix_diag.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _UDIAG_SHOW_PEER, _UNIX_DIAG_PEER = 4, 20, 4, 2


class Progress(NamedTuple):
    """While it stays the same, and the thread is not running, the thread has not been woken."""

    is_running: bool
    switches: int


class SystemWait(NamedTuple):
    """What a sleeping thread waits for. With no field set, for someone else to begin."""

    is_unknown: bool = False  # a call that is not known to be a wait
    timeout: float | None = None  # in seconds: what is left, or else the whole
    on_terminal: bool = False
    on_connection: bool = False  # to something that is no process of the app's


def is_available(pid: int) -> bool:
    return bool(syscalls.names()) and os.path.exists(f"{readers.PROC}/{pid}/syscall")


def descendants(pid: int) -> dict[int, int]:
    """Return the parent of each process under this one. A zombie is left out."""
    parents: dict[int, int] = {}
    waiting = [pid]
    for parent in waiting:
        for thread in threads_of(parent):
            with suppress(OSError):
                children = readers.read(f"{_folder(parent, thread)}/children").split()
                parents |= dict.fromkeys(map(int, children), parent)
                waiting += map(int, children)
    return {child: parent for child, parent in parents.items() if not _is_zombie(child)}


def threads_of(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"{readers.PROC}/{pid}/task")]
    except OSError:
        return []


def is_stopped(pid: int) -> bool:
    return _state(pid, pid) in (b"T", b"t")


def progress_of(pid: int, thread: int) -> Progress | None:
    """Return None once the thread has ended."""
    try:
        status = readers.read(f"{_folder(pid, thread)}/status")
    except OSError:
        return None
    state = status.partition(b"\nState:")[2].lstrip()[:1]
    switches = status.partition(b"\nvoluntary_ctxt_switches:")[2].split()[:1]
    return None if state in b"ZX" else Progress(state in b"RD", int(b"".join(switches) or 0))


def wait_of(pid: int, thread: int, terminal: int, family: Iterable[int]) -> SystemWait:
    """`terminal` is our device. Raises PermissionError for a process that we may not inspect."""
    folder = _folder(pid, thread)
    try:
        number, *arguments = (int(word, 0) for word in readers.read(f"{folder}/syscall").split())
        name = syscalls.names().get(number, "")
        if name == "restart_syscall":  # it was stopped and resumed, and keeps its arguments
            name = "poll" if b"poll" in readers.read(f"{folder}/wchan") else name
        if name in _PARKED_IN or _state(pid, thread) in (b"T", b"t"):
            return SystemWait()
        timeout = _timeout(folder, name, arguments)
        if name in ("futex", "nanosleep", "clock_nanosleep"):
            return SystemWait(timeout=timeout)
        call = "read" if name in ("recvfrom", "recvmsg") else readers.WAITS.get(name, ("",))[0]
        if not call:
            return SystemWait(is_unknown=True)
        awaited = readers.awaited(folder, call, arguments)
        if any(readers.is_terminal(folder, each, terminal) for each in awaited):
            return SystemWait(timeout=timeout, on_terminal=True)
        paths = [f"{folder}/fd/{each}" for each in awaited]
        links = [os.readlink(path) for path in paths]
        sockets = [int(link[8:-1]) for link in links if link.startswith("socket:[")]
        is_outside = any(_leads_outside(folder, inode, family) for inode in sockets)
        is_outside |= any(  # anyone can write to a named pipe
            link.startswith("/") and stat.S_ISFIFO(os.stat(path).st_mode)
            for path, link in zip(paths, links, strict=True)
        )
        return SystemWait(timeout=timeout, on_connection=is_outside)
    except PermissionError:
        raise
    except (OSError, ValueError, struct.error):  # it is running, or has gone
        return SystemWait(is_unknown=True)


def _folder(pid: int, thread: int) -> str:
    return f"{readers.PROC}/{pid}/task/{thread}"


def _state(pid: int, thread: int) -> bytes:
    try:
        return readers.read(f"{_folder(pid, thread)}/stat").rpartition(b")")[2][1:2]
    except OSError:
        return b"X"


def _is_zombie(pid: int) -> bool:
    return _state(pid, pid) in (b"Z", b"X") and len(threads_of(pid)) <= 1


def _timeout(folder: str, name: str, arguments: list[int]) -> float | None:
    index = {"futex": 3, "nanosleep": 0, "clock_nanosleep": 2}.get(name)
    index = readers.WAITS.get(name, ("", index))[1]
    if index is None:
        return None
    if name in _IN_MILLISECONDS:
        milliseconds = arguments[index] & 0xFFFFFFFF
        return None if milliseconds >> 31 else milliseconds / 1000
    if not arguments[index]:
        return None
    whole, part = struct.unpack("qq", readers.memory(folder, arguments[index], 16))
    seconds: float = whole + part / (1e6 if name == "select" else 1e9)
    if name == "clock_nanosleep" and arguments[1] & _TIMER_ABSTIME:
        return seconds - time.clock_gettime(arguments[0])
    if name == "futex" and arguments[1] & 0x7F == _FUTEX_WAIT_BITSET:
        is_wall = arguments[1] & _FUTEX_CLOCK_REALTIME
        return seconds - time.clock_gettime(
            time.CLOCK_REALTIME if is_wall else time.CLOCK_MONOTONIC
        )
    return seconds


def _leads_outside(folder: str, inode: int, family: Iterable[int]) -> bool:
    """Tell whether a socket is a connection, and no process of the app holds its other end."""
    for table in ("tcp", "tcp6"):
        with suppress(FileNotFoundError):
            for line in readers.read(f"{folder}/net/{table}").decode().splitlines()[1:]:
                if (fields := line.split())[9] == str(inode):
                    return fields[3] != _TCP_LISTEN
    if not (peer := _peer_of(inode)):
        return False
    for pid in family:
        with suppress(OSError):
            descriptors = os.scandir(f"{readers.PROC}/{pid}/fd")
            with descriptors:
                if any(os.readlink(each) == f"socket:[{peer}]" for each in descriptors):
                    return False
    return True


def _peer_of(inode: int) -> int | None:
    """Return the inode at the other end of a Unix socket. Only netlink tells that."""
    request = struct.pack("BBHIIIii", socket.AF_UNIX, 0, 0, 0xFFFF, inode, _UDIAG_SHOW_PEER, -1, -1)
    header = struct.pack("IHHII", 16 + len(request), _SOCK_DIAG_BY_FAMILY, 1, 0, 0)
    with (
        suppress(OSError),
        socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_SOCK_DIAG) as diag,
    ):
        diag.send(header + request)
        reply = diag.recv(4096)
        if struct.unpack_from("H", reply, 4) == (_SOCK_DIAG_BY_FAMILY,) and len(reply) >= 40:
            _, kind, peer = struct.unpack_from("HHI", reply, 32)
            return int(peer) if kind == _UNIX_DIAG_PEER else None
    return None
