"""Split what the user's terminal sends into keys, pastes and mouse reports."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from twinstrument.testing._terminal.keys import ALT, CONTROL, SHIFT
from twinstrument.testing._terminal.mouse import Button, Direction, Position

_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"
_CHARACTER = rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[^\x1b]"
_KEY = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO[0-9]*[@-~]|\x1b?(?:%s)|\x1b" % _CHARACTER)
_UNFINISHED = re.compile(
    rb"\x1b(?:\[[0-?]*[ -/]*|O[0-9]*)?"
    rb"|\x1b?(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})"
)
_MOUSE = re.compile(rb"\x1b\[<(\d{1,4});(\d{1,5});(\d{1,5})([Mm])")
_BUTTONS: tuple[Button | None, ...] = ("left", "middle", "right", None)
_DIRECTIONS: tuple[Direction, ...] = ("up", "down", "left", "right")


class Key(NamedTuple):
    data: bytes  # one character, or one escape sequence, as an xterm sends it


class Paste(NamedTuple):
    text: str


class MouseReport(NamedTuple):
    action: Literal["press", "release", "move"]
    cell: Position
    button: Button | None
    modifiers: int


class Wheel(NamedTuple):
    cell: Position
    direction: Direction
    modifiers: int


InputEvent = Key | Paste | MouseReport | Wheel


class InputParser:
    def __init__(self) -> None:
        self._held = b""

    @property
    def is_in_key(self) -> bool:
        """Whether the last bytes may be a whole key, such as Escape, or only the start of one."""
        return bool(self._held) and not self._held.startswith(_PASTE_START)

    def feed(self, data: bytes) -> Iterator[InputEvent]:
        """No data means that the terminal has fallen silent, which ends a key."""
        self._held += data
        while held := self._held:
            if held.startswith(_PASTE_START):
                text, end, rest = held.removeprefix(_PASTE_START).partition(_PASTE_END)
                if not end:
                    return
                self._held = rest
                yield Paste(text.decode(errors="replace"))
            elif (data and _UNFINISHED.fullmatch(held)) or not (key := _KEY.match(held)):
                return
            else:
                self._held = held[key.end() :]
                if not (report := _MOUSE.fullmatch(key[0])):
                    yield Key(key[0])
                elif int(report[1]) < 128:  # the extra buttons have no names here
                    yield _mouse(report)


def _mouse(report: re.Match[bytes]) -> MouseReport | Wheel:
    code, column, row = map(int, report.groups()[:3])
    cell = row - 1, column - 1
    modifiers = sum(ours for bit, ours in ((4, SHIFT), (8, ALT), (16, CONTROL)) if code & bit)
    if code & 64:
        return Wheel(cell, _DIRECTIONS[code & 3], modifiers)
    if code & 32:
        return MouseReport("move", cell, _BUTTONS[code & 3], modifiers)
    action: Literal["press", "release"] = "press" if report[4] == b"M" else "release"
    return MouseReport(action, cell, _BUTTONS[code & 3], modifiers)
