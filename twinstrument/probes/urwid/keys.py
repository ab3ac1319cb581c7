"""Which widget gets the keys: one rule for each of urwid's `keypress` methods.

The focus flag that `render` receives is not enough. `Text` drops it, and several containers pass
it to a child to which they would hand no key. The route is followed afresh in every frame.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from twinstrument.ir import Slot
from twinstrument.probes.urwid import methods, quirks
from twinstrument.probes.urwid.members import Member
from twinstrument.probes.urwid.methods import Method, is_selectable
from twinstrument.probes.urwid.views import View

_ORDINARY_KEY = "no such key"


class Unpainted(Exception):
    """The keys go to a widget that is not in the frame."""


class Untraceable(Exception):
    """The keys go on to one of several members, and nothing says which."""


Rule = Callable[[View], Member | None]
"""Returns the member that is handed the keys, or None if they stay with the widget."""


def to(view: View, widget: Any, position: Any = None) -> Member:
    """Find a widget among the members. `position` tells two appearances of it apart."""
    found = [member for member in view.members if member.box.widget is widget]
    if not found:
        raise Unpainted
    if len(found) == 1:
        return found[0]
    return next((member for member in found if member.position == position), found[0])


def _decorated(view: View) -> Member:
    return to(view, view.widget._original_widget)


def _pile(view: View) -> Member | None:
    contents = view.widget._contents
    if not contents or not is_selectable(view.widget):
        return None
    return to(view, contents[contents.focus][0], contents.focus)


def _columns(view: View) -> Member | None:
    contents = view.widget._contents
    if not contents or not is_selectable(contents[contents.focus][0]):
        return None
    return to(view, contents[contents.focus][0], contents.focus)


def _frame(view: View) -> Member | None:
    part = str.__str__(view.widget.focus_part)
    widget = getattr(view.widget, f"_{part}")
    if not is_selectable(widget):
        return None
    if part == "body" and view.note and quirks.has(quirks.SQUEEZED_BODY_GETS_NO_KEYS):
        header_rows, footer_rows = view.note[2:]
        if header_rows + footer_rows >= view.height:
            return None
    return to(view, widget, part)


def _list(view: View) -> Member | None:
    if view.note is None:
        return _drawn_focused(view)
    for member in view.members:
        if member.slot is Slot.ROW and member.position == 0:
            return member if is_selectable(member.box.widget) else None
    return None


def _scrollable(view: View) -> Member | None:
    forwards = view.widget._forward_keypress or view.widget.force_forward_keypress
    return _decorated(view) if forwards else None


def _tree_row(view: View) -> Member | None:
    row = view.widget
    return to(view, row._w) if not row.is_leaf and is_selectable(row._w) else None


RULES: dict[str | None, Rule] = {
    "BoxAdapter": _decorated,
    "Columns": _columns,
    "Filler": _decorated,
    "Frame": _frame,
    "GridFlow": lambda view: to(view, view.drawn_grid()),
    "ListBox": _list,
    "_ListBoxKeys": _list,
    "Overlay": lambda view: to(view, view.widget.top_w),
    "Padding": _decorated,
    "Pile": _pile,
    "PopUpTarget": lambda view: to(view, view.widget._current_widget),
    "Scrollable": _scrollable,
    "ScrollBar": _decorated,
    "TreeListBox": _list,
    "TreeWidget": _tree_row,
    "WidgetDisable": lambda view: None if view.widget._disabled else _decorated(view),
}
"""By the urwid class that defines the `keypress`. Any other is read from its source."""


def onward(view: View, method: Method | None = None) -> list[Member]:
    """Return the members down to the one that is handed the keys which the widget does not keep."""
    widget = view.widget
    method = method or methods.resolve(widget, "keypress")
    if method.stock == methods.DELEGATE:
        if not (way := _way_to(view, methods.delegate(method, widget))):
            raise Unpainted
        return way
    if (rule := RULES.get(method.stock)) is not None:
        return [member] if (member := rule(view)) else []
    if method.function is not None:
        if not methods.mentions(type(widget), method.function, "keypress"):
            return []
        from twinstrument.probes.urwid.overrides import follow_key

        # Following one key is quick and nearly always enough. None follows every key.
        for key in (_ORDINARY_KEY, None):
            calls = follow_key(view, method, key)
            if calls is None:
                break
            forwards = [call for call in calls if call is not None]
            if len({(id(call.widget), call.method) for call in forwards}) > 1:
                break
            if forwards:
                call = forwards[0]
                # A helper that is never drawn leaves this widget as the one that a user types in.
                is_own = call.widget is widget
                return onward(view, call.method) if is_own else _way_to(view, call.widget)
        else:
            return []
    elif "keypress" not in methods.fields(widget) and not hasattr(type(widget), "keypress"):
        return []
    return [member] if (member := _drawn_focused(view)) else []


def _way_to(view: View, widget: Any) -> list[Member]:
    """An app's widget may hand the keys past its own layout, straight to something inside it."""
    if (member := view.member(widget)) is not None:
        return [member]
    for member in view.members:
        if member.box.view is not None and (rest := _way_to(member.box.view, widget)):
            return [member, *rest]
    return []


def _drawn_focused(view: View) -> Member | None:
    """Fall back on the focus flag, for a widget that passes keys on in a way we cannot read."""
    selectable = [member for member in view.members if is_selectable(member.box.widget)]
    if not selectable:
        return None
    focused = [member for member in selectable if member.box.focus]
    if len(focused) != 1:
        raise Untraceable
    return focused[0]


def swallows(view: View, key: str) -> bool:
    """Tell whether an app's `keypress` is sure to keep this key from the widget's members."""
    method = methods.resolve(view.widget, "keypress")
    if method.stock or method.function is None:
        return False
    from twinstrument.probes.urwid.overrides import follow_key

    return follow_key(view, method, key) == [None]


def stock_handler(view: View, key: str) -> str | None:
    """Return the urwid class whose `keypress` is sure to get this key, past any app's overrides."""
    method = methods.resolve(view.widget, "keypress")
    while not method.stock:
        if method.function is None:
            return None
        from twinstrument.probes.urwid.overrides import follow_key

        calls = follow_key(view, method, key, watched=True)
        if calls is None or len(calls) != 1 or calls[0] is None:
            return None
        if calls[0].widget is not view.widget or calls[0].key != key:
            return None
        method = calls[0].method
    return method.stock
