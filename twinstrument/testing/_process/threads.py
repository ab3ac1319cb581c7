"""Find out from Linux's /proc what any program's threads are waiting for."""

from __future__ import annotations

import os
import socket
import stat
import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from twinstrument.channel.census.descriptors import FIRST_EPHEMERAL_PORT
from twinstrument.testing._process import readers, syscalls

_PARKED_IN = ("wait4", "waitid", "pause", "rt_sigsuspend", "rt_sigtimedwait", "accept", "accept4")
_ESTABLISHED, _TCP_LISTEN = "01", "0A"
_IPV4_AND_PORT = len("0100007F:1F90")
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
    call: str = ""  # sleep, futex, read, select, poll or epoll
    on_terminal: bool = False
    on_connection: bool = False  # to something that is no process of the app's


def is_available(pid: int) -> bool:
    return bool(syscalls.names()) and os.path.exists(f"{readers.PROC}/{pid}/syscall")


def children_of_leader(leader: int) -> list[int]:
    try:
        return list(map(int, readers.read(f"{_folder(leader, leader)}/children").split()))
    except OSError:
        return []


def descendants(leader: int) -> dict[int, int]:
    """Return the parent of each process under a session's leader. A zombie is left out."""
    parents: dict[int, int] = {}
    waiting = [leader]
    for parent in waiting:
        for thread in [leader] if parent == leader else threads_of(parent):  # it has only one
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


def name_of(pid: int, thread: int) -> str:
    try:
        return readers.read(f"{_folder(pid, thread)}/comm").decode(errors="replace").strip()
    except OSError:
        return ""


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


def wait_of(pid: int, thread: int, family: Iterable[int], ours: Iterable[int] = ()) -> SystemWait:
    """Raises PermissionError for a process that we may not inspect.

    `ours` are the driver's sockets to the app, whose other ends its loop may sleep on.
    """
    folder = _folder(pid, thread)
    try:
        name, arguments = readers.call_of(folder)
        if name in _PARKED_IN or _state(pid, thread) in (b"T", b"t"):
            return SystemWait()
        timeout = readers.timeout_of(folder, name, arguments)
        if name in readers.SLEEPS:
            return SystemWait(timeout=timeout, call="futex" if name == "futex" else "sleep")
        if name not in readers.WAITS:
            return SystemWait(is_unknown=True)
        call = readers.WAITS[name][0]
        awaited = readers.awaited(folder, call, arguments)
        timeouts = [timeout, *(readers.timer_of(folder, each) for each in awaited)]
        timeout = min((each for each in timeouts if each is not None), default=None)
        on_terminal = any(_is_terminal(readers.device_of(folder, each)) for each in awaited)
        paths = [f"{folder}/fd/{each}" for each in awaited]
        probes = {f"socket:[{_peer_of(os.fstat(each).st_ino)}]" for each in ours if on_terminal}
        own = [each for each in awaited if os.readlink(f"{folder}/fd/{each}") not in probes]
        is_outside = awaits_connection(folder, own, family) or (
            not on_terminal and any(map(_is_named_pipe, paths))  # anyone can write to one
        )
        return SystemWait(False, timeout, call if awaited else "sleep", on_terminal, is_outside)
    except PermissionError:
        raise
    except (OSError, ValueError, struct.error):  # it is running, or has gone
        return SystemWait(is_unknown=True)


def awaits_connection(
    folder: str, descriptors: Iterable[int], family: Iterable[int], *, any_tcp: bool = False
) -> bool:
    """Tell whether one of a thread's descriptors is a socket that leads outside the family.

    With `any_tcp`, a TCP connection counts wherever it leads.
    """
    links = (os.readlink(f"{folder}/fd/{each}") for each in descriptors)
    sockets = (int(link[8:-1]) for link in links if link.startswith("socket:["))
    return any(_leads_outside(folder, inode, family, any_tcp) for inode in sockets)


def _is_terminal(device: int) -> bool:
    """Ours, or the one behind a relay."""
    return device == readers.DEV_TTY or os.major(device) == readers.PTS_MAJOR


def _is_named_pipe(path: str) -> bool:
    return os.readlink(path).startswith("/") and stat.S_ISFIFO(os.stat(path).st_mode)


def _folder(pid: int, thread: int) -> str:
    return f"{readers.PROC}/{pid}/task/{thread}"


def _state(pid: int, thread: int) -> bytes:
    try:
        return readers.read(f"{_folder(pid, thread)}/stat").rpartition(b")")[2][1:2]
    except OSError:
        return b"X"


def _is_zombie(pid: int) -> bool:
    return _state(pid, pid) in (b"Z", b"X") and len(threads_of(pid)) <= 1


def _leads_outside(folder: str, inode: int, family: Iterable[int], any_tcp: bool) -> bool:
    """Tell whether a socket is a connection, and no process of the app holds its other end."""
    tcp = _sockets(folder, "tcp")
    if own := tcp.get(inode):
        # An IPv6 socket ends in the digits of the IPv4 address that it stands for.
        ends = own[2][-_IPV4_AND_PORT:], own[1][-_IPV4_AND_PORT:]
        peers = (
            number for number, row in tcp.items() if all(map(str.endswith, (row[1], row[2]), ends))
        )
        return own[3] != _TCP_LISTEN and (any_tcp or not any(_holds(family, p) for p in peers))
    if own := _sockets(folder, "udp").get(inode):
        return _is_udp_client(own)
    peer = _peer_of(inode)
    return bool(peer and not _holds(family, peer))


def _sockets(folder: str, protocol: str) -> dict[int, list[str]]:
    """Return the fields of each socket's line in the system's tables, by inode."""
    rows: list[list[str]] = []
    for table in (protocol, f"{protocol}6"):
        with suppress(FileNotFoundError):
            rows += map(str.split, readers.read(f"{folder}/net/{table}").decode().splitlines()[1:])
    return {int(row[9]): row for row in rows}


def _holds(family: Iterable[int], inode: int) -> bool:
    for pid in family:
        with suppress(OSError), os.scandir(f"{readers.PROC}/{pid}/fd") as descriptors:
            if any(os.readlink(each) == f"socket:[{inode}]" for each in descriptors):
                return True
    return False


def _is_udp_client(fields: list[str]) -> bool:
    """Tell whether a socket is connected, or seems to have got its address by sending."""
    host, port = (int(each, 16) for each in fields[1].split(":"))
    return fields[3] == _ESTABLISHED or (not host and port >= FIRST_EPHEMERAL_PORT)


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
