"""Work out what a field holds that never tells its value, from the keys that were sent to it."""

from __future__ import annotations

import re
from collections.abc import Callable

from twinstrument.testing._secrets.extended_keys import as_legacy

_KEY_OR_TEXT = re.compile(r"(\x1b\[[0-?]*[@-~]|\x1bO.|\x1b.?|[\x00-\x1f\x7f])|([^\x00-\x1f\x7f]+)")
_PASTE_BRACKETS = ("\x1b[200~", "\x1b[201~")
_Edit = Callable[[str, str], tuple[str, str]]  # the texts before and after the caret
# Each edit, by the names of its keys and by the bytes that terminals send for them.
_EDITS_BY_KEYS: dict[str, _Edit] = {
    "Backspace Control+h \x7f \x08": lambda left, right: (left[:-1], right),
    "Delete \x1b[3~ \x04": lambda left, right: (left, right[1:]),
    "ArrowLeft \x1b[D \x1bOD \x02": lambda left, right: (left[:-1], left[-1:] + right),
    "ArrowRight \x1b[C \x1bOC \x06": lambda left, right: (left + right[:1], right[1:]),
    "Home \x1b[H \x1bOH \x1b[1~ \x1b[7~ \x01": lambda left, right: ("", left + right),
    "End \x1b[F \x1bOF \x1b[4~ \x1b[8~ \x05": lambda left, right: (left + right, ""),
    "Control+u \x15": lambda left, right: ("", right),
    "Control+k \x0b": lambda left, right: (left, ""),
    "Control+w \x17": lambda left, right: (left[: left.rstrip().rfind(" ") + 1], right),
}
_EDITS = {key: edit for keys, edit in _EDITS_BY_KEYS.items() for key in keys.split(" ")}


class LineEditor:
    """A line editor with the usual keys."""

    def __init__(self) -> None:
        self.left = self.right = ""  # of the caret
        self._longest: list[str] = []  # what it held each time that it stopped growing
        self._has_grown = False

    @property
    def text(self) -> str:
        return self.left + self.right

    @property
    def texts(self) -> list[str]:
        """What it holds, and what it held before each correction and each key that is no edit."""
        return [*self._longest, self.text]

    def insert(self, text: str) -> None:
        self.left, self._has_grown = self.left + text, True

    def press(self, key: str) -> bool:
        """Take a key, by its name or its bytes, and tell whether it is one that edits."""
        before, edit = self.text, _EDITS.get(key)
        if edit is not None:
            self.left, self.right = edit(self.left, self.right)
        if self._has_grown and (edit is None or len(self.text) < len(before)):
            self._longest.append(before)
            self._has_grown = False
        return edit is not None

    def feed(self, data: str, *, is_emptied_by_others: bool = False) -> bool:
        """Take what a terminal sends, and tell whether all of it was text or edits."""
        is_all_known = True
        for key, text in _KEY_OR_TEXT.findall(as_legacy(data)):
            if text:
                self.insert(text)
            elif key not in _PASTE_BRACKETS and not self.press(key):
                is_all_known = False
                if is_emptied_by_others:
                    self.left = self.right = ""
        return is_all_known
