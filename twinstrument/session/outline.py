"""The nodes that can be published, in document order, and their ids."""

from __future__ import annotations

from twinstrument.ir import Status
from twinstrument.recognizers.tree import Edge, Node
from twinstrument.session.fields import Circumstances, FieldEncoder, Fields

# The driver treats a committed `unknown` as fatal, so such a child is left out.
_PLACEABLE = (Status.KNOWN, Status.ABSENT)


class Outline:
    """What the session derives from a node wherever it is. It is kept in `Node.memo`."""

    __slots__ = (
        "circumstances", "depth", "edges", "encoder", "fields", "identities", "keys", "unplaced"
    )  # fmt: skip

    def __init__(self, node: Node) -> None:
        self.edges: list[Edge] = []
        keys, identities, depth = [node.key], [node.identity], 0
        for edge in node.edges:
            if edge.status in _PLACEABLE:
                below = outline_of(edge.node)
                self.edges.append(edge)
                keys += below.keys
                identities += below.identities
                if below.depth > depth:
                    depth = below.depth
        self.keys: list[str] = keys  # its own, then those of all that is under it
        self.identities: list[int] = identities  # likewise
        self.depth: int = depth + 1
        self.unplaced = len(self.edges) < len(node.edges)
        # Its last encoding, and what that depended on.
        self.encoder: FieldEncoder | None = None
        self.circumstances: Circumstances | None = None
        self.fields = _NO_FIELDS


_NO_FIELDS = Fields({}, "")


def outline_of(node: Node) -> Outline:
    outline: Outline | None = node.memo
    if outline is None:
        outline = node.memo = Outline(node)
    return outline


def unique_ids(keys: list[str], encoder: FieldEncoder) -> list[str]:
    """Number the later appearances of a key, and shorten one that is over the string limit."""
    if len(set(keys)) == len(keys) and encoder.fits(max(keys, key=len) * 4):
        return keys
    ids: list[str] = []
    taken = set(keys)
    appearances: dict[str, int] = {}
    for key in keys:
        count = appearances[key] = appearances.get(key, 0) + 1
        chosen = key
        if count > 1:
            chosen = f"{key}.{count}"
            while chosen in taken:  # an annotation's key can look like this
                chosen += "'"
        ids.append(chosen if encoder.fits(chosen) else f"x{len(ids)}")
    return ids
