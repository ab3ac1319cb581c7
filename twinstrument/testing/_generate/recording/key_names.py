"""Name the key for which a terminal sent these bytes."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cache
from string import ascii_lowercase

from twinstrument.testing._terminal.emulator import Emulator
from twinstrument.testing._terminal.keys import ESCAPE, parse_keys

_KEYS = (
    "Enter", "Tab", "Escape", "Backspace", "Space", "ArrowUp", "ArrowDown", "ArrowLeft",
    "ArrowRight", "Home", "End", "Insert", "Delete", "PageUp", "PageDown",
    *(f"F{number}" for number in range(1, 13)), *ascii_lowercase, "\\", "]", "^", "_",
)  # fmt: skip
_MODIFIERS = (
    "", "Control+", "Shift+", "Alt+", "Control+Shift+", "Control+Alt+", "Alt+Shift+",
    "Control+Alt+Shift+",
)  # fmt: skip
_APPLICATION_MODE = re.compile(rb"^\x1bO(?=[A-DFH]$)")
# As tmux, screen and rxvt send them.
_OTHER_TERMINALS = {b"\x1b[1~": "Home", b"\x1b[7~": "Home", b"\x1b[4~": "End", b"\x1b[8~": "End"}


def key_name(data: bytes) -> str:
    """Return what `press` takes for it, or "" if it has no name."""
    text = data.removeprefix(ESCAPE).decode(errors="ignore")
    if len(text) == 1 and text.isprintable() and text != " ":
        return f"Alt+{text}" if data.startswith(ESCAPE) else text
    return _names().get(_APPLICATION_MODE.sub(b"\x1b[", data), "")


@cache
def _names() -> dict[bytes, str]:
    """Of the chords that share their bytes, the first is the plainest."""
    keyboard, names = Emulator((1, 1), lambda reply: None).keyboard, dict(_OTHER_TERMINALS)
    for name in (modifiers + key for modifiers in _MODIFIERS for key in _KEYS):
        with suppress(ValueError):  # an xterm cannot send it
            names.setdefault(keyboard.press(*parse_keys(name)), name)
    return names
