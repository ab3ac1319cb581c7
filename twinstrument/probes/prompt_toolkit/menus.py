"""The entries of a MenuContainer's bar and submenus."""

from __future__ import annotations

import weakref
from bisect import bisect_right
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING

from twinstrument.model.ir import Facts, Recipe
from twinstrument.probes.prompt_toolkit.listings import Item, Listing, WindowState
from twinstrument.probes.prompt_toolkit.notes import notes_of, shape
from twinstrument.probes.prompt_toolkit.recording import this_thread
from twinstrument.probes.prompt_toolkit.widgets import place

if TYPE_CHECKING:
    from prompt_toolkit.layout import Window
    from prompt_toolkit.widgets import MenuContainer, MenuItem

_MENU_BAR, _SUBMENU = shape("MenuBar"), shape("Submenu")
_ENTRY, _SEPARATOR = shape("MenuItem"), shape("Separator")
_CLICK = "prompt_toolkit.widgets.menus:MenuContainer.__init__.<locals>._click"


def built(menus: MenuContainer) -> None:
    place(menus, menus.container)
    notes_of(menus.container.content).is_part = True


def bar_listed(menus: MenuContainer) -> None:
    if (recording := this_thread.recording) is not None:
        recording.listers[id(getattr(menus, "control", None))] = partial(_bar, menus)


def submenu_built(menus: MenuContainer, level: int, window: Window) -> None:
    notes_of(window).lister = partial(_submenu, weakref.ref(menus), level)


def _bar(menus: MenuContainer, view: WindowState) -> Listing | None:
    entries = menus.menu_items
    if view.line_count != 1:
        return None
    ends = list(accumulate(len(entry.text) + 1 for entry in entries))  # each follows a space
    items = [
        _item(menus, view, 0, entries, index)._replace(start=end - len(entry.text), stop=end)
        for index, (entry, end) in enumerate(zip(entries, ends, strict=True))
    ]
    facts = Facts(focusable=True, orientation="horizontal")
    return Listing(_MENU_BAR, facts, items, lambda _, column: bisect_right(ends, column))


def _submenu(
    reference: weakref.ref[MenuContainer], level: int, view: WindowState
) -> Listing | None:
    menus = reference()
    if menus is None or level >= len(menus.selected_menu):
        return None
    parent = menus._get_menu(level)
    entries = parent.children
    if view.line_count != len(entries) + 2:  # a border runs all around them
        return None
    # An entry is padded to a number of characters, whatever their width, and ends in `>` or blank.
    stops = [max(len(entry.text) + 1, parent.width + 3) + 2 for entry in entries]
    items = [
        _item(menus, view, level + 1, entries, index)._replace(
            line=index + 1, start=1, stop=stops[index]
        )
        for index in range(len(entries))
        if index + 1 in view.shown
    ]

    def target(line: int, column: int) -> int | None:
        return line - 1 if 0 < line <= len(entries) and 0 < column < stops[line - 1] else None

    facts = Facts(label=parent.text, orientation="vertical", opaque=len(items) < len(entries))
    return Listing(_SUBMENU, facts, items, target, focused=any(item.focused for item in items))


def _item(
    menus: MenuContainer, view: WindowState, depth: int, entries: list[MenuItem], index: int
) -> Item:
    entry, path = entries[index], menus.selected_menu
    is_open = view.keymap.app.layout.current_window is menus.window
    selected = is_open and depth < len(path) and path[depth] == index
    focused = selected and depth == len(path) - 1
    if depth and entry.text == "-":
        return Item(index, _SEPARATOR, Facts(), 0, focused=focused)
    runs = focused and entry.handler is not None and view.keymap.reaches("Enter", _CLICK)
    facts = Facts(
        label=entry.text,
        focusable=True,
        disabled=depth > 0 and bool(entry.disabled),  # the bar ignores the flag
        selected=selected,
        expanded=selected if entry.children else None,
        position_in_set=index + 1,
        set_size=len(entries),
        recipes=(Recipe("activate", ("Enter",)),) if runs else (),
    )
    return Item(index, _ENTRY, facts, 0, focused=focused)
