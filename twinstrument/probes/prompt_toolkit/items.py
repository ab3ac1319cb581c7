"""Items inside one control: from their place in its content to their cells on the screen."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

from twinstrument.model.ir import Child, Rect, Route, Run
from twinstrument.probes.prompt_toolkit.drawing import line_runs
from twinstrument.probes.prompt_toolkit.notes import Notes, Reusable
from twinstrument.probes.prompt_toolkit.pointer import add_run, has_own_control
from twinstrument.probes.prompt_toolkit.text import cell_width, plain
from twinstrument.probes.subjects import new_identity

if TYPE_CHECKING:
    from prompt_toolkit.layout.containers import WindowRenderInfo

    from twinstrument.probes.prompt_toolkit.listings import Item, Listing, Target
    from twinstrument.probes.prompt_toolkit.recording import Drawn

_REMEMBERED_ITEMS = 2000  # of one window; an item that comes back after more gets a new identity


def children_of(
    listing: Listing, drawn: Drawn, info: WindowRenderInfo, notes: Notes, *, routed: bool
) -> tuple[tuple[Child, ...], int | None]:
    """Return the items that took cells, and the index of the focused one among them."""
    top, left = drawn.position.ypos, drawn.position.xpos
    body = Rect(0, info._x_offset - left, info.window_width, info.window_height)
    routed = routed and not has_own_control(drawn.container)
    areas = _areas(listing.target, drawn, info) if routed and listing.target else {}
    if len(notes.items) > _REMEMBERED_ITEMS:
        kept = {(item.key, item.facts.label) for item in listing.items}
        notes.items = {key: notes.items[key] for key in kept & notes.items.keys()}

    children: list[Child] = []
    focus = None
    for item in listing.items:
        if (rect := _rect(item, drawn, info)) is None:
            continue
        row, column = rect.row - top, rect.column - left
        memory = notes.items.get((item.key, item.facts.label))
        if memory is None:
            memory = notes.items[item.key, item.facts.label] = Reusable()
        identity = memory.last.identity if memory.last else new_identity()
        facts = item.facts
        if item.draws_label and not facts.masked:
            facts = facts._replace(drawn=_runs(item, drawn, info, rect))
        subject = memory.object(identity, item.kind, rect.width, rect.height, facts)
        cells = areas.get(item.key)
        if item.focused:
            focus = len(children)
        route = Route(tuple(cells), row, column) if cells else None
        children.append(Child(subject, row, column, body, route))
    return tuple(children), focus


def _runs(item: Item, drawn: Drawn, info: WindowRenderInfo, rect: Rect) -> tuple[Run, ...]:
    lines, first, runs = drawn.lines or [], info.vertical_scroll, []
    for number in range(max(item.line, first), min(item.line + item.lines, first + len(lines))):
        text = plain(lines[number - first])[item.start : item.stop]
        runs += line_runs(info, number, text, item.start, (rect.row, rect.column))
    return tuple(runs)


def _rect(item: Item, drawn: Drawn, info: WindowRenderInfo) -> Rect | None:
    """Return the box around an item's characters, counting those that the window cut off."""
    lines, first = drawn.lines or [], info.vertical_scroll
    numbers = range(max(item.line, first), min(item.line + item.lines, first + len(lines)))
    parts = [
        part
        for number in numbers
        if (part := _span(item, number, plain(lines[number - first]), info)) is not None
    ]
    if not parts:
        return None
    if item.lines == 1:
        return parts[0][1]
    top = parts[0][1].row - (parts[0][0] - item.line)
    bottom = parts[-1][1].row + parts[-1][1].height + (item.line + item.lines - 1 - parts[-1][0])
    left = min(part.column for _, part in parts)
    right = max(part.column + part.width for _, part in parts)
    return Rect(top, left, right - left, bottom - top)


def _span(item: Item, line: int, text: str, info: WindowRenderInfo) -> tuple[int, Rect] | None:
    cells, start = info._rowcol_to_yx, item.start
    stop = len(text) if item.stop is None else min(item.stop, len(text))
    painted: Iterable[int] = range(start, stop)
    index = next((each for each in painted if (line, each) in cells), None)
    if index is None:
        return None
    row, column = cells[line, index]
    if info.wrap_lines:
        last = next(each for each in range(stop - 1, index - 1, -1) if (line, each) in cells)
        if (last_row := cells[line, last][0]) != row:
            return line, Rect(row, info._x_offset, info.window_width, last_row - row + 1)
        start, stop = index, last + 1
    return line, Rect(row, column - cell_width(text[start:index]), cell_width(text[start:stop]), 1)


def _areas(target: Target, drawn: Drawn, info: WindowRenderInfo) -> dict[Hashable, list[Rect]]:
    """Follow the Window's router, which is not the paint.

    It moves a press up to the last line and left to a character, and failing that to the start of
    the content. So each character also gets the blank cells after it.
    """
    position = drawn.position
    characters: dict[int, dict[int, tuple[int, int]]] = {}
    for place, (row, column) in info._rowcol_to_yx.items():
        characters.setdefault(row, {})[column] = place
    last_row = position.ypos + len(info.visible_line_to_row_col) - 1
    left, right, fallback = position.xpos, position.xpos + position.width, target(0, 0)

    areas: dict[Hashable, list[Rect]] = {}
    runs: list[tuple[int, Hashable]] = []
    for row in range(position.ypos, position.ypos + position.height):
        if row <= last_row or not runs:
            runs = [(left, fallback)]
            for column, place in sorted(characters.get(min(row, last_row), {}).items()):
                if column >= 0 and (key := target(*place)) != runs[-1][1]:
                    runs.append((column, key))
            runs.append((right, None))
        for (start, key), (stop, _) in pairwise(runs):
            if key is not None and stop > start:
                add_run(areas.setdefault(key, []), row - position.ypos, start - left, stop - start)
    return areas
