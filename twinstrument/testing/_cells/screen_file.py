"""The file of `to_match_screen`: the rows between bars, and then their styles.

The bars keep a row's blanks from editors that strip or convert them.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from twinstrument.testing._cells.grid import text_of
from twinstrument.testing._cells.styles import describe_style, on_a_blank
from twinstrument.testing._terminal.screen import Cell, Row, Style
from twinstrument.testing._tree.texts import quoted

FORMAT = 1
MASK = Cell("░", Style())
SECRET = Cell("▚", Style())  # no app masks with this, so a leak differs from a mask

_HEADER = re.compile(r"#\s*twinstrument screen (\S+)")
_SIZE = re.compile(r"size:\s*(\d+)\s*x\s*(\d+)")
_STYLE = re.compile(r'(\d+:\d+-\d+)\s+(".*")\s+([^"]+)')
_STYLES_HEADING = "styles:"


class ScreenFile(NamedTuple):
    size: tuple[int, int]
    rows: list[str]
    styles: list[str] | None  # None: they were not asked for

    def lines(self) -> list[str]:
        styles = [] if self.styles is None else [_STYLES_HEADING, *self.styles]
        return ["size: {}x{}".format(*self.size), *(f"|{row}|" for row in self.rows), *styles]

    def text(self) -> str:
        return "\n".join([f"# twinstrument screen {FORMAT}", *self.lines(), ""])

    def changed_by(self, change: Callable[[str], str]) -> ScreenFile:
        """Return it with the rows changed as one text, and the styles' lines one by one."""
        rows = change("\n".join(self.rows)).split("\n") if self.rows else []
        return self._replace(rows=rows, styles=self.styles and list(map(change, self.styles)))

    def style_runs(self) -> Iterator[tuple[int, slice, str]]:
        """Yield the row, the columns and the description of each style."""
        for found in filter(None, map(_STYLE.fullmatch, self.styles or ())):
            row, first, last = map(int, re.split("[:-]", found[1]))
            yield row, slice(first, last + 1), found[3]

    def says_the_same_as(self, other: ScreenFile) -> bool:
        """Blanks at the end of a row need not be counted, so a row can be edited by hand."""
        mine, theirs = ([row.rstrip(" ") for row in each.rows] for each in (self, other))
        return (self.size, mine, self.styles) == (other.size, theirs, other.styles)


def of_cells(rows: Sequence[Row], *, styles: bool) -> ScreenFile:
    runs = [line for index, row in enumerate(rows) for line in _style_lines(index, row)]
    return ScreenFile(
        (len(rows[0]), len(rows)),
        _without_blank_end([_composed(text_of(row)) for row in rows]),
        runs if styles else None,
    )


def shows(row: Row, text: str) -> bool:
    """Tell whether a row of cells is this row of a file."""
    return _composed(text_of(row)).rstrip(" ") == text.rstrip(" ")


def _style_lines(index: int, row: Row) -> Iterator[str]:
    for style, run in groupby(enumerate(_visible_styles(row)), itemgetter(1)):
        columns = [column for column, _ in run]
        first, last = columns[0], columns[-1]
        if style != Style():
            text = quoted(_composed(text_of(row[first : last + 1]).strip()))
            yield f"{index}:{first}-{last} {text} {describe_style(style)}"


def _visible_styles(row: Row) -> list[Style]:
    """Frameworks differ in the style that they leave on blanks, so only what shows counts.

    A blank that looks like a part of the words on both sides of it goes with them.
    """
    styles = [on_a_blank(cell.style) if cell.text == " " else cell.style for cell in row]
    filled = [column for column, cell in enumerate(row) if cell.text != " "]
    for left, right in pairwise(filled):
        style = styles[left]
        if style == styles[right] and set(styles[left + 1 : right]) == {on_a_blank(style)}:
            styles[left:right] = [style] * (right - left)
    return styles


def parse(text: str, origin: str) -> ScreenFile:
    """Raises ValueError, which names the line."""
    size: tuple[int, int] | None = None
    rows: list[str] = []
    styles: list[str] | None = None
    for number, line in enumerate(map(str.strip, _composed(text).split("\n")), 1):
        problem = None
        if (header := _HEADER.match(line)) and header[1] != str(FORMAT):
            problem = f"this is format {header[1]}; upgrade twinstrument, which reads {FORMAT}"
        elif not line or line.startswith("#"):
            continue
        elif size is None:
            if found := _SIZE.fullmatch(line):
                size = int(found[1]), int(found[2])
            else:
                problem = "expected a size, such as `size: 80x24`"
        elif styles is not None:
            if found := _STYLE.fullmatch(line):
                styles.append(" ".join([found[1], found[2], *found[3].split()]))
            else:
                problem = 'expected a style, such as `0:0-4 "Error" foreground=red bold`'
        elif line == _STYLES_HEADING:
            styles = []
        elif not re.fullmatch(r"\|.*\|", line):
            problem = "expected a row between two `|`"
        elif "\t" in line:
            problem = "a screen has no tabs; write spaces"
        else:
            rows.append(line[1:-1])
        if problem:
            raise ValueError(f"{origin}, line {number}: {problem}")
    if size is None:
        raise ValueError(f"{origin} is empty")
    return ScreenFile(size, _without_blank_end(rows), styles)


def _without_blank_end(rows: list[str]) -> list[str]:
    filled = [index for index, row in enumerate(rows) if row.strip(" ")]
    return rows[: filled[-1] + 1] if filled else []


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
