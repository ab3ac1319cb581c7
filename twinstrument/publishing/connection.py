"""The socket to the driver. After the handshake, nothing here makes the app wait."""

from __future__ import annotations

import select
import socket
import time
from collections import deque
from contextlib import suppress
from typing import Any

from twinstrument.channel.wire import (
    DEFAULT_LIMITS,
    FRAME_HEADER_BYTES,
    FrameDecoder,
    ProtocolViolation,
    parse_driver_message,
)

_READ_SIZE = 1 << 14
_WORTH_A_CALL = 1 << 17  # to join more bytes than this takes longer than to send each piece
# Asked for, so that frames outlive a process that is killed. macOS refuses what Linux would cap.
_SEND_BUFFERS = (1 << 22, 1 << 20, 1 << 18)
# An app may have restored SIGPIPE's default, which would kill it. macOS has an option instead.
_SEND_FLAGS = getattr(socket, "MSG_NOSIGNAL", 0)
_SO_NOSIGPIPE = 0x1022


class SessionError(Exception):
    """The session is over. `code`, if any, is the typed error that the driver should get."""

    def __init__(self, reason: str, code: str | None = None) -> None:
        super().__init__(reason)
        self.code = code


class Connection:
    def __init__(self, endpoint: str, timeout: float) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._decoder = FrameDecoder(DEFAULT_LIMITS.maxFrameBytes, DEFAULT_LIMITS.maxDepth)
        self._backlog: deque[tuple[memoryview, list[int]]] = deque()  # data, and counts sent
        self.backlog_size = 0
        self._flushing = False
        self.last_progress = time.monotonic()
        try:
            self._enlarge_buffer()
            if not _SEND_FLAGS:
                self._socket.setsockopt(socket.SOL_SOCKET, _SO_NOSIGPIPE, 1)
            self._socket.settimeout(timeout)
            self._socket.connect(endpoint)
        except OSError as error:
            self._socket.close()
            raise SessionError(f"cannot connect to {endpoint}: {error}") from None
        self._socket.setblocking(False)

    def _enlarge_buffer(self) -> None:
        for size in _SEND_BUFFERS:
            with suppress(OSError):
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, size)
                return

    def fileno(self) -> int:
        return self._socket.fileno()

    @property
    def backed_up(self) -> bool:
        return bool(self._backlog)

    def send(self, *messages: str) -> None:
        """Send ASCII JSON messages, or as much as the socket takes now, keeping the rest."""
        pieces = []
        for message in messages:
            pieces += [len(message).to_bytes(FRAME_HEADER_BYTES, "big"), message.encode("ascii")]
        size = sum(map(len, pieces))
        if size < _WORTH_A_CALL:
            pieces = [b"".join(pieces)]
        if not self._backlog:
            self.backlog_size, self.last_progress = 0, time.monotonic()
        self._backlog += [(memoryview(piece), []) for piece in pieces]  # all or none, on Ctrl-C
        self.backlog_size += size
        self.flush()

    def flush(self) -> None:
        if self._flushing:  # a signal handler logged: the interrupted call sends that too
            return
        try:
            self._flushing = True
            self._flush()
        finally:
            self._flushing = False

    def _flush(self) -> None:
        while self._backlog:
            data, counts = self._backlog[0]
            sent = sum(counts)
            if sent == len(data):
                self._backlog.popleft()
                self.backlog_size -= sent
                continue
            try:
                # One call into C both sends and records. Ctrl-C between the two would make us
                # send the same bytes again.
                counts.extend(map(self._socket.send, (data[sent:],), (_SEND_FLAGS,)))
            except BlockingIOError:
                return
            except OSError as error:
                raise SessionError(f"the driver closed the channel: {error}") from None
            self.last_progress = time.monotonic()

    def receive(self) -> list[dict[str, Any]]:
        """Return the messages that have arrived whole."""
        try:
            data = self._socket.recv(_READ_SIZE)
        except BlockingIOError:
            return []
        except OSError as error:
            raise SessionError(f"the driver closed the channel: {error}") from None
        if not data:
            raise SessionError("the driver closed the channel")
        try:
            results = [parse_driver_message(value) for value in self._decoder.push(data)]
        except ProtocolViolation as error:
            raise SessionError(f"a malformed frame from the driver: {error}", "malformed") from None
        for result in results:
            if not result.ok:
                reason = f"a malformed message from the driver: {result.detail}"
                raise SessionError(reason, result.code)
        return [result.message for result in results if result.message]

    def wait(self, deadline: float, *, to_read: bool) -> bool:
        """Wait until there is something to do. Return False at the deadline."""
        poller = select.poll()  # `select.select` fails in an app that has many files open
        events = (select.POLLIN if to_read else 0) | (select.POLLOUT if self._backlog else 0)
        poller.register(self._socket, events)
        remaining = deadline - time.monotonic()
        return remaining > 0 and bool(poller.poll(remaining * 1000))

    def detach(self) -> None:
        """Leave it to the exit to close the socket, with no warning under `-X dev`."""
        self._socket.detach()

    def close(self) -> None:
        self._backlog.clear()
        self._socket.close()
