"""Read from Linux's /proc which system call a thread sleeps in, and on which descriptors."""

from __future__ import annotations

import os
import re
import select
import struct
import time

from twinstrument.testing._process import syscalls

PROC = "/proc"

# By system call: how it names its descriptors, and which argument is its timeout.
WAITS: dict[str, tuple[str, int | None]] = {
    **dict.fromkeys(("read", "readv", "splice", "recvfrom", "recvmsg"), ("read", None)),
    **dict.fromkeys(("select", "pselect6"), ("select", 4)),
    **dict.fromkeys(("poll", "ppoll"), ("poll", 2)),
    **dict.fromkeys(("epoll_wait", "epoll_pwait", "epoll_pwait2"), ("epoll", 3)),
}
SLEEPS = ("futex", "nanosleep", "clock_nanosleep")
_IN_MILLISECONDS = ("poll", "epoll_wait", "epoll_pwait")
_TIMER_ABSTIME, _FUTEX_WAIT_BITSET, _FUTEX_CLOCK_REALTIME = 1, 9, 256
_MOST_DESCRIPTORS = 1 << 16
_EPOLL_ENTRY = re.compile(rb"tfd:\s*(\d+)\s+events:\s*([0-9a-f]+)")
_TIMER_LEFT = re.compile(rb"it_value:\s*\((\d+), (\d+)\)")
DEV_TTY, DEV_PTMX, PTS_MAJOR = os.makedev(5, 0), os.makedev(5, 2), 136


def is_childless(pid: int) -> bool:
    """Tell quickly that a process has no children. False where the system does not tell."""
    try:
        threads = os.listdir(f"{PROC}/{pid}/task")
        return not any(read(f"{PROC}/{pid}/task/{name}/children") for name in threads)
    except OSError:
        return False


def call_of(thread: str) -> tuple[str, list[int]]:
    """Return the system call that a thread sleeps in. Raises ValueError if it is running."""
    number, *arguments = (int(word, 0) for word in read(f"{thread}/syscall").split())
    name = syscalls.names().get(number, "")
    if name == "restart_syscall" and b"poll" in read(f"{thread}/wchan"):
        name = "poll"  # it was stopped and resumed, and keeps its arguments
    return name, arguments


def timeout_of(thread: str, name: str, arguments: list[int]) -> float | None:
    """Return a call's timeout in seconds: what is left of it if that shows, or else the whole."""
    index = {"futex": 3, "nanosleep": 0, "clock_nanosleep": 2}.get(name)
    index = WAITS.get(name, ("", index))[1]
    if index is None:
        return None
    if name in _IN_MILLISECONDS:
        milliseconds = arguments[index] & 0xFFFFFFFF
        return None if milliseconds >> 31 else milliseconds / 1000
    if not arguments[index]:
        return None
    whole, part = struct.unpack("qq", memory(thread, arguments[index], 16))
    seconds: float = whole + part / (1e6 if name == "select" else 1e9)
    if name == "clock_nanosleep" and arguments[1] & _TIMER_ABSTIME:
        return seconds - time.clock_gettime(arguments[0])
    if name == "futex" and arguments[1] & 0x7F == _FUTEX_WAIT_BITSET:
        is_wall = arguments[1] & _FUTEX_CLOCK_REALTIME
        return seconds - time.clock_gettime(
            time.CLOCK_REALTIME if is_wall else time.CLOCK_MONOTONIC
        )
    return seconds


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


def device_of(thread: str, descriptor: int) -> int:
    """Return the device that a descriptor is open on, or 0."""
    try:
        return os.stat(f"{thread}/fd/{descriptor}").st_rdev
    except FileNotFoundError:
        return 0


def timer_of(thread: str, descriptor: int) -> float | None:
    """Return the seconds until a descriptor is due, if it is a timer that has been set."""
    if os.readlink(f"{thread}/fd/{descriptor}") != "anon_inode:[timerfd]":
        return None
    left = _TIMER_LEFT.search(read(f"{thread}/fdinfo/{descriptor}"))
    return (int(left[1]) + int(left[2]) / 1e9 or None) if left else None


def memory(thread: str, address: int, length: int) -> bytes:
    with open(f"{thread}/mem", "rb", buffering=0) as file:
        return os.pread(file.fileno(), length, address)


def read(path: str) -> bytes:
    """Return a file of /proc. Each input reads a dozen, and `open` would take twice as long."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return b"".join(iter(lambda: os.read(descriptor, 4096), b""))
    finally:
        os.close(descriptor)
