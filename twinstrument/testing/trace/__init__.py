"""Record what a test did and saw, for one self-contained HTML page."""

from __future__ import annotations

import re
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from twinstrument.testing._protocol.deltas import Json
from twinstrument.testing._protocol.pairing import PairedFrame
from twinstrument.testing._terminal.emulator import Screen

MOST_MOMENTS = 5000  # the newest are kept, as a failure is at the end


class Moment(NamedTuple):
    """A frame, or a screen that no frame describes."""

    number: int
    time: float
    screen: Screen
    snapshot: Json | None


@dataclass
class Step:
    kind: str
    label: str
    time: float
    after: int  # the number of the last moment before it began
    seen: int = -1  # and of the last before it ended
    error: str | None = None
    output: str | None = None  # what a submitted command printed


class Trace:
    """Only keeps references, so that a test which passes pays little. Use it under the lock."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.started = time.monotonic()
        self.moments: deque[Moment] = deque(maxlen=MOST_MOMENTS)
        self.steps: list[Step] = []
        self._newest = -1

    def add(self, frame: PairedFrame) -> None:
        self._append(frame.screen, frame.snapshot)

    def show(self, screen: Screen) -> None:
        """Keep a screen that differs from the last frame's, such as a traceback."""
        if not self.moments or self.moments[-1].screen.text != screen.text:
            self._append(screen, None)

    def begin(self, kind: str, label: str) -> Step:
        self.steps.append(Step(kind, label, time.monotonic(), self._newest))
        return self.steps[-1]

    def rename(self, label: str) -> None:
        self.steps[-1].label = label

    def end(self, step: Step, screen: Screen, error: str | None = None) -> None:
        if error or not (self.moments and (self.moments[-1].snapshot or {}).get("nodes")):
            self.show(screen)
        step.seen, step.error = self._newest, error
        if error or step.kind == "assertion":  # these are listed after the frame that settled them
            step.time = time.monotonic()

    def write(self, path: Path, secret: re.Pattern[str] | None) -> None:
        """Write the page, with whatever matches `secret` hidden."""
        from twinstrument.testing.trace.page import page_of

        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page_of(self, secret), encoding="utf-8")

    def _append(self, screen: Screen, snapshot: Json | None) -> None:
        self._newest += 1
        self.moments.append(Moment(self._newest, time.monotonic(), screen, snapshot))
