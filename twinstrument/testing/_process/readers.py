"""Find out from Linux's /proc whether a foreground process is blocked on our terminal."""

from __future__ import annotations

import os
import re
import select
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from twinstrument.testing._process import syscalls

PROC = "/proc"

# By system call: how it names its descriptors, and which argument is its timeout.
WAITS: dict[str, tuple[str, int | None]] = {
    **dict.fromkeys(("read", "readv", "splice"), ("read", None)),
    **dict.fromkeys(("select", "pselect6"), ("select", 4)),
    **dict.fromkeys(("poll", "ppoll"), ("poll", 2)),
    **dict.fromkeys(("epoll_wait", "epoll_pwait", "epoll_pwait2"), ("epoll", 3)),
}
_NO_TIMEOUT = (0, 0xFFFFFFFF)  # a null pointer, or -1 milliseconds
_MOST_DESCRIPTORS = 1 << 16
_STATE, _GROUP = 0, 2  # indexes into the fields of `stat` that follow the command's name
_EPOLL_ENTRY = re.compile(rb"tfd:\s*(\d+)\s+events:\s*([0-9a-f]+)")
_DEV_TTY = os.makedev(5, 0)


class Reader(NamedTuple):
    """A thread that sleeps until the terminal has input."""

    pid: int
    call: str  # read, select, poll or epoll
    has_timeout: bool
    is_main_thread: bool


class Foreground(NamedTuple):
    readers: list[Reader]
    is_running: bool  # some thread of it is on a processor, or could be
    is_known: bool = True  # False where the system does not tell, or not of every thread


def foreground(leader: int, group: int, device: int) -> Foreground:
    """Look at a process and its descendants, as far as they are in this process group."""
    if not syscalls.names() or not os.path.exists(f"{PROC}/{leader}/syscall"):
        return Foreground([], is_running=False, is_known=False)
    readers, is_known = [], True
    threads = list(_threads(leader))
    for pid, thread in threads:
        try:
            if _is_in(thread, group, b"S") and (reader := _reader(pid, thread, device)):
                readers.append(reader)
        except PermissionError:
            is_known = False
        except (OSError, ValueError, struct.error):  # it has gone, or moved on
            continue
    # Afterwards, since a reader wakes the thread that it hands input to before it sleeps again.
    return Foreground(readers, any(_is_in(each, group, b"RD") for _, each in threads), is_known)


def is_childless(pid: int) -> bool:
    """Tell quickly that a process has no children. False where the system does not tell."""
    try:
        threads = os.listdir(f"{PROC}/{pid}/task")
        return not any(read(f"{PROC}/{pid}/task/{name}/children") for name in threads)
    except OSError:
        return False


def program(pid: int) -> str:
    """Return the name that a process was started by, or nothing once it has gone."""
    try:
        return os.fsdecode(read(f"{PROC}/{pid}/comm").strip())
    except OSError:
        return ""


def _threads(pid: int) -> Iterator[tuple[int, str]]:
    with suppress(OSError):
        for name in os.listdir(f"{PROC}/{pid}/task"):
            yield pid, (thread := f"{PROC}/{pid}/task/{name}")
            with suppress(OSError):
                for child in read(f"{thread}/children").split():
                    yield from _threads(int(child))


def _is_in(thread: str, group: int, states: bytes) -> bool:
    try:
        stat = read(f"{thread}/stat").rpartition(b")")[2].split()
    except OSError:
        return False
    return bool(stat) and stat[_STATE] in states and int(stat[_GROUP]) == group


def _reader(pid: int, thread: str, device: int) -> Reader | None:
    line = read(f"{thread}/syscall")
    number, *arguments = (int(word, 0) for word in line.split())  # "running" is a ValueError
    name = syscalls.names().get(number, "")
    if name == "restart_syscall" and b"poll" in read(f"{thread}/wchan"):
        name = "poll"  # it was stopped, and resumed
    call, timeout = WAITS.get(name, ("", None))
    if not call or not any(
        is_terminal(thread, fd, device) for fd in awaited(thread, call, arguments)
    ):
        return None
    if read(f"{thread}/syscall") != line:  # the descriptors were another call's
        return None
    has_timeout = timeout is not None and arguments[timeout] & 0xFFFFFFFF not in _NO_TIMEOUT
    return Reader(pid, call, has_timeout, thread.endswith(f"/{pid}"))


def awaited(thread: str, call: str, arguments: list[int]) -> list[int]:
    """Return the descriptors that a call waits to read from."""
    first, second = arguments[:2]
    if call == "read":
        return [first]
    if call == "epoll":
        entries = _EPOLL_ENTRY.findall(read(f"{thread}/fdinfo/{first}"))
        return [int(fd) for fd, events in entries if int(events, 16) & select.POLLIN]
    if call == "poll":
        table = memory(thread, first, 8 * min(second, _MOST_DESCRIPTORS))
        return [fd for fd, events, _ in struct.iter_unpack("ihh", table) if events & select.POLLIN]
    count = min(first, _MOST_DESCRIPTORS) if second else 0
    bits = int.from_bytes(memory(thread, second, (count + 7) // 8), "little")
    return [fd for fd in range(count) if bits >> fd & 1]


def is_terminal(thread: str, descriptor: int, device: int) -> bool:
    try:
        return os.stat(f"{thread}/fd/{descriptor}").st_rdev in (device, _DEV_TTY)
    except FileNotFoundError:
        return False


def memory(thread: str, address: int, length: int) -> bytes:
    with open(f"{thread}/mem", "rb", buffering=0) as file:
        return os.pread(file.fileno(), length, address)


def read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()
