"""Cut out and paint over rows of cells, without ever leaving half of a wide character."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from twinstrument.model.ir import Rect
from twinstrument.testing._terminal.mouse import Position
from twinstrument.testing._terminal.screen import Cell, Row, Style

BLANK = Cell(" ", Style())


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
