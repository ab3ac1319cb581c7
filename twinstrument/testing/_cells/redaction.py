"""Find secrets in a screen's cells, also where a widget has wrapped one inside its border."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from twinstrument.testing._cells.grid import painted_over, text_of
from twinstrument.testing._terminal.emulator import Cell, Row, Style

_DOT = Cell("•", Style())

_Offset = tuple[int, int]  # a row, and an index into its text


def without_secrets(rows: Sequence[Row], secrets: Iterable[str]) -> list[Row]:
    """Put a dot in each cell that shows a secret."""
    lines = list(map(text_of, rows))
    found = {offset for secret in secrets for offset in _offsets_of(secret, lines)}
    places = [
        (index, column)
        for index in {row for row, _ in found}
        for at, column in enumerate(n for n, cell in enumerate(rows[index]) for _ in cell.text)
        if (index, at) in found
    ]
    return painted_over(rows, places, _DOT)


def _offsets_of(secret: str, lines: list[str]) -> Iterator[_Offset]:
    """Follow all occurrences at once, as a pattern with so many choices could backtrack for ever.

    A row may break after a word and go on at any word of the next, with others' text in between.
    """
    letters = [(bool(gap), letter) for gap, letter in re.findall(r"(\s*)(\S)", secret)]

    def starts(letter: str, row: int) -> Iterator[_Offset]:
        return ((row, each.start()) for each in re.finditer(re.escape(letter), lines[row]))

    def is_gap(row: int, at: int) -> bool:
        return not (0 <= at < len(lines[row]) and lines[row][at].isalnum())

    def after(row: int, at: int, skips_blanks: bool) -> _Offset:
        rest = lines[row][at + 1 :]
        return row, len(lines[row]) - len(rest.lstrip() if skips_blanks else rest)

    # Forwards: where each letter can be, given those before it.
    reached = [{offset for row in range(len(lines)) for offset in starts(letters[0][1], row)}]
    for is_spaced, letter in letters[1:]:
        beside = (after(*offset, is_spaced) for offset in reached[-1])
        below = {row + 1 for row, at in reached[-1] if is_gap(row, at + 1)} - {len(lines)}
        reached.append(
            {(row, at) for row, at in beside if lines[row][at : at + 1] == letter}
            | {
                (row, at)
                for each in below
                for row, at in starts(letter, each)
                if is_gap(row, at - 1)
            }
        )
    # Backwards: which of those lead on to the last letter.
    kept = reached.pop()
    yield from kept
    for is_spaced, _ in reversed(letters[1:]):
        above = {row - 1 for row, at in kept if is_gap(row, at - 1)}
        kept = {
            (row, at)
            for row, at in reached.pop()
            if after(row, at, is_spaced) in kept or (row in above and is_gap(row, at + 1))
        }
        yield from kept
