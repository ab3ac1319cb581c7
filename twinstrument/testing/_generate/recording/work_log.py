"""Follow the app's work during a recording, to learn what the user has waited for."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

UNNAMED = ""  # work that `background=` cannot name
# Words alone, as a number may be a time or a progress. One or two letters may be its unit.
_PHRASE = re.compile(r"\b(?:[^\W\d_]+(?: [^\W\d_]+)+|[^\W\d_]{3,})\b")
_LATEST_TEXT_SECONDS = 10  # after an input. What comes later is hardly its result


class Waited(NamedTuple):
    """What happened between two inputs, after the app was ready for the second."""

    ended: frozenset[str] = frozenset()  # the names of work
    text: str = ""  # the last to appear while work went on


class WorkLog:
    """Takes one look at a ready app after another. There is no I/O here."""

    def __init__(self) -> None:
        self.under_way: frozenset[str] = frozenset()
        self.longest_wait = 0.0  # seconds from an input until work ended, or text appeared
        self._ever_ended, self._ended = set[str](), set[str]()
        self._phrases: dict[str, float] | None = None  # on the screen, and when each came

    @property
    def endless(self) -> frozenset[str]:
        """The work under way that was never seen to end."""
        return self.under_way - self._ever_ended - {UNNAMED}

    def note(self, work: Collection[str], alive: Collection[str], screen: str, age: float) -> None:
        """`alive` includes heartbeats, which are no work. `age` is that of the last input."""
        if ended := self.under_way.difference(work, alive):
            self._ended |= ended
            self._ever_ended |= ended
            self.longest_wait = max(self.longest_wait, age)
        is_late = bool(self.under_way) and self._phrases is not None and age < _LATEST_TEXT_SECONDS
        known = self._phrases or {}
        self._phrases = {each: known.get(each, age * is_late) for each in _PHRASE.findall(screen)}
        self.under_way = frozenset(work)

    def before_input(self) -> Waited:
        """Return what has happened since the last input, and begin anew."""
        late = ((age, len(text), text) for text, age in (self._phrases or {}).items() if age)
        age, _, text = max(late, default=(0, 0, ""))
        waited = Waited(frozenset(self._ended), text)
        self._ended, self._phrases = set(), None
        self.longest_wait = max(self.longest_wait, age)
        return waited
