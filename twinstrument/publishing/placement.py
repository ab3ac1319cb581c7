"""Put a tree's nodes on the screen: rectangles, parents, and the cells that each one claims.

A subtree that is the same as in the last frame is reused whole, also if it has only scrolled.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from twinstrument.model.ir import EVERYWHERE, Rect, Route, Status
from twinstrument.publishing.entries import Entry, Shapes
from twinstrument.publishing.fields import USUAL, Circumstances, FieldEncoder, quote
from twinstrument.publishing.outline import Names, Outline, outline_of
from twinstrument.recognizers.tree import Edge, SemanticNode

Box = tuple[int, int, int, int]  # top, left, bottom, right
Reach = tuple[int, int, list[Box]]  # a routing origin, and the cells from which presses arrive
Span = tuple[int, int, str | None]  # left, right, and the recipient's id
Claim = tuple[int, int, Span]  # top and bottom. Later ones win.

# What becomes of each node, in document order.
DROPPED, KEPT, KEPT_WITHOUT_CELLS = range(3)

_ALL_CELLS = (EVERYWHERE,)


class Placed(NamedTuple):
    """A subtree on the screen."""

    # What it was made from.
    inputs: tuple[object, ...]  # all that a scroll does not change
    top: int
    clip: Box | None
    reach: Reach | None
    # What was made.
    entries: list[Entry]
    shifts: list[int]  # of each entry
    claims: list[Claim]
    claim_shifts: list[int]
    size: int  # of the entries, encoded
    first_row: float  # of any rectangle in it; infinite if a node has none
    end_row: float
    below: dict[str, Placed] | None  # each child's last placement, by id
    edges: Sequence[Edge] = ()  # that those were made from, unless it has scrolled since

    def scrolled(self, top: int, clip: Box | None, reach: Reach | None) -> Placed | None:
        """Return this subtree on another row, if nothing else about it can differ there."""
        rows, old = top - self.top, self.clip
        first, end = self.first_row + rows, self.end_row + rows
        if not (old and clip and old[1::2] == clip[1::2] and reach == _lowered(self.reach, rows)):
            return None
        if self.first_row < old[0] or self.end_row > old[2] or first < clip[0] or end > clip[2]:
            return None
        return Placed(
            self.inputs, top, clip, reach,
            self.entries, [shift + rows for shift in self.shifts],
            self.claims, [shift + rows for shift in self.claim_shifts],
            self.size, first, end, self.below,
        )  # fmt: skip


class Placer:
    """Places one frame."""

    def __init__(self, encoder: FieldEncoder, names: Names, decisions: bytes) -> None:
        self._encoder = encoder
        self._ids, self._ids_are_keys = names.ids, names.are_keys
        self._decisions = decisions
        self._shapes = Shapes(encoder.evidence)

    def place(
        self, root: Edge, columns: int, rows: int, last: Placed | None, *, routed: bool
    ) -> Placed:
        screen = (0, 0, rows, columns)
        reach = (0, 0, [screen]) if routed else None
        if root.status in (Status.UNKNOWN, Status.UNSUPPORTED):
            return self._unplaced_root(root.node)
        return self._place(root, 0, 0, screen, reach, None, 0, last)

    def _place(
        self,
        edge: Edge,
        top: int,
        left: int,
        clip: Box | None,  # None: not displayed
        reach: Reach | None,
        parent: str | None,
        index: int,
        last: Placed | None,
    ) -> Placed:
        node, row, column, own_clip, route, status = edge
        outline: Outline = node.memo or outline_of(node)
        if status is Status.ABSENT or clip is None:
            clip = reach = None
        else:
            if own_clip is not None:
                clip = _overlap(clip, own_clip, top, left)
            if reach is not None:
                reach = route and _follow(reach, route)
        top += row
        left += column
        end = index + outline.count
        ids, decisions = (
            None if self._ids_are_keys else self._ids[index:end],
            self._decisions[index:end],
        )
        inputs = (node, left, parent, self._encoder, ids, decisions)
        if last is not None and last.inputs == inputs:
            if last.top == top and last.clip == clip and last.reach == reach:
                return last
            if (scrolled := last.scrolled(top, clip, reach)) is not None:
                return scrolled

        decision, identifier = decisions[0], quote(self._ids[index])
        claims: list[Claim] = []
        if reach is not None and node.claims:
            recipient = identifier if decision == KEPT else None
            boxes = reach[2] if node.claims == _ALL_CELLS else _within(reach, node.claims)
            claims += [(box[0], box[2], (box[1], box[3], recipient)) for box in boxes]

        entries: list[Entry] = []
        shifts: list[int] = []
        claim_shifts = [0] * len(claims)
        size, dropped_children = 0, False
        first_row, end_row = (top, top + max(node.height, 0)) if clip else (-inf, inf)
        below: dict[str, Placed] | None = None
        if outline.edges:
            below = {}
            earlier = (last and last.below) or {}
            children_parent = parent if decision == DROPPED else identifier
            index += 1
            # If only what is in it has changed, a child on an equal edge is where it was.
            in_place = (
                last
                and last.inputs[1:] == inputs[1:]
                and (last.top, last.clip, last.reach) == (top, clip, reach)
            )
            before = iter(last.edges if last and in_place else ())
            for child in outline.edges:
                name = self._ids[index]
                result = earlier.get(name)
                if (
                    next(before, None) != child
                    or result is None
                    or result.inputs[0] is not child.node
                ):
                    result = self._place(
                        child, top, left, clip, reach, children_parent, index, result
                    )
                below[name] = result
                entries += result.entries
                shifts += result.shifts
                claims += result.claims
                claim_shifts += result.claim_shifts
                size += result.size
                if result.first_row < first_row:
                    first_row = result.first_row
                if result.end_row > end_row:
                    end_row = result.end_row
                dropped_children |= self._decisions[index] == DROPPED
                index += child.node.memo.count

        if decision != DROPPED:
            circumstances = USUAL
            if outline.unplaced or dropped_children or decision != KEPT:
                circumstances = Circumstances(
                    unplaced_children=outline.unplaced,
                    dropped_children=dropped_children,
                    dropped_cells=decision != KEPT,
                )
            entry = self._entry(node, identifier, parent, top, left, clip, circumstances)
            entries.insert(0, entry)
            shifts.insert(0, 0)
            size += entry.size()
        return Placed(
            inputs,
            top,
            clip,
            reach,
            entries,
            shifts,
            claims,
            claim_shifts,
            size,
            first_row,
            end_row,
            below,
            outline.edges,
        )

    def _entry(
        self,
        node: SemanticNode,
        identifier: str,
        parent: str | None,
        top: int,
        left: int,
        clip: Box | None,
        circumstances: Circumstances,
    ) -> Entry:
        width, height = max(node.width, 0), max(node.height, 0)
        intended = (left, width, height)
        visible_row, hidden, offscreen = top, False, False
        shown = None
        if clip is None:
            shape, hidden = self._shapes.absent("not-displayed"), True
        elif clip[0] <= top < top + height <= clip[2] and clip[1] <= left < left + width <= clip[3]:
            shape = self._shapes.known(intended, intended)
        else:
            visible_row, column, bottom, right = _overlap(
                clip, Rect(0, 0, width, height), top, left
            )
            visible = (column, max(right - column, 0), max(bottom - visible_row, 0))
            shape, hidden = self._shapes.known(intended, visible), 0 in visible[1:]
            offscreen = hidden and width > 0 and height > 0
            if node.meaning.runs and not hidden:
                shown = Rect(visible_row - top, column - left, *visible[1:])

        outline: Outline = node.memo
        if hidden or shown:
            circumstances = circumstances._replace(hidden=hidden, offscreen=offscreen, clip=shown)
        if outline.encoder is not self._encoder or outline.circumstances != circumstances:
            outline.encoder = None  # a signal may interrupt us between these lines
            outline.fields = self._encoder.encode(node.meaning, circumstances)
            outline.encoder, outline.circumstances = self._encoder, circumstances
        return Entry(identifier, parent, outline.fields, node, top, visible_row, shape)

    def _unplaced_root(self, node: SemanticNode) -> Placed:
        """An empty tree would say that nothing is shown. Say that something is, and no more."""
        fields = self._encoder.encode(node.meaning, Circumstances(unplaced_children=True))
        entry = Entry(
            quote(self._ids[0]), None, fields, node, 0, 0, self._shapes.absent("not-laid-out")
        )
        return Placed((), 0, None, None, [entry], [0], [], [], entry.size(), -inf, inf, None)


def _lowered(reach: Reach | None, rows: int) -> Reach | None:
    if reach is None:
        return None
    boxes = [(top + rows, left, bottom + rows, right) for top, left, bottom, right in reach[2]]
    return reach[0] + rows, reach[1], boxes


def _overlap(box: Box, rect: Rect, rows: int, columns: int) -> Box:
    """Cut a box by a moved rectangle. This runs for every node, and `max` is slow."""
    top, left, bottom, right = box
    row, column, width, height = rect
    row += rows
    column += columns
    return (
        top if top > row else row,
        left if left > column else column,
        bottom if bottom < row + height else row + height,
        right if right < column + width else column + width,
    )


def _within(reach: Reach, areas: tuple[Rect, ...]) -> list[Box]:
    rows, columns, gates = reach
    boxes = []
    for gate in gates:
        for area in areas:
            box = _overlap(gate, area, rows, columns)
            if box[0] < box[2] and box[1] < box[3]:
                boxes.append(box)
    return boxes


def _follow(reach: Reach, route: Route) -> Reach | None:
    boxes = _within(reach, route.areas)
    return (reach[0] + route.row, reach[1] + route.column, boxes) if boxes else None
