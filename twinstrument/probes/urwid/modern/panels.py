"""Tabs, Collapsible, HorizontalScrollBar and Spinner."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from twinstrument.model.ir import NO_FACTS, Child, Facts, Kind, Rect, Route
from twinstrument.probes.urwid import keys, pointer, recipes
from twinstrument.probes.urwid.facts import text_of
from twinstrument.probes.urwid.members import Member, painted
from twinstrument.probes.urwid.methods import is_selectable
from twinstrument.probes.urwid.modern.parts import add_horizontal_bar, as_painted, shown_rect, wrap
from twinstrument.probes.urwid.objects import Finisher
from twinstrument.probes.urwid.pointer import Routes, laid_out_by
from twinstrument.probes.urwid.records import Box
from twinstrument.probes.urwid.scaffolding import Sorter, Treatment
from twinstrument.probes.urwid.views import View

_TAB = Kind("Tab", ("urwid.Tabs.tab",), stock=True)


def _tabs_members(core: Box) -> list[Member]:
    """Leave out the overflow markers. A label's position is its index, and the body's is None."""
    tabs = core.widget
    indexes = {id(label): index for index, (_, label) in enumerate(tabs._contents)}
    members = []
    for member in painted(core):
        if member.box.widget is tabs.focus or id(member.box.widget) in indexes:
            member.position = indexes.get(id(member.box.widget))
            members.append(member)
    return members


@laid_out_by("Tabs")
def _tabs_routes(view: View) -> Routes:
    routes = []
    for member in view.members:
        route = as_painted(member)
        if member.position is None and len(view.size) == 2:  # a short body gets the rows below it
            bar_rows = 1 if view.widget._underline is None else 2
            route = pointer.rows(member.row, member.row + view.height - bar_rows, member.row)
        routes.append((member, route))
    return routes


def _tabs_keys(view: View) -> Member | None:
    tabs = view.widget
    for member in view.members:
        if tabs._bar_focused and member.position == tabs._bar_cursor:
            member.keys_end_at = ()
            return member
        if not tabs._bar_focused and member.position is None and is_selectable(member.box.widget):
            return member
    return None


def _name_tabs(box: Box, view: View, children: list[Child]) -> None:
    tabs = view.widget
    for index, member in enumerate(view.shown):
        if view.renderer == "Tabs" and member.position is not None:
            facts = Facts(
                focusable=bool(tabs._bar_selectable),
                handles_presses=True,
                disabled=False,
                selected=member.position == tabs._contents.focus,
                position_in_set=member.position + 1,
                set_size=len(tabs._contents),
            )
            wrap(view, children, index, _TAB, facts)


def _collapsible_keys(view: View) -> Member | None:
    parts = {member.position: member for member in view.members}
    return parts.get(view.widget.focus_position) or parts.get("title")


@laid_out_by("Collapsible")
def _collapsible_routes(view: View) -> Routes:
    return [(member, as_painted(member)) for member in view.members]


def _title(view: View) -> Facts:
    return Facts(
        expanded=bool(view.watch(attrgetter("_expanded"), view.widget)),
        disabled=False,
        handles_presses=True,
        recipes=recipes.activation(view, "activate", ("CollapsibleTitle",)),
    )


def _without_indicator(owner: Any) -> Sorter:
    return lambda widget: Treatment.KEEP if widget is owner._title else Treatment.DROP


def _scrolled_content(core: Box) -> list[Member]:
    return [each for each in painted(core) if each.box.widget is core.widget._original_widget]


@laid_out_by("HorizontalScrollBar")
def _bar_routes(view: View) -> Routes:
    routes = []
    for member in view.members:
        row, _, _, height = shown_rect(member)
        routes.append((member, Route((Rect(row, 0, view.width, height),), member.row)))
    return routes


def _add_bar(box: Box, view: View, children: list[Child]) -> None:
    if view.renderer == "HorizontalScrollBar" and view.core is None and len(children) == 1:
        facts = children[0].object.facts
        is_its_own = facts.scroll is not None and facts.scroll.axis == "horizontal"
        add_horizontal_bar(view, children, view.members[0], facts if is_its_own else NO_FACTS)


def _spinner(view: View) -> Facts:
    """Its glyph is no name. What it shows at rest, such as "done", is."""
    spinner = view.widget
    is_running = view.watch(attrgetter("running"), spinner)
    at_rest = spinner._index is None
    # An app that steps it by hand does not say when it has stopped.
    return Facts(
        text_of(spinner) if at_rest else None, busy=is_running or (False if at_rest else None)
    )


READERS: dict[str, Callable[[View], Facts]] = {
    "urwid.CollapsibleTitle": _title,
    "urwid.Spinner": _spinner,
}
ARRANGERS: dict[str | None, Callable[[Box], list[Member]]] = {
    "Collapsible": painted,
    "HorizontalScrollBar": _scrolled_content,
    "Tabs": _tabs_members,
}
POINTER_RULES: dict[str | None, pointer.Rule] = {
    "Collapsible": _collapsible_routes,
    "HorizontalScrollBar": _bar_routes,
    "Tabs": _tabs_routes,
}
KEY_RULES: dict[str | None, keys.Rule] = {
    "Collapsible": _collapsible_keys,
    "HorizontalScrollBar": keys.RULES["ScrollBar"],
    "Tabs": _tabs_keys,
}
SORTERS: dict[str, Callable[[Any], Sorter]] = {"urwid.CollapsibleTitle": _without_indicator}
FINISHERS: dict[str, Finisher] = {"urwid.HorizontalScrollBar": _add_bar, "urwid.Tabs": _name_tabs}
