"""Keep an app's bytes moving: in the thread that waits for them, or else in one of our own.

Handing each arrival from one thread to another would take longer than dealing with it.
"""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from twinstrument.testing._monotonic import monotonic
from twinstrument.testing._process.process import readable

Descriptors = tuple[list[int], list[int]]
"""Those to wait for until they can be read, and until they can be written."""

# A test's next step usually follows at once, so our thread takes over only after so many seconds.
_BETWEEN_STEPS = 0.005


class Pump:
    """Calls `turn` whenever one of the `descriptors` is ready. Call it with `lock` held."""

    def __init__(
        self,
        lock: threading.Condition,
        descriptors: Callable[[], Descriptors],
        turn: Callable[[], object],
    ) -> None:
        self.error: Exception | None = None  # what ended the thread, for a step to raise
        self._lock: Any = lock
        self._descriptors, self._turn = descriptors, turn
        self._for_thread, self._for_caller = _Wakeup(), _Wakeup()
        self._is_stopped = self._has_caller = self._is_thread_watching = False
        self._caller_left_at = -math.inf

    def thread(self, name: str) -> threading.Thread:
        return threading.Thread(target=self._run, name=name, daemon=True)

    def wait(self, timeout: float) -> None:
        """Release the lock until there is news, or for this many seconds."""
        if self._has_caller or self._is_stopped:
            self._lock.wait(timeout)
            return
        sources, sinks = self._descriptors()
        self._has_caller = True
        self._call_thread_off()
        held = self._lock._release_save()  # as `Condition.wait` does, however often it is held
        try:
            ready = readable([self._for_caller.fileno, *sources], timeout, sinks)
        finally:
            self._lock._acquire_restore(held)
            self._has_caller, self._caller_left_at = False, monotonic()
        if ready and not self._is_stopped:
            self._for_caller.clear_if_among(ready)
            self._turn()

    def wake(self) -> None:
        """Wake every thread that waits, as there is news or the descriptors have changed."""
        self._lock.notify_all()
        if self._has_caller and not self._is_stopped:
            self._for_caller.set()
        self._call_thread_off()

    def stop(self) -> None:
        self.wake()
        self._is_stopped = True
        self._for_thread.set()

    def close(self) -> None:
        self._for_thread.close()
        self._for_caller.close()

    def _call_thread_off(self) -> None:
        """End the thread's wait, or it would keep to descriptors that are out of date."""
        if self._is_thread_watching:
            self._is_thread_watching = False
            self._for_thread.set()

    def _run(self) -> None:
        try:
            while True:
                while not self._is_stopped and (seconds := self._left_to_callers()) > 0:
                    self._for_thread.wait([], seconds)
                with self._lock:
                    self._is_thread_watching = False
                    if self._is_stopped:
                        return
                    if self._left_to_callers() > 0:
                        continue
                    self._turn()
                    sources, sinks = self._descriptors()
                    self._is_thread_watching = True
                self._for_thread.wait(sources, None, sinks)
        except Exception as error:
            self.error = error

    def _left_to_callers(self) -> float:
        return _BETWEEN_STEPS - (0 if self._has_caller else monotonic() - self._caller_left_at)


class _Wakeup:
    """A pipe that ends a wait for other descriptors."""

    def __init__(self) -> None:
        self.fileno, self._writer = os.pipe()
        os.set_blocking(self._writer, False)

    def set(self) -> None:
        with suppress(BlockingIOError):  # it is set already
            os.write(self._writer, b".")

    def wait(self, sources: list[int], timeout: float | None, sinks: Sequence[int] = ()) -> None:
        self.clear_if_among(readable([self.fileno, *sources], timeout, sinks))

    def clear_if_among(self, ready: list[int]) -> None:
        if self.fileno in ready:
            os.read(self.fileno, 4096)

    def close(self) -> None:
        os.close(self.fileno)
        os.close(self._writer)
