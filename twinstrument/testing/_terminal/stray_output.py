"""Notice output that moves the cursor between two draws of an inline layout.

prompt_toolkit asks once where the cursor is, and from then on moves it only by steps. It turns
automatic wrapping off for each draw and on again after it, so whatever moves the cursor while
wrapping is on, such as a plain `print()`, is not the framework's.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from twinstrument.testing._terminal.bindings import Terminal

_ASK, _DRAW, _DRAWN, _LEAVE = b"\x1b[6n", b"\x1b[?7l", b"\x1b[?7h", b"\x1b[?2004l"
_SEQUENCE = re.compile(b"|".join(map(re.escape, (_ASK, _DRAW, _DRAWN, _LEAVE))))


class StrayOutput:
    """Passes output on to `feed`, and follows one layout from its cursor request to its end."""

    def __init__(self, terminal: Terminal, feed: Callable[[bytes], object]) -> None:
        self._terminal, self._feed = terminal, feed
        self._tail = b""
        self._newlines = 0  # on the last row, a line break leaves the cursor where it was
        self._left_at: object = None  # None during a draw
        self._has_asked = self._has_drawn = self._has_strayed = False

    @property
    def has_moved_layout(self) -> bool:
        return self._has_drawn and (self._has_strayed or self._is_elsewhere())

    def feed(self, data: bytes) -> None:
        position, data = len(self._tail), self._tail + data
        for sequence in _SEQUENCE.finditer(data):
            if sequence.end() > position:
                self._pass_on(data[position : sequence.end()])
                self._follow(sequence[0])
                position = sequence.end()
        self._pass_on(data[position:])
        self._tail = data[-len(_LEAVE) :]

    def _pass_on(self, data: bytes) -> None:
        self._newlines += data.count(b"\n")
        self._feed(data)

    def _follow(self, sequence: bytes) -> None:
        if sequence in (_ASK, _LEAVE):
            self._has_asked, self._has_drawn, self._has_strayed = sequence == _ASK, False, False
        elif sequence == _DRAW and self._has_asked:
            self._has_drawn = True
            self._has_strayed |= self._is_elsewhere()
        self._left_at = None if sequence == _DRAW else self._place()

    def _is_elsewhere(self) -> bool:
        return self._left_at is not None and self._left_at != self._place()

    def _place(self) -> object:
        return self._terminal.cursor, self._newlines
