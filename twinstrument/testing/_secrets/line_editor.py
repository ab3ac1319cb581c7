"""Work out what a field holds that never tells its value, from the keys that were sent to it."""

from __future__ import annotations

import re
from collections.abc import Callable

_KEY_OR_TEXT = re.compile(r"(\x1b\[[0-?]*[@-~]|\x1bO.|\x1b.?|[\x00-\x1f\x7f])|([^\x00-\x1f\x7f]+)")
_PASTE_BRACKETS = ("\x1b[200~", "\x1b[201~")
_Edit = Callable[[str, str], tuple[str, str]]  # the texts before and after the caret
_EDITS_BY_KEYS: dict[tuple[str, ...], _Edit] = {
    ("\x7f", "\x08"): lambda left, right: (left[:-1], right),
    ("\x1b[3~", "\x04"): lambda left, right: (left, right[1:]),
    ("\x1b[D", "\x1bOD", "\x02"): lambda left, right: (left[:-1], left[-1:] + right),
    ("\x1b[C", "\x1bOC", "\x06"): lambda left, right: (left + right[:1], right[1:]),
    ("\x1b[H", "\x1bOH", "\x01"): lambda left, right: ("", left + right),
    ("\x1b[F", "\x1bOF", "\x05"): lambda left, right: (left + right, ""),
    ("\x15",): lambda left, right: ("", right),
    ("\x0b",): lambda left, right: (left, ""),
    ("\x17",): lambda left, right: (left[: left.rstrip().rfind(" ") + 1], right),
}
_EDITS = {key: edit for keys, edit in _EDITS_BY_KEYS.items() for key in keys}


class Line:
    """A line editor with the usual keys."""

    def __init__(self, public: str, *, ends_at_other_keys: bool) -> None:
        self.public = public  # what the screen showed before any of this was typed
        self._ends_at_other_keys = ends_at_other_keys
        self._left = self._right = ""
        self._longest: list[str] = []  # what it held each time that it stopped growing
        self._has_grown = False

    @property
    def texts(self) -> list[str]:
        return [*self._longest, self._left + self._right]

    def feed(self, keys: str) -> None:
        for key, text in _KEY_OR_TEXT.findall(keys):
            before = self._left + self._right
            if text:
                self._left, self._has_grown = self._left + text, True
            elif key in _EDITS:
                self._left, self._right = _EDITS[key](self._left, self._right)
            elif key not in _PASTE_BRACKETS:
                self._longest += [before] * (before not in self._longest[-1:])
                if self._ends_at_other_keys:
                    self._left = self._right = ""
            if self._has_grown and len(self._left + self._right) < len(before):
                self._longest.append(before)
                self._has_grown = False
