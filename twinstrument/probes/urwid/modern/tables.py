"""Table, its rows, and the FileChooser that is built on it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from twinstrument.model.ir import NO_FACTS, Child, Facts, Kind, Object, Rect, Route
from twinstrument.probes.urwid import keys, pointer
from twinstrument.probes.urwid.members import Member, flattened, painted
from twinstrument.probes.urwid.methods import fields
from twinstrument.probes.urwid.modern.parts import add_horizontal_bar, shown_rect, wrap
from twinstrument.probes.urwid.objects import Finisher, view_of
from twinstrument.probes.urwid.pointer import Routes, laid_out_by
from twinstrument.probes.urwid.records import Box
from twinstrument.probes.urwid.scaffolding import Sorter, Treatment, stock_name
from twinstrument.probes.urwid.views import View

_CELL = Kind("TableCell", ("urwid.Table.cell",), stock=True)
_BODY = Kind("ListBox", ("urwid.Table.body",), stock=True)
_CLASSES = ("Table", "_TableInput")  # its methods moved to a base class
_VIEW = "_TableColumnsView"  # what a horizontal bar is given to scroll

_Strip = tuple[int, Rect]
"""How far some columns are shifted from their first strip's place, and where they show."""


def _members(core: Box) -> list[Member]:
    """Return the header, body and footer, each with its strips as its position.

    A table that scrolls sideways cuts one canvas into strips: its bar, its frozen columns and the
    rest. So each widget is painted several times, and is a member once.
    """
    own = fields(core.widget)
    parts = [own.get(name) for name in ("_header", "_listbox", "_bar", "_footer")]
    members: dict[int, Member] = {}
    for found in flattened(core, lambda box: box.widget is None or stock_name(box.widget) == _VIEW):
        piece = Member(*found[:4], [])
        if piece.box.widget is not None and any(piece.box.widget is part for part in parts):
            member = members.setdefault(id(piece.box), piece)
            member.position.append((piece.column - member.column, shown_rect(piece)))
    for member in members.values():
        if len(member.position) > 1:
            shown = member.position[0][1]
            member.clip = Rect(shown.row, 0, core.width, shown.height)
    return list(members.values())


def _is_header(view: View, member: Member) -> bool:
    return member.box.widget is view.widget._header


@laid_out_by(*_CLASSES)
def _routes(view: View) -> Routes:
    """The table itself takes a press on its header, and sorts by the column under it."""
    own = fields(view.widget)
    return [
        (member, Route(tuple(rect for _, rect in member.position), member.row, member.column))
        for member in view.members
        if (own.get("_sortable") or not _is_header(view, member))
        and member.box.widget is not own.get("_footer")
    ]


def _keys(view: View) -> Member | None:
    own = fields(view.widget)
    for member in view.members:
        if own.get("_header_focused") and _is_header(view, member):
            cells = [cell.position for cell in view_of(member.box).shown]
            column = member.box.widget.focus_position
            member.keys_end_at = (cells.index(column),) if column in cells else ()
            return member
        if member.box.widget is own["_listbox"] or member.box.widget is own["_bar"]:
            return member
    return None


def _finish_table(box: Box, view: View, children: list[Child]) -> None:
    if view.renderer not in _CLASSES:
        return
    for index, member in enumerate(view.shown):
        strips = member.position if len(member.position) > 1 else []
        subject = _restated(children[index].object, member.row, member.column, strips)
        children[index] = children[index]._replace(object=subject)
    for member in painted(view.core or box):
        if stock_name(member.box.widget) == _VIEW:
            add_horizontal_bar(view, children, member, NO_FACTS)


def _restated(subject: Object, row: int, column: int, strips: list[_Strip]) -> Object:
    """Make the list mere scaffolding, and move each cell into the strip that shows it."""
    ancestry = subject.kind.ancestry
    is_row = "urwid.TableRow" in ancestry
    if is_row and not strips:
        return subject
    children = []
    for child in subject.children:
        if not is_row and child.object.children:
            inner = _restated(child.object, row + child.row, column + child.column, strips)
            children.append(child._replace(object=inner))
        else:
            children.append(_in_its_strip(child, row, column, strips) if strips else child)
    kind = _BODY if "urwid.ListBox" in ancestry else subject.kind
    return replace(subject, kind=kind, children=tuple(children))


def _in_its_strip(child: Child, row: int, column: int, strips: list[_Strip]) -> Child:
    def shown(strip: _Strip) -> Rect:
        shift, rect = strip
        place = Rect(child.row, child.column + shift, child.object.width, child.object.height)
        return place.cut(rect.moved(-row, -column))

    # One that has scrolled out of sight stays with the others that scroll.
    shift, rect = strip = max(strips, key=lambda strip: (shown(strip).width, strip[1].width))
    visible = shown(strip)
    route = child.route and Route((visible,), child.row, child.column + shift)
    return child._replace(column=child.column + shift, clip=rect.moved(-row, -column), route=route)


def _without_columns(owner: Any) -> Sorter:
    return lambda widget: Treatment.DISSOLVE if widget is owner._w else Treatment.KEEP


def _make_cells(box: Box, view: View, children: list[Child]) -> None:
    for index in range(len(children)):
        wrap(view, children, index, _CELL)


def _to_wrapped(view: View) -> Routes:
    return pointer.hand_to(view, view.widget._w, view.size)


READERS: dict[str, Callable[[View], Facts]] = {}
ARRANGERS: dict[str | None, Callable[[Box], list[Member]]] = dict.fromkeys(_CLASSES, _members)
POINTER_RULES: dict[str | None, pointer.Rule] = {
    **dict.fromkeys(_CLASSES, _routes),
    "FileChooser": _to_wrapped,
    "_ChooserRow": _to_wrapped,
}
KEY_RULES: dict[str | None, keys.Rule] = {
    **dict.fromkeys(_CLASSES, _keys),
    "FileChooser": lambda view: keys.to(view, view.widget._w),
}
SORTERS: dict[str, Callable[[Any], Sorter]] = {"urwid.TableRow": _without_columns}
FINISHERS: dict[str, Finisher] = {"urwid.Table": _finish_table, "urwid.TableRow": _make_cells}
