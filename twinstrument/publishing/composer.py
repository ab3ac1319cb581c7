"""From a frame to a snapshot that fits the negotiated limits."""

from __future__ import annotations

from typing import NamedTuple

from twinstrument.channel import diagnostics
from twinstrument.channel.wire import ProtocolLimits
from twinstrument.model.ir import Frame, Status
from twinstrument.publishing.entries import Entry, shifted
from twinstrument.publishing.fields import LEAST_DEPTH, LEAST_STRING_BYTES, FieldEncoder, quote
from twinstrument.publishing.hitgrid import HitGrid, grid_of
from twinstrument.publishing.outline import Names, in_order, outline_of, unique_ids
from twinstrument.publishing.placement import DROPPED, KEPT, Placed, Placer
from twinstrument.publishing.pruning import Budget, is_focused, pruning_decisions
from twinstrument.recognizers import Context, recognize
from twinstrument.recognizers.tree import Edge, SemanticNode

_ENVELOPE_SIZE = len('{"type":"semantic-full","snapshot":{"v":3,"sessionId":,"revision":}}') + 16
_HEADROOM = 0.97  # so that one choice of nodes lasts while their texts change
_NO_GRID = HitGrid([], [], None)


class LimitError(Exception):
    """The driver's limits leave no room for any true tree."""


class Snapshot(NamedTuple):
    """A tree, as pieces of JSON that later snapshots share."""

    entries: list[Entry]
    shifts: list[int]
    members: dict[str, str]  # every other member that can change
    size: int  # at most, as a `semantic-full` message
    order: object  # equal in two snapshots only if they have the same ids in the same order

    def text(self, session_id: str, revision: int) -> str:
        members = "".join([f'"{name}":{text},' for name, text in self.members.items()])
        nodes = ",".join(map(Entry.text, self.entries, self.shifts))
        head = f'"v":3,"sessionId":{quote(session_id)},"revision":{revision}'
        return f'{{{head},{members}"nodes":[{nodes}]}}'


class _View:
    """One selection of a tree's nodes, kept from frame to frame so that it can be reused."""

    def __init__(self) -> None:
        self.decisions = b""
        self.encoder: FieldEncoder | None = None
        self.placed: Placed | None = None
        self.grid = _NO_GRID


class Composer:
    def __init__(self, limits: ProtocolLimits, session_id: str) -> None:
        if limits.maxDepth < LEAST_DEPTH or limits.maxStringBytes < LEAST_STRING_BYTES:
            raise LimitError(
                f"a tree needs maxDepth {LEAST_DEPTH} and maxStringBytes {LEAST_STRING_BYTES}"
            )
        self._limits = limits
        self._most_nodes: int = limits.maxNodes
        self._most_bytes: int = min(limits.maxFrameBytes, limits.maxSnapshotBytes)
        self._envelope_size = _ENVELOPE_SIZE + len(quote(session_id))
        self._context = Context(text_limit=4 * limits.maxStringBytes)  # whitespace collapses
        self._encoder: FieldEncoder | None = None
        self._names = Names("", [], are_keys=True)
        self._whole, self._pruned = _View(), _View()
        self._pruned_for: object = None

    def compose(self, frame: Frame) -> Snapshot:
        if self._encoder is None or self._encoder.framework != frame.framework:
            self._encoder = FieldEncoder(self._limits, frame.framework, {})
        root = recognize(frame, self._context)
        if root is None:
            self._whole, self._pruned, self._pruned_for = _View(), _View(), None
            return self._checked(self._snapshot(frame, self._whole))
        outline = outline_of(root.node)
        if outline.signature != self._names.signature:
            keys = outline.signature.split(" ")
            ids = unique_ids(keys, self._encoder)
            self._names = Names(outline.signature, ids, ids is keys)
        whole = self._show(frame, root, self._whole, bytes([KEPT]) * outline.count)
        too_deep = len(whole.entries) > 1 and outline.depth > self._limits.maxDepth
        if self._fits(whole, self._whole) and not too_deep:
            self._pruned, self._pruned_for = _View(), None
            return whole
        return self._prune(frame, root, whole)

    def _prune(self, frame: Frame, root: Edge, whole: Snapshot) -> Snapshot:
        # The last choice stands while the same nodes are in the same places, with the same focus.
        entries = shifted(whole.entries, whole.shifts)
        situation = [
            (e.id, e.parent_id, e.row, e.visible_row, e.shape, is_focused(e)) for e in entries
        ]
        if situation == self._pruned_for:
            pruned = self._show(frame, root, self._pruned, self._pruned.decisions)
            if self._fits(pruned, self._pruned):
                return pruned
        if self._pruned_for is None:
            diagnostics.log(
                f"{len(whole.entries)} nodes, {self._whole.grid.count} hit runs and {whole.size} "
                "bytes are over the driver's limits: publishing a part"
            )
        self._pruned_for = None
        runs, labels = self._whole.grid.runs_by_recipient(), _related(frame)
        room = self._most_bytes - self._snapshot(frame, _View()).size
        while True:
            room = int(room * _HEADROOM)
            budget = Budget(room, self._most_nodes, self._limits.maxDepth)
            decisions = pruning_decisions(entries, runs, budget, labels)
            pruned = self._show(frame, root, self._pruned, decisions)
            if self._fits(pruned, self._pruned) or room <= 0:
                self._pruned_for = situation
                return self._checked(pruned)
            room -= max(pruned.size - self._most_bytes, 0)

    def _show(self, frame: Frame, root: Edge, view: _View, decisions: bytes) -> Snapshot:
        assert self._encoder is not None
        ids, encoder = self._names.ids, view.encoder
        related = _related(frame) if root.status is Status.KNOWN else set()
        if not (labels := _ids_of(related, root.node, ids, decisions)):
            view.encoder = self._encoder
        elif encoder is None or (encoder.framework, encoder.ids) != (frame.framework, labels):
            view.encoder = FieldEncoder(self._limits, frame.framework, labels)
        assert view.encoder is not None
        placer = Placer(view.encoder, self._names, decisions)
        view.placed = placer.place(
            root, frame.columns, frame.rows, view.placed, routed=frame.origin_known
        )
        view.decisions = decisions
        view.grid = grid_of(view.placed.claims, view.placed.claim_shifts, view.grid)
        return self._snapshot(frame, view)

    def _snapshot(self, frame: Frame, view: _View) -> Snapshot:
        assert self._encoder is not None
        placed = view.placed
        entries, shifts, size = (
            (placed.entries, placed.shifts, placed.size) if placed else ([], [], 0)
        )
        proof = self._encoder.evidence
        space = "viewport-cells" if frame.origin_known else "framework-local-cells"
        members = {
            "columns": f"{max(frame.columns, 1):d}",
            "rows": f"{max(frame.rows, 1):d}",
            "rootIds": f"[{entries[0].id}]" if entries else "[]",
            "coordinateSpace": f'{{"status":"known","value":"{space}",{proof}}}',
            "hitGrid": view.grid.text(proof),
        }
        cursor = frame.cursor
        if cursor and 0 <= cursor.row < frame.rows and 0 <= cursor.column < frame.columns:
            shape = f',"shape":"{cursor.shape}"' if cursor.shape else ""
            place = f'"row":{cursor.row:d},"column":{cursor.column:d}'
            members["cursor"] = f'{{{place},"visible":true{shape}}}'
        size += sum([len(name) + len(text) + len('"":,') for name, text in members.items()])
        size += len('"nodes":[]') + self._envelope_size
        return Snapshot(
            entries, shifts, members, size, (self._names.signature, view.decisions, len(entries))
        )

    def _fits(self, snapshot: Snapshot, view: _View) -> bool:
        count = max(len(snapshot.entries), view.grid.count)
        return snapshot.size <= self._most_bytes and count <= self._most_nodes

    def _checked(self, snapshot: Snapshot) -> Snapshot:
        if snapshot.size > self._most_bytes:
            raise LimitError(f"the least tree takes {snapshot.size} bytes of {self._most_bytes}")
        return snapshot


def _related(frame: Frame) -> set[int]:
    """Return the identities that relations point at."""
    relations = (a.labelled_by + a.described_by for a in frame.annotations.values())
    return {identity for targets in relations for identity in targets}


def _ids_of(
    identities: set[int], root: SemanticNode, ids: list[str], decisions: bytes
) -> dict[int, str]:
    """Return the id of each one's first appearance, if that is published."""
    found: dict[int, str] = {}
    if identities:
        order = [node.identity for node in in_order(root)]
        for identity in identities.intersection(order):
            if decisions[index := order.index(identity)] != DROPPED:
                found[identity] = ids[index]
    return found
