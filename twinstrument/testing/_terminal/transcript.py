"""All that the main screen has shown, as text, and where the line editors in it began and ended."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol
from weakref import WeakSet

from twinstrument.testing._terminal.bindings import Terminal, lib
from twinstrument.testing._terminal.known_prompts import KnownPrompts
from twinstrument.testing._terminal.replay import ZSH_PROMPT, Replay
from twinstrument.testing._terminal.scrollback import ScreenRow, Scrollback

LIMIT_BYTES = 128 << 20

# A slice scrolls at most this many rows, short of a repeat count. The emulator keeps 10,000.
_SLICE_BYTES, _ROWS_AT_A_TIME = 4096, 500
_ALTERNATE_SCREEN, _BRACKETED_PASTE = {b"47", b"1047", b"1049"}, 2004
_MODES = rb"\[\?(?P<modes>(?:\d+;)*(?:47|104[79]|2004)(?:;\d+)*)[hl]"
_SEQUENCE = re.compile(rb"\x1b(?:%s|\[\??(?P<erase>[023]?)J|c)" % _MODES)
_LONGEST_SEQUENCE = 64
_PAGE_BYTES = 1 << 20


class TextPosition(NamedTuple):
    """A place in the transcript. It counts lines, as those on the screen may still change."""

    base: int  # how many bytes were final when it was taken
    line: int  # line breaks after `base`
    column: int  # bytes after the last of those


class EditorListener(Protocol):
    def on_editor_end(self, start: TextPosition, end: TextPosition) -> None: ...


class Transcript:
    """Feeds the emulator, and saves its text before it scrolls out of reach or is cleared.

    A line editor (prompt_toolkit, readline, zsh) turns bracketed paste on before it draws a prompt,
    and off when it has redrawn or erased it. That locates the prompt without looking at any text.
    """

    def __init__(self, terminal: Terminal, limit: int = LIMIT_BYTES) -> None:
        self._terminal, self._limit = terminal, limit
        self._rows = Scrollback(terminal)
        self._final = bytearray()  # UTF-8: one emoji would make a `str` four times as large
        self._dropped = 0
        self._lost_until = 0
        self._tail = b""
        self._covered: tuple[str, TextPosition] | None = None  # the main screen's text and cursor
        self._furthest = TextPosition(0, 0, 0)
        self.editor_start: TextPosition | None = None
        self._prompt_start: TextPosition | None = None  # of an editor that has yet to say so
        self.editors_ended = 0
        self.listeners: WeakSet[EditorListener] = WeakSet()
        self.replay, self.prompts = Replay(terminal.size, limit), KnownPrompts()

    @property
    def is_covered(self) -> bool:
        """Whether the alternate screen is shown."""
        return self._covered is not None

    @property
    def columns(self) -> int:
        return int(self._terminal.size[0])

    def feed(self, data: bytes) -> None:
        self.replay.add(data, self._terminal.size)
        # The tail has been fed already. A sequence acts on its last byte, so it is not too late.
        position, data = len(self._tail), self._tail + data
        for sequence in _SEQUENCE.finditer(data):
            if sequence.end() > position:
                self._feed_text(data[position : sequence.end() - 1])
                self._feed_last_byte(sequence)
                position = sequence.end()
        self._feed_text(data[position:])
        self._tail = data[-_LONGEST_SEQUENCE:]

    def on_input(self) -> None:
        """A prompt that takes input without bracketed paste is not the next editor's."""
        self._prompt_start = None

    def cursor(self) -> TextPosition:
        if self._covered is not None:
            return self._covered[1]
        self._save(self._rows.take_scrolled())
        above, newline, left = self._rows.text_before_cursor().rpartition("\n")
        here = TextPosition(self._length, (above + newline).count("\n"), len(left.encode()))
        if self._missing_lines(here) >= self._missing_lines(self._furthest):
            self._furthest = here
        return here

    def read(self, start: TextPosition | None = None, end: TextPosition | None = None) -> str:
        """Return what is still kept of the text between two places. None is that end of it."""
        return self._slice(start, end, whole_line=False)

    def read_lines(self, start: TextPosition | None, end: TextPosition | None) -> str:
        """Like `read`, but stop before the line that `end` is on."""
        return self._slice(start, end, whole_line=True)

    def pages(self) -> Iterator[str]:
        """Yield the text in overlapping pieces, for a search that copies what it is given."""
        live = self._live()
        for start in range(0, len(self._final) + len(live), _PAGE_BYTES):
            yield self._text(start, start + _PAGE_BYTES + _SLICE_BYTES, live)

    def shown_from(self, start: TextPosition) -> str:
        """Return the alternate screen's text if that is shown, and else all from a place on."""
        return self._rows.screen_text() if self.is_covered else self.read(start)

    def rows_to_cursor(self) -> list[ScreenRow]:
        """Return the rows of whichever screen is shown, the last as far as the cursor."""
        above = map(self._rows.screen_row, range(self._terminal.cursor[1]))
        return [*above, ScreenRow(self._rows.left_of_cursor(), wraps=False)]

    def rows_from_cursor(self) -> list[ScreenRow]:
        rows = range(self._terminal.cursor[1], self._terminal.size[1])
        return list(map(self._rows.screen_row, rows))

    def note_prompt(self) -> None:
        """Take the cursor's line for a prompt, as a command is about to be entered there."""
        editor = None if self.is_covered else self.editor_start
        drawn = self.read(editor, self.cursor()) if editor else ""
        if drawn.strip() and "\n" not in drawn:
            self.prompts.add(drawn)
        elif not self.prompts.text_before(line := self.cursor_line()):  # that may be output
            self.prompts.add(line)

    def cursor_line(self) -> str:
        """Return the text to the left of the cursor, on whichever screen is shown."""
        return self._rows.left_of_cursor() if self.is_covered else self.line_before(self.cursor())

    def line_before(self, end: TextPosition) -> str:
        """Return the start of the line that `end` is on, as far as `end`."""
        live = self._live()
        stop = self._offset(end, live)
        return self._text(self._line_offset(stop, live), stop, live)

    def is_on_one_line(self, first: TextPosition, second: TextPosition) -> bool:
        live = self._live()
        return self._line_end(self._offset(first, live), live) >= self._offset(second, live)

    def is_complete_from(self, start: TextPosition | None) -> bool:
        return (start.base if start else 0) >= max(self._dropped, self._lost_until)

    @property
    def _length(self) -> int:
        return self._dropped + len(self._final)

    def _feed_text(self, data: bytes) -> None:
        if self._covered is not None:
            self._terminal.feed(data)
            return
        for start in range(0, len(data), _SLICE_BYTES):
            self._terminal.feed(data[start : start + _SLICE_BYTES])
            if self._rows.scrolled_rows() >= _ROWS_AT_A_TIME or self._rows.has_lost_rows:
                self._save(self._rows.take_scrolled())

    def _feed_last_byte(self, sequence: re.Match[bytes]) -> None:
        byte, modes, erase = sequence[0][-1:], sequence["modes"], sequence["erase"]
        is_reset = byte == b"c"
        if self._covered is not None:
            self._terminal.feed(byte)
            if erase is None and self._is_on_main_screen():
                text, self._covered = self._covered[0], None
                if is_reset:
                    self._start_new_screen(text)
        elif modes is not None:
            if byte == b"h" and _ALTERNATE_SCREEN.intersection(modes.split(b";")):
                here = self.cursor()
                self._covered = self._rows.text(), here
            self._terminal.feed(byte)
            if self._is_on_main_screen():
                self._covered = None
        elif erase == b"3":  # the scrollback only
            self._save(self._rows.take_scrolled())
            self._terminal.feed(byte)
        elif is_reset or erase == b"2" or self._erases_from_top():
            self._save(self._rows.take_scrolled())
            text = self._rows.text()
            self._terminal.feed(byte)
            self._start_new_screen(text)
        else:
            self._terminal.feed(byte)
        if erase is None:
            self._follow_editor()
        elif self.editor_start is None and sequence.string.endswith(ZSH_PROMPT, 0, sequence.end()):
            self._prompt_start = self.cursor()

    def _is_on_main_screen(self) -> bool:
        return bool(
            self._terminal.get("active_screen", "int") == lib.GHOSTTY_TERMINAL_SCREEN_PRIMARY
        )

    def _erases_from_top(self) -> bool:
        """A line editor on the first row does the same to redraw itself, which is no clear."""
        return self.editor_start is None and self._terminal.cursor == (0, 0)

    def _start_new_screen(self, cleared: str) -> None:
        self._rows.restart()
        self._save(cleared + "\n" if cleared else "")
        self._save("\n" * self._missing_lines(self._furthest))
        self._furthest = TextPosition(self._length, 0, 0)
        if self.editor_start is not None:
            self.editor_start = self._furthest

    def _missing_lines(self, position: TextPosition) -> int:
        """Count the line breaks before a position that are not final yet."""
        start, missing = max(position.base - self._dropped, 0), position.line
        while missing and (start := self._final.find(b"\n", start) + 1):
            missing -= 1
        return missing

    def _follow_editor(self) -> None:
        if self._terminal.mode(_BRACKETED_PASTE):
            self.editor_start = self.editor_start or self._prompt_start or self.cursor()
            self._prompt_start = None
        elif (start := self.editor_start) is not None:
            self.editor_start = None
            self.editors_ended += 1
            for listener in self.listeners:
                listener.on_editor_end(start, self.cursor())

    def _save(self, text: str) -> None:
        self._final += text.encode()
        if self._rows.has_lost_rows:
            self._rows.has_lost_rows = False
            self._final += b"\n"
            self._lost_until = self._length
        if (excess := len(self._final) - self._limit) > 0:
            del self._final[:excess]
            self._dropped += excess

    def _live(self) -> bytes:
        return (self._covered[0] if self._covered else self._rows.text()).encode() + b"\n"

    def _slice(
        self, start: TextPosition | None, end: TextPosition | None, *, whole_line: bool
    ) -> str:
        live = self._live()
        stop = self._offset(end, live) if end else len(self._final) + len(live)
        stop = self._line_offset(stop, live) if whole_line else stop
        return self._text(self._offset(start, live) if start else 0, stop, live)

    # The offsets below are into `_final + live`, which is too large to put together.

    def _offset(self, position: TextPosition, live: bytes) -> int:
        if (offset := position.base - self._dropped) < 0:
            return 0
        for _ in range(position.line):
            offset = self._line_end(offset, live) + 1
        return min(offset + position.column, self._line_end(offset, live))

    def _line_end(self, offset: int, live: bytes) -> int:
        if (found := self._final.find(b"\n", offset)) >= 0:
            return found
        found = live.find(b"\n", max(offset - len(self._final), 0))
        return len(self._final) + (found if found >= 0 else len(live))

    def _line_offset(self, offset: int, live: bytes) -> int:
        if (found := live.rfind(b"\n", 0, max(offset - len(self._final), 0))) >= 0:
            return len(self._final) + found + 1
        return self._final.rfind(b"\n", 0, offset) + 1

    def _text(self, start: int, stop: int, live: bytes) -> str:
        size = len(self._final)
        with memoryview(self._final) as final:
            kept = str(final[start:stop], "utf-8", "ignore")
        return kept + live[max(start - size, 0) : max(stop - size, 0)].decode("utf-8", "ignore")
