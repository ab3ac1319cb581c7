"""The driver's end of the control channel, on which our own probe says what the app is doing."""

from __future__ import annotations

import json
import socket
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from twinstrument.control import ENDPOINT_VARIABLE
from twinstrument.testing._protocol.deltas import Json


class LoopState(NamedTuple):
    """The probe's last word. docs/settling.md explains each state."""

    state: str = "outside"  # or busy, working, redraw, chord, settled
    revision: int = 0  # of the frame on the screen
    sync: int = -1  # the last number of ours that it had seen
    held: bool = False
    wakes: bool = False  # its loop wakes up for a message from us


class ControlServer:
    """Nothing happens except inside `poll`, which never blocks."""

    def __init__(self, endpoint: str) -> None:
        self.environment = {ENDPOINT_VARIABLE: endpoint}
        self.loop = LoopState()
        self.has_connected = False
        self.pid = 0
        self.is_building = False
        self.sync = 0
        self.was_busy = False  # since the last input
        self._inbox: dict[str, list[Json]] = defaultdict(list)
        self._statuses: dict[str, dict[str, None]] = defaultdict(dict)
        self._unparsed, self._unsent = b"", bytearray()
        self._peer: socket.socket | None = None
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(endpoint)
        self._listener.listen()
        self._listener.setblocking(False)

    @property
    def connected(self) -> bool:
        return self._peer is not None

    @property
    def is_fresh(self) -> bool:
        """Whether the probe's last word knows of the last input."""
        return self.loop.sync == self.sync or (self.was_busy and not self.loop.wakes)

    def descriptors(self) -> list[int]:
        return [(self._peer or self._listener).fileno()]

    def statuses(self, topic: str) -> list[str]:
        """Return what the probe has said on a topic, each text once."""
        return list(self._statuses[topic])

    def take(self, kind: str) -> list[Json]:
        """Return the messages of a type that nobody has taken yet."""
        return self._inbox.pop(kind, [])

    def send(self, kind: str, **fields: object) -> None:
        self._unsent += json.dumps({"type": kind, **fields}).encode() + b"\n"
        self._flush()

    def synchronize(self, *, hold: bool = False) -> None:
        """Ask for a fresh word. With `hold`, the settled loop stays still until the next call."""
        self.sync += 1
        if self._peer is not None and self.loop.state != "outside":
            self.send("sync", number=self.sync, hold=hold)

    def poll(self) -> bool:
        """Handle what has arrived, and tell whether anything had."""
        try:
            if self._peer is None:
                self._peer, _ = self._listener.accept()
                self._peer.setblocking(False)
                self.has_connected = True
                return True
            self._flush()
            data = self._peer.recv(1 << 20)
        except BlockingIOError:
            return False
        except ConnectionError:
            data = b""
        if not data:
            self._hang_up()
        *lines, self._unparsed = (self._unparsed + data).split(b"\n")
        for line in lines:
            self._handle(json.loads(line))
        return True

    def close(self) -> None:
        self._hang_up()
        self._listener.close()

    def _handle(self, message: Json) -> None:
        match kind := message.pop("type"):
            case "state":
                was_outside, self.loop = self.loop.state == "outside", LoopState(**message)
                self.was_busy |= self.loop.state == "busy"
                if was_outside:  # it reads nothing from us out there
                    self.send("sync", number=self.sync, hold=False)
            case "hello":
                self.pid = message["pid"]
            case "building":
                self.is_building = message["active"]
            case "status":
                self._statuses[message["topic"]][message["text"]] = None
            case _:
                self._inbox[kind].append(message)

    def _flush(self) -> None:
        with suppress(BlockingIOError, ConnectionError):
            while self._unsent and self._peer:
                del self._unsent[: self._peer.send(self._unsent)]

    def _hang_up(self) -> None:
        if self._peer is not None:
            with suppress(OSError):  # a thread that polls it would keep it open past `close`
                self._peer.shutdown(socket.SHUT_RDWR)
            self._peer.close()
        self._peer, self.loop, self.is_building = None, LoopState(), False
        self._unparsed, self._unsent = b"", bytearray()
