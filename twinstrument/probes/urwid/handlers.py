"""Which of urwid's own methods is sure to get an event, past an app's overrides."""

from __future__ import annotations

from typing import NamedTuple

from twinstrument.probes.urwid import bytecode, forwarding, methods
from twinstrument.probes.urwid.views import View

LISTS = frozenset({"ListBox", "_ListBoxKeys"})
# They hand every key to one member, and give back the arrows that it leaves.
WRAPPERS = frozenset({
    methods.DELEGATE, "BoxAdapter", "Filler", "Frame", "GridFlow", "Overlay", "Padding",
    "PopUpTarget", "ScrollBar", "WidgetDisable",
})  # fmt: skip
# They offer a key to their focus first.
CONTAINERS = WRAPPERS | LISTS | {"Columns", "Pile"}

_FILLING_KEYS = ("a", "home", "delete")  # "a" stands for the characters of the new value


class Handler(NamedTuple):
    stock: str | None = None  # the urwid class that defines it. None: nothing is proven
    is_returned: bool = False  # what it returns is what the widget returns


def handler(view: View, name: str, *event: str | int) -> Handler:
    """Follow an event through the widget's `keypress` or `mouse_event`."""
    widget, is_returned = view.widget, True
    method = methods.resolve(widget, name)
    while not method.stock:
        proven = method.function and bytecode.outcome(method.function.__code__, name, *event)
        callee = proven and forwarding.callee(widget, method, name, proven.receiver)
        if not (proven and callee):
            return Handler()
        is_returned &= proven.is_returned
        if callee.method is None:
            delegates = view.renderer == methods.DELEGATE and view.member(callee.widget)
            return Handler(methods.DELEGATE, is_returned) if delegates else Handler()
        method = callee.method
    return Handler(method.stock, is_returned)


def passes_filling(view: View) -> bool:
    """Tell whether a click on a field in this widget focuses it, and the keys then get there."""
    if methods.resolve(view.widget, "keypress").stock not in CONTAINERS and any(
        handler(view, "keypress", key).stock not in CONTAINERS for key in _FILLING_KEYS
    ):
        return False
    return handler(view, "mouse_event", "mouse press", 1).stock is not None
