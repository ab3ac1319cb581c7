"""Read keys that were sent by the kitty keyboard protocol or modifyOtherKeys.

There even a letter may be an escape sequence, and a password is made of those.
"""

from __future__ import annotations

import re

from twinstrument.testing._terminal.keys import SHIFT, Chord

_KITTY = re.compile(
    r"\x1b\[(?P<code>\d{1,7})(?::(?P<shifted>\d{0,7}))?(?::\d*)?"
    r"(?:;(?P<modifiers>\d{0,3})(?::(?P<event>\d))?)?(?:;(?P<text>\d{1,7}(?::\d{1,7})*))?u"
)
_MODIFY_OTHER_KEYS = re.compile(r"\x1b\[27;(?P<modifiers>\d{1,3});(?P<code>\d{1,7})~")
# An arrow, Home or Delete, with the kind of its event.
_FUNCTION_KEY = re.compile(r"\x1b\[(\d+);(\d+):(\d)([A-Z~])")
_RELEASE = "3"
_SHIFT_BIT, _CONTROL_BIT, _LOCK_BITS = 1, 4, 192
_NO_CHARACTERS = range(0xD800, 0xF900)  # among them the protocol's own keys, such as Shift


def as_legacy(data: str) -> str:
    """Return what an xterm sends for the same text and editing keys. Other keys stay."""
    data = _MODIFY_OTHER_KEYS.sub(_character, _KITTY.sub(_character, data))
    return _FUNCTION_KEY.sub(_function_key, data)


def _character(key: re.Match[str]) -> str:
    fields = key.groupdict()
    modifiers = (int(key["modifiers"] or 1) - 1) & ~_LOCK_BITS
    codes = [*map(int, (fields.get("text") or fields.get("shifted") or key["code"]).split(":"))]
    if fields.get("event") == _RELEASE or any(e in _NO_CHARACTERS or e > 0x10FFFF for e in codes):
        return ""
    text = "".join(map(chr, codes))
    if modifiers == _CONTROL_BIT and text.isascii() and text.isalpha():
        return chr(codes[0] & 0x1F)
    if modifiers == _SHIFT_BIT and text.isprintable():
        is_unshifted = "event" in fields and not (fields["text"] or fields["shifted"])
        return Chord("", text, SHIFT).text if is_unshifted else text
    return key[0] if modifiers else text


def _function_key(key: re.Match[str]) -> str:
    number, modifiers, event, final = key.groups()
    if event == _RELEASE:
        return ""
    return f"\x1b[{number * (final == '~')}{final}" if modifiers == "1" else key[0]
