"""`expect.poll`: assertions on what a function returns."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from twinstrument.testing._engine.driver import any_frame

__tracebackhide__ = True

_LOOK_AGAIN_SECONDS = 0.01  # a file or a database may change without a frame


class Poll:
    """Calls the function again after each frame. A call that raises passes nothing."""

    def __init__(self, read: Callable[[], object], timeout: float) -> None:
        if not callable(read):
            raise TypeError("expect.poll() takes a function, such as `path.exists`, not its result")
        self._read, self._timeout = read, timeout

    def to_be(self, expected: object) -> None:
        """Compare with `==`."""
        self._hold(f"to_be({expected!r})", lambda value: value == expected)

    def not_to_be(self, expected: object) -> None:
        self._hold(f"not_to_be({expected!r})", lambda value: value != expected)

    def to_contain(self, member: object) -> None:
        self._hold(f"to_contain({member!r})", lambda value: member in value)

    def not_to_contain(self, member: object) -> None:
        self._hold(f"not_to_contain({member!r})", lambda value: member not in value)

    def to_be_truthy(self) -> None:
        self._hold("to_be_truthy()", bool)

    def not_to_be_truthy(self) -> None:
        self._hold("not_to_be_truthy()", lambda value: not value)

    def _hold(self, matcher: str, holds: Callable[[Any], object]) -> None:
        deadline = time.monotonic() + self._timeout / 1000
        while True:
            cause = None
            try:
                if holds(value := self._read()):
                    return
                seen = f"it returned {value!r}"
            except Exception as error:
                cause, seen = error, f"it raised {type(error).__name__}"
            if (left := deadline - time.monotonic()) <= 0:
                headline = f"expect.poll(…).{matcher} timed out after {self._timeout:g} ms"
                raise AssertionError(f"{headline}: {seen}") from cause
            with any_frame:
                any_frame.wait(min(left, _LOOK_AGAIN_SECONDS))
