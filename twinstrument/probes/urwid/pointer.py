"""Which member a left press reaches: one rule for each of urwid's `mouse_event` methods.

Routing is not paint. A rule restates the arithmetic of its method from what `render` computed,
so no event is ever dispatched. Where the two could differ in a way that the record does not show,
the rule sets `view.unfollowed`, and the press is said to end at the widget itself.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from twinstrument.model.ir import EVERYWHERE, PASS_THROUGH, Rect, Route, Slot
from twinstrument.probes.urwid import bytecode, forwarding, methods, quirks
from twinstrument.probes.urwid.members import Member
from twinstrument.probes.urwid.methods import Method
from twinstrument.probes.urwid.records import WRAPPED
from twinstrument.probes.urwid.views import View

Routes = list[tuple[Member, Route]]
Rule = Callable[[View], Routes]

_FAR = -EVERYWHERE.row


@lru_cache(1024)
def rows(first: int, end: int, origin: int) -> Route:
    """Route the rows from `first` up to `end`, at any column."""
    return Route((Rect(first, -_FAR, 2 * _FAR, end - first),), origin, 0)


@lru_cache(1024)
def columns(first: int, end: int, origin: int) -> Route:
    """Route the columns from `first` up to `end`, at any row."""
    return Route((Rect(-_FAR, first, end - first, 2 * _FAR),), 0, origin)


def through(outer: Route | None, inner: Route | None) -> Route | None:
    """Join two steps of a route into one."""
    if outer is None or inner is None:
        return None
    if outer is PASS_THROUGH or inner is PASS_THROUGH:
        return inner if outer is PASS_THROUGH else outer
    overlaps = (
        area.cut(other.moved(outer.row, outer.column))
        for area in outer.areas
        for other in inner.areas
    )
    areas = tuple(area for area in overlaps if area.width and area.height)
    return Route(areas, outer.row + inner.row, outer.column + inner.column) if areas else None


def give_up(view: View) -> Routes:
    view.unfollowed = True
    return []


def hand_to(view: View, widget: Any, size: Any) -> Routes:
    """Route everything to a widget, provided that it was drawn at the size it is now told."""
    member = view.member(widget)
    if member is None or (member.box.size != size and member.box.placements):
        return give_up(view)
    return [(member, PASS_THROUGH)]


def laid_out_by(*renderers: str) -> Callable[[Rule], Rule]:
    """Apply a rule only to what the matching stock `render` laid out."""

    def guard(rule: Rule) -> Rule:
        return lambda view: rule(view) if view.renderer in renderers else give_up(view)

    return guard


def _by_position(view: View) -> dict[Any, Member]:
    return {member.position: member for member in view.members}


def _decorated(view: View) -> Member | None:
    return view.member(view.widget._original_widget)


@laid_out_by("Pile")
def _pile(view: View) -> Routes:
    members = _by_position(view)
    routes: Routes = []
    top = 0
    for index, height in enumerate(view.note or ()):
        member = members.get(index)
        if member is not None and member.box.height != height:
            view.unfollowed = True  # it reported one height and drew another
        elif member is not None:
            routes.append((member, rows(top if index else -_FAR, top + height, top)))
        top += height
    return routes


@laid_out_by("Columns")
def _columns(view: View) -> Routes:
    widths, divider = view.note or ((), 0)
    members = _by_position(view)
    routes, left = [], 0
    for index, width in enumerate(widths):
        if width > 0 and index in members:
            routes.append((members[index], columns(left, left + width, left)))
        if width > 0 or quirks.has(quirks.HIDDEN_COLUMN_KEEPS_DIVIDER):
            left += width + divider
    return routes


@laid_out_by("Frame")
def _frame(view: View) -> Routes:
    members = _by_position(view)
    if view.note is not None:
        header_rows, footer_rows = view.note[:2]
    else:
        header_rows, footer_rows = (
            members[part].box.height if part in members else 0 for part in ("header", "footer")
        )
    footer_top = (view.core or view).height - footer_rows
    bands = {
        "header": rows(-_FAR, header_rows, 0),
        "body": rows(header_rows, footer_top if footer_rows else _FAR, header_rows),
        "footer": rows(footer_top, _FAR, footer_top),
    }
    return [(members[part], band) for part, band in bands.items() if part in members]


@laid_out_by("ListBox", "_ListBoxScroll")
def _list(view: View) -> Routes:
    routes = []
    for member in view.members:
        if member.slot is not Slot.ROW:
            continue
        top = member.row - view.origin[0]
        end = top + member.box.height
        if not view.focus and not member.position and member.given and member.clip is not None:
            # `mouse_event` lays the list out as if focused, which scrolls a cursor into view.
            return give_up(view)
        routes.append((member, rows(top, end, top)))
    return routes


@laid_out_by("Padding")
def _padding(view: View) -> Routes:
    member = _decorated(view)
    if member is None or view.note is None:
        return give_up(view)
    left, right = view.note
    if not view.size:
        if member.box.size and member.box.placements:  # some releases draw at a size they omit here
            return give_up(view)
        return [(member, Route((EVERYWHERE,), 0, left))]
    if not member.box.size and member.box.placements:  # drawn fixed, then told a width
        return give_up(view)
    return [(member, columns(left, view.size[0] - right, left))]


@laid_out_by("Filler")
def _filler(view: View) -> Routes:
    member = _decorated(view)
    if member is None or view.note is None:
        return give_up(view)
    top, bottom = view.note
    height, origin = (view.core or view).height, top
    if member.box.height > height and not quirks.has(quirks.FILLER_ROUTES_UNSCROLLED):
        if top or (not view.focus and methods.is_selectable(member.box.widget)):
            return give_up(view)  # the press may bring the focus, and with it a scroll
        origin = member.row - view.origin[0]
    return [(member, rows(top, height - bottom, origin))]


@laid_out_by("Overlay")
def _overlay(view: View) -> Routes:
    top_members = [member for member in view.members if member.slot is Slot.TOP]
    if len(top_members) != 1 or view.note is None:
        return give_up(view)
    left, right, top, bottom = view.note
    core = view.core or view
    area = Rect(top, left, core.width - left - right, core.height - top - bottom)
    return [(top_members[0], Route((area,), top, left))] if min(area[2:]) > 0 else []


@laid_out_by("Scrollable")
def _scrollable(view: View) -> Routes:
    member = _decorated(view)
    if member is None:
        return give_up(view)
    row = member.row - view.origin[0]
    if quirks.has(quirks.SCROLLABLE_ROUTES_STALE_OFFSET):
        row = -view.widget._trim_top
    return [(member, Route((EVERYWHERE,), row, member.column - view.origin[1]))]


@laid_out_by("ScrollBar")
def _scroll_bar(view: View) -> Routes:
    member = _decorated(view)
    if member is None:
        return give_up(view)
    forwards = quirks.has(quirks.SCROLL_BAR_FORWARDS) or (
        quirks.has(quirks.SCROLL_BAR_FORWARDS_TO_LIST)
        and not hasattr(member.box.widget, "set_scrollpos")
    )
    if forwards or member.position is WRAPPED:
        return [(member, PASS_THROUGH)]
    left = member.column - view.origin[1]
    end = _FAR if left else member.box.width
    return [(member, columns(left or -_FAR, end, left))]


def _disable(view: View) -> Routes:
    if view.widget._disabled:
        return []
    return hand_to(view, view.widget._original_widget, view.size)


RULES: dict[str | None, Rule] = {
    "BoxAdapter": laid_out_by("BoxAdapter")(
        lambda view: [(member, PASS_THROUGH)] if (member := _decorated(view)) else give_up(view)
    ),
    "Columns": _columns,
    "Filler": _filler,
    "Frame": _frame,
    "GridFlow": lambda view: hand_to(view, view.drawn_grid(), view.size),
    "ListBox": _list,
    "Overlay": _overlay,
    "Padding": _padding,
    "Pile": _pile,
    "PopUpTarget": lambda view: hand_to(view, view.widget._current_widget, view.size),
    "Scrollable": _scrollable,
    "ScrollBar": _scroll_bar,
    "WidgetDisable": _disable,
}
"""By the urwid class that defines the `mouse_event`. Any other has to forward in a plain shape."""


def route(view: View) -> None:
    """Give each of the view's members its route."""
    view.watch(_replacement, view.widget)
    for member, found in _routes(view, methods.resolve(view.widget, "mouse_event")):
        member.route = found


def _routes(view: View, method: Method) -> Routes:
    widget = view.widget
    if method.stock == methods.DELEGATE:
        return hand_to(view, methods.delegate(method, widget), view.size)
    if (rule := RULES.get(method.stock)) is not None:
        return rule(view)
    if method.function is None:
        return give_up(view)
    if method.stock and not forwarding.receivers(type(widget), method.function, "mouse_event"):
        return []
    proven = bytecode.outcome(method.function.__code__, "mouse_event", "mouse press", 1)
    if proven is None or not proven.is_immediate:  # whatever ran first may change the layout
        return give_up(view)
    find = partial(forwarding.callee, widget, method, "mouse_event")
    if (callee := find(proven.receiver)) is None:
        return give_up(view)
    if callee.method is not None:
        return _routes(view, callee.method)
    view.watch(lambda receiver: (now := find(receiver)) and id(now.widget), proven.receiver)
    return hand_to(view, callee.widget, view.size)


def _replacement(widget: Any) -> int:
    return id(methods.fields(widget).get("mouse_event"))
