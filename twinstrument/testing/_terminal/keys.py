"""Playwright's names for keys, on a US keyboard."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

ESCAPE = b"\x1b"
SHIFT, CONTROL, ALT = 1, 2, 4  # Ghostty's bits

_MODIFIERS = {
    "shift": SHIFT, "alt": ALT, "meta": ALT,
    "control": CONTROL, "ctrl": CONTROL, "controlormeta": CONTROL,
}  # fmt: skip
PUNCTUATION = {
    " ": "Space", "`": "Backquote", "-": "Minus", "=": "Equal", "\\": "Backslash",
    "[": "BracketLeft", "]": "BracketRight", ";": "Semicolon", "'": "Quote", ",": "Comma",
    ".": "Period", "/": "Slash",
}  # fmt: skip
CONTROL_KEYS = {"\r": "Enter", "\t": "Tab", "\x1b": "Escape", "\x7f": "Backspace"}
_ARROWS = ("ArrowUp", "ArrowDown", "ArrowRight", "ArrowLeft")
_NAMED_KEYS = (
    *CONTROL_KEYS.values(), *_ARROWS, "Home", "End", "Insert", "Delete", "PageUp", "PageDown",
    *(f"F{number}" for number in range(1, 13)),
)  # fmt: skip
_KEYS = {name.lower(): name for name in _NAMED_KEYS}
_KEYS |= {name.lower(): character for character, name in PUNCTUATION.items()}
_KEYS |= {name.removeprefix("Arrow").lower(): name for name in _ARROWS}
_KEYS |= {"esc": "Escape", "return": "Enter"}
_SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))
_UNSHIFTED = {upper: lower for lower, upper in _SHIFTED.items()}
_CHORD = re.compile(r"((?:[A-Za-z]+\+)*)(.+)", re.DOTALL)
_PHYSICAL = re.compile(r"(?:key([a-z])|digit([0-9]))")
# urwid writes "ctrl x" and "page down", prompt_toolkit "c-x" and "s-tab".
_FOREIGN_MODIFIER = re.compile(r"(?i)\b(?:(ctrl|control|shift|meta|alt)[ -]|([csm])-)(?=\S)")
_FOREIGN_PAGE = re.compile(r"(?i)\bpage[ _-](up|down)\b")
_INITIALS = {"c": CONTROL, "s": SHIFT, "m": ALT}


class Chord(NamedTuple):
    """One key, with the modifiers that are held."""

    source: str
    key: str  # a name such as "Enter", or the character on the key
    modifiers: int

    @property
    def text(self) -> str:
        """The character that it gives without Control and Alt; empty for a named key."""
        if len(self.key) > 1:
            return ""
        return _SHIFTED.get(self.key, self.key.upper()) if self.modifiers & SHIFT else self.key

    @property
    def is_text(self) -> bool:
        """Whether it types a character, which may be part of a password."""
        return len(self.key) == 1 and self.key.isprintable() and self.modifiers <= SHIFT

    @property
    def name(self) -> str:
        """One spelling for each chord."""
        if self.modifiers & SHIFT and self.key in _SHIFTED:
            return _prefix(self.modifiers & ~SHIFT) + self.text
        return _prefix(self.modifiers) + ("Space" if self.key == " " else self.key)


def parse_keys(keys: str) -> list[Chord]:
    """Read chords that are separated by spaces, such as "Control+a Delete"."""
    if not isinstance(keys, str):
        raise TypeError(f'name keys in one string, such as "Tab Enter", not {keys!r}')
    try:
        chords = [_chord(source) for source in (["Space"] if keys == " " else keys.split())]
    except ValueError:
        if (respelled := _respelled(keys)) is None:
            raise
        raise ValueError(
            f"unknown key {keys!r}; did you mean {respelled!r}? Keys have Playwright's names"
        ) from None
    if not chords:
        raise ValueError('name a key, such as "Enter", "ArrowDown", "Control+c" or "q"')
    return chords


def parse_modifiers(names: Iterable[str]) -> int:
    """Read names such as "Control" into the bits that the encoders take."""
    names = [names] if isinstance(names, str) else list(names)
    if unknown := [name for name in names if str(name).lower() not in _MODIFIERS]:
        raise ValueError(f"unknown modifier {unknown[0]!r}; use Control, Shift, Alt")
    return sum({_MODIFIERS[name.lower()] for name in names})


def chord_for(character: str, modifiers: int = 0) -> Chord:
    """Return the key that types a character, with Shift if it takes that."""
    lower = _UNSHIFTED.get(character, character.lower())
    if lower != character and Chord("", lower, SHIFT).text == character:
        return Chord(character, lower, modifiers | SHIFT)
    return Chord(character, CONTROL_KEYS.get(character, character), modifiers)


def _chord(source: str) -> Chord:
    parts = _CHORD.fullmatch(source)
    assert parts is not None
    modifiers, key = parse_modifiers(parts[1].split("+")[:-1]), parts[2]
    if physical := _PHYSICAL.fullmatch(key.lower()):
        return Chord(source, physical[1] or physical[2], modifiers)
    if len(key) == 1:
        # "Control+P" is how people write Control and p, with no Shift.
        key = key.lower() if modifiers & CONTROL and key.isascii() else key
        return chord_for(key, modifiers)._replace(source=source)
    if key.lower() not in _KEYS:
        close = [_KEYS[name] for name in get_close_matches(key.lower(), _KEYS, 1)]
        meant = close and parts[1] + PUNCTUATION.get(close[0], close[0])
        advice = f"did you mean {meant!r}? " if meant else ""
        raise ValueError(
            f'unknown key {source!r}; {advice}Keys are named like "Enter", "ArrowDown" and '
            '"Control+c". To enter text, use type()'
        )
    return Chord(source, _KEYS[key.lower()], modifiers)


def _respelled(keys: str) -> str | None:
    """Translate a framework's own spelling, if that makes every key known."""

    def modifier(found: re.Match[str]) -> str:
        return _prefix(_MODIFIERS[found[1].lower()] if found[1] else _INITIALS[found[2].lower()])

    ours = _FOREIGN_MODIFIER.sub(modifier, _FOREIGN_PAGE.sub(r"page\1", keys))
    try:
        return " ".join(_chord(source).name for source in ours.split())
    except ValueError:
        return None


def _prefix(modifiers: int) -> str:
    names = {CONTROL: "Control+", ALT: "Alt+", SHIFT: "Shift+"}
    return "".join(name for bit, name in names.items() if modifiers & bit)
