"""The semantic tree. Like the IR, it is persistent and a node does not know where it is."""

from __future__ import annotations

from typing import Any, NamedTuple

from twinstrument.ir import PASS_THROUGH, Child, Recipe, Rect, Route, Scroll, Status


class Meaning(NamedTuple):
    """All that is said of a node, apart from its place."""

    role: str
    name: str
    framework_type: str
    states: tuple[tuple[str, object], ...] = ()  # under the protocol's names
    value: str | None = None
    masked: bool = False
    description: str | None = None
    test_id: str | None = None
    actions: tuple[str, ...] = ()
    recipes: tuple[Recipe, ...] = ()
    scroll: Scroll | None = None
    labelled_by: tuple[int, ...] = ()  # identities
    described_by: tuple[int, ...] = ()
    domain_state: str | None = None
    problems: tuple[str, ...] = ()
    name_is_cut: bool = False
    opaque: bool = False
    sources: tuple[tuple[str, str], ...] = ()  # the fields that are not the framework's word
    route_unknown: bool = False

    @property
    def anonymous(self) -> bool:
        """Whether this is mere layout, which no locator is likely to ask for."""
        return self.role == "generic" and not (self.name or self.sources or self.test_id)


class Edge(NamedTuple):
    """One appearance of a node in its parent. The fields mean what they do in `ir.Child`."""

    node: Node
    row: int = 0
    column: int = 0
    clip: Rect | None = None
    route: Route | None = PASS_THROUGH
    status: Status = Status.KNOWN

    def through(self, child: Child) -> Edge:
        """Restate an edge of `child`'s object in the coordinates of `child`'s parent."""
        clip = self.clip and self.clip.moved(child.row, child.column)
        if child.clip:
            clip = clip.cut(child.clip) if clip else child.clip
        outer, inner = child.route, self.route
        if outer is None or inner is None:
            route = None
        elif inner is PASS_THROUGH:
            route = outer
        elif outer is PASS_THROUGH:
            route = inner
        else:
            areas = reached(inner.areas, outer)
            route = Route(areas, outer.row + inner.row, outer.column + inner.column)
        status = self.status if child.status is Status.KNOWN else child.status
        row, column = self.row + child.row, self.column + child.column
        return Edge(self.node, row, column, clip, route, status)


def reached(areas: tuple[Rect, ...], route: Route) -> tuple[Rect, ...]:
    """Return the parts of a child's `areas` that `route` leads to, in the parent's coordinates."""
    overlaps = (
        area.moved(route.row, route.column).cut(gate) for area in areas for gate in route.areas
    )
    return tuple(overlap for overlap in overlaps if overlap.width and overlap.height)


class Node:
    __slots__ = ("claims", "edges", "height", "identity", "key", "meaning", "memo", "width")

    def __init__(
        self,
        key: str,
        identity: int,
        meaning: Meaning,
        size: tuple[int, int],
        edges: tuple[Edge, ...] = (),
        claims: tuple[Rect, ...] = (),
    ) -> None:
        self.key = key  # its id, unless it is shown twice
        self.identity = identity
        self.meaning = meaning
        self.width, self.height = size
        self.edges = edges
        self.claims = claims  # where it takes the presses that no node under it takes
        self.memo: Any = None  # the publisher's
