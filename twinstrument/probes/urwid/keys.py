"""Follow urwid's focus path: one rule for each of its `keypress` methods.

The focus flag that `render` receives is not enough. `Text` drops it, and several containers pass
it to a child to which they would hand no key. The path is followed afresh in every frame.

An app's own `keypress` changes the path only where its bytecode leaves no doubt. Otherwise the
path is urwid's, and the driver checks where the keys that it sends arrive.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any

from twinstrument.model.ir import Slot
from twinstrument.probes.subjects import by_class
from twinstrument.probes.urwid import bytecode, forwarding, methods, quirks
from twinstrument.probes.urwid.bytecode import Receiver
from twinstrument.probes.urwid.members import Member
from twinstrument.probes.urwid.methods import Method, is_selectable
from twinstrument.probes.urwid.views import View

_OPERATING_KEYS = ("no such key", "enter", " ")  # the first stands for typed text


class Unpainted(Exception):
    """The focus is on a widget that is not in the frame."""


class Untraceable(Exception):
    """The focus may be on one of several members, and nothing says which."""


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
"""By the urwid class that defines the `keypress`. Any other may forward in a plain shape."""


def onward(view: View, method: Method | None = None) -> list[Member]:
    """Return the members down to the one that is handed the keys which the widget does not keep."""
    widget, cls = view.widget, type(view.widget)
    method = method or methods.resolve(widget, "keypress")
    if method.stock == methods.DELEGATE:
        if not (way := _way_to(view, methods.delegate(method, widget))):
            raise Unpainted
        return way
    if (rule := RULES.get(method.stock)) is not None:
        return [member] if (member := rule(view)) else []
    if method.function is None:
        has_one = "keypress" in methods.fields(widget) or any(
            methods.implementations(cls, "keypress")
        )
        return _focus_path(view, method) if has_one else []

    receivers = _certain_receivers(cls, method)
    if receivers == ():
        if not method.stock and _has_choice(view):
            # A menu may keep every key, and yet move urwid's focus and act on what has it.
            with suppress(Untraceable):
                return _focus_path(view, method)
        return []
    if receivers and (callee := forwarding.callee(widget, method, "keypress", receivers[0])):
        if callee.method:
            return onward(view, callee.method)
        if way := _way_to(view, callee.widget):
            return way
    return _focus_path(view, method)


@by_class
def _certain_receivers(cls: type, method: Method) -> tuple[Receiver, ...] | None:
    """Return the one receiver to which a `keypress` passes keys, or () if it passes none on.

    None means that its bytecode proves neither.
    """
    function: FunctionType = method.function
    first, *others = (bytecode.outcome(function.__code__, "keypress", k) for k in _OPERATING_KEYS)
    if first and first.receiver and first.is_returned and all(o == first for o in others):
        return (first.receiver,)
    receivers = forwarding.receivers(cls, function, "keypress")
    if receivers == {Receiver("super")}:  # wherever else a key may go, the path is the base's
        return (Receiver("super"),)
    may_escape = not method.stock and bytecode.hands_over_key(function.__code__)
    if may_escape or None in receivers or len(receivers) > 1:
        return None
    return tuple(filter(None, receivers))


def _focus_path(view: View, method: Method) -> list[Member]:
    """Follow urwid's own focus, past a `keypress` of which nothing is proven."""
    later = methods.after(type(view.widget), "keypress", method)
    stock = next((each for each in later if each.stock not in (None, "Widget")), None)
    if stock is not None:
        try:
            return onward(view, stock)
        except Unpainted:
            if view.renderer is not None:  # otherwise the app draws something else in its place
                raise
    return [member] if (member := _drawn_focused(view)) else []


def _has_choice(view: View) -> bool:
    """Tell a container, whose focus picks one of several widgets, from one composite control."""
    selectable = [member for member in view.members if is_selectable(member.box.widget)]
    if len(selectable) != 1:
        return bool(selectable)
    inner = selectable[0].box.view
    return selectable[0].slot is Slot.ROW or (inner is not None and _has_choice(inner))


def _way_to(view: View, widget: Any) -> list[Member]:
    """Return the members down to a widget that is drawn somewhere in this one, or none."""
    if (member := view.member(widget)) is not None:
        return [member]
    for member in view.members:
        if member.box.view is not None and (rest := _way_to(member.box.view, widget)):
            return [member, *rest]
    return []


def _drawn_focused(view: View) -> Member | None:
    """Return the member that was rendered with the focus flag, in a container of the app's own."""
    selectable = [member for member in view.members if is_selectable(member.box.widget)]
    if not selectable:
        return None
    focused = [member for member in selectable if member.box.focus]
    if len(focused) != 1:
        raise Untraceable
    return focused[0]


def withholds(view: View, key: str, member: Member) -> bool:
    """Tell whether an app's `keypress` is sure not to pass this key on to a member."""
    method = methods.resolve(view.widget, "keypress")
    if method.stock or method.function is None:
        return False
    proven = bytecode.outcome(method.function.__code__, "keypress", key)
    if proven is None or proven.receiver is None:
        return proven is not None
    callee = forwarding.callee(view.widget, method, "keypress", proven.receiver)
    if callee is None or callee.method or not proven.is_returned:
        return False
    return member not in _way_to(view, callee.widget)


def stock_handler(view: View, key: str) -> str | None:
    """Return the urwid class whose `keypress` is sure to get this key, past any app's overrides."""
    method = methods.resolve(view.widget, "keypress")
    while not method.stock:
        proven = method.function and bytecode.outcome(method.function.__code__, "keypress", key)
        callee = proven and forwarding.callee(view.widget, method, "keypress", proven.receiver)
        if callee is None or callee.method is None:
            return None
        method = callee.method
    return method.stock
