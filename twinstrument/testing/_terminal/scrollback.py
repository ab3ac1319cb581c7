"""Read each row of the emulator's main screen once, before its scrollback forgets it."""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple

from twinstrument.testing._terminal.bindings import Terminal, check, ffi, lib, union_fn
from twinstrument.testing._terminal.ghostty import Formatter

_TRACK = "GhosttyResult(*)(GhosttyTerminal, GhosttyPointS, GhosttyTrackedGridRef*)"


class ScreenRow(NamedTuple):
    text: str  # with the blanks that were written at its end
    wraps: bool


class Scrollback:
    """The rows that have not been taken yet. Soft wraps are joined, and trailing blanks cut.

    Ghostty reads only the active screen, so most of this is of no use on the alternate one.
    """

    def __init__(self, terminal: Terminal) -> None:
        self._terminal, self._formatter = terminal, Formatter(terminal)
        self.has_lost_rows = False
        # By default 10 kB are kept, which is one page of rows whatever the limit in lines says.
        unlimited = lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_BYTES, ffi.NULL
        check(lib.ghostty_terminal_set(terminal._t[0], *unlimited), "set scrollback")
        self.restart()

    def restart(self) -> None:
        """Count all above the screen as taken. Ghostty moves this anchor in a scroll or reflow."""
        corner, anchor = ffi.new("GhosttyPointS*"), ffi.new("GhosttyTrackedGridRef*")
        corner.tag = lib.GHOSTTY_POINT_TAG_ACTIVE
        track = union_fn("ghostty_terminal_grid_ref_track", _TRACK)
        check(track(self._terminal._t[0], corner[0], anchor), "track")
        self._anchor = ffi.gc(anchor[0], lib.ghostty_tracked_grid_ref_free)

    def scrolled_rows(self) -> int:
        """Count the rows that have left the screen and are still to be taken."""
        return self._top() - self._first()[1]

    def take_scrolled(self) -> str:
        if self.scrolled_rows() <= 0:
            return ""
        text = self._before(self._top())
        self.restart()
        return text

    def text(self) -> str:
        return self._format(self._first(), self._last()).rstrip("\n")

    def text_before_cursor(self) -> str:
        column, row = self._terminal.cursor
        column += self._terminal.get("cursor_pending_wrap", "bool")
        row += self._top()
        first = self._first()
        if row < first[1]:
            return ""
        start = first if row == first[1] else (0, row)
        left = self._format(start, (column - 1, row), trim=False) if column > start[0] else ""
        return self._before(row) + left

    def screen_text(self) -> str:
        """Return all of the screen that is shown. This may be used on the alternate one."""
        return self._format((0, self._top()), self._last())

    def screen_row(self, row: int) -> ScreenRow:
        """Return a row of the screen that is shown."""
        row += self._top()
        text = self._formatter.text(
            *(self._terminal.ref(column, row, "screen") for column in (0, self._last()[0])),
            unwrap=False,
            trim=False,
        )
        return ScreenRow(text.rstrip("\n"), self._wraps(row))

    def left_of_cursor(self) -> str:
        """Return the cursor's row as far as the cursor, on the alternate screen too."""
        column, row = self._terminal.cursor
        row += self._top()
        return self._format((0, row), (column - 1, row), trim=False) if column else ""

    def _before(self, row: int) -> str:
        """Return the text above a row. Ghostty leaves out the blank end of any selection."""
        first, last = self._first(), self._last()
        if row <= first[1]:
            return ""
        whole = self.text()
        if rest := self._format((0, row), last).rstrip("\n"):
            return whole[: -len(rest)]
        below = range(first[1] + 1, row if whole else 0)
        used = bisect_left(below, True, key=lambda y: not self._format((0, y), last).strip())
        unfinished = first[1] + used
        while unfinished < row and self._wraps(unfinished):
            unfinished += 1
        return whole + "\n" * (row - unfinished)

    def _top(self) -> int:
        return int(self._terminal.get("scrollback_rows", "size_t"))

    def _first(self) -> tuple[int, int]:
        point = ffi.new("GhosttyPointCoordinate*")
        if lib.ghostty_tracked_grid_ref_point(self._anchor, lib.GHOSTTY_POINT_TAG_SCREEN, point):
            self.has_lost_rows = True
            self.restart()
            return 0, self._top()
        return point.x, point.y

    def _last(self) -> tuple[int, int]:
        columns, rows = self._terminal.size
        return columns - 1, self._top() + rows - 1

    def _wraps(self, row: int) -> bool:
        bits, wraps = ffi.new("GhosttyRow*"), ffi.new("bool*")
        lib.ghostty_grid_ref_row(self._terminal.ref(0, row, "screen"), bits)
        lib.ghostty_row_get(bits[0], lib.GHOSTTY_ROW_DATA_WRAP, wraps)
        return bool(wraps[0])

    def _format(self, start: tuple[int, int], end: tuple[int, int], *, trim: bool = True) -> str:
        first, last = (self._terminal.ref(*cell, "screen") for cell in (start, end))
        return self._formatter.text(first, last, unwrap=True, trim=trim)
