"""Read the rows of a ListBox whose walker is a plain list, without drawing them.

This runs on the census's thread when a test asks, and calls none of the app's code.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from twinstrument.model.ir import MOST_HELD_ROWS, Facts, HeldRow, Object
from twinstrument.probes import declared, subjects
from twinstrument.probes.urwid import methods
from twinstrument.probes.urwid.drawing import decoded
from twinstrument.probes.urwid.members import row_count
from twinstrument.probes.urwid.scaffolding import SEALED

# By the urwid class whose `render` a widget has.
_FIELDS = frozenset({"Edit", "_EditRender"})
_TEXTS = _FIELDS | {"SelectableIcon", "Text"}
_BLANKS = frozenset({"Divider", "SolidFill"})
_CONTAINERS = frozenset({"Columns", "GridFlow", "Pile"})
_DECORATIONS = frozenset(
    {"AttrMap", "BoxAdapter", "Filler", "Padding", "PopUpLauncher", "WidgetDisable"}
)


class _UnreadableError(Exception):
    """Only the app's own code could tell what a widget shows."""


def rows_of(subject: Object) -> list[HeldRow] | None:
    """Return every row of a list, or None if its walker makes them on demand."""
    list_box = subjects.widget_with(subject.identity)
    count = row_count(list_box) if "urwid.ListBox" in subject.kind.ancestry else None
    if count is None or count > MOST_HELD_ROWS:
        return None
    drawn = {child.given.position_in_set for child in subject.children if child.given}
    body = methods.fields(list_box)["_body"]
    return [_row(body[index], is_drawn=index + 1 in drawn) for index in range(count)]


def _row(widget: Any, *, is_drawn: bool) -> HeldRow:
    try:
        widgets = list(_widgets_in(widget))
        pieces = [piece for each in widgets for piece in _texts_of(each)]
    except _UnreadableError:
        return HeldRow(is_drawn=is_drawn)
    objects = [
        Object(0, methods.kind_of(type(each)), 0, 0, Facts(focusable=_may_be_selectable(each)))
        for each in widgets
    ]
    return HeldRow(objects, pieces, is_drawn)


def _widgets_in(widget: Any) -> Iterator[Any]:
    if declared.is_annotated(widget):
        raise _UnreadableError
    yield widget
    render, own = methods.resolve(widget, "render"), methods.fields(widget)
    if _is_stock_control(widget):
        return
    if render.stock in _CONTAINERS:
        for inner, _ in own["_contents"]:
            yield from _widgets_in(inner)
    elif render.stock in _DECORATIONS:
        yield from _widgets_in(own["_original_widget"])
    elif render.stock == methods.DELEGATE:
        yield from _widgets_in(own.get("_wrapped_widget", own.get("_original_widget")))
    elif render.stock not in _TEXTS and render.stock not in _BLANKS:
        raise _UnreadableError


def _is_stock_control(widget: Any) -> bool:
    """Tell a Button or CheckBox that shows only its label, between marks that are not its text."""
    return "_label" in methods.fields(widget) and SEALED["urwid.Button"](widget)


def _texts_of(widget: Any) -> list[str]:
    renderer, own = methods.resolve(widget, "render").stock, methods.fields(widget)
    if _is_stock_control(widget):
        return _texts_of(own["_label"])
    if renderer not in _TEXTS:
        return []
    if not methods.resolve(widget, "get_text").stock:  # it may also be a home-made mask
        raise _UnreadableError
    if renderer not in _FIELDS:
        return [decoded(own["_text"])]
    value = own["_edit_text"] if own["_mask"] is None else ""
    placeholder = (own.get("_placeholder_ta") or [""])[0]
    return [decoded(each) for each in (own["_caption"], value, placeholder)]


def _may_be_selectable(widget: Any) -> bool:
    flag = methods.fields(widget).get("_selectable")
    flag = methods.class_attribute(type(widget), "_selectable") if flag is None else flag
    return flag is True or not methods.resolve(widget, "selectable").stock
