"""Names for the system call numbers that Linux's /proc shows for a sleeping thread."""

from __future__ import annotations

import functools
from collections.abc import Mapping

# By name: the number on x86-64, and in the generic table that arm64 and RISC-V use.
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "read": (0, 63),
    "readv": (19, 65),
    "splice": (275, 76),
    "recvfrom": (45, 207),
    "recvmsg": (47, 212),
    "accept": (43, 202),
    "accept4": (288, 242),
    "select": (23, None),
    "pselect6": (270, 72),
    "poll": (7, None),
    "ppoll": (271, 73),
    "epoll_wait": (232, None),
    "epoll_pwait": (281, 22),
    "epoll_pwait2": (441, 441),
    "nanosleep": (35, 101),
    "clock_nanosleep": (230, 115),
    "futex": (202, 98),
    "wait4": (61, 260),
    "waitid": (247, 95),
    "pause": (34, None),
    "rt_sigsuspend": (130, 133),
    "rt_sigtimedwait": (128, 137),
    "restart_syscall": (219, 128),
}
_X86_64 = {number: name for name, (number, _) in _NUMBERS.items()}
_GENERIC = {number: name for name, (_, number) in _NUMBERS.items() if number is not None}


@functools.cache
def names() -> Mapping[int, str]:
    """Return the kernel's name for each number that we know. Empty if /proc does not tell.

    The table is the one in which our own read of /proc is called `read`. The machine's name
    would mislead: under CPU emulation it is the guest's, and the numbers are the host's.
    """
    try:
        with open("/proc/thread-self/syscall", "rb", buffering=0) as file:
            own_call = int(file.read(256).partition(b" ")[0])
    except (OSError, ValueError):
        return {}
    return next((table for table in (_X86_64, _GENERIC) if table.get(own_call) == "read"), {})
