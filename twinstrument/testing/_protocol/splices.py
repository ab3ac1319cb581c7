"""Rebuild a snapshot from our own probe's splice. `publishing/splice.py` describes the message."""

from __future__ import annotations

import json
from zlib import crc32

from twinstrument.testing._protocol.decoding import check_members, check_node
from twinstrument.testing._tree.snapshot import Json

SPLICE = "twinstrument-splice"
OFFER = {"twinstrument": {"splices": 1}}  # in the hello-ack, with the format's version

_MOST_GEOMETRIES = 10_000
_geometries: dict[tuple[object, ...], Json] = {}  # nodes share them, so never change one


def apply_splice(base: Json, splice: Json) -> Json:
    """Return the new snapshot, which shares the nodes that have not moved with `base`."""
    old, nodes = base["nodes"], list[Json]()
    for piece in splice["nodes"]:
        if isinstance(piece, list):
            start, end, rows = piece
            if not 0 <= start < end <= len(old):
                raise ValueError(f"the splice keeps nodes {start} to {end} of {len(old)}")
            nodes += [_moved(node, rows) for node in old[start:end]] if rows else old[start:end]
        else:
            check_node(piece)
            nodes.append(piece)
    members = base | splice["snapshot"] | {"revision": splice["revision"], "nodes": nodes}
    tree = {name: value for name, value in members.items() if value is not None}
    check_members(tree)
    checksum = splice.get("checksum")
    if checksum is not None and checksum != crc32(json.dumps(tree, sort_keys=True).encode()):
        raise ValueError(f"the splice for revision {tree['revision']} gives another tree")
    return tree


def _moved(node: Json, rows: int) -> Json:
    """Rows take each other's places, so most of a scroll's geometry has been made before."""
    geometry = node["geometry"]
    intended, visible = geometry["intendedRect"], geometry["visibleRect"]
    provider = intended["evidence"]["providerId"]
    key = (rows, provider, *intended["value"].values(), *visible["value"].values())
    if (moved := _geometries.get(key)) is None:
        if len(_geometries) >= _MOST_GEOMETRIES:
            _geometries.clear()
        rects = {"intendedRect": _lowered(intended, rows), "visibleRect": _lowered(visible, rows)}
        moved = _geometries[key] = geometry | rects
    node = node.copy()
    node["geometry"] = moved
    return node


def _lowered(fact: Json, rows: int) -> Json:
    return fact | {"value": fact["value"] | {"row": fact["value"]["row"] + rows}}
