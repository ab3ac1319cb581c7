"""`expect`: assertions that retry on each frame. A fact that is not known passes none of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar, cast, overload

from twinstrument.testing.app import App
from twinstrument.testing.assertions.app import AppAssertions
from twinstrument.testing.assertions.locator import LocatorAssertions
from twinstrument.testing.assertions.output import OutputAssertions
from twinstrument.testing.assertions.soft import Soft
from twinstrument.testing.locator import Locator
from twinstrument.testing.output import Output
from twinstrument.testing.polling import Poll

__all__ = ["AppAssertions", "LocatorAssertions", "OutputAssertions", "expect"]
__tracebackhide__ = True

T = TypeVar("T")


class _Expect:
    """Begin an assertion: on an app, a locator or an output, or `expect.poll(function)`."""

    def __init__(self, *, is_soft: bool = False) -> None:
        self._is_soft = is_soft

    @property
    def soft(self) -> _Expect:
        """`expect.soft(subject)` lets the test go on after a failure, and fails it at its end.

        So does `expect.soft.poll(function)`. Without pytest, a failure is raised at once.
        """
        return _Expect(is_soft=True)

    @overload
    def __call__(self, subject: App, message: str | None = None) -> AppAssertions: ...
    @overload
    def __call__(self, subject: Locator, message: str | None = None) -> LocatorAssertions: ...
    @overload
    def __call__(self, subject: Output, message: str | None = None) -> OutputAssertions: ...
    def __call__(
        self, subject: App | Locator | Output, message: str | None = None
    ) -> AppAssertions | LocatorAssertions | OutputAssertions:
        """Return the assertions that apply to the subject. A failure begins with `message`."""
        _check_message(message)
        if isinstance(subject, App):
            return self._made(AppAssertions(subject, message))
        if isinstance(subject, Locator):
            return self._made(LocatorAssertions(subject, message))
        if isinstance(subject, Output):
            return self._made(OutputAssertions(subject, message))
        raise TypeError(
            "expect() takes an app, a locator or an output; for a function, use expect.poll()"
        )

    def poll(
        self,
        read: Callable[[], object],
        message: str | None = None,
        *,
        timeout: float | None = None,
    ) -> Poll:
        """Assert on what a function returns, such as the text of a file that the app writes."""
        _check_message(message)
        return self._made(Poll(read, timeout, message))

    def _made(self, assertions: T) -> T:
        return cast("T", Soft(assertions)) if self._is_soft else assertions


def _check_message(message: object) -> None:
    if not isinstance(message, str | None):
        raise TypeError(f"the second argument is a message, a str, not {type(message).__name__}")


expect = _Expect()
