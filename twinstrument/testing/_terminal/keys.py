"""From Playwright's key names to the bytes that an xterm sends."""

from __future__ import annotations

import re
from difflib import get_close_matches
from typing import NamedTuple

ESCAPE = b"\x1b"

_SHIFT, _ALT, _CONTROL = 1, 2, 4
_MODIFIERS = {
    "shift": _SHIFT, "alt": _ALT, "meta": _ALT,
    "control": _CONTROL, "ctrl": _CONTROL, "controlormeta": _CONTROL,
}  # fmt: skip
_CHARACTERS = {
    "Enter": "\r", "Tab": "\t", "Escape": "\x1b", "Backspace": "\x7f", "Space": " ",
    "Backquote": "`", "Minus": "-", "Equal": "=", "Backslash": "\\", "BracketLeft": "[",
    "BracketRight": "]", "Semicolon": ";", "Quote": "'", "Comma": ",", "Period": ".", "Slash": "/",
}  # fmt: skip
_CURSOR_KEYS = {
    "ArrowUp": "A", "ArrowDown": "B", "ArrowRight": "C", "ArrowLeft": "D", "Home": "H", "End": "F",
}  # fmt: skip
_LOW_FUNCTION_KEYS = {"F1": "P", "F2": "Q", "F3": "R", "F4": "S"}
_NUMBERED_KEYS = {
    "Insert": 2, "Delete": 3, "PageUp": 5, "PageDown": 6,
    "F5": 15, "F6": 17, "F7": 18, "F8": 19, "F9": 20, "F10": 21, "F11": 23, "F12": 24,
}  # fmt: skip
_NAMES = {
    name.lower(): name
    for name in (*_CHARACTERS, *_CURSOR_KEYS, *_LOW_FUNCTION_KEYS, *_NUMBERED_KEYS)
}
_NAMES |= {name.removeprefix("Arrow").lower(): name for name in _CURSOR_KEYS}
_NAMES |= {"esc": "Escape", "return": "Enter"}
_SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))
_CONTROLLED = {" ": "\0", "/": "\x1f", "?": "\x7f", "\x7f": "\b"}
_CHORD = re.compile(r"((?:[A-Za-z]+\+)*)(.+)", re.DOTALL)
_PHYSICAL = re.compile(r"(?:key([a-z])|digit([0-9]))")


class Chord(NamedTuple):
    """One key, with the modifiers that are held."""

    source: str
    key: str  # a name from the tables, or one character
    modifiers: int

    @property
    def is_text(self) -> bool:
        """Whether it types a character, which may be part of a password."""
        character = _CHARACTERS.get(self.key, self.key)
        return len(character) == 1 and character.isprintable() and self.modifiers <= _SHIFT

    def encode(self, application_cursor: bool = False) -> bytes:
        key, parameter = self.key, f";{self.modifiers + 1}" if self.modifiers else ""
        if key in _NUMBERED_KEYS:
            return f"\x1b[{_NUMBERED_KEYS[key]}{parameter}~".encode()
        if final := _CURSOR_KEYS.get(key) or _LOW_FUNCTION_KEYS.get(key):
            if parameter:
                return f"\x1b[1{parameter}{final}".encode()
            introducer = "O" if application_cursor or key in _LOW_FUNCTION_KEYS else "["
            return f"\x1b{introducer}{final}".encode()
        text = _CHARACTERS.get(key, key)
        if self.modifiers & _SHIFT:
            text = "\x1b[Z" if key == "Tab" else _SHIFTED.get(text, text.upper())
        if self.modifiers & _CONTROL:
            if text in _CONTROLLED:
                text = _CONTROLLED[text]
            elif len(text) == 1 and text.isascii() and "@" <= text.upper() <= "_":
                text = chr(ord(text.upper()) & 0x1F)
            else:
                raise ValueError(f"a terminal has no way to send {self.source!r}")
        return (ESCAPE if self.modifiers & _ALT else b"") + text.encode()


def parse_keys(keys: str) -> list[Chord]:
    """Read chords that are separated by spaces, such as "Control+a Delete"."""
    chords = [_chord(source) for source in (["Space"] if keys == " " else keys.split())]
    if not chords:
        raise ValueError('name a key, such as "Enter", "ArrowDown", "Control+c" or "q"')
    return chords


def encode_keys(keys: str, application_cursor: bool = False) -> bytes:
    return b"".join(chord.encode(application_cursor) for chord in parse_keys(keys))


def encode_text(text: str) -> bytes:
    """A line break is the Enter key, however the text was saved."""
    return re.sub("\r?\n", "\r", text).encode()


def _chord(source: str) -> Chord:
    parts = _CHORD.fullmatch(source)
    assert parts is not None
    held, key = parts[1].lower().split("+")[:-1], parts[2]
    if unknown := [name for name in held if name not in _MODIFIERS]:
        raise ValueError(f"unknown modifier {unknown[0]!r} in {source!r}; use Control, Shift, Alt")
    if physical := _PHYSICAL.fullmatch(key.lower()):
        key = physical[1] or physical[2]
    elif len(key) > 1:
        if key.lower() not in _NAMES:
            close = get_close_matches(key.lower(), _NAMES, 1)
            advice = f"did you mean {_NAMES[close[0]]!r}? " if close else ""
            raise ValueError(
                f'unknown key {source!r}; {advice}Keys are named like "Enter", "ArrowDown" and '
                '"Control+c". To enter text, use type()'
            )
        key = _NAMES[key.lower()]
    chord = Chord(source, key, sum({_MODIFIERS[name] for name in held}))
    chord.encode()  # refuse what cannot be sent before any key of the sequence has been
    return chord
