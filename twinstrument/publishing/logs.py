"""The protocol's `logs` capability: the app's `logging` records, within the driver's budget."""

from __future__ import annotations

import json
import logging
import math
import time
import traceback
from collections.abc import Callable, Collection, Mapping
from threading import RLock
from typing import Any

from twinstrument.channel.wire import ProtocolLimits
from twinstrument.model.secret_names import HIDDEN, names_a_secret
from twinstrument.probes import outlet, passwords

_LEVELS = ((50, "fatal"), (40, "error"), (30, "warn"), (20, "info"), (10, "debug"))
_STANDARD = {*vars(logging.LogRecord("", 0, "", 0, "", (), None)), "message", "asctime"}
_RESERVED = ("constructor", "prototype")  # the protocol refuses them as keys
_MOST_ATTRIBUTES = 64
_SAFE_INTEGER = 2**53 - 1
_SHORTEST_CUT = 16  # bytes


class LogForwarder:
    """Every record takes a number, so that the driver sees a gap where one was dropped."""

    def __init__(
        self,
        send: Callable[[Callable[[int], str | None]], object],
        budget: Mapping[str, Any],
        limits: ProtocolLimits,
        token: str,
        frameworks: Collection[str],
    ) -> None:
        self._send, self._limits, self._token, self._frameworks = send, limits, token, frameworks
        self._rate = budget["maxRecordsPerSecond"]
        self._allowance = self._capacity = float(self._rate + budget["burst"])
        self._refilled = time.monotonic()
        self._sequence = 0
        self._lock = RLock()

    def forward(self, record: logging.LogRecord) -> None:
        if outlet.consumer is None:  # the session has ended, or this is a forked child
            return
        # With the root logger at DEBUG, urwid writes several records for each turn of its loop.
        if record.levelno < logging.INFO and record.name.partition(".")[0] in self._frameworks:
            return
        fields = None
        try:
            fields = self._fields(record) if self._is_within_budget() else None
        finally:
            self._send(lambda revision: self._message(fields, revision))

    def _is_within_budget(self) -> bool:
        with self._lock:
            now = time.monotonic()
            earned, self._refilled = (now - self._refilled) * self._rate, now
            self._allowance = min(self._allowance + earned, self._capacity)
            if is_within := self._allowance >= 1:
                self._allowance -= 1
            return is_within

    def _message(self, fields: dict[str, Any] | None, revision: int) -> str | None:
        """Runs under the publisher's lock, so the numbers go out in order."""
        self._sequence += 1
        if fields is None:
            return None
        head = {"seq": self._sequence, **({"revision": revision} if revision else {})}
        room = self._limits.maxStringBytes
        most = min(self._limits.maxLogRecordBytes, self._limits.maxFrameBytes)
        while room >= _SHORTEST_CUT:
            message = json.dumps({"type": "log", "record": head | _cut(fields, room)})
            if len(message) <= most:
                return message
            room //= 2
        return None

    def _fields(self, record: logging.LogRecord) -> dict[str, Any]:
        attributes: dict[str, object] = {}
        if isinstance(record.exc_info, tuple) and (error := record.exc_info[1]) is not None:
            lines = traceback.format_exception(type(error), error, record.exc_info[2])
            attributes["exception"] = type(error).__name__
            attributes["traceback"] = self._hidden("".join(lines).rstrip())
        for name, value in list(vars(record).items()):
            is_extra = isinstance(name, str) and name not in _STANDARD and name[:1] != "_"
            if is_extra and len(attributes) < _MOST_ATTRIBUTES and name not in _RESERVED:
                attributes.setdefault(self._hidden(name), self._attribute(name, value))
        try:
            message = record.getMessage()
        except Exception as error:  # the app's own handler will complain of it too
            message = f"{record.msg} (not formatted: {type(error).__name__})"
        return {
            "ts": max(round(time.time() * 1000), 1),
            "level": next((name for least, name in _LEVELS if record.levelno >= least), "trace"),
            "message": self._hidden(message),
            "logger": self._hidden(record.name),
            **({"attrs": attributes} if attributes else {}),
        }

    def _attribute(self, name: str, value: object) -> object:
        if names_a_secret(name):
            return HIDDEN
        if value is None or type(value) is bool:
            return value
        # Any other value is only named: its repr is the app's code, and may hold anything.
        if type(value) is int or type(value) is float:
            is_safe = abs(value) <= _SAFE_INTEGER and math.isfinite(value)
            shown = self._hidden(str(value))
            return value if is_safe and shown == str(value) else shown
        return self._hidden(value) if type(value) is str else f"<{type(value).__name__}>"

    def _hidden(self, text: str) -> str:
        return passwords.hidden_in(text).replace(self._token, "<token>")


def _cut(value: Any, room: int) -> Any:
    """Shorten each string in the middle: a traceback says most at its end."""
    if isinstance(value, dict):
        return {_cut(name, room): _cut(item, room) for name, item in value.items()}
    if not isinstance(value, str):
        return value
    data = value.encode(errors="replace")
    if len(data) <= room:
        return data.decode()
    half = (room - len("…".encode())) // 2
    return f"{data[:half].decode(errors='ignore')}…{data[-half:].decode(errors='ignore')}"
