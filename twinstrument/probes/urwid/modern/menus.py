"""DropDown and ActionMenu: a launcher, and a pop-up list that is made of plain widgets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from twinstrument.model.ir import NO_FACTS, Child, Facts, Kind
from twinstrument.probes.urwid import keys, pointer, recipes
from twinstrument.probes.urwid.facts import text_of
from twinstrument.probes.urwid.members import Member
from twinstrument.probes.urwid.methods import fields, is_selectable
from twinstrument.probes.urwid.objects import STAND_IN, Finisher
from twinstrument.probes.urwid.records import Box
from twinstrument.probes.urwid.scaffolding import Sorter, Treatment, stock_name
from twinstrument.probes.urwid.views import View

_OPTIONS = Kind("DropDownList", ("urwid._MenuList",), stock=True)
_DISABLED_ITEM = Kind("Text", ("urwid._PopUpListItem",), stock=True)
_LAYOUT = frozenset({"AttrMap", "Columns", "Frame", "ListBox", "ScrollBar", "_HeightChoice"})
_ITEMS = ("_DropDownItem", "_PopUpListItem", "_SubmenuRow")


def _pop_up(launcher: Any) -> Any:
    return fields(launcher).get("_pop_up_widget")


def _launcher(view: View, *handlers: str) -> Facts:
    is_usable = is_selectable(view.widget)
    return Facts(
        expanded=_pop_up(view.widget) is not None,
        disabled=not is_usable,
        handles_presses=True,
        recipes=recipes.activation(view, "activate", handlers) if is_usable and handlers else (),
    )


def _drop_down(view: View) -> Facts:
    """A launcher is always read before the pop-up that lies on it."""
    if (options := _pop_up(view.widget)) is not None and stock_name(options):
        fields(options)[STAND_IN] = _OPTIONS
    return _launcher(view, "DropDown")


def _action_menu(view: View) -> Facts:
    menu = view.widget
    if menu._fixed_width is None:  # it is around a widget of the app's
        return NO_FACTS
    return _launcher(view, "ActionMenu") if menu._open_keys is None else _launcher(view)


def _item(view: View) -> Facts:
    return Facts(
        text_of(view.widget),
        disabled=False,
        handles_presses=True,
        recipes=recipes.activation(view, "activate", _ITEMS),
    )


def _labels_only(owner: Any) -> Sorter:
    if fields(owner).get("_fixed_width", 0) is None:
        return lambda widget: Treatment.KEEP

    def sort(widget: Any) -> Treatment:
        name = stock_name(widget)
        if name in _LAYOUT:
            return Treatment.DISSOLVE
        # Borders, shortcuts and arrows are texts too. Only a label is cut with an ellipsis.
        is_trim = name == "Divider" or (name == "Text" and widget.wrap != "ellipsis")
        return Treatment.DROP if is_trim else Treatment.KEEP

    return sort


def _mark_disabled(box: Box, view: View, children: list[Child]) -> None:
    """urwid draws an item that cannot be chosen as a plain text."""
    for index, child in enumerate(children):
        if child.object.kind.name == "Text":
            facts = child.object.facts._replace(disabled=True, selected=False)
            item = replace(child.object, kind=_DISABLED_ITEM, facts=facts)
            children[index] = child._replace(object=item)


def _menu_keys(view: View) -> Member | None:
    menu = view.widget
    return keys.to(view, menu._original_widget) if menu._fixed_width is None else None


READERS: dict[str, Callable[[View], Facts]] = {
    "urwid.ActionMenu": _action_menu,
    "urwid.DropDown": _drop_down,
    "urwid._DropDownItem": _item,
    "urwid._MenuList": lambda view: Facts(opaque=True, orientation="vertical"),
    "urwid._PopUpListItem": _item,
    "urwid._SubmenuRow": lambda view: _launcher(view, "_SubmenuRow"),
}
ARRANGERS: dict[str | None, Callable[[Box], list[Member]]] = {}
POINTER_RULES: dict[str | None, pointer.Rule] = {
    "_HeightChoice": lambda view: pointer.hand_to(view, view.widget._widget(view.size), view.size),
}
KEY_RULES: dict[str | None, keys.Rule] = {
    "ActionMenu": _menu_keys,
    "_HeightChoice": lambda view: keys.to(view, view.widget._widget(view.size)),
    "_MenuList": lambda view: keys.to(view, view.widget._w),
}
SORTERS: dict[str, Callable[[Any], Sorter]] = dict.fromkeys(
    ("urwid.ActionMenu", "urwid.DropDown", "urwid._MenuList", "urwid._SubmenuRow"), _labels_only
)
FINISHERS: dict[str, Finisher] = {"urwid._MenuList": _mark_disabled}
