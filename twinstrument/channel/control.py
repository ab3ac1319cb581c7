"""The app's end of the control channel: a second socket, which only our own driver offers.

Messages are JSON objects, one on a line, each with a `type`.
docs/explanation/settling.md lists them.
"""

from __future__ import annotations

import atexit
import json
import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

ENDPOINT_VARIABLE = "TWINSTRUMENT_CONTROL"

_CONNECT_TIMEOUT = 2.0
_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)  # an app may have restored the signal's default

channel: Channel | None = None
"""None without our driver, once it has gone, and in a forked child."""

commands: dict[str, Callable[[dict[str, Any]], object]] = {}
"""What to do with each type of message from the driver. It runs on the event loop's thread."""


class Channel:
    """Nothing here raises: a channel that fails is closed, and the app runs on."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._unparsed = b""
        self._sending = threading.RLock()  # reentrant, as a signal handler may draw

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, kind: str, **fields: object) -> None:
        line = json.dumps({"type": kind, **fields}).encode() + b"\n"
        try:
            with self._sending:
                self._socket.sendall(line, _NO_SIGPIPE)
        except OSError:
            close()

    def obey(self) -> None:
        """Carry out the commands that have arrived, without waiting for any."""
        try:
            while data := self._socket.recv(1 << 16, socket.MSG_DONTWAIT):
                *lines, self._unparsed = (self._unparsed + data).split(b"\n")
                for message in map(json.loads, lines):
                    if command := commands.get(message["type"]):
                        command(message)
        except BlockingIOError:
            return
        except (OSError, ValueError, KeyError, TypeError):
            pass
        close()


def connect(endpoint: str | None = None, *, reports: bool = True) -> None:
    """Take the driver's offer, by default out of the environment, so that no child inherits it.

    `reports` says that this process will tell of its loop and its crashes.
    """
    global channel
    if not (endpoint := endpoint or os.environ.pop(ENDPOINT_VARIABLE, None)):
        return
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(_CONNECT_TIMEOUT)
        connection.connect(endpoint)
    except OSError:
        connection.close()
        return
    connection.settimeout(None)
    atexit.register(connection.detach)  # `-X dev` would warn of it, and only the exit may close it
    channel = Channel(connection)
    channel.send("hello", pid=os.getpid(), reports=reports)


def send(kind: str, **fields: object) -> None:
    if (open_channel := channel) is not None:
        open_channel.send(kind, **fields)


def close() -> None:
    global channel
    closing, channel = channel, None
    if closing is not None:
        with suppress(OSError):  # the app may have closed every descriptor
            closing._socket.close()


if hasattr(os, "register_at_fork"):  # Windows has none
    os.register_at_fork(after_in_child=close)
