"""Reading the framework's formatted text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from prompt_toolkit.layout.screen import Char

Fragments = Sequence[tuple[Any, ...]]


def plain(fragments: Iterable[tuple[Any, ...]]) -> str:
    """Return the characters that take cells, without the escapes that pass through unseen."""
    return "".join([each[1] for each in fragments if "[ZeroWidthEscape]" not in each[0]])


def styled(fragments: Fragments, name: str) -> list[tuple[Any, ...]]:
    """Return the fragments that have a style class, such as "class:question"."""
    return [each for each in fragments if name in each[0].split()]


def cell_width(text: str) -> int:
    """Return the cells that a Window gives to a text, in which a control character reads `^A`."""
    if text.isascii() and text.isprintable():
        return len(text)
    return sum(Char(character).width for character in text)
