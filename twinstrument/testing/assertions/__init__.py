"""`expect`: assertions that retry on each frame. A fact that is not known passes none of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import overload

from twinstrument.testing.app import App
from twinstrument.testing.assertions.app import AppAssertions
from twinstrument.testing.assertions.locator import LocatorAssertions
from twinstrument.testing.assertions.output import OutputAssertions
from twinstrument.testing.locator import Locator
from twinstrument.testing.output import Output
from twinstrument.testing.polling import Poll

__all__ = ["AppAssertions", "LocatorAssertions", "OutputAssertions", "expect"]
__tracebackhide__ = True


class _Expect:
    """Begin an assertion: on an app, a locator or an output, or `expect.poll(function)`."""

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
            return AppAssertions(subject, message)
        if isinstance(subject, Locator):
            return LocatorAssertions(subject, message)
        if isinstance(subject, Output):
            return OutputAssertions(subject, message)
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
        return Poll(read, timeout, message)


def _check_message(message: object) -> None:
    if not isinstance(message, str | None):
        raise TypeError(f"the second argument is a message, a str, not {type(message).__name__}")


expect = _Expect()
