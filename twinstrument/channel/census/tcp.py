"""Tell who spoke last on a TCP connection, from the counters that Linux keeps for it."""

from __future__ import annotations

import _socket
import os
import struct
from collections import namedtuple

from twinstrument.channel.census.descriptors import as_socket

# Of `struct tcp_info`. Times are milliseconds, and `sent` and `received` are bytes.
_Counters = namedtuple(
    "_Counters", "unacked since_sent since_received since_ack sent received segments data_segments"
)
_LAYOUT = struct.Struct("24xI16xI4xII60xQQ4xI8xI")
_LONGEST_ACK_DELAY = 200  # milliseconds; a later one answers a keep-alive

# By descriptor: the socket's inode, its counters at the last look, and the answer then.
_last_looks: dict[int, tuple[int, _Counters, bool | None]] = {}


def awaits_reply(descriptor: int, margin_ms: int) -> bool | None:
    """Tell whether the app spoke last on a connection. None where the system does not tell."""
    if (now := _counters(descriptor)) is None:
        return None
    inode, last = os.fstat(descriptor).st_ino, _last_looks.get(descriptor)
    awaits = _by_times(now)
    if awaits is None and last and last[0] == inode and _has_been_answered(now, *last[1:]):
        awaits = False
    _last_looks[descriptor] = inode, now, awaits
    is_close = now.received and not now.unacked and now.since_received - now.since_sent < margin_ms
    return None if awaits and margin_ms and is_close else awaits


def bytes_sent(descriptor: int) -> int | None:
    """Return how much the app has sent on a connection, if the system counts that."""
    return None if (now := _counters(descriptor)) is None else int(now.sent)


def _by_times(now: _Counters) -> bool | None:
    if not now.received:
        return True if now.sent > 1 else None  # the handshake counts as one byte
    if now.since_sent != now.since_received:
        return bool(now.since_sent < now.since_received)
    # Within one tick of the kernel. A reply would have brought the acknowledgement with it.
    is_acknowledged_alone = 0 < now.since_sent - now.since_ack <= _LONGEST_ACK_DELAY
    return True if now.unacked or is_acknowledged_alone else None


def _has_been_answered(now: _Counters, last: _Counters, awaited: bool | None) -> bool:
    """Tell from two looks that data came after the last request, where their times are equal."""
    if now.sent == last.sent:
        return awaited is False or bool(now.received > last.received)
    # Every segment that came had data, so the one that acknowledged the last request had too.
    return bool(now.segments - last.segments == now.data_segments - last.data_segments)


def _counters(descriptor: int) -> _Counters | None:
    try:
        with as_socket(descriptor) as connection:
            info = connection.getsockopt(_socket.IPPROTO_TCP, _socket.TCP_INFO, _LAYOUT.size)
        return _Counters(*_LAYOUT.unpack(info))
    except (OSError, AttributeError, struct.error):
        return None
