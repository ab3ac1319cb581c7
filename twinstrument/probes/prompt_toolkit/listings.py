"""What a control with items says of them, in terms of its own content."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from twinstrument.model.ir import Facts, Kind
from twinstrument.probes.prompt_toolkit.keys import Keymap
from twinstrument.probes.prompt_toolkit.text import Fragments

if TYPE_CHECKING:
    from prompt_toolkit.layout import Window


class Item(NamedTuple):
    """One entry of a control's model, and the content that was built for it."""

    key: Hashable  # tells it from its siblings, from frame to frame
    kind: Kind
    facts: Facts
    line: int
    lines: int = 1
    start: int = 0  # characters into the line
    stop: int | None = None
    focused: bool = False  # the keys act on it
    draws_label: bool = True  # False: another window does


class WindowState(NamedTuple):
    """What a lister is told of the window."""

    shown: range  # lines of content
    line_count: int
    focused: bool
    keymap: Keymap
    lines: Sequence[Fragments]  # as they were drawn
    window: Window
    # The keys that bring the focus to the window. None: not known, or no recipe is wanted.
    way: tuple[str, ...] | None


Target = Callable[[int, int], Hashable]
"""The key of the item that a press at a line and character acts on, or None."""


class Listing(NamedTuple):
    kind: Kind | None  # of the control as a whole, unless its class says it all
    facts: Facts
    items: Sequence[Item]  # those on the lines shown
    target: Target | None = None
    focused: bool = False  # it gets the keys, although the framework's focus is elsewhere


Lister = Callable[[WindowState], Listing | None]
"""Returns None when the content is not what the model would give, as after an app's override."""


def rows_shown(
    shown: range, line_count: int, count: int, label_of: Callable[[int], str]
) -> list[tuple[int, int, int]] | None:
    """Return the index, first line and number of lines of each row that is shown.

    Only a list with labels of several lines has to be read from its start.
    """
    if line_count == count:
        return [(line, line, 1) for line in shown if line < count]
    rows, line = [], 0
    for index in range(count):
        lines = label_of(index).count("\n") + 1
        if line < shown.stop and line + lines > shown.start:
            rows.append((index, line, lines))
        line += lines
    return rows if line == line_count else None
