"""Turn the canvas that a screen has drawn into a frame."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from typing import Any

from twinstrument.channel import control
from twinstrument.model.ir import (
    Child,
    CursorPlace,
    Facts,
    Frame,
    Kind,
    Object,
    Recipe,
    Rect,
    focus_recipe,
)
from twinstrument.probes.subjects import new_identity
from twinstrument.probes.urwid import arrows, handlers, keys, methods, modern, pointer
from twinstrument.probes.urwid.arrows import Way
from twinstrument.probes.urwid.members import Member, painted
from twinstrument.probes.urwid.objects import current_object, view_of
from twinstrument.probes.urwid.recipes import KEY_NAMES
from twinstrument.probes.urwid.records import WRAPPED, box_of
from twinstrument.probes.urwid.views import View

FRAMEWORK = "urwid"
_COMPOSED, _CANVAS = new_identity(), Kind("CompositeCanvas", ("shape.Canvas",), stock=True)
_ROUTED_BY_THE_APP = Facts(route_unknown=True)

Path = tuple[int, ...]
Recipes = dict[Path, tuple[Recipe, ...]]

modern.register()


def frame_of(
    canvas: Any,
    size: tuple[int, int],
    top: int | None = 0,
    root: Any = None,
    *,
    intercepted: bool = False,
) -> Frame:
    """Describe a canvas on a terminal of this size, drawn from row `top` (None: not known).

    `root` is the widget that rendered it, which is needed only if that leaves no label.
    `intercepted` says that the app's own code gets the input before that widget does.
    """
    columns, rows = size
    box = box_of(canvas)
    if root is not None and box.widget is not root and not methods.finalizes(root):
        box = box.attributed_to(root, (box.width, box.height))
    # An app with a loop of its own may compose the last canvas itself, and route input likewise.
    members = painted(box) if box.widget is None else [Member(box, 0, 0, None, WRAPPED)]
    screen = Rect(0, 0, columns, rows)
    shift = top or 0
    roots = [
        Child(
            current_object(member.box),
            member.row + shift,
            member.column,
            screen if member.clip is None else member.clip.moved(shift, 0).cut(screen),
            pointer.rows(shift, rows, shift) if member.box is box else None,
            given=None if member.box is box else _ROUTED_BY_THE_APP,
            covered=member.covered,
        )
        for member in members
    ]
    cursor = _cursor(canvas, shift)
    focus, way = _focus(members)
    if focus:
        recipes = _swallowed_recipes(way)
        # Our own driver has no use for them, and each move of the focus changes them all.
        if control.channel is None and not intercepted and way[0].box is box:
            recipes |= _focus_recipes(way, cursor)
        if recipes:
            first = roots[focus[0]]
            roots[focus[0]] = first._replace(object=_with_recipes(first.object, recipes))
    if len(roots) > 1:  # or the later ones would be taken for parts of the first
        whole = Object(_COMPOSED, _CANVAS, columns, rows, _ROUTED_BY_THE_APP, tuple(roots))
        roots = [Child(whole)]
        focus = focus and (0, *focus)
    return Frame(
        FRAMEWORK,
        columns,
        rows,
        tuple(roots),
        focus,
        cursor,
        top is not None,
        intercepted=intercepted,
    )


def _cursor(canvas: Any, top: int) -> CursorPlace | None:
    if (cursor := canvas.cursor) is None:
        return None
    return CursorPlace(cursor[1] + top, cursor[0], getattr(canvas, "cursor_shape", None))


def _focus(members: list[Member]) -> tuple[tuple[int, ...] | None, Way]:
    """Return the path to the focused object, and the members on that path."""
    starts = [
        index for index, member in enumerate(members) if len(members) == 1 or member.box.focus
    ]
    if len(starts) != 1:
        return None if members else (), ()
    try:
        way = tuple(_key_route(members[starts[0]]))
    except keys.Unpainted:
        return (), ()
    except keys.Untraceable:
        return None, ()
    return (starts[0], *_path(way)[0]) if way else (), way


def _path(way: Way) -> tuple[Path, View]:
    """Return the indexes from the root's object to the last object on the way, and its view."""
    path: list[int] = []
    owner = view_of(way[0].box)
    for member in way[1:]:
        if member in owner.shown:  # otherwise it is scaffolding
            path += [
                owner.shown.index(member),
                *[0] * member.is_wrapped,
                *(member.keys_end_at or ()),
            ]
            owner = view_of(member.box)
    return tuple(path), owner


def _key_route(root: Member) -> list[Member]:
    """Return the members through which a key passes, down to the last that is selectable."""
    if not methods.is_selectable(root.box.widget):
        return []
    route = [root]
    while (view := view_of(route[-1].box)).members and (way := keys.onward(view)):
        route += way
        if way[-1].keys_end_at is not None:
            return route
    while len(route) > 1 and not methods.is_selectable(route[-1].box.widget):
        route.pop()
    return route


def _keys_of(recipe: Recipe) -> set[str]:
    names = {name for step in recipe.keys for name in step.split()}
    return {KEY_NAMES[name] for name in names if name in KEY_NAMES}


def _swallowed_recipes(way: Way) -> Recipes:
    """Drop the focused object's recipes if an app's widget above it keeps one of their keys."""
    path, owner = _path(way)
    if owner.object is None:
        return {}
    needed = {key for recipe in owner.object.facts.recipes for key in _keys_of(recipe)}
    above = [(v, inner) for m, inner in pairwise(way) if (v := view_of(m.box)) is not owner]
    is_withheld = any(keys.withholds(v, key, inner) for v, inner in above for key in needed)
    return {path: ()} if is_withheld else {}


def _focus_recipes(start: Way, cursor: CursorPlace | None) -> Recipes:
    """Give one to each object that the arrows reach, with those of its own that may follow it."""
    found: Recipes = {}
    for way, presses in arrows.ways_from(start, cursor and cursor.column):
        path, owner = _path(way)
        if owner.object is not None and owner is view_of(way[-1].box):
            own = [recipe for recipe in owner.object.facts.recipes if _may_follow(recipe, way)]
            found[path] = (focus_recipe(presses), *own)
    return found


def _may_follow(recipe: Recipe, way: Way) -> bool:
    needed = _keys_of(recipe)
    if recipe.action == "setValue":
        if not recipe.after_click:  # an arrow moves the cursor, as a click does
            return False
        needed.add("a")
    return all(
        handlers.handler(view_of(member.box), "keypress", key).stock in handlers.CONTAINERS
        for member in way[:-1]
        for key in needed
    )


def _with_recipes(subject: Object, recipes: Recipes) -> Object:
    """Copy the objects on these paths. The originals stay on their canvases for the next frame."""
    if () in recipes:
        return replace(subject, facts=subject.facts._replace(recipes=recipes[()]))
    below: dict[int, Recipes] = {}
    for path, each in recipes.items():
        below.setdefault(path[0], {})[path[1:]] = each
    children = list(subject.children)
    for index, inner in below.items():
        child = children[index]
        children[index] = child._replace(object=_with_recipes(child.object, inner))
    return replace(subject, children=tuple(children))
