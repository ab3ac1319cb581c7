"""What a verb answers: the same facts as text for a reader, and as JSON."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field

from twinstrument.testing._secrets.wording import is_ordinary
from twinstrument.testing._tree.texts import printable

FAILED, BAD_STEP = 1, 2

_PAGE_BYTES = 3800  # with the line that says how to go on, a page stays under 4 kB


@dataclass
class Answer:
    """Whoever adds to it has hidden the secrets."""

    status: int = 0
    facts: dict[str, object] = field(default_factory=dict)
    parts: list[str] = field(default_factory=list)

    def add(self, text: str, *, title: str = "", **facts: object) -> None:
        self.facts |= facts
        if text:
            self.parts.append(f"{title}:\n{textwrap.indent(text, '  ')}" if title else text)

    @property
    def text(self) -> str:
        """No escape sequence of the app's is left in it."""
        return printable("\n".join(self.parts))


def first_page(text: str) -> tuple[str, str]:
    """Return as many whole lines as fit a page, and the rest."""
    page = text.encode()[:_PAGE_BYTES].decode(errors="ignore")
    if page != text and "\n" in page[len(page) // 2 :]:
        page = page[: page.rindex("\n") + 1]
    return page.removesuffix("\n"), text[len(page) :]


def as_json(value: object, hidden_in: Callable[[str], str]) -> object:
    """Return a value as JSON can hold it, without secrets."""
    match value:
        case None | int() | float():
            return value
        case dict():
            return {
                _key(str(key), hidden_in): as_json(each, hidden_in) for key, each in value.items()
            }
        case tuple() if hasattr(value, "_asdict"):
            return as_json(value._asdict(), hidden_in)
        case list() | tuple():
            return [as_json(each, hidden_in) for each in value]
    return hidden_in(str(value))


def _key(text: str, hidden_in: Callable[[str], str]) -> str:
    """Return a key without secrets. One such as "state" is the format's own word, and stays."""
    return text if text.isalpha() and is_ordinary(text, range(len(text))) else hidden_in(text)
