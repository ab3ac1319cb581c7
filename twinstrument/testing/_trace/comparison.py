"""The two screens of a failed `to_match_screen` as cells, and where they differ."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby, zip_longest
from typing import NamedTuple

from twinstrument.model.ir import Rect
from twinstrument.testing._cells.grid import BLANK
from twinstrument.testing._cells.screen_file import ScreenFile
from twinstrument.testing._cells.styles import parse_style
from twinstrument.testing._terminal.emulator import Emulator
from twinstrument.testing._terminal.screen import Row, Screen, Style
from twinstrument.testing._tree.texts import printable

_MOST_CELLS_A_SIDE = 1000  # a file may claim any size


class Comparison(NamedTuple):
    """A screen file, and what the app showed in its place."""

    expected: ScreenFile
    actual: ScreenFile
    grapheme_clusters: bool  # how the app's terminal measured text

    def screens(self) -> tuple[Screen, Screen]:
        """Return both as a terminal shows them, with styles only if those were compared."""
        return self._screen(self.expected), self._screen(self.actual)

    def _screen(self, file: ScreenFile) -> Screen:
        """The terminal decides which cells a text takes. An edited row may be too long."""
        lines = [printable(row).rstrip(" ") for row in file.rows]
        room = max(1, file.size[0], *(2 * len(line) for line in lines))
        height = min(max(1, file.size[1], len(lines)), _MOST_CELLS_A_SIDE)
        emulator = Emulator((min(room, _MOST_CELLS_A_SIDE), height), lambda _: None)
        emulator.set_grapheme_clusters(self.grapheme_clusters)
        emulator.feed(("\x1b[?7l" + "\r\n".join(lines[:height])).encode(errors="replace"))
        screen = emulator.screen(cells=True)
        used = (at + 1 for row in screen.cells for at, cell in enumerate(row) if cell.text != " ")
        width = min(max(1, file.size[0], *used), screen.columns)
        rows = [list(row[:width]) for row in screen.cells]
        for row, columns, description in file.style_runs():
            with suppress(ValueError, IndexError):  # the report has that line as it was written
                style = parse_style(description)
                rows[row][columns] = [cell._replace(style=style) for cell in rows[row][columns]]
        return screen._replace(columns=width, cells=tuple(map(tuple, rows)))


def differences(expected: Sequence[Row], actual: Sequence[Row]) -> list[Rect]:
    """Return each run of cells that differ, with wide characters whole. Blanks lie outside."""
    runs = []
    for index, pair in enumerate(zip_longest(expected, actual, fillvalue=())):
        cells = zip_longest(*map(_characters, pair), fillvalue=(BLANK.text, False, BLANK.style))
        for differs, run in groupby(enumerate(cells), lambda each: each[1][0] != each[1][1]):
            if differs:
                columns = [column for column, _ in run]
                runs.append(Rect(index, columns[0], len(columns), 1))
    return runs


def _characters(row: Row) -> list[tuple[str, bool, Style]]:
    """Return each cell's character, whether it is that one's second cell, and its style."""
    return [
        (cell.text or row[at - 1].text, not cell.text, cell.style) for at, cell in enumerate(row)
    ]
