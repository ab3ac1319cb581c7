"""Build a Landlock ruleset, by which the kernel itself refuses writes outside some folders."""

from __future__ import annotations

import ctypes
import os
import struct
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from twinstrument.testing._process.sandbox.options import NoSandbox

_CREATE_RULESET, _ADD_RULE = 444, 445  # on every architecture
_GET_VERSION, _PATH_BENEATH = 1, 1
_WRITE_FILE, _REMOVE_AND_MAKE = 1 << 1, 0b1_1111_1111 << 4
_REFER, _TRUNCATE, _IOCTL_DEV = 1 << 13, 1 << 14, 1 << 15
_RIGHTS_SINCE = {1: _WRITE_FILE | _REMOVE_AND_MAKE, 2: _REFER, 3: _TRUNCATE, 5: _IOCTL_DEV}
_SCOPES_SINCE, _ABSTRACT_SOCKETS_AND_SIGNALS = 6, 0b11


def version() -> int:
    """Return the version of this kernel's Landlock, or raise NoSandbox."""
    try:
        return _system_call(_CREATE_RULESET, None, 0, _GET_VERSION)
    except OSError as error:
        raise NoSandbox(
            f"Landlock does not answer ({error.strerror}). Install Linux 5.13 or newer with "
            "landlock in its `lsm=` list; in a container, also Docker 23 or newer"
        ) from None


def ruleset(folders: Iterable[Path], devices: Iterable[Path]) -> int:
    """Return the descriptor of a ruleset that allows any change in `folders`.

    `devices`, and those in a folder among them, may only be written to.
    """
    known = version()
    handled = sum(rights for since, rights in _RIGHTS_SINCE.items() if since <= known)
    scopes = _ABSTRACT_SOCKETS_AND_SIGNALS if known >= _SCOPES_SINCE else 0
    attributes = struct.pack("QQQ", handled, 0, scopes)
    descriptor = _system_call(_CREATE_RULESET, attributes, len(attributes), 0)
    for paths, rights in ((folders, handled), (devices, _WRITE_FILE | _TRUNCATE | _IOCTL_DEV)):
        for path in paths:
            with suppress(FileNotFoundError):  # not every system has every device
                opened = os.open(path, os.O_PATH)
                try:
                    rule = struct.pack("=Qi", rights & handled, opened)
                    _system_call(_ADD_RULE, descriptor, _PATH_BENEATH, rule, 0)
                finally:
                    os.close(opened)
    return descriptor


def _system_call(*arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    if (result := ctypes.CDLL(None, use_errno=True).syscall(*words)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)
