"""Which widgets a widget drew, where, and what each is to it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from twinstrument.model.ir import Facts, Rect, Route, Slot
from twinstrument.probes.subjects import by_class
from twinstrument.probes.urwid import methods
from twinstrument.probes.urwid.records import OVERLAID, WRAPPED, Box, Placement

_MODAL = Facts(modal=True)
_WALKING = (
    "__getitem__",
    "__len__",
    "get_focus",
    "get_next",
    "get_prev",
    "next_position",
    "prev_position",
)


class Member:
    """A widget's box, placed in the box of the nearest widget around it."""

    __slots__ = (
        "box", "clip", "column", "covered", "given", "is_wrapped", "keys_end_at", "position",
        "route", "row", "slot",
    )  # fmt: skip

    def __init__(self, box: Box, row: int, column: int, clip: Rect | None, position: Any) -> None:
        self.box = box
        self.row = row
        self.column = column
        self.clip = clip
        self.position = position  # an index, a Frame's part, or one of the markers in `records`
        self.slot = Slot.CONTENT
        self.given: Facts | None = None
        self.route: Route | None = None
        self.covered: tuple[Rect, ...] = ()  # as in `ir.Child`
        self.is_wrapped = False  # its object is the one child of a part, such as a table's cell
        # Set if the owner uses the keys itself: the path from this member to what they act on.
        self.keys_end_at: tuple[int, ...] | None = None


def within(outer: Placement, inner: Placement) -> Placement:
    """Restate a placement in the coordinates of the box around its own."""
    _, rows, columns, outer_clip, outer_position = outer
    box, row, column, clip, position = inner
    if clip is None:
        clip = outer_clip
    else:
        clip = clip.moved(rows, columns)
        if outer_clip is not None:
            clip = clip.cut(outer_clip)
    if position is WRAPPED:
        position = outer_position
    return box, row + rows, column + columns, clip, position


def flattened(box: Box, passes: Callable[[Box], bool]) -> Iterator[Placement]:
    """Yield the placements in a box, looking through each box that `passes`."""
    for placement in box.placements or ():
        inner = placement[0]
        if inner.placements and passes(inner):
            for below in flattened(inner, passes):
                yield within(placement, below)
        else:
            yield placement


def is_anonymous(box: Box) -> bool:
    return box.widget is None


def painted(core: Box) -> list[Member]:
    """Arrange a box of which nothing is known but the labels on the canvases in it."""
    members: list[Member] = []
    for placement in core.placements or ():
        if placement[4] is OVERLAID:
            cover(members, placement)
        if placement[0].widget is not None:
            members.append(Member(*placement))
        else:
            members += [restated(placement, inner) for inner in painted(placement[0])]
    return members


def restated(outer: Placement, inner: Member) -> Member:
    """Return a member of the box at `outer` as a member of the box around that."""
    member = Member(
        *within(outer, (inner.box, inner.row, inner.column, inner.clip, inner.position))
    )
    member.covered = inner.covered
    return member


def cover(members: list[Member], top: Placement) -> None:
    """Note on each member that a canvas was laid over it."""
    box, row, column, clip, _ = top
    area = Rect(row, column, box.width, box.height)
    for member in members:
        member.covered += ((area.cut(clip) if clip else area).moved(-member.row, -member.column),)


def adopt(placement: Placement, widget: Any, rows: bool = False) -> list[Member]:
    """Return the member for a canvas that stock code got from `widget.render`.

    A duck-typed widget, or one whose `render` comes from a plain mixin, leaves no label on its
    canvas, so it gets its box here. `rows` says that it was given a height.
    """
    box = placement[0]
    if box.widget is widget:
        return [Member(*placement)]
    if widget is None or methods.finalizes(widget):  # the model has moved on since the render
        if box.widget is not None:
            return [Member(*placement)]
        return [restated(placement, below) for below in painted(box)]
    size = (box.width, box.height) if rows else (box.width,)
    return [Member(box.attributed_to(widget, size), *placement[1:])]


def items(core: Box) -> list[Placement]:
    """Return the canvases that a stock container combined or joined."""
    placements = list(core.placements or ())
    if len(placements) == 1 and placements[0][4] is WRAPPED:
        outer = placements[0]
        return [within(outer, inner) for inner in outer[0].placements or ()]
    return placements


def _whole(core: Box, widget: Any) -> list[Member]:
    """Arrange a box that shows one widget and adds nothing."""
    found = painted(core)
    if (len(found) == 1 and found[0].box.widget is widget) or methods.finalizes(widget):
        return found
    box = core.attributed_to(widget, core.size)
    box.note, box.lines, box.placements = None, core.lines, core.placements
    return [Member(box, 0, 0, None, WRAPPED)]


def _decoration(core: Box) -> list[Member]:
    placements = core.placements or ()
    if len(placements) != 1:
        return painted(core)
    return adopt(placements[0], core.widget._original_widget, len(core.size) == 2)


def _delegation(core: Box) -> list[Member]:
    return _whole(core, methods.delegate(methods.delegation(type(core.widget)), core.widget))


def _contents(core: Box) -> list[Member]:
    contents = core.widget._contents
    members = []
    for placement in items(core):
        box, index = placement[0], placement[4]
        widget = contents[index][0] if index < len(contents) else None
        if box.widget is widget:
            members.append(Member(*placement))
        else:
            members += adopt(placement, widget, len(core.size) == 2)
    return members


def _frame(core: Box) -> list[Member]:
    members = []
    for placement in items(core):
        box, row, column, _, part = placement
        widget = getattr(core.widget, f"_{part}")
        if (
            box.widget is not widget
            and methods.fields(box.widget).get("_original_widget") is widget
        ):
            # The Filler with which a Frame trims a header or footer lives for one render.
            band = Rect(row, column, box.width, box.height)
            for inner in box.placements or ():
                members += adopt(within((box, row, column, band, part), inner), widget)
        else:
            members += adopt(placement, widget, part == "body" and len(core.size) == 2)
    return members


def _list(core: Box) -> list[Member]:
    if not core.note or core.note[0] is None:
        return painted(core)
    middle, top, bottom = core.note
    above = top[1]  # `render` has put it in order, in place
    rows = [*(row[:2] for row in above), middle[1:3], *(row[:2] for row in bottom[1])]
    size, body = row_count(core.widget), core.widget._body
    members = []
    for index, (placement, (widget, at)) in enumerate(zip(items(core), rows, strict=True)):
        for member in adopt(placement, widget):
            member.slot, member.position = Slot.ROW, index - len(above)  # 0: the list's focus
            # Asking a container walks all that is in it. A cached row has been asked before.
            built = member.box.view and member.box.view.object
            is_selectable = built.facts.focusable if built else methods.is_selectable(widget)
            selected = not member.position if is_selectable else None
            if size and type(at) is int and 0 <= at < size and body[at] is widget:
                member.given = _row_facts(selected, at + 1, size)
            elif is_selectable:
                member.given = _row_facts(selected, None, None)
            members.append(member)
    return members


@lru_cache(maxsize=1024)  # the same object compares at no cost
def _row_facts(selected: bool | None, position: int | None, size: int | None) -> Facts:
    return Facts(selected=selected, position_in_set=position, set_size=size)


def row_count(list_box: Any) -> int | None:
    """Return the number of a ListBox's rows, if its walker is a plain list of them."""
    body: Any = methods.fields(list_box).get("_body")
    return len(body) if _is_plain_list(type(body)) else None


@by_class
def _is_plain_list(walker: type) -> bool:
    """Tell a stock list walker, or a subclass that leaves the walking to it."""
    return issubclass(walker, list | deque) and not any(
        name in vars(base)
        for base in walker.__mro__
        if base not in (list, deque) and not methods.kind_of(base).stock
        for name in _WALKING
    )


def _overlay(core: Box) -> list[Member]:
    members: list[Member] = []
    for placement in core.placements or ():
        if placement[4] is not OVERLAID:
            members += adopt(placement, core.widget.bottom_w, rows=True)
            continue
        cover(members, placement)
        for member in adopt(placement, core.widget.top_w, core.widget.height_type != "pack"):
            member.slot, member.given = Slot.TOP, _MODAL
            members.append(member)
    return members


def scroll_bar_parts(core: Box) -> tuple[Placement, Placement] | None:
    """Return a ScrollBar's content and its bar, or None while it shows no bar."""
    placements = core.placements or ()
    if len(placements) != 2 or placements[0][4] is not None:
        return None
    first, second = placements
    return (second, first) if core.widget._scrollbar_side == "left" else (first, second)


def _scroll_bar(core: Box) -> list[Member]:
    parts = scroll_bar_parts(core)
    widget = core.widget._original_widget
    return _whole(core, widget) if parts is None else adopt(parts[0], widget, rows=True)


ARRANGERS: dict[str | None, Callable[[Box], list[Member]]] = {
    "AttrMap": _decoration,
    "BoxAdapter": _decoration,
    "Columns": _contents,
    methods.DELEGATE: _delegation,
    "Filler": _decoration,
    "Frame": _frame,
    "GridFlow": _delegation,
    "ListBox": _list,
    "_ListBoxScroll": _list,
    "Overlay": _overlay,
    "Padding": _decoration,
    "Pile": _contents,
    "PopUpLauncher": _delegation,
    "PopUpTarget": lambda core: _whole(core, core.widget._current_widget),
    "Scrollable": _decoration,
    "ScrollBar": _scroll_bar,
    "WidgetDisable": _decoration,
}
"""By the urwid class whose `render` made the box. Any other box is arranged by `painted`."""
