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
    def __call__(self, subject: App) -> AppAssertions: ...
    @overload
    def __call__(self, subject: Locator) -> LocatorAssertions: ...
    @overload
    def __call__(self, subject: Output) -> OutputAssertions: ...
    def __call__(
        self, subject: App | Locator | Output
    ) -> AppAssertions | LocatorAssertions | OutputAssertions:
        """Return the assertions that apply to the subject."""
        if isinstance(subject, App):
            return AppAssertions(subject)
        if isinstance(subject, Locator):
            return LocatorAssertions(subject)
        if isinstance(subject, Output):
            return OutputAssertions(subject)
        raise TypeError(
            "expect() takes an app, a locator or an output; for a function, use expect.poll()"
        )

    def poll(self, read: Callable[[], object], *, timeout: float | None = None) -> Poll:
        """Assert on what a function returns, such as the text of a file that the app writes."""
        return Poll(read, timeout)


expect = _Expect()
