"""Colours and styles, as a test writes them and as a report shows them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Literal, TypedDict

from twinstrument.testing._terminal.screen import FLAGS, Cell, Colour, Style
from twinstrument.testing._terminal.themes import Rgb
from twinstrument.testing._tree.texts import TextMatch

_BASIC = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_NAMES = (*_BASIC, *(f"bright-{name}" for name in _BASIC))
_COLOURS = ("foreground", "background")
_FIRST_GREY = 232


class StyleOptions(TypedDict, total=False):
    """The keywords of `to_have_style`. One that is left out may be anything."""

    foreground: str | int
    background: str | int
    bold: bool
    italic: bool
    faint: bool
    inverse: bool
    invisible: bool
    strikethrough: bool
    underline: bool
    blink: bool
    overline: bool
    link: TextMatch | Literal[False]


class StylePattern:
    """Some of a cell's properties. Raises TypeError or ValueError for one that cannot be."""

    def __init__(self, options: Mapping[str, object]) -> None:
        given = {key: value for key, value in options.items() if value is not None}
        names = ", ".join((*_COLOURS, *FLAGS, "link"))
        if not given:
            raise TypeError(f"to_have_style needs at least one of: {names}")
        for key, value in given.items():
            if key not in (*_COLOURS, *FLAGS, "link"):
                raise TypeError(f"a style has no {key!r}; it has: {names}")
            if key in FLAGS and not isinstance(value, bool):
                raise TypeError(f"{key} is True or False, not {value!r}")
        self._link = link = given.get("link")
        if not (link is None or link is False or (link and isinstance(link, str | re.Pattern))):
            raise TypeError(f"link is an address, a pattern, or False for none, not {link!r}")
        self._colours = {key: _parse_colour(given[key]) for key in _COLOURS if key in given}
        self._flags = {key: given[key] for key in FLAGS if key in given}

    def matches(self, cell: Cell) -> bool:
        return self._has_link(cell.link) and self._has_style(cell.style)

    def _has_link(self, address: str | None) -> bool:
        if isinstance(self._link, re.Pattern):
            return address is not None and bool(self._link.search(address))
        return self._link is None or address == (self._link or None)

    def _has_style(self, style: Style) -> bool:
        return all(
            fixed_value(getattr(style, key)) == fixed_value(colour)
            for key, colour in self._colours.items()
        ) and all((flag in style.flags) is wanted for flag, wanted in self._flags.items())


def _parse_colour(value: object) -> Colour:
    if type(value) is int and 0 <= value <= 255:
        return value
    advice = ""
    if isinstance(value, str):
        if value == "default":
            return None
        if value in _NAMES:
            return _NAMES.index(value)
        if re.fullmatch("#[0-9a-fA-F]{6}", value):
            red, green, blue = bytes.fromhex(value[1:])
            return red, green, blue
        # urwid says "dark red" and "light red", prompt_toolkit "ansired" and "ansibrightred".
        usual = re.sub("^ansi|^dark ?", "", value.lower()).replace("light", "bright")
        advice = "".join(f"did you mean {name!r}? " for name in get_close_matches(usual, _NAMES, 1))
    raise ValueError(
        f"unknown colour {value!r}; {advice}Give one of {', '.join(_BASIC)}, the same after "
        "'bright-', an index from 0 to 255, '#rrggbb' or 'default'"
    )


def fixed_value(colour: Colour) -> Colour:
    """Return an index as the colour that it always is. A theme chooses the first 16."""
    if not isinstance(colour, int) or colour < len(_NAMES):
        return colour
    if colour >= _FIRST_GREY:
        level = 8 + (colour - _FIRST_GREY) * 10
        return level, level, level
    steps = ((colour - len(_NAMES)) // unit % 6 for unit in (36, 6, 1))
    red, green, blue = (step and 55 + step * 40 for step in steps)
    return red, green, blue


def hexadecimal(colour: Rgb) -> str:
    return f"#{bytes(colour).hex()}"


def describe_style(style: Style) -> str:
    """Name what is not the default, in the words that `to_have_style` takes."""
    colours = [
        f"{key}={_colour_name(colour)}"
        for key in _COLOURS
        if (colour := getattr(style, key)) is not None
    ]
    return " ".join([*colours, *style.flags]) or "default"


def parse_style(description: str) -> Style:
    """Read what `describe_style` has written. Raises ValueError for an unknown colour."""
    words = dict(word.partition("=")[::2] for word in description.split())
    names = (words.get(key, "default") for key in _COLOURS)
    foreground, background = (_parse_colour(int(n) if n.isdigit() else n) for n in names)
    return Style(foreground, background, tuple(flag for flag in FLAGS if flag in words))


def _colour_name(colour: int | Rgb) -> str:
    if isinstance(colour, tuple):
        return hexadecimal(colour)
    return _NAMES[colour] if colour < len(_NAMES) else str(colour)


def on_a_blank(style: Style) -> Style:
    """Return the part of a style that shows in a cell with no character."""
    flags = tuple(
        flag
        for flag in style.flags
        if flag in ("inverse", "strikethrough", "underline", "overline")
    )
    return Style(style.foreground if flags else None, style.background, flags)
