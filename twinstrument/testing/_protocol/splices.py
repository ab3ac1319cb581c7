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
# By a geometry's address and the distance: that one, which keeps the address taken, and the result.
_moves: dict[tuple[int, int], tuple[Json, Json]] = {}


def apply_splice(base: Json, splice: Json) -> Json:
    """Return the new snapshot, which shares the nodes that have not moved with `base`."""
    old, nodes = base["nodes"], list[Json]()
    for piece in splice["nodes"]:
        if isinstance(piece, list):
            start, end, rows = piece
            if not 0 <= start < end <= len(old):
                raise ValueError(f"the splice keeps nodes {start} to {end} of {len(old)}")
            nodes += _moved(old[start:end], rows) if rows else old[start:end]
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


def _moved(nodes: list[Json], rows: int) -> list[Json]:
    """Rows take each other's places, so most of a scroll's geometry has been made before."""
    if len(_moves) > _MOST_GEOMETRIES:
        _moves.clear()
        _geometries.clear()
    moved = list(map(dict.copy, nodes))
    for node in moved:
        geometry = node["geometry"]
        node["geometry"] = (_moves.get((id(geometry), rows)) or _move(geometry, rows))[1]
    return moved


def _move(geometry: Json, rows: int) -> tuple[Json, Json]:
    intended, visible = (_lowered(geometry[name], rows) for name in ("intendedRect", "visibleRect"))
    provider = intended["evidence"]["providerId"]
    value = (provider, *intended["value"].values(), *visible["value"].values())
    lowered = geometry | {"intendedRect": intended, "visibleRect": visible}
    move = _moves[id(geometry), rows] = geometry, _geometries.setdefault(value, lowered)
    return move


def _lowered(fact: Json, rows: int) -> Json:
    return fact | {"value": fact["value"] | {"row": fact["value"]["row"] + rows}}
