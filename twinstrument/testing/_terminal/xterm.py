"""The control sequences of xterm that Ghostty's library ignores, or does not let us read back."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable

from twinstrument.testing._terminal.bindings import Terminal
from twinstrument.testing._terminal.ghostty import decoded
from twinstrument.testing._terminal.screen import CELL_HEIGHT, CELL_WIDTH, CursorShape

_SEQUENCE = re.compile(rb"\x1b(?:\[(?:\?6n|!p|\d? q|[45]i|[12]\d(?:;\d){0,2}t)|[clm])")
_LONGEST_SEQUENCE = len(b"\x1b[22;0;0t")
_MOST_TITLES = 10
_SHAPES: tuple[CursorShape, ...] = (*("block",) * 3, *("underline",) * 2, *("bar",) * 2)

_SOFT_RESET = (
    "\x1b[2;4l\x1b[?1;6;45;69;1045l\x1b[?7;25h\x1b>\x1b[>4m"  # modes
    "\x1b(B\x1b)B\x1b*B\x1b+B\x0f"  # character sets
    '\x1b[m\x1b[0"q\x1b[0 q'  # style, protection and the cursor's shape
    "\x1b[r\x1b7"  # margins, and the saved cursor
)
# Ghostty stores these modes and does not act on them, so a report calls them permanently reset (4)
# or set (3): the keyboard's lock, no local echo, smooth scrolling, and keys that repeat.
_FIXED_MODES = {b"2": b"4", b"12": b"3", b"?4": b"4", b"?8": b"4"}
_MODE_REPORT = re.compile(rb"\x1b\[(\??\d+);[12]\$y")


class Xterm:
    """Passes output on to `feed`, and acts on each of these sequences when its last byte has gone.

    An escape ends any sequence or string before it, so each match is a real sequence.
    """

    def __init__(
        self, terminal: Terminal, feed: Callable[[bytes], object], reply: Callable[[bytes], object]
    ) -> None:
        self.cursor_shape: CursorShape = "block"
        self._terminal, self._feed, self._reply = terminal, feed, reply
        self._tail = b""
        self._titles = deque[str](maxlen=_MOST_TITLES)
        self._is_printing = False  # output goes to a printer, and there is none
        self._answers: list[bytes] | None = None  # while we ask a question of our own
        terminal.on_reply(self._take_reply)

    def feed(self, data: bytes) -> None:
        position, data = len(self._tail), self._tail + data
        for sequence in _SEQUENCE.finditer(data):
            if sequence.end() > position:
                self._show(data[position : sequence.end()])
                self._obey(sequence[0][1:].decode())
                position = sequence.end()
        self._show(data[position:])
        self._tail = data[-_LONGEST_SEQUENCE:]

    def margins(self) -> tuple[int, int]:
        """Return the first and last row that scroll, from 1. Ends a sequence that is half fed."""
        top, bottom = re.findall(r"\d+", self._ask("\x1bP$qr\x1b\\").partition("$r")[2])
        return int(top), int(bottom)

    def _show(self, data: bytes) -> None:
        if data and not self._is_printing:
            self._feed(data)

    def _obey(self, sequence: str) -> None:
        if self._is_printing or sequence == "[5i":
            self._is_printing = sequence != "[4i"
        elif sequence == "[?6n":  # the cursor's position, and its page
            self._reply(f"\x1b[?{self._position()};1R".encode())
        elif sequence == "[!p":
            column, row = self._terminal.cursor
            self._terminal.feed(f"{_SOFT_RESET}\x1b[{row + 1};{column + 1}H")
            self.cursor_shape = "block"
        elif sequence == "c":
            self.cursor_shape = "block"
        elif sequence in "lm":  # keep the rows above the cursor from scrolling, or free them
            top = self._terminal.cursor[1] + 1 if sequence == "l" else 1
            self._terminal.feed(f"\x1b[{top};{self.margins()[1]}r\x1b[{self._position()}H")
        elif sequence.endswith("q") and (number := int(sequence[1:-2] or 0)) < len(_SHAPES):
            self.cursor_shape = _SHAPES[number]
        elif sequence.endswith("t"):
            self._window_operation(*map(int, sequence[1:-1].split(";")[:2]))

    def _window_operation(self, operation: int, target: int = 0) -> None:
        columns, rows = self._terminal.size
        reports = {  # the window is open, and fills its screen
            11: "1",
            13: "3;0;0",
            15: f"5;{rows * CELL_HEIGHT};{columns * CELL_WIDTH}",
            19: f"9;{rows};{columns}",
        }
        if target == 2:  # the window has no border. Ghostty answers only for the text area
            reports[14] = f"4;{rows * CELL_HEIGHT};{columns * CELL_WIDTH}"
        is_about_title = target in (0, 2)  # 1 is the icon's name
        if operation in reports:
            self._reply(f"\x1b[{reports[operation]}t".encode())
        elif operation == 22 and is_about_title:
            self._titles.append(decoded(self._terminal.get("title", "GhosttyString")))
        elif operation == 23 and is_about_title and self._titles:
            self._terminal.feed(f"\x1b]2;{self._titles.pop()}\a")

    def _position(self) -> str:
        """Return "row;column" as the app counts them, which in origin mode is from the margins."""
        return self._ask("\x1b[6n")[2:-1]

    def _ask(self, query: str) -> str:
        self._answers = answers = list[bytes]()
        self._terminal.feed(query)
        self._answers = None
        return b"".join(answers).decode()

    def _take_reply(self, data: bytes) -> None:
        if self._answers is not None:
            self._answers.append(data)
        elif (report := _MODE_REPORT.fullmatch(data)) and report[1] in _FIXED_MODES:
            self._reply(b"\x1b[%b;%b$y" % (report[1], _FIXED_MODES[report[1]]))
        else:
            self._reply(data)
