"""Compare a tty's modes with those in which a shell hands it to a command."""

from __future__ import annotations

import termios
from typing import Any

Modes = list[Any]
"""What `termios.tcgetattr` returns."""

INPUT_FLAGS, OUTPUT_FLAGS, LOCAL_FLAGS, _CHARACTERS = 0, 1, 3, 6
IUTF8 = 0x4000  # on Linux and macOS; `termios` names it from Python 3.13

_FLAGS = {
    "echo": (LOCAL_FLAGS, termios.ECHO),
    "line editing (ICANON)": (LOCAL_FLAGS, termios.ICANON),
    "signalling by keys (ISIG)": (LOCAL_FLAGS, termios.ISIG),
    "extended input (IEXTEN)": (LOCAL_FLAGS, termios.IEXTEN),
    "the translation of Enter (ICRNL)": (INPUT_FLAGS, termios.ICRNL),
    "output processing (OPOST)": (OUTPUT_FLAGS, termios.OPOST),
    "the translation of line ends (ONLCR)": (OUTPUT_FLAGS, termios.ONLCR),
}
_KEYS = {
    "interrupt": termios.VINTR,
    "quit": termios.VQUIT,
    "suspend": termios.VSUSP,
    "end of file": termios.VEOF,
    "erase": termios.VERASE,
    "kill": termios.VKILL,
}


def differences(modes: Modes, original: Modes) -> list[str]:
    """Describe each change that a user would notice at the shell."""
    flags = [
        f"{name} is {'on' if modes[field] & bit else 'off'}"
        for name, (field, bit) in _FLAGS.items()
        if (modes[field] ^ original[field]) & bit
    ]
    return flags + [
        f"the {name} key has been changed"
        for name, index in _KEYS.items()
        if modes[_CHARACTERS][index] != original[_CHARACTERS][index]
    ]
