"""The nodes that can be published, in document order, and their ids."""

from __future__ import annotations

from typing import NamedTuple

from twinstrument.model.ir import Status
from twinstrument.publishing.fields import Circumstances, FieldEncoder, Fields
from twinstrument.recognizers.tree import Edge, SemanticNode

# The driver treats a committed `unknown` as fatal, so such a child is left out.
_PLACEABLE = (Status.KNOWN, Status.ABSENT)


class Names(NamedTuple):
    """The id of each node of a tree, in document order."""

    signature: str  # of the tree's outline
    ids: list[str]
    are_keys: bool  # so a node has its id wherever it is


class Outline:
    """What the session derives from a node wherever it is. It is kept in `Node.memo`."""

    __slots__ = (
        "circumstances", "count", "depth", "edges", "encoder", "fields", "signature", "unplaced"
    )  # fmt: skip

    def __init__(self, node: SemanticNode) -> None:
        self.edges: list[Edge] = []
        keys, count, depth = [node.key], 1, 0
        for edge in node.edges:
            if edge.status in _PLACEABLE:
                below = edge.node.memo or outline_of(edge.node)
                self.edges.append(edge)
                keys.append(below.signature)
                count += below.count
                if below.depth > depth:
                    depth = below.depth
        # Its key and all under it, in which there are no spaces. One string is built and compared
        # without touching each node.
        self.signature: str = " ".join(keys)
        self.count: int = count
        self.depth: int = depth + 1
        self.unplaced = len(self.edges) < len(node.edges)
        # Its last encoding, and what that depended on.
        self.encoder: FieldEncoder | None = None
        self.circumstances: Circumstances | None = None
        self.fields = _NO_FIELDS


_NO_FIELDS = Fields({}, "")


def outline_of(node: SemanticNode) -> Outline:
    outline: Outline | None = node.memo
    if outline is None:
        outline = node.memo = Outline(node)
    return outline


def in_order(root: SemanticNode) -> list[SemanticNode]:
    nodes, waiting = [], [root]
    while waiting:
        nodes.append(node := waiting.pop())
        if edges := outline_of(node).edges:
            waiting += [edge.node for edge in reversed(edges)]
    return nodes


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
