"""A failed step as a value. It becomes text once, for the exception or for the trace."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from twinstrument.testing._secrets.secrets import Secrets

_ATTRIBUTE = "_twinstrument_failure"


class Section(NamedTuple):
    """One part of a report, under a title."""

    title: str
    text: str
    is_ours: bool = False  # our own words, in which the app's text is quoted
    is_state: bool = False  # the screen, tree, logs or traceback, which a trace shows by itself


class Failure(NamedTuple):
    """Why a step failed, and how the app stood. It may hold secrets until it is rendered."""

    headline: str
    sections: Sequence[Section] = ()
    message: str | None = None  # the test's own, from `expect(subject, message)`

    def has_section(self, title: str) -> bool:
        return any(section.title == title and section.text for section in self.sections)

    def without_state(self) -> Failure:
        return self._replace(sections=[each for each in self.sections if not each.is_state])

    def text(self, secrets: Secrets) -> str:
        """Return the report, with the secrets hidden."""
        opening = f"{secrets.hidden_in(self.message)}\n" if self.message else ""
        parts = [opening + secrets.hidden_in_report(self.headline)]
        for title, text, is_ours, _ in self.sections:
            if text:
                body = (secrets.hidden_in_report if is_ours else secrets.hidden_in)(text)
                parts.append(f"{secrets.hidden_in_report(title)}:\n{textwrap.indent(body, '  ')}")
        secrets.note_report(report := "\n\n".join(parts))
        return report

    def error(self, secrets: Secrets, footer: str = "") -> AssertionError:
        """Return the exception to raise. It is no subclass, so runners print the usual name."""
        error = AssertionError(self.text(secrets) + (f"\n\n{footer}" if footer else ""))
        setattr(error, _ATTRIBUTE, self)
        return error


def failure_of(error: BaseException | None) -> Failure | None:
    """Return the value behind an exception that a step raised."""
    failure: Failure | None = getattr(error, _ATTRIBUTE, None)
    return failure
