"""Keep what was typed into a masked field out of reports and traces."""

from __future__ import annotations

import re

HIDDEN = "•••"
_SHORTEST = 3  # anything shorter is on every screen by chance


class Secrets:
    def __init__(self) -> None:
        self._pieces: set[str] = set()
        self._by_field: dict[str, str] = {}

    def add(self, field: str, text: str) -> None:
        """A password may come in one piece, or a key at a time."""
        self._by_field[field] = self._by_field.get(field, "") + text
        self._pieces.add(text)

    def texts(self) -> list[str]:
        """Return each way in which a secret may be shown, the longest first."""
        known = {*self._pieces, *self._by_field.values()}
        spellings = {each for text in known for each in (text, repr(text)[1:-1])}
        return sorted((s for s in spellings if len(s.strip()) >= _SHORTEST), key=len, reverse=True)

    def pattern(self) -> re.Pattern[str] | None:
        return re.compile("|".join(map(re.escape, texts))) if (texts := self.texts()) else None

    def hidden_in(self, text: str) -> str:
        """The app itself may show a password, as in an error message."""
        pattern = self.pattern()
        return pattern.sub(HIDDEN, text) if pattern else text
