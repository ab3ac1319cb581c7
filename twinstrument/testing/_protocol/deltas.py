"""Rebuild a snapshot from a `semantic-delta`, by the rules of Termwright's driver."""

from __future__ import annotations

from twinstrument.testing._tree.snapshot import Json

_DELTA_KEYS = {"v", "sessionId", "revision", "baseRevision"}
_OPERATIONS = {"addNodes", "updateNodes", "removeNodeIds", "snapshot"}
_SETTABLE = {
    "columns",
    "rows",
    "cursor",
    "rootIds",
    "coordinateSpace",
    "hitGrid",
    "providerEvidence",
}
_CLEARABLE = {"cursor", "providerEvidence"}
_REQUIRED_OF_A_NODE = {"id", "role", "name", "geometry"}


def apply_delta(base: Json, delta: Json) -> Json:
    """Return the new snapshot, which shares unchanged nodes with `base`.

    Survivors keep their place and additions go last. Raises ValueError for an illegal delta.
    """
    if set(delta) - _OPERATIONS != _DELTA_KEYS or delta["v"] != base["v"]:
        raise ValueError("the delta has wrong keys or a wrong version")
    added, updated = delta.get("addNodes", []), delta.get("updateNodes", [])
    removed = delta.get("removeNodeIds", [])
    nodes = {node["id"]: node for node in base["nodes"]}
    old_ids = [update["id"] for update in updated] + removed
    new_ids = [node["id"] for node in added]
    if len({*old_ids, *new_ids}) != len(old_ids) + len(new_ids):
        raise ValueError("the delta has two operations on one node")
    if any(id_ not in nodes for id_ in old_ids) or any(id_ in nodes for id_ in new_ids):
        raise ValueError("the delta changes a node that is missing, or adds one that exists")

    for id_ in removed:
        del nodes[id_]
    for update in updated:
        nodes[update["id"]] = _updated(nodes[update["id"]], update)
    changes = dict(delta.get("snapshot", {}))
    cleared = set(changes.pop("clear", []))
    if set(changes) - _SETTABLE or cleared - _CLEARABLE or cleared & set(changes):
        raise ValueError("the delta sets or clears a field of the snapshot that it may not")
    kept = {key: value for key, value in base.items() if key not in cleared}
    return (
        kept
        | changes
        | {
            "sessionId": delta["sessionId"],
            "revision": delta["revision"],
            "nodes": [*nodes.values(), *added],
        }
    )


def _updated(node: Json, update: Json) -> Json:
    changes, cleared = update.get("set", {}), set(update.get("clear", []))
    if (
        set(update) - {"id", "set", "clear"}
        or not (changes or cleared)
        or "id" in changes
        or cleared & {*_REQUIRED_OF_A_NODE, *changes}
    ):
        raise ValueError(f"the update of node {node['id']} is empty or illegal")
    return {key: value for key, value in (node | changes).items() if key not in cleared}
