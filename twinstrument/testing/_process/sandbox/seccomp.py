"""Build a seccomp filter with libseccomp, and answer the system calls that it holds back."""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import struct
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from twinstrument.testing._process.sandbox.options import NoSandbox

_LIBRARY = "libseccomp.so.2"
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_NOT_EQUAL, _MASKED_EQUAL = 1, 7
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_NOTIFICATION, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
# libseccomp 2.5 lacks these names. Their numbers are the same on every architecture.
_RECENT = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466, "file_setattr": 469}


class Condition(ctypes.Structure):
    """A test of one argument of a system call: libseccomp's `scmp_arg_cmp`."""

    _fields_ = (
        ("index", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("first", ctypes.c_uint64),
        ("second", ctypes.c_uint64),
    )


class Notification(NamedTuple):
    """A system call that waits for our answer."""

    id: int
    thread: int
    number: int
    arguments: Sequence[int]


def is_not(index: int, value: int) -> Condition:
    return Condition(index, _NOT_EQUAL, value, 0)


def has_bits(index: int, bits: int, mask: int | None = None) -> Condition:
    return Condition(index, _MASKED_EQUAL, mask or bits, bits)


def number_of(name: str) -> int:
    """Return a system call's number, which is negative if this architecture has no such call."""
    return _RECENT.get(name) or int(_library().seccomp_syscall_resolve_name(name.encode()))


def program(held: Mapping[str, Sequence[Condition]], missing: Sequence[str]) -> bytes:
    """Return a filter that holds back each call in `held`, if it has no condition or meets any.

    The calls in `missing` fail as on a kernel that lacks them.
    """
    library = _library()
    context = ctypes.c_void_p(library.seccomp_init(_ALLOW))
    rules: list[tuple[int, str, Condition | None]]
    rules = [(_FAIL | errno.ENOSYS, name, None) for name in missing]
    rules += [(_NOTIFY, name, None) for name, tests in held.items() if not tests]
    rules += [(_NOTIFY, name, each) for name, tests in held.items() for each in tests]
    try:
        for action, name, test in rules:
            if (number := number_of(name)) >= 0:
                tests = (0, None) if test is None else (1, ctypes.byref(test))
                _check(library.seccomp_rule_add_array(context, action, number, *tests))
        with open(os.memfd_create("filter"), "rb") as file:
            _check(library.seccomp_export_bpf(context, file.fileno()))
            file.seek(0)
            return file.read()
    finally:
        library.seccomp_release(context)


def receive(listener: int) -> Notification:
    """Return the next call. Raise FileNotFoundError if a signal has withdrawn it."""
    buffer = bytearray(_NOTIFICATION.size)
    fcntl.ioctl(listener, _RECEIVE, buffer)
    id_, thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(buffer)
    return Notification(id_, thread, number, arguments)


def respond(listener: int, call: Notification, error: int) -> None:
    """Fail the call with an errno, or with 0 let the kernel go on with it."""
    fcntl.ioctl(listener, _SEND, _RESPONSE.pack(call.id, 0, -error, 0 if error else _CONTINUE))


@cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(_LIBRARY)
    except OSError:
        raise NoSandbox(
            "libseccomp is missing. Install it, as with `apt install libseccomp2`"
        ) from None
    library.seccomp_init.restype = ctypes.c_void_p
    return library


def _check(result: int) -> None:
    if result < 0:
        raise NoSandbox(
            f"libseccomp cannot build the filter ({os.strerror(-result)}). "
            "Install libseccomp 2.5 or newer, on a kernel with seccomp's user notification"
        )
