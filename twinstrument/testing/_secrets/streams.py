"""Hide secrets in what a test prints and no runner captures, as under pytest's `-s`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from threading import RLock
from typing import TextIO


class HidingStream:
    """Filters one stream between `start` and `stop`.

    It replaces the stream's methods and not `sys.stdout`, since a log handler keeps the stream.
    """

    def __init__(self, stream: TextIO, hidden_in: Callable[[str], str]) -> None:
        self._stream, self._hidden_in = stream, hidden_in
        self._write, self._flush = stream.write, stream.flush
        self._own: dict[str, object] | None = None  # the stream's own attributes, while it filters
        self._line = ""  # held back, as the next write may go on with a secret
        self._lock = RLock()

    def start(self) -> None:
        attributes = getattr(self._stream, "__dict__", {})
        self._own = {name: attributes[name] for name in ("write", "flush") if name in attributes}
        attributes.update(write=self.write, flush=self.flush)

    def stop(self) -> None:
        if self._own is not None:
            attributes = getattr(self._stream, "__dict__", {})
            for name in ("write", "flush"):
                attributes.pop(name, None)
            attributes.update(self._own)
            self._own = None
            with suppress(ValueError):  # the test has closed it
                self._pass_on(len(self._line))

    def write(self, text: str) -> int:
        with self._lock:
            self._line += text
            is_running = self._own is not None  # someone may have kept this method
            self._pass_on(max(map(self._line.rfind, "\r\n")) + 1 if is_running else len(self._line))
        return len(text)

    def flush(self) -> None:
        self._pass_on(len(self._line))
        self._flush()

    def _pass_on(self, length: int) -> None:
        with self._lock:
            text, self._line = self._line[:length], self._line[length:]
        if text:
            self._write(self._hidden_in(text))
