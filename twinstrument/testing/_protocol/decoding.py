"""Cut the channel's bytes into messages, and check the form of a tree that is not validated.

Termwright's decoder and validator guard against hostile input, at ten times the cost of parsing.
Our own probe validates each node as it encodes it, so its trees get only the checks here.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from termwright.framing import FRAME_HEADER_BYTES

from twinstrument.testing._tree.snapshot import Json

_NEEDED_OF_A_TREE = {
    "sessionId": str, "revision": int, "columns": int, "rows": int, "rootIds": list,
    "coordinateSpace": dict, "hitGrid": dict, "nodes": list,
}  # fmt: skip
_NEEDED_OF_A_NODE = {"id": str, "role": str, "name": str, "geometry": dict}
_OF_A_NODE = {
    **dict.fromkeys(("parentId", "frameworkType", "description", "testId", "p"), str),
    **dict.fromkeys(("value", "state", "scroll", "extended", "px"), dict),
    **dict.fromkeys(("actions", "inputRecipes", "labelledBy", "describedBy"), list),
}
_OF_GEOMETRY = {"displayed": dict, "intendedRect": dict, "visibleRect": dict}


class Framing:
    """Each message is its length and then its body."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes, self._buffer = most_bytes, bytearray()

    def bodies(self, data: bytes) -> Iterator[bytes]:
        """Yield the bodies that are now whole. A length over the limit is refused at once."""
        buffer = self._buffer
        buffer += data
        while len(buffer) >= FRAME_HEADER_BYTES:
            length = int.from_bytes(buffer[:FRAME_HEADER_BYTES], "big")
            if not 0 < length <= self._most_bytes:
                raise ValueError(f"frame declares {length} bytes, ceiling is {self._most_bytes}")
            if len(buffer) < (end := FRAME_HEADER_BYTES + length):
                return
            body = bytes(buffer[FRAME_HEADER_BYTES:end])
            del buffer[:end]
            yield body


def parse(body: bytes) -> Any:
    try:
        return json.loads(body.decode())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"frame body is not valid JSON: {error}") from None


def check_tree(tree: Json) -> None:
    check_members(tree)
    for node in tree["nodes"]:
        check_node(node)


def check_members(tree: Json) -> None:
    _require(tree, _NEEDED_OF_A_TREE, "the tree")


def check_node(node: Json) -> None:
    _require(node, _NEEDED_OF_A_NODE, "a node")
    _require(node["geometry"], _OF_GEOMETRY, "a node's geometry")
    for name, value in node.items():
        if name in _OF_A_NODE and type(value) is not _OF_A_NODE[name]:
            raise ValueError(f"`{name}` of a node is no {_OF_A_NODE[name].__name__}")


def _require(value: object, members: Mapping[str, type], what: str) -> None:
    if not isinstance(value, dict):
        raise ValueError(f"{what} is not an object")
    for name, kind in members.items():
        if type(value.get(name)) is not kind:
            raise ValueError(f"`{name}` of {what} is missing, or is no {kind.__name__}")
