"""Tell what a wait for a descriptor is a wait for: a reply, or someone else's first move."""

from __future__ import annotations

import _socket
import os
import select
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from twinstrument.channel import injector
from twinstrument.channel.census import calls

TERMINAL = "terminal"
LISTENER = "listener"  # a socket that accepts, or a file watch
INTERNAL = "internal"  # only the app and its children write to it, and they are counted themselves
EXTERNAL = "external"  # a connection, or a named pipe

FIRST_EPHEMERAL_PORT = 32768

_poll = select.poll  # gevent removes it
_pairs: dict[int, int] = {}  # the inodes of socket pairs by descriptor. Most loops have one


def number_of(file: object) -> int | None:
    """Return the descriptor of a file or socket, if C code can tell it."""
    if type(file) is int:
        return file
    try:
        call = calls.as_call(fileno := calls.attribute(file, "fileno"), ())
        return int(fileno()) if call else None
    except (OSError, ValueError):
        return None


def kind_of(descriptor: int) -> str:
    try:
        status = os.fstat(descriptor)
        if stat.S_ISSOCK(status.st_mode):
            return _kind_of_socket(descriptor, status.st_ino)
    except OSError:
        return INTERNAL  # closed meanwhile
    if stat.S_ISCHR(status.st_mode):
        is_terminal = status.st_rdev == injector.terminal or status.st_rdev == _controlling_tty()
        return TERMINAL if is_terminal else INTERNAL
    if stat.S_ISFIFO(status.st_mode):
        return INTERNAL if status.st_dev == _PIPE_DEVICE else EXTERNAL
    return INTERNAL if stat.S_ISREG(status.st_mode) and status.st_size else LISTENER


def has_data(descriptors: Iterable[int], *, or_ended: bool = False) -> bool:
    """Tell whether a wait for these is about to end, without reading anything."""
    if sys.platform == "darwin":  # it cannot poll a terminal
        return bool(select.select(list(descriptors), [], [], 0)[0])
    poll = _poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    wanted = select.POLLIN | select.POLLHUP * or_ended
    return any(events & wanted for _, events in poll.poll(0))


def addresses(descriptor: int) -> tuple[object, object]:
    """Return a socket's own port or path, and its peer's address. None for what it lacks."""
    own = peer = None
    try:
        with as_socket(descriptor) as connection:
            own = connection.getsockname()
            own, peer = own[1] if isinstance(own, tuple) else own, None
            peer = connection.getpeername()
    except OSError:
        pass
    return own, peer


def is_datagram_client(descriptor: int) -> bool:
    """Tell whether a UDP socket seems to have got its address by sending, and not by `bind`."""
    try:
        with as_socket(descriptor) as file:
            kind, own = file.getsockopt(_socket.SOL_SOCKET, _socket.SO_TYPE), file.getsockname()
    except OSError:
        return False
    is_udp = kind == _socket.SOCK_DGRAM and isinstance(own, tuple)
    return is_udp and own[0] in ("0.0.0.0", "::") and own[1] >= FIRST_EPHEMERAL_PORT


def _kind_of_socket(descriptor: int, inode: int) -> str:
    if _pairs.get(descriptor) == inode:
        return INTERNAL
    own, peer = addresses(descriptor)
    if peer is None:
        return EXTERNAL if is_datagram_client(descriptor) else LISTENER
    if own or peer:
        return EXTERNAL
    _pairs[descriptor] = inode  # the ends of a socket pair have no names
    return INTERNAL


@contextmanager
def as_socket(descriptor: int) -> Iterator[_socket.socket]:
    # Without this flag, a default timeout would make the app's socket non-blocking.
    untouched = getattr(_socket, "SOCK_NONBLOCK", 0)
    if not untouched and _socket.getdefaulttimeout() is not None:
        raise OSError("the socket cannot be looked at without changing it")
    connection = _socket.socket(-1, _socket.SOCK_STREAM | untouched, -1, descriptor)
    try:
        yield connection
    finally:
        connection.detach()


def _controlling_tty() -> int | None:
    return os.stat("/dev/tty").st_rdev if os.path.exists("/dev/tty") else None


def _pipe_device() -> int:
    ends = os.pipe()
    try:
        return os.fstat(ends[0]).st_dev
    finally:
        for end in ends:
            os.close(end)


_PIPE_DEVICE = _pipe_device()
