"""`expect`: assertions that retry on each frame. A fact that is not known passes none of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import overload

from twinstrument.testing.app import App
from twinstrument.testing.assertions.app import AppAssertions
from twinstrument.testing.assertions.locator import LocatorAssertions
from twinstrument.testing.locator import Locator
from twinstrument.testing.polling import Poll

__all__ = ["AppAssertions", "LocatorAssertions", "expect"]
__tracebackhide__ = True


class _Expect:
    """Begin an assertion: `expect(app)`, `expect(locator)` or `expect.poll(function)`."""

    @overload
    def __call__(self, subject: App) -> AppAssertions: ...
    @overload
    def __call__(self, subject: Locator) -> LocatorAssertions: ...
    def __call__(self, subject: App | Locator) -> AppAssertions | LocatorAssertions:
        """Return the assertions that apply to the subject."""
        if isinstance(subject, App):
            return AppAssertions(subject)
        if isinstance(subject, Locator):
            return LocatorAssertions(subject)
        raise TypeError("expect() takes an app or a locator; for a function, use expect.poll()")

    def poll(self, read: Callable[[], object], *, timeout: float | None = None) -> Poll:
        """Assert on what a function returns, such as the text of a file that the app writes."""
        return Poll(read, timeout)


expect = _Expect()
