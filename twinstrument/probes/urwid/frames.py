"""Turn the canvas that a screen has drawn into a frame."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from twinstrument.ir import Child, Cursor, Facts, Frame, Object, Rect
from twinstrument.probes.urwid import keys, methods, modern, pointer
from twinstrument.probes.urwid.members import Member, painted
from twinstrument.probes.urwid.objects import current_object, view_of
from twinstrument.probes.urwid.recipes import KEY_NAMES
from twinstrument.probes.urwid.records import WRAPPED, box_of
from twinstrument.probes.urwid.views import View

FRAMEWORK = "urwid"
_ROUTED_BY_THE_APP = Facts(route_unknown=True)

modern.register()


def frame_of(canvas: Any, size: tuple[int, int], top: int | None = 0, root: Any = None) -> Frame:
    """Describe a canvas on a terminal of this size, drawn from row `top` (None: not known).

    `root` is the widget that rendered it, which is needed only if that leaves no label.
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
    focus = _focus(members, roots)
    return Frame(
        FRAMEWORK, columns, rows, tuple(roots), focus, _cursor(canvas, shift), top is not None
    )


def _cursor(canvas: Any, top: int) -> Cursor | None:
    if (cursor := canvas.cursor) is None:
        return None
    return Cursor(cursor[1] + top, cursor[0], getattr(canvas, "cursor_shape", None))


def _focus(members: list[Member], roots: list[Child]) -> tuple[int, ...] | None:
    """Return the path to the object that gets the keys, and drop recipes that cannot work."""
    starts = [
        index for index, member in enumerate(members) if len(members) == 1 or member.box.focus
    ]
    if len(starts) != 1:
        return None if members else ()
    start = starts[0]
    try:
        route = _key_route(members[start])
    except keys.Unpainted:
        return ()
    except keys.Untraceable:
        return None
    if not route:
        return ()
    path: list[int] = []
    owner = view_of(route[0].box)
    for member in route[1:]:
        if member in owner.shown:  # otherwise it is scaffolding
            path += [
                owner.shown.index(member),
                *[0] * member.is_wrapped,
                *(member.keys_end_at or ()),
            ]
            owner = view_of(member.box)
    if owner.object is not None and (recipes := owner.object.facts.recipes):
        above = [view for member in route if (view := view_of(member.box)) is not owner]
        needed = {key for recipe in recipes for step in recipe.keys for key in step.split()}
        if _swallowed(above, needed):
            roots[start] = roots[start]._replace(object=_without_recipes(roots[start].object, path))
    return (start, *path)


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


def _swallowed(views: list[View], names: set[str]) -> bool:
    needed = [KEY_NAMES[name] for name in names if name in KEY_NAMES]
    return any(keys.swallows(view, key) for view in views for key in needed)


def _without_recipes(subject: Object, path: list[int]) -> Object:
    if not path:
        return replace(subject, facts=subject.facts._replace(recipes=()))
    children = list(subject.children)
    child = children[path[0]]
    children[path[0]] = child._replace(object=_without_recipes(child.object, path[1:]))
    return replace(subject, children=tuple(children))
