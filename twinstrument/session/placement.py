"""Put a tree's nodes on the screen: rectangles, parents, and the cells that each one claims.

A subtree that is the same, and in the same place, as in the last frame is reused whole.
"""

from __future__ import annotations

from twinstrument.ir import EVERYWHERE, Rect, Route, Status
from twinstrument.recognizers.tree import Edge, Node
from twinstrument.session.fields import USUAL, Circumstances, FieldEncoder, Fields, quote
from twinstrument.session.outline import Outline, outline_of

Box = tuple[int, int, int, int]  # top, left, bottom, right
Reach = tuple[int, int, list[Box]]  # a routing origin, and the cells from which presses arrive
Claim = tuple[int, int, int, int, str | None]  # a box and its recipient. Later ones win.
Entry = tuple[str, str | None, Fields, str, Node]  # id, parent's id, fields, geometry, source
# Ids in entries and claims are JSON strings.

# What becomes of each node, in document order.
DROPPED, KEPT, KEPT_WITHOUT_CELLS = range(3)

_ENTRY_FRAME = len('{"id":,"parentId":,,"geometry":},')
_ALL_CELLS = (EVERYWHERE,)


def entry_text(entry: Entry) -> str:
    identifier, parent, fields, geometry, _ = entry
    if parent is None:
        return f'{{"id":{identifier},{fields.text},"geometry":{geometry}}}'
    return f'{{"id":{identifier},"parentId":{parent},{fields.text},"geometry":{geometry}}}'


def entry_size(entry: Entry) -> int:
    identifier, parent, fields, geometry, _ = entry
    return _ENTRY_FRAME + len(identifier) + len(parent or "") + len(fields.text) + len(geometry)


class Placed:
    """A subtree on the screen."""

    __slots__ = ("below", "claims", "entries", "inputs", "size")

    inputs: tuple[object, ...]  # all that the rest depends on
    entries: list[Entry]
    claims: list[Claim]
    size: int  # of the entries, encoded
    below: dict[str, Placed] | None  # the children, by id


class Placer:
    """Places one frame."""

    def __init__(self, encoder: FieldEncoder, ids: list[str], fates: bytes) -> None:
        self._encoder = encoder
        self._ids = ids
        self._fates = fates
        proof = encoder.evidence
        displayed = f'{{"displayed":{{"status":"known","value":true,{proof}}}'
        self._before_intended = f'{displayed},"intendedRect":{{"status":"known","value":'
        self._before_visible = f',{proof}}},"visibleRect":{{"status":"known","value":'
        self._after_visible = f",{proof}}}}}"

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
        end = index + len(outline.keys)
        ids, fates = self._ids[index:end], self._fates[index:end]
        inputs = (node, top, left, clip, reach, parent, self._encoder, ids, fates)
        if last is not None and last.inputs == inputs:
            return last

        fate, identifier = fates[0], quote(ids[0])
        placed = Placed()
        placed.inputs = inputs
        placed.claims = claims = []
        if reach is not None and node.claims:
            recipient = identifier if fate == KEPT else None
            boxes = reach[2] if node.claims == _ALL_CELLS else _within(reach, node.claims)
            for box in boxes:
                claims.append((*box, recipient))

        placed.entries = entries = []
        size, dropped_children = 0, False
        if outline.edges:
            below: dict[str, Placed] = {}
            placed.below = below
            earlier = (last and last.below) or below
            heir = parent if fate == DROPPED else identifier
            index += 1
            for child in outline.edges:
                name = self._ids[index]
                result = self._place(child, top, left, clip, reach, heir, index, earlier.get(name))
                below[name] = result
                entries += result.entries
                claims += result.claims
                size += result.size
                dropped_children |= self._fates[index] == DROPPED
                index += len(child.node.memo.keys)
        else:
            placed.below = None

        if fate != DROPPED:
            geometry, hidden, offscreen = self._geometry(node, top, left, clip)
            circumstances = USUAL
            if hidden or outline.unplaced or dropped_children or fate != KEPT:
                circumstances = Circumstances(
                    hidden, offscreen, outline.unplaced, dropped_children, fate != KEPT
                )
            if outline.encoder is not self._encoder or outline.circumstances != circumstances:
                outline.encoder = None  # a signal may interrupt us between these lines
                outline.fields = self._encoder.encode(node.meaning, circumstances)
                outline.encoder, outline.circumstances = self._encoder, circumstances
            entry = (identifier, parent, outline.fields, geometry, node)
            entries.insert(0, entry)
            size += entry_size(entry)
        placed.size = size
        return placed

    def _geometry(
        self, node: Node, top: int, left: int, clip: Box | None
    ) -> tuple[str, bool, bool]:
        """Return the `geometry` field, and whether the node is hidden, and off the screen."""
        if clip is None:
            return self._without_rectangles("not-displayed"), True, False
        width, height = node.width, node.height
        if width < 0 or height < 0:
            width, height = max(width, 0), max(height, 0)
        intended = f'{{"row":{top:d},"column":{left:d},"width":{width:d},"height":{height:d}}}'
        clip_top, clip_left, clip_bottom, clip_right = clip
        if (
            clip_top <= top < top + height <= clip_bottom
            and clip_left <= left < left + width <= clip_right
        ):
            visible, hidden = intended, False
        else:
            row, column, bottom, right = _overlap(clip, Rect(top, left, width, height), 0, 0)
            seen = f'"width":{max(right - column, 0):d},"height":{max(bottom - row, 0):d}'
            visible = f'{{"row":{row:d},"column":{column:d},{seen}}}'
            hidden = right <= column or bottom <= row
        text = f"{self._before_intended}{intended}{self._before_visible}{visible}"
        return text + self._after_visible, hidden, hidden and width > 0 and height > 0

    def _without_rectangles(self, reason: str) -> str:
        proof = self._encoder.evidence
        shown = "false" if reason == "not-displayed" else "true"
        absent = f'{{"status":"absent","reason":"{reason}",{proof}}}'
        displayed = f'{{"status":"known","value":{shown},{proof}}}'
        return f'{{"displayed":{displayed},"intendedRect":{absent},"visibleRect":{absent}}}'

    def _unplaced_root(self, node: Node) -> Placed:
        """An empty tree would say that nothing is shown. Say that something is, and no more."""
        fields = self._encoder.encode(node.meaning, Circumstances(unplaced_children=True))
        entry = (quote(self._ids[0]), None, fields, self._without_rectangles("not-laid-out"), node)
        placed = Placed()
        placed.inputs, placed.entries, placed.claims, placed.below = (), [entry], [], None
        placed.size = entry_size(entry)
        return placed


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
