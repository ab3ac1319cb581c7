"""The app's end of the control channel: a second socket, which only our own driver offers.

Messages are JSON objects, one on a line, each with a `type`.
docs/internals/control-channel.md lists them.
"""

from __future__ import annotations

import atexit
import json
import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from twinstrument.channel import detaching

ENDPOINT_VARIABLE = "TWINSTRUMENT_CONTROL"

_CONNECT_TIMEOUT = 2.0
_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)  # an app may have restored the signal's default

channel: ControlConnection | None = None
"""None without our driver, once it has gone, and in a forked child."""

if TYPE_CHECKING:  # Python 3.8 runs this module too, for `setup=`
    Commands = dict[str, Callable[[dict[str, Any]], object]]

commands: Commands = {}
"""What to do with each type of message from the driver. It runs on the event loop's thread."""

questions: dict[str, Callable[[Any], object]] = {}
"""How to answer each question from the driver. It runs on the census's thread."""


class ControlConnection:
    """Nothing here raises: a channel that fails is closed, and the app runs on."""

    def __init__(self, connection: socket.socket, commands: Commands) -> None:
        self._socket, self._commands = connection, commands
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
            self.close()

    def obey(self) -> bool:
        """Carry out the commands that have arrived, without waiting. False once it has closed."""
        try:
            while data := self._socket.recv(1 << 16, socket.MSG_DONTWAIT):
                *lines, self._unparsed = (self._unparsed + data).split(b"\n")
                for message in map(json.loads, lines):
                    if command := self._commands.get(message["type"]):
                        command(message)
        except BlockingIOError:
            return True
        except (OSError, ValueError, KeyError, TypeError):
            pass
        self.close()
        return False

    def close(self) -> None:
        global channel
        if channel is self:
            channel = None
        with suppress(OSError):  # the app may have closed every descriptor
            self._socket.close()


def open_channel(endpoint: str, commands: Commands) -> ControlConnection | None:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(_CONNECT_TIMEOUT)
        connection.connect(endpoint)
    except OSError:
        connection.close()
        return None
    connection.settimeout(None)
    atexit.register(connection.detach)  # `-X dev` would warn of it, and only the exit may close it
    return ControlConnection(connection, commands)


def connect(endpoint: str | None = None, *, reports: bool = True) -> None:
    """Take the driver's offer, by default out of the environment, so that no child inherits it.

    `reports` says that this process will tell of its loop and its crashes.
    """
    global channel
    if not (endpoint := endpoint or os.environ.pop(ENDPOINT_VARIABLE, None)):
        return
    if (channel := open_channel(endpoint, commands)) is not None:
        channel.send("hello", pid=os.getpid(), reports=reports)


def send(kind: str, **fields: object) -> None:
    if (current := channel) is not None:
        current.send(kind, **fields)


def close() -> None:
    if (current := channel) is not None:
        current.close()


detaching.at_fork(after_in_child=close)
