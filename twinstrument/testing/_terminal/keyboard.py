"""Keys, typed text and pastes, encoded by Ghostty for the modes that the app has set.

Ghostty gives some chords sequences of their own even if the app has asked for neither the kitty
keyboard protocol nor modifyOtherKeys. We call ourselves xterm-256color, so an app would read those
as stray text. Such a chord is first replaced by the one that an xterm sends for it.
"""

from __future__ import annotations

import re
from functools import lru_cache

from twinstrument.testing._terminal.bindings import Terminal, ffi, lib
from twinstrument.testing._terminal.ghostty import encoded, new_handle
from twinstrument.testing._terminal.keys import (
    ALT,
    CONTROL,
    CONTROL_KEYS,
    ESCAPE,
    PUNCTUATION,
    SHIFT,
    Chord,
    chord_for,
    parse_keys,
)

_NEWLINE, _META_SENDS_ESCAPE, _BRACKETED_PASTE = 20, 1036, 2004
_LINE_BREAK = re.compile("\r?\n")
_RAW_OR_CHARACTER = re.compile(
    r"(\x1b\[[0-?]*[@-~]|\x1bO[A-Z]|\x1b.|[\x00-\x08\n-\x0c\x0e-\x1a\x1c-\x1f])|(.)", re.DOTALL
)
# Chords with Control that have the byte of another.
_SAME_BYTE = {
    name: parse_keys(other)[0]
    for name, other in {
        "i": "Tab", "m": "Enter", "[": "Escape", "?": "Backspace", "Backspace": "Control+h",
        "@": "Control+Space", "/": "Control+_",
    }.items()
}  # fmt: skip


class Keyboard:
    """Encodes input for the terminal's modes, which each method reads anew."""

    def __init__(self, terminal: Terminal, encoding: str = "utf-8") -> None:
        self._terminal, self._encoding = terminal, encoding
        self._encoder = new_handle("GhosttyKeyEncoder", "ghostty_key_encoder")
        self._event = new_handle("GhosttyKeyEvent", "ghostty_key_event")

    def press(self, chord: Chord) -> bytes:
        """Encode a key going down and up. Raises ValueError if the app's mode has no way to."""
        if self.is_extended():
            return self._for_app(self._stroke(chord))
        chord = _legacy(chord)
        if chord.key == "F3" and chord.modifiers:  # Ghostty avoids xterm's "R", a cursor report's
            return self._stroke(chord._replace(key="F4"))[:-1] + b"R"
        prefix = b""
        if chord.modifiers & ALT and _is_character(chord):
            chord = chord._replace(modifiers=chord.modifiers & ~ALT)
            prefix = ESCAPE if self._terminal.mode(_META_SENDS_ESCAPE) else b""
        return prefix + self._for_app(self._stroke(chord))

    def received_as(self, chord: Chord) -> Chord | None:
        """Return the other chord that the app will take this one for, if there is one."""
        if self.is_extended():
            return None
        other = _legacy(chord)
        return None if other.name == chord.name else other

    def type(self, text: str) -> bytes:
        """Encode typed text. Any line break is Enter, and escape sequences go as they are."""
        text = _LINE_BREAK.sub("\r", text)
        if not self.is_extended():
            return self._for_app(text.encode())
        pieces = _RAW_OR_CHARACTER.findall(text)
        strokes = (raw.encode() or self._stroke(chord_for(typed)) for raw, typed in pieces)
        return self._for_app(b"".join(strokes))

    def paste(self, text: str) -> bytes:
        """Encode a paste. Escape, which could end it, is dropped; the tty's keys become spaces."""
        data = _LINE_BREAK.sub("\r", text).encode().replace(ESCAPE, b"")
        arguments = ffi.new("char[]", data), len(data), self._terminal.mode(_BRACKETED_PASTE)
        return self._for_app(encoded(lib.ghostty_paste_encode, *arguments, text_bytes=len(data)))

    def is_extended(self) -> bool:
        """Tell whether the kitty keyboard protocol or modifyOtherKeys is on.

        The terminal has no getter for modifyOtherKeys, but both protocols change Control+a.
        """
        lib.ghostty_key_encoder_setopt_from_terminal(self._encoder, self._terminal._t[0])
        option = lib.GHOSTTY_KEY_ENCODER_OPT_MACOS_OPTION_AS_ALT
        lib.ghostty_key_encoder_setopt(self._encoder, option, ffi.new("int*", 1))
        return self._stroke(Chord("", "a", CONTROL)) != b"\x01"

    def _for_app(self, data: bytes) -> bytes:
        """Put Ghostty's UTF-8 into the locale's encoding, and obey the newline mode."""
        if self._terminal.mode(_NEWLINE, ansi=True):
            data = data.replace(b"\r", b"\r\n")
        try:
            return data.decode().encode(self._encoding)
        except UnicodeEncodeError:  # the character is not named, as it may be part of a password
            raise ValueError(
                f"the text has a character that {self._encoding}, the encoding of the app's "
                "locale, lacks; launch the app with a UTF-8 locale="
            ) from None

    def _stroke(self, chord: Chord) -> bytes:
        event, text = self._event, chord.text.encode()
        is_shifted = chord.text not in ("", chord.key)
        lib.ghostty_key_event_set_key(event, _key_code(chord.key))
        lib.ghostty_key_event_set_mods(event, chord.modifiers)
        lib.ghostty_key_event_set_consumed_mods(event, SHIFT if is_shifted else 0)
        lib.ghostty_key_event_set_unshifted_codepoint(event, ord(chord.key) if text else 0)
        lib.ghostty_key_event_set_utf8(event, text, len(text))  # borrowed until it is encoded
        data = b""
        for action in (lib.GHOSTTY_KEY_ACTION_PRESS, lib.GHOSTTY_KEY_ACTION_RELEASE):
            lib.ghostty_key_event_set_action(event, action)
            data += encoded(lib.ghostty_key_encoder_encode, self._encoder, event)
        return data


def encode_keys(keys: str) -> bytes:
    """Encode keys for a terminal in its initial modes."""
    return b"".join(map(Keyboard(Terminal()).press, parse_keys(keys)))


def _is_character(chord: Chord) -> bool:
    return len(chord.key) == 1 or chord.key in CONTROL_KEYS.values()


def _legacy(chord: Chord) -> Chord:
    """Return the chord that an xterm sends for this one, if the app has asked for no protocol."""
    if not _is_character(chord):
        return chord
    key, alt = chord.text or chord.key, chord.modifiers & ALT
    if not chord.modifiers & CONTROL:
        has_shifted_form = key != chord.key or key == "Tab"
        return chord if has_shifted_form else chord._replace(modifiers=alt)
    key = key.lower() if len(key) == 1 and key.isascii() else key
    if other := _SAME_BYTE.get(key):
        return other._replace(modifiers=other.modifiers | alt)
    if re.fullmatch(r"[a-z \\\]^_]", key):
        return chord_for(key, CONTROL | alt)
    raise ValueError(
        f"a terminal has no way to send {chord.source!r} until the app asks for the kitty keyboard "
        "protocol or modifyOtherKeys"
    )


@lru_cache(maxsize=256)
def _key_code(key: str) -> int:
    name = f"Digit_{key}" if key.isdigit() else PUNCTUATION.get(key, key)
    name = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).upper()
    if not (key.isascii() and key.isprintable()):
        name = "UNIDENTIFIED"
    return int(getattr(lib, f"GHOSTTY_KEY_{name}"))
