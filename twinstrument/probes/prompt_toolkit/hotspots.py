"""The pieces of a formatted text that have mouse handlers of their own.

This is how apps build their own menus and clickable toolbars. A press in the middle of such a
text would run whichever handler lies there, so each piece has to be a node with its own cells.
"""

from __future__ import annotations

from bisect import bisect_right
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

from prompt_toolkit.formatted_text.utils import split_lines

from twinstrument.model.ir import NO_FACTS, Facts
from twinstrument.probes.prompt_toolkit.listings import Item, Listing
from twinstrument.probes.prompt_toolkit.notes import shape
from twinstrument.probes.prompt_toolkit.text import plain

if TYPE_CHECKING:
    from twinstrument.probes.prompt_toolkit.recording import Drawn

_PIECE = shape("Fragment")


def _handler(fragment: tuple[Any, ...]) -> object:
    return fragment[2] if len(fragment) > 2 else None


def listing(drawn: Drawn, first_line: int) -> Listing | None:
    """Return None for a text that acts as one, as a home-made button does."""
    fragments = getattr(drawn.container.content, "_fragments", None)
    if not fragments or not drawn.lines or max(map(len, fragments)) < 3:
        return None
    items = []
    ends: dict[int, list[int]] = {}  # as the control's router counts: with zero-width escapes
    lines = zip(islice(split_lines(fragments), first_line, None), drawn.lines, strict=False)
    for number, (line, painted) in enumerate(lines, first_line):
        if plain(line) != plain(painted):  # a subclass has made other content of them
            return None
        column = counted = 0
        runs = groupby((each for each in line if each[1]), _handler)
        for index, run in enumerate(list(run) for _, run in runs):
            text = plain(run)
            counted += sum(len(each[1]) for each in run)
            ends.setdefault(number, []).append(counted)
            if words := text.strip():
                start = column + text.index(words)
                facts = Facts(text=words)
                items.append(
                    Item((number, index), _PIECE, facts, number, 1, start, start + len(words))
                )
            column += len(text)
    if len(items) < 2:
        return None
    return Listing(None, NO_FACTS, items, lambda at, x: (at, bisect_right(ends.get(at, ()), x)))
