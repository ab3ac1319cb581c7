"""Cut out and paint over rows of cells, without ever leaving half of a wide character."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from twinstrument.ir import Rect
from twinstrument.testing._terminal.emulator import Cell, Row, Style
from twinstrument.testing._terminal.mouse import Position

BLANK = Cell(" ", Style())

# Where a widget wraps a text: after its row may come a border and other widgets, and so before.
_ROW_BREAK = r"(?:(?:[^\w\n][^\n]*)?\n(?:[^\n]*?[^\w\n])??)"


def is_blank(cell: Cell) -> bool:
    return not cell.text.strip()


def text_of(row: Iterable[Cell]) -> str:
    return "".join(cell.text for cell in row)


def painted_over(rows: Sequence[Row], places: Iterable[Position], paint: Cell) -> list[Row]:
    grid = [list(row) for row in rows]
    for row, column in places:
        cells = rows[row]
        first = column if cells[column].text else column - 1
        is_wide = first + 1 < len(cells) and not cells[first + 1].text
        grid[row][first : first + 1 + is_wide] = [paint] * (1 + is_wide)
    return [tuple(row) for row in grid]


def cut_out(rows: Sequence[Row], box: Rect, places: Iterable[Position]) -> list[Row]:
    """Return the cells of a box. Those that are not among the places become blank."""
    kept = set(places)
    band = rows[box.row : box.row + box.height]
    others = [
        (index, column)
        for index, row in enumerate(band)
        for column in range(len(row))
        if (box.row + index, column) not in kept
    ]
    return [row[box.column : box.column + box.width] for row in painted_over(band, others, BLANK)]


def without_secrets(rows: Sequence[Row], secrets: Iterable[str]) -> list[Row]:
    """Put a dot in each cell that shows a secret, also where it goes on in the next row."""
    text = "\n".join(map(text_of, rows))
    owners = [
        (index, column)
        for index, row in enumerate(rows)
        for column, characters in enumerate([*(cell.text for cell in row), "\n"])
        for _ in characters
    ]
    places = [
        owners[match.start(group)]
        for pattern in map(_wrapping, secrets)
        for match in pattern.finditer(text)
        for group in range(1, pattern.groups + 1)
    ]
    return painted_over(rows, places, Cell("•", Style()))


def _wrapping(secret: str) -> re.Pattern[str]:
    """Each character is a group. A wrap may swallow a space."""
    words = (
        f"{_ROW_BREAK}??".join(f"({re.escape(character)})" for character in word)
        for word in secret.split()
    )
    return re.compile(f"(?: +|{_ROW_BREAK})".join(words))
