"""Build the IR of a box. The result stays on the box, so a cached canvas costs nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from twinstrument.model.ir import EVERYWHERE, Child, Facts, Kind, Object, Route, Status
from twinstrument.probes.subjects import by_class, identity_of
from twinstrument.probes.urwid import facts, handlers, methods, pointer
from twinstrument.probes.urwid.drawing import runs_of, runs_of_part
from twinstrument.probes.urwid.members import Member, restated, scroll_bar_parts
from twinstrument.probes.urwid.methods import is_selectable
from twinstrument.probes.urwid.records import Box
from twinstrument.probes.urwid.scaffolding import SEALED, SORTERS, Sorter, Treatment
from twinstrument.probes.urwid.views import View

PART_OFFSET = 1 << 40
"""Added to a widget's identity, it names a part that is no widget, such as a ScrollBar's bar."""

STAND_IN = "_tw_kind"
"""An attribute that gives a `Kind` to a stock widget whose class does not say what it is for."""

Finisher = Callable[[Box, View, list[Child]], None]
_T = TypeVar("_T")


class _Traits(NamedTuple):
    kind: Kind
    read: Callable[[View], Facts]
    is_sealed: Callable[[Any], bool] | None
    sorter: Callable[[Any], Sorter] | None
    finish: Finisher | None
    overrides_selectable: bool
    handles_presses: bool


@by_class
def _traits(cls: type, stand_in: Kind | None = None) -> _Traits:
    kind = stand_in or methods.kind_of(cls)

    def nearest(table: Mapping[str, _T]) -> _T | None:
        return next((table[name] for name in kind.ancestry if name in table), None)

    def is_overridden(name: str) -> bool:
        return hasattr(cls, name) and not methods.describe(getattr(cls, name)).stock

    return _Traits(
        kind,
        nearest(facts.READERS) or facts.unknown,
        nearest(SEALED),
        nearest(SORTERS),
        nearest(FINISHERS),
        is_overridden("selectable"),
        is_overridden("mouse_event"),
    )


def view_of(box: Box) -> View:
    view: View | None = box.view
    if view is None:
        is_sealed = _traits(type(box.widget)).is_sealed
        view = View(box, is_sealed is not None and is_sealed(box.widget))
        if view.members:
            pointer.route(view)
        box.view = view
    return view


def current_object(box: Box) -> Object:
    """Return the box's object, renewing whatever has changed under it without a new render."""
    built = _object_of(box)
    return _object_of(box) if _forget_stale(box) else built


def _forget_stale(box: Box) -> bool:
    view: View | None = box.view
    if view is None:
        return False
    is_scaffolding = view.object is None  # the watches of all that is in it are with its owner
    if not is_scaffolding and all(read(subject) == seen for read, subject, seen in view.watches):
        return False
    for member in view.members:
        _forget_stale(member.box)
    if not is_scaffolding:
        box.view = None
    return True


def _object_of(box: Box) -> Object:
    view: View = box.view or view_of(box)
    if view.object is not None:
        return view.object
    widget = view.widget
    traits = _traits(type(widget), methods.fields(widget).get(STAND_IN))
    children: list[Child] = []
    if view.members:
        _add_children(view, traits, children)
        if traits.finish is not None:
            traits.finish(box, view, children)
    found = _with_drawing(_facts(view, traits), box, view, traits)
    if _intercepts(view, found, children):
        found = found._replace(intercepts=True)
    view.object = Object(
        identity_of(widget),
        traits.kind,
        box.width,
        box.height,
        found,
        tuple(children),
    )
    return view.object


def _intercepts(view: View, found: Facts, children: list[Child]) -> bool:
    if found.focusable:
        return bool(children) and not handlers.passes_filling(view)
    return any(child.object.facts.focusable for child in children)


def _facts(view: View, traits: _Traits) -> Facts:
    found, widget = traits.read(view), view.widget
    if traits.overrides_selectable:
        focusable = view.watch(is_selectable, widget)
    else:
        focusable = is_selectable(widget)
    route_unknown = view.unfollowed or (traits.handles_presses and not view.members)
    if focusable or view.opaque or traits.handles_presses or route_unknown:
        return found._replace(
            focusable=focusable,
            opaque=found.opaque or view.opaque,
            handles_presses=found.handles_presses or traits.handles_presses,
            route_unknown=route_unknown,
        )
    return found


def _with_drawing(found: Facts, box: Box, view: View, traits: _Traits) -> Facts:
    if not (found.text or found.label or found.placeholder):
        return found
    if found.masked or "urwid.BigText" in traits.kind.ancestry:  # they draw other characters
        return found
    if "urwid.LineBox" in traits.kind.ancestry:
        own = methods.fields(view.widget)
        title = runs_of_part(box, own.get("title_widget"), own.get("_original_widget"))
        return found._replace(drawn=title or (None if view.opaque or view.lines else ()))
    # A label may be drawn by a widget inside, but a text is the widget's own.
    others = {id(each.box.widget) for each in view.shown if each} if found.text else ()
    runs = runs_of(box, lambda widget: id(widget) in others)
    return found._replace(drawn=tuple(sorted(runs)) if runs and found.text else runs)


def _add_children(view: View, traits: _Traits, children: list[Child]) -> None:
    view.shown = view.members
    placed = view.members
    if traits.sorter is not None:
        kept = list(_without_scaffolding(view, view, traits.sorter(view.widget)))
        view.shown = [member for member, _ in kept]
        placed = [moved for _, moved in kept]
    for member in placed:
        box = member.box
        built = _object_of(box)
        view.watches += box.view.watches
        children.append(
            Child(
                built,
                member.row,
                member.column,
                member.clip,
                member.route,
                member.slot,
                member.given,
                covered=member.covered,
            )
        )


def _without_scaffolding(owner: View, view: View, sort: Sorter) -> Iterator[tuple[Member, Member]]:
    """Yield each member that stays, and the same restated in the coordinates of `view`."""
    for member in view.members:
        treatment = sort(member.box.widget)
        if treatment is Treatment.KEEP:
            yield member, member
        elif treatment is Treatment.DISSOLVE:
            inner = view_of(member.box)
            owner.unfollowed |= inner.unfollowed
            outer = (member.box, member.row, member.column, member.clip, member.position)
            for kept, below in _without_scaffolding(owner, inner, sort):
                moved = restated(outer, below)
                moved.slot, moved.given = below.slot, below.given or member.given
                moved.route = pointer.through(member.route, below.route)
                moved.covered += tuple(a.moved(-below.row, -below.column) for a in member.covered)
                yield kept, moved


def _add_hidden(box: Box, view: View, children: list[Child]) -> None:
    """List the contents for which a Columns or Pile had no room."""
    contents = view.widget._contents
    if view.renderer is None or view.core is not None or len(contents) == len(children):
        return
    drawn = {member.position for member in view.members}
    for index, (widget, _) in enumerate(contents):
        if index not in drawn:
            insert_part(view, children, index, Child(_undrawn(view, widget), status=Status.ABSENT))


def _undrawn(owner: View, widget: Any) -> Object:
    traits = _traits(type(widget))
    view = View(Box.empty(widget), sealed=True)
    found = _facts(view, traits)._replace(recipes=())
    # No canvas depends on it, so urwid renders nothing anew when it changes.
    view.watch(_own_text, widget)
    owner.watches += view.watches
    children: tuple[Child, ...] = ()
    if (content := methods.fields(widget).get("_original_widget")) is not None:
        children = (Child(_undrawn(owner, content), status=Status.ABSENT),)
    elif traits.is_sealed is None and found.text is None:
        found = found._replace(opaque=True)
    return Object(identity_of(widget), traits.kind, 0, 0, found, children)


def _own_text(widget: Any) -> tuple[object, object]:
    own = methods.fields(widget)
    return own.get("_text"), methods.fields(own.get("_label")).get("_text")


def _add_bar(box: Box, view: View, children: list[Child]) -> None:
    """Make an object of a ScrollBar's bar, so that its content is not inside a control."""
    parts = scroll_bar_parts(box) if view.renderer == "ScrollBar" and view.core is None else None
    if parts is None or len(children) != 1:
        return
    bar, row, column, clip, _ = parts[1]
    content = children[0]
    scrolled = content.object
    while scrolled.facts.scroll is None and len(scrolled.children) == 1:
        if scrolled.facts.opaque or "urwid.ListBox" in scrolled.kind.ancestry:
            break
        scrolled = scrolled.children[0].object
    scroll = scrolled.facts.scroll
    part = Object(
        identity_of(view.widget) + PART_OFFSET,
        Kind(type(view.widget).__name__, ("urwid.ScrollBar.bar",), stock=True),
        bar.width,
        bar.height,
        Facts(
            orientation="vertical",
            scroll=scroll if scroll is not None and scroll.axis == "vertical" else None,
            handles_presses=True,
        ),
    )
    route: Route | None = None
    if content.route is not None and content.route.areas != (EVERYWHERE,):
        is_stock = methods.resolve(view.widget, "mouse_event").stock is not None
        route = pointer.columns(column, column + bar.width, column) if is_stock else None
    index = 0 if column < content.column else 1
    insert_part(view, children, index, Child(part, row, column, clip, route))


def insert_part(view: View, children: list[Child], index: int, part: Child) -> None:
    """Add a child that no member stands behind."""
    shown: list[Any] = list(view.shown)
    children.insert(index, part)
    shown.insert(index, None)
    view.shown = shown


FINISHERS: dict[str, Finisher] = {
    "urwid.Columns": _add_hidden,
    "urwid.Pile": _add_hidden,
    "urwid.ScrollBar": _add_bar,
}
"""Amends a widget's children, by its nearest ancestor that is listed. `view.shown` must follow."""
