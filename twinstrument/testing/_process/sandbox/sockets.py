"""Decide which addresses a sandboxed app may reach or listen on."""

from __future__ import annotations

import errno
import os
import socket
import struct
import sys
from collections.abc import Iterator

from twinstrument.testing._process.sandbox import seccomp
from twinstrument.testing._process.sandbox.caller import Caller
from twinstrument.testing._process.sandbox.denials import Denied
from twinstrument.testing._process.sandbox.files import FileRules

HELD = {
    **dict.fromkeys(("connect", "bind", "listen", "sendmsg", "sendmmsg"), ()),
    "sendto": [seccomp.is_not(4, 0)],
}
_MESSAGE = struct.Struct("PI52x")  # `mmsghdr`, which begins with an address and its length
_LONGEST_ADDRESS, _MOST_MESSAGES = 128, 1024
_NETLINK = 16  # how libc lists network interfaces. To change one takes a capability.
_HOST_BYTES = {socket.AF_INET: slice(4, 8), socket.AF_INET6: slice(8, 24)}


class SocketRules:
    """The sockets that one sandbox may use: the driver's, and those in its writable folders."""

    def __init__(self, files: FileRules, driver: str, *, network: bool) -> None:
        """`driver` is how the path of each of the driver's sockets begins."""
        self._files, self._driver, self._network = files, driver, network

    def check(self, name: str, caller: Caller) -> None:
        """Raise Denied, or the OSError that the call would meet without a sandbox too."""
        if name == "listen":  # without `bind`, it takes any free port
            if not (self._network or caller.protocol(caller.integer(0)).startswith("UNIX")):
                raise Denied("listen on a port", needs_network=True)
            return
        verb = {"connect": "connect to", "bind": "listen on"}.get(name, "send to")
        for pointer, length in _addresses(name, caller):
            address = caller.memory(pointer, min(length, _LONGEST_ADDRESS)) if pointer else b""
            family = int.from_bytes(address[:2], sys.byteorder)
            if family == socket.AF_UNIX:
                self._check_local(verb, os.fsdecode(address[2:]), caller)
            elif family in _HOST_BYTES:
                if not (self._network or _only_asks_for_support(name, address, caller)):
                    raise Denied(f"{verb} {_spelled(family, address)}", needs_network=True)
            # An address without a family disconnects, but to other calls it may mean IPv4.
            elif address and family != _NETLINK and (family or name != "connect"):
                raise Denied(f"{verb} an address of family {family}")

    def _check_local(self, verb: str, name: str, caller: Caller) -> None:
        if name.startswith("\0"):
            raise Denied(f"{verb} the abstract socket {name[1:]}")
        if not (name := name.partition("\0")[0]):
            return
        path = caller.resolve(name)
        if self._files.is_writable(path) or str(path).startswith(self._driver):
            return
        if verb != "listen on" and not os.path.lexists(path):
            raise OSError(errno.ENOENT, path)
        raise Denied(f"{verb} the socket {path}", folder=path.parent)


def _addresses(name: str, caller: Caller) -> Iterator[tuple[int, int]]:
    """Yield where each address of a call is in memory, and its length."""
    if name in ("sendmsg", "sendmmsg"):
        count = 1 if name == "sendmsg" else min(caller.arguments[2], _MOST_MESSAGES)
        for index in range(count):
            header = caller.memory(caller.arguments[1] + index * _MESSAGE.size, _MESSAGE.size)
            yield _MESSAGE.unpack(header.ljust(_MESSAGE.size, b"\0"))
    else:
        index = 4 if name == "sendto" else 1
        yield caller.arguments[index], caller.integer(index + 1)


def _only_asks_for_support(name: str, address: bytes, caller: Caller) -> bool:
    """Tell whether TCP is bound to any free port, as urllib3 does to see if IPv6 works."""
    is_any_port = name == "bind" and address[2:4] == bytes(2)
    return is_any_port and caller.protocol(caller.integer(0)).startswith("TCP")


def _spelled(family: int, address: bytes) -> str:
    address = address.ljust(_LONGEST_ADDRESS, b"\0")
    host = socket.inet_ntop(family, address[_HOST_BYTES[socket.AddressFamily(family)]])
    return f"{host} port {int.from_bytes(address[2:4], 'big')}"
