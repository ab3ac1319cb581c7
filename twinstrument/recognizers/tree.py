"""The semantic tree. Like the IR, it is persistent and a node does not know where it is."""

from __future__ import annotations

from typing import Any, NamedTuple

from twinstrument.model.ir import (
    PASS_THROUGH,
    Child,
    Recipe,
    Rect,
    Route,
    Run,
    Scroll,
    Status,
    clipped,
)
from twinstrument.recognizers.content import UNKNOWN_ENDS, Ends, drawn_part

_MORE_THAN_A_SCREEN = 1 << 16  # characters
_AT_ORIGIN = (0, 0, None, PASS_THROUGH, Status.KNOWN)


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
    caret: int | None = None
    suggestion: str | None = None
    runs: tuple[Run, ...] | None = None  # what was drawn for its text
    joined: tuple[int, ...] = ()  # the edges whose text follows the text before it without a gap
    omits: bool = False
    covered: tuple[Rect, ...] = ()  # as in `ir.Child`

    def drawn(self, clip: Rect | None) -> str | None:
        """Return what shows of its text inside `clip`, or None if all does or it is not known."""
        if self.runs is None:
            return None
        text = self.name
        if self.value and ("readonly", True) in self.states:
            text = f"{text} {self.value[:_MORE_THAN_A_SCREEN]}"
        return drawn_part(text, self.runs if clip is None else clipped(self.runs, clip))

    @property
    def anonymous(self) -> bool:
        """Whether this is mere layout, which no locator is likely to ask for."""
        return self.role == "generic" and not (self.name or self.sources or self.test_id)


class Edge(NamedTuple):
    """One appearance of a node in its parent. The fields mean what they do in `ir.Child`."""

    node: SemanticNode
    row: int = 0
    column: int = 0
    clip: Rect | None = None
    route: Route | None = PASS_THROUGH
    status: Status = Status.KNOWN

    def through(self, child: Child) -> Edge:
        """Restate an edge of `child`'s object in the coordinates of `child`'s parent."""
        if self[1:] == _AT_ORIGIN and not child.covered:  # as for nearly every node's own edge
            return Edge(self.node, child.row, child.column, child.clip, child.route, child.status)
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
        node = self.under(child.covered) if child.covered else self.node
        return Edge(node, row, column, clip, route, status)

    def under(self, areas: tuple[Rect, ...]) -> SemanticNode:
        """Return the node with these areas of its parent painted over it."""
        node = self.node
        whole = Rect(0, 0, node.width, node.height)
        overlaps = (area.moved(-self.row, -self.column).cut(whole) for area in areas)
        if not (covered := tuple(each for each in overlaps if each.width and each.height)):
            return node
        meaning = node.meaning._replace(covered=node.meaning.covered + covered)
        return SemanticNode(
            node.key, node.identity, meaning, whole[2:], node.edges, node.claims, node.ends
        )


def reached(areas: tuple[Rect, ...], route: Route) -> tuple[Rect, ...]:
    """Return the parts of a child's `areas` that `route` leads to, in the parent's coordinates."""
    overlaps = (
        area.moved(route.row, route.column).cut(gate) for area in areas for gate in route.areas
    )
    return tuple(overlap for overlap in overlaps if overlap.width and overlap.height)


class SemanticNode:
    __slots__ = ("claims", "edges", "ends", "height", "identity", "key", "meaning", "memo", "width")

    def __init__(
        self,
        key: str,
        identity: int,
        meaning: Meaning,
        size: tuple[int, int],
        edges: tuple[Edge, ...] = (),
        claims: tuple[Rect, ...] = (),
        ends: Ends | None = None,
    ) -> None:
        self.key = key  # its id, unless it is shown twice
        self.identity = identity
        self.meaning = meaning
        self.width, self.height = size
        self.edges = edges
        self.claims = claims  # where it takes the presses that no node under it takes
        self.ends = ends  # of the text in and under it, if it has any
        self.memo: Any = None  # the publisher's


def adjoining(own: Ends | None, edges: tuple[Edge, ...]) -> tuple[Ends | None, tuple[int, ...]]:
    """Return the ends of a node's text and its children's together, and `Meaning.joined`."""
    has_text, (start, end) = own is not None, own or UNKNOWN_ENDS
    joined = []
    for index, edge in enumerate(edges):
        if (ends := edge.node.ends) is None or edge.status is Status.ABSENT:
            continue
        first, last = ends
        first = first and (first[0] + edge.row, first[1] + edge.column)
        if not has_text:
            has_text, start = True, first
        elif first is not None and first == end:
            joined.append(index)
        end = last and (last[0] + edge.row, last[1] + edge.column)
    return (start, end) if has_text else None, tuple(joined)
