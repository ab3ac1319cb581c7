"""The inner widgets with which urwid draws one of its own, and which never become objects.

Many are made anew for each render or shared between instances, so they could have no stable
identity, and they outnumber the widgets that an app's author knows about.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import Any

from twinstrument.probes.urwid.facts import text_of
from twinstrument.probes.urwid.methods import fields, kind_of, resolve


class Treatment(Enum):
    KEEP = "keep"
    DISSOLVE = "dissolve"  # its members take its place
    DROP = "drop"


Sorter = Callable[[Any], Treatment]
"""Decides what becomes of a widget that was drawn inside one owner."""

_LAYOUT = frozenset({"Columns", "_IconColumns", "Padding", "Pile"})


def stock_name(widget: Any) -> str | None:
    """Return the name of the widget's class, if that is urwid's own."""
    kind = kind_of(type(widget))
    return kind.name if kind.stock else None


def _always(widget: Any) -> bool:
    return True


def _has_stock_face(control: Any) -> bool:
    """Tell whether a Button or CheckBox still consists of its marks and its label."""
    face, label = fields(control).get("_wrapped_widget"), fields(control).get("_label")
    if face is None or stock_name(face) != "Columns" or not resolve(control, "render").stock:
        return False
    others = [widget for widget, _ in face._contents if widget is not label]
    return len(others) < len(face._contents) and all(_is_mark(widget) for widget in others)


def _is_mark(widget: Any) -> bool:
    text = text_of(widget)
    return text is not None and len(text) <= 3 and stock_name(widget) is not None


SEALED: dict[str, Callable[[Any], bool]] = {
    "urwid.BarGraph": _always,
    "urwid.BigText": _always,
    "urwid.Button": _has_stock_face,
    "urwid.CheckBox": _has_stock_face,
    "urwid.Edit": _always,
    "urwid.ProgressBar": _always,
}
"""Says, by the nearest ancestor that is listed, that everything inside a widget is scaffolding."""


def _line_box(owner: Any) -> Sorter:
    content, title = fields(owner).get("_original_widget"), fields(owner).get("title_widget")

    def sort(widget: Any) -> Treatment:
        if widget is content:
            return Treatment.KEEP
        name = stock_name(widget)
        if name in ("Columns", "Pile"):
            return Treatment.DISSOLVE
        is_corner = name == "Text" and len(text_of(widget) or "") <= 1
        is_border = is_corner or name in ("Divider", "SolidFill")
        return Treatment.DROP if is_border or widget is title else Treatment.KEEP

    return sort


def _grid_flow(owner: Any) -> Sorter:
    cells = {id(widget) for widget, _ in owner._contents}

    def sort(widget: Any) -> Treatment:
        if id(widget) in cells:
            return Treatment.KEEP
        name = stock_name(widget)
        return (
            Treatment.DISSOLVE
            if name in _LAYOUT
            else Treatment.DROP
            if name == "Divider"
            else Treatment.KEEP
        )

    return sort


def _tree_row(owner: Any) -> Sorter:
    content = fields(owner).get("_innerwidget")
    icons = [getattr(owner, f"{name}_icon", None) for name in ("expanded", "unexpanded", "leaf")]

    def sort(widget: Any) -> Treatment:
        if widget is content:
            return Treatment.KEEP
        name = stock_name(widget)
        if name == "_TreeLines" or any(widget is icon for icon in icons):
            return Treatment.DROP
        return Treatment.DISSOLVE if name in _LAYOUT else Treatment.KEEP

    return sort


def _pop_up_target(owner: Any) -> Sorter:
    overlays = [overlay for _, overlay in fields(owner).get("_pop_up_levels", ())]
    overlays.append(owner._current_widget)

    def sort(widget: Any) -> Treatment:
        is_own = widget is not owner._original_widget and any(widget is one for one in overlays)
        return Treatment.DISSOLVE if is_own else Treatment.KEEP

    return sort


SORTERS: dict[str, Callable[[Any], Sorter]] = {
    "urwid.GridFlow": _grid_flow,
    "urwid.LineBox": _line_box,
    "urwid.PopUpTarget": _pop_up_target,
    "urwid.TreeWidget": _tree_row,
}
"""Makes the sorter for a widget, by its nearest ancestor that is listed."""
