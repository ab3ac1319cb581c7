"""The thread that keeps an app's bytes moving while the test does other things."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import suppress

from twinstrument.testing._process.process import readable

Descriptors = tuple[list[int], list[int]]
"""Those to wait for until they can be read, and until they can be written."""


class Pump:
    """Calls `turn` whenever a descriptor that it last returned is ready, until it returns None."""

    def __init__(self, turn: Callable[[], Descriptors | None]) -> None:
        self.error: Exception | None = None  # what ended the thread, for a step to raise
        self._turn = turn
        self._wakeup_reader, self._wakeup_fd = os.pipe()
        os.set_blocking(self._wakeup_fd, False)

    def thread(self, name: str) -> threading.Thread:
        return threading.Thread(target=self._run, name=name, daemon=True)

    def wake(self) -> None:
        """Cause a turn, as the descriptors have changed."""
        with suppress(BlockingIOError):  # a wake-up is already pending
            os.write(self._wakeup_fd, b".")

    def close(self) -> None:
        os.close(self._wakeup_reader)
        os.close(self._wakeup_fd)

    def _run(self) -> None:
        try:
            while (descriptors := self._turn()) is not None:
                sources, sinks = descriptors
                if self._wakeup_reader in readable([self._wakeup_reader, *sources], None, sinks):
                    os.read(self._wakeup_reader, 4096)
        except Exception as error:
            self.error = error
