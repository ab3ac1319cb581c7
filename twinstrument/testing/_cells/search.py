"""Find a text in a screen's cells."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from twinstrument.testing._terminal.mouse import Position
from twinstrument.testing._terminal.screen import Screen


class CellMatch(NamedTuple):
    text: str
    places: list[Position]


class _Glyph(NamedTuple):
    text: str  # empty in the second cell of a wide character
    place: Position | None  # None: the space that a wrap has swallowed


_Line = list[_Glyph]


def compiled(text: str | re.Pattern[str], *, exact: bool) -> re.Pattern[str]:
    """A string is any part of a line, in any case. An exact one is whole words, in their case."""
    if isinstance(text, re.Pattern):
        return text
    if not (words := unicodedata.normalize("NFC", text).split()):
        raise ValueError("get_by_screen_text needs a text that is not blank")
    source = r"\s+".join(map(re.escape, words))
    if not exact:
        return re.compile(source, re.IGNORECASE)
    return re.compile(rf"(?!(?<=\w)\w){source}(?!(?<=\w)\w)")


def search(
    screen: Screen, pattern: re.Pattern[str], places: Iterable[Position], wrapped_text: str = ""
) -> Iterator[CellMatch]:
    """Yield the matches that lie wholly in these places, in reading order.

    A line goes on in the next row where the terminal wrapped it, and where `wrapped_text`, which
    a widget has laid out in these places, shows that the widget did.
    """
    for line in _lines(screen, sorted(places), unicodedata.normalize("NFC", wrapped_text)):
        # The index of the glyph that begins at each offset. No match may cut a cluster in two.
        starts, offset = {}, 0
        for index, glyph in enumerate(line):
            starts[offset] = index
            offset += len(glyph.text)
        starts[offset] = len(line)
        for match in pattern.finditer(_text(line).rstrip(" ")):
            if match[0] and match.start() in starts and match.end() in starts:
                glyphs = line[starts[match.start()] : starts[match.end()]]
                if found := [glyph.place for glyph in glyphs if glyph.place]:
                    yield CellMatch(match[0], found)


def _lines(screen: Screen, places: list[Position], wrapped_text: str) -> list[_Line]:
    lines: list[_Line] = []
    last_row, last_column = -2, 0
    for stretch in _stretches(screen, places):
        row, column = stretch[0]
        line = [
            _Glyph(unicodedata.normalize("NFC", screen.cells[row][at].text), (row, at))
            for _, at in stretch
        ]
        is_next_row = row == last_row + 1
        if is_next_row and column == 0 and screen.wraps[last_row] == last_column + 1:
            lines[-1] += line
        elif is_next_row and (joined := _rejoined(lines[-1], line, wrapped_text)):
            lines[-1] = joined
        else:
            lines.append(line)
        last_row, last_column = stretch[-1]
    return lines


def _stretches(screen: Screen, places: list[Position]) -> Iterator[list[Position]]:
    """Yield the cells that lie side by side."""
    used = [(row, at) for row, at in places if at < (screen.wraps[row] or screen.columns)]
    for _, stretch in groupby(enumerate(used), lambda each: (each[1][0], each[1][1] - each[0])):
        yield [place for _, place in stretch]


def _rejoined(above: _Line, below: _Line, wrapped_text: str) -> _Line | None:
    """Join two rows if the words on each side of the break follow each other in the text."""
    if not wrapped_text:
        return None
    above, below = _stripped(above), _stripped(below)
    if not above or not below:
        return None
    end, start = _text(above).split(" ")[-1], _text(below).split(" ")[0]
    if f"{end} {start}" in wrapped_text:
        return [*above, _Glyph(" ", None), *below]
    return [*above, *below] if end + start in wrapped_text else None


def _stripped(line: _Line) -> _Line:
    filled = [index for index, glyph in enumerate(line) if glyph.text != " "]
    return line[filled[0] : filled[-1] + 1] if filled else []


def _text(line: _Line) -> str:
    return "".join(glyph.text for glyph in line)
