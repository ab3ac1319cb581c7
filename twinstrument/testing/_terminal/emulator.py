"""A headless terminal."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyghostty import Terminal, ffi, lib

from twinstrument.testing._terminal.ghostty import Formatter, new_handle
from twinstrument.testing._terminal.keyboard import Keyboard
from twinstrument.testing._terminal.mouse_encoder import Mouse
from twinstrument.testing._terminal.screen import FLAGS, Cell, Row, Screen, Style
from twinstrument.testing._terminal.transcript import Transcript

_GRAPHEME_CLUSTERS = 2027


class Emulator:
    """Interprets an app's output, and answers its queries through `reply`. Not thread-safe."""

    def __init__(self, size: tuple[int, int], reply: Callable[[bytes], object]) -> None:
        def answer(data: bytes) -> None:  # pyghostty's callbacks must return None
            reply(data)

        self._terminal = Terminal(*size)
        self._terminal.on_reply(answer)
        self.keyboard, self.mouse = Keyboard(self._terminal), Mouse(self._terminal)
        self.transcript = Transcript(self._terminal)
        self._formatter = Formatter(self._terminal)
        self._rows: list[Row] = []
        self._screen: Screen | None = None  # the last one, until something changes
        self._changes = new_handle("GhosttyRenderState", "ghostty_render_state")
        self._notices = _Notices(self._terminal)

    def feed(self, data: bytes) -> None:
        self._screen = None
        self.transcript.feed(data)

    def resize(self, columns: int, rows: int) -> None:
        self._screen = None
        self._terminal.resize(columns, rows)

    def set_grapheme_clusters(self, is_on: bool) -> None:
        """Measure text by cluster or by code point, now and after a reset."""
        setting = ffi.new("GhosttyTerminalModeConfig*", (_GRAPHEME_CLUSTERS, is_on))
        for option in (lib.GHOSTTY_TERMINAL_OPT_MODE_DEFAULT, lib.GHOSTTY_TERMINAL_OPT_MODE):
            lib.ghostty_terminal_set(self._terminal._t[0], option, setting)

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

    def _read_screen(self, cells: bool) -> Screen:
        columns, rows = self._terminal.size
        column, row = self._terminal.cursor
        corners = self._terminal.ref(0, 0), self._terminal.ref(columns - 1, rows - 1)
        return Screen(
            self._formatter.text(*corners, unwrap=False),
            columns,
            rows,
            (row, column),
            self.mode(25),
            self.mode(2026),
            self._cells(columns, rows) if cells else (),
            tuple(self._wrap(row, columns) for row in range(rows)) if cells else (),
            self._notices.title,
            self._notices.bells,
            self._notices.clipboard,
            self._formatter.text(*corners, unwrap=True),
        )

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
                if len(cell.text) < 2:  # the bits hold only the first character of a cluster
                    alike[bits] = cell
            cells.append(cell)
        return tuple(cells)


class _Notices:
    """What an app tells its terminal that no cell shows. Ghostty calls back with each."""

    def __init__(self, terminal: Terminal) -> None:
        self.title, self.bells = "", 0
        self.clipboard: str | None = None
        self._callbacks = {  # C holds no reference to them
            "BELL": ffi.callback("GhosttyTerminalBellFn", self._ring),
            "TITLE_CHANGED": ffi.callback("GhosttyTerminalTitleChangedFn", self._retitle),
            "CLIPBOARD_WRITE": ffi.callback("GhosttyTerminalClipboardWriteFn", self._copy),
        }
        for name, callback in self._callbacks.items():
            option = getattr(lib, f"GHOSTTY_TERMINAL_OPT_{name}")
            lib.ghostty_terminal_set(terminal._t[0], option, callback)

    def _ring(self, *_: object) -> None:
        self.bells += 1

    def _retitle(self, terminal: Any, _: object) -> None:
        title = ffi.new("GhosttyString*")
        lib.ghostty_terminal_get(terminal, lib.GHOSTTY_TERMINAL_DATA_TITLE, title)
        self.title = _decoded(title)

    def _copy(self, _terminal: object, _: object, write: Any) -> None:
        if write.location == lib.GHOSTTY_CLIPBOARD_LOCATION_STANDARD:
            contents = write.contents[0 : write.contents_len] if write.contents_len else ()
            texts = (each.data for each in contents if _decoded(each.mime).startswith("text/"))
            self.clipboard = next(map(_decoded, texts), "")
        reply = ffi.new("GhosttyClipboardWriteReply*")
        reply.size, reply.result = ffi.sizeof(reply[0]), lib.GHOSTTY_CLIPBOARD_WRITE_RESULT_SUCCESS
        write.reply(write, reply)


def _decoded(string: Any) -> str:
    return str(ffi.buffer(string.ptr, string.len), "utf-8", "replace") if string.len else ""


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
    return Cell("".join(map(chr, points)) or " ", style)
