"""Compare and show an app's text."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from twinstrument.testing._tree.tree import Node

TextMatch = str | re.Pattern[str]

# Anchors, boundaries, lookarounds and atomic matches.
_LOOKS_AROUND = re.compile(r"(?<!\[)\^|\$|\\[AbBZz]|\(\?[=!<>]|[*+?}]\+")


def looks_around(pattern: re.Pattern[str]) -> bool:
    """Tell whether the text around a match of a pattern can undo it."""
    return _LOOKS_AROUND.search(pattern.pattern) is not None


def normalized(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def squeezed(text: str) -> str:
    """Return a text without whitespace or case, which is the same however it is wrapped."""
    return unicodedata.normalize("NFC", "".join(text.split())).casefold()


def matches(wanted: TextMatch, text: str, *, exact: bool = False) -> bool:
    """By default, a substring in any case. A pattern is searched for."""
    if isinstance(wanted, re.Pattern):
        return wanted.search(text) is not None
    if exact:
        return normalized(wanted) == normalized(text)
    return normalized(wanted).casefold() in normalized(text).casefold()


def matcher(wanted: TextMatch) -> Callable[[str], object]:
    """Return `matches` for one search through many texts."""
    if isinstance(wanted, re.Pattern):
        return wanted.search
    part = _folded(wanted)
    return lambda text: part in _folded(text)


@lru_cache(maxsize=4096)  # most of a frame's names were in the last one
def _folded(text: str) -> str:
    return normalized(text).casefold()


def contains(wanted: TextMatch, text: str) -> bool:
    if isinstance(wanted, re.Pattern):
        return wanted.search(text) is not None
    return normalized(wanted) in normalized(text)


def checked_text(wanted: object) -> TextMatch:
    if not isinstance(wanted, str | re.Pattern):
        raise TypeError(f"give a str or a compiled pattern, not {type(wanted).__name__}")
    if isinstance(wanted, re.Pattern) and not isinstance(wanted.pattern, str):
        raise TypeError("compile the pattern from a str, not from bytes")
    return wanted


def own_text(node: Node) -> str:
    """Return the part of the screen's text that is this node's. An annotated name is none."""
    is_drawn = node.source_of("name") != "annotation" and node.name != node.wire.get("testId")
    name = node.name if is_drawn else ""
    return f"{name} {node.value}".strip() if node.state.get("readonly") and node.value else name


def printable(text: str) -> str:
    """Spell out every character that a terminal would act on instead of showing."""
    return "".join(
        json.dumps(character)[1:-1].replace("\x7f", "\\u007f")
        if not character.isprintable() and character not in "\n\u200d"
        else character
        for character in text
    )


def with_form_shown(text: str) -> str:
    """Spell out a text that is not in Unicode's composed form, as it looks like one that is."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return "".join(each if each.isascii() else json.dumps(each)[1:-1] for each in text)


def quoted(text: TextMatch) -> str:
    """Return a string literal that both JSON and Python read, or a pattern's repr."""
    if isinstance(text, re.Pattern):
        return repr(text)
    return printable(json.dumps(text, ensure_ascii=False))
