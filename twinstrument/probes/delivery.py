"""Tell our driver which objects a press reaches, as it happens.

Each message goes out before the handler that it names runs, since that may block or never return.
"""

from __future__ import annotations

from collections.abc import Sequence

from twinstrument.channel import control
from twinstrument.model.ir import Child, Object, Rect
from twinstrument.probes import outlet

Cell = tuple[int, int]


def watching(is_watching: bool) -> None:
    """Say that a press has come in and whether, from here on, its way is seen."""
    control.send("delivered", watching=is_watching)


def reached(path: Sequence[Object], *, is_own: bool) -> None:
    """`path` leads from a root to the object. `is_own`: its handler is the app's own code."""
    if control.channel is None or outlet.frame is None or not path:
        return
    declared = (outlet.frame.annotations.get(each.identity) for each in path)
    names = [
        annotation.key if annotation and annotation.key else each.identity
        for each, annotation in zip(path, declared, strict=True)
    ]
    control.send("delivered", path=names, own=is_own)


def path_to(identity: int, near: Sequence[Object] = ()) -> list[Object]:
    """Return the objects from a root of the last frame down to this one, or none.

    Of one that is shown twice, that is the appearance closest to the end of the path `near`.
    """
    above = [each for each in near if identity in each.identities()]
    roots = outlet.frame.roots if outlet.frame else ()
    paths = [above] if above else [[root.object] for root in roots]
    for path in paths:  # breadth first
        if path[-1].identity == identity:
            return path
        below = (child.object for child in path[-1].children)
        paths += [[*path, each] for each in below if identity in each.identities()]
    return []


def routed(children: Sequence[Child], cell: Cell) -> list[Object]:
    """Return the objects down to the one that keeps a press, by the routes of the last frame."""
    for child in children:
        route = child.route
        if route is not None and any(_holds(area, cell) for area in route.areas):
            below = routed(child.object.children, (cell[0] - route.row, cell[1] - route.column))
            if below or child.object.keeps_presses:
                return [child.object, *below]
    return []


def _holds(area: Rect, cell: Cell) -> bool:
    return 0 <= cell[0] - area.row < area.height and 0 <= cell[1] - area.column < area.width
