"""One step of a generated test."""

from __future__ import annotations

from typing import NamedTuple

from twinstrument.testing._query.queries import Query
from twinstrument.testing._query.source import call


class Statement(NamedTuple):
    """A method call on the app or on a locator. `str()` of one is its line in the test."""

    subject: Query | str  # a locator, or the source of anything else, such as "app.mouse"
    method: str
    arguments: tuple[object, ...]
    keywords: dict[str, object]

    @property
    def query(self) -> Query | None:
        return self.subject if isinstance(self.subject, Query) else None

    @property
    def receiver(self) -> str:
        """The source of what the method is called on."""
        return self.subject if isinstance(self.subject, str) else f"app.{self.subject}"

    def __str__(self) -> str:
        return call(f"{self.receiver}.{self.method}", *self.arguments, **self.keywords)


def statement(
    subject: Query | str, method: str, /, *arguments: object, **keywords: object
) -> Statement:
    """Return a Statement without the keywords that are empty or false."""
    given = {name: value for name, value in keywords.items() if value}
    return Statement(subject, method, arguments, given)


AWAIT_REST = statement("expect(app)", "not_to_crash")
"""The step that waits for the app's work to end. An action alone waits for none."""
