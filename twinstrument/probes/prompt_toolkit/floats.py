"""What floats have painted over, from the order in which the windows were really painted."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from twinstrument.model.ir import Rect
from twinstrument.probes.prompt_toolkit.notes import kind_for

if TYPE_CHECKING:
    from twinstrument.probes.prompt_toolkit.recording import Drawn, Recording

_SPLITS = frozenset({"prompt_toolkit.HSplit", "prompt_toolkit.VSplit"})


class _Paint(NamedTuple):
    order: int
    area: Rect


def mark_covered(recording: Recording) -> None:
    """Set `covered` on each container. What is said of one is not repeated for those in it."""
    if recording.has_floats:
        for root in recording.top.children:
            _paints_in(root)


def _paints_in(drawn: Drawn) -> list[_Paint]:
    """Return what in a container may lie over others. Its children are marked on the way."""
    found = [_Paint(drawn.order, area) for area in _painted_areas(drawn)] if drawn.floats else []
    if not drawn.children:
        return found
    below = [(child, _paints_in(child)) for child in drawn.children]
    # A container is painted when the last thing in it is.
    drawn.order = max(drawn.order, *(child.order for child in drawn.children))
    ancestry = kind_for(type(drawn.container)).ancestry
    is_split = drawn.call is None and not _SPLITS.isdisjoint(ancestry)
    may_overlap = not is_split or any(child.sticks_out for child in drawn.children)
    for child, paints in below:
        if child.screen is drawn.screen:
            found += paints
        if paints and may_overlap:
            for other in drawn.children:
                if other is not child and other.screen is child.screen:
                    _mark(other, paints)
    place = _rect_of(drawn)
    drawn.sticks_out = any(paint.area.cut(place) != paint.area for paint in found)
    return found


def _mark(drawn: Drawn, paints: list[_Paint]) -> None:
    place, earlier = _rect_of(drawn), []
    for paint in paints:
        if (overlap := paint.area.cut(place)).width and overlap.height:
            if paint.order > drawn.order:
                drawn.covered += (overlap.moved(-place.row, -place.column),)
            else:
                earlier.append(paint)
    if rest := paints if drawn.sticks_out else earlier:
        for child in drawn.children:
            if child.screen is drawn.screen:
                _mark(child, rest)


def _painted_areas(drawn: Drawn) -> list[Rect]:
    whole, info = _rect_of(drawn), drawn.info
    if info is None or drawn.fills:
        return [whole]
    # In a transparent float, a window paints only its margins and its text.
    left, right = info._x_offset, info._x_offset + info.window_width
    areas = [
        whole._replace(width=left - whole.column),
        whole._replace(column=right, width=whole.column + whole.width - right),
    ]
    columns: dict[int, list[int]] = {}
    for row, column in info._rowcol_to_yx.values():
        columns.setdefault(row, []).append(column)
    areas += [Rect(row, min(each), max(each) - min(each) + 1, 1) for row, each in columns.items()]
    return [area for area in areas if area.width > 0]


def _rect_of(drawn: Drawn) -> Rect:
    position = drawn.position
    return Rect(position.ypos, position.xpos, position.width, position.height)
