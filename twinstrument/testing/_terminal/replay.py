"""Find all text that was ever drawn, also what was overwritten or on the alternate screen.

Only a negation needs it. So the output is merely kept, and played on a second terminal on demand.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, deque
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from twinstrument.testing._terminal.bindings import Terminal, lib
from twinstrument.testing._terminal.ghostty import Formatter

_BACKLOG_BYTES = 16 << 20  # past this, the oldest output is played without being asked for
_AUTOWRAP, _BRACKETED_PASTE = 7, 2004
# zsh turns bracketed paste on after it has drawn its prompt, which it begins with these.
ZSH_PROMPT = b"\x1b[24m\x1b[J"

# Text can be lost only after one of these: they move the cursor back, or erase or shift behind it.
# The modes are those that a sighting tells of.
_UNDOING = re.compile(
    rb"\r(?!\r*\n)|\x08|\x1b[8Mc]|\x1b\[24m\x1b\[J"
    rb"|\x1b\[(?:(?P<row>\d{0,5})(?:;(?P<column>\d{0,5}))?[Hf]|(?P<region>[\d;]*)r"
    rb"|[\d;]*[ADFGLMPSTXZ@`du]|\??[123][JK]|\?(?:\d+;)*(?:4?7|104[79]|2004)(?:;\d+)*[hl])"
)
_UNFINISHED = re.compile(rb"(?:\x1b(?:\[[0-?]*)?|\r)\Z")
_STRING = rb"\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?"  # such as a title, which no cell shows
_GAP = re.compile(rb"\x1b\[\d*C|\t")
_NEW_ROW = re.compile(rb"\x1b\[[\d;]*[BEHef]")
_UNPRINTED = re.compile(
    rb"%s|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]|[\x00-\x09\x0b-\x1f]" % _STRING
)


class Sighting(NamedTuple):
    """Text that the terminal showed, at least for a moment."""

    mark: int  # the last one before it
    text: str
    is_in_editor: bool  # a line editor was open
    is_covering: bool  # it was on the alternate screen
    is_rendered: bool = False  # wrapping was off, as it is while prompt_toolkit draws
    editors_ended: int = 0  # since the launch
    is_whole: bool = True  # it is lines of the screen, and not only the text that was written


class Replay:
    """Keeps an app's output, divided by marks, and tells what was drawn between two of them."""

    def __init__(self, size: tuple[int, int], limit: int) -> None:
        self._size, self._limit = size, limit
        self._backlog: deque[bytes | tuple[int, int] | int] = deque()  # output, sizes and marks
        self._backlog_bytes = self._marks = 0
        self._first_size = size
        self._player: _Player | None = None

    def add(self, data: bytes, size: tuple[int, int]) -> None:
        if size != self._size:
            self._size = size
            self._backlog.append(size)
        self._backlog.append(data)
        self._backlog_bytes += len(data)
        while self._backlog_bytes > _BACKLOG_BYTES:
            self._play_oldest()

    def mark(self) -> int:
        """Return a name for this moment. 0 is the launch."""
        self._marks += 1
        self._backlog.append(self._marks)
        return self._marks

    def between(self, start: int, end: int | None) -> list[Sighting] | None:
        """Return what was drawn from one mark to another, or until now. None past the limit."""
        end = self.mark() if end is None else end
        while self._player is None or self._player.mark < end:
            self._play_oldest()
        if start <= self._player.last_dropped:
            return None
        sightings, key = list(self._player.sightings), attrgetter("mark")
        return sightings[
            bisect_left(sightings, start, key=key) : bisect_left(sightings, end, key=key)
        ]

    def _play_oldest(self) -> None:
        player = self._player = self._player or _Player(self._first_size, self._limit)
        match self._backlog.popleft():
            case bytes(data):
                self._backlog_bytes -= len(data)
                player.play(data)
            case int(mark):
                player.look()
                player.mark, player.is_in_prompt = mark, False
            case (columns, rows):
                player.resize(columns, rows)


class _Player:
    """Looks at its terminal whenever text could be lost next.

    Each look notes the text that was written since the last, and the lines that have changed. It
    takes both, as a program may write only the cells that differ, or the same text again.
    """

    def __init__(self, size: tuple[int, int], limit: int) -> None:
        self._terminal = Terminal(*size)
        self._formatter = Formatter(self._terminal)
        self._room = limit
        self._held = b""
        self._written = bytearray()
        self._has_shifted = self._has_region = False
        self._lines: dict[bool, list[str]] = {False: [], True: []}  # by screen, at the last look
        self.is_in_prompt = False  # of an editor that has yet to turn bracketed paste on
        self.sightings: deque[Sighting] = deque()
        self.mark, self.last_dropped, self._editors_ended = 0, -1, 0

    def play(self, data: bytes) -> None:
        data = self._held + data
        unfinished = _UNFINISHED.search(data, max(len(data) - 64, 0))
        end, position = unfinished.start() if unfinished else len(data), 0
        self._held = data[end:]
        for control in _UNDOING.finditer(data, 0, end):
            self._write(data[position : control.start()])
            position = control.end()
            if self._moves_forward(control):
                self._write(control[0])
                continue
            self.look()
            was_covering, was_in_editor = self._is_covering, self._is_in_editor
            self._terminal.feed(control[0])
            if self.is_in_prompt or control[0] == ZSH_PROMPT:
                self.is_in_prompt = not self._terminal.mode(_BRACKETED_PASTE)
            self._editors_ended += was_in_editor and not self._is_in_editor
            if self._is_covering and not was_covering:
                self._lines[True] = []
            self._has_shifted = control[0].endswith((b"P", b"@"))
            if (region := control["region"]) is not None:
                self._has_region = bool(region.strip(b";"))
        self._write(data[position:end])

    def resize(self, columns: int, rows: int) -> None:
        self.look()
        self._terminal.resize(columns, rows)
        self._lines[self._is_covering] = self._read()

    def look(self) -> None:
        written = _plain(self._written) if self._written else ""
        self._written.clear()
        if not (written or self._has_shifted):
            return
        self._has_shifted = False
        before, now = self._lines[self._is_covering], self._read()
        self._lines[self._is_covering] = now
        changed = _changed(before, now)
        if not any(written in each for each in changed):
            self._note(written, is_whole=False)
        for text in changed:
            self._note(text, is_whole=True)

    @property
    def _is_covering(self) -> bool:
        screen = self._terminal.get("active_screen", "int")
        return bool(screen != lib.GHOSTTY_TERMINAL_SCREEN_PRIMARY)

    @property
    def _is_in_editor(self) -> bool:
        return self.is_in_prompt or bool(self._terminal.mode(_BRACKETED_PASTE))

    def _write(self, data: bytes) -> None:
        if not data:
            return
        self._terminal.feed(data)
        self._written += data
        if len(self._written) > 1 << 20:
            self.look()

    def _moves_forward(self, control: re.Match[bytes]) -> bool:
        if control["row"] is None:
            return False
        column, row = self._terminal.cursor
        return (int(control["row"] or 1) - 1, int(control["column"] or 1) - 1) > (row, column)

    def _read(self) -> list[str]:
        columns, rows = self._terminal.size
        corners = self._terminal.ref(0, 0), self._terminal.ref(columns - 1, rows - 1)
        return self._formatter.text(*corners, unwrap=True).split("\n")

    def _note(self, text: str, *, is_whole: bool) -> None:
        rows = self._terminal.size[1]
        if not (self._is_covering or self._has_region) and text.count("\n") > 2 * rows:
            # The lines between have scrolled off the main screen, and are in the transcript.
            text = "\n".join([*text.split("\n", rows)[:-1], *text.rsplit("\n", rows)[1:]])
        modes = self._is_in_editor, self._is_covering, not self._terminal.mode(_AUTOWRAP)
        self.sightings.append(Sighting(self.mark, text, *modes, self._editors_ended, is_whole))
        self._room -= len(text)
        while self._room < 0:
            oldest = self.sightings.popleft()
            self._room, self.last_dropped = self._room + len(oldest.text), oldest.mark


def _plain(written: bytearray) -> str:
    spaced = _NEW_ROW.sub(b"\n", _GAP.sub(b" ", written))
    return _UNPRINTED.sub(b"", spaced).decode(errors="ignore").strip()


def _changed(before: list[str], now: list[str]) -> list[str]:
    """Return each run of lines that the screen did not have. A line that has moved is not new."""
    old = Counter(before)
    if now[0] not in old and any(line.endswith(now[0]) for line in before):
        old[now[0]] += 1  # the start of a wrapped line has scrolled away

    def is_new(line: str) -> bool:
        old[line] -= 1
        return old[line] < 0 and bool(line)

    return ["\n".join(lines) for are_new, lines in groupby(now, is_new) if are_new]
