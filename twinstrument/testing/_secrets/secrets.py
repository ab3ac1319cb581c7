"""Keep a test's secrets out of all that we write, as docs/how-to/secrets.md promises."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, groupby

from twinstrument.testing._cells.grid import painted_over, text_of
from twinstrument.testing._secrets.line_editor import Line
from twinstrument.testing._secrets.search import SecretSearch
from twinstrument.testing._terminal.screen import Cell, Row, Style

HIDDEN = "•••"
_DOT = Cell("•", Style())
# Our sentences, outlines and labels quote all text that is not ours, but for roles and key names.
_QUOTED = re.compile(
    r"""
    (?:get_by_role|press\w*)\("[^"\n]*"
    | ( "(?:\\.|[^"\\\n])*"? | (?<!\w)[bfr]?'(?:\\.|[^'\\\n])*' | \#.* )
    """,
    re.VERBOSE,
)


class Secrets:
    """Apps on several threads may share one, so each method works on a copy of what is known."""

    def __init__(self) -> None:
        self._given: dict[str, str] = {}
        self._lines: dict[Hashable, Line] = {}
        self._searches: list[SecretSearch] | None = []
        self.additions = 0

    def __bool__(self) -> bool:
        return bool(self._given or self._lines)

    def add(self, text: str, screen: str = "") -> None:
        """`screen` is what is shown before the app has the text."""
        self._given.setdefault(text, screen)
        self._searches, self.additions = None, self.additions + 1

    def add_keys(self, app: Hashable, field: Hashable, keys: str, screen: str) -> None:
        """Take input for a field that does not show it. `screen` is what is shown before that.

        After Enter or a click the field may or may not have been emptied, so both are followed.
        """
        for key, ends in (((app, field), False), (app, True)):
            self._lines.setdefault(key, Line(screen, ends_at_other_keys=ends)).feed(keys)
        self._searches, self.additions = None, self.additions + 1

    def hidden_in(self, text: str) -> str:
        """For text that is all the app's or the test's."""
        return _replaced(text, self._offsets(text))

    def hidden_in_report(self, text: str) -> str:
        """Hide secrets in what is quoted, in a sentence of ours, an outline or source code.

        To mask a word of our own would tell the reader that it is the secret.
        """
        if not (offsets := self._offsets(text)):
            return text
        parts = (range(*each.span(1)) for each in _QUOTED.finditer(text))
        return _replaced(text, {at for part in parts for at in part if at in offsets})

    def hidden_on(self, rows: Sequence[Row]) -> tuple[Row, ...]:
        """Put a dot in each cell that shows a secret."""
        if not self:
            return tuple(rows)
        lines, places = list(map(text_of, rows)), set[tuple[int, int]]()
        for search in self._current():
            for row, start, end in search.find(lines):
                columns = [column for column, cell in enumerate(rows[row]) for _ in cell.text]
                places.update((row, column) for column in columns[start:end])
        return tuple(painted_over(rows, places, _DOT) if places else rows)

    def _offsets(self, text: str) -> set[int]:
        offsets = set[int]()
        for search in self._current():
            # A quoted text has its line breaks spelled out.
            for lines in (text, text.replace("\\n", " \n"))[: 1 + ("\\n" in text)]:
                starts = [0, *accumulate(len(line) + 1 for line in lines.split("\n"))]
                for line, start, end in search.find(lines.split("\n")):
                    offsets.update(range(starts[line] + start, starts[line] + end))
        return offsets

    def _current(self) -> list[SecretSearch]:
        if (searches := self._searches) is None:
            known = dict[str, str]()
            for line in reversed(list(self._lines.values())):
                known |= dict.fromkeys(line.texts, line.public)
            searches = self._searches = [
                SecretSearch(spelling, public)
                for text, public in (known | self._given).items()
                for spelling in set(_spellings(text))
            ]
        return searches


def _spellings(text: str) -> Iterator[str]:
    yield unicodedata.normalize("NFC", text)
    yield text
    if len(text) > 2 and not (text.isascii() and text.isprintable()):
        yield from (each[1:-1] for each in (repr(text), ascii(text), json.dumps(text)))
        yield repr(text.encode(errors="replace"))[2:-1]


def _replaced(text: str, offsets: set[int]) -> str:
    if not offsets:
        return text
    runs = groupby(enumerate(text), lambda each: each[0] in offsets)
    return "".join(HIDDEN if hides else "".join(each for _, each in run) for hides, run in runs)
