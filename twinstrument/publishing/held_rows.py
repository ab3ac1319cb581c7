"""Answer our driver's question of what a list holds in the rows that it has not drawn."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from twinstrument.model import roles
from twinstrument.model.ir import Frame, HeldRow, Object, id_for_key
from twinstrument.probes import outlet
from twinstrument.recognizers.rules import RoleMap, rule_for


def answer(node_id: str) -> list[Any] | None:
    """Return the roles, classes and texts of each row of a node, or None if they are not known."""
    frame = outlet.frame
    if frame is None or (subject := _object_with(node_id, frame)) is None:
        return None
    rows = import_module(f"twinstrument.probes.{frame.framework}.held_rows").rows_of(subject)
    role_map = import_module(f"twinstrument.recognizers.maps.{frame.framework}").ROLES
    return None if rows is None else [_encoded(row, role_map) for row in rows]


def _object_with(node_id: str, frame: Frame) -> Object | None:
    waiting = [root.object for root in frame.roots]
    for each in waiting:
        key = getattr(frame.annotations.get(each.identity), "key", None)
        if node_id == (id_for_key(key) if key else f"n{each.identity}"):
            return each
        waiting += [child.object for child in each.children]
    return None


def _encoded(row: HeldRow, role_map: RoleMap) -> list[Any]:
    if row.objects is None:
        return [None, None, row.pieces, row.is_drawn]
    rules = [(rule_for(each, role_map), each) for each in row.objects]
    found = [rule.role for rule, each in rules if not (rule.folds and each.kind.stock)]
    if found and found[0] in roles.PLAIN and any(each.facts.focusable for each in row.objects):
        found.append("listitem")
    return [[*{*found}], [*{each.kind.name for each in row.objects}], row.pieces, row.is_drawn]
