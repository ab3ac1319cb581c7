"""A headless terminal."""

from __future__ import annotations

import codecs
from collections.abc import Callable
from typing import Any

from twinstrument.testing._terminal.bindings import Terminal, ffi, init_sized, lib
from twinstrument.testing._terminal.ghostty import Formatter, new_handle, set_option
from twinstrument.testing._terminal.keyboard import Keyboard
from twinstrument.testing._terminal.mouse_encoder import MouseEncoder
from twinstrument.testing._terminal.screen import (
    CELL_HEIGHT,
    CELL_WIDTH,
    FLAGS,
    Cell,
    Row,
    Screen,
    Style,
)
from twinstrument.testing._terminal.stray_output import StrayOutput
from twinstrument.testing._terminal.themes import THEMES, DefaultColours, Theme
from twinstrument.testing._terminal.transcript import Transcript
from twinstrument.testing._terminal.window import Window
from twinstrument.testing._terminal.xterm import Xterm

_REVERSE_VIDEO, _AUTOWRAP, _CURSOR_VISIBLE, _FOCUS_REPORTS = 5, 7, 25, 1004
_ALTERNATE_SCROLL, _SYNCHRONIZING, _GRAPHEME_CLUSTERS = 1007, 2026, 2027
_OFF_IN_A_SHELL = {
    2004: "bracketed paste",
    _FOCUS_REPORTS: "focus reporting",
    2031: "theme reporting",
    2048: "size reporting",
    _SYNCHRONIZING: "synchronized output",
    _REVERSE_VIDEO: "reverse video",
}


class Emulator:
    """Interprets an app's output, and answers its queries through `reply`. Not thread-safe."""

    def __init__(
        self,
        size: tuple[int, int],
        reply: Callable[[bytes], object],
        *,
        theme: Theme = "dark",
        encoding: str = "utf-8",
    ) -> None:
        self.encoding = encoding
        self._terminal = terminal = Terminal(*size)
        self.resize(*size)  # only this tells Ghostty the size of a cell
        self.keyboard, self.mouse = Keyboard(terminal, encoding), MouseEncoder(terminal)
        self.transcript = Transcript(terminal)
        self._stray_output = StrayOutput(terminal, self.transcript.feed)
        self._xterm = Xterm(terminal, self._stray_output.feed, reply)
        self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        self._formatter = Formatter(terminal)
        self._rows: list[Row] = []
        self._screen: Screen | None = None  # the last one, until something changes
        self._changes = new_handle("GhosttyRenderState", "ghostty_render_state")
        self._window = Window(terminal, theme, encoding)
        self._set_default_mode(_ALTERNATE_SCROLL, False)  # as in xterm

    @property
    def size(self) -> tuple[int, int]:
        """Columns and rows. An app can change the first, by the 132-column mode."""
        columns, rows = self._terminal.size
        return columns, rows

    @property
    def has_moved_layout(self) -> bool:
        """Whether output that is not the framework's has moved an inline layout."""
        return self._stray_output.has_moved_layout and not self.transcript.is_covered

    def feed(self, data: bytes) -> None:
        self._screen = None
        self._xterm.feed(data if self.encoding == "utf-8" else self._decoder.decode(data).encode())

    def resize(self, columns: int, rows: int) -> None:
        self._screen = None
        self._terminal.resize(columns, rows, CELL_WIDTH, CELL_HEIGHT)

    def set_grapheme_clusters(self, is_on: bool) -> None:
        """Measure text by cluster or by code point, now and after a reset."""
        self._set_default_mode(_GRAPHEME_CLUSTERS, is_on)

    def focus_report(self, *, has_focus: bool) -> bytes:
        """Encode that the window has gained or lost the focus, if the app has asked to be told."""
        return (b"\x1b[I" if has_focus else b"\x1b[O") if self.mode(_FOCUS_REPORTS) else b""

    def unrestored(self) -> list[str]:
        """Describe each setting that would disturb a shell, if the app were to end now."""
        terminal = self._terminal
        # Asking for the margins in the middle of a sequence would cut that short.
        is_between_sequences = terminal.get("vt_ground", "bool")
        findings = {
            "the alternate screen is shown": self.transcript.is_covered,
            "mouse reporting is on": self.mouse.is_on,
            "the cursor is hidden": not self.mode(_CURSOR_VISIBLE),
            "the cursor is not a block": self._xterm.cursor_shape != "block",
            **{f"{name} is on": self.mode(number) for number, name in _OFF_IN_A_SHELL.items()},
            "an extended keyboard protocol is on": self.keyboard.is_extended(),
            "long lines do not wrap": not self.mode(_AUTOWRAP),
            "a colour or text style is still set": not _has_default_style(terminal),
            "an escape sequence is unfinished": not is_between_sequences,
            "only some rows scroll": is_between_sequences
            and self._xterm.margins() != (1, self.size[1]),
        }
        return [finding for finding, holds in findings.items() if holds]

    def mode(self, number: int) -> bool:
        """Tell whether a DEC private mode is set."""
        return bool(self._terminal.mode(number))

    def contents(self) -> str:
        """Return the scrollback and the screen, with wrapped lines joined."""
        return str(self._terminal.contents())

    def screen(self, *, cells: bool = False) -> Screen:
        if self._screen is None or bool(self._screen.cells) != cells:
            self._screen = self._read_screen(cells)
        return self._screen

    def _set_default_mode(self, number: int, is_on: bool) -> None:
        setting = ffi.new("GhosttyTerminalModeConfig*", (number, is_on))
        for option in ("MODE_DEFAULT", "MODE"):
            set_option(self._terminal, option, setting)

    def _read_screen(self, cells: bool) -> Screen:
        columns, rows = self._terminal.size
        column, row = self._terminal.cursor
        corners = self._terminal.ref(0, 0), self._terminal.ref(columns - 1, rows - 1)
        return Screen(
            self._formatter.text(*corners, unwrap=False),
            columns,
            rows,
            (row, column),
            self.mode(_CURSOR_VISIBLE),
            self.mode(_SYNCHRONIZING),
            self._cells(columns, rows) if cells else (),
            tuple(self._wrap(row, columns) for row in range(rows)) if cells else (),
            self._window.title,
            self._window.bells,
            self._window.clipboard,
            self._formatter.text(*corners, unwrap=True),
            self._xterm.cursor_shape,
            self._default_colours() if cells else THEMES["dark"],
            self.has_moved_layout,
        )

    def _default_colours(self) -> DefaultColours:
        """Return the theme's colours, or those that the app has set in their place."""
        names = ("color_foreground", "color_background")
        found = [self._terminal.get(name, "GhosttyColorRgb") for name in names]
        ink, paper = ((colour.r, colour.g, colour.b) for colour in found)
        return DefaultColours(*((paper, ink) if self.mode(_REVERSE_VIDEO) else (ink, paper)))

    def _cells(self, columns: int, rows: int) -> tuple[Row, ...]:
        """Read again only the rows that changed since the last call."""
        lib.ghostty_render_state_update(self._changes, self._terminal._t[0])
        cursor = new_handle("GhosttyRenderStateRowIterator", "ghostty_render_state_row_iterator")
        lib.ghostty_render_state_get(
            self._changes,
            lib.GHOSTTY_RENDER_STATE_DATA_ROW_ITERATOR,
            ffi.new("GhosttyRenderStateRowIterator*", cursor),
        )
        self._rows = (self._rows + [()] * rows)[:rows]
        index = ffi.new("uint16_t*")
        while lib.ghostty_render_state_row_iterator_next_dirty(cursor, index):
            self._rows[index[0]] = self._row(index[0], columns)
        lib.ghostty_render_state_clean(self._changes)
        return tuple(self._rows)

    def _wrap(self, row: int, columns: int) -> int:
        place = self._terminal.ref(columns - 1, row)
        line, wraps, last = ffi.new("GhosttyRow*"), ffi.new("bool*"), ffi.new("GhosttyCell*")
        lib.ghostty_grid_ref_row(place, line)
        lib.ghostty_row_get(line[0], lib.GHOSTTY_ROW_DATA_WRAP, wraps)
        if not wraps[0]:
            return 0
        # A wide character that does not fit leaves a gap, which is no part of the line.
        lib.ghostty_grid_ref_cell(place, last)
        is_gap: bool = _field(last[0], "WIDE", "int") == lib.GHOSTTY_CELL_WIDE_SPACER_HEAD
        return columns - is_gap

    def _row(self, row: int, columns: int) -> Row:
        place, packed = self._terminal.ref(0, row), ffi.new("GhosttyCell*")
        styles: dict[int, Style] = {}
        alike: dict[int, Cell] = {}
        cells = []
        for column in range(columns):
            place.x = column
            lib.ghostty_grid_ref_cell(place, packed)
            if (cell := alike.get(bits := packed[0])) is None:
                if (style := _field(bits, "STYLE_ID", "uint16_t")) not in styles:
                    styles[style] = _style(self._terminal.style(column, row))
                cell = _cell(bits, place, styles[style])
                # The bits hold neither a link's address nor the rest of a cluster.
                if len(cell.text) < 2 and cell.link is None:
                    alike[bits] = cell
            cells.append(cell)
        return tuple(cells)


def _field(bits: int, name: str, c_type: str) -> Any:
    value = ffi.new(f"{c_type}*")
    lib.ghostty_cell_get(bits, getattr(lib, f"GHOSTTY_CELL_DATA_{name}"), value)
    return value[0]


def _style(found: dict[str, Any]) -> Style:
    foreground, background = (found[key] and found[key][1] for key in ("fg", "bg"))
    return Style(foreground, background, tuple(flag for flag in FLAGS if found[flag]))


def _cell(bits: int, place: Any, style: Style) -> Cell:
    content = _field(bits, "CONTENT_TAG", "int")
    if content == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_PALETTE:
        return Cell(" ", Style(background=_field(bits, "COLOR_PALETTE", "uint8_t")))
    if content == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_RGB:
        colour = _field(bits, "COLOR_RGB", "GhosttyColorRgb")
        return Cell(" ", Style(background=(colour.r, colour.g, colour.b)))
    if _field(bits, "WIDE", "int") == lib.GHOSTTY_CELL_WIDE_SPACER_TAIL:
        return Cell("", style)
    length = ffi.new("size_t*")
    lib.ghostty_grid_ref_graphemes(place, ffi.NULL, 0, length)
    points = ffi.new("uint32_t[]", length[0])
    lib.ghostty_grid_ref_graphemes(place, points, len(points), length)
    link = _link(place) if _field(bits, "HAS_HYPERLINK", "bool") else None
    return Cell("".join(map(chr, points)) or " ", style, link)


def _link(place: Any) -> str:
    length = ffi.new("size_t*")
    lib.ghostty_grid_ref_hyperlink_uri(place, ffi.NULL, 0, length)
    address = ffi.new("uint8_t[]", length[0])
    lib.ghostty_grid_ref_hyperlink_uri(place, address, len(address), length)
    return str(ffi.buffer(address), "utf-8", "replace")


def _has_default_style(terminal: Terminal) -> bool:
    style = init_sized("GhosttyStyle")
    lib.ghostty_terminal_get(terminal._t[0], lib.GHOSTTY_TERMINAL_DATA_CURSOR_STYLE, style)
    return bool(lib.ghostty_style_is_default(style))
