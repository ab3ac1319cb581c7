"""Objects for what urwid draws and has no widget for: a tab, a cell, a horizontal bar."""

from __future__ import annotations

from twinstrument.model.ir import NO_FACTS, PASS_THROUGH, Child, Facts, Kind, Object, Rect, Route
from twinstrument.probes.subjects import identity_of
from twinstrument.probes.urwid import pointer
from twinstrument.probes.urwid.members import Member
from twinstrument.probes.urwid.objects import PART_OFFSET, insert_part
from twinstrument.probes.urwid.views import View

_BAR = Kind("HorizontalScrollBar", ("urwid.ScrollBar.bar",), stock=True)


def shown_rect(member: Member) -> Rect:
    whole = Rect(member.row, member.column, member.box.width, member.box.height)
    return whole if member.clip is None else whole.cut(member.clip)


def as_painted(member: Member) -> Route:
    """Route the member's own cells to it, as a method does that shares its layout with `render`."""
    return Route((shown_rect(member),), member.row, member.column)


def wrap(
    view: View, children: list[Child], index: int, kind: Kind, facts: Facts = NO_FACTS
) -> None:
    """Put a part around a child, which may be a control with a role of its own.

    A part that handles presses keeps them from that child.
    """
    child = children[index]
    inner = child.object
    inside = (Child(inner, route=None if facts.handles_presses else PASS_THROUGH),)
    part = Object(inner.identity + 2 * PART_OFFSET, kind, inner.width, inner.height, facts, inside)
    children[index] = child._replace(object=part)
    view.shown[index].is_wrapped = True


def add_horizontal_bar(view: View, children: list[Child], content: Member, scroll: Facts) -> None:
    """The bar takes the rows that its content leaves."""
    if (height := view.height - content.box.height) <= 0:
        return
    row = 0 if content.row else content.box.height
    facts = Facts(orientation="horizontal", scroll=scroll.scroll, handles_presses=True)
    bar = Object(identity_of(view.widget) + PART_OFFSET, _BAR, view.width, height, facts)
    part = Child(bar, row, 0, None, pointer.rows(row, row + height, row))
    insert_part(view, children, len(children), part)
