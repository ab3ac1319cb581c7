"""How a step's complaint changed while it waited."""

from __future__ import annotations

from twinstrument.testing._monotonic import monotonic

_FIRST, _LAST = 3, 4


class WaitLog:
    def __init__(self, frame_count: int) -> None:
        self._started, self._frame_count = monotonic(), frame_count
        self._entries: list[tuple[float, str]] = []
        self._left_out = 0

    def add(self, complaint: str, *, is_idle: bool) -> None:
        """A busy app's complaint says by itself what the app is doing."""
        text = "the app is idle; " * is_idle + complaint.partition("\n")[0]
        if not self._entries or self._entries[-1][1] != text:
            self._entries.append((monotonic() - self._started, text))
            if len(self._entries) > _FIRST + _LAST:
                del self._entries[_FIRST]
                self._left_out += 1

    def text(self, frame_count: int) -> str:
        """Return nothing if the step did not wait."""
        if not self._entries:
            return ""
        lines = [f"{seconds * 1000:5.0f} ms  {text}" for seconds, text in self._entries]
        if self._left_out:
            lines.insert(_FIRST, f"{'…':>8}  {self._left_out} more")
        frames = frame_count - self._frame_count
        drawn = f"{frames or 'no'} new frame{'s' * (frames != 1)}"
        took = (monotonic() - self._started) * 1000
        return "\n".join([*lines, f"{took:5.0f} ms  gave up, after {drawn}"])
