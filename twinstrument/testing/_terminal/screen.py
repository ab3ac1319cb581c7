"""What a terminal shows at one moment: its text, and its cells with their styles."""

from __future__ import annotations

from typing import Literal, NamedTuple

from twinstrument.model.ir import Rect
from twinstrument.testing._terminal.themes import THEMES, DefaultColours

CELL_WIDTH, CELL_HEIGHT = 8, 16  # in pixels, as the terminal reports them

CursorShape = Literal["block", "bar", "underline"]

Colour = int | tuple[int, int, int] | None
"""An index into the palette of 256, a direct colour, or the terminal's default."""

FLAGS = (
    "bold", "italic", "faint", "inverse", "invisible", "strikethrough", "underline", "blink",
    "overline",
)  # fmt: skip


class Style(NamedTuple):
    foreground: Colour = None
    background: Colour = None
    flags: tuple[str, ...] = ()


class Cell(NamedTuple):
    text: str  # empty in the second cell of a wide character
    style: Style
    link: str | None = None  # the address of its hyperlink


Row = tuple[Cell, ...]


class Screen(NamedTuple):
    """What the terminal showed at one moment."""

    text: str  # without trailing blanks
    columns: int
    rows: int
    cursor: tuple[int, int]  # row, column
    cursor_visible: bool
    synchronizing: bool  # a synchronized update was open
    cells: tuple[Row, ...] = ()  # only if they were asked for
    # With `cells`, for each row: after how many cells its line goes on in the next row, or 0.
    wraps: tuple[int, ...] = ()
    title: str = ""
    bells: int = 0  # since the start
    clipboard: str | None = None  # the last text that the app copied
    unwrapped: str = ""  # `text`, with the rows that the terminal wrapped joined
    cursor_shape: CursorShape = "block"
    colours: DefaultColours = THEMES["dark"]  # with `cells`
    has_moved_layout: bool = False  # as by a plain `print()` during a prompt

    def text_in(self, rect: Rect) -> str:
        """Return the text of a rectangle, a line for each row. This needs `cells`."""
        row, column, width, height = rect.cut(Rect(0, 0, self.columns, self.rows))
        return "\n".join(
            "".join(cell.text for cell in self.cells[index][column : column + width])
            for index in range(row, row + height)
        )
