"""Find a secret in lines of text: whole, in long fragments, and where a widget has wrapped it.

Backslashes do not count, in the secret or in the text, so that no depth of quoting hides one.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

SHORTEST = 3  # anything shorter is on every screen by chance
FRAGMENT = 5
_WRAPPED_FRAGMENT = 8  # pieces of adjacent rows meet by chance more often than those of one
_CACHED_LINES = 4096


class Span(NamedTuple):
    line: int
    start: int
    end: int


class _Piece(NamedTuple):
    """What a wrap could have left of a secret in one line."""

    start: int  # in the line
    end: int
    first: int  # in the secret's letters
    stop: int


class SecretSearch:
    def __init__(self, secret: str, public: str = "") -> None:
        """A fragment that is in `public` is the app's own word: hiding it would be a hint."""
        # Each letter, after a space if blanks come before it.
        self._letters: list[str] = re.findall(r" ?\S", _plain(secret))
        self._places: dict[str, list[int]] = defaultdict(list)
        for index, letter in enumerate(self._letters):
            self._places[letter[-1]].append(index)
        count, public = len(self._letters), _plain(public)
        whole = _plain(secret)
        windows = ("".join(self._letters[at : at + FRAGMENT]) for at in range(count - FRAGMENT + 1))
        public = "" if whole in public else public
        self._wanted = {each.lstrip() for each in windows if each.lstrip() not in public}
        self._whole = whole if count >= SHORTEST else None
        self._lengths = {len(each) for each in self._wanted}
        self._in_line = lru_cache(_CACHED_LINES)(self._search_line)

    def find(self, lines: Sequence[str]) -> Iterator[Span]:
        """Spans may overlap."""
        if self._whole is None:
            return
        found = list(map(self._in_line, lines))
        for index, (spans, _) in enumerate(found):
            yield from (Span(index, *span) for span in spans)
        rows = [pieces for _, pieces in found]
        # For each row: how many letters of a chain can lie above a piece, and how many below it.
        above, below = [dict[int, int]()], [dict[int, int]()]
        for pieces in rows:
            above.append(_extended(above[-1], [(each.first, each.stop) for each in pieces]))
        for pieces in reversed(rows):
            below.append(_extended(below[-1], [(each.stop, each.first) for each in pieces]))
        enough = min(len(self._letters), _WRAPPED_FRAGMENT)
        for index, pieces in enumerate(rows):
            for start, end, first, stop in pieces:
                others = above[index].get(first, 0) + below[-index - 2].get(stop, 0)
                if others and others + stop - first >= enough:
                    yield Span(index, start, end)

    def _search_line(self, line: str) -> tuple[list[tuple[int, int]], list[_Piece]]:
        assert self._whole is not None
        text = _plain(line)
        spans = [
            (at, at + length)
            for length in self._lengths
            for at in range(len(text) - length + 1)
            if text[at : at + length] in self._wanted
        ]
        at = -1
        while (at := text.find(self._whole, at + 1)) >= 0:
            spans.append((at, at + len(self._whole)))
        pieces = list(self._pieces(text))
        if text == line or not (spans or pieces):
            return spans, pieces
        offsets = _offsets(line, text)
        return (
            [(offsets[start], offsets[end - 1] + 1) for start, end in spans],
            [_Piece(offsets[start], offsets[end - 1] + 1, *rest) for start, end, *rest in pieces],
        )

    def _pieces(self, text: str) -> Iterator[_Piece]:
        """Others' text may share the row, but a blank or a border sets it apart."""
        letters = self._letters
        for start, character in enumerate(text):
            for first in self._places.get(character, ()):
                if first and text[start - 1 : start].isalnum():
                    break
                end, stop = start + 1, first + 1
                while True:
                    is_last = stop == len(letters)
                    is_set_apart = is_last or not text[end : end + 1].isalnum()
                    # One letter is anywhere by chance, so it has to begin or end a word.
                    is_edge = is_last or not first or " " in letters[first] + letters[stop]
                    if is_set_apart and (stop - first > 1 or is_edge):
                        yield _Piece(start, end, first, stop)
                    if is_last or not text.startswith(letters[stop], end):
                        break
                    end, stop = end + len(letters[stop]), stop + 1


def _extended(chains: dict[int, int], steps: list[tuple[int, int]]) -> dict[int, int]:
    """Map each place in the secret to the length of the longest chain that reaches it."""
    longer: dict[int, int] = {}
    for source, target in steps:
        longer[target] = max(longer.get(target, 0), chains.get(source, 0) + abs(target - source))
    return longer


def _plain(text: str) -> str:
    return " ".join(text.replace("\\", "").split())


def _offsets(line: str, plain: str) -> list[int]:
    """Return where in the line each character of its plain form is. A space is with its word."""
    places = [at for at, each in enumerate(line) if each != "\\" and not each.isspace()]
    return [places[count - 1] for count in accumulate(each != " " for each in plain)]
