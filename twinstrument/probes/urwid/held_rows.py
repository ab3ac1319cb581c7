"""Read the rows of a ListBox whose walker is a plain list, without drawing them.

This runs on the census's thread when a test asks, and calls none of the app's code.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from twinstrument.model.ir import MOST_HELD_ROWS, Facts, HeldRow, Object
from twinstrument.probes import declared, subjects
from twinstrument.probes.urwid import methods
from twinstrument.probes.urwid.drawing import decoded
from twinstrument.probes.urwid.members import row_count
from twinstrument.probes.urwid.scaffolding import SEALED

# By the urwid class whose `render` a widget has.
_FIELDS = frozenset({"Edit", "_EditRender"})
_TEXTS = frozenset({"SelectableIcon", "Text"})
_CORNERS = frozenset(map(chr, range(0x2500, 0x2580)))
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
    objects: list[Object] = []
    pieces: list[str | tuple[str, str]] = []
    try:
        _read(widget, objects, pieces)
    except _UnreadableError:
        return HeldRow(is_drawn=is_drawn)
    checked = [each.facts.checked for each in objects if "urwid.CheckBox" in each.kind.ancestry]
    return HeldRow(objects, pieces, is_drawn, None if None in checked else checked)


def _read(widget: Any, objects: list[Object], pieces: list[str | tuple[str, str]]) -> None:
    """Add a widget and all that is in it."""
    own, traits = methods.fields(widget), _traits(type(widget))
    renderer = traits.renderer
    if declared.is_annotated(widget) or "render" in own or "get_text" in own:
        raise _UnreadableError
    is_focusable = traits.may_be_selectable or own.get("_selectable") is True or "selectable" in own
    is_control = "_label" in own and SEALED["urwid.Button"](widget)
    is_focusable |= is_control
    state = own.get("_state")
    objects.append(_object(type(widget), is_focusable, state if type(state) is bool else None))
    if is_control:  # its marks are not its text
        _read(own["_label"], [], pieces)
    elif renderer in _CONTAINERS:
        for inner, _ in own["_contents"]:
            _read(inner, objects, pieces)
    elif renderer in _DECORATIONS:
        _read(own["_original_widget"], objects, pieces)
    elif renderer == methods.DELEGATE:
        start = len(pieces)
        _read(own.get("_wrapped_widget", own.get("_original_widget")), objects, pieces)
        if "title_widget" in own:  # a LineBox, whose corners are not its text
            pieces[start:] = [each for each in pieces[start:] if each not in _CORNERS]
    elif renderer in _FIELDS and traits.has_stock_text:  # an app's own may be a mask
        value = own["_edit_text"] if own["_mask"] is None else ""
        placeholder = (own.get("_placeholder_ta") or [""])[0]
        pieces.append((decoded(own["_caption"] or placeholder), decoded(value)))
    elif renderer in _TEXTS and traits.has_stock_text:
        pieces.append(decoded(own["_text"]))
    elif renderer not in _BLANKS:
        raise _UnreadableError


class _Traits(NamedTuple):
    renderer: str | None
    has_stock_text: bool
    may_be_selectable: bool


@subjects.by_class
def _traits(cls: type) -> _Traits:
    render, get_text, selectable = (
        methods.describe(methods.class_attribute(cls, name)).stock
        for name in ("render", "get_text", "selectable")
    )
    is_selectable = methods.class_attribute(cls, "_selectable") is True
    return _Traits(render, get_text is not None, is_selectable or selectable is None)


@subjects.by_class
def _object(cls: type, is_focusable: bool, checked: bool | None) -> Object:
    return Object(0, methods.kind_of(cls), 0, 0, Facts(focusable=is_focusable, checked=checked))
